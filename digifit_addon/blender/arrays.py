"""Blender's collections as numpy arrays, and back."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias

import bpy
import numpy as np
from bpy.types import Curves, Mesh, Object
from mathutils import Matrix
from numpy.typing import DTypeLike

from ..geometry.mesh import Array, edges_of
from . import vertex_groups

Geometry: TypeAlias = Mesh | Curves
Items: TypeAlias = "bpy.types.bpy_prop_collection[Any]"

# By attribute type: the field that holds its value, its width and its numpy type.
_LAYOUTS = {
    "FLOAT": ("value", 1, np.float32),
    "INT": ("value", 1, np.int32),
    "BOOLEAN": ("value", 1, bool),
    "FLOAT2": ("vector", 2, np.float32),
    "FLOAT_VECTOR": ("vector", 3, np.float32),
    "FLOAT_COLOR": ("color", 4, np.float32),
}
_FLOAT_TYPES = {1: "FLOAT", 2: "FLOAT2", 3: "FLOAT_VECTOR", 4: "FLOAT_COLOR"}


def get(items: Items, field: str, width: int = 1, dtype: DTypeLike = np.float32) -> Array:
    values = np.empty(len(items) * width, dtype)
    items.foreach_get(field, values)
    return values.reshape(-1, width) if width > 1 else values


def put(items: Items, field: str, values: Array, dtype: DTypeLike = np.float32) -> None:
    items.foreach_set(field, np.ascontiguousarray(values, dtype).ravel())


def read(data: Geometry, name: str) -> Array:
    attribute = data.attributes[name]
    return get(attribute.data, *_LAYOUTS[attribute.data_type])


def write(data: Geometry, name: str, values: Array, domain: str = "POINT") -> None:
    """Store an attribute whose type follows from the array. The active attribute stays so."""
    kind = "INT" if values.dtype.kind in "iu" else _FLOAT_TYPES[values.shape[1] if values.ndim > 1 else 1]
    old = data.attributes.get(name)
    if old is None or (old.data_type, old.domain) != (kind, domain):
        with _same_active(data):
            if old:
                data.attributes.remove(old)
            data.attributes.new(name, kind, domain)  # type: ignore[arg-type]
    field, _, dtype = _LAYOUTS[kind]
    put(data.attributes[name].data, field, values, dtype)


def discard(data: Geometry, name: str) -> None:
    if name in data.attributes:
        with _same_active(data):
            data.attributes.remove(data.attributes[name])


@contextmanager
def _same_active(data: Geometry) -> Iterator[None]:
    """Adding and removing attributes changes which UV map and colour are active."""
    if not isinstance(data, bpy.types.Mesh):
        yield
        return
    attributes, maps = data.attributes, data.uv_layers
    colours = attributes.active_color_name, attributes.default_color_name
    active = maps.active.name if maps.active else ""
    render = next((layer.name for layer in maps if layer.active_render), "")
    yield
    attributes.active_color_name, attributes.default_color_name = (n if n in attributes else "" for n in colours)
    if active in maps:
        maps.active = maps[active]
    if render in maps:
        maps[render].active_render = True


def positions(data: Geometry) -> Array:
    """The points of a mesh or of hair curves."""
    return read(data, "position") if "position" in data.attributes else np.empty((0, 3), np.float32)


def set_positions(data: Geometry, points: Array) -> None:
    put(data.attributes["position"].data, "vector", points)


def triangles(mesh: Mesh) -> Array:
    return get(mesh.loop_triangles, "vertices", 3, np.int32)


def triangle_corners(mesh: Mesh) -> Array:
    return get(mesh.loop_triangles, "loops", 3, np.int32)


def corner_vertices(mesh: Mesh) -> Array:
    return read(mesh, ".corner_vert") if mesh.loops else np.empty(0, np.int32)


def matrix(value: Matrix) -> Array:
    return np.array(value, np.float64)


def group(obj: Object, name: str) -> Array:
    """The weights of one vertex group."""
    return vertex_groups.read(obj).column(name)


def add_group(obj: Object, name: str, weights: Array) -> None:
    if name not in obj.vertex_groups:
        obj.vertex_groups.new(name=name)
    vertex_groups.write(obj, vertex_groups.Weights.from_dense([name], weights[:, None]))


def new_mesh(name: str, points: Array, faces: Array | None = None, edges: Array | None = None) -> Mesh:
    """A mesh of points, with faces (F, corners) or loose edges (E, 2)."""
    return fill(bpy.data.meshes.new(name), points, faces, edges)


def fill(mesh: Mesh, points: Array, faces: Array | None = None, edges: Array | None = None) -> Mesh:
    """The same in an empty mesh that exists already."""
    mesh.vertices.add(len(points))
    if len(points):
        set_positions(mesh, points)
    if edges is not None:
        mesh.edges.add(len(edges))
        put(mesh.edges, "vertices", edges, np.int32)
    if faces is not None and len(faces):
        _add_faces(mesh, faces)
        mesh.update(calc_edges=True)
    return mesh


def fill_wired(mesh: Mesh, points: Array, triangles: Array, loose: Array) -> Mesh:
    """Its edges are the loose ones, then its triangles', in order. Blender would shuffle them."""
    edges, of_corner = edges_of(triangles)
    fill(mesh, points, edges=np.concatenate([loose, edges]))
    if len(triangles):
        _add_faces(mesh, triangles)
        put(mesh.attributes[".corner_edge"].data, "value", of_corner + len(loose), np.int32)
    return mesh


def _add_faces(mesh: Mesh, faces: Array) -> None:
    mesh.loops.add(faces.size)
    mesh.polygons.add(len(faces))
    put(mesh.attributes[".corner_vert"].data, "value", faces, np.int32)
    put(mesh.polygons, "loop_start", np.arange(0, faces.size, faces.shape[1]), np.int32)

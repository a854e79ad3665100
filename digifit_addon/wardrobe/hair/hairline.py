"""A hairline is a point attribute, so it survives edits and is shared by duplicates."""

import json
from collections.abc import Iterable
from operator import index as as_index
from pathlib import Path

import bmesh
import numpy as np
from bpy.types import Object

from ...blender import arrays, space
from ...errors import DigiFitError
from ...geometry.mesh import Array
from ...store import files, hairline_file, state
from ...store.digest import digest
from ..read import validate

ATTRIBUTE, VERSION_KEY = "digifit_hairline", "digifit_hairline_version"
KINDS = ("MESH", "CURVES")


def marked(obj: Object) -> Array:
    """The marked points' indices."""
    if obj.type == "MESH" and obj.mode == "EDIT":
        mesh = bmesh.from_edit_mesh(obj.data)
        layer = mesh.verts.layers.int.get(ATTRIBUTE)
        return np.array([i for i, vertex in enumerate(mesh.verts) if vertex[layer]] if layer else [], int)
    if ATTRIBUTE not in obj.data.attributes:
        return np.empty(0, int)
    state.require_readable(obj.name, obj.data.get(VERSION_KEY, hairline_file.VERSION), hairline_file.VERSION)
    return np.flatnonzero(arrays.read(obj.data, ATTRIBUTE))


def has_marks(obj: Object) -> bool:
    """Cheap enough for a panel."""
    return bool(obj.type in KINDS and VERSION_KEY in obj.data)


def selected(obj: Object) -> list[int]:
    """The points selected in Edit Mode."""
    if obj.type == "MESH":
        return [index for index, vertex in enumerate(bmesh.from_edit_mesh(obj.data).verts) if vertex.select]
    selection = obj.data.attributes.get(".selection")
    if selection is None or selection.domain != "POINT":
        raise DigiFitError('Select only the hairline of "{}", in point select mode.', obj.name)
    return list(np.flatnonzero(arrays.read(obj.data, ".selection")))


def select(obj: Object) -> None:
    """Select the marked points, and only those, in Edit Mode."""
    indices = set(marked(obj).tolist())
    if obj.type != "MESH":
        arrays.write(obj.data, ".selection", (arrays.read(obj.data, ATTRIBUTE) > 0).astype(np.float32))
        obj.data.update_tag()
        return
    mesh = bmesh.from_edit_mesh(obj.data)
    for item in (*mesh.faces, *mesh.edges):
        item.select = False
    mesh.select_mode = {"VERT"}
    for index, vertex in enumerate(mesh.verts):
        vertex.select = index in indices
    mesh.select_flush_mode()
    bmesh.update_edit_mesh(obj.data)


def mark(obj: Object, vertex_indices: Iterable[int]) -> None:
    validate.an_object(obj, "object to mark", KINDS)
    state.require_local(obj)
    edited = bmesh.from_edit_mesh(obj.data) if obj.type == "MESH" and obj.mode == "EDIT" else None
    count = len(edited.verts if edited else arrays.positions(obj.data))
    try:
        indices = {as_index(index) for index in vertex_indices}
    except TypeError:
        raise DigiFitError('The hairline of "{}" must be a list of whole vertex numbers.', obj.name) from None
    if not indices:
        raise DigiFitError('No vertices were given for the hairline of "{}". Select some first.', obj.name)
    if outside := [index for index in indices if not 0 <= index < count]:
        raise DigiFitError('"{}" has no vertex {}: it has {}.', obj.name, outside[0], count)
    if edited:
        layer = edited.verts.layers.int.get(ATTRIBUTE) or edited.verts.layers.int.new(ATTRIBUTE)
        for index, vertex in enumerate(edited.verts):
            vertex[layer] = int(index in indices)
        bmesh.update_edit_mesh(obj.data)
    else:
        arrays.write(obj.data, ATTRIBUTE, np.isin(np.arange(count), list(indices)).astype(np.int32))
    obj.data[VERSION_KEY] = hairline_file.VERSION


def clear(obj: Object) -> None:
    validate.an_object(obj, "object to clear", KINDS)
    state.require_local(obj)
    with space.object_mode():
        arrays.discard(obj.data, ATTRIBUTE)
    obj.data.pop(VERSION_KEY, None)


def required(obj: Object) -> Array:
    if not len(indices := marked(obj)):
        raise DigiFitError('"{}" has no hairline. Select its vertices in Edit Mode and use Mark Hairline.', obj.name)
    return indices


def mean(obj: Object) -> Array:
    """In the object's own space."""
    indices = required(obj)
    if obj.type == "MESH" and obj.mode == "EDIT":
        vertices = list(bmesh.from_edit_mesh(obj.data).verts)
        return np.array([vertices[index].co for index in indices]).mean(0)
    return arrays.positions(obj.data)[indices].mean(0)


def _identity(obj: Object) -> tuple[int, int, str]:
    data = obj.data
    if obj.type == "MESH":
        starts, corners = arrays.get(data.polygons, "loop_start", dtype=np.int32), arrays.corner_vertices(data)
        return len(data.vertices), len(starts), digest([starts, corners])
    return len(data.points), len(data.curves), digest([arrays.get(data.curves, "first_point_index", dtype=np.int32)])


def describe(obj: Object) -> hairline_file.Hairline:
    validate.an_object(obj, "object with the hairline", KINDS)
    with space.object_mode():
        return hairline_file.Hairline(required(obj).tolist(), mean(obj).tolist(), *_identity(obj))


def save(obj: Object, path: Path) -> None:
    if path.suffix.lower() != ".json" and path.is_file():
        hairline_file.read(path)  # refuses a file of another kind
    files.write(path, json.dumps(describe(obj).to_json(), indent=1).encode())


def load(obj: Object, path: Path) -> None:
    validate.an_object(obj, "object to mark", KINDS)
    found = hairline_file.read(path)
    with space.object_mode():
        vertices, faces, topology = _identity(obj)
        if (vertices, faces, topology) != (found.vertices, found.faces, found.topology):
            why = "its faces join other vertices"
            if (vertices, faces) != (found.vertices, found.faces):
                why = f"it has {vertices} vertices and {faces} faces, not {found.vertices} and {found.faces}"
            raise DigiFitError('"{}" was saved from another mesh than "{}": {}.', path, obj.name, why)
        mark(obj, found.indices)

"""Applying modifiers to a mesh that has shape keys, which Blender itself refuses."""

from collections.abc import Collection, Sequence

import bmesh
import bpy
import numpy as np
from bpy.types import Mesh, Modifier, Object

from ..errors import DigiFitError
from ..geometry.mesh import Array, barycentric, blend, extent
from . import arrays, resting, shape_keys
from .stage import Stage

# Their result has other vertices for another shape, though perhaps just as many.
_BY_SHAPE = {"DECIMATE", "WELD", "REMESH", "BOOLEAN"}
# These turn what they copy, so a key's moves cannot be carried through them as they are.
_TURNING = {"MIRROR", "ARRAY", "SCREW"}
_MOVE = "digifit_move"


def realise(stage: Stage, obj: Object, names: Collection[str], replace: bool = False) -> None:
    """Apply these modifiers to the mesh and to every key, and drop them. All else about the keys stays.

    The object gets a copy of its mesh, unless replace is set and the mesh is its alone.
    """
    keys, deltas = shape_keys.blocks(obj), shape_keys.deltas(obj)
    limited = [key for key in shape_keys.sliders(obj) if key.vertex_group in obj.vertex_groups]
    shapes = [*map(shape_keys.points, keys)] or [arrays.positions(obj.data)]
    shapes += [shapes[0] + deltas[key.name] for key in limited]
    with resting.copy(stage, obj, names) as copy:
        meshes: list[Mesh] = [stage.adopt(obj.data.copy())]
        copy.data = meshes[0]
        copy.shape_key_clear()
        for modifier in copy.modifiers:
            modifier.show_viewport = False
        for modifier in copy.modifiers:
            mesh, shapes = _apply(stage, copy, modifier, shapes, obj.name)
            meshes.append(stage.adopt(mesh))
            copy.data = mesh
        groups = list(copy.vertex_groups.keys())

    if not replace or obj.data.users - obj.data.use_fake_user > 1:
        obj.data = obj.data.copy()
    if groups != obj.vertex_groups.keys():
        obj.vertex_groups.clear()
        for name in groups:
            obj.vertex_groups.new(name=name)
    _fill(obj.data, meshes[-1])
    stage.remove(*meshes)
    for key, shape in zip(shape_keys.blocks(obj), shapes, strict=False):
        arrays.put(key.points, "co", shape)
    arrays.set_positions(obj.data, shapes[0])
    if limited:
        _keep_limits(
            obj, {key.name: shape - shapes[0] for key, shape in zip(limited, shapes[len(keys) :], strict=True)}
        )
    for name in list(names):
        obj.modifiers.remove(obj.modifiers[name])
    obj.data.update()


def _apply(stage: Stage, obj: Object, modifier: Modifier, shapes: list[Array], name: str) -> tuple[Mesh, list[Array]]:
    """One modifier's result for the first shape, and every shape on that mesh."""

    def shaped(points: Array) -> Object:
        arrays.set_positions(obj.data, points)
        obj.data.update()
        return stage.evaluated(obj)

    modifier.show_viewport = True
    if modifier.type in {"SUBSURF", "MULTIRES"}:
        modifier.levels = modifier.render_levels
    results = [] if modifier.type in _BY_SHAPE else [arrays.positions(shaped(shape).data) for shape in shapes]
    if carried := len(set(map(len, results))) != 1:
        if modifier.type in _TURNING:
            raise DigiFitError('"{}": a shape key changes which vertices "{}" merges.', name, modifier.name)
        for index, shape in enumerate(shapes):
            arrays.write(obj.data, f"{_MOVE}{index}", shape - shapes[0])
    mesh = bpy.data.meshes.new_from_object(
        shaped(shapes[0]), preserve_all_data_layers=True, depsgraph=stage.view_layer.depsgraph
    )
    if carried:
        results = [arrays.positions(mesh) + move for move in _moves(stage, obj.data, mesh, shapes, modifier.type)]
        for index in range(len(shapes)):
            arrays.discard(mesh, f"{_MOVE}{index}")
    modifier.show_viewport = False
    return mesh, results


def _moves(stage: Stage, old: Mesh, new: Mesh, shapes: Sequence[Array], kind: str) -> list[Array]:
    """Each shape's moves on the new mesh: as the modifier blended them, or else from the nearest old surface."""
    if kind not in {"REMESH", "BOOLEAN"} and f"{_MOVE}0" in new.attributes:
        return [arrays.read(new, f"{_MOVE}{index}") for index in range(len(shapes))]
    triangles = arrays.triangles(old)
    with stage.target(shapes[0], triangles) as surface:
        corners = triangles[surface.nearest_triangle(arrays.positions(new))]
    shares = barycentric(arrays.positions(new), shapes[0][corners])
    return [blend(shares, (shape - shapes[0])[corners]) for shape in shapes]


def _fill(mesh: Mesh, source: Mesh) -> None:
    """Give a mesh another's geometry. It keeps its keys, animation, properties and users."""
    both = bmesh.new()
    both.from_mesh(mesh)
    old = list(both.verts)
    both.from_mesh(source)
    bmesh.ops.delete(both, geom=[*old], context="VERTS")
    for material in source.materials[len(mesh.materials) :]:
        mesh.materials.append(material)
    both.to_mesh(mesh)
    both.free()


def _keep_limits(obj: Object, wanted: dict[str, Array]) -> None:
    """Where a key's group now limits it differently, as when Mirror flips its name, put the limit in the key."""
    keys, now = obj.data.shape_keys.key_blocks, shape_keys.deltas(obj)
    for name, delta in wanted.items():
        key = keys[name]
        if np.abs(now[name] - delta).max(initial=0) > 1e-4 * extent(shape_keys.basis(obj)):
            key.vertex_group = ""
            change: Array = shape_keys.points(key.relative_key) + delta - shape_keys.points(key)
            family = [key]
            for moved in family:  # keys that are relative to it move along
                arrays.put(moved.points, "co", shape_keys.points(moved) + change)
                family += [other for other in keys if other.relative_key == moved and other not in family]

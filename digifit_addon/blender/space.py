"""Character space: metres, at rest, with the body's position and rotation taken out."""

from collections.abc import Iterator
from contextlib import contextmanager

import bpy
import numpy as np
from bpy.types import Armature, Mesh, Object
from mathutils import Matrix

from ..geometry.mesh import Array, extent
from . import arrays


def rest_matrix(obj: Object) -> Array:
    """The world matrix with every bone at rest, constraints aside. Right for hidden objects too."""
    own = arrays.matrix(obj.matrix_basis)
    if obj.parent is None:
        return own
    parent = rest_matrix(obj.parent)
    bone = obj.parent.data.bones.get(obj.parent_bone) if obj.parent_type == "BONE" else None
    if bone and not bone.use_relative_parent:
        parent = parent @ arrays.matrix(bone.matrix_local @ Matrix.Translation((0, bone.length, 0)))
    return parent @ arrays.matrix(obj.matrix_parent_inverse) @ own


def metres_per_unit(size: float) -> float:
    """The scene's unit, unless that makes a body of this size absurd: then the nearest power of ten."""
    units = bpy.context.scene.unit_settings
    scale = float(f"{units.scale_length:.6g}") if units.system != "NONE" else 1.0
    if 0.1 <= size * scale <= 10 or not 0 < size < np.inf:
        return scale
    return float(scale * 10 ** -np.round(np.log10(size * scale / 1.7)))


def from_world(body: Object, body_matrix: Array) -> Array:
    """The matrix from world space to the character space of a body that has this world matrix."""
    left, _, right = np.linalg.svd(np.nan_to_num(body_matrix[:3, :3]))
    rotation = (left @ right).T
    points = arrays.positions(body.data) @ (rotation @ body_matrix[:3, :3]).T
    size = extent(points) if len(points) else 0.0
    result = np.eye(4)
    result[:3, :3] = rotation * metres_per_unit(size)
    result[:3, 3] = -result[:3, :3] @ body_matrix[:3, 3]
    return result


@contextmanager
def object_mode() -> Iterator[None]:
    """Leave Edit or Sculpt Mode for a while: their meshes are copies, and writes would be lost."""
    active = bpy.context.view_layer.objects.active
    mode = active.mode if active and active.type in {"MESH", "CURVES"} else "OBJECT"
    if mode == "OBJECT":
        yield
        return
    bpy.ops.object.mode_set(mode="OBJECT")
    try:
        yield
    finally:
        bpy.ops.object.mode_set(mode=mode)


@contextmanager
def same_selection() -> Iterator[None]:
    objects = bpy.context.view_layer.objects
    active, selected = objects.active, set(objects.selected)
    try:
        yield
    finally:
        for obj in set(objects.selected) ^ selected:
            obj.select_set(obj in selected)
        objects.active = active


@contextmanager
def editing(data: Armature | Mesh) -> Iterator[None]:
    """Edit Mode, through an object of our own: the one that has this data may be hidden, or in another mode."""
    if data.is_editmode:
        yield
        return
    handle, objects = bpy.data.objects.new(data.name, data), bpy.context.view_layer.objects
    with object_mode(), same_selection():
        bpy.context.scene.collection.objects.link(handle)
        try:
            for obj in list(objects.selected):
                obj.select_set(False)
            objects.active = handle
            with bpy.context.temp_override(active_object=handle, object=handle):
                bpy.ops.object.mode_set(mode="EDIT")
                try:
                    yield
                finally:
                    bpy.ops.object.mode_set(mode="OBJECT")
        finally:
            bpy.data.objects.remove(handle)

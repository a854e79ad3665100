"""Applying modifiers to a mesh that has shape keys, which Blender itself refuses."""

from collections.abc import Collection

import bpy
from bpy.types import Object

from ..core.errors import DigiFitError
from . import arrays, drivers, shape_keys
from .stage import Stage


def realise(stage: Stage, obj: Object, names: Collection[str], replace: bool = False) -> None:
    """Give the object a new mesh with these modifiers applied to every key, and drop them.

    With replace, drivers that read the old mesh read the new one, and the old one is deleted.
    """
    copy, keys = stage.copy(obj), shape_keys.blocks(obj)
    for modifier in copy.modifiers:
        modifier.show_viewport = modifier.name in names
        if modifier.type == "SUBSURF":
            modifier.levels = modifier.render_levels
    copy.show_only_shape_key, shapes = True, []
    for index, key in enumerate(keys):
        copy.active_shape_key_index = index
        shapes.append(arrays.positions(stage.evaluated(copy).data))
        if len(shapes[-1]) != len(shapes[0]):
            raise DigiFitError('"{}": its modifiers give the shape key "{}" other vertices.', obj.name, key.name)
    copy.active_shape_key_index = 0
    evaluated = stage.evaluated(copy)
    old = obj.data
    obj.data = bpy.data.meshes.new_from_object(
        evaluated, preserve_all_data_layers=True, depsgraph=stage.view_layer.depsgraph
    )
    stage.remove(copy)
    if obj.data.shape_keys:
        obj.shape_key_clear()
    for key, shape in zip(keys, shapes, strict=True):
        new = obj.shape_key_add(name=key.name, from_mix=False)
        arrays.put(new.points, "co", shape)
        shape_keys.match(new, key)
    for key, new in zip(keys, shape_keys.blocks(obj), strict=True):
        new.relative_key = obj.data.shape_keys.key_blocks[key.relative_key.name]
    if keys and (animation := old.shape_keys.animation_data):
        own = obj.data.shape_keys.animation_data_create()
        own.action = animation.action
        for curve in animation.drivers:
            own.drivers.from_existing(src_driver=curve)
    for name in list(names):
        obj.modifiers.remove(obj.modifiers[name])
    name = old.name
    if replace and not old.users - old.use_fake_user:
        if keys:
            drivers.retarget(old.shape_keys, obj.data.shape_keys)
        old.user_remap(obj.data)
        bpy.data.meshes.remove(old)
    obj.data.name = name

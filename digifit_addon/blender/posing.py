"""Playing frames and actions for a while, then leaving the scene as it was."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import bpy
from bpy.types import Action, Object

from ..errors import DigiFitError
from . import compat, unkeyed

_REST = {
    "location": (0, 0, 0),
    "rotation_euler": (0, 0, 0),
    "rotation_quaternion": (1, 0, 0, 0),
    "rotation_axis_angle": (0, 0, 1, 0),
    "scale": (1, 1, 1),
}


@contextmanager
def same_frame() -> Iterator[None]:
    """Come back to this frame, and to the values that were changed in it without a keyframe."""
    scene, values = bpy.context.scene, unkeyed.values()
    frame, subframe = scene.frame_current, scene.frame_subframe
    try:
        yield
    finally:
        scene.frame_set(frame, subframe=subframe)
        unkeyed.restore(values)
        bpy.context.view_layer.update()


@contextmanager
def playing(rig: Object, action: Action) -> Iterator[None]:
    """Have frame changes play this action alone. Bones that only the rig's own animation moves are at rest."""
    if rig.library:
        raise DigiFitError('"{}" is linked. Make a library override of its collection first.', rig.name)
    if rig.animation_data and rig.animation_data.use_tweak_mode:
        raise DigiFitError('"{}" has an NLA strip in Tweak Mode. Leave that first.', rig.name)
    foreign = DigiFitError('The action "{}" moves no bone of "{}".', action.name, rig.name)
    with same_frame(), ExitStack() as undo:
        channels = [(path, path.rpartition(".")[2]) for block, path, _ in unkeyed.values() if block == rig]
        unkeyed.restore([(rig, path, _REST[name]) for path, name in channels if name != path and name in _REST])
        if rig.animation_data is None:
            undo.callback(rig.animation_data_clear)
        data = rig.animation_data or rig.animation_data_create()
        if slot := getattr(data, "action_slot", None):
            undo.callback(setattr, data, "action_slot", slot)
        alone = {"use_nla": False, "action_blend_type": "REPLACE", "action_influence": 1.0, "action": action}
        for owner, values in ((rig.data, {"pose_position": "POSE"}), (data, alone)):
            for name, value in values.items():
                if (old := getattr(owner, name)) != value:
                    try:
                        setattr(owner, name, value)
                    except RuntimeError:  # an action made for a material, say
                        raise foreign from None
                    undo.callback(setattr, owner, name, old)
        if hasattr(data, "action_slot") and not data.action_slot:
            data.action_slot = next(iter(data.action_suitable_slots), None)
        bones = tuple(f"{bone.path_from_id()}." for bone in rig.pose.bones)
        if not any(curve.id_data == action and curve.data_path.startswith(bones) for curve in compat.curves_of(rig)):
            raise foreign
        undo.callback(unkeyed.restore, unkeyed.values())  # what only this action moves
        yield

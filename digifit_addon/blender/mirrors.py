"""Applying Mirror modifiers."""

from bpy.types import Object

from . import realising, shape_keys, vertex_groups
from .stage import Stage


def apply(stage: Stage, obj: Object) -> None:
    """Each shape key moves both halves as before, and still has its vertex group.

    A Mirror gives the copies of a left group to the right one. So a key's group gains them too, or, if it also
    serves a bone or a modifier, the key gets a twin of it.
    """
    keys = [key for key in shape_keys.sliders(obj) if key.vertex_group in obj.vertex_groups]
    groups, weights = {key.name: key.vertex_group for key in keys}, vertex_groups.read(obj)
    if obj.data.users - obj.data.use_fake_user > 1:
        obj.data = obj.data.copy()
    twins = {name: obj.vertex_groups.new(name=f"Both {name} Sides").name for name in dict.fromkeys(groups.values())}
    keys = [key for key in shape_keys.sliders(obj) if key.name in groups]
    for name, twin in twins.items():
        _fill(obj, twin, weights, name)
    for key in keys:
        key.vertex_group = twins[key.vertex_group]
    try:
        realising.realise(stage, obj, [m.name for m in obj.modifiers if m.type == "MIRROR"], replace=True)
    finally:
        weights, taken = vertex_groups.read(obj), _in_use(obj)
        for name, twin in twins.items():
            if name not in taken or (weights.column(name) == weights.column(twin)).all():
                _fill(obj, name, weights, twin)
                obj.vertex_groups.remove(obj.vertex_groups[twin])
                for key in shape_keys.sliders(obj):
                    key.vertex_group = name if groups.get(key.name) == name else key.vertex_group


def _fill(obj: Object, name: str, weights: vertex_groups.Weights, source: str) -> None:
    vertex_groups.write(obj, vertex_groups.Weights.from_dense([name], weights.column(source)[:, None]))


def _in_use(obj: Object) -> set[str]:
    rigs = [modifier.object for modifier in obj.modifiers if modifier.type == "ARMATURE" and modifier.object]
    bones = {bone.name for rig in rigs for bone in rig.data.bones}
    return bones | {getattr(modifier, "vertex_group", "") for modifier in obj.modifiers}

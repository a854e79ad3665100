"""Bringing a garment's own bones, such as a skirt's or a cape's, to another armature."""

from collections.abc import Callable, Collection

import numpy as np
from bpy.types import Bone, Object

from ..errors import DigiFitError
from ..geometry.mesh import Array, extent, length, transform
from . import arrays, space
from .vrm import springs

_SAME_PLACE = 0.005  # of the rig's height
_NEAR = 0.03  # the same, for a bone that a garment brings again
BROUGHT = "digifit_brought"  # custom property of a bone that came with a garment: its name there


def _plain(name: str) -> str:
    """Without the namespace and letter case that exporters change."""
    return name.rpartition(":")[2].casefold()


def _heads(rig: Object) -> Array:
    return transform(space.rest_matrix(rig), arrays.get(rig.data.bones, "head_local", 3))


def counterparts(source: Object, rig: Object) -> dict[str, str]:
    """For bones of source, the rig's bone of the same name, or else a spare one in the same place."""
    bones, by_name = rig.data.bones, {_plain(name): name for name in rig.data.bones.keys()}  # noqa: SIM118
    found = {name: name if name in bones else by_name.get(_plain(name)) for name in source.data.bones.keys()}  # noqa: SIM118
    found = {name: other for name, other in found.items() if other}
    heads = _heads(rig)
    spare = np.array([bone.use_deform and bone.name not in found.values() for bone in bones], bool)
    for bone, head in zip(source.data.bones, _heads(source), strict=True):
        if bone.name not in found and spare.any():
            distance = np.where(spare, length(heads - head), np.inf)
            if distance.min() <= _SAME_PLACE * extent(heads):
                found[bone.name], spare[distance.argmin()] = bones[int(distance.argmin())].name, False
    return found


def adopt(
    rig: Object,
    source: Object,
    names: Collection[str],
    move: Callable[[Array], Array] | None = None,
    same: dict[str, str] | None = None,
) -> dict[str, str]:
    """Add those of these bones of source that the rig lacks, with the parents that join them to it.

    Returns the rig's name for each of names that it now has: bones that hang on nothing of the rig are left out.
    move takes the new bones' ends (N, 3) to their places, in world space. same replaces `counterparts`.
    """
    known = dict(counterparts(source, rig) if same is None else same)
    if source != rig:
        _part_namesakes(rig, source, names, move, known)
    new: dict[str, Bone] = {}
    for name in (name for name in names if name in source.data.bones):
        line = [source.data.bones[name], *source.data.bones[name].parent_recursive]
        joined = next((place for place, bone in enumerate(line) if bone.name in known), 0)
        new |= {bone.name: bone for bone in reversed(line[:joined])}
    if new:
        if rig.data.library or rig.data.override_library:
            raise DigiFitError(
                '"{}" is linked from another file, so it cannot take the bone "{}".', rig.name, next(iter(new))
            )
        to_world, to_rig = space.rest_matrix(source), np.linalg.inv(space.rest_matrix(rig))
        ends = transform(to_world, np.array([(b.head_local, b.tail_local) for b in new.values()]).reshape(-1, 3))
        ends = transform(to_rig, move(ends) if move else ends).reshape(-1, 2, 3)
        swinging = springs.brought(source) | springs.read(source)
        with space.editing(rig.data):
            for bone, (head, tail) in zip(new.values(), ends, strict=True):
                made = rig.data.edit_bones.new(bone.name)
                made.head, made.tail, made.parent = head, tail, rig.data.edit_bones[known[bone.parent.name]]
                made.align_roll((to_rig @ to_world @ arrays.matrix(bone.matrix_local))[:3, 2])
                made.use_deform, known[bone.name] = bone.use_deform, made.name
                made[BROUGHT] = bone.name
                if bone.name in swinging:
                    made[springs.BROUGHT] = swinging[bone.name]
    return {name: known[name] for name in names if name in known}


def keep_only(rig: Object, names: Collection[str]) -> None:
    """Take back the bones that were adopted since the rig had just these."""
    if extra := [bone.name for bone in rig.data.bones if bone.name not in names]:
        with space.editing(rig.data):
            for name in extra:
                rig.data.edit_bones.remove(rig.data.edit_bones[name])


def _part_namesakes(
    rig: Object, source: Object, names: Collection[str], move: Callable[[Array], Array] | None, known: dict[str, str]
) -> None:
    """In known, a bone that a garment brought stands only for one of its name, parent and place."""
    bones, heads = rig.data.bones, dict(zip(rig.data.bones, _heads(rig), strict=True))
    brought, near = [bone for bone in bones if BROUGHT in bone], _NEAR * extent(_heads(rig))
    ends = (source.data.bones[name] for name in names if name in source.data.bones)
    for bone in dict.fromkeys(above for end in ends for above in (*reversed(end.parent_recursive), end)):
        twin = bones.get(known.get(bone.name, ""))
        if not bone.parent or (twin and BROUGHT not in twin):
            continue
        known.pop(bone.name, None)
        for other in brought:
            if other[BROUGHT] == bone.name and other.parent and other.parent.name == known.get(bone.parent.name):
                head = transform(space.rest_matrix(source), np.array([bone.head_local]))
                if length((move(head) if move else head)[0] - heads[other]) < near:
                    known[bone.name] = other.name

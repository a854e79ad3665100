"""Leaving out of a model file the bones that move nothing, such as a control rig's."""

from collections.abc import Collection, Iterable, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import Bone, Object

from ..blender import arrays, space, vertex_groups
from ..engine.match import roles
from ..errors import DigiFitError
from ..geometry.mesh import extent
from ..wardrobe.match import rigs
from ..wardrobe.read.rig import bone_weights
from .clips import Clip

_SAME_PLACE = 1e-3  # of the rig's size
_HUMANOID = {roles.HEAD, roles.HAND, roles.FOOT, *roles.LIMBS}


class Pruning(NamedTuple):
    dropped: set[str]
    parents: dict[str, str | None]  # of the bones whose own parent is dropped


def chosen(all_rigs: Collection[Object], patterns: Iterable[str]) -> set[str]:
    """The bones of these names. A * stands for any letters."""
    names, found = {bone.name for rig in all_rigs for bone in rig.data.bones}, set()
    for pattern in patterns:
        matches = {pattern} & names or {name for name in names if fnmatchcase(name.casefold(), pattern.casefold())}
        if not matches and pattern != "*":
            raise DigiFitError('There is no bone "{}" to keep.', pattern)
        found |= matches
    return found


def plan(rig: Object, originals: Sequence[Object], copies: Sequence[Object], wanted: set[str], ends: bool) -> Pruning:
    """Bones stay that move the copies, or moved the originals before they were cut, so outfits share one skeleton.

    ends keeps the last bones of hair, tails and skirts, which springs need.
    """
    bones, skeleton = rig.data.bones, rigs.read(rig, np.eye(4))
    weighted = {name for obj in originals if obj.type == "MESH" for name in bone_weights(obj, rig).names}
    weighted |= {*map(bpy.utils.flip_name, weighted)} & {bone.name for bone in bones if bone.use_deform}  # by a Mirror
    weighted |= {name for copy in copies for name in vertex_groups.read(copy).only(set(bones.keys())).names}
    sockets = {obj.parent_bone for obj in rig.children if obj.type == "EMPTY" and obj.parent_type == "BONE"}
    kept = {name for name in weighted | sockets | wanted if name in bones} or {skeleton.names[0]}
    moving = np.isin(skeleton.names, [*weighted]) * 1.0
    found, named = roles.find(skeleton, moving, skeleton.heads, np.array([0.0, 0, 1]), rigs.chosen_roles(rig))
    role = dict(zip(skeleton.names, np.where(named, found, roles.UNKNOWN), strict=True))
    for bone in (bone for bone in bones if bone.use_deform and bone.parent):
        own, above = role[bone.name], role[bone.parent.name]
        # Engines want a whole humanoid, also where an avatar came without the skin under its shoes.
        is_limb = own in _HUMANOID and (own != above or own == roles.FOOT) and not _is_spare(bone, role, weighted)
        if is_limb or (ends and own == roles.NONE and bone.parent.name in weighted):
            kept.add(bone.name)
    controlled = any(posed.constraints for posed in rig.pose.bones)
    above = {parent for name in kept for parent in bones[name].parent_recursive}
    kept |= {bone.name for bone in above if bone.use_deform or not (controlled and bone.parent)}
    return Pruning(set(bones.keys()) - kept, _new_parents(rig, kept))


def _is_spare(bone: Bone, role: dict[str, int], weighted: set[str]) -> bool:
    """Whether a bone beside it does its job, or it is the unused tip of a chain."""
    is_tip = role[bone.name] == role[bone.parent.name] == role.get(getattr(bone.parent.parent, "name", ""))
    return is_tip or any(other.name in weighted for other in bone.parent.children)


def _new_parents(rig: Object, kept: set[str]) -> dict[str, str | None]:
    """The nearest bone above that stays. Rigify hangs a thigh on a hidden twin of the hips, and it gets the hips."""
    bones = [bone for bone in rig.data.bones if bone.name in kept]
    heads, near = (
        np.array([bone.head_local for bone in bones]),
        _SAME_PLACE * extent(arrays.get(rig.data.bones, "head_local", 3)),
    )
    ways = np.array([(bone.tail_local - bone.head_local).normalized() for bone in bones])
    parents = {bone.name: bone.parent.name if bone.parent and bone.parent.name in kept else None for bone in bones}

    def hangs_on(name: str | None, other: str) -> bool:
        return name is not None and (name == other or hangs_on(parents[name], other))

    def stand_ins(above: Bone) -> list[str]:
        way = np.array((above.tail_local - above.head_local).normalized())
        same = (np.abs(heads - np.array(above.head_local)).max(1) < near) & (ways @ way > 0.999)
        return [above.name] if above.name in kept else [bones[place].name for place in np.flatnonzero(same)]

    orphans = [bone for bone in bones if bone.parent and bone.parent.name not in kept]
    for bone in sorted(orphans, key=lambda bone: -len(bone.parent_recursive)):
        choices = (name for above in bone.parent_recursive for name in stand_ins(above))
        parents[bone.name] = next((name for name in choices if not hangs_on(name, bone.name)), None)
    return {bone.name: parents[bone.name] for bone in orphans}


def prune(rig: Object, pruning: Pruning, clips: Sequence[Clip], one_root: bool) -> None:
    """On a copy whose clips have been sampled. They hold each bone's place in the rig, whatever its parent."""
    roots = [bone.name for bone in rig.data.bones if not pruning.parents.get(bone.name, bone.parent)]
    roots = [name for name in roots if name not in pruning.dropped]
    if not (pruning.dropped or (one_root and len(roots) > 1)):
        return
    number = {name: place for place, name in enumerate(rig.pose.bones.keys())}
    for owner in (rig, rig.data):  # their drivers name bones
        owner.animation_data_clear()
    with space.editing(rig.data):
        edited = rig.data.edit_bones
        for name in pruning.parents:
            edited[name].use_connect, edited[name].parent = False, None
        for name, parent in pruning.parents.items():
            edited[name].parent = edited[parent] if parent else None
        for name in pruning.dropped:
            edited.remove(edited[name])
        if one_root and len(roots) > 1:
            root = edited.new("root")
            root.tail.y = edited[roots[0]].length
            number[root.name] = -1
            for name in roots:
                edited[name].parent = root
    for clip in (clip for clip in clips if rig in clip.poses):
        motion, bones = clip.poses[rig]
        bones = np.concatenate([bones, np.broadcast_to(np.eye(4), (len(bones), 1, 4, 4))], axis=1)
        clip.poses[rig] = motion, bones[:, [number[name] for name in rig.pose.bones.keys()]]  # noqa: SIM118

"""A garment's own armature, posed onto a character's joints: by the bones' names, or else by their shape."""

import numpy as np
from bpy.types import Object

from ...blender import bones, space
from ...engine.hair.head import fit_similarity
from ...engine.match.figure import Figure
from ...engine.match.posing import bone_matrices
from ...engine.match.settling import Standing
from ...engine.match.skeleton import Skeleton, pose_by_shape
from ...geometry.mesh import Array, transform, unit
from .bodies import Body, Recent

_figures = Recent[Figure](2)


def read(rig: Object, from_world: Array) -> Skeleton:
    found = sorted(rig.data.bones, key=lambda bone: len(bone.parent_recursive))
    number = {bone.name: index for index, bone in enumerate(found)}
    parents = np.array([number[bone.parent.name] if bone.parent else -1 for bone in found], int)
    ends = np.array([(bone.head_local, bone.tail_local) for bone in found]).reshape(-1, 3)
    ends = transform(from_world @ space.rest_matrix(rig), ends)
    return Skeleton(rig.name, list(number), parents, ends[::2], ends[1::2])


def skin_bones(body: Body) -> tuple[Object | None, set[str]]:
    """Its rig, and the bones that move its skin."""
    return body.donor.rig, set(body.donor.weights.names if body.donor.rig else ())


def pose_onto(own_rig: Object, own: Skeleton, character: Body) -> tuple[Array, Array]:
    """A matrix (B, 4, 4) for each bone, and a mask of those that are known to stand for a part of the body."""
    rig, weighted = skin_bones(character)
    joints = np.empty((0, 3))
    if rig and weighted:
        theirs = read(rig, character.from_world)
        used = theirs.above(np.isin(theirs.names, list(weighted)))
        places = {name: head for name, head, kept in zip(theirs.names, theirs.heads, used, strict=True) if kept}
        same, joints = bones.counterparts(own_rig, rig), theirs.heads[used]
        targets = np.array([places.get(same.get(name, ""), np.full(3, np.nan)) for name in own.names])
        paired = np.isfinite(targets[:, 0])
        if paired.sum() >= max(4, 0.7 * min(len(places), len(own.names))):
            start = fit_similarity(own.heads[paired], targets[paired])
            return bone_matrices(own.parents, own.heads, targets, start), own.above(paired)
    return pose_by_shape(
        own,
        _figures.get(character.shape, lambda: Standing(character).figure),
        joints,
        unit(character.from_world[:3, :3].T),
    )

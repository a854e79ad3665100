"""A garment's own armature, posed onto a character's joints: by the bones' names, or else by their shape."""

import numpy as np
from bpy.types import Object

from ...blender import bones
from ...engine.hair.head import fit_similarity
from ...engine.match import figure
from ...engine.match.anatomy import HEAD, LIMBS, UPPER_ARM, Anatomy, UnmatchedError
from ...engine.match.figure import Figure
from ...engine.match.posing import bone_matrices
from ...engine.match.settling import Standing
from ...engine.match.skeleton import Skeleton, pose_by_shape
from ...engine.match.spines import with_own_spine
from ...geometry.mesh import Array, unit
from .bodies import Body, Recent
from .rigs import read

_figures = Recent[Figure](2)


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
            return bone_matrices(own.parents, own.heads, with_own_spine(own, targets), start), own.above(paired)
    found = character.humanoid.rigged
    standing = _figure_of(found, character) if found and found.whole else None
    try:
        standing = standing or _figures.get(character.shape, lambda: Standing(character).figure)
    except UnmatchedError as error:
        standing = _figure_of(character.humanoid.required(error), character)
    return pose_by_shape(own, standing, joints, unit(character.from_world[:3, :3].T))


def _figure_of(found: Anatomy, body: Body) -> Figure:
    """Its joints alone."""
    frame, joints = np.eye(4), np.zeros((len(figure.PARENTS), 3))
    frame[:3, :3] = found.axes.T * np.ptp(body.surface.points @ found.axes[2])
    joints[figure.BONES[3:]] = found.joints[LIMBS.ravel()]
    chest, head = found.joints[UPPER_ARM].mean(0), found.joints[HEAD]
    joints[figure.NECK], joints[figure.CROWN] = 0.1 * chest + 0.9 * head, head + 0.1 * frame[:3, 2]
    joints[figure.FINGERTIP] = 2 * joints[figure.WRIST] - joints[figure.ELBOW]
    joints[figure.TOE] = joints[figure.ANKLE] - found.axes[1]
    return Figure(frame, joints, np.empty(0, int), np.ones(len(joints)))

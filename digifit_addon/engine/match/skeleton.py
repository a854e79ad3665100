"""An armature as arrays, and its pose on a figure whose bones have other names."""

from dataclasses import dataclass, field

import numpy as np

from ...errors import DigiFitError
from ...geometry.mesh import Array, length, unit
from ..hair.head import fit_similarity
from . import figure
from .figure import ANKLE, CHEST, ELBOW, FINGERTIP, HIP, KNEE, NECK, PELVIS, SHOULDER, TOE, WRIST, Figure
from .posing import bone_matrices

_LIMBS = np.concatenate([SHOULDER, ELBOW, WRIST, HIP, KNEE, ANKLE])
_SNAP = 0.035  # of its height: a character's own joint this near to one found from its skin is the better one


@dataclass
class Skeleton:
    """Parents come before their children."""

    name: str
    names: list[str]
    parents: Array
    heads: Array
    tails: Array
    slots: dict[str, str] = field(default_factory=dict)  # what a VRM's humanoid calls some bones, as "leftUpperArm"

    @property
    def labels(self) -> list[str]:
        """The names that say most of what the bones are."""
        return [self.slots.get(name, name) for name in self.names]

    def line(self, bone: int) -> list[int]:
        """From the root to this bone."""
        line = [bone]
        while self.parents[line[0]] >= 0:
            line.insert(0, int(self.parents[line[0]]))
        return line

    def tipped(self) -> "Skeleton":
        """With one more bone on the end of each chain."""
        ends = np.setdiff1d(np.arange(len(self.names)), self.parents)
        heads, tails = (
            np.r_[self.heads, self.tails[ends]],
            np.r_[self.tails, 1.1 * self.tails[ends] - 0.1 * self.heads[ends]],
        )
        return Skeleton(self.name, self.names + [""] * len(ends), np.r_[self.parents, ends], heads, tails)

    def above(self, chosen: Array) -> Array:
        """These bones (a mask), and all that they hang on."""
        chosen = chosen.copy()
        for bone in reversed(np.flatnonzero(self.parents >= 0)):
            chosen[self.parents[bone]] |= chosen[bone]
        return chosen


def pose_by_shape(own: Skeleton, theirs: Figure, rigged: Array, world: Array) -> tuple[Array, Array]:
    joints, roles, known = _figure_of(own.tipped(), world)
    targets = theirs.joints.copy()
    for joint in _LIMBS if len(rigged) else ():
        apart = length(rigged - targets[joint])
        if apart.min() < _SNAP * length(theirs.frame[:3, 2]):
            targets[joint] = rigged[apart.argmin()]
    targets[PELVIS], targets[CHEST] = targets[HIP].mean(0), targets[SHOULDER].mean(0)
    targets[NECK] -= 0.02 * theirs.frame[:3, 2]  # neck bones start below where a neck is narrowest
    girdles = np.concatenate([SHOULDER, HIP, ANKLE])
    start = fit_similarity(joints[girdles], targets[girdles])
    # An armature does not tell how long hands and feet are, nor where the crown is: these keep their own shape.
    for ends, roots in ((FINGERTIP, WRIST), (TOE, ANKLE)):
        reach = (joints[ends] - joints[roots]) @ start[:3, :3].T
        targets[ends] = targets[roots] + unit(targets[ends] - targets[roots]) * length(reach)[:, None]
    matrices = bone_matrices(figure.PARENTS, joints, targets, start)
    for joint in (NECK, *ANKLE):
        matrices[joint, :3] = np.c_[start[:3, :3], targets[joint] - start[:3, :3] @ joints[joint]]
    return matrices[roles[: len(own.names)]], known[: len(own.names)]


def _figure_of(own: Skeleton, world: Array) -> tuple[Array, Array, Array]:
    """An upright armature's joints as those of a figure, the joint that each bone moves with, and the sure bones.

    The rows of world are the world's axes.
    """
    refusal = DigiFitError(
        'The armature "{}" has no arms and legs to pose it by. Pick the body that the garment was made on.',
        own.name,
    )
    lines = [own.line(bone) for bone in range(len(own.names))]
    up, deep = world[2], np.array([len(line) >= 4 for line in lines])  # IK targets and such hang near the root
    if deep.sum() < 4:
        raise refusal
    heads, joints = own.heads, np.zeros((len(figure.PARENTS), 3))
    away = heads - heads[deep].mean(0)
    flat = (away - np.outer(away @ up, up))[deep]
    across, tall = np.linalg.eigh(flat.T @ flat)[1][:, 2], np.ptp(heads[deep] @ up)
    z = (heads @ up - (heads[deep] @ up).min()) / tall
    # Feet point forwards. An armature with none is taken to face as Blender's characters do.
    ahead = (own.tails - heads)[deep & (z < 0.08)].sum(0) - 0.02 * tall * world[1]
    if ahead @ np.cross(up, across) > 0:
        across = -across
    x, roles, known = away @ across / tall, np.full(len(heads), PELVIS), np.zeros(len(heads), bool)

    def nearest(line: list[int], place: Array) -> int:
        return line[int(length(heads[line] - place).argmin())]

    def assign(bone: int, role: int, ends: bool = False) -> None:
        below = np.array([bone in line for line in lines])
        joints[role], roles[below], known[bone] = heads[bone], role, True
        known[below] |= ends

    for side, sign in enumerate((1, -1)):
        hand = int(np.where(deep & (z > 0.3), sign * x, -np.inf).argmax())
        foot = int(np.where(deep & (sign * x > 0.02), z, np.inf).argmin())
        arm = [bone for bone in lines[hand] if sign * x[bone] > 0.06]
        leg = [bone for bone in lines[foot] if sign * x[bone] > 0.02]
        if min(len(arm), len(leg)) < 3 or z[leg[0]] < 0.2 or arm[0] in leg:
            raise refusal
        wrist = nearest(arm[2:], 0.26 * heads[arm[0]] + 0.74 * own.tails[hand])
        ankle = next((bone for bone in leg[2:] if z[bone] < 0.22 * z[leg[0]]), foot)
        for line, last, first in ((arm, wrist, SHOULDER[side]), (leg, ankle, HIP[side])):
            assign(line[0], first)
            assign(nearest(line[1 : line.index(last)], (heads[line[0]] + heads[last]) / 2), first + 1)
            assign(last, first + 2, ends=True)
            joints[first + 3] = own.tails[line[-1]]
    joints[PELVIS], joints[CHEST] = joints[HIP].mean(0), joints[SHOULDER].mean(0)
    top = int(np.where(deep & (np.abs(x) < 0.02), z, -np.inf).argmax())
    neck = [bone for bone in lines[top][:-1] if (heads[bone] - joints[CHEST]) @ up > 0][:2]
    if neck:
        assign(neck[0], NECK)
        known[neck] = True
    joints[NECK] = heads[neck].mean(0) if neck else joints[CHEST] + 0.07 * tall * up
    joints[figure.CROWN] = joints[NECK] + 0.12 * tall * up
    return joints, roles, own.above(known)

"""A humanoid's joints, and the part of it that each point of its skin belongs to."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ...errors import DigiFitError
from ...geometry import neighbours
from ...geometry.mesh import Array, length, sum_by, unit
from . import roles
from .body import Surface
from .patches import vertex_areas
from .skeleton import Skeleton

# Parts. Those of a limb are pairs, left then right. SPARE is what humans lack: a tail, tall ears, wings.
TRUNK, HEAD, SPARE, COUNT = 0, 1, 24, 25
UPPER_ARM, FOREARM, HAND, THIGH, SHIN, FOOT, THUMB = np.arange(2, 24).reshape(2, 11).T[:7]
LIMBS = np.array([UPPER_ARM, FOREARM, HAND, THIGH, SHIN, FOOT])
DIGITS = THUMB[:, None] + np.arange(5)  # (2, 5), from the thumb on
HANDS, LEGS = np.c_[HAND, DIGITS], np.c_[THIGH, SHIN, FOOT]
_KNUCKLES = (0, 0.45, 0.73, 1)  # along a finger
_IN_PALM = 0.3  # a finger's bone that starts within this share of the hand's length of the wrist is a metacarpal


def _labels() -> Array:
    """(parts, D): labels that set each part a step from its neighbours, and further from all the others."""
    labels = np.zeros((COUNT, 5))
    labels[HEAD, 0] = 2
    for side in range(2):
        labels[[UPPER_ARM[side], FOREARM[side]], 1 + side], labels[HANDS[side], 1 + side] = 1, 2.5
        labels[[THIGH[side], SHIN[side], FOOT[side]], 3 + side] = 1, 2, 3
    return labels


LABELS = _labels()


class UnmatchedError(DigiFitError):
    """The bodies are sound, but are not two humanoids."""


@dataclass
class Rigging:
    """A body's armature, with its weights as triples on the points of its surface."""

    skeleton: Skeleton
    point: Array
    bone: Array
    weight: Array
    surface: Surface
    up: Array
    chosen: Mapping[str, str]  # the artist's roles

    @cached_property
    def moved(self) -> tuple[Array, Array]:
        """The area and the centre of the skin that each bone moves."""
        points, count = self.surface.points, len(self.skeleton.names)
        shares = self.weight * vertex_areas(points, self.surface.triangles)[self.point]
        areas, sums = (
            np.bincount(self.bone, shares, count),
            sum_by(self.bone, points[self.point] * shares[:, None], count),
        )
        return areas, np.where(areas[:, None] > 0, sums / (areas[:, None] + 1e-30), self.skeleton.heads)

    @cached_property
    def roles(self) -> tuple[Array, Array]:
        return roles.find(self.skeleton, *self.moved, self.up, self.chosen)


@dataclass
class Anatomy:
    axes: Array  # rows: its left, its back, up
    joints: Array  # (COUNT, 3) where each part starts
    shares: Array  # (V, COUNT) for the points of its surface
    fingers: dict[int, Array] = field(default_factory=dict)  # by part: (4, 3) from the knuckle to the tip
    bones: dict[str, int] = field(default_factory=dict)  # the part of each
    whole: bool = False  # whether bones told of its hands and feet too
    eyes: Array | None = None  # a point between them, where that is known

    @classmethod
    def of(cls, rigging: Rigging, ups: Sequence[Array], turned: bool = False) -> "Anatomy":
        """turned takes its back for its front."""
        skeleton, points, (role, own), (areas, centres) = (
            rigging.skeleton,
            rigging.surface.points,
            rigging.roles,
            rigging.moved,
        )
        heads, used = skeleton.heads, skeleton.above(areas > 0)
        axes, middle = _axes(rigging, ups)
        axes *= np.array([-1, -1, 1] if turned else [1, 1, 1])[:, None]
        right = (centres - middle) @ axes[0] < 0
        part = np.select([role <= roles.HEAD, role == roles.NONE], [role, SPARE], role + 11 * right)
        joints = np.full((COUNT, 3), np.nan)
        for number in (HEAD, *UPPER_ARM, *FOREARM, *HAND, *THIGH, *SHIN, *FOOT):
            if len(found := np.flatnonzero(own & (part == number))):
                first = min(found, key=lambda bone: (not used[bone], len(skeleton.line(bone))))
                joints[number] = heads[first]
        if np.isnan(joints[np.r_[UPPER_ARM, FOREARM, THIGH, SHIN]]).any():
            raise _lacking(skeleton, np.isnan(joints[np.r_[THIGH, SHIN]]).any())
        joints[TRUNK], fingers = joints[THIGH].mean(0), dict[int, Array]()
        for side in range(2):
            digits = np.isin(part, DIGITS[side]) & used
            if np.isnan(joints[HAND[side]]).any() and digits.any():
                joints[HAND[side]] = heads[digits][length(heads[digits] - joints[FOREARM[side]]).argmin()]
            fingers |= _fingers(rigging, part, joints[HAND[side]], side)

        shares = np.zeros((len(points), COUNT), np.float32)
        np.add.at(shares, (rigging.point, part[rigging.bone]), rigging.weight)
        if (loose := shares.sum(1) == 0).any():
            shares[loose] = shares[~loose][neighbours.nearest(points[loose], points[~loose])]
        whole = bool(np.isfinite(joints[np.r_[HEAD, HAND, FOOT]]).all())
        made = cls(axes, joints, shares / shares.sum(1, keepdims=True), fingers, whole=whole)
        made.bones = dict(zip(skeleton.names, part.tolist(), strict=True))
        made._complete(points)
        return made

    def _complete(self, points: Array) -> None:
        """Joints that have no bone are set by the usual proportions, and take the skin beyond them."""
        joints, shares, up = self.joints, self.shares, self.axes[2]

        def split(parent: int, part: int, joint: Array, along: Array) -> None:
            beyond = shares[:, parent] * ((points - joint) @ along > 0)
            joints[part], shares[:, part], shares[:, parent] = (
                joint,
                shares[:, part] + beyond,
                shares[:, parent] - beyond,
            )

        if np.isnan(joints[HEAD]).any():
            chest = joints[UPPER_ARM].mean(0)
            split(TRUNK, HEAD, chest + 0.45 * ((points - chest) @ up).max() * up, up)
        for parent, part, share in (
            *zip(FOREARM, HAND, (0.62, 0.62), strict=True),
            *zip(SHIN, FOOT, (0.84, 0.84), strict=True),
        ):
            start, skin = joints[parent], points[shares[:, parent] + shares[:, part] > 0.5]
            along = unit(skin.mean(0) - start if len(skin) else start - joints[parent - 1])
            reach = ((skin - start) @ along).max() if len(skin) else length(start - joints[parent - 1]) / share
            if np.isnan(joints[part]).any():
                split(parent, part, start + share * reach * along, along)
            elif part in FOOT and len(skin):  # a foot's bone may lie on the floor
                least = (skin @ up).min() + 0.13 * ((start - skin) @ up).max()
                joints[part] += max(least - joints[part] @ up, 0) * up


def _lacking(skeleton: Skeleton, legs: bool) -> UnmatchedError:
    if legs:
        return UnmatchedError(
            'No thigh and shin were found for each leg of "{}". Set them under Bone Roles.', skeleton.name
        )
    return UnmatchedError(
        'No upper arm and forearm were found for each arm of "{}". Set them under Bone Roles.', skeleton.name
    )


def _axes(rigging: Rigging, ups: Sequence[Array]) -> tuple[Array, Array]:
    """Its axes, and a point between its legs."""
    skeleton, (role, own), (areas, centres) = rigging.skeleton, rigging.roles, rigging.moved
    used = skeleton.above(areas > 0)

    def heads(wanted: int) -> Array:
        found = own & (role == wanted)
        if found.sum() < 2:
            raise _lacking(skeleton, wanted != roles.UPPER_ARM)
        return skeleton.heads[found & used if (found & used).sum() > 1 else found]

    thighs, shins, arms = heads(roles.THIGH), heads(roles.SHIN), heads(roles.UPPER_ARM)
    rise, middle = unit(arms.mean(0) - shins.mean(0)), thighs.mean(0)
    up = next((up for up in ups if up @ rise > 0.8), rise)
    if unit(arms.mean(0) - middle) @ unit(middle - shins.mean(0)) < 0.35:
        raise UnmatchedError('"{}" does not stand on two legs in its rest pose.', skeleton.name)
    flat = thighs - middle - np.outer((thighs - middle) @ up, up)
    left = np.linalg.eigh(flat.T @ flat)[1][:, 2]
    back, feet = np.cross(up, left), areas * (role == roles.FOOT)
    # Toes point forwards. Where they say little, the names of the sides decide, or else Blender's habit.
    named = np.array([*map(roles.leftness, skeleton.labels)]) @ ((skeleton.heads - middle) @ left)
    vote = np.sign(named) + 0.3 * back[1]
    if feet.any():
        ankles = skeleton.heads[own & used & (role == roles.FOOT)]
        ankle = ankles[(ankles @ up).argmax()] if len(ankles) else shins.mean(0)
        vote += (ankle - np.average(centres, 0, feet)) @ back / (0.015 * length(arms.mean(0) - shins.mean(0)))
    sign = 1 if vote >= 0 else -1
    return np.array([sign * left, sign * back, up]), middle


def _fingers(rigging: Rigging, part: Array, wrist: Array, side: int) -> dict[int, Array]:
    """The line of each finger of a hand. Their bones are given parts in order from the thumb."""
    skeleton, (areas, centres) = rigging.skeleton, rigging.moved
    heads, bones, chains = skeleton.heads, np.flatnonzero(np.isin(part, DIGITS[side])), dict[int, list[int]]()
    thumbs, reach = part == THUMB[side], length(centres[bones] - wrist).max(initial=0)
    part[bones] = HAND[side]
    bones = bones[
        skeleton.above(areas > 0)[bones] & (thumbs[bones] | (length(heads[bones] - wrist) > _IN_PALM * reach))
    ]
    for bone in bones:
        chains.setdefault(next(above for above in skeleton.line(bone) if above in bones), []).append(bone)
    lines = {}
    for root, chain in chains.items():
        skin = rigging.surface.points[rigging.point[np.isin(rigging.bone, chain) & (rigging.weight > 0.3)]]
        if len(skin) < 4:
            continue
        # A leaf bone on the very tip has its skin behind it.
        onward = length(centres[chain] - heads[root]) >= length(heads[chain] - heads[root])
        last = max(
            np.array(chain)[onward & (areas[chain] > 0.05 * areas[chain].max())],
            default=root,
            key=lambda b: len(skeleton.line(b)),
        )
        line, along = heads[[bone for bone in skeleton.line(last) if bone in chain]], unit(centres[last] - heads[last])
        line = np.r_[line, [line[-1] + along * max(((skin - line[-1]) @ along).max(), 1e-3 * reach)]]
        run = np.r_[0, np.cumsum(length(np.diff(line, axis=0)))]
        lines[root] = np.stack([np.interp(_KNUCKLES, run / run[-1], column) for column in line.T], axis=1)
    thumb = max((root for root in lines if thumbs[root]), key=lambda root: areas[chains[root]].sum(), default=None)
    if thumb is None and len(lines) > 1:  # Biped and UMA only number them
        thumb = min(lines, key=lambda root: length(lines[root][0] - wrist))
    others = [root for root in lines if root != thumb]
    others.sort(key=lambda root: length(lines[root][0] - lines[root if thumb is None else thumb][1]))
    found = {}
    for number, first in zip(DIGITS[side], [thumb, *others], strict=False):
        if first is not None:
            part[chains[first]], found[int(number)] = number, lines[first]
    return found

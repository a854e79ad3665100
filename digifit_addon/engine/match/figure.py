"""The joints of a standing figure, from its skin alone: rigs disagree on where a hip is, and some have none."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...geometry import neighbours
from ...geometry.graph import SurfaceGraph
from ...geometry.mesh import Array, length, transform, unit
from .patches import Patches
from .posing import from_segment

PATCH = 0.011  # of a figure's size

# The trunk, then an arm and a leg on the left, then on the right.
PELVIS, CHEST, NECK, CROWN = range(4)
SHOULDER, ELBOW, WRIST, FINGERTIP, HIP, KNEE, ANKLE, TOE = np.arange(4, 20).reshape(2, 8).T
PARENTS = np.array([-1, 0, 1, 2, 1, 4, 5, 6, 0, 8, 9, 10, 1, 12, 13, 14, 0, 16, 17, 18])
BONES = np.array([PELVIS, CHEST, NECK, *SHOULDER, *ELBOW, *WRIST, *HIP, *KNEE, *ANKLE])  # each ends at the next joint


class NoFigureError(Exception):
    """The surface has not a head, two arms and two legs."""


@dataclass
class Figure:
    frame: Array  # from a figure 1 tall on the origin, with its left at +X and its back at +Y
    joints: Array  # (20, 3)
    bones: Array  # for each patch, the joint that it moves with
    girths: Array  # (20,) the skin's usual distance from each bone

    @classmethod
    def find(cls, patches: Patches, ups: Sequence[Array], turned: bool = False) -> "Figure":
        """ups are the ways that it may be standing, the likeliest first. turned takes its heels for its toes."""
        graph = SurfaceGraph(patches.points, patches.triangles)
        for up in ups:
            try:
                frame = _frame(patches, up) * ((-1, -1, 1, 1) if turned else 1)
                points = transform(np.linalg.inv(frame), patches.points)
                joints, bones = _Survey(points, patches.areas, graph, float(length(frame[:3, 2]))).skeleton()
            except NoFigureError:
                continue
            joints, girths = transform(frame, joints), np.ones(len(PARENTS))
            for bone in BONES:
                away = from_segment(patches.points, joints[bone], joints[bone + 1])
                girths[bone] = np.median(away[bones == bone]) if (bones == bone).any() else away.min()
            girths[CHEST] = girths[PELVIS]
            return cls(frame, joints, bones, girths)
        raise NoFigureError


def _require(condition: object) -> None:
    if not condition:
        raise NoFigureError


def _middle(points: Array, weights: Array) -> Array:
    _require(weights.sum() > 0)
    return np.average(points, 0, weights)


def _frame(patches: Patches, up: Array) -> Array:
    """Across is the way in which it is its own mirror image, and the toes point forwards."""
    points, areas = patches.points, patches.areas
    middle, heights = _middle(points, areas), points @ up
    tall = np.ptp(heights)
    _require(tall > 0.4 * np.ptp(points, axis=0).max())
    away = points - middle
    flat = away - np.outer(away @ up, up)
    some = away[:: max(1, len(away) // 1500)]

    def lopsidedness(axis: Array) -> float:
        mirrored = some - 2 * np.outer(some @ axis, axis)
        return float(length(mirrored - away[neighbours.nearest(mirrored, away)]).mean())

    narrow, wide = np.linalg.eigh((flat * areas[:, None]).T @ flat)[1].T[1:]
    across = narrow if lopsidedness(narrow) < 0.6 * lopsidedness(wide) else wide
    back, level = np.cross(up, across), (heights - heights.min()) / tall
    feet, shins = (_middle(points, areas * (level >= low) * (level < high)) for low, high in ((0, 0.03), (0.07, 0.14)))
    back *= np.sign((shins - feet) @ back) or 1
    frame = np.eye(4)
    frame[:3] = np.c_[tall * np.cross(back, up), tall * back, tall * up, middle + up * (heights.min() - middle @ up)]
    return frame


class _Survey:
    """Measurements of a figure in its own frame."""

    def __init__(self, points: Array, areas: Array, graph: SurfaceGraph, tall: float) -> None:
        self.points, self.areas, self.graph, self.tall = points, areas, graph, tall

    def _from(self, start: int, within: Array | None = None) -> Array:
        """Distances over the skin. Pieces that do not touch it are 9 away."""
        values = np.where(np.arange(len(self.points)) == start, 0, np.inf)
        return self.graph.spread(values, 1 / self.tall, 9.0, within)

    @staticmethod
    def _best(scores: Array, among: Array) -> int:
        _require(among.any())
        return int(np.where(among, scores, -np.inf).argmax())

    def _ring(self, levels: Array, level: float, among: Array) -> tuple[Array, float]:
        """The middle and the radius of the skin around one level."""
        rows = np.flatnonzero(among & (np.abs(levels - level) < 0.018))
        weights = self.areas[rows] * (0.018 - np.abs(levels[rows] - level))
        middle = _middle(self.points[rows], weights)
        return middle, float(np.average(length(self.points[rows] - middle), weights=weights))

    def _narrowest(self, levels: Array, low: float, high: float, among: Array) -> float:
        tried = np.linspace(low, high, 24)
        radii = np.array([self._ring(levels, level, among)[1] for level in tried])
        return float(np.average(tried, weights=np.exp((radii.min() - radii) / (0.03 * radii.min() + 1e-9))))

    def skeleton(self) -> tuple[Array, Array]:
        """The joints, and the one that each patch moves with."""
        points, (x, y, z) = self.points, self.points.T
        from_chest = self._from(self._best(-length(points - (0, 0, 0.65)), z > 0))
        whole = from_chest < 9
        halves = [whole & (x > 0), whole & (x < 0)]
        crown = self._best(z - 2 * np.abs(x), whole)
        feet = [self._best(np.abs(x) / 2 - z, half & (z < 0.1)) for half in halves]
        from_feet = [self._from(foot) for foot in feet]
        between = from_feet[0] + from_feet[1]
        crotch = points[self._best(z, between < between.min() + 0.004)]
        _require(0.12 < crotch[2] < 0.68 and abs(crotch[0]) < 0.06 and z[crown] > 0.75)

        joints, bones, from_crown = np.zeros((len(PARENTS), 3)), np.full(len(points), PELVIS), self._from(crown)
        for side, half in enumerate(halves):
            # Of all the skin, a fingertip lies furthest off the way from the crown to the foot.
            detour = from_crown + from_feet[side]
            tip = self._best(detour, half & (np.abs(x) > 0.06) & (z > 0.3 * crotch[2]) & (from_feet[side] > crotch[2]))
            _require(detour[tip] - detour.min() > 0.25)
            from_tip = self._from(tip)
            way = from_tip + from_feet[side]
            armpit = self._best(z - 0.8 * np.abs(x), way < way.min() + 0.004)
            arm, leg = (
                from_tip < from_tip[armpit],
                self._from(feet[side], half & (z < crotch[2])) < 9,
            )  # not a tail beside it
            chains = SHOULDER[side], HIP[side]
            joints[chains[0] : chains[0] + 4] = self._arm(from_tip, armpit)
            joints[chains[1] : chains[1] + 4] = self._leg(leg, crotch[2])
            arm |= length(points - joints[chains[0]]) < 0.8 * length(points[armpit] - joints[chains[0]])
            for first, limb in zip(chains, (arm, leg), strict=True):
                apart = [from_segment(points[limb], joints[bone], joints[bone + 1]) for bone in range(first, first + 3)]
                bones[limb] = first + np.argmin(apart, axis=0)

        trunk, shoulders = whole & (bones == PELVIS), joints[SHOULDER, 2].mean()
        _require(crotch[2] + 0.08 < shoulders < z[crown] - 0.04)
        over = z[crown] - shoulders
        neck = self._narrowest(z, shoulders + 0.05 * over, shoulders + 0.55 * over, trunk)
        joints[PELVIS], joints[CHEST] = joints[HIP].mean(0), joints[SHOULDER].mean(0)
        joints[NECK] = self._ring(z, neck, trunk)[0]
        joints[CROWN] = *_middle(points, self.areas * trunk * (z > (neck + z[crown]) / 2))[:2], z[crown]
        bones[trunk & (z > shoulders)] = CHEST
        bones[(bones <= CHEST) & (z - neck > 0.4 * (y - joints[NECK, 1]))] = NECK
        return joints, bones

    def _arm(self, from_tip: Array, armpit: int) -> Array:
        reach, arm = from_tip[armpit], from_tip < from_tip[armpit]
        _require(reach > 0.12)
        wrist = self._narrowest(from_tip, 0.2 * reach, 0.45 * reach, arm)
        levels = np.linspace(wrist, wrist + 0.88 * (reach - wrist), 12)
        line, radii = (
            np.array(part) for part in zip(*(self._ring(from_tip, level, arm) for level in levels), strict=True)
        )
        along, over = unit(line[-2:].mean(0) - line[6:8].mean(0)), (-np.sign(line[0, 0]) * 0.7, 0, 1.3)
        shoulder = line[-1] + along * ((self.points[armpit] + radii[-3:].mean() * np.array(over) - line[-1]) @ along)
        lean = length(line - line[0]) - 0.87 * length(line - shoulder)
        elbow = [np.interp(0, lean, column) for column in line.T]
        fingers = _middle(self.points, self.areas * (from_tip < 0.5 * wrist))
        return np.array([shoulder, elbow, line[0], line[0] + unit(fingers - line[0]) * wrist])

    def _leg(self, leg: Array, crotch: float) -> Array:
        z = self.points[:, 2]
        shin, knee, thigh = (self._ring(z, share * crotch, leg)[0] for share in (0.18, 0.6, 0.92))
        hip, ankle = thigh + (thigh - knee) * 0.2 / 0.32, shin + (shin - knee) * 0.08 / 0.42
        foot = leg & (z < 0.1 * crotch)
        ahead = unit((_middle(self.points, self.areas * foot) - ankle) * (1, 1, 0) - (0, 0.003, 0))
        toe = ankle + ahead * ((self.points[foot] - ankle) @ ahead).max()
        return np.array([hip, knee, ankle, (*toe[:2], 0.02 * crotch)])

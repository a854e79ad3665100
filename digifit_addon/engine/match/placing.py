"""An upright garment with no rig and no body, found on a character at any place, size and pose of the limbs."""

from itertools import product
from typing import NamedTuple

import numpy as np

from ...geometry import neighbours
from ...geometry.mesh import Array, area_vectors, blend, dot, extent, length, transform, unit
from ..survey import scatter
from .anatomy import COUNT, FOOT, FOREARM, HANDS, LEGS, THIGH, TRUNK, UPPER_ARM, Anatomy
from .body import Surface
from .cloth import Cloth
from .posing import applied, skinned

ARMS = np.radians((0, 25, 50, 72))  # under the level
SIZES = (0.12, 0.22, 0.36, 0.55, 0.8)  # the garment's longest side, over the character's height
SITS, FITS = 0.35, 0.6  # misses under which a garment is left where it is, and over which it is found nowhere
_GAP, _FAR = 0.006, 0.025  # of the character's height: the usual gap of cloth, and one that counts as a miss of 1
_SHORT = 0.09  # of its height: a hem this near over the ankles is taken to belong at them
_SKIN, _CLOTH = 1600, 260  # samples


class _Trial(NamedTuple):
    miss: float
    scale: float
    shift: Array
    heading: int
    pose: tuple[float, float] | None  # of the arms and the legs, or at rest


class _Search:
    """In the character's frame: 1 tall, with its left at +X, its back at +Y and its pelvis on the origin."""

    def __init__(self, points: Array, triangles: Array, skin: Surface, body: Anatomy) -> None:
        self.frame = np.eye(4)
        self.frame[:3, :3] = body.axes / np.ptp(skin.points @ body.axes[2])
        self.frame[:3, 3] = -self.frame[:3, :3] @ body.joints[TRUNK]
        self.joints, self.points = transform(self.frame, body.joints), transform(self.frame, points)
        corners, shares, _ = scatter(skin.points, skin.triangles, _SKIN)
        self.skin, self.shares = (
            blend(shares, values[corners]) for values in (transform(self.frame, skin.points), body.shares)
        )
        self.normals = unit(area_vectors(skin.points, corners)) @ body.axes.T
        corners, shares, _ = scatter(points, triangles, _CLOTH)
        self.spots, self.facing = blend(shares, self.points[corners]), unit(area_vectors(self.points, corners))
        self.middle, self._posed = (self.points.min(0) + self.points.max(0)) / 2, dict[object, tuple[Array, Array]]()
        # It is its own mirror image across one of its axes, and faces the front if that says nothing.
        away = self.spots - self.spots.mean(0)
        ways = [np.eye(2)[0], *np.linalg.eigh(away[:, :2].T @ away[:, :2])[1].T]
        mirrors = (away - 2 * np.outer(away[:, :2] @ way, (*way, 0)) for way in ways)
        odd = [length(m - away[neighbours.nearest(m, away)]).mean() for m in mirrors]
        x, y = ways[0] if odd[0] < 1.25 * min(odd) and np.ptp(away[:, 0]) > 0.6 * np.ptp(away[:, 1]) else ways[2]
        turn = np.array([[x, y, 0], [-y, x, 0], [0, 0, 1]]) * np.array([np.sign(x) or 1, np.sign(x) or 1, 1])[:, None]
        self.turns = [np.eye(3), turn, turn * np.array([-1, -1, 1])[:, None]]

    def matrices(self, pose: tuple[float, float] | None) -> Array:
        """(parts, 4, 4): straight limbs, at these angles."""
        matrices, joints = np.tile(np.eye(4), (COUNT, 1, 1)), self.joints
        for side, sign in enumerate((1, -1)) if pose else ():
            arm, leg = pose or (0, 0)
            along, down = (sign * np.cos(arm), 0, -np.sin(arm)), (sign * np.sin(leg), 0, -np.cos(leg))
            for root, end, parts, way in (
                (UPPER_ARM[side], FOREARM[side], [UPPER_ARM[side]], along),
                (FOREARM[side], HANDS[side, 0], [FOREARM[side], *HANDS[side]], along),
                (THIGH[side], LEGS[side, 2], LEGS[side], down),
            ):
                now = unit(joints[end] - joints[root])
                cross = np.outer(way, now) - np.outer(now, way)
                turn = np.eye(3) + cross + cross @ cross / (1 + now @ way + 1e-9)
                start = transform(matrices[UPPER_ARM[side]], joints[root]) if root in FOREARM else joints[root]
                matrices[parts, :3] = np.c_[turn, start - turn @ joints[root]]
        return matrices

    def posed(self, pose: tuple[float, float] | None) -> tuple[Array, Array]:
        if pose not in self._posed:
            matrices = self.matrices(pose)
            turns = (self.shares @ matrices[:, :3, :3].reshape(-1, 9)).reshape(-1, 3, 3)
            self._posed[pose] = skinned(self.skin, self.shares, matrices), unit(applied(turns, self.normals))
        return self._posed[pose]

    def settled(self, trial: _Trial, rounds: int, step: int = 1) -> _Trial:
        """Point-to-plane ICP of its size, height and depth, on every step-th sample."""
        (skin, normals), turn, (_, scale, shift, *_) = self.posed(trial.pose), self.turns[trial.heading], trial
        spots, facing = (self.spots[::step] - self.middle) @ turn.T, self.facing[::step] @ turn.T
        skin, normals = skin[::step], normals[::step]
        for left in range(rounds, -1, -1):
            near = neighbours.nearest(scale * spots + shift, skin)
            away, outward = scale * spots + shift - skin[near], normals[near]
            heights = dot(away, outward)
            if not left:
                break
            say = np.where(heights < 0, 4, 1) / (1 + (heights / (2 * _FAR)) ** 2)
            slopes = np.c_[scale * dot(spots, outward), outward[:, 1:]]
            system = slopes.T * say @ slopes + say.sum() * np.diag([1e-4, 5e-3, 5e-3])
            grow, *move = np.linalg.solve(system, slopes.T * say @ (_GAP - heights))
            scale, shift = scale * np.exp(np.clip(grow, -0.15, 0.15)), shift + np.r_[0, move]
        beside = (length(away - outward * heights[:, None]) - 0.025 * step**0.5).clip(0)
        apart = np.where(heights < 0, -3 * heights, heights) + 2 * beside
        miss = (apart / _FAR).clip(0, 3).mean() * 0.5 + 1.5 * (1 - np.abs(dot(facing, outward))).mean()
        # A small thing lies along any skin.
        return trial._replace(miss=float(miss * max(1, 0.3 / (scale * extent(spots))) ** 0.5), scale=scale, shift=shift)

    def best(self) -> _Trial:
        size, low = extent(self.points), self.skin[:, 2].min()

        def has_sleeves(scale: float, level: float) -> bool:
            return bool(level + scale * np.ptp(self.points[:, 2]) / 2 > 0.75 * self.joints[UPPER_ARM, 2].mean())

        trials = [
            self.settled(_Trial(0, share / size, np.array([0, 0, low + level]), 1, (arm, 0.07)), 4, 3)
            for arm, share, level in product(ARMS, SIZES, np.linspace(0.04, 0.96, 9))
            if arm == ARMS[0] or has_sleeves(share / size, low + level)
        ]
        trials = sorted((self.settled(trial, 5) for trial in sorted(trials, key=_miss)[:16]), key=_miss)[:3]
        for step in np.radians((12, 6, 3)):
            for number, trial in enumerate(trials):
                arm, leg = trial.pose or (0, 0)
                poses = [(arm, leg), (arm, leg - step / 3), (arm, leg + step / 3)]
                poses += [(arm - step, leg), (arm + step, leg)] * has_sleeves(trial.scale, trial.shift[2])
                trials[number] = min((self.settled(trial._replace(pose=pose), 3) for pose in poses), key=_miss)
        found = min(trials, key=_miss)
        turned = self.settled(found._replace(heading=2), 6)
        return self.to_ankles(turned if turned.miss < 0.85 * found.miss else found)

    def to_ankles(self, trial: _Trial) -> _Trial:
        """Baggy trousers lie closest to the skin when they are too small. They are let down from the waist."""
        long = trial.scale * np.ptp(self.points[:, 2])
        lacking = trial.shift[2] - long / 2 - self.joints[FOOT, 2].mean()
        if not 0 < lacking < min(_SHORT, 0.2 * long):
            return trial
        return trial._replace(scale=trial.scale * (1 + lacking / long), shift=trial.shift - (0, 0, lacking / 2))


def _miss(trial: _Trial) -> float:
    return trial.miss


def place(points: Array, triangles: Array, skin: Surface, body: Anatomy, size: float) -> tuple[Array, float] | None:
    """The garment's points on the character at rest, and its scale. None if it is best left where it is."""
    search = _Search(points, triangles, skin, body)
    as_it_is = search.settled(_Trial(0, 1.0, search.middle, 0, None), 0)
    if as_it_is.miss < SITS or (found := search.best()).miss > min(FITS, 0.6 * as_it_is.miss):
        return None
    back, matrices = np.linalg.inv(search.frame), search.matrices(found.pose)
    matrices = back @ matrices @ search.frame
    points = transform(
        back, found.scale * (search.points - search.middle) @ search.turns[found.heading].T + found.shift
    )
    posed = Surface(skinned(skin.points, body.shares, matrices), skin.triangles, skin.new_tree)
    cloth = Cloth(points, points[:, 2], triangles, posed, size)
    shares = cloth.feet.of(body.shares[posed.skin.source])
    used = np.flatnonzero(shares.any(0))
    shares = cloth.smooth(shares[:, used], 0.02 + 1.5 * np.abs(cloth.feet.heights) / size, tolerance=0.003 / size).clip(
        0
    )
    rest = skinned(cloth.points, shares / shares.sum(1, keepdims=True), np.linalg.inv(matrices[used]))
    return rest[cloth.rows], float(found.scale)

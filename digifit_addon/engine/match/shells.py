"""Hats, glasses and shoes. They are sized to the skull or the foot by one affine map, since wrapping crumples them."""

from itertools import product

import numpy as np

from ...geometry.mesh import Array, dot, length, smoothstep, transform, unit
from ..hair.head import fit_similarity
from .anatomy import FOOT, HEAD, SHIN, Anatomy
from .body import Surface
from .cloth import Cloth

# Lengths are in metres.
CLINGS = 0.006  # three quarters of a sock or a mask are nearer the skin than this
SOLE = 0.003  # the least area of one
CLOSE = 0.025
_MOST_STRETCH = 2.0  # one way against the mean
_HAT_STRETCH = 1.15
_GROWTHS, _LIFTS = np.linspace(1, 1.36, 7), (0, 0.15, 0.3)
_COST = 0.03  # of either, against the share of a hat that is left in the head


def hat(cloth: Cloth, parts: Array) -> Array:
    """1 for the cloth's points that are of a shell on the head. parts are the shares of the skin under them."""
    on_head = np.bincount(cloth.pieces, cloth.areas * parts[:, HEAD]) / np.bincount(cloth.pieces, cloth.areas)
    worn = on_head[cloth.pieces] > 0.8
    return worn * float(cloth.areas[worn].sum() > 0.2 * cloth.areas.sum() and not _clings(cloth, worn))


def shoes(cloth: Cloth, parts: Array, up: Array) -> list[Array]:
    """For each foot, each point's share in a shell that has a sole under it. A boot's shaft is cloth."""
    found = []
    for foot, shin in zip(FOOT, SHIN, strict=True):
        on_foot, on_leg = parts[:, foot] > 0.5, parts[:, foot] + parts[:, shin] > 0.5
        if cloth.areas[on_foot & (cloth.feet.normals @ up < -0.7)].sum() < SOLE * cloth.size**2 or _clings(
            cloth, on_foot
        ):
            found.append(np.zeros(len(parts)))
            continue
        low = cloth.areas[on_foot].sum() > 0.8 * cloth.areas[on_leg].sum()
        found.append(
            on_leg * 1.0 if low else smoothstep(0.1, 0.8, cloth.smooth(parts[:, [foot]], 0.02, tolerance=0.01)[:, 0])
        )
    return found


def between_feet(points: Array, own: Anatomy, foot: int) -> Array:
    """The plane (normal, level) that parts this foot from the other. points are the standard's, matched."""
    this, other = (points[own.shares[:, f] >= 0.9 * own.shares[:, f].max()].mean(0) for f in (foot, FOOT.sum() - foot))
    return np.r_[unit(this - other), unit(this - other) @ (0.508 * this + 0.492 * other)]


def _clings(cloth: Cloth, where: Array) -> bool:
    return bool(cloth.areas[where & (cloth.feet.heights > CLINGS * cloth.size)].sum() < 0.25 * cloth.areas[where].sum())


def sized(cloth: Cloth, shell: Array, wrapped: Array, skin: Surface, scale: float, wall: Array | None = None) -> Array:
    """The matrix for these points of the cloth (a mask): as near to their old gaps as it can be, and off the skin."""
    rows = np.flatnonzero(shell)
    rows = rows[:: 1 + len(rows) // 2500]
    made, gaps = cloth.points[rows], cloth.feet.heights[rows]
    say = cloth.areas[rows] / (1 + (gaps / (CLOSE * cloth.size)) ** 4)
    say, middle = say / say.sum(), made.mean(0)
    spread = length(made - middle).mean() + 1e-9
    terms, similar = np.c_[(made - middle) / spread, np.ones(len(rows))], fit_similarity(made, wrapped[rows])
    start = np.c_[spread * similar[:3, :3], transform(similar, middle)].T
    solved, trust = start, say
    for _ in range(4):  # what an ear or a horn has drawn away has little say
        ridge = 0.02 * trust.sum() * np.diag([1, 1, 1, 0])
        solved = np.linalg.solve(terms.T * trust @ terms + ridge, terms.T * trust @ wrapped[rows] + ridge @ start)
        misses = length(terms @ solved - wrapped[rows])
        trust = say / (1 + (misses / (2 * np.median(misses) + 1e-9)) ** 4)
    left, sizes, right = np.linalg.svd(solved[:3])
    mean = np.cbrt(sizes.prod())
    solved[:3] = (left * sizes.clip(mean / _MOST_STRETCH, mean * _MOST_STRETCH)) @ right
    start, expected = solved.ravel().copy(), unit(cloth.feet.normals[rows] @ np.linalg.pinv(solved[:3]).T)
    urgency, pressure = np.ones(len(rows)), np.zeros(len(rows))
    for _ in range(10):
        points = terms @ solved
        feet = skin.under(points)
        alike = dot(feet.normals, expected) > 0.5  # the side of an ear is not
        urgency *= np.where((gaps > 0) & (feet.heights < 0), 2.2 if wall is None else 1.2, 1)
        slopes, weights = (terms[:, :, None] * feet.outward[:, None]).reshape(-1, 12), say * urgency * alike
        wanted = dot(feet.places, feet.outward) + scale * gaps
        if wall is not None:
            pressure = np.where(points @ wall[:3] < wall[3], 2 * pressure + 20 * say, pressure)
            slopes = np.r_[slopes, (terms[:, :, None] * wall[:3]).reshape(-1, 12)]
            levels = np.maximum(points @ wall[:3], wall[3])
            weights, wanted = np.r_[weights, pressure], np.r_[wanted, levels]
        ridge = (0.02 if wall is None else 0.3) * np.eye(12)
        solved = np.linalg.solve(
            slopes.T * weights @ slopes + ridge, slopes.T * weights @ wanted + ridge @ start
        ).reshape(4, 3)
    matrix = np.eye(4)
    matrix[:3] = np.c_[solved[:3].T / spread, solved[3] - middle @ solved[:3] / spread]
    return matrix


def round_skull(cloth: Cloth, shell: Array, matched: Array, skin: Surface, axes: Array, their_axes: Array) -> Array:
    """The matrix for a hat on a head of another shape, which would flatten and tilt it if it kept its gaps.

    It stays level and near its own proportions, and grows and rises until it goes round the head.
    """
    rows = np.flatnonzero(shell)
    rows = rows[:: 1 + len(rows) // 1200]
    gaps, areas = cloth.feet.heights[rows], cloth.areas[rows]
    say = areas / (1 + (gaps / (CLOSE * cloth.size)) ** 4)
    skulls = cloth.feet.places[rows] @ axes.T, matched[rows] @ their_axes.T
    middles = [np.average(skull, 0, say) for skull in skulls]
    spreads = [
        np.average((s - m) ** 2, 0, say) ** 0.5 + 0.01 * cloth.size for s, m in zip(skulls, middles, strict=True)
    ]
    sizes = spreads[1] / spreads[0]
    sizes = sizes.clip(*np.sqrt(sizes[0] * sizes[1]) * np.array([1 / _HAT_STRETCH, _HAT_STRETCH]))
    trials = []
    for growth, lift in product(_GROWTHS, _LIFTS):
        matrix = np.eye(4)
        matrix[:3, :3] = their_axes.T @ (growth * sizes[:, None] * axes)
        matrix[:3, 3] = (middles[1] + (0, 0, lift * spreads[1][0])) @ their_axes - matrix[:3, :3] @ (middles[0] @ axes)
        sunk = (skin.under(transform(matrix, cloth.points[rows])).heights < 0) & (gaps > 0)
        trials.append((areas @ sunk / areas.sum() + _COST * (growth + 0.7 * lift), matrix))
    return min(trials, key=lambda trial: trial[0])[1]

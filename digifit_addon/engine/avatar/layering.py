"""The order in which the author layered an avatar's garments, and the parts of each that break it."""

from collections.abc import Sequence

import numpy as np

from ...geometry.mesh import Array, length, unit
from .avatar import Avatar, Cloud, sample
from .sorting import pieces_of

SAMPLES = 12_000
LEAST_OVERLAP = 0.0005  # square metres
LEAST_OUTSIDE = 0.002  # a smaller patch that shows over a later garment is a poke, unless it is a piece of its own


def _passed(avatar: Avatar, cloud: Cloud, rows: Array) -> tuple[Array, Array]:
    """The triangles between these and their bones, and the way outwards."""
    ways = avatar.bones_under(rows) - avatar.centres[rows]
    return cloud.through(avatar.centres[rows], unit(ways), length(ways), 6), -unit(ways)


def order(avatar: Avatar, garments: Array, usual: Sequence[int]) -> list[int]:
    """Innermost first. garments (T,) is -1 for the body. Those that do not overlap keep their usual order."""
    worn, count = (garments >= 0) & avatar.solid, int(garments.max()) + 1
    rows, weights = sample(avatar.areas * worn + 1e-14, garments + 1, SAMPLES)
    rows, weights = rows[worn[rows]], weights[worn[rows]]
    beneath = np.r_[garments, -1][_passed(avatar, Cloud(avatar, worn), rows)[0]]
    over = np.zeros((count, count))
    for other in range(count):
        over[:, other] = np.bincount(garments[rows], weights * (beneath == other).any(1), count)
    over = np.where(over - over.T > LEAST_OVERLAP, over - over.T, 0)
    left, found = list(usual), []
    while left:
        found.append(min(left, key=lambda garment: over[garment, left].sum()))
        left.remove(found[-1])
    return found


def outside(avatar: Avatar, layers: Array) -> Array:
    """(V,) whether each vertex shows over a garment that is worn over its own, as a collar or a bow may.

    layers (T,) is each triangle's place in the order, or -1 for what is no clothing.
    """
    worn, found = (layers >= 0) & avatar.solid, np.zeros(len(avatar.points), bool)
    cloud, rows = Cloud(avatar, worn), np.flatnonzero(worn & (layers < layers.max()))
    passed, ways = _passed(avatar, cloud, rows)
    over = (np.r_[layers, -1][passed] > layers[rows, None]).any(1)
    rows, ways = rows[over], ways[over]
    above = np.r_[layers, -1][cloud.through(avatar.centres[rows], ways, np.full(len(rows), 0.1), 4)]
    showing = np.isin(np.arange(len(layers)), rows[(above <= layers[rows, None]).all(1)])
    patches, pieces = pieces_of(avatar, 2 * (layers + 1) + showing), pieces_of(avatar, layers + 1)
    areas, whole = (np.bincount(labels, avatar.areas)[labels] for labels in (patches, pieces))
    mostly = np.bincount(pieces, avatar.areas * showing)[pieces] > 0.25 * whole
    found[avatar.triangles[showing & (areas > LEAST_OUTSIDE) | (mostly & (whole < 0.05))]] = True
    return found

"""Projection: a point as P + h N, with P on the skin and N the skin's smoothed normal there."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, repeat

import numpy as np
from mathutils.bvhtree import BVHTree

from ..core.geometry import Array, barycentric, dot, length, unit
from ..core.skin import Skin

SETTLED = 0.0005  # how far beside its normal a point may lie
ROUNDS = 4
NEAR_ENOUGH = 1.15  # a ray's hit counts if it is at most this much further than the nearest point
FURTHEST = 0.16  # that hanging cloth looks for its skin
FACED, WELL_FACED = 0.5, 0.65  # cosines


@dataclass
class Places:
    """Points on the skin, and a height over each."""

    triangle: Array
    weights: Array
    height: Array

    def __getitem__(self, rows: Array) -> "Places":
        return Places(self.triangle[rows], self.weights[rows], self.height[rows])

    def __add__(self, other: "Places") -> "Places":
        return Places(*(np.concatenate(pair) for pair in zip(vars(self).values(), vars(other).values(), strict=True)))


def _rows(vectors: Array) -> Iterator[tuple[float, ...]]:
    """One at a time: a list for each would keep the garbage collector busier than the rays."""
    return zip(*vectors.T.tolist(), strict=True)


class Projector:
    def __init__(self, skin: Skin) -> None:
        self.skin = skin
        self.tree = BVHTree.FromPolygons(skin.points.tolist(), skin.triangles.tolist(), all_triangles=True)

    def nearest(self, points: Array) -> tuple[Array, Array]:
        """The triangle and position of the nearest skin."""
        hits = map(self.tree.find_nearest, _rows(points))
        found = np.fromiter(chain.from_iterable((*hit[0][:], hit[2]) for hit in hits), float).reshape(-1, 4)
        return found[:, 3].astype(int), found[:, :3]

    def _cast(self, origins: Array, directions: Array, reach: Array | float) -> tuple[Array, Array, Array]:
        """The rays that hit, with their triangles and positions."""
        reaches = reach.tolist() if isinstance(reach, np.ndarray) else repeat(reach)
        hits = map(self.tree.ray_cast, _rows(origins), _rows(directions), reaches)
        index, distance = np.array(list(chain.from_iterable(hit[2:] for hit in hits)), float).reshape(-1, 2).T
        rows = np.flatnonzero(np.isfinite(distance))
        return rows, index[rows].astype(int), origins[rows] + directions[rows] * distance[rows, None]

    def _weights(self, triangle: Array, feet: Array) -> Array:
        return barycentric(feet, self.skin.points[self.skin.triangles[triangle]])

    def _split(self, points: Array, triangle: Array, feet: Array) -> tuple[Array, Array, Array]:
        """The normal at each foot, and the point's offset along it and beside it."""
        normals = self.skin.normal(triangle, self._weights(triangle, feet))
        height = dot(points - feet, normals)
        return normals, height, points - feet - normals * height[:, None]

    def feet(self, places: Places) -> Array:
        return self.skin.at(self.skin.points, places.triangle, places.weights)

    def aim(self, places: Places, points: Array, rows: Array, aims: Array) -> None:
        """Move these points' places to the skin that lies towards their aims, or else near them, if it faces them."""

        def faces(points: Array, triangle: Array, feet: Array, cosine: float) -> Array:
            return self._split(points, triangle, feet)[1] > cosine * length(points - feet)

        points, (triangle, feet) = points[rows], self.nearest(aims)
        hit, found, at = self._cast(points, unit(aims - points), FURTHEST)
        good = faces(points[hit], found, at, WELL_FACED)
        triangle[hit[good]], feet[hit[good]] = found[good], at[good]
        good = faces(points, triangle, feet, FACED)
        rows, triangle, feet = rows[good], triangle[good], feet[good]
        places.triangle[rows], places.weights[rows] = triangle, self._weights(triangle, feet)
        places.height[rows] = self._split(points[good], triangle, feet)[1]

    def project(self, points: Array, own_normals: Array, nearest: tuple[Array, Array] | None = None) -> Places:
        triangle, feet = nearest or self.nearest(points)
        reach = NEAR_ENOUGH * length(points - feet) + 0.001
        normals, height, beside = self._split(points, triangle, feet)

        def offer(rows: Array, found: Array, at: Array) -> Array:
            """Take the hits that leave their points closer to the normal; return those points."""
            new = self._split(points[rows], found, at)
            better = (length(new[2]) < length(beside[rows])) & (np.abs(new[1]) <= reach[rows])
            better &= dot(new[0], normals[rows]) > 0
            rows = rows[better]
            triangle[rows], feet[rows] = found[better], at[better]
            normals[rows], height[rows], beside[rows] = (values[better] for values in new)
            return rows

        # Along the garment's own normal, whichever way it was flipped; wrinkles deflect this ray.
        rows = np.flatnonzero((length(beside) > SETTLED) & (length(own_normals) > 0.5))
        towards = own_normals[rows] * np.where(dot(own_normals[rows], feet[rows] - points[rows]) < 0, -1, 1)[:, None]
        hit, found, at = self._cast(points[rows], towards, reach[rows])
        offer(rows[hit], found, at)

        # Then along -N until it settles. Far above a curved skin a whole step would overshoot.
        stride = 1 / (1 + np.abs(height) / 0.05)
        for _ in range(ROUNDS):
            rows = np.flatnonzero(length(beside) > SETTLED)
            origins = feet[rows] + beside[rows] * stride[rows, None] + normals[rows] * 0.005
            hit, found, at = self._cast(origins, -normals[rows], 0.02)
            moved = offer(rows[hit], found, at)
            stride[np.setdiff1d(rows, moved)] /= 2
        return Places(triangle, self._weights(triangle, feet), height)

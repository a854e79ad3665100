"""Projection: a point as P + h N, with P on the skin and N the skin's smoothed normal there."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...geometry.mesh import Array, barycentric, dot, length, unit
from ...geometry.rays import TriangleTree
from ..skin import Skin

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


class Projector:
    def __init__(self, skin: Skin, new_tree: Callable[[Array, Array], TriangleTree]) -> None:
        self.skin, self.tree = skin, new_tree(skin.points, skin.triangles)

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

        points, (triangle, feet) = points[rows], self.tree.nearest(aims)
        hit, found, at = self.tree.cast(points, unit(aims - points), FURTHEST)
        good = faces(points[hit], found, at, WELL_FACED)
        triangle[hit[good]], feet[hit[good]] = found[good], at[good]
        good = faces(points, triangle, feet, FACED)
        rows, triangle, feet = rows[good], triangle[good], feet[good]
        places.triangle[rows], places.weights[rows] = triangle, self._weights(triangle, feet)
        places.height[rows] = self._split(points[good], triangle, feet)[1]

    def project(self, points: Array, own_normals: Array, nearest: tuple[Array, Array] | None = None) -> Places:
        triangle, feet = nearest or self.tree.nearest(points)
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
        hit, found, at = self.tree.cast(points[rows], towards, reach[rows])
        offer(rows[hit], found, at)

        # Then along -N until it settles. Far above a curved skin a whole step would overshoot.
        stride = 1 / (1 + np.abs(height) / 0.05)
        for _ in range(ROUNDS):
            rows = np.flatnonzero(length(beside) > SETTLED)
            origins = feet[rows] + beside[rows] * stride[rows, None] + normals[rows] * 0.005
            hit, found, at = self.tree.cast(origins, -normals[rows], 0.02)
            moved = offer(rows[hit], found, at)
            stride[np.setdiff1d(rows, moved)] /= 2
        return Places(triangle, self._weights(triangle, feet), height)

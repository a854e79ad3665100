"""Smooth shapes from distance fields. No bpy."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..geometry.mesh import Array, dot, length, sum_by, unit

Field = Callable[[Array], Array]
Point = tuple[float, float, float]


class Limb(NamedTuple):
    """A cone with round ends. depth below 1 flattens it from front to back."""

    start: Point
    end: Point
    radii: tuple[float, float]
    depth: float = 1.0

    def mirrored(self) -> "Limb":
        return self._replace(start=(-self.start[0], *self.start[1:]), end=(-self.end[0], *self.end[1:]))

    def distance(self, points: Array) -> Array:
        along = np.subtract(self.end, self.start)
        share = np.clip((points - self.start) @ along / (along @ along), 0, 1)
        away = points - self.start - share[:, None] * along
        squashed = length(away / (1, self.depth, 1))
        return (squashed - np.interp(share, (0, 1), self.radii)) * length(away) / np.maximum(squashed, 1e-9)


def union(limbs: Sequence[Limb], softness: float = 0.012) -> Field:
    return lambda points: -softness * np.log(sum(np.exp(-limb.distance(points) / softness) for limb in limbs))


def gradient(field: Field, points: Array) -> Array:
    return np.stack([field(points + step) - field(points - step) for step in np.eye(3) * 1e-4], axis=1) / 2e-4


def surface(field: Field, low: Point, high: Point, spacing: float) -> tuple[Array, Array]:
    """Points and quads where the field is zero: one point for each grid cell that it crosses."""
    centre = np.add(low, high) / 2
    counts = 2 * np.ceil(np.subtract(high, centre) / spacing).astype(int)
    grid = centre + (np.moveaxis(np.indices(counts), 0, -1) - (counts - 1) / 2) * spacing
    values = field(grid.reshape(-1, 3)).reshape(counts)
    quads, crossings = [], []
    for axis, step in enumerate(np.eye(3, dtype=int)):
        start = np.argwhere(np.diff(values < 0, axis=axis))
        start = start[(start > 0).all(1) & (start < counts - 1).all(1)]
        a, b = values[tuple(start.T)], values[tuple((start + step).T)]
        u, v = np.roll(step, 1), np.roll(step, 2)
        ring = np.stack([np.ravel_multi_index(tuple((start - back).T), counts) for back in (u + v, v, 0, u)], axis=1)
        quads.append(np.where(a[:, None] < 0, ring, ring[:, ::-1]))
        crossings.append(grid[tuple(start.T)] + np.outer(a / (a - b), step) * spacing)
    used, index = np.unique(np.concatenate(quads).ravel(), return_inverse=True)
    points = sum_by(index, np.repeat(np.concatenate(crossings), 4, axis=0), len(used)) / np.bincount(index)[:, None]
    slope = gradient(field, points)
    step = np.clip(field(points) / np.sqrt(np.maximum(dot(slope, slope), 0.25)), -spacing / 4, spacing / 4)
    return points - unit(slope) * step[:, None], index.reshape(-1, 4)

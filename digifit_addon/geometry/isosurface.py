"""The surface of a distance field, by surface nets."""

from collections.abc import Callable

import numpy as np

from .mesh import Array, dot, sum_by, unit

Field = Callable[[Array], Array]
Point = tuple[float, float, float]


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

"""Small vectorised functions on points (N, 3) and triangles (T, 3)."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

WELD_DISTANCE = 1e-5


def dot(a: Array, b: Array) -> Array:
    return np.einsum("...d,...d->...", a, b)


def length(vectors: Array) -> Array:
    return np.sqrt(dot(vectors, vectors))


def unit(vectors: Array) -> Array:
    """Vectors scaled to length 1. Zero vectors stay zero."""
    return vectors / np.maximum(length(vectors), 1e-20)[..., None]


def rounded(values: Array, places: int) -> Array:
    """To so many binary places. Further digits are noise, which a saved file cannot compress."""
    return np.ldexp(np.rint(np.ldexp(values, places)), -places) + 0.0  # no negative zeros


def transform(matrix: Array, points: Array) -> Array:
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def extent(points: Array) -> float:
    """The longest side of the bounding box."""
    return float(max(map(np.ptp, points.T)))


def smoothstep(low: float, high: float, values: Array) -> Array:
    t = np.clip((values - low) / (high - low), 0, 1)
    return t * t * (3 - 2 * t)


def blend(weights: Array, values: Array) -> Array:
    """Weighted sums: weights (N, K) and values (N, K, ...) give (N, ...)."""
    return np.einsum("nk,nk...->n...", weights, values)


def sum_by(index: Array, values: Array, count: int) -> Array:
    """Rows of values (N, D) added up by index (N,), giving (count, D)."""
    return np.stack([np.bincount(index, column, count) for column in values.T], axis=1)


def expand(counts: Array) -> tuple[Array, Array]:
    """For groups of these sizes: each item's group, and its place within the group."""
    group = np.repeat(np.arange(len(counts)), counts)
    return group, np.arange(len(group)) - np.repeat(np.cumsum(counts) - counts, counts)


def join(meshes: Sequence[tuple[Array, Array]]) -> tuple[Array, Array]:
    """Several (points, triangles) as one."""
    starts = np.cumsum([0, *(len(points) for points, _ in meshes)])
    triangles = [faces + start for (_, faces), start in zip(meshes, starts, strict=False)]
    return np.concatenate([points for points, _ in meshes]), np.concatenate(triangles)


def area_vectors(points: Array, triangles: Array) -> Array:
    """Each triangle's normal, scaled by its area."""
    a, b, c = points[triangles.T]
    return np.cross(b - a, c - a) / 2


def vertex_normals(points: Array, triangles: Array) -> Array:
    """Unit normals weighted by corner angle, so that triangulation does not bend them."""
    corners = points[triangles]
    sides = unit(np.roll(corners, -1, axis=1) - corners)
    angles = np.arccos(np.clip(-dot(sides, np.roll(sides, 1, axis=1)), -1, 1))
    weighted = angles[..., None] * unit(area_vectors(points, triangles))[:, None]
    return unit(sum_by(triangles.ravel(), weighted.reshape(-1, 3), len(points)))


def perpendiculars(normals: Array) -> tuple[Array, Array]:
    """Two unit vectors that make a right-handed frame with each unit normal."""
    helper = np.eye(3, dtype=normals.dtype)[np.abs(normals).argmin(-1)]
    first = unit(np.cross(normals, helper))
    return first, np.cross(normals, first)


def barycentric(points: Array, corners: Array) -> Array:
    """Weights (N, 3) of points (N, D) in triangles (N, 3, D), clamped to the triangle."""
    u, v, p = corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0], points - corners[:, 0]
    uu, uv, vv, pu, pv = dot(u, u), dot(u, v), dot(v, v), dot(p, u), dot(p, v)
    determinant = np.maximum(uu * vv - uv * uv, 1e-30)
    b, c = (vv * pu - uv * pv) / determinant, (uu * pv - uv * pu) / determinant
    weights = np.clip(np.stack([1 - b - c, b, c], axis=1), 0, 1)
    return weights / weights.sum(1, keepdims=True)


def edges_of(triangles: Array) -> tuple[Array, Array]:
    """Unique edges (E, 2), and for each triangle (T, 3) the edge from corner k to k + 1."""
    start, end = triangles.astype(np.int64), np.roll(triangles, -1, axis=1).astype(np.int64)
    keys = np.minimum(start, end) << 32 | np.maximum(start, end)
    keys, index = np.unique(keys.ravel(), return_inverse=True)
    return np.stack([keys >> 32, keys & 0xFFFFFFFF], axis=1), index.reshape(-1, 3)


def edge_neighbours(edge_index: Array) -> Array:
    """Pairs (P, 2) of corners, numbered 3 * triangle + k, whose edge is the same."""
    flat = edge_index.ravel()
    order = np.argsort(flat, kind="stable")
    same = flat[order[1:]] == flat[order[:-1]]
    return np.stack([order[:-1][same], order[1:][same]], axis=1)


def components(count: int, pairs: Array) -> Array:
    """For each of count items, the lowest item that the pairs (P, 2) connect it to."""
    label = np.arange(count)
    while len(pairs := np.sort(label[pairs], axis=1)):
        pairs = pairs[pairs[:, 0] != pairs[:, 1]]
        np.minimum.at(label, pairs[:, 1], pairs[:, 0])
        while ((above := label[label]) != label).any():
            label = above
    return label


def cells(points: Array, size: float) -> tuple[Array, Array]:
    """Group points (N, D) by grid cell: the first point of each cell, and each point's cell."""
    grid = np.floor(points / size).astype(np.int64)
    order = np.lexsort(grid.T)
    starts = np.ones(len(points), bool)
    starts[1:] = (grid[order[1:]] != grid[order[:-1]]).any(1)
    cell = np.empty(len(points), np.int64)
    cell[order] = np.cumsum(starts) - 1
    return order[starts], cell


def twins(points: Array) -> Array:
    """For each point, the first point in the same place: a mesh split at seams made whole."""
    pairs = []
    # Of four staggered grids, at least one has no wall between two points that nearly coincide.
    for shift in (0.125, 0.375, 0.625, 0.875):
        first, cell = cells(points + shift * WELD_DISTANCE, WELD_DISTANCE)
        pairs.append(np.stack([np.arange(len(points)), first[cell]], axis=1))
    return components(len(points), np.concatenate(pairs))


def has_area(points: Array, triangles: Array) -> Array:
    return length(area_vectors(points, triangles)) > 1e-12


def is_inside_out(points: Array, triangles: Array) -> bool:
    areas, arms = area_vectors(points, triangles), points[triangles[:, 0]] - points.mean(0)
    return bool(dot(areas, arms).sum() < -0.1 * (length(areas) * length(arms)).sum())


def spiral(count: int, lowest: float = -1.0) -> Array:
    """Evenly spread unit vectors from +Z down to z = lowest."""
    z = 1 - (1 - lowest) * (np.arange(count) + 0.5) / count
    angle, radius = np.arange(count) * np.pi * (3 - 5**0.5), np.sqrt(1 - z * z)
    return np.stack([radius * np.cos(angle), radius * np.sin(angle), z], axis=1)

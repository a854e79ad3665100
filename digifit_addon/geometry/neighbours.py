"""Nearest neighbours among a few thousand points, by brute force."""

from collections.abc import Iterator

import numpy as np

from .mesh import Array, dot, length

_BATCH = 400_000  # distances at a time, so that they stay in the cache


def _scores(points: Array, among: Array) -> Iterator[Array]:
    """Batches of rows that rank like distances."""
    middle = among.mean(0)
    points, among = points - middle, among - middle
    rows = np.c_[points, np.ones(len(points))].astype(np.float32)
    columns = np.r_[-2 * among.T, dot(among, among)[None]].astype(np.float32)
    for batch in np.array_split(rows, 1 + len(points) * len(among) // _BATCH):
        yield batch @ columns


def nearest(points: Array, among: Array) -> Array:
    """For each point (N, D), the index of the nearest of among (M, D)."""
    return np.concatenate([scores.argmin(1) for scores in _scores(points, among)])


def several(points: Array, among: Array, count: int) -> tuple[Array, Array]:
    """Indices and distances (N, count), nearest first."""
    count = min(count, len(among))
    index = np.concatenate([np.argpartition(scores, count - 1, axis=1)[:, :count] for scores in _scores(points, among)])
    distances = length(among[index] - points[:, None])
    order = distances.argsort(1)
    return np.take_along_axis(index, order, 1), np.take_along_axis(distances, order, 1)

"""A BVHTree that takes and gives arrays. Unlike a stage's surfaces, it says which triangle was found."""

from collections.abc import Iterator
from itertools import chain, repeat

import numpy as np
from mathutils.bvhtree import BVHTree

from ..geometry.mesh import Array


def _rows(vectors: Array) -> Iterator[tuple[float, ...]]:
    """One at a time: a list for each would keep the garbage collector busier than the rays."""
    return zip(*vectors.T.tolist(), strict=True)


class Bvh:
    def __init__(self, points: Array, triangles: Array) -> None:
        self._tree = BVHTree.FromPolygons(points.tolist(), triangles.tolist(), all_triangles=True)

    def nearest(self, points: Array) -> tuple[Array, Array]:
        hits = map(self._tree.find_nearest, _rows(points))
        found = np.fromiter(chain.from_iterable((*hit[0][:], hit[2]) for hit in hits), float).reshape(-1, 4)
        return found[:, 3].astype(int), found[:, :3]

    def cast(self, origins: Array, directions: Array, reach: Array | float) -> tuple[Array, Array, Array]:
        reaches = reach.tolist() if isinstance(reach, np.ndarray) else repeat(reach)
        hits = map(self._tree.ray_cast, _rows(origins), _rows(directions), reaches)
        index, distance = np.array(list(chain.from_iterable(hit[2:] for hit in hits)), float).reshape(-1, 2).T
        rows = np.flatnonzero(np.isfinite(distance))
        return rows, index[rows].astype(int), origins[rows] + directions[rows] * distance[rows, None]

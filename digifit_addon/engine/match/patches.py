"""A surface as patches of one size, so that what follows costs the same on any mesh."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...geometry import neighbours
from ...geometry.mesh import Array, area_vectors, cells, components, edges_of, length, sum_by, unit
from ...geometry.refine import refine
from ...geometry.sparse import Laplacian


def sides(triangles: Array) -> Array:
    """Pairs (3 T, 2) of vertices, with repeats."""
    return triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)


def vertex_areas(points: Array, triangles: Array) -> Array:
    return np.bincount(triangles.ravel(), np.repeat(length(area_vectors(points, triangles)) / 3, 3), len(points))


def finer(points: Array, triangles: Array, longest: float) -> tuple[Array, Array]:
    """The same surface with no edge over this length. The old points come first."""
    return refine(points, triangles, np.empty((len(triangles), 3, 0)), longest)[:2]


@dataclass
class Patches:
    """A coarse mesh. Some of its triangles have collapsed, and only join two patches."""

    points: Array
    triangles: Array
    areas: Array
    patch: Array  # for each vertex of the fine mesh
    shares: Array  # each vertex's part of its patch

    @classmethod
    def of(cls, points: Array, triangles: Array, size: float) -> "Patches":
        cell, pairs = cells(points, size)[1], sides(triangles)
        # Two limbs that pass through one cell stay apart.
        patch = np.unique(components(len(points), pairs[cell[pairs[:, 0]] == cell[pairs[:, 1]]]), return_inverse=True)[
            1
        ]
        own = vertex_areas(points, triangles) + 1e-14
        areas, coarse = np.bincount(patch, own), patch[triangles]
        coarse = coarse[np.ptp(coarse, axis=1) > 0]
        coarse = coarse[cells(np.sort(coarse, axis=1), 1)[0]]
        middles = sum_by(patch, points * own[:, None], len(areas)) / areas[:, None]
        return cls(middles, np.r_[coarse, _bridges(middles, coarse, 1.5 * size)], areas, patch, own / areas[patch])

    def mean(self, values: Array) -> Array:
        """Values (V, D) of the fine mesh, for each patch."""
        return sum_by(self.patch, values * self.shares[:, None], len(self.points))

    def normals(self, points: Array) -> Array:
        """With the patches at these places."""
        faces = np.repeat(area_vectors(points, self.triangles), 3, axis=0)
        return unit(sum_by(self.triangles.ravel(), faces, len(points)))

    @cached_property
    def laplacian(self) -> Laplacian:
        pairs = edges_of(self.triangles)[0]
        pairs = pairs[pairs[:, 0] != pairs[:, 1]]
        spans = length(self.points[pairs[:, 0]] - self.points[pairs[:, 1]])
        return Laplacian(len(self.points), pairs, 0.58 * (np.median(spans) / spans.clip(1e-9)).clip(0.3, 3))


def _bridges(points: Array, triangles: Array, reach: float) -> Array:
    """Collapsed triangles that join loose pieces where they touch, such as a head set on a neck."""
    piece = components(len(points), sides(triangles))
    labels, counts = np.unique(piece, return_counts=True)
    rank = np.argsort(np.argsort(-counts, kind="stable"))[np.searchsorted(labels, piece)]
    found = [np.empty((0, 3), int)]
    for number in range(1, min(len(labels), 200)):
        rows, others = np.flatnonzero(rank == number), np.flatnonzero(rank != number)
        near = others[neighbours.nearest(points[rows], points[others])]
        found.append(np.c_[rows, near, near][length(points[rows] - points[near]) < reach])
    return np.concatenate(found)

"""What the maths needs from a ray caster. blender/stage.py provides it, and the reference fit has its own."""

from contextlib import AbstractContextManager
from typing import Protocol

import numpy as np

from .mesh import Array, dot


class Target(Protocol):
    def cast(self, origins: Array, directions: Array, reach: float) -> Array:
        """Distance to the first hit; infinite where there is none within reach."""

    def probe(self, origins: Array, directions: Array, reach: float) -> tuple[Array, Array]:
        """As cast, with the target's per-vertex vectors interpolated at each hit."""

    def nearest_vertex(self, points: Array) -> Array:
        """The index of the nearest vertex."""

    def distance(self, points: Array) -> Array:
        """Distance to the nearest point of the surface."""


class TriangleTree(Protocol):
    def nearest(self, points: Array) -> tuple[Array, Array]:
        """The triangle and position of the nearest point of the surface."""

    def cast(self, origins: Array, directions: Array, reach: Array | float) -> tuple[Array, Array, Array]:
        """The rays that hit, with their triangles and positions."""


class Caster(Protocol):
    def target(self, points: Array, triangles: Array, vectors: Array | None = None) -> AbstractContextManager[Target]:
        """Triangles to cast at, for as long as the context lasts."""


def first_hits(origins: Array, directions: Array, points: Array, triangles: Array) -> Array:
    """Distance along each ray to the first triangle, from either side. Plain and slow: every pair is tried."""
    a, b, c = points[triangles.T]
    ab, ac = b - a, c - a
    normal, result = np.cross(ab, ac), np.full(len(origins), np.inf)
    for rows in np.array_split(np.arange(len(origins)), 1 + len(origins) * len(triangles) // 1_000_000):
        origin, direction = origins[rows], directions[rows]
        moment = np.cross(origin, direction)
        with np.errstate(divide="ignore", invalid="ignore"):
            scale = -1 / (direction @ normal.T)
            u = (moment @ ac.T - direction @ np.cross(ac, a).T) * scale
            v = (direction @ np.cross(ab, a).T - moment @ ab.T) * scale
            distance = (origin @ normal.T - dot(a, normal)) * scale
            hit = (u >= 0) & (v >= 0) & (u + v <= 1) & (distance >= 0)
        result[rows] = np.where(hit, distance, np.inf).min(1, initial=np.inf)
    return result

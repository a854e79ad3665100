"""Smooth shapes from distance fields. No bpy."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..geometry.isosurface import Field as Field
from ..geometry.isosurface import Point as Point
from ..geometry.isosurface import surface as surface
from ..geometry.mesh import Array, length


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

"""Evenly spread points of a body, and how a garment lies over them. In metres; no bpy."""

from typing import NamedTuple

import numpy as np

from ..core.geometry import Array, area_vectors, blend, is_inside_out, length, unit
from ..core.rays import Target

DEEPEST, HIGHEST = 0.08, 0.12  # how far under and over the skin cloth is looked for
SPOTS = 6000  # on a body: about 17 mm apart on an adult


class Spots(NamedTuple):
    """Points that each stand for the same area of a surface."""

    points: Array
    normals: Array
    triangle: Array
    area: float  # of one spot

    @classmethod
    def on(cls, points: Array, triangles: Array, count: int) -> "Spots":
        vectors = area_vectors(points, triangles)
        total, number = np.cumsum(length(vectors)), np.arange(count) + 0.5
        triangle = np.searchsorted(total, number / count * total[-1])
        root, across = np.sqrt(number * 0.754878 % 1), number * 0.569840 % 1  # a low-discrepancy sequence
        weights = np.stack([1 - root, root * across, root * (1 - across)], axis=1)
        return cls(blend(weights, points[triangles[triangle]]), unit(vectors[triangle]), triangle, total[-1] / count)


class Survey:
    def __init__(self, points: Array, triangles: Array, body: Target) -> None:
        self.body = body
        self.points, self.normals, self.triangle, self.area = Spots.on(points, triangles, SPOTS)
        if is_inside_out(points, triangles):
            self.normals = -self.normals
        self.thickness = body.cast(self.points - 1e-3 * self.normals, -self.normals, 1.0)

    def heights(self, garment: Target) -> Array:
        """Per spot: the height of the garment's innermost surface. Infinite where there is none."""
        beneath = np.minimum(DEEPEST, self.thickness / 2)
        origins = self.points - self.normals * beneath[:, None]
        heights = garment.cast(origins, self.normals, DEEPEST + HIGHEST) - beneath
        heights[heights > HIGHEST] = np.inf
        # Cloth that is much nearer to other skin belongs there, as a sleeve seen from the ribs does.
        loose = np.flatnonzero(np.isfinite(heights) & (heights > 0.01))
        nearest = self.body.distance(self.points[loose] + self.normals[loose] * heights[loose, None])
        heights[loose[nearest < 0.6 * heights[loose]]] = np.inf
        return heights

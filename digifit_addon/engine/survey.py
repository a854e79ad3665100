"""Evenly spread points of a body, and how cloth lies over them. In metres."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..geometry.mesh import Array, area_vectors, blend, dot, is_inside_out, length, twins, unit, vertex_normals
from ..geometry.rays import Caster, Target
from .bake.fields import ABOVE, BENEATH

SPOTS = 20_000  # about 9 mm apart on an adult


def scatter(points: Array, triangles: Array, count: int) -> tuple[Array, Array, float]:
    """Spots that share a surface equally: their corners (N, 3), the corners' weights, and the area of one."""
    total, number = np.cumsum(length(area_vectors(points, triangles))), np.arange(count) + 0.5
    root, across = np.sqrt(number * 0.754878 % 1), number * 0.569840 % 1  # a low-discrepancy sequence
    weights = np.stack([1 - root, root * across, root * (1 - across)], axis=1)
    return triangles[np.searchsorted(total, number / count * total[-1])], weights, float(total[-1] / count)


@dataclass
class Survey:
    points: Array
    normals: Array
    area: float  # of one spot
    body: Target
    spots: Target

    def beneath(self, places: Array) -> tuple[Array, Array]:
        """The nearest spot to each place, and the distance to it: negative inside the body."""
        rows = self.spots.nearest_vertex(places)
        away = places - self.points[rows]
        return rows, np.copysign(length(away), dot(away, self.normals[rows]))

    @cached_property
    def depth(self) -> Array:
        """How far under each spot cloth may lie and still be its own, not the other side's."""
        return np.minimum(BENEATH, self.body.cast(self.points - 1e-3 * self.normals, -self.normals, 2 * BENEATH) / 2)

    def heights(self, garment: Target, rows: Array) -> Array:
        """Over these spots: the height of a garment's innermost surface. NaN where there is none."""
        points, normals, depth = self.points[rows], self.normals[rows], self.depth[rows]
        heights = garment.cast(points - normals * depth[:, None], normals, BENEATH + ABOVE) - depth
        heights[heights > ABOVE] = np.nan
        # Cloth that is much nearer to other skin belongs there, as a sleeve seen from the ribs does.
        loose = np.flatnonzero(heights > 0.01)
        nearest = self.body.distance(points[loose] + normals[loose] * heights[loose, None])
        heights[loose[nearest < 0.6 * heights[loose]]] = np.nan
        return heights


@contextmanager
def surveyed(caster: Caster, points: Array, triangles: Array, count: int = SPOTS) -> Iterator[Survey]:
    welded = twins(points)[triangles[:, ::-1] if is_inside_out(points, triangles) else triangles]
    corners, weights, area = scatter(points, welded, count)
    spots, normals = blend(weights, points[corners]), unit(blend(weights, vertex_normals(points, welded)[corners]))
    with caster.target(points, triangles) as body, caster.target(spots, triangles[:0]) as cloud:
        yield Survey(spots, normals, area, body, cloud)

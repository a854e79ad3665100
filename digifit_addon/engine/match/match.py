"""Where each point of a standard's skin lies on a character."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...geometry.mesh import Array
from ...geometry.sparse import Laplacian
from . import same_topology, settling
from .body import Body, Surface
from .patches import vertex_areas
from .pins import Pins
from .posing import local_maps

_STRAIN_REACH = 0.035  # metres
_SAME_GAPS = 1.5  # bodies within this ratio of size wear cloth equally far from the skin


@dataclass
class Match:
    key: str  # a digest of both shapes and the pins
    standard: Surface
    points: Array  # (V, 3) for the standard's points

    @cached_property
    def scale(self) -> float:
        own, theirs = (vertex_areas(p, self.standard.triangles).sum() for p in (self.standard.points, self.points))
        return float(np.sqrt(theirs / own))

    @property
    def gap_scale(self) -> float:
        """Cloth is as thick on a tall man as on a small woman, but not on a giant or a doll."""
        return self.scale / float(np.clip(self.scale, 1 / _SAME_GAPS, _SAME_GAPS))

    @cached_property
    def strain(self) -> Array:
        """(V, 3, 3): how the skin around each point is turned and stretched."""
        points, triangles = self.standard.points, self.standard.triangles
        maps = local_maps(points, self.points, triangles, self.scale).reshape(-1, 9)
        pull = vertex_areas(points, triangles) / _STRAIN_REACH**2 + 1e-9
        return (
            Laplacian.of_mesh(points, triangles)
            .solve(pull, pull[:, None] * maps, maps, 0.003 * self.scale)
            .reshape(-1, 3, 3)
        )


def search(standard: Body, character: Body, pins: Pins) -> Array:
    points = same_topology.by_topology(standard, character)
    if points is None:
        points = same_topology.by_layout(standard, character)
    if points is None:
        points = settling.by_shape(standard, character, pins)
    for _ in range(3 if len(pins.rows) else 0):
        pulled = pins.pull(points, standard.surface.triangles)
        moved = (pulled != points).any(1)
        points[moved] = character.surface.under(pulled[moved]).places if moved.any() else points[moved]
    return points

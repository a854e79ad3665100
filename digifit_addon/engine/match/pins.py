"""Pairs of points that the artist says belong together."""

from typing import NamedTuple

import numpy as np

from ...geometry.graph import SurfaceGraph
from ...geometry.mesh import Array, extent, length

_LEAST_REACH = 0.07  # of the body's size
_REACH = 5.0  # times as far as the pin moves the skin


class Pins(NamedTuple):
    rows: Array  # (P,) points of the standard's skin
    places: Array  # (P, 3) on the character

    def pull(self, points: Array, triangles: Array) -> Array:
        """The points with the pinned ones in their places, and the skin around each drawn along."""
        if not len(self.rows):
            return points
        graph, moves = SurfaceGraph(points, triangles), self.places - points[self.rows]
        reach = max(_LEAST_REACH * extent(points), _REACH * length(moves).max())
        starts = (np.where(np.arange(len(points)) == row, 0, np.inf) for row in self.rows)
        away = np.stack([graph.spread(start, 1 / reach, 1.0) for start in starts], axis=1)
        bumps = (1 - away) ** 4 * (4 * away + 1)
        return points + bumps @ np.linalg.lstsq(bumps[self.rows], moves, rcond=1e-3)[0]

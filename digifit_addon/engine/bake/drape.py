"""A garment's top and base: smooth surfaces over and under it, which growing layers go by."""

import numpy as np

from ...geometry.graph import SurfaceGraph
from ...geometry.mesh import Array, barycentric, blend, edges_of
from .. import encoding

TOP_WIDENING, TOP_SLOPE = 0.012, 0.25
BASE_WIDENING, BASE_SLOPE = 0.025, 5 / 6  # the slope is a share of the ceiling's
SMOOTHING = 0.015


class Drape:
    """Works on a coarser mesh than the other fields, of which the fine skin is a refinement."""

    def __init__(self, points: Array, triangles: Array, fine: Array, fine_triangles: Array, parent: Array) -> None:
        self.points, self.graph = points, SurfaceGraph(points, triangles)
        self.edges = edges_of(triangles)[0]
        triangle = np.zeros(len(fine), int)
        triangle[fine_triangles] = parent[:, None]
        self.corners = triangles[triangle]
        self.weights = barycentric(fine, points[self.corners]).astype(np.float32)
        self.nearest = np.take_along_axis(self.corners, self.weights.argmax(1)[:, None], 1)[:, 0]

    def top(self, at: Array, heights: Array) -> Array:
        """Per fine point, from the heights of cloth over the fine points `at`."""
        return np.maximum(-self._under(at, -heights, TOP_WIDENING, TOP_SLOPE, 0.0), 0)

    def base(self, at: Array, heights: Array, slope: float) -> Array:
        return self._under(at, heights, BASE_WIDENING, BASE_SLOPE * slope, encoding.BASE_RANGE[0])

    def _under(self, at: Array, heights: Array, widening: float, slope: float, highest: float) -> Array:
        """A smooth surface that passes under the heights, and rises to `highest` away from them."""
        lowest = np.full(len(self.graph.degree), np.inf, np.float32)
        np.minimum.at(lowest, self.nearest[at], heights)
        wide = self.graph.spread(self.graph.erode(lowest, widening), slope, highest)
        smooth = self.graph.blur(wide, wide < highest, SMOOTHING, lowest)
        return blend(self.weights, smooth[self.corners])

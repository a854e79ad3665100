"""The one weight transfer: from the skin under a garment, filled in smoothly where the cloth hangs free."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...blender.vertex_groups import Weights
from ...engine.rigid import keep_rigid, means
from ...geometry.mesh import Array, area_vectors, blend, length, twins
from ...geometry.sparse import Laplacian

_CLOSE = 0.01  # metres: cloth this near takes the skin's values as they are
_BLUR = 1.5  # over how many times its further height cloth smooths them
_FADE = 0.03  # metres, over which a garment's own weights give way to the skin's
_LEAST = 0.004
_ONE_BONE = 0.7  # a rigid piece that follows one bone by this much follows it alone


@dataclass
class Ties:
    """How a garment's vertices hang on a body's."""

    points: Array  # (V, 3) in metres
    triangles: Array
    anchors: Array  # (V, 3) the body's vertices under each
    shares: Array  # (V, 3)
    heights: Array | float = 0.0  # metres over the skin. The higher, the less an anchor counts
    rigid: Array | None = None  # from core.rigid.rigid_parts
    stiff: Array | bool = False  # rigid pieces that follow one bone, whatever lies under them

    @cached_property
    def _welded(self) -> tuple[Array, Array, Laplacian, Array]:
        first, back = np.unique(twins(self.points), return_inverse=True)
        points, triangles = self.points[first], back[self.triangles]
        areas = np.bincount(triangles.ravel(), np.repeat(length(area_vectors(points, triangles)), 3), len(first)) / 3
        return first, back, Laplacian.of_mesh(points, triangles), areas

    def smoothed(self, values: Array, kept: Array | None = None) -> Array:
        """values (V, D), blurred the more the higher the cloth hangs, except in the kept rows."""
        first, back, laplacian, areas = self._welded
        reach = np.broadcast_to(_BLUR * np.maximum(np.abs(self.heights) - _CLOSE, 0), back.shape)
        if kept is not None and kept.any():
            reach = np.where(kept, 0, np.maximum(reach, _FADE))
        areas = areas + 1e-12
        return laplacian.fill(values[first], areas / (areas + laplacian.diagonal * reach[first] ** 2))[back]

    def moves(self, skin: Array) -> Array:
        """How the garment's points move when the body's move by skin (body vertices, 3)."""
        moved = self.points + self.smoothed(blend(self.shares, skin[self.anchors]))
        return (moved if self.rigid is None else keep_rigid(self.points, moved, self.rigid)) - self.points

    def weights(self, skin: Weights, own: Weights | None = None) -> Weights:
        """Weights from the body's, for every vertex that has none of its own. The others get none."""
        under = skin.at(self.anchors, self.shares)
        kept = own.totals() > 0 if own else np.zeros(len(self.points), bool)
        names = list(dict.fromkeys([*under.only(under.names).names, *(own.names if own else ())]))
        if not names:
            return under
        values = under.under(names).dense()
        if own:
            values[kept] = own.under(names).dense()[kept]
        values = self.smoothed(_normalised(values), kept)
        if self.rigid is not None and len(rows := np.flatnonzero(self.rigid >= 0)):
            whole = _normalised(means(self.rigid[rows], values[rows])[self.rigid[rows]])
            alone = (whole.max(1) >= _ONE_BONE) | np.broadcast_to(self.stiff, kept.shape)[rows] & whole.any(1)
            values[rows] = np.where(alone[:, None], np.eye(len(names))[whole.argmax(1)], whole)
        return Weights.from_dense(names, _normalised(values * ((values >= _LEAST) & ~kept[:, None])))


def _normalised(weights: Array) -> Array:
    return weights / np.maximum(weights.sum(1, keepdims=True), 1e-12)

"""The one weight transfer: from the skin under a garment, filled in smoothly where the cloth hangs free."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...blender.bvh import Bvh
from ...blender.vertex_groups import Weights
from ...engine.match.anatomy import SPARE
from ...engine.match.folds import Layers
from ...engine.match.humanoid import Humanoid
from ...engine.rigid import keep_rigid, means
from ...geometry.mesh import Array, area_vectors, blend, length, twins
from ...geometry.sparse import Laplacian

_CLOSE = 0.01  # metres: cloth this near takes the skin's values as they are
_BLUR = 1.5  # over how many times its further height cloth smooths them
_FADE = 0.03  # metres, over which a garment's own weights give way to the skin's
_THICK_BLUR = 0.03  # metres
_LINING = 0.008  # metres: sheets this near each other move as one
_LEAST = 0.004
_ONE_BONE = 0.7  # a rigid piece that follows one bone by this much follows it alone


def linings(points: Array, triangles: Array, skin_normals: Array) -> Layers:
    """Where a garment, in metres, has two sheets that must move as one."""
    return Layers.of(points, twins(points)[triangles], skin_normals, _LINING, Bvh)


@dataclass
class Ties:
    """How a garment's vertices hang on a body's."""

    points: Array  # (V, 3) in metres
    triangles: Array
    anchors: Array  # (V, 3) the body's vertices under each
    shares: Array  # (V, 3)
    heights: Array | float = 0.0  # metres over the skin. The higher, the less an anchor counts
    rigid: Array | None = None  # from engine.rigid.rigid_parts
    stiff: Array | bool = False  # rigid pieces that follow one bone, whatever lies under them
    linings: Layers | None = None
    whole: Array | None = None  # a mask of the vertices of a hat, which follow one bone
    parts: Array | None = None  # (V, parts): shares of the weights that are known to belong to each part of the body

    @cached_property
    def _welded(self) -> tuple[Array, Array, Laplacian, Array]:
        first, back = np.unique(twins(self.points), return_inverse=True)
        points, triangles = self.points[first], back[self.triangles]
        areas = np.bincount(triangles.ravel(), np.repeat(length(area_vectors(points, triangles)), 3), len(first)) / 3
        return first, back, Laplacian.of_mesh(points, triangles), areas

    def _lined(self, values: Array) -> Array:
        first, back = self._welded[:2]
        return self.linings.alike(values)[first][back] if self.linings else values

    def smoothed(self, values: Array, kept: Array | None = None) -> Array:
        """values (V, D), blurred the more the higher the cloth hangs, except in the kept rows."""
        first, back, laplacian, areas = self._welded
        reach = np.broadcast_to(_BLUR * np.maximum(np.abs(self.heights) - _CLOSE, 0), back.shape)
        if kept is not None and kept.any():
            reach = np.where(kept, 0, np.maximum(reach, _FADE))
        areas = areas + 1e-12
        filled = laplacian.fill(values[first], areas / (areas + laplacian.diagonal * reach[first] ** 2))
        return filled[back]

    def moves(self, skin: Array) -> Array:
        """How the garment's points move when the body's move by skin (body vertices, 3)."""
        moved = self.points + self.smoothed(blend(self.shares, skin[self.anchors]))
        return (moved if self.rigid is None else keep_rigid(self.points, moved, self.rigid)) - self.points

    def weights(self, skin: Weights, own: Weights | None = None, body: Humanoid | None = None) -> Weights:
        """Weights from the body's, for every vertex that has none of its own. The others get none."""
        under = skin.at(self.anchors, self.shares)
        kept = own.totals() > 0 if own else np.zeros(len(self.points), bool)
        names = list(dict.fromkeys([*under.only(under.names).names, *(own.names if own else ())]))
        if not names:
            return under
        values = under.under(names).dense()
        if body and body.rigged:  # a tail passes through, and must not drag the cloth round its root
            human = values * [body.rigged.bones.get(name) != SPARE for name in names]
            values = np.where(human.any(1, keepdims=True), human, values)
        if own:
            values[kept] = own.under(names).dense()[kept]
        values = self._lined(self.smoothed(_normalised(values), kept))
        if self.parts is not None and self.parts.any() and body:
            names, values = body.reweighted(self.points, names, values, self.parts)
            values = self._lined(values)
        if self.linings and not kept.any() and len(np.unique(self.linings.vertices)) > len(self._welded[0]) / 2:
            # Thick cloth shears through itself where weights change quickly.
            first, back, laplacian, areas = self._welded
            pull = (areas + 1e-12) / _THICK_BLUR**2
            values = self._lined(laplacian.solve(pull, pull[:, None] * values[first], values[first], 1e-3)[back])
        if self.rigid is not None and len(rows := np.flatnonzero(self.rigid >= 0)):
            whole = _normalised(means(self.rigid[rows], values[rows])[self.rigid[rows]])
            alone = (whole.max(1) >= _ONE_BONE) | np.broadcast_to(self.stiff, kept.shape)[rows] & whole.any(1)
            values[rows] = np.where(alone[:, None], np.eye(len(names))[whole.argmax(1)], whole)
        if self.whole is not None and self.whole.any():
            values[self.whole] = np.eye(len(names))[values[self.whole].sum(0).argmax()]
        return Weights.from_dense(names, _normalised(values * ((values >= _LEAST) & ~kept[:, None])))


def _normalised(weights: Array) -> Array:
    return weights / np.maximum(weights.sum(1, keepdims=True), 1e-12)

"""Drawing a garment's fields as its maps, and reading its mask back."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from . import encoding, png
from .fields import Fields, FineSkin
from .geometry import Array, blend, unit
from .raster import Texels

_BOUNDS_PADDING = 0.02


class Maps(NamedTuple):
    mask: bytes  # PNG
    normal: bytes
    drape: bytes
    bounds: tuple[float, ...]  # low and high corner of the skin where the maps are not empty


class Painter:
    """Pure numpy and zlib, so it may run on a thread while the next garment is measured."""

    def __init__(self, fine: FineSkin, size: int) -> None:
        self.fine, self.size = fine, size

    @cached_property
    def texels(self) -> Texels:
        return Texels.of(self.fine.uv, self.size)

    def paint(self, fields: Fields) -> Maps:
        clip, ceiling = _share(fields.clip, encoding.CLIP_RANGE), _share(fields.ceiling, encoding.CEILING_RANGE)
        mask, masked = self._drawn([fields.coverage, clip, ceiling], encoding.EMPTY_MASK)
        spans = encoding.TOP_RANGE, encoding.BASE_RANGE, encoding.HEM_RANGE
        drape, draped = self._drawn([*map(_share, (fields.top, fields.base, fields.hem), spans)], encoding.EMPTY_DRAPE)
        touched = self.fine.points[masked | draped] if (masked | draped).any() else np.zeros((1, 3))
        bounds = np.r_[touched.min(0) - _BOUNDS_PADDING, touched.max(0) + _BOUNDS_PADDING]
        return Maps(mask, png.encode(self._normals(fields), wide=True), drape, tuple(bounds.tolist()))

    def _drawn(self, channels: list[Array], empty: tuple[float, ...]) -> tuple[bytes, Array]:
        """The PNG, and the points where it is not empty."""
        values = np.stack(channels, axis=1).astype(np.float32)
        marked = (np.abs(values - empty) > 1e-4).any(1)
        return png.encode(self.texels.image(*self._interpolated(values, marked), empty), wide=True), marked

    def _interpolated(self, values: Array, marked: Array) -> tuple[Array, Array]:
        """The texels of triangles that touch marked points, and the values there."""
        a, b, c = self.fine.triangles.T
        rows = np.flatnonzero((marked[a] | marked[b] | marked[c])[self.texels.triangle])
        corners = self.fine.triangles.take(self.texels.triangle[rows], axis=0)
        return rows, blend(self.texels.weights.take(rows, axis=0), values.take(corners, axis=0))

    def _normals(self, fields: Fields) -> Array:
        """c2 = M c1 * 0.5 + 0.5."""
        rows, both = self._interpolated(np.hstack([self.fine.normals, fields.body_normals]), fields.covered)
        frames = self.fine.skin.frame(self.fine.parent[self.texels.triangle[rows]], unit(both[:, :3]))
        tangent_space = np.einsum("nij,nj->ni", frames, unit(both[:, 3:]))
        return self.texels.image(rows, tangent_space * 0.5 + 0.5, encoding.FLAT_NORMAL)


def is_clipped(texels: Array, classic: bool, margin: float) -> Array:
    """Whether the skin is clipped, for samples (N, channels) of one garment's mask."""
    if classic:
        return texels[:, 0] > encoding.CLASSIC_THRESHOLD
    return np.interp(texels[:, 1], (0, 1), encoding.CLIP_RANGE) > margin


def _share(values: Array, span: tuple[float, float]) -> Array:
    return np.clip((values - span[0]) / (span[1] - span[0]), 0, 1)

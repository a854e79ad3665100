"""Drawing a garment's fields as its maps, and reading its mask back."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...geometry import png
from ...geometry.mesh import Array, blend, length, unit
from ...geometry.raster import Texels, sample, to_bytes
from .. import encoding
from .fields import Fields, FineSkin

_BOUNDS_PADDING = 0.03  # m: feet are stored to within half of this
_ASTRAY, _MOST_ASTRAY = 0.01, 0.001  # how far from itself a corner may read a map, and the share that may read further
# Channels are rounded to these multiples, which moves a clip line or a hem by 1 mm and Classic by 0.3 mm at most.
_MASK_STEPS, _DRAPE_STEPS, _NORMAL_STEPS = (4, 4, 1), (1, 1, 4), (8, 8, 8)
_LEVELS = np.arange(256)
# Far from the clip line, and high over the skin, coarser steps do: by the level, the level that is stored.
_CLIP_LEVELS = to_bytes(_LEVELS[:, None] / 255, (4, 16))[_LEVELS, 1 * (np.abs(_LEVELS - 144) > 48)]
_CEILING_LEVELS = to_bytes(_LEVELS[:, None] / 255, (1, 4, 8))[_LEVELS, np.digitize(_LEVELS, (96, 144))]


class Maps(NamedTuple):
    mask: bytes  # PNG
    normal: bytes
    drape: bytes
    bounds: tuple[float, ...]  # low and high corner of the skin where the maps are not empty


class Painter:
    """Pure numpy and zlib, so it may run on a thread."""

    def __init__(self, fine: FineSkin, size: int) -> None:
        self.fine, self.size = fine, size

    @cached_property
    def texels(self) -> Texels:
        return Texels.of(self.fine.uv, self.size)

    @cached_property
    def coarse_texels(self) -> Texels:
        """For the smooth maps: a quarter or half the size, unless the atlas' islands would then bleed together."""
        fine = self.fine
        for size in (size for size in (self.size // 4, self.size // 2) if size >= encoding.LARGE_MAP // 4):
            texels, places = Texels.of(fine.uv, size), np.full((size**2, 3), 1e3, np.float32)
            places[texels.index] = blend(texels.weights, fine.points[fine.triangles[texels.triangle]])
            found = sample(places.reshape(size, size, 3), fine.skin.uv.reshape(-1, 2))
            if (length(found - fine.skin.points[fine.skin.triangles.ravel()]) > _ASTRAY).mean() < _MOST_ASTRAY:
                return texels
        return self.texels

    def prepare(self) -> None:
        _ = self.texels, self.coarse_texels

    def paint(self, fields: Fields) -> Maps:
        clip, ceiling = _share(fields.clip, encoding.CLIP_RANGE), _share(fields.ceiling, encoding.CEILING_RANGE)
        mask, masked = self._drawn(self.texels, [fields.coverage, clip, ceiling], encoding.EMPTY_MASK, _MASK_STEPS)
        spans = encoding.TOP_RANGE, encoding.BASE_RANGE, encoding.HEM_RANGE
        channels = [*map(_share, (fields.top, fields.base, fields.hem), spans)]
        drape, draped = self._drawn(self.coarse_texels, channels, encoding.EMPTY_DRAPE, _DRAPE_STEPS)
        touched = self.fine.points[masked | draped] if (masked | draped).any() else np.zeros((1, 3))
        bounds = np.r_[touched.min(0) - _BOUNDS_PADDING, touched.max(0) + _BOUNDS_PADDING]
        mask[..., 1], mask[..., 2] = _CLIP_LEVELS[mask[..., 1]], _CEILING_LEVELS[mask[..., 2]]
        first, second, third = (png.encode(image, wide=True) for image in (mask, self._normals(fields), drape))
        return Maps(first, second, third, tuple(bounds.tolist()))

    def _drawn(
        self, texels: Texels, channels: list[Array], empty: tuple[float, ...], steps: tuple[int, ...]
    ) -> tuple[Array, Array]:
        """The image, and the points where it is not empty."""
        values = np.stack(channels, axis=1).astype(np.float32)
        marked = np.logical_or.reduce([np.abs(c - blank) > 1e-4 for c, blank in zip(channels, empty, strict=True)])
        rows = np.flatnonzero(self._touching(marked)[texels.triangle])
        corners = self.fine.triangles.take(texels.triangle[rows], axis=0)
        colours = blend(texels.weights.take(rows, axis=0), values.take(corners, axis=0))
        return texels.image(rows, to_bytes(colours, steps), empty), marked

    def _touching(self, marked: Array) -> Array:
        a, b, c = self.fine.triangles.T
        return marked[a] | marked[b] | marked[c]

    def _normals(self, fields: Fields) -> Array:
        """c2 = M c1 * 0.5 + 0.5, for each triangle of the fine skin."""
        fine, touching = self.fine, self._touching(fields.covered)
        a, b, c = fine.triangles[touching].T
        normals, c1 = (unit(values[a] + values[b] + values[c]) for values in (fine.normals, fields.body_normals))
        colours = np.zeros((len(touching), 3), np.uint8)
        tangent_space = np.einsum("nij,nj->ni", fine.skin.frame(fine.parent[touching], normals), c1)
        colours[touching] = to_bytes(tangent_space * 0.5 + 0.5, _NORMAL_STEPS)
        texels = self.coarse_texels
        rows = np.flatnonzero(touching[texels.triangle])
        image = texels.image(rows, colours.take(texels.triangle[rows], axis=0), encoding.FLAT_NORMAL)
        nearest = np.arange(self.size) * texels.size // self.size
        return image.take(nearest, axis=1).take(nearest, axis=0)


def is_clipped(texels: Array, classic: bool, margin: float) -> Array:
    """Whether the skin is clipped, for samples (N, channels) of one garment's mask."""
    if classic:
        return texels[:, 0] > encoding.CLASSIC_THRESHOLD
    return np.interp(texels[:, 1], (0, 1), encoding.CLIP_RANGE) > margin


def _share(values: Array, span: tuple[float, float]) -> Array:
    return np.clip((values - span[0]) / (span[1] - span[0]), 0, 1)

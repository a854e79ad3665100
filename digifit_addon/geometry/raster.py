"""Drawing triangles in UV space, and reading images back."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .mesh import Array, barycentric, expand

PADDING = 4  # texels at 1024 px
_BATCH = 2_000_000  # texels tested at once, which bounds memory


def scan(uv: Array, size: int) -> Iterator[tuple[Array, Array]]:
    """Batches of (texel, triangle), for each texel centre in the triangles uv (T, 3, 2)."""
    corners = (uv * size - 0.5).astype(np.float32)
    low = np.ceil(corners.min(1)).clip(0, size).astype(np.int32)
    box = (np.floor(corners.max(1)).clip(-1, size - 1).astype(np.int32) - low + 1).clip(0)
    counts = box[:, 0].astype(np.int64) * box[:, 1]
    first = corners[:, 0] - low
    u, v = corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]
    area = u[:, 0] * v[:, 1] - u[:, 1] * v[:, 0]
    counts[np.abs(area) < 1e-9] = 0
    cuts = np.flatnonzero(np.diff(np.cumsum(counts) // _BATCH)) + 1
    for rows in np.split(np.arange(len(uv)), cuts):
        group, place = expand(counts[rows])
        t = rows[group]
        y, x = np.divmod(place.astype(np.int32), box[t, 0])
        px, py = x - first[t, 0], y - first[t, 1]
        b = (px * v[t, 1] - py * v[t, 0]) / area[t]
        c = (py * u[t, 0] - px * u[t, 1]) / area[t]
        inside = (b >= -1e-5) & (c >= -1e-5) & (b + c <= 1 + 1e-5)
        t = t[inside]
        yield (y[inside] + low[t, 1]) * size + x[inside] + low[t, 0], t


def texel_of(uv: Array, size: int) -> Array:
    """The flat index of the texel that holds each UV (N, 2)."""
    x, y = (uv * size).astype(np.int64).clip(0, size - 1).T
    return y * size + x


def draw(uv: Array, size: int) -> Array:
    """Per texel, the triangle there or -1. Triangles too small to hit a centre get a free texel."""
    owner = np.full(size * size, -1, np.int32)
    owner[texel_of(uv.mean(1), size)] = np.arange(len(uv))
    for texel, triangle in scan(uv, size):
        owner[texel] = triangle
    return owner


@dataclass
class Texels:
    """Where on a mesh each used texel lies, padding included. Rows run from v = 0 upwards."""

    size: int
    index: Array  # (N,) flat texel index
    triangle: Array  # (N,)
    weights: Array  # (N, 3)

    @classmethod
    def of(cls, uv: Array, size: int) -> "Texels":
        owner = draw(uv, size).reshape(size, size)
        for _ in range(max(2, PADDING * size // 1024)):
            for lines in (owner, owner.T):
                before = lines.copy()
                np.copyto(lines[1:], before[:-1], where=lines[1:] < 0)
                np.copyto(lines[:-1], before[1:], where=lines[:-1] < 0)
        index = np.flatnonzero(owner >= 0)
        triangle = owner.ravel()[index]
        weights = np.empty((len(index), 3), np.float32)
        for start in range(0, len(index), _BATCH):
            rows = slice(start, start + _BATCH)
            centres = (np.stack(np.divmod(index[rows], size)[::-1], axis=1) + 0.5) / size
            weights[rows] = barycentric(centres, uv[triangle[rows]])
        return cls(size, index, triangle, weights)

    def image(self, rows: Array, colours: Array, background: tuple[float, ...]) -> Array:
        """An 8-bit image with 8-bit colours on the given rows of `index`, and a background from 0 to 1."""
        line = np.tile(to_bytes(np.array(background)), self.size)
        pixels = np.tile(line, (self.size, 1)).reshape(self.size**2, -1)
        pixels[self.index[rows]] = colours
        return pixels.reshape(self.size, self.size, -1)


def to_bytes(colours: Array, steps: tuple[int, ...] = (1,)) -> Array:
    """From 0 to 1, to multiples of each channel's step. 255 counts as one."""
    step = np.array(steps, np.float32)
    return (np.floor(colours * (255 / step) + 0.5) * step).clip(0, 255).astype(np.uint8)


def sample(image: Array, uv: Array) -> Array:
    """Bilinear samples (N, C) of an image (H, W, C), clamped at its edges."""
    last = np.array(image.shape[1::-1]) - 1
    place = np.clip(uv * (last + 1) - 0.5, 0, last)
    x, y = place.astype(int).T
    right, above = np.minimum(x + 1, last[0]), np.minimum(y + 1, last[1])
    s, t = (place % 1).T[..., None]
    lower = image[y, x] * (1 - s) + image[y, right] * s
    return lower * (1 - t) + (image[above, x] * (1 - s) + image[above, right] * s) * t

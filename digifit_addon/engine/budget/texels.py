"""Finishing a baked atlas."""

import numpy as np

from ...geometry.mesh import Array

_STEPS = 5  # texels that a border grows by at each scale


def _grown(index: Array) -> Array:
    for _ in range(_STEPS):
        for lines in (index, index.T):
            before = lines.copy()
            np.copyto(lines[1:], before[:-1], where=lines[1:] < 0)
            np.copyto(lines[:-1], before[1:], where=lines[:-1] < 0)
    if index.min() < 0 <= index.max():
        coarse = _grown(index[::2, ::2].copy()).repeat(2, 0).repeat(2, 1)
        np.copyto(index, coarse[: len(index), : len(index)], where=index < 0)
    return index


def nearest(covered: Array) -> Array:
    """For each texel (N, N), the flat index of a covered one nearby. Filled from these, no mipmap has a background."""
    index = np.arange(covered.size, dtype=np.int32).reshape(covered.shape)
    return _grown(np.where(covered, index, np.int32(-1))).clip(0)


def to_srgb(linear: Array) -> Array:
    linear = linear.clip(0, 1)
    return np.where(linear < 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)

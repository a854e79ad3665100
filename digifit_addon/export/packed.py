"""The data files of a version 2 package, as small as a few lines of any language can still read."""

import zlib
from collections.abc import Mapping

import numpy as np

from ..core import png
from ..core.geometry import Array

_HALVED_FROM = 1024  # smaller maps have too little padding round their islands


def columns(table: Mapping[str, tuple[Array, float]]) -> tuple[bytes, list[dict[str, object]]]:
    """From each column's values and the step they are rounded to: the file, and its description."""
    packer, packed, described = zlib.compressobj(9), [], []
    for name, (values, step) in table.items():
        width = int(np.prod(values.shape[1:]))
        steps = np.rint(values.astype(float) / step).astype(np.int32).reshape(len(values), width)
        changes = np.diff(steps, axis=0, prepend=np.zeros((1, width), np.int32))
        codes = ((changes << 1) ^ (changes >> 31)).astype("<i4")
        for plane in codes.copy().view(np.uint8).reshape(len(values), 4 * width).T:
            packed += [packer.compress(plane.tobytes()), packer.flush(zlib.Z_BLOCK)]  # each has its own statistics
        described.append({"name": name, "rows": len(values), "width": width, "step": step})
    return b"".join([*packed, packer.flush()]), described


def halved(pixels: Array) -> Array:
    """For maps that hold nothing finer than a centimetre."""
    height, width, channels = pixels.shape
    if min(height, width) < _HALVED_FROM or height % 2 or width % 2:
        return pixels
    return pixels.reshape(height // 2, 2, width // 2, 2, channels).mean((1, 3))


def planes(pixels: Array) -> bytes:
    """8-bit RGB pixels, bottom row first, as a grey PNG with red at the bottom, then green, then blue."""
    grey = np.concatenate(pixels.transpose(2, 0, 1))[::-1]
    padded = np.pad(grey.astype(np.int16), ((1, 0), (1, 0)))
    left, above, corner = padded[1:, :-1], padded[:-1, 1:], padded[:-1, :-1]
    a, b, c = np.abs(above - corner), np.abs(left - corner), np.abs(left + above - 2 * corner)
    paeth = np.where((a <= b) & (a <= c), left, np.where(b <= c, above, corner))
    return png.from_rows(grey - paeth.astype(np.uint8), 4, grey.shape[1], 8, 1)

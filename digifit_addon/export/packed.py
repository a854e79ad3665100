"""A package's data files, as small as a few lines of any language can still read."""

import io
import zipfile
import zlib
from collections.abc import Mapping

import numpy as np

from ..engine.encoding import LARGE_MAP
from ..geometry import png
from ..geometry.mesh import Array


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


def archive(contents: Mapping[str, bytes]) -> bytes:
    """A zip with no dates, and no compression: its files have their own."""
    with zipfile.ZipFile(made := io.BytesIO(), "w") as packer:
        for name, data in contents.items():
            packer.writestr(zipfile.ZipInfo(name), data)
    return made.getvalue()


def coarse(pixels: Array, mask_size: int, shrink: int, steps: tuple[int, int, int]) -> Array:
    """An 8-bit map of a large bake at mask_size / shrink, with each channel rounded to a multiple of its step."""
    height, width, channels = pixels.shape
    shrink = max(shrink * width // mask_size, 1)
    if mask_size < LARGE_MAP or height % shrink or width % shrink:
        return pixels
    means = pixels.reshape(height // shrink, shrink, width // shrink, shrink, channels).mean((1, 3))
    return (np.rint(means / steps) * steps).clip(0, 255).astype(np.uint8)


def black_and_white(pixels: Array) -> bytes:
    """Pixels (H, W, 1), bottom row first, as a PNG of one bit each."""
    rows = np.packbits(pixels[::-1, :, 0] > 0, axis=1)
    return png.from_rows(np.concatenate([rows[:1], rows[1:] - rows[:-1]]), 2, pixels.shape[1], 1, 1)


def _runs(data: memoryview) -> bytes:
    """What Paeth leaves of a map is runs and noise, whose statistics change from band to band. So blocks are short."""
    packer = zlib.compressobj(memLevel=6, strategy=zlib.Z_RLE)
    return packer.compress(data) + packer.flush()


def planes(pixels: Array) -> bytes:
    """8-bit RGB pixels, bottom row first, as a grey PNG with red at the bottom, then green, then blue."""
    grey = np.concatenate(pixels.transpose(2, 0, 1))[::-1]
    padded = np.pad(grey.astype(np.int16), ((1, 0), (1, 0)))
    left, above, corner = padded[1:, :-1], padded[:-1, 1:], padded[:-1, :-1]
    a, b, c = np.abs(above - corner), np.abs(left - corner), np.abs(left + above - 2 * corner)
    paeth = np.where((a <= b) & (a <= c), left, np.where(b <= c, above, corner))
    return png.from_rows(grey - paeth.astype(np.uint8), 4, grey.shape[1], 8, 1, _runs)

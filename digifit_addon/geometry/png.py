"""PNG bytes from an array, with no colour management on the way."""

import struct
import zlib
from collections.abc import Callable
from functools import partial

import numpy as np

from .mesh import Array


def encode(pixels: Array, wide: bool = False) -> bytes:
    """8-bit pixels (H, W, 1, 3 or 4), bottom row first as Blender keeps them.

    wide writes the same values in 16 bits, which Blender loads straight into floats. It converts
    an 8-bit image when nodes first sample it, and another thread can then read it half done.
    """
    height, width, channels = pixels.shape
    rows = pixels[::-1].reshape(height, -1)
    changes = rows.copy()
    changes[1:] -= rows[:-1]  # filter 2: less the row above
    if not wide:
        return from_rows(changes, 2, width, 8, channels)
    doubled = np.multiply(changes, 257, dtype=np.uint16).view(np.uint8)
    return from_rows(doubled, 2, width, 16, channels, partial(zlib.compress, level=6))  # a bake waits for this


def from_rows(
    rows: Array,
    row_filter: int,
    width: int,
    depth: int,
    channels: int,
    compress: Callable[[memoryview], bytes] = zlib.compress,
) -> bytes:
    """rows holds the bytes of each row, top first, with that PNG filter already applied."""
    filtered = np.concatenate([np.full((len(rows), 1), row_filter, np.uint8), rows], axis=1)
    header = struct.pack(">IIBBBBB", width, len(rows), depth, {1: 0, 3: 2, 4: 6}[channels], 0, 0, 0)
    data = compress(filtered.data)
    return b"\x89PNG\r\n\x1a\n" + _chunk(b"IHDR", header) + _chunk(b"IDAT", data) + _chunk(b"IEND", b"")


def _chunk(kind: bytes, data: bytes) -> bytes:
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

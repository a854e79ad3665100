"""Maps as packed images that keep their exact values."""

from pathlib import Path

import bpy
import numpy as np
from bpy.types import Image

from ..geometry.mesh import Array


def pack(name: str, png: bytes) -> Image:
    image = bpy.data.images.new(name, 1, 1)
    image.colorspace_settings.is_data = True
    image.alpha_mode = "CHANNEL_PACKED"
    image.pack(data=png, data_len=len(png))
    image.source = "FILE"
    image.buffers_free()
    image.update_tag()
    return image


def file_of(image: Image) -> Path:
    return Path(bpy.path.abspath(image.filepath, library=image.library))


def is_present(image: Image) -> bool:
    """Whether its pixels can be had, without loading them."""
    return bool(image and (image.packed_file or image.source == "GENERATED" or file_of(image).is_file()))


def contents(image: Image) -> bytes:
    return bytes(image.packed_file.data) if image.packed_file else file_of(image).read_bytes()


def pixels(image: Image) -> Array:
    """Floats (H, W, channels), bottom row first."""
    width, height = image.size
    values = np.empty(width * height * image.channels, np.float32)
    image.pixels.foreach_get(values)
    return values.reshape(height, width, image.channels)

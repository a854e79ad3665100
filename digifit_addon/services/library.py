"""The garments in the artist's asset libraries, read without bringing them into the file."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import bpy
import numpy as np

from ..export import assets
from ..geometry.mesh import Array
from ..progress import Progress, Steps

__all__ = ["Shelved", "library_folders", "library_steps"]

_LARGEST = 1 << 28  # bytes. One garment is far smaller, and a larger file could hold the window up


@dataclass(eq=False)
class Shelved:
    name: str
    category: str
    file: str
    stamp: tuple[int, int]  # the file's size and time
    picture: Array  # bytes (size, size, 4), premultiplied and bottom row first


_known: dict[str, tuple[tuple[int, int], Shelved | None]] = {}


def library_folders() -> list[Path]:
    libraries = bpy.context.preferences.filepaths.asset_libraries
    paths = (getattr(each, "path", "") for each in libraries if getattr(each, "enabled", True))  # online ones have none
    return [Path(path) for path in paths if os.path.isdir(path)]  # noqa: PTH112 (Path.is_dir may raise)


def _files() -> Iterator[list[Path]]:
    for library in library_folders():
        for folder, inner, names in os.walk(library):
            inner[:] = sorted(name for name in inner if not name.startswith("."))
            yield [Path(folder, name) for name in sorted(names) if name.lower().endswith(".blend") and name[0] != "."]


def library_steps() -> Steps[list[Shelved]]:
    """A file is read again only if it has changed. One that cannot be read is passed over."""
    found: dict[str, Shelved | None] = {}
    for paths in _files():
        yield Progress(0.0, "Reading")
        for path in paths:
            with suppress(OSError):
                facts = path.stat()
                stamp = facts.st_size, facts.st_mtime_ns
                if _known.get(str(path), [None])[0] != stamp:
                    yield Progress(0.0, "Reading", path.name)
                    _known[str(path)] = stamp, None
                    _known[str(path)] = stamp, _read(path, stamp) if facts.st_size < _LARGEST else None
                found[str(path)] = _known[str(path)][1]
    return [asset for asset in found.values() if asset]


def _read(path: Path, stamp: tuple[int, int]) -> Shelved | None:
    if not assets.is_asset_file(path):
        return None
    with assets.peeking():
        with bpy.data.libraries.load(str(path), link=True, assets_only=True) as (listed, wanted):  # type: ignore[func-returns-value, attr-defined]
            wanted.objects = listed.objects[:1]
        for obj in wanted.objects:
            if obj and assets.RECORD in obj:
                size = obj.preview.image_size[:] if obj.preview else (0, 0)
                pixels = np.array(obj.preview.image_pixels[:] if all(size) else (), np.int32).view(np.uint8)
                category = next(iter(obj.asset_data.tags.keys()), "Accessories")
                return Shelved(obj.name, category, str(path), stamp, pixels.reshape(*size[::-1], 4))
    return None

"""Opening and saving .blend files."""

import os
from pathlib import Path

import bpy

from ..errors import DigiFitError
from . import files

_PROBE_BYTES = 1 << 24


def open_file(path: Path) -> None:
    if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
        raise DigiFitError('"{}" is not a file.', path)
    try:
        bpy.ops.wm.open_mainfile(filepath=str(path.absolute()), load_ui=False, use_scripts=False)
    except RuntimeError as error:
        raise DigiFitError('"{}" cannot be opened as a .blend file: {}', path, str(error).strip()) from None


def backups() -> int:
    """How many Blender keeps of a file that it replaces."""
    return bpy.context.preferences.filepaths.save_version


def save(path: Path, backup: bool) -> None:
    with files.replacing(path.absolute(), backups() if backup else 0) as draft:
        try:
            bpy.ops.wm.save_as_mainfile(filepath=str(draft), copy=True, compress=True)
        except RuntimeError as error:
            # Blender 5.3 gives a stale cause for a full disk. Writing about as much again gets the true one.
            opened = Path(bpy.data.filepath)
            draft.write_bytes(bytes(_PROBE_BYTES + (opened.stat().st_size if opened.is_file() else 0)))
            raise DigiFitError('"{}" cannot be written: {}', path, str(error).strip()) from None

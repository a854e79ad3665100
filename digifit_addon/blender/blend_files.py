"""Opening and saving .blend files."""

import os
from pathlib import Path

import bpy

from ..core import files
from ..core.errors import DigiFitError


def open_file(path: Path) -> None:
    if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
        raise DigiFitError('"{}" is not a file.', path)
    try:
        bpy.ops.wm.open_mainfile(filepath=str(path.absolute()), load_ui=False, use_scripts=False)
    except RuntimeError as error:
        raise DigiFitError('"{}" cannot be opened as a .blend file: {}', path, str(error).strip()) from None


def save(path: Path) -> None:
    with files.replacing(path.absolute()) as draft:
        try:
            bpy.ops.wm.save_as_mainfile(filepath=str(draft), copy=True, compress=True)
        except RuntimeError as error:
            raise DigiFitError('"{}" cannot be written: {}', path, str(error).strip()) from None

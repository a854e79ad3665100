"""Opening and saving .blend files."""

from pathlib import Path

import bpy

from ..core import files
from ..core.errors import DigiFitError


def open_file(path: Path) -> None:
    if not path.is_file():
        raise DigiFitError(f'"{path}" is not a file.')
    try:
        bpy.ops.wm.open_mainfile(filepath=str(path.absolute()), load_ui=False, use_scripts=False)
    except RuntimeError as error:
        raise DigiFitError(f'"{path}" cannot be opened as a .blend file: {str(error).strip()}') from None


def save(path: Path) -> None:
    with files.replacing(path.absolute()) as draft:
        try:
            bpy.ops.wm.save_as_mainfile(filepath=str(draft), copy=True, compress=True)
        except RuntimeError as error:
            raise DigiFitError(f'"{path}" cannot be written: {str(error).strip()}') from None

"""Opening and saving .blend files, and finding objects in them."""

from difflib import get_close_matches
from pathlib import Path
from typing import Any

import bpy

from ..core import files
from ..core.errors import DigiFitError
from ..scene.character import Character, all_outfits


def open_file(path: Path) -> None:
    if not path.is_file():
        raise DigiFitError(f'"{path}" is not a file.')
    try:
        bpy.ops.wm.open_mainfile(filepath=str(path.absolute()), load_ui=False, use_scripts=False)
    except RuntimeError as error:
        raise DigiFitError(f'"{path}" cannot be opened as a .blend file: {str(error).strip()}') from None


def require_blend(path: Path) -> None:
    if path.suffix.lower() != ".blend" or path.is_dir():
        raise DigiFitError(f'The output "{path}" must be a .blend file.')


def save(path: Path) -> None:
    with files.replacing(path.absolute()) as draft:
        try:
            bpy.ops.wm.save_as_mainfile(filepath=str(draft), copy=True, compress=True)
        except RuntimeError as error:
            raise DigiFitError(f'"{path}" cannot be written: {str(error).strip()}') from None


def named(name: str) -> Any:
    if obj := bpy.data.objects.get((name, None)) or bpy.data.objects.get(name):
        return obj
    by_fold = {obj.name.casefold(): obj.name for obj in bpy.context.scene.objects}
    close = get_close_matches(name.casefold(), by_fold, 1)
    hint = f' Did you mean "{by_fold[close[0]]}"?' if close else ""
    raise DigiFitError(f'"{Path(bpy.data.filepath).name}" has no object "{name}".{hint}')


def body_named(name: str | None) -> Any:
    if name is not None:
        return named(name)
    bodies = [part for outfit in all_outfits() if not outfit.library for part in Character(outfit).parts[:1]]
    if len(bodies) != 1:
        found = ", ".join(f'"{body.name}"' for body in bodies) or "none"
        raise DigiFitError(
            f'Name the body with --body. DigiFit characters in "{Path(bpy.data.filepath).name}": {found}.'
        )
    return bodies[0]

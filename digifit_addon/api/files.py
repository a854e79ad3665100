"""Garment files and .blend files."""

import logging
import os
from collections.abc import Iterable
from pathlib import Path

import bpy
from bpy.types import Object

from ..errors import DigiFitError
from ..store import blend_files, origins
from ..store.records import stored
from ..wardrobe.garments import importing, replacing
from . import given
from .baking import project
from .mending import follow_body
from .wardrobe import add_garments, garments

__all__ = [
    "import_garment",
    "import_garments",
    "import_warnings",
    "open_blend",
    "save_blend",
]


def import_garment(body: Object, file: str | os.PathLike[str], covers: bool | None = True) -> Object:
    """Add a glTF, FBX, OBJ or VRM file as one garment. It replaces an earlier import of that file."""
    path = given.path(file)
    given.find(body)
    earlier = origins.earlier(body, path, origins.IMPORT, origins.FIT)

    def add(garment: Object) -> None:
        try:
            add_garments(body, [garment], covers)
        except DigiFitError as error:
            raise DigiFitError('"{}": {}', path, error) from None

    garment = importing.load(path, body, add)
    importing.name_after(garment, path)  # another of the file's objects may have had the name
    garment = replacing.replace(earlier if earlier in garments(body) else None, garment)
    if covers is not None and covers != stored(garment).covers:
        stored(garment).covers = covers
    return garment


def import_garments(body: Object, files: Iterable[str | os.PathLike[str]]) -> tuple[list[Object], list[DigiFitError]]:
    """Add files as garments or hair that follow the body. Also returns what was wrong or odd, unless all failed."""
    added, errors = [], []
    for file in dict.fromkeys(files):
        try:
            added.append(import_garment(body, file, covers=None))
            errors += import_warnings(added[-1])
        except DigiFitError as error:
            errors.append(error)
    if not added:
        raise errors[0] if errors else DigiFitError("{} is not a file path.", repr(files))
    project(body, added)
    for garment in added:
        follow_body(body, garment)
    return added, errors


def import_warnings(garment: Object) -> list[DigiFitError]:
    """What was odd about the file that a garment came from, and whether an earlier import was kept."""
    return importing.warnings(garment) + replacing.warnings(garment)


def open_blend(file: str | os.PathLike[str]) -> None:
    blend_files.open_file(given.path(file))


def save_blend(file: str | os.PathLike[str], backup: bool = True) -> None:
    """Save a copy of the open file. The old one becomes a backup, as in Blender, and a failure leaves it whole."""
    path, came_in = given.path(file), bpy.data.version[:2]
    if bpy.data.filepath and came_in < bpy.app.version[:2]:
        logging.getLogger("digifit.saving").warning(
            '"%s" came from Blender %d.%d, which may not read all of "%s" once Blender %d.%d has saved it. To keep its '
            "version, run DigiFit in that Blender, or pin bpy to it.",
            *(Path(bpy.data.filepath).name, *came_in, path.name, *bpy.app.version[:2]),
        )
    blend_files.save(path, backup)

"""Checks on what a caller gives, which the verbs share."""

import os
from collections.abc import Iterable
from pathlib import Path

import bpy
from bpy.types import Object

from .. import handlers
from ..errors import DigiFitError
from ..store import state
from ..store.character import Character
from ..store.records import stored
from ..wardrobe.read import validate


def find(body: Object) -> Character | None:
    validate.an_object(body, "body")
    handlers.repair_if_needed()
    character = Character.find(body)
    if character:
        state.require_readable(body.name, max(stored(body).version, character.settings.version))
        if not stored(body).is_body:
            raise DigiFitError('"{}" is a garment, not a body.', body.name)
    return character


def character(body: Object) -> Character:
    if found := find(body):
        return found
    raise DigiFitError('"{}" has no garments yet. Add some first.', body.name)


def garments(character: Character, objects: Iterable[Object] | None) -> list[Object]:
    if objects is None:
        return character.garments
    chosen = listed(objects)
    character.require_garments(chosen)
    return chosen


def listed(objects: Iterable[Object]) -> list[Object]:
    if isinstance(objects, str) or not isinstance(objects, Iterable):
        raise DigiFitError("Garments must be given as a list of objects, not {}.", repr(objects))
    chosen = list(objects)
    for obj in chosen:
        validate.an_object(obj, "garment", ("MESH", "CURVES"))
    return chosen


def require_switchable(character: Character) -> None:
    override = character.outfit.override_library
    if character.outfit.library:
        raise DigiFitError('"{}" is linked. Make a library override of its collection first.', character.body.name)
    if override and override.is_system_override:
        override.is_system_override = False


def path(value: str | os.PathLike[str]) -> Path:
    """Blender's // stands for the folder of the open file."""
    if not isinstance(value, str | os.PathLike) or not os.fspath(value) or "\0" in os.fspath(value):
        raise DigiFitError("{} is not a file path.", repr(value))
    return Path(bpy.path.abspath(os.fspath(value))).absolute()

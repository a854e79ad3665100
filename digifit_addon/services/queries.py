"""Questions about what is stored. They are cheap enough for a panel, and change nothing."""

import os
from pathlib import Path

import bpy
from bpy.types import Object

from ..api import given
from ..blender import stage
from ..export import assets, models
from ..preview.nodes.layer import HIDE_GROUP, KEEP_GROUP, OUTSIDE_GROUP
from ..store import state
from ..store.character import Character, worn_key
from ..store.records import stored
from ..store.state import is_layer, is_local
from ..wardrobe.garments import importing
from ..wardrobe.garments import status as _status
from ..wardrobe.garments.categories import GUESSED as CATEGORIES
from ..wardrobe.garments.categories import category_of
from ..wardrobe.garments.importing import ENDINGS as GARMENT_ENDINGS
from ..wardrobe.garments.status import TEXTS as WARNINGS
from ..wardrobe.garments.status import Status
from ..wardrobe.garments.thumbnail import backlit

__all__ = [
    "CATEGORIES",
    "GARMENT_ENDINGS",
    "HIDE_GROUP",
    "KEEP_GROUP",
    "MODEL_FORMATS",
    "OUTSIDE_GROUP",
    "WARNINGS",
    "Character",
    "backlit",
    "by_category",
    "character_of",
    "garment_files",
    "has_garments",
    "is_asset",
    "is_busy",
    "is_helper",
    "is_layer",
    "is_local",
    "is_newer",
    "last_status",
    "matches",
    "refresh_status",
    "worn_key",
]


def character_of(obj: Object) -> Character | None:
    """The character that a body, garment or outfit object belongs to, if it has a body."""
    character = Character.find(obj)
    return character if character and character.parts else None


def has_garments(body: Object) -> bool:
    """Much quicker than asking for them, in a large wardrobe."""
    outfit = stored(body).outfit if is_layer(body) else None
    layers = map(stored, filter(is_layer, bpy.data.objects)) if outfit else ()
    return any(data.outfit == outfit and not data.is_body for data in layers)


def is_helper(obj: Object) -> bool:
    """Whether DigiFit made it for its own use."""
    return state.HELPER in obj


def is_newer(character: Character) -> bool:
    """Whether a later DigiFit made it."""
    return bool(character.settings.version > state.FORMAT)


def is_busy() -> bool:
    """Whether a verb is evaluating things, so that updates say nothing of the artist's scene."""
    return stage.is_open()


def is_asset(obj: Object) -> bool:
    """Whether it came from `save_asset`, and is waiting to be worn."""
    return assets.RECORD in obj


def by_category(character: Character) -> dict[str, list[Object]]:
    """Its garments by name, under each category that has any."""
    found: dict[str, list[Object]] = {name: [] for name in CATEGORIES}
    for garment in character.members:  # as Blender keeps objects, which is by name
        if not stored(garment).is_body:
            found.setdefault(category_of(garment), []).append(garment)
    return {name: garments for name, garments in found.items() if garments}


def matches(search: str, *texts: str) -> bool:
    """Whether each word of a search is somewhere in these texts, in any letter case."""
    joined = " ".join(texts).casefold()
    return all(word in joined for word in search.casefold().split())


MODEL_FORMATS = models.OUTFIT_FORMATS


def garment_files(source: str | os.PathLike[str]) -> list[Path]:
    """The file itself, or the garment files in a folder."""
    return importing.files_in(given.path(source))


def last_status(outfit: Object) -> tuple[Status | None, bool]:
    """What `refresh_status` found, and whether it still holds. Cheap enough for a panel."""
    return _status.cached(outfit)


def refresh_status(character: Character, seconds: float = float("inf")) -> bool:
    """False if it stopped after about this long, and should be called again."""
    return _status.refresh(character, seconds)

"""Questions about what is stored. They are cheap enough for a panel, and change nothing."""

import bpy
from bpy.types import Object

from ..blender import stage
from ..preview.nodes.layer import HIDE_GROUP, KEEP_GROUP, OUTSIDE_GROUP
from ..store import state
from ..store.character import Character, worn_key
from ..store.records import stored
from ..store.state import is_layer, is_local

__all__ = [
    "HIDE_GROUP",
    "KEEP_GROUP",
    "OUTSIDE_GROUP",
    "Character",
    "character_of",
    "has_garments",
    "is_busy",
    "is_helper",
    "is_layer",
    "is_local",
    "is_newer",
    "stored",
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

"""What DigiFit stores on objects. docs/formats.md describes it.

Garments point at their character's outfit object, never the other way round. So deleting a
garment really deletes it, and appending one does not bring the whole wardrobe along.
"""

from typing import Any

from bpy.types import ID, Object

from ..engine import encoding
from ..errors import DigiFitError
from .records import settings_of, stored

FORMAT = 3
UV_MAP, NORMAL_ATTRIBUTE = "digifit_uv1", "digifit_normal"
HELPER = "digifit_helper"  # custom property on data that DigiFit made and may delete
UNNAMED = ".DigiFit New"
METHODS = ("ADAPTIVE", "CLASSIC")
# Custom properties of the outfit object. Drivers carry them to the nodes, with or without the add-on.
LIVE_DEFAULTS = {
    "shrink": True,
    "clip": True,
    "classic": False,
    "push": True,
    "gap": encoding.DEFAULT_GAP,
    "margin": encoding.DEFAULT_MARGIN,
}


def set_live(outfit: Object, key: str, value: object) -> None:
    if key not in outfit:
        outfit[key] = value
        outfit.property_overridable_library_set(f'["{key}"]', True)
    elif outfit[key] == value:
        return
    outfit[key] = value
    outfit.update_tag()


def live(outfit: Object, key: str) -> Any:
    """A linked outfit of an older format lacks the newer settings."""
    return outfit.get(key, LIVE_DEFAULTS[key])


def is_layer(obj: Object) -> bool:
    # Asked first, since merely reading a property group leaves it on the object.
    return bool(obj.is_property_set("digifit") and stored(obj).version)


def is_outfit(obj: Object) -> bool:
    return bool(obj.is_property_set("digifit_outfit") and settings_of(obj).version)


def is_local(block: ID) -> bool:
    return not (block.library or block.override_library)


def require_local(obj: Object) -> None:
    if not all(is_local(block) for block in (obj, obj.data) if block):
        raise DigiFitError('"{}" is linked from another file. Do this in that file, or make it local.', obj.name)


def require_readable(name: str, version: int, known: int = FORMAT) -> None:
    if version > known:
        raise DigiFitError(
            '"{}" was made by a newer DigiFit (format {}; this one reads up to {}). Update the add-on.',
            name,
            version,
            known,
        )

"""What is worn, in what order, and outfits by name."""

from collections.abc import Iterable

import bpy
from bpy.types import Object

from ..blender import drivers
from ..errors import DigiFitError
from ..preview import cache, materials, visibility, wiring
from ..store import state
from ..store.character import Character, layer_key, worn_key
from ..store.records import stored
from ..wardrobe.garments import tucking
from . import given

__all__ = [
    "delete_outfit",
    "keyframe_outfit",
    "outfits",
    "reorder",
    "save_outfit",
    "set_worn",
    "tuck_into",
    "undress",
    "wear",
    "wear_outfit",
    "wear_over",
    "worn",
]


def worn(body: Object) -> list[Object]:
    """The outfit, innermost first."""
    character = given.find(body)
    return character.worn if character else []


def wear(body: Object, garments: Iterable[Object], shrink: bool = True, clip: bool = True) -> None:
    """Put on these garments, innermost first, and hide the character's others."""
    character = given.character(body)
    chosen = given.garments(character, given.listed(garments))
    given.require_switchable(character)
    character.wear(chosen)
    state.set_live(character.outfit, "shrink", bool(shrink))
    state.set_live(character.outfit, "clip", bool(clip))
    for garment in chosen:
        if garment.hide_get():
            garment.hide_set(False)
        if garment.hide_viewport and not garment.library:
            garment.hide_viewport = False
    visibility.show(character)
    for obj in (*character.parts, *chosen):
        if state.is_local(obj) and character.is_projected(obj) and not materials.all_patched(obj):
            wiring.wire_layers([obj])


def set_worn(body: Object, garment: Object, on: bool) -> None:
    """Put one garment on, in its place in the order, or take it off."""
    character = given.character(body)
    given.garments(character, [garment])
    _change(character, [each for each in character.garments if (on if each == garment else character.wears(each))])


def undress(body: Object) -> None:
    """Take every garment off. Shrink, Clip and the order stay."""
    _change(given.character(body), [])


def _change(character: Character, garments: list[Object]) -> None:
    wear(character.body, garments, character.outfit["shrink"], character.outfit["clip"])


def reorder(body: Object, garments: Iterable[Object]) -> None:
    """Order these garments among themselves, innermost first, without changing what is worn."""
    character = given.character(body)
    chosen = given.garments(character, given.listed(garments))
    given.require_switchable(character)
    character.set_order(chosen)


def tuck_into(body: Object, garment: Object, other: Object) -> None:
    """Wear a garment under another. Those of its kind that were between them, such as a shirt, go with it."""
    _pass(body, garment, other, outwards=False)


def wear_over(body: Object, garment: Object, other: Object) -> None:
    """Wear a garment over another. Those of its kind that were between them stay over it."""
    _pass(body, garment, other, outwards=True)


def _pass(body: Object, garment: Object, other: Object, outwards: bool) -> None:
    character = given.character(body)
    given.garments(character, [garment, other])
    reorder(body, tucking.passed(character, garment, other, outwards))


def keyframe_outfit(body: Object, frame: float | None = None) -> None:
    """Keyframe what is worn and its order, at this frame or the current one."""
    character = given.character(body)
    given.require_switchable(character)
    frame = bpy.context.scene.frame_current if frame is None else frame
    for garment in character.garments:
        for key in (worn_key, layer_key):
            character.outfit.keyframe_insert(drivers.custom(key(garment)), frame=frame, group=garment.name)
    visibility.hold_keys(character)
    visibility.show(character)
    cache.wire(character)


def save_outfit(body: Object, name: str) -> None:
    """Remember what is worn, replacing any outfit of that name."""
    character = given.character(body)
    if not isinstance(name, str) or not name.strip():
        raise DigiFitError("An outfit needs a name.")
    given.require_switchable(character)
    saved = character.settings.saved.get(name) or character.settings.saved.add()
    saved.name, saved.slots = name, " ".join(str(stored(garment).slot) for garment in character.worn)


def outfits(body: Object) -> dict[str, list[Object]]:
    """The saved outfits, by name."""
    character = given.character(body)
    return {saved.name: character.saved_garments(saved) for saved in character.settings.saved}


def _saved_index(character: Character, name: str) -> int:
    if (index := int(character.settings.saved.find(name))) < 0:
        raise DigiFitError('"{}" has no saved outfit "{}".', character.body.name, name)
    return index


def wear_outfit(body: Object, name: str) -> None:
    character = given.character(body)
    saved = character.settings.saved[_saved_index(character, name)]
    _change(character, character.saved_garments(saved))


def delete_outfit(body: Object, name: str) -> None:
    character = given.character(body)
    index = _saved_index(character, name)
    state.require_local(character.outfit)
    character.settings.saved.remove(index)

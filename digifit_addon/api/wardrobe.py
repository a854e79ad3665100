"""A character's body and garments, and their settings."""

from collections.abc import Iterable
from math import radians

from bpy.types import Object

from .. import limits
from ..blender import space, unkeyed
from ..engine.heels import STEEPEST
from ..errors import DigiFitError
from ..preview import heels, pushing, upkeep
from ..store import state
from ..store.character import Character, all_layers, all_outfits
from ..store.records import stored
from ..wardrobe.garments import wardrobe
from ..wardrobe.garments.heels import measure as measure_heel
from ..wardrobe.read import validate
from . import given

__all__ = [
    "add_body_parts",
    "add_garment",
    "add_garments",
    "bodies",
    "body_of",
    "body_parts",
    "can_push",
    "configure",
    "configure_garment",
    "garments",
    "heel_of",
    "remove",
    "remove_body_part",
    "remove_garment",
]


def add_garment(body: Object, garment: Object, covers: bool = True) -> None:
    """With covers=False (hair) it is tucked under other things but hides nothing."""
    add_garments(body, [garment], covers)


def add_garments(body: Object, garments: Iterable[Object], covers: bool | None = True) -> None:
    """Add them all, or none if any is refused. With covers=None, all but what looks like hair covers."""
    wardrobe.add_garments(body, given.find(body), given.listed(garments), covers)
    upkeep.tidy()
    unkeyed.settle(stored(body).outfit)


def add_body_parts(body: Object, parts: Iterable[Object]) -> None:
    """Make other objects, such as a separate head, part of the body. All garments need a new bake."""
    wardrobe.add_parts(body, given.find(body), given.listed(parts))


def body_parts(body: Object) -> list[Object]:
    character = Character.find(body)
    return character.parts if character else [body]


def body_of(obj: Object) -> Object | None:
    """The body that a garment, body part or outfit object belongs to."""
    character = Character.find(obj)
    return character.body if character and character.parts else None


def remove_garment(body: Object, garment: Object) -> None:
    """Take a garment out of the wardrobe, leaving it as it was before."""
    _release(given.garments(given.character(body), [garment]))


def remove_body_part(body: Object, part: Object) -> None:
    character = given.character(body)
    if part not in character.parts or len(character.parts) == 1:
        raise DigiFitError('"{}" is not an extra part of "{}".', part.name, body.name)
    _release([part])
    wardrobe.forget_atlas(Character(character.outfit))


def remove(body: Object) -> None:
    """Take DigiFit off a character, leaving its objects and materials as they were."""
    character = given.find(body)
    atlas = stored(body).atlas if state.is_layer(body) else None
    # Layers whose outfit object is gone are known by their atlas.
    layers = filter(state.is_local, all_layers())
    orphans = [obj for obj in layers if not stored(obj).outfit and stored(obj).atlas == atlas]
    _release([*(character.members if character else ()), *orphans])


def _release(objects: list[Object]) -> None:
    for obj in objects:
        state.require_local(obj)
    with space.object_mode():
        upkeep.release(objects)
        upkeep.tidy()


def garments(body: Object) -> list[Object]:
    """The wardrobe, innermost first."""
    character = given.find(body)
    return character.garments if character else []


def configure(
    body: Object,
    *,
    method: str | None = None,
    gap: float | None = None,
    slope: float | None = None,
    margin: float | None = None,
    resolution: int | None = None,
    push: bool | None = None,
) -> None:
    """Change a character's settings. Slope and resolution take effect at the next bake.

    With push=False, loose cloth follows its weights alone, as it will in an engine.
    """
    character = given.find(body)
    live: dict[str, float] = {}
    if method is not None:
        live["classic"] = validate.choice("method", method, state.METHODS) == "CLASSIC"
    if push is not None:
        live["push"] = bool(push)
    for name, value in (("gap", gap), ("margin", margin)):
        if value is not None:
            validate.number(name, value, 0, 0.05)
            live[name] = float(value)
    if slope is not None:
        validate.number("slope", slope, 0.1, 5)
    if resolution is not None:
        validate.number("resolution", resolution, limits.MIN_RESOLUTION, limits.MAX_RESOLUTION)
    if not character or slope is not None or resolution is not None:
        validate.layer(body, "body")
    character = character or Character.create(body)
    given.require_switchable(character)
    for name, value in live.items():
        state.set_live(character.outfit, name, value)
    if slope is not None:
        character.settings.slope = slope
    if resolution is not None:
        character.settings.resolution = int(resolution)


def configure_garment(
    body: Object,
    garment: Object,
    *,
    rigid: bool | None = None,
    gap: float | None = None,
    opacity: str | None = None,
    firmness: float | None = None,
    push: bool | None = None,
    heel: bool | None = None,
    heel_angle: float | None = None,
) -> None:
    """gap adds to the character's. opacity is AUTO, OPAQUE or SHEER, and takes effect at the next bake.

    firmness runs from 0 (it gives way) to 1 (it keeps its shape, and what is worn over it grows).
    push says whether its loose cloth gives way in poses; until it is set, the bake decides.
    heel says the same of whether a shoe lifts the foot. It does so by heel_angle degrees, or else by its own angle.
    """
    given.garments(character := given.character(body), [garment])
    state.require_local(garment)
    if gap is not None:
        validate.number("gap", gap, -0.05, 0.05)
    if firmness is not None:
        validate.number("firmness", firmness, 0, 1)
    if opacity is not None:
        opacity = validate.choice("opacity", opacity, ("AUTO", "OPAQUE", "SHEER"))
    if heel_angle is not None:
        validate.number("heel_angle", heel_angle, 0, STEEPEST)
    if (heel or heel_angle is not None) and not measure_heel(character, garment):
        raise DigiFitError('"{}" can have no heel: it needs a sole, and weights on a foot bone.', garment.name)
    if opacity is not None:
        stored(garment).opacity = opacity
    if gap is not None:
        stored(garment).gap_mm = gap * 1e3
    if firmness is not None:
        stored(garment).firmness = firmness
    if rigid is not None:
        stored(garment).rigid = bool(rigid)
    if push is not None:
        stored(garment).push = bool(push)
    if heel is not None:
        stored(garment).heel = bool(heel)
    if heel_angle is not None and heel is not False:
        stored(garment).heel_angle = radians(heel_angle)


def heel_of(garment: Object) -> tuple[float, float] | None:
    """The degrees by which a shoe tips the foot, and the metres by which it raises the character."""
    validate.an_object(garment, "garment")
    return (heels.angle(garment), heels.rise(garment)) if heels.is_wanted(garment) else None


def can_push(garment: Object) -> bool:
    """Whether its bake found loose cloth, and nothing about it rules the push out."""
    return pushing.is_possible(garment)


def bodies() -> list[Object]:
    """The body of each character in the file that can be dressed here."""
    return [part for outfit in all_outfits() if not outfit.library for part in Character(outfit).parts[:1]]

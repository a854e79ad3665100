"""What deserves a warning, and the verbs that mend it."""

import bpy
from bpy.types import Object

from ..bake.fingerprint import BAKED, MISSING, STALE, UNBAKED, Fingerprints
from ..blender import realising, space, stage
from ..core.errors import DigiFitError
from ..garments import status as _status
from ..garments import wardrobe
from ..garments.follow import Follower
from ..garments.status import TEXTS as WARNINGS
from ..garments.status import Status
from ..read import validate
from ..store.character import Character
from ..store.records import stored
from . import given
from .baking import bake, project

__all__ = [
    "BAKED",
    "MISSING",
    "STALE",
    "UNBAKED",
    "WARNINGS",
    "Status",
    "apply_mirror",
    "follow_body",
    "last_status",
    "raise_bounces",
    "refresh_status",
    "status",
]


def status(body: Object) -> Status:
    """Each garment's bake state, and what deserves a warning."""
    with space.object_mode():
        return _status.compute(given.character(body))


def follow_body(body: Object, garment: Object) -> None:
    """Give a garment the body's weights and shape keys, where it has none of its own, and put it on its rig."""
    character = given.character(body)
    given.garments(character, [garment])
    with space.object_mode():
        was_baked = Fingerprints(character).state(garment) == BAKED
        project(body, [garment])
        with stage.open_stage() as opened:
            Follower(character).give(opened, garment)
        (bake if was_baked else project)(body, [garment])


def apply_mirror(obj: Object) -> None:
    """Apply an object's Mirror modifiers, keeping its shape keys, so that each half fits by itself."""
    validate.layer(obj, "mirrored object")
    if not (names := [modifier.name for modifier in obj.modifiers if modifier.type == "MIRROR"]):
        raise DigiFitError('"{}" has no Mirror modifier.', obj.name)
    with space.object_mode(), stage.open_stage() as opened:
        realising.realise(opened, obj, names, replace=True)
    if (character := Character.find(obj)) and stored(obj).is_body:
        wardrobe.forget_atlas(character)


def raise_bounces(body: Object) -> None:
    """Give Cycles enough transparent bounces for the outfit, so that clipped layers do not render black."""
    cycles, wanted = bpy.context.scene.cycles, 2 * _status.bounces_needed(given.character(body).worn)
    cycles.transparent_max_bounces = max(cycles.transparent_max_bounces, wanted)


def last_status(outfit: Object) -> tuple[Status | None, bool]:
    """What `refresh_status` found, and whether it still holds. Cheap enough for a panel."""
    return _status.cached(outfit)


def refresh_status(character: Character) -> None:
    _status.refresh(character)

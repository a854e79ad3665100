"""Adding objects to a character."""

from collections.abc import Sequence

import bpy
from bpy.types import Object

from ... import limits
from ...blender import space
from ...blender.stage import open_stage
from ...errors import DigiFitError
from ...preview import upkeep
from ...store import state
from ...store.character import Character
from ...store.records import stored
from ..read import validate
from . import ordering


def _require_free(obj: Object, character: Character | None) -> None:
    other = Character.find(obj)
    if other and stored(obj).is_body:
        raise DigiFitError('"{}" is a body. Remove DigiFit from it first.', obj.name)
    if other and other.parts and not (character and other.outfit == character.outfit):
        raise DigiFitError('"{}" is a garment of "{}". Remove it there, or duplicate it.', obj.name, other.body.name)


def add_garments(body: Object, character: Character | None, garments: Sequence[Object], covers: bool | None) -> None:
    parts = character.parts if character else [body]
    if len({*garments, *(character.garments if character else ())}) > limits.MAX_GARMENTS:
        raise DigiFitError('"{}" would have over {} garments, the limit.', body.name, format(limits.MAX_GARMENTS, ","))
    for part in parts:
        validate.layer(part, "body")
    for garment in garments:
        validate.layer(garment, "garment")
        if garment in parts:
            raise DigiFitError('"{}" is the body, so it cannot also be a garment.', garment.name)
        if garment.type != "MESH" and covers:
            raise DigiFitError('"{}" is hair curves, which cover nothing. Add it with covers=False.', garment.name)
        _require_free(garment, character)
    with space.object_mode(), open_stage() as stage:
        plan = ordering.plan(stage, parts, character.garments if character else [], garments, covers)

    character = character or Character.create(body)
    members, in_view, worn = set(character.members), set(bpy.context.view_layer.objects), {}
    for garment in garments:
        if garment not in members:
            if not state.is_layer(garment):
                stored(garment).was_hidden = garment.hide_viewport, garment.hide_render
            stored(garment).looseness = plan.ranks[garment]
            shown = not (garment.hide_viewport or garment.hide_render)
            worn[garment] = shown and garment in in_view and garment.visible_get()
    character.add_garments(worn)
    for garment in garments:
        if stored(garment).covers != plan.covers[garment]:
            stored(garment).covers = plan.covers[garment]
    character.set_order(plan.order)


def add_parts(body: Object, character: Character | None, parts: Sequence[Object]) -> None:
    for obj in (body, *parts):
        validate.layer(obj, "body")
    new = [part for part in dict.fromkeys(parts) if part not in (character.parts if character else [body])]
    for part in new:
        if Character.find(part):
            raise DigiFitError('"{}" already belongs to a character. Remove it there first.', part.name)
        if sum(part.data == other.data for other in {body, *new, *(character.parts if character else ())}) > 1:
            raise DigiFitError('"{}" shares its mesh with another part of the body. Make it single-user.', part.name)
    if new:
        character = character or Character.create(body)
        for part in new:
            character.add_part(part)
        forget_atlas(character)


def forget_atlas(character: Character) -> None:
    """The next bake makes a new atlas, and with it every map."""
    for part in character.parts:
        stored(part).atlas = ""
    upkeep.tidy()

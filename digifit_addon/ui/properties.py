"""What the panel remembers for each scene."""

from typing import Protocol, cast

import bpy
from bpy.props import EnumProperty, IntProperty, PointerProperty
from bpy.types import (
    Context,
    Object,
)

from .. import services
from ..api import stored
from ..services import Character


def _can_be_head(_self: object, obj: Object) -> bool:
    return bool(obj.type == "MESH" and obj.name in bpy.context.scene.objects)


def _can_be_body(self: object, obj: Object) -> bool:
    return _can_be_head(self, obj) and not (services.is_layer(obj) and not stored(obj).is_body)


def _can_be_hair(_self: object, obj: Object) -> bool:
    return obj.type in {"MESH", "CURVES"} and not services.is_helper(obj)


class Picks(Protocol):
    """DigiFitScene as plain types."""

    body: Object | None
    slot: int
    made_on: Object | None
    hair: Object | None
    standard: Object | None
    hair_mode: str


def picks(context: Context) -> Picks:
    return cast(Picks, context.scene.digifit)  # type: ignore[attr-defined]


def body_of(context: Context) -> Object:
    """The picked body, for an operator whose poll has made sure of one."""
    return picks(context).body


def character_of(context: Context) -> Character | None:
    body = picks(context).body
    return services.character_of(body) if body else None


def active_garment(context: Context) -> Object | None:
    character = character_of(context)
    slot, members = picks(context).slot, character.members if character else []
    return next((obj for obj in members if stored(obj).slot == slot and not stored(obj).is_body), None)


def highlight(context: Context, garment: Object) -> None:
    """In the panel, and in the viewport too."""
    character = character_of(context)
    picks(context).slot = stored(garment).slot if character and garment in character.members else -1
    if context.mode != "OBJECT":
        return
    objects = context.view_layer.objects
    for obj in objects.selected[:]:
        obj.select_set(False)
    objects.active = garment if garment in objects.values() else None  # even if it is off, since undo goes by this
    if garment.visible_get():
        garment.select_set(True)


def _get_row(_self: object) -> int:
    garment = active_garment(bpy.context)
    return list(bpy.data.objects).index(garment) if garment else -1


def _set_row(_self: object, row: int) -> None:
    if 0 <= row < len(bpy.data.objects) and services.is_layer(bpy.data.objects[row]):
        highlight(bpy.context, bpy.data.objects[row])


class DigiFitScene(bpy.types.PropertyGroup):
    body: PointerProperty(name="Body", description="Pick the body to dress", type=bpy.types.Object, poll=_can_be_body)
    slot: IntProperty()  # of the highlighted garment
    row: IntProperty(name="Garment", get=_get_row, set=_set_row, options=set())
    made_on: PointerProperty(
        name="Made On",
        description="Pick the body that the garments were made on",
        type=bpy.types.Object,
        poll=_can_be_body,
    )
    hair: PointerProperty(name="Hair", description="Pick the hair to fit", type=bpy.types.Object, poll=_can_be_hair)
    standard: PointerProperty(
        name="Made On",
        description="Pick the standard head that the hair was made on",
        type=bpy.types.Object,
        poll=_can_be_head,
    )
    hair_mode: EnumProperty(
        name="Mode",
        description="Choose what gives way",
        items=[
            ("CONFORM", "Conform", "Make the hair follow the scalp and keep its style"),
            ("OFFSET", "Offset", "Only move the hair up or down with the hairline"),
            ("SCALP", "Scalp", "Move the hair, and give the scalp the standard's shape with a shape key"),
        ],
        options=set(),
    )


CLASSES = (DigiFitScene,)
POINTERS = (("Scene", "digifit", DigiFitScene),)

"""What the panel remembers for each scene."""

from typing import Any

import bpy
from bpy.props import EnumProperty, IntProperty, PointerProperty

from .. import api
from ..api import (
    Character,
)


def _can_be_head(_self: Any, obj: Any) -> bool:
    return bool(obj.type == "MESH" and obj.name in bpy.context.scene.objects)


def _can_be_body(self: Any, obj: Any) -> bool:
    return _can_be_head(self, obj) and not (api.is_layer(obj) and not obj.digifit.is_body)


def _can_be_hair(_self: Any, obj: Any) -> bool:
    return obj.type in {"MESH", "CURVES"} and not api.is_helper(obj)


def character_of(context: Any) -> Character | None:
    body = context.scene.digifit.body
    return api.character_of(body) if body else None


def active_garment(context: Any) -> Any:
    character = character_of(context)
    garments = character.garments if character else []
    return next((garment for garment in garments if garment.digifit.slot == context.scene.digifit.slot), None)


def _get_row(_self: Any) -> int:
    garment = active_garment(bpy.context)
    return list(bpy.data.objects).index(garment) if garment else -1


def _set_row(self: Any, row: int) -> None:
    if 0 <= row < len(bpy.data.objects) and api.is_layer(bpy.data.objects[row]):
        self.slot = bpy.data.objects[row].digifit.slot


class DigiFitScene(bpy.types.PropertyGroup):
    body: PointerProperty(name="Body", description="Pick the body to dress", type=bpy.types.Object, poll=_can_be_body)
    slot: IntProperty()  # of the highlighted garment
    row: IntProperty(name="Garment", get=_get_row, set=_set_row, options=set())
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

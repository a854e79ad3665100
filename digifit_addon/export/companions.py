"""What belongs to a character without being in its wardrobe: eyes, teeth, lashes, fitted hair."""

import re
from collections.abc import Iterator

import bpy
from bpy.types import LayerCollection, Object

from ..blender import stage
from ..hair import hair
from ..preview import modifiers, stand_ins
from ..store import state
from ..store.character import Character

APPLIED = " Applied"  # ends the names of applied copies and their collection
_EARLIER_COPY = re.compile(rf"{APPLIED}(\.\d+)?$|^{re.escape(stage.NAME)}")


def _rendered(layer: LayerCollection) -> Iterator[Object]:
    if not (layer.exclude or layer.collection.hide_render or _EARLIER_COPY.search(layer.name)):
        yield from (obj for obj in layer.collection.objects if not obj.hide_render)
        for child in layer.children:
            yield from _rendered(child)


def _carriers(obj: Object) -> list[Object]:
    """The objects that it moves with."""
    found = [obj.parent, modifiers.rig_of(obj)]
    found += [m.target for m in obj.modifiers if m.type == "SURFACE_DEFORM"]
    found += [c.target for c in obj.constraints if c.type == "CHILD_OF" and c.enabled]
    return [other.parent if stand_ins.KIND in other else other for other in found if other]


def of(character: Character) -> list[Object]:
    """Whatever renders and moves with its rig, its body or what it wears. Fitted hair comes last."""
    rigs = {*filter(None, map(modifiers.rig_of, character.parts))}
    own = {*character.parts, *character.worn, *rigs}
    widgets = {bone.custom_shape for rig in rigs for bone in rig.pose.bones}

    def belongs(obj: Object, seen: tuple[Object, ...] = ()) -> bool:
        if obj in own or obj in seen or state.is_layer(obj) or _EARLIER_COPY.search(obj.name):
            return obj in own
        return any(belongs(carrier, (*seen, obj)) for carrier in _carriers(obj))

    found = {
        obj
        for obj in _rendered(bpy.context.view_layer.layer_collection)
        if obj.type in ("MESH", "CURVES") and obj not in own | widgets and state.HELPER not in obj and belongs(obj)
    }
    return sorted(found, key=lambda obj: (hair.is_fitted(obj), obj.name))

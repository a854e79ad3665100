"""What deserves a warning, and the verbs that mend it."""

import bpy
from bpy.types import LayerCollection, Object

from ..blender import mirrors, space, stage
from ..errors import DigiFitError
from ..preview import materials, upkeep
from ..store import state
from ..store.character import Character
from ..store.records import stored
from ..wardrobe.bake.fingerprint import BAKED, MISSING, STALE, UNBAKED, Fingerprints
from ..wardrobe.garments import status as _status
from ..wardrobe.garments import wardrobe
from ..wardrobe.garments.follow import Follower
from ..wardrobe.garments.status import Status
from ..wardrobe.read import validate
from . import given
from .baking import bake, project

__all__ = [
    "BAKED",
    "MISSING",
    "STALE",
    "UNBAKED",
    "Status",
    "apply_mirror",
    "follow_body",
    "make_materials_local",
    "raise_bounces",
    "reveal",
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
    """Apply an object's Mirror modifiers, keeping its shape keys and their vertex groups."""
    validate.layer(obj, "mirrored object")
    if not any(modifier.type == "MIRROR" for modifier in obj.modifiers):
        raise DigiFitError('"{}" has no Mirror modifier.', obj.name)
    with space.object_mode(), stage.open_stage() as opened:
        mirrors.apply(opened, obj)
    _status.forget([obj])
    if (character := Character.find(obj)) and stored(obj).is_body:
        wardrobe.forget_atlas(character)


def raise_bounces(body: Object) -> None:
    """Give Cycles enough transparent bounces for the outfit, so that clipped layers do not render black."""
    cycles, wanted = bpy.context.scene.cycles, 2 * _status.bounces_needed(given.character(body).worn)
    cycles.transparent_max_bounces = max(cycles.transparent_max_bounces, wanted)


def reveal(garment: Object) -> None:
    """Undo whatever hides a worn garment in this view layer or in renders: its own switches, or its collection's."""
    given.listed([garment])
    root = bpy.context.view_layer.layer_collection
    if not (line := _line_to(garment, root)):
        root.collection.objects.link(garment)
    for layer in line[1:]:
        if layer.exclude or layer.hide_viewport:
            layer.exclude = layer.hide_viewport = False
        if layer.collection.hide_viewport or layer.collection.hide_render:
            layer.collection.hide_viewport = layer.collection.hide_render = False
    garment.hide_viewport = False
    bpy.context.view_layer.update()
    garment.hide_set(False)


def _line_to(obj: Object, layer: LayerCollection) -> list[LayerCollection]:
    if obj in layer.collection.objects.values():
        return [layer]
    return next(([layer, *line] for child in layer.children if (line := _line_to(obj, child))), [])


def make_materials_local(obj: Object) -> None:
    """Give an object its own copies of linked materials, which can then clip."""
    given.listed([obj])
    state.require_local(obj)
    for linked in {material for material in materials.of(obj) if not state.is_local(material)}:
        own = linked.copy().make_local()
        for slot in obj.material_slots:
            if slot.material == linked:
                slot.material = own
    upkeep.tidy()

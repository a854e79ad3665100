"""Connects stored data to the live preview. Safe to repeat: it changes only what is wrong."""

import bpy
import numpy as np
from bpy.types import Mesh, Object

from ..blender import arrays, builder, compat, drivers, shape_keys
from ..core import limits
from ..store import state
from ..store.character import Character, layer_key, worn_key
from ..store.records import OutfitRecord, stored
from . import materials, modifiers, stand_ins, visibility
from .nodes import fit

_BUILT_FROM = "digifit_rows"
# Scales a layer number into a shape key's range, 0 to 10. Blender 5.3 would ignore much smaller values.
_STEP = limits.MAX_GARMENTS // 10


def wire(character: Character) -> None:
    if state.is_local(character.outfit):
        layers = [obj for obj in character.members if state.is_local(obj)]
        garments = [g for g in character.members if not stored(g).is_body and g.users and character.is_projected(g)]
        garments.sort(key=lambda garment: stored(garment).slot)
        live = [obj for obj in layers if obj in garments or (stored(obj).is_body and character.is_projected(obj))]
        if live:
            _wire_outfit(character, garments)
        for obj in layers:
            if obj in live:
                _wire_projection(obj, character.settings, fit.BODY if stored(obj).is_body else garments.index(obj))
            else:
                modifiers.uninstall(obj)
        wire_layers(live)
        stand_ins.redirect(live)
    visibility.show(character)


def wire_layers(layers: list[Object]) -> None:
    vertex_parents = {obj.parent for obj in bpy.data.objects if obj.parent_type.startswith("VERTEX")}
    for obj in layers:
        for material in materials.of(obj):
            materials.patch(material)
        modifiers.install(obj, materials.blank_for(obj), vertex_parents)


def _row(character: Character, garment: Object) -> fit.Row:
    data = stored(garment)
    mask, normal_map = (data.mask, data.normal_map) if character.has_maps(garment) else (None, None)
    return fit.Row(mask, normal_map, data.gap_mm / 1e3, data.sag, tuple(data.bounds[:3]), tuple(data.bounds[3:]))


def _wire_outfit(character: Character, garments: list[Object]) -> None:
    outfit, settings = character.outfit, character.settings
    animation = settings.switches and getattr(settings.switches.data.shape_keys, "animation_data", None)
    if not (settings.nodes and animation and drivers.target_of(animation.drivers[0])[0] == outfit):
        # None yet, or those of the character that this one was duplicated from.
        settings.nodes = builder.new_group(fit.OUTFIT_GROUP)
        settings.switches = new_helper(f".{outfit.name} Switches", bpy.data.meshes.new(f".{outfit.name} Switches"))
    rows = [_row(character, garment) for garment in garments]
    built_from = repr([(row.mask and row.mask.get(state.HELPER), *row[2:]) for row in rows])
    if settings.nodes.get(_BUILT_FROM) != built_from:
        fit.build_outfit(settings.nodes, rows)
        settings.nodes[_BUILT_FROM] = built_from
    slots = repr([stored(garment).slot for garment in garments])
    if settings.switches.data.get(_BUILT_FROM) != slots:
        _drive_switches(settings.switches, outfit, garments)
        settings.switches.data[_BUILT_FROM] = slots


def _drive_switches(switches: Object, outfit: Object, garments: list[Object]) -> None:
    """A shape key for each value moves one vertex, which the outfit group reads.

    Drivers on the group itself would make Blender 5.3 run it on every frame, and drivers on
    vertices run in parallel on an array that may not have been copied yet.
    """
    count = max(len(garments), len(fit.SETTINGS))
    switches.data = arrays.new_mesh(switches.name, np.zeros((count, 3)))  # upkeep.tidy deletes the old one
    switches.data[state.HELPER] = True

    def drive(name: str, vertex: int, step: tuple[float, ...], expression: str, **keys: str) -> None:
        key = shape_keys.add(switches, name, np.outer(np.arange(count) == vertex, step))
        key.slider_max = 10
        drivers.drive(key, "value", outfit, expression, **{k: drivers.custom(v) for k, v in keys.items()})

    for vertex, name in enumerate(fit.SETTINGS):
        drive(name, vertex, (0, 1, 0), name, **{name: name})
    for vertex, garment in enumerate(garments):
        keys = {"worn": worn_key(garment), "layer": layer_key(garment)}
        drive(keys["worn"], vertex, (_STEP, 0, 0), f"worn * layer / {_STEP}", **keys)


def new_helper(name: str, mesh: Mesh) -> Object:
    """An object in no scene: Blender evaluates it for the modifiers that read it."""
    obj = bpy.data.objects.new(name, mesh)
    mesh[state.HELPER] = obj[state.HELPER] = obj.hide_viewport = obj.hide_render = True
    return obj


def _wire_projection(layer: Object, settings: OutfitRecord, place: int) -> None:
    obj, group = stored(layer).projection, settings.nodes
    modifier = obj.modifiers[0] if obj.modifiers else modifiers.add(obj, fit.OUTFIT_GROUP, group)
    if modifier.node_group != group:
        modifier.node_group = group
    compat.set_inputs(modifier, {"Switches": settings.switches, "Place": place, "Rigid": stored(layer).rigid})

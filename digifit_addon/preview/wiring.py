"""Connects stored data to the live preview. Safe to repeat: it changes only what is wrong."""

from collections.abc import Sequence

import bpy
import numpy as np
from bpy.types import Mesh, Object

from .. import limits
from ..blender import arrays, compat, drivers, shape_keys
from ..store import state
from ..store.character import Character, layer_key, worn_key
from ..store.digest import digest
from ..store.helpers import new_helper
from ..store.records import OutfitRecord, stored
from . import cache, materials, modifiers, morphing, pushing, stand_ins, visibility
from .nodes import fit, memory, seen
from .nodes.layer import SHRINK

_BUILT_FROM, _NUMBERS = "digifit_rows", "digifit_numbers"
# Scales a layer number into a shape key's range, 0 to 10. Blender 5.3 would ignore much smaller values.
_STEP = limits.MAX_GARMENTS // 10


def wire(character: Character) -> None:
    if state.is_local(character.outfit):
        layers = [obj for obj in character.members if state.is_local(obj)]
        garments = [g for g in character.members if not stored(g).is_body and g.users and character.is_projected(g)]
        garments.sort(key=lambda garment: stored(garment).slot)
        rows = {garment: row for row, garment in enumerate(garments, start=fit.BODY + 1)}
        live = [obj for obj in layers if obj in rows or (stored(obj).is_body and character.is_projected(obj))]
        if live:
            _wire_outfit(character, garments)
        for obj in set(layers) - set(live):
            modifiers.uninstall(obj)
        wire_layers(live)
        for obj in live:
            _wire_fit(obj, character.settings, rows.get(obj, fit.BODY))
            if obj in rows:
                pushing.wire(character, obj, rows[obj])
        stand_ins.redirect(live)
        if live:
            cache.wire(character)
    visibility.show(character)


def wire_layers(layers: list[Object]) -> None:
    vertex_parents = {obj.parent for obj in bpy.data.objects if obj.parent_type.startswith("VERTEX")}
    for obj in layers:
        for material in materials.of(obj):
            materials.patch(material)
        modifiers.install(obj, materials.blank_for(obj), vertex_parents)
        cage = stand_ins.of(obj, stand_ins.POSED) if modifiers.is_sculpted(obj) else None
        compat.set_inputs(modifiers.find(obj, SHRINK), {"Cage": cage})


def _row(character: Character, garment: Object) -> tuple[fit.Row, fit.Numbers]:
    data = stored(garment)
    numbers = fit.Numbers(data.vertices, rigid=data.rigid, pushed=pushing.has_loose_cloth(garment))
    if not character.has_maps(garment):
        return fit.Row(data.projection), numbers
    firmness = (1.0 if data.rigid else data.firmness) if data.drape_map else 0.0
    return fit.Row(data.projection, data.mask, data.normal_map, data.drape_map), numbers._replace(
        covers=True, firmness=firmness, gap=data.gap_mm / 1e3, low=data.bounds[:3], high=data.bounds[3:]
    )


def _body_row(character: Character) -> tuple[fit.Row, fit.Numbers]:
    if not character.parts or not character.is_projected(character.body):
        return fit.Row(None), fit.Numbers()
    vertices = max(stored(part).first_point + stored(part).vertices for part in character.parts)
    return fit.Row(stored(character.body).projection), fit.Numbers(vertices)


def _wire_outfit(character: Character, garments: list[Object]) -> None:
    outfit, settings = character.outfit, character.settings
    animation = settings.switches and getattr(settings.switches.data.shape_keys, "animation_data", None)
    if not (settings.nodes and animation and drivers.target_of(animation.drivers[0])[0] == outfit):
        # None yet, or those of the character that this one was duplicated from.
        settings.nodes = fit.new_outfit()
        settings.switches = new_helper(f".{outfit.name} Switches", bpy.data.meshes.new(f".{outfit.name} Switches"))
    rows, numbers = zip(_body_row(character), *(_row(character, garment) for garment in garments), strict=True)
    fit.set_rows(settings.nodes, rows)
    switches, slots = settings.switches, repr([*map(visibility.hidden_key, garments)])
    if switches.data.get(_BUILT_FROM) != slots:
        _drive_switches(switches, outfit, garments)
        switches.data[_BUILT_FROM] = slots
    bakes = [(stored(obj).projected, stored(obj).baked) for obj in (*character.parts, *garments)]
    write_numbers(switches.data, numbers, repr(bakes))
    if not switches.modifiers:
        modifiers.add(switches, fit.OUTFIT_GROUP, settings.nodes)
    if not modifiers.find(switches, seen.SEEN):
        modifiers.move(switches, modifiers.add(switches, seen.SEEN, seen.seen()), 0)


def write_numbers(mesh: Mesh, numbers: Sequence[fit.Numbers], bakes: str = "") -> None:
    if mesh.get(_NUMBERS) != (stamp := digest([*numbers, bakes])):
        spare = [fit.Numbers()] * (len(mesh.vertices) - len(numbers))
        for name, values in zip(fit.Numbers._fields, zip(*numbers, *spare, strict=True), strict=True):
            arrays.write(mesh, name, np.array(values, np.float32))
        arrays.write(mesh, memory.STAMP, np.random.default_rng(int(stamp, 16)).random(len(mesh.vertices)))
        mesh[_NUMBERS] = stamp
        mesh.update_tag()


def _drive_switches(switches: Object, outfit: Object, garments: list[Object]) -> None:
    """A shape key for each value moves one vertex, which the outfit group reads.

    Drivers on the group itself would make Blender 5.3 run it on every frame, and drivers on
    vertices run in parallel on an array that may not have been copied yet.
    """
    count = max(len(garments) + 1, len(fit.SETTINGS))
    points = np.zeros((count, 3))
    points[fit.BODY, 0] = 0.5  # always on, and under layer 1
    switches.data = arrays.new_mesh(switches.name, points)  # upkeep.tidy deletes the old one
    switches.data[state.HELPER] = True

    def drive(name: str, vertex: int, step: tuple[float, ...], expression: str, **keys: str) -> None:
        key = shape_keys.add(switches, name, np.outer(np.arange(count) == vertex, step))
        key.slider_max = 10
        drivers.drive(key, "value", outfit, expression, **{k: drivers.custom(v) for k, v in keys.items()})

    for vertex, name in enumerate(fit.SETTINGS):
        drive(name, vertex, (0, 1, 0), name, **{name: name})
    for vertex, garment in enumerate(garments, start=fit.BODY + 1):
        keys = {"worn": worn_key(garment), "layer": layer_key(garment), "hidden": visibility.hidden_key(garment)}
        drive(keys["worn"], vertex, (_STEP, 0, 0), f"worn * (layer + hidden / {seen.STEPS}) / {_STEP}", **keys)


def _wire_fit(layer: Object, settings: OutfitRecord, row: int) -> None:
    shrink = modifiers.find(layer, SHRINK)
    fitted = morphing.fit_for(layer, settings.switches, row, compat.get_input(shrink, "Fit"))
    compat.set_inputs(shrink, {"Fit": fitted, "Row": row})

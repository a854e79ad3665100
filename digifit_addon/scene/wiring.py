"""Connects stored data to the live preview. Safe to repeat: it changes only what is wrong."""

from typing import Any

import bpy

from ..nodes import builder, fit
from . import compat, drivers, materials, modifiers, stand_ins, state
from .character import Character, layer_key, worn_key

_BUILT_FROM = "digifit_rows"


def wire(character: Character) -> None:
    if state.is_local(character.outfit):
        layers = [obj for obj in character.members if state.is_local(obj)]
        garments = [g for g in character.members if not g.digifit.is_body and g.users and character.is_projected(g)]
        garments.sort(key=lambda garment: garment.digifit.slot)
        live = [obj for obj in layers if obj in garments or (obj.digifit.is_body and character.is_projected(obj))]
        group = _outfit_group(character, garments) if live else None
        for obj in layers:
            if obj in live:
                _wire_projection(obj, group, fit.BODY if obj.digifit.is_body else garments.index(obj))
                wire_layer(obj)
            else:
                modifiers.uninstall(obj)
        stand_ins.redirect(live)
    show(character)


def wire_layer(obj: Any) -> None:
    for material in materials.of(obj):
        materials.patch(material)
    modifiers.install(obj, materials.blank_for(obj))


def _row(character: Character, garment: Any) -> fit.Row:
    data = garment.digifit
    mask, normal_map = (data.mask, data.normal_map) if character.has_maps(garment) else (None, None)
    return fit.Row(mask, normal_map, data.gap_mm / 1e3, data.sag)


def _outfit_group(character: Character, garments: list[Any]) -> Any:
    outfit, group = character.outfit, character.settings.nodes
    curves = group.animation_data.drivers if group and group.animation_data else ()
    if not curves or drivers.target_of(curves[0])[0] != outfit:  # none yet, or that of a duplicate's original
        group = character.settings.nodes = builder.new_group(fit.OUTFIT_GROUP)
    rows = [_row(character, garment) for garment in garments]
    built_from = repr(
        [
            (g.digifit.slot, r.mask and r.mask.get(state.HELPER), r.gap, r.sag)
            for g, r in zip(garments, rows, strict=True)
        ]
    )
    if group.get(_BUILT_FROM) != built_from:
        fit.build_outfit(group, rows)
        for name in fit.SETTINGS:
            drivers.drive(group.nodes[name].outputs[0], "default_value", outfit, name, **{name: drivers.custom(name)})
        for garment, socket in zip(garments, group.nodes[fit.LAYERS_NODE].inputs[1:], strict=False):
            paths = {"worn": drivers.custom(worn_key(garment)), "layer": drivers.custom(layer_key(garment))}
            drivers.drive(socket, "default_value", outfit, "worn * layer", **paths)
        group[_BUILT_FROM] = built_from
    return group


def new_projection(name: str, mesh: Any) -> Any:
    """An object in no scene: Blender evaluates it for the modifiers that read it."""
    obj = bpy.data.objects.new(name, mesh)
    obj[state.HELPER] = obj.hide_viewport = obj.hide_render = True
    return obj


def _wire_projection(layer: Any, group: Any, place: int) -> None:
    obj = layer.digifit.projection
    modifier = obj.modifiers[0] if obj.modifiers else modifiers.add(obj, fit.OUTFIT_GROUP, group)
    if modifier.node_group != group:
        modifier.node_group = group
    compat.set_inputs(modifier, {"Place": place, "Rigid": layer.digifit.rigid})


def _is_ours(curve: Any) -> bool:
    return bool(curve and drivers.target_of(curve)[1].startswith('["worn_'))


def show(character: Character) -> None:
    """Make the garments' visibility follow the outfit.

    A driver on hide_render is free. One on hide_viewport keeps the garment in the viewport's
    dependency graph while it is off, so only keyframed garments get that one.
    """
    outfit = character.outfit
    animated = {curve.data_path for curve in compat.curves_of(outfit)}
    for garment in character.members:
        if garment.digifit.is_body or garment.library:
            continue
        path, off = drivers.custom(worn_key(garment)), not character.wears(garment)
        for field, driven in (("hide_render", True), ("hide_viewport", path in animated)):
            curve = drivers.find(garment, field)
            if curve and not _is_ours(curve):
                continue
            if driven and not (curve and drivers.target_of(curve) == (outfit, path)):
                drivers.drive(garment, field, outfit, "not worn", worn=path)
            elif curve and not driven:
                drivers.remove(garment, field)
            if getattr(garment, field) != off:
                setattr(garment, field, off)


def hold_keys(character: Character) -> None:
    """Layer numbers must jump from key to key: in between, two garments could share one."""
    for curve in compat.curves_of(character.outfit):
        if curve.data_path.startswith(('["worn_', '["layer_')):
            for key in curve.keyframe_points:
                key.interpolation = "CONSTANT"


def release_visibility(garment: Any) -> None:
    for field, hidden in zip(("hide_viewport", "hide_render"), garment.digifit.was_hidden, strict=True):
        if _is_ours(drivers.find(garment, field)):
            drivers.remove(garment, field)
        setattr(garment, field, hidden)

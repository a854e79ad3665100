"""Garments' visibility, which follows the outfit."""

import bpy
from bpy.types import FCurve, Object

from ..blender import compat, drivers
from ..store import state
from ..store.character import Character, worn_key
from ..store.records import stored


def _is_ours(curve: FCurve) -> bool:
    return bool(curve and drivers.target_of(curve)[1].startswith('["worn_'))


def _own_keys(garment: Object) -> dict[str, FCurve]:
    """The artist's keyframes on its visibility. They stay, overruled by our drivers until it is removed."""
    curves = (curve for curve in compat.curves_of(garment) if len(curve.keyframe_points) and not curve.mute)
    return {c.data_path: c for c in curves if c.data_path in {"hide_render", "hide_viewport"} and not c.driver}


def _take_over(outfit: Object, key: str, hidden: FCurve, group: str) -> None:
    for point in hidden.keyframe_points:
        outfit[key] = not point.co.y
        outfit.keyframe_insert(drivers.custom(key), frame=point.co.x, group=group)
    state.set_live(outfit, key, not hidden.evaluate(bpy.context.scene.frame_current))


def show(character: Character) -> None:
    """Make the garments' visibility follow the outfit.

    A driver on hide_render is free. One on hide_viewport keeps the garment in the viewport's
    dependency graph while it is off, so only keyframed garments get that one.
    """
    outfit = character.outfit
    animated = {curve.data_path for curve in compat.curves_of(outfit)}
    for garment in character.members:
        if stored(garment).is_body or garment.library:
            continue
        path, keyed = drivers.custom(worn_key(garment)), _own_keys(garment)
        if keyed and path not in animated and state.is_local(outfit) and not drivers.find(garment, "hide_render"):
            _take_over(outfit, worn_key(garment), keyed.get("hide_render") or keyed["hide_viewport"], garment.name)
            hold_keys(character)
        off = not character.wears(garment)
        for field, driven in (("hide_render", True), ("hide_viewport", path in animated or bool(keyed))):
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


def release_visibility(garment: Object) -> None:
    for field, hidden in zip(("hide_viewport", "hide_render"), stored(garment).was_hidden, strict=True):
        if _is_ours(drivers.find(garment, field)):
            drivers.remove(garment, field)
        setattr(garment, field, hidden)

"""Garments' visibility. It follows the outfit, and the fit leaves out a worn garment wherever the artist hides it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import groupby
from math import ceil, floor

import bpy
import numpy as np
from bpy.types import FCurve, LayerCollection, Object, Scene

from ..blender import compat, drivers
from ..store import state
from ..store.character import Character, worn_key
from ..store.records import stored
from .nodes.seen import IN_RENDERS, IN_VIEWPORT

_BY_OUTFIT = 4  # a further bit: its hide_viewport was set by the outfit, and not by the artist


def hidden_key(garment: Object) -> str:
    """The outfit object's property that says where the garment is hidden."""
    return f"hidden_{stored(garment).slot}"


def _is_ours(curve: FCurve) -> bool:
    return bool(curve and drivers.target_of(curve)[1].startswith('["worn_'))


def has_own_driver(obj: Object) -> bool:
    """Whether the artist drives its visibility, as with a switch on the rig."""
    curves = (drivers.find(obj, field) for field in ("hide_render", "hide_viewport"))
    return any(curve and not _is_ours(curve) for curve in curves)


def _own_keys(garment: Object) -> list[FCurve]:
    """The artist's keyframes on its visibility. They stay, overruled by our drivers until it is removed."""
    curves = [c for c in compat.curves_of(garment) if len(c.keyframe_points) and not (c.mute or c.driver)]
    return [c for c in curves if c.data_path == "hide_render"] or [c for c in curves if c.data_path == "hide_viewport"]


def _played(garment: Object, curve: FCurve) -> Iterator[tuple[float, float]]:
    """A curve's keyframes, at the frames where the scene reaches them."""
    data = garment.animation_data
    if curve.id_data == data.action:
        yield from ((point.co.x, point.co.y) for point in curve.keyframe_points)
    for strip in (strip for track in data.nla_tracks if not track.mute for strip in track.strips):
        if strip.action == curve.id_data and not strip.mute:
            start, span = strip.action_frame_start, strip.action_frame_end - strip.action_frame_start
            for frame in range(floor(strip.frame_start), ceil(strip.frame_end) + 1):
                along = np.clip((frame - strip.frame_start) / strip.scale, 0, span * strip.repeat)
                along -= span * max(ceil(along / span) - 1, 0)
                yield frame, curve.evaluate(start + (span - along if strip.use_reverse else along))


def _take_over(outfit: Object, garment: Object, curves: list[FCurve]) -> None:
    key, points = worn_key(garment), sorted({point for curve in curves for point in _played(garment, curve)})
    now = not points[0][1] if points else outfit[key]
    for hidden, ((frame, _), *_) in groupby(points, lambda point: bool(point[1])):
        outfit[key] = not hidden
        outfit.keyframe_insert(drivers.custom(key), frame=frame, group=garment.name)
        now = not hidden if frame <= bpy.context.scene.frame_current else now
    state.set_live(outfit, key, now)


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
            _take_over(outfit, garment, keyed)
            hold_keys(character)
        off = not character.wears(garment)
        bits = outfit.get(hidden_key(garment), _BY_OUTFIT)
        hidden = {"hide_render": off, "hide_viewport": off or (garment.hide_viewport and not bits & _BY_OUTFIT)}
        _set_hidden(outfit, garment, bits & ~_BY_OUTFIT | _BY_OUTFIT * bool(off or path in animated or keyed))
        for field, driven in (("hide_render", True), ("hide_viewport", path in animated or bool(keyed))):
            curve = drivers.find(garment, field)
            if curve and not _is_ours(curve):
                continue
            if driven and not (curve and drivers.target_of(curve) == (outfit, path)):
                drivers.drive(garment, field, outfit, "not worn", worn=path)
            elif curve and not driven:
                drivers.remove(garment, field)
            if getattr(garment, field) != hidden[field]:
                setattr(garment, field, hidden[field])
    note_hidden(character)


def _objects(layer: LayerCollection, hides: Callable[[LayerCollection], bool]) -> set[Object]:
    if hides(layer):
        return set()
    # Excluding a collection sets the switch of each one inside it, and those can be ticked again.
    own = set() if layer.exclude else set(layer.collection.objects)
    return own.union(*(_objects(child, hides) for child in layer.children))


def note_hidden(character: Character, scene: Scene | None = None) -> None:
    """Tell the fit where each garment is hidden. Where the whole character is, none counts: it may be instanced."""
    outfit, view_layer = character.outfit, bpy.context.view_layer
    roots = (layer.layer_collection for layer in (scene or bpy.context.scene).view_layers if layer.use)
    in_renders = set().union(*(_objects(root, lambda layer: layer.collection.hide_render) for root in roots))
    in_viewport = _objects(view_layer.layer_collection, lambda c: c.hide_viewport or c.collection.hide_viewport)
    found, everywhere = {}, IN_VIEWPORT | IN_RENDERS
    for obj in character.members:
        found[obj] = IN_VIEWPORT * (obj not in in_viewport or obj.hide_get()) | IN_RENDERS * (obj not in in_renders)
        if stored(obj).is_body or character.wears(obj):
            for field, bits in (("hide_viewport", IN_VIEWPORT), ("hide_render", IN_RENDERS)):
                found[obj] |= bits * (getattr(obj, field) and not _is_ours(drivers.find(obj, field)))
            everywhere &= found[obj]
    for garment, bits in found.items():
        if not stored(garment).is_body:
            _set_hidden(outfit, garment, bits & ~everywhere | outfit.get(hidden_key(garment), 0) & _BY_OUTFIT)


def _set_hidden(outfit: Object, garment: Object, bits: int) -> None:
    key = hidden_key(garment)  # a character that is linked from an older file lacks it
    if outfit.get(key) != bits and (state.is_local(outfit) or (key in outfit and not outfit.library)):
        if outfit.override_library:
            outfit.override_library.is_system_override = False
        state.set_live(outfit, key, bits)


def is_hidden(character: Character, garment: Object) -> bool:
    """Whether the viewport or renders lack it, although it is worn."""
    return bool(character.outfit.get(hidden_key(garment), 0) & (IN_VIEWPORT | IN_RENDERS)) and character.wears(garment)


def rendered(character: Character) -> list[Object]:
    """The worn garments that a render shows, innermost first. Check sees these, and exports hold them."""
    note_hidden(character)
    return [garment for garment in character.worn if not character.outfit.get(hidden_key(garment), 0) & IN_RENDERS]


@contextmanager
def as_rendered(character: Character) -> Iterator[None]:
    """While a stage is open: its copies get the fit of renders, not that of the viewport."""
    note_hidden(character)
    outfit = character.outfit
    before = {garment: bits for garment in character.garments if (bits := outfit.get(hidden_key(garment)))}
    for garment, bits in before.items():
        _set_hidden(outfit, garment, bits & ~IN_VIEWPORT | IN_VIEWPORT * bool(bits & IN_RENDERS))
    try:
        yield
    finally:
        for garment, bits in before.items():
            _set_hidden(outfit, garment, bits)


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

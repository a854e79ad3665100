"""Shape keys as arrays, evaluated as Blender does. `resting.key_values` takes the pose out of their values."""

from collections.abc import Mapping
from typing import cast

import bpy
import numpy as np
from bpy.types import Key, Object, ShapeKey

from ..geometry.mesh import Array
from . import arrays, drivers, vertex_groups


def blocks(obj: Object) -> list[ShapeKey]:
    keys = getattr(obj.data, "shape_keys", None)
    return list(keys.key_blocks) if keys else []


def sliders(obj: Object) -> list[ShapeKey]:
    """The keys that a value mixes in: not the basis, nor absolute keys, which play one after another."""
    return blocks(obj)[1:] if blocks(obj) and obj.data.shape_keys.use_relative else []


def points(key: ShapeKey) -> Array:
    return arrays.get(key.points, "co", 3)


def basis(obj: Object) -> Array:
    return points(blocks(obj)[0]) if blocks(obj) else arrays.positions(obj.data)


def deltas(obj: Object) -> dict[str, Array]:
    """How each key moves the points at a value of 1: from its relative key, within its vertex group."""
    found = {key.name: points(key) - points(key.relative_key) for key in sliders(obj)}
    if limited := [key for key in sliders(obj) if key.vertex_group in obj.vertex_groups]:
        weights = vertex_groups.read(obj)
        for key in limited:
            found[key.name] *= weights.column(key.vertex_group)[:, None]
    return found


def values(obj: Object) -> dict[str, float]:
    """How much of each key shows now: nothing of a muted one."""
    return {key.name: 0.0 if key.mute else key.value for key in sliders(obj)}


def mix(deltas: Mapping[str, Array], values: Mapping[str, float]) -> Array:
    """The move that these deltas make together."""
    return sum((delta * values[name] for name, delta in deltas.items() if values[name]), np.zeros(3, np.float32))


def flatten(obj: Object) -> None:
    """Make each key the basis plus its delta, which is all that a model file can hold. For copies only."""
    start, moves = basis(obj), deltas(obj)
    for key in sliders(obj):
        arrays.put(key.points, "co", start + moves[key.name])
        key.relative_key, key.vertex_group = blocks(obj)[0], ""


def add(obj: Object, name: str, delta: Array) -> ShapeKey:
    if not blocks(obj):
        obj.shape_key_add(name="Basis")
    key = obj.shape_key_add(name=name, from_mix=False)
    key.value = 0.0
    arrays.put(key.points, "co", basis(obj) + delta)
    return key


def tie(key: ShapeKey, source: ShapeKey) -> None:
    """Make a key show as much as another object's key does."""
    key.slider_min, key.slider_max = source.slider_min, source.slider_max
    key.value, key.mute = source.value, source.mute
    # Through the mesh: Blender reports an error on appending a garment that reads the keys directly.
    path = f'shape_keys.key_blocks["{bpy.utils.escape_identifier(source.name)}"]'
    mesh = cast(Key, source.id_data).user
    drivers.drive(key, "value", mesh, "value", value=f"{path}.value")
    drivers.drive(key, "mute", mesh, "mute", mute=f"{path}.mute")


def displace(obj: Object, offsets: Array) -> None:
    """Move the points in the mesh and in every key."""
    for key in blocks(obj):
        arrays.put(key.points, "co", points(key) + offsets)
    arrays.set_positions(obj.data, arrays.positions(obj.data) + offsets)
    obj.data.update_tag()


def drop_still(obj: Object) -> None:
    """Remove the keys that move nothing: a coat has no use for the expressions of the mesh that it was part of."""
    moves, needed = deltas(obj), {key.relative_key for key in sliders(obj)}
    for key in sliders(obj):
        if key not in needed and np.abs(moves[key.name]).max() < 1e-6:
            for field in ("value", "mute"):
                drivers.remove(obj.data.shape_keys, key.path_from_id(field))
            obj.shape_key_remove(key)
    if len(blocks(obj)) == 1:
        obj.shape_key_clear()

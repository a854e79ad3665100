"""Shape keys as arrays."""

from typing import cast

import bpy
from bpy.types import Key, Object, ShapeKey

from ..core.geometry import Array
from . import arrays, drivers


def blocks(obj: Object) -> list[ShapeKey]:
    keys = getattr(obj.data, "shape_keys", None)
    return list(keys.key_blocks) if keys else []


def points(key: ShapeKey) -> Array:
    return arrays.get(key.points, "co", 3)


def basis(obj: Object) -> Array:
    return points(blocks(obj)[0]) if blocks(obj) else arrays.positions(obj.data)


def deltas(obj: Object) -> dict[str, Array]:
    return {key.name: points(key) - points(key.relative_key) for key in blocks(obj)[1:]}


def add(obj: Object, name: str, delta: Array) -> ShapeKey:
    if not blocks(obj):
        obj.shape_key_add(name="Basis")
    key = obj.shape_key_add(name=name, from_mix=False)
    key.value = 0.0
    arrays.put(key.points, "co", basis(obj) + delta)
    return key


def match(key: ShapeKey, source: ShapeKey) -> None:
    key.slider_min, key.slider_max = source.slider_min, source.slider_max
    key.value, key.mute = source.value, source.mute


def tie(key: ShapeKey, source: ShapeKey) -> None:
    """Make a key's value follow another object's key."""
    match(key, source)
    # Through the mesh: Blender reports an error on appending a garment that reads the keys directly.
    path = f'shape_keys.key_blocks["{bpy.utils.escape_identifier(source.name)}"].value'
    drivers.drive(key, "value", cast(Key, source.id_data).user, "value", value=path)


def displace(obj: Object, offsets: Array) -> None:
    """Move the points in the mesh and in every key."""
    for key in blocks(obj):
        arrays.put(key.points, "co", points(key) + offsets)
    arrays.set_positions(obj.data, arrays.positions(obj.data) + offsets)
    obj.data.update_tag()

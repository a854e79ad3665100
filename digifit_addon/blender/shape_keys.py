"""Shape keys as arrays."""

from typing import Any

import bpy

from ..core.geometry import Array
from . import arrays, drivers


def blocks(obj: Any) -> list[Any]:
    keys = getattr(obj.data, "shape_keys", None)
    return list(keys.key_blocks) if keys else []


def points(key: Any) -> Array:
    return arrays.get(key.points, "co", 3)


def basis(obj: Any) -> Array:
    return points(blocks(obj)[0]) if blocks(obj) else arrays.positions(obj.data)


def deltas(obj: Any) -> dict[str, Array]:
    return {key.name: points(key) - points(key.relative_key) for key in blocks(obj)[1:]}


def add(obj: Any, name: str, delta: Array) -> Any:
    if not blocks(obj):
        obj.shape_key_add(name="Basis")
    key = obj.shape_key_add(name=name, from_mix=False)
    key.value = 0.0
    arrays.put(key.points, "co", basis(obj) + delta)
    return key


def match(key: Any, source: Any) -> None:
    key.slider_min, key.slider_max = source.slider_min, source.slider_max
    key.value, key.mute = source.value, source.mute


def tie(key: Any, source: Any) -> None:
    """Make a key's value follow another object's key."""
    match(key, source)
    # Through the mesh: Blender reports an error on appending a garment that reads the keys directly.
    path = f'shape_keys.key_blocks["{bpy.utils.escape_identifier(source.name)}"].value'
    drivers.drive(key, "value", source.id_data.user, "value", value=path)


def displace(obj: Any, offsets: Array) -> None:
    """Move the points in the mesh and in every key."""
    for key in blocks(obj):
        arrays.put(key.points, "co", points(key) + offsets)
    arrays.set_positions(obj.data, arrays.positions(obj.data) + offsets)
    obj.data.update_tag()

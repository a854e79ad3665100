"""Keyframed values that the artist has changed without keying them. Blender drops those when it evaluates anew."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, TypeAlias

import bpy
from bpy.types import ID

from . import compat

Values: TypeAlias = list[tuple[ID, str, object]]


def _animated() -> Iterator[ID]:
    data = bpy.data
    kinds = data.objects, data.shape_keys, data.armatures, data.meshes, data.lattices, data.curves, data.node_groups
    others = data.materials, data.worlds, data.lights, data.cameras, data.scenes
    for block in (block for kind in (*kinds, *others) for block in kind):
        yield from (b for b in (block, getattr(block, "node_tree", None)) if b and b.animation_data)


def _read(block: ID, path: str) -> object:
    value: Any = block.path_resolve(path)
    return value if isinstance(value, bool | int | float | str) else tuple(value)


def values() -> Values:
    """Every keyframed property in the file, as it is now."""
    found: Values = []
    for block in _animated():
        for path in {curve.data_path for curve in compat.curves_of(block) if not curve.driver}:
            with suppress(ValueError):  # the curve of a bone or key that is gone
                found.append((block, path, _read(block, path)))
    return found


def restore(values: Values) -> None:
    for block, path, value in values:
        with suppress(ValueError, ReferenceError):  # removed meanwhile
            if _read(block, path) != value:
                _write(block, path, value)


def settle(edited: ID) -> None:
    """Have Blender take in edits to this block's keyframes now, while the values can still be put back."""
    if edited.animation_data and edited.animation_data.action:
        moved = values()
        bpy.context.view_layer.update()
        restore(moved)


def _write(block: ID, path: str, value: object) -> None:
    if path.endswith('"]'):
        owner, _, name = path[:-2].rpartition('["')
        holder: Any = block.path_resolve(owner) if owner else block
        holder[bpy.utils.unescape_identifier(name)] = value
        block.update_tag()
    else:
        owner, _, name = path.rpartition(".")
        setattr(block.path_resolve(owner) if owner else block, name, value)

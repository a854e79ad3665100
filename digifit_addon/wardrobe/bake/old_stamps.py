"""Judges the stamps that the first two releases left on bakes, by their recipes. Those must never change."""

from collections.abc import Iterator, Mapping

import bpy
import numpy as np
from bpy.types import Modifier, Object

from ...blender import arrays, compat, shape_keys, space, vertex_groups
from ...geometry.mesh import Array
from ...preview import modifiers
from ...preview.nodes.hair import HAIR
from ...store import state
from ...store.character import Character
from ...store.digest import digest
from ...store.records import stored
from . import recipe
from .recipe import COSMETIC, DEFAULTS, rounded

_HAIR_INPUTS = "Offset", "Conform", "Binding", "Controls", "Points", "Head", "Head at Rest", "Head Points"
_BLENDERS = DEFAULTS, {name: not value for name, value in DEFAULTS.items()}  # they depended on which one baked


def format_of(stamp: str) -> int:
    return int(stamp.rpartition(":")[0] or 1)


class Judge:
    def __init__(self, character: Character, from_world: Array) -> None:
        self.character, self.from_world = character, from_world
        self._shapes: dict[tuple[Object, int, int], tuple[str, list[Object]]] = {}

    def holds(self, layer: Object, stamp: str, of_maps: bool) -> bool:
        if of_maps and format_of(stamp) == 1 and len([*recipe.opacity(layer)]) > 1:
            # 1.0 read see-through materials in its own way. Such maps hold if the projection did.
            return bool(stored(layer).projected.partition("/")[2])
        made = (self._digest(layer, format_of(stamp), blender, of_maps) for blender in range(len(_BLENDERS)))
        return stamp.rpartition(":")[2] in made

    def _digest(self, layer: Object, version: int, blender: int, of_maps: bool) -> str:
        parts, settings = self.character.parts, self.character.settings
        layout = [arrays.read(part.data, state.UV_MAP) for part in parts if state.UV_MAP in part.data.uv_layers]
        found = digest([version, stored(parts[0]).atlas, *layout, *(self._placed(p, version, blender) for p in parts)])
        if not stored(layer).is_body:
            found = digest([found, self._placed(layer, version, blender)])
        if of_maps:
            return digest([found, settings.resolution, rounded(settings.slope), *recipe.opacity(layer)])
        return found

    def _placed(self, obj: Object, version: int, blender: int, readers: tuple[Object, ...] = ()) -> str:
        if (key := (obj, version, blender)) not in self._shapes:
            read = recipe.Reading(obj, _BLENDERS[blender])
            self._shapes[key] = digest(_shape(obj, read.defaults) if version == 1 else read.basics()), read.targets
        (shape, targets), readers = self._shapes[key], (obj, *readers)
        place = None if state.HELPER in obj and not obj.parent else rounded(self.from_world @ space.rest_matrix(obj))
        return digest(
            [shape, place, *(self._placed(t, version, blender, readers) for t in targets if t not in readers)]
        )


def _geometry(obj: Object) -> Iterator[object]:
    yield arrays.positions(obj.data)
    if obj.type == "MESH":
        yield from (arrays.corner_vertices(obj.data), arrays.get(obj.data.polygons, "loop_start", dtype=np.int32))
        for key in shape_keys.blocks(obj)[1:]:
            if key.value and not key.mute:
                yield from (rounded(key.value), bool(key.vertex_group), shape_keys.points(key))


def _settings(modifier: Modifier, defaults: Mapping[str, bool]) -> Iterator[object]:
    yield modifier.type
    for prop in modifier.bl_rna.properties:
        if prop.is_readonly or prop.identifier.startswith(COSMETIC) or prop.type not in {"BOOLEAN", "INT", "FLOAT"}:
            continue
        value = getattr(modifier, prop.identifier)
        if (
            (value[:] != prop.default_array[:])
            if prop.is_array
            else (value != defaults.get(prop.identifier, prop.default))
        ):
            yield from (prop.identifier, rounded(value))
    names = _HAIR_INPUTS if modifiers.is_group(modifier, HAIR) else [s.name for s in compat.input_sockets(modifier)]
    for value in (compat.get_input(modifier, name) for name in names):
        if isinstance(value, int | float):
            yield rounded(value)
        elif isinstance(value, bpy.types.Object) and value.type == "MESH":
            yield from _geometry(value)


def _shape(obj: Object, defaults: Mapping[str, bool]) -> Iterator[object]:
    yield from _geometry(obj)
    for modifier in modifiers.artists(obj):
        if modifiers.shapes_rest(modifier):
            yield from _settings(modifier, defaults)
    if obj.type == "MESH" and (rig := modifiers.rig_of(obj)):
        weights = vertex_groups.read(obj)
        weights = weights.under([name for name in weights.names if name in rig.data.bones])
        yield rounded(np.bincount(weights.vertex, weights.value**2, weights.count if weights.names else 1))

"""Digests of everything a bake depends on, from stored data alone. Names play no part."""

from collections.abc import Iterator

import bpy
import numpy as np
from bpy.types import Modifier, Object
from numpy.typing import ArrayLike

from ..blender import arrays, compat, images, space, vertex_groups
from ..core.digest import digest
from ..core.geometry import Array
from ..preview import modifiers
from ..read import opacity
from ..store import state
from ..store.character import Character
from ..store.records import stored

UNBAKED, STALE, MISSING, BAKED = "UNBAKED", "STALE", "MISSING", "BAKED"
_COSMETIC = ("name", "show_", "is_", "use_pin", "use_apply_on_spline", "levels", "open_", "bake_", "simulation_")


def _rounded(values: ArrayLike) -> Array:
    return np.rint(np.nan_to_num(np.asarray(values, float)) * 1e4 + 0.123).astype(np.int64)


def _geometry(obj: Object) -> Iterator[object]:
    data = obj.data
    yield arrays.positions(data)
    if obj.type != "MESH":
        return
    yield arrays.corner_vertices(data)
    yield arrays.get(data.polygons, "loop_start", dtype=np.int32)
    for key in data.shape_keys.key_blocks[1:] if data.shape_keys else ():
        if key.value and not key.mute:
            yield from (_rounded(key.value), bool(key.vertex_group), arrays.get(key.points, "co", 3))


def _settings(modifier: Modifier) -> Iterator[object]:
    """Only those changed from their defaults, so that a new Blender's new options do not count."""
    yield modifier.type
    for prop in modifier.bl_rna.properties:
        if prop.is_readonly or prop.identifier.startswith(_COSMETIC) or prop.type not in {"BOOLEAN", "INT", "FLOAT"}:
            continue
        value = getattr(modifier, prop.identifier)
        if (value[:] != prop.default_array[:]) if prop.is_array else (value != prop.default):
            yield from (prop.identifier, _rounded(value))
    if modifier.type == "NODES" and modifier.node_group:
        for item in modifier.node_group.interface.items_tree:
            if getattr(item, "in_out", "") == "INPUT":
                value = compat.get_input(modifier, item.name)
                if isinstance(value, int | float):
                    yield _rounded(value)
                elif isinstance(value, bpy.types.Object) and value.type == "MESH":
                    yield from _geometry(value)


def _shape(obj: Object) -> Iterator[object]:
    yield from _geometry(obj)
    for modifier in filter(modifiers.shapes_rest, modifiers.artists(obj)):
        yield from _settings(modifier)
    if obj.type == "MESH" and (armature := modifiers.rig_of(obj)):
        weights = vertex_groups.read(obj).only(armature.data.bones.keys())
        named = any(name in armature.data.bones for name in obj.vertex_groups.keys())  # noqa: SIM118
        yield _rounded(np.bincount(weights.vertex, weights.value**2, weights.count) if named else np.zeros(1))


def _opacity(obj: Object) -> Iterator[object]:
    yield stored(obj).opacity
    if stored(obj).opacity != "AUTO":
        return
    for index, slot in enumerate(obj.material_slots):
        for source in opacity.sources(slot.material):
            yield index
            if "material_index" in obj.data.attributes:
                yield arrays.read(obj.data, "material_index")
            if not isinstance(source, opacity.Texture):
                yield _rounded(source)
                continue
            image = source.image
            yield source.alpha, source.inverted, image.is_dirty
            if image.source == "FILE" and images.is_present(image):
                yield image.packed_file.size if image.packed_file else images.file_of(image).stat().st_size
            if layer := opacity.uv_layer(obj.data, source):
                yield arrays.read(obj.data, layer.name)


class Fingerprints:
    """For one character as it is now. `shapes` keeps mesh digests by session_uid.

    `layout` is an atlas that the body is about to be given.
    """

    def __init__(
        self, character: Character, shapes: dict[int, str] | None = None, layout: list[Array] | None = None
    ) -> None:
        self.character, self.shapes = character, {} if shapes is None else shapes
        self.from_world = space.from_world(character.body, space.rest_matrix(character.body))
        atlas = digest(layout) if layout else stored(character.body).atlas
        meshes = [part.data for part in character.parts if state.UV_MAP in part.data.uv_layers]
        layout = layout or [arrays.read(mesh, state.UV_MAP) for mesh in meshes]
        self.body = digest([state.FORMAT, atlas, *layout, *map(self._placed, character.parts)])

    def _placed(self, obj: Object) -> str:
        if obj.session_uid not in self.shapes:
            self.shapes[obj.session_uid] = digest(_shape(obj))
        return digest([self.shapes[obj.session_uid], _rounded(self.from_world @ space.rest_matrix(obj))])

    def projection(self, layer: Object) -> str:
        return self.body if stored(layer).is_body else digest([self.body, self._placed(layer)])

    def maps(self, garment: Object) -> str:
        settings = self.character.settings
        return digest([self.projection(garment), settings.resolution, _rounded(settings.slope), *_opacity(garment)])

    def is_projected(self, layer: Object) -> bool:
        marked = layer.type != "MESH" or state.UV_MAP in layer.data.uv_layers
        return bool(marked and stored(layer).projection) and stored(layer).projected == self.projection(layer)

    def state(self, garment: Object) -> str:
        data = stored(garment)
        if not data.projected or (data.covers and not data.baked):
            return UNBAKED
        if data.covers and not (images.is_present(data.mask) and images.is_present(data.normal_map)):
            return MISSING
        current = self.is_projected(garment) and (not data.covers or data.baked == self.maps(garment))
        return BAKED if current else STALE

"""Digests of everything a bake depends on. Each says which format made it, and is checked by that format's recipe."""

from typing import TypeAlias

from bpy.types import Object

from ...blender import arrays, images, space
from ...geometry.mesh import Array
from ...preview.nodes.layer import OUTSIDE_GROUP
from ...store import state
from ...store.character import Character
from ...store.digest import digest
from ...store.records import stored
from . import recipe, recipe_1
from .recipe_1 import rounded

UNBAKED, STALE, MISSING, BAKED = "UNBAKED", "STALE", "MISSING", "BAKED"
BAKE_FORMAT = 2
_RECIPES = {1: recipe_1, 2: recipe}

Shapes: TypeAlias = dict[int, dict[int, str]]  # digests of objects, by session_uid and format


def _format_of(stamp: str) -> int:
    return int(stamp.rpartition(":")[0] or 1)


def bake_format(layer: Object) -> int:
    """The format that a layer's projection and maps are in. Migration leaves it: only a bake raises it."""
    stamps = filter(None, (stored(layer).projected, stored(layer).baked))
    return min(map(_format_of, stamps), default=BAKE_FORMAT)


def format_needed(character: Character, layer: Object) -> int:
    """The oldest format whose bake holds the data for the features that this layer uses."""
    data = stored(layer)
    if data.is_body or not data.covers:
        return 1
    # An outside part lies on the tops of the others, which format 1 lacks.
    outside = any(OUTSIDE_GROUP in getattr(other, "vertex_groups", ()) for other in character.members if other != layer)
    return 2 if data.firmness or outside else 1


def lacks_data(character: Character, layer: Object) -> bool:
    return bake_format(layer) < BAKE_FORMAT and bake_format(layer) < format_needed(character, layer)


class Fingerprints:
    """For one character as it is now. `layout` is an atlas that the body is about to be given."""

    def __init__(self, character: Character, shapes: Shapes | None = None, layout: list[Array] | None = None) -> None:
        self.character, self.shapes = character, {} if shapes is None else shapes
        self.from_world = space.from_world(character.body, space.rest_matrix(character.body))
        self._atlas = digest(layout) if layout else stored(character.body).atlas
        meshes = [part.data for part in character.parts if state.UV_MAP in part.data.uv_layers]
        self._layout = layout or [arrays.read(mesh, state.UV_MAP) for mesh in meshes]
        self._bodies: dict[int, str] = {}

    def _placed(self, obj: Object, version: int, readers: tuple[Object, ...] = ()) -> str:
        known = self.shapes.setdefault(obj.session_uid, {})
        if version not in known:
            known[version] = digest(_RECIPES[version].shape(obj))
        nowhere = state.HELPER in obj and not obj.parent  # such as hair's binding
        place = None if nowhere else rounded(self.from_world @ space.rest_matrix(obj))
        targets = (target for target in _RECIPES[version].targets(obj) if target not in (obj, *readers))
        return digest([known[version], place, *(self._placed(t, version, (obj, *readers)) for t in targets)])

    def _projection(self, layer: Object, version: int) -> str:
        if version not in self._bodies:
            parts = (self._placed(part, version) for part in self.character.parts)
            self._bodies[version] = digest([version, self._atlas, *self._layout, *parts])
        body = self._bodies[version]
        return body if stored(layer).is_body else digest([body, self._placed(layer, version)])

    def projection(self, layer: Object, version: int = BAKE_FORMAT) -> str:
        return _stamp(version, self._projection(layer, version))

    def maps(self, garment: Object, version: int = BAKE_FORMAT) -> str:
        settings, opacity = self.character.settings, _RECIPES[version].opacity(garment)
        items = [self._projection(garment, version), settings.resolution, rounded(settings.slope), *opacity]
        return _stamp(version, digest(items))

    def _usable(self, layer: Object, stamp: str) -> bool:
        version = _format_of(stamp)
        return version == BAKE_FORMAT or (version < BAKE_FORMAT and format_needed(self.character, layer) <= version)

    def is_projected(self, layer: Object) -> bool:
        marked, stamp = layer.type != "MESH" or state.UV_MAP in layer.data.uv_layers, stored(layer).projected
        if not (marked and stored(layer).projection and self._usable(layer, stamp)):
            return False
        return stamp == self.projection(layer, _format_of(stamp))

    def state(self, garment: Object) -> str:
        data = stored(garment)
        if not data.projected or (data.covers and not data.baked):
            return UNBAKED
        maps = (data.mask, data.normal_map, data.drape_map)[: 3 if _format_of(data.baked) > 1 else 2]
        if data.covers and not all(map(images.is_present, maps)):
            return MISSING
        if not self.is_projected(garment) or (data.covers and not self._usable(garment, data.baked)):
            return STALE
        return BAKED if not data.covers or data.baked == self.maps(garment, _format_of(data.baked)) else STALE


def _stamp(version: int, digested: str) -> str:
    return digested if version == 1 else f"{version}:{digested}"

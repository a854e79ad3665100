"""What belongs to a character without being in its wardrobe: eyes, teeth, lashes, fitted hair."""

import re
from collections.abc import Iterator

import bpy
import numpy as np
from bpy.types import LayerCollection, Object

from ..blender import arrays, space, stage
from ..errors import DigiFitError
from ..geometry.mesh import Array, area_vectors, extent, join, length, transform
from ..preview import modifiers, stand_ins
from ..store import state
from ..store.character import Character
from ..wardrobe.hair import hair

APPLIED = " Applied"  # ends the names of applied copies and their collection
_EARLIER_COPY = re.compile(rf"{APPLIED}(\.\d+)?$|^{re.escape(stage.NAME)}")
# Shares of the body's area or height. Eyes and teeth are not large, and all the hair on a head is no pile.
_LARGE, _NEAR, _PILE = 0.025, 0.02, 0.12


def _rendered(layer: LayerCollection) -> Iterator[Object]:
    if not (layer.exclude or layer.collection.hide_render or _EARLIER_COPY.search(layer.name)):
        yield from (obj for obj in layer.collection.objects if not obj.hide_render)
        for child in layer.children:
            yield from _rendered(child)


def _carriers(obj: Object) -> list[Object]:
    """The objects that it moves with."""
    found = [obj.parent, modifiers.rig_of(obj)]
    found += [m.target for m in obj.modifiers if m.type == "SURFACE_DEFORM"]
    found += [c.target for c in obj.constraints if c.type == "CHILD_OF" and c.enabled]
    return [other.parent if stand_ins.KIND in other else other for other in found if other]


def of(character: Character) -> list[Object]:
    return with_warnings(character)[0]


def with_warnings(character: Character) -> tuple[list[Object], list[DigiFitError]]:
    """Fitted hair comes last. The warning names what was taken for spare clothes."""
    found = _riders(character)
    if not (spare := _spare(character, [obj for obj in found if obj.type == "MESH" and not hair.is_fitted(obj)])):
        return found, []
    names = ", ".join(obj.name for obj in spare)
    warning = DigiFitError("These were left out, since they overlap and are not in the wardrobe: {}.", names)
    return [obj for obj in found if obj not in spare], [warning]


def _surface(obj: Object) -> tuple[Array, Array]:
    return transform(space.rest_matrix(obj), arrays.positions(obj.data)), arrays.triangles(obj.data)


def _spare(character: Character, meshes: list[Object]) -> list[Object]:
    """In a file where clothes that were never added lie piled on the body, those that share skin with another."""
    points, triangles = join([*map(_surface, character.parts)])
    areas = length(area_vectors(points, triangles))
    large = [obj for obj in meshes if length(area_vectors(*_surface(obj))).sum() > _LARGE * areas.sum()]
    if len(large) < 2:
        return []
    evenly = np.searchsorted(np.cumsum(areas), np.linspace(0, areas.sum(), 1000, endpoint=False))
    skin, near = points[triangles[evenly]].mean(1), []
    with stage.open_stage() as scratch:
        for obj in (*large, *(garment for garment in character.worn if garment.type == "MESH")):
            with scratch.target(*_surface(obj)) as cloth:
                near.append(cloth.distance(skin) < _NEAR * extent(points))
    if (np.sum(near[: len(large)], 0) > 1).mean() < _PILE:
        return []
    shared = np.sum(near, 0) > 1
    return [obj for obj, own in zip(large, near, strict=False) if (own & shared).sum() > 0.3 * own.sum()]


def _riders(character: Character) -> list[Object]:
    """Whatever renders and moves with its rig, its body or what it wears."""
    rigs = {*filter(None, map(modifiers.rig_of, character.parts))}
    own = {*character.parts, *character.worn, *rigs}
    widgets = {bone.custom_shape for rig in rigs for bone in rig.pose.bones}

    def belongs(obj: Object, seen: tuple[Object, ...] = ()) -> bool:
        if obj in own or obj in seen or state.is_layer(obj) or _EARLIER_COPY.search(obj.name):
            return obj in own
        return any(belongs(carrier, (*seen, obj)) for carrier in _carriers(obj))

    found = {
        obj
        for obj in _rendered(bpy.context.view_layer.layer_collection)
        if obj.type in ("MESH", "CURVES") and obj not in own | widgets and state.HELPER not in obj and belongs(obj)
    }
    return sorted(found, key=lambda obj: (hair.is_fitted(obj), obj.name))

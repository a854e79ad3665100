"""Adding objects to a character."""

from collections.abc import Sequence

import bpy
import numpy as np
from bpy.types import Object

from ..bake import projection
from ..blender import space
from ..blender.stage import open_stage
from ..core import limits
from ..core.errors import DigiFitError
from ..core.geometry import Array, dot, vertex_normals
from ..hair import hair
from ..preview import materials, upkeep
from ..read import opacity, validate
from ..read.reading import Reader, Rest, nearest_to_body
from ..store import state
from ..store.character import Character
from ..store.records import stored

# Added to a garment's height over the skin to give its first place: bottoms, tops, hair, then hats.
_TOP, _HAIR, _HEADWEAR = 1.0, 2.0, 3.0


def _require_free(obj: Object, character: Character | None) -> None:
    other = Character.find(obj)
    if other and stored(obj).is_body:
        raise DigiFitError('"{}" is a body. Remove DigiFit from it first.', obj.name)
    if other and other.parts and not (character and other.outfit == character.outfit):
        raise DigiFitError('"{}" is a garment of "{}". Remove it there, or duplicate it.', obj.name, other.body.name)


def _looseness(rest: Rest, near: Array, away: Array, points: Array, normals: Array, up: Array, covers: bool) -> float:
    heights = points @ up
    low, high = (np.percentile(rest.points @ up, (0, 100)) - heights.min()) / max(np.ptp(heights), 1e-6)
    kind = _HAIR if not covers else _HEADWEAR if low > 0.84 else _TOP if high > 0.72 else 0
    return float(np.median(dot(away, normals[near]))) + kind


def _is_hair(rest: Rest, body: Array, up: Array) -> bool:
    """Curves, fitted hair, or see-through cards that reach the crown."""
    obj = rest.obj
    if obj.type != "MESH" or hair.is_fitted(obj):
        return True
    sources = (source for material in materials.of(obj) for source in opacity.sources(material))
    return bool((rest.points @ up).max() > (body @ up).max() - 0.02) and any(
        isinstance(s, opacity.Texture) for s in sources
    )


def add_garments(body: Object, character: Character | None, garments: Sequence[Object], covers: bool | None) -> None:
    parts = character.parts if character else [body]
    if len({*garments, *(character.garments if character else ())}) > limits.MAX_GARMENTS:
        raise DigiFitError('"{}" would have over {} garments, the limit.', body.name, format(limits.MAX_GARMENTS, ","))
    for part in parts:
        validate.layer(part, "body")
    for garment in garments:
        validate.layer(garment, "garment")
        if garment in parts:
            raise DigiFitError('"{}" is the body, so it cannot also be a garment.', garment.name)
        if garment.type != "MESH" and covers:
            raise DigiFitError('"{}" is hair curves, which cover nothing. Add it with Covers off.', garment.name)
        _require_free(garment, character)
    covering = {}
    with space.object_mode(), open_stage() as stage:
        reader = Reader(stage, parts[0])
        points, triangles = projection.joined([reader.read(part, as_body=True) for part in parts])
        normals, looseness = vertex_normals(points, triangles), []
        for garment in garments:
            rest = reader.read(garment)
            near, away = nearest_to_body(rest, points, body.name)
            covering[garment] = not _is_hair(rest, points, reader.up) if covers is None else bool(covers)
            looseness.append(_looseness(rest, near, away, points, normals, reader.up, covering[garment]))

    character = character or Character.create(body)
    for garment, loose in zip(garments, looseness, strict=True):
        if garment not in character.members:
            if not state.is_layer(garment):
                stored(garment).was_hidden = garment.hide_viewport, garment.hide_render
            stored(garment).looseness = loose
            shown = not (garment.hide_viewport or garment.hide_render)
            character.add_garment(
                garment, shown and garment.name in bpy.context.view_layer.objects and garment.visible_get()
            )
        if stored(garment).covers != covering[garment]:
            stored(garment).covers = covering[garment]


def add_parts(body: Object, character: Character | None, parts: Sequence[Object]) -> None:
    for obj in (body, *parts):
        validate.layer(obj, "body")
    new = [part for part in dict.fromkeys(parts) if part not in (character.parts if character else [body])]
    for part in new:
        if Character.find(part):
            raise DigiFitError('"{}" already belongs to a character. Remove it there first.', part.name)
        if sum(part.data == other.data for other in {body, *new, *(character.parts if character else ())}) > 1:
            raise DigiFitError('"{}" shares its mesh with another part of the body. Make it single-user.', part.name)
    if new:
        character = character or Character.create(body)
        for part in new:
            character.add_part(part)
        forget_atlas(character)


def forget_atlas(character: Character) -> None:
    """The next bake makes a new atlas, and with it every map."""
    for part in character.parts:
        stored(part).atlas = ""
    upkeep.tidy()

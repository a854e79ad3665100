"""The last step of a bake: projections and maps, stored on the artist's objects."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from bpy.types import Image, Object

from ...blender import arrays
from ...engine.bake.maps import Maps
from ...engine.bake.record import Bake
from ...geometry.mesh import Array, rounded, unit
from ...preview import modifiers, upkeep
from ...store import bakes, marks, state
from ...store.character import Character, all_layers
from ...store.digest import digest
from ...store.records import stored
from ..garments import heels
from ..read.reading import Rest
from .fingerprint import BAKED, Fingerprints


class Baked(NamedTuple):
    objects: Sequence[Rest]  # a garment, or the body's parts
    bake: Bake


def kept_maps() -> dict[str, Maps]:
    """Every garment's maps in the open file, by fingerprint."""
    return {stored(layer).baked: maps for layer in all_layers() if (maps := bakes.maps_of(layer))}


def reuse_maps(character: Character, garments: Sequence[Object], kept: dict[str, Maps]) -> None:
    """Give projected garments the maps that another file holds for just such a garment and body."""
    prints = Fingerprints(character)
    for garment in garments:
        if prints.is_projected(garment) and prints.state(garment) != BAKED and prints.maps(garment) in kept:
            maps = kept[prints.maps(garment)]
            _give_maps(garment, bakes.new_images(maps), maps, prints)
    upkeep.tidy()


def _give_maps(garment: Object, images: Sequence[Image], maps: Maps, prints: Fingerprints) -> None:
    data = stored(garment)
    data.mask, data.normal_map, data.drape_map = images
    data.bounds, data.baked = maps.bounds, prints.maps(garment)


def _mark(rest: Rest, bake: Bake) -> None:
    """What a projection leaves on the garment itself: the body's UVs, and its normals as colours."""
    mesh, count = rest.obj.data, len(rest.obj.data.vertices)
    rows = rest.own_rows()
    normals = unit(bake.projection.skin_normals[rows] @ rest.matrix[:3, :3])
    marks.write_uv(mesh, rounded(bake.projection.uv[rows], 16)[arrays.corner_vertices(mesh)])
    arrays.write(mesh, state.NORMAL_ATTRIBUTE, np.c_[rounded(normals, 8) * 0.5 + 0.5, np.ones(count)])


def write(character: Character, layout: Sequence[Array] | None, done: Sequence[Baked]) -> None:
    # New data first: if any of it cannot be made, the old bake is still in place.
    try:
        holders = [bakes.new_holder(bake, objects[0].matrix) for objects, bake in done]
        images = [bakes.new_images(bake.maps) if bake.maps else [] for _, bake in done]

        if layout:
            for part, uv in zip(character.parts, layout, strict=True):
                marks.write_uv(part.data, uv, bool(modifiers.mirroring(part)))
                stored(part).atlas = digest(layout)
        prints = Fingerprints(character)
        for (objects, bake), holder, its_images in zip(done, holders, images, strict=True):
            first = 0
            for rest in objects:
                data = stored(rest.obj)
                if not data.is_body:
                    if rest.obj.type == "MESH":
                        _mark(rest, bake)
                    if data.atlas != stored(character.body).atlas:
                        upkeep.forget_maps(rest.obj)
                    data.atlas, data.misfit = stored(character.body).atlas, bake.misfit
                data.projection, data.first_point, data.vertices = holder, first, rest.count
                data.mirrored = bool(rest.mirrored)
                data.version, data.projected = state.FORMAT, prints.projection(rest.obj)
                first += len(rest.points)
            if bake.maps:
                _give_maps(objects[0].obj, its_images, bake.maps, prints)
        if garments := [(rest.obj, rest.points) for (rest, *_), _ in done if not stored(rest.obj).is_body]:
            heels.after_bake(character, garments)
    finally:
        upkeep.tidy()

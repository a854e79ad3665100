"""The last step of a bake: projections and maps, stored on the artist's objects."""

from collections.abc import Sequence

from bpy.types import Image, Object

from ...blender import images
from ...engine.bake.maps import Maps
from ...geometry.mesh import Array, unit
from ...preview import pushing, upkeep
from ...preview.helpers import new_helper
from ...store import marks, state
from ...store.character import Character, all_layers
from ...store.digest import digest
from ...store.records import stored
from . import marking
from .fingerprint import BAKED, Fingerprints
from .projection import Projection

_Packed = tuple[Image, Image, Image, Sequence[float]]


def kept_maps() -> dict[str, Maps]:
    """Every garment's maps in the open file, by fingerprint."""
    return {
        data.baked: Maps(mask, normal, drape, tuple(data.bounds))
        for data in map(stored, all_layers())
        if all(map(images.is_present, held := (data.mask, data.normal_map, data.drape_map)))
        for mask, normal, drape in [map(images.contents, held)]
    }


def reuse_maps(character: Character, garments: Sequence[Object], kept: dict[str, Maps]) -> None:
    """Give projected garments the maps that another file holds for just such a garment and body."""
    prints = Fingerprints(character)
    for garment in garments:
        if prints.is_projected(garment) and prints.state(garment) != BAKED and prints.maps(garment) in kept:
            _give_maps(garment, _pack(kept[prints.maps(garment)]), prints)
    upkeep.tidy()


def _pack(maps: Maps) -> _Packed:
    return _image(maps.mask), _image(maps.normal), _image(maps.drape), maps.bounds


def _image(png: bytes) -> Image:
    image = images.pack(state.UNNAMED, png)
    image[state.HELPER] = True
    return image


def _give_maps(garment: Object, packed: _Packed, prints: Fingerprints) -> None:
    data = stored(garment)
    data.mask, data.normal_map, data.drape_map, data.bounds = packed
    data.baked = prints.maps(garment)


def write(
    character: Character, layout: Sequence[Array] | None, projections: list[Projection], drawn: dict[Object, Maps]
) -> None:
    # New data first: if any of it cannot be made, the old bake is still in place.
    try:
        holders = [new_helper(state.UNNAMED, projected.to_mesh(state.UNNAMED)) for projected in projections]
        for projected, holder in zip(projections, holders, strict=True):
            if projected.proxy:
                holder[pushing.PROXY] = projected.proxy.to_mesh()
            if projected.rises:
                projected.rises.store(holder)
        packed = {garment: _pack(maps) for garment, maps in drawn.items()}

        if layout:
            for part, uv in zip(character.parts, layout, strict=True):
                marks.write_uv(part.data, uv)
                stored(part).atlas = digest(layout)
        prints = Fingerprints(character)
        for projected, holder in zip(projections, holders, strict=True):
            first = 0
            for rest in projected.rests:
                data = stored(rest.obj)
                if not data.is_body:
                    if rest.obj.type == "MESH":
                        normals = unit(projected.normals[: rest.count] @ rest.matrix[:3, :3])
                        marking.mark(rest.obj.data, projected.on_points["uv"], normals)
                    if data.atlas != stored(character.body).atlas:
                        upkeep.forget_maps(rest.obj)
                    data.atlas, data.misfit = stored(character.body).atlas, projected.misfit
                data.projection, data.first_point, data.vertices = holder, first, rest.count
                data.version, data.sag, data.projected = state.FORMAT, projected.sag, prints.projection(rest.obj)
                first += len(rest.points)
        for garment, pair in packed.items():
            _give_maps(garment, pair, prints)
    finally:
        upkeep.tidy()

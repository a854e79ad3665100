"""Black-and-white masks for tools that delete faces, such as Modular Avatar's Mesh Cutter. Black is hidden.

Such tools read the first UV map, one mask to a material, and by default delete a face if any of its vertices is
black. So a vertex is black only if every face round it is hidden.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from bpy.types import Object

from ..blender import arrays, images, vertex_groups
from ..blender.stage import Stage
from ..engine.bake import maps
from ..geometry import raster
from ..geometry.mesh import Array, twins
from ..preview.nodes.layer import HIDE_GROUP, KEEP_GROUP, OUTSIDE_GROUP
from ..store import state
from ..store.character import Character
from ..store.records import stored
from .copies import as_baked

_AROUND = np.array([(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1)])  # however a tool rounds or filters


class PlainMask(NamedTuple):
    obj: Object
    material: str
    tile: tuple[int, int]  # the UDIM tile of most of its faces. The mask repeats, as a texture does
    pixels: Array  # bytes (size, size, 1), bottom row first


@dataclass
class _Sheet:
    """The triangles of one material."""

    vertices: Array  # (T, 3)
    uv: Array  # (T, 3, 2)
    size: int

    @cached_property
    def tiles(self) -> Array:
        return np.floor(self.uv.mean(1)).astype(int)

    @cached_property
    def _inside(self) -> tuple[Array, Array]:
        """Texels and their triangles. A texel occurs once for each place that uses it."""
        texels, triangles = zip(*raster.scan(self.uv - self.tiles[:, None], self.size), strict=True)
        return np.concatenate(texels), np.concatenate(triangles)

    @cached_property
    def _at_corners(self) -> Array:
        x, y = np.moveaxis((np.floor(self.uv * self.size).astype(int)[:, :, None] + _AROUND) % self.size, -1, 0)
        return y * self.size + x

    def draw(self, black: Array) -> Array:
        """From a flag for each vertex. White wins where UVs overlap."""
        (texels, triangles), black = self._inside, black[self.vertices]
        pixels = np.full(self.size**2, 255, np.uint8)
        pixels[texels[black.all(1)[triangles]]] = pixels[self._at_corners[black]] = 0
        pixels[texels[~black.any(1)[triangles]]] = pixels[self._at_corners[~black]] = 255
        return pixels.reshape(self.size, self.size, 1)


class _Masked:
    """A mesh that garments may hide."""

    def __init__(self, obj: Object, baked: Object, size: int) -> None:
        mesh, data, self.obj = baked.data, stored(obj), obj
        self.atlas_uv = arrays.read(data.projection.data, "uv")[data.first_point :][: data.vertices]
        painted = vertex_groups.read(baked).under([HIDE_GROUP, KEEP_GROUP, OUTSIDE_GROUP]).dense()
        self.hide, self.keep = painted[:, 0] >= 0.5, painted[:, 1:].any(1)
        self.twin = twins(arrays.positions(mesh))
        self.corners = self.twin[arrays.corner_vertices(mesh)]
        self.face = np.repeat(np.arange(len(mesh.polygons)), arrays.get(mesh.polygons, "loop_total", dtype=np.int32))
        self.sheets: dict[int, _Sheet] = {}
        if name := next((layer.name for layer in mesh.uv_layers if layer.name != state.UV_MAP), ""):
            loops, uv = arrays.triangle_corners(mesh), np.nan_to_num(arrays.read(mesh, name))
            slots = arrays.get(mesh.loop_triangles, "material_index", dtype=np.int32)
            for slot in np.unique(slots).tolist():
                self.sheets[slot] = _Sheet(self.corners[loops[slots == slot]], uv[loops[slots == slot]], size)

    def masks(self, clipped: Array) -> Iterator[PlainMask]:
        """From whether a garment's mask clips each vertex."""
        shown = np.bincount(self.face, ~((clipped | self.hide) & ~self.keep)[self.corners]) > 0
        black = np.bincount(self.corners, shown[self.face], len(self.twin)) == 0
        for slot, sheet in self.sheets.items():
            if stored(self.obj).is_body or black[sheet.vertices].any():
                tiles, counts = np.unique(sheet.tiles, axis=0, return_counts=True)
                material = self.obj.material_slots[slot].name if slot < len(self.obj.material_slots) else ""
                yield PlainMask(self.obj, material, tuple(tiles[counts.argmax()].tolist()), sheet.draw(black))


class Masks:
    def __init__(self, character: Character, stage: Stage) -> None:
        self.character, self.stage = character, stage
        self._orders = [character.garments, *map(character.saved_garments, character.settings.saved)]
        self._meshes: dict[Object, _Masked] = {}

    def under(self, garment: Object) -> Iterator[PlainMask]:
        """All of the body's, then those of garments that it hides in the wardrobe's order or a saved outfit's."""
        character, mask = self.character, images.pixels(stored(garment).mask)[..., :2]
        beneath = (obj for order in self._orders if garment in order for obj in order[: order.index(garment)])
        for obj in dict.fromkeys((*character.parts, *beneath)):
            if obj.type == "MESH":
                if obj not in self._meshes:
                    self._meshes[obj] = _Masked(obj, as_baked(self.stage, obj), character.settings.resolution)
                masked = self._meshes[obj]
                texels = raster.sample(mask, masked.atlas_uv)
                yield from masked.masks(
                    maps.is_clipped(texels, character.outfit["classic"], character.outfit["margin"])
                )

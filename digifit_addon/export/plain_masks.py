"""Black-and-white masks in the body's own UVs: black where a garment hides the skin."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from bpy.types import Object

from ..bake.layout import artists_uv_map
from ..blender import arrays
from ..core import maps, raster
from ..core.geometry import Array, barycentric, blend
from ..store import state


@dataclass
class Sheet:
    """One texture's worth of the body: a material of one object, in one UDIM tile."""

    obj: str
    material: str
    tile: tuple[int, int]
    size: int
    texels: Array  # a texel occurs once for each place on the body that uses it
    atlas_uv: Array

    def draw(self, mask: Array, classic: bool, margin: float) -> Array:
        """Where mirrored UVs share a texel, it is black only if every place is hidden."""
        hidden = maps.is_clipped(raster.sample(mask[..., :2], self.atlas_uv), classic, margin)
        pixels = np.full(self.size**2, 255, np.uint8)
        pixels[self.texels[hidden]] = 0
        pixels[self.texels[~hidden]] = 255
        return pixels.reshape(self.size, self.size, 1)


def sheets(part: Object, size: int) -> Iterator[Sheet]:
    mesh = part.data
    if not (name := artists_uv_map(mesh)):
        return
    loops = arrays.triangle_corners(mesh)
    own, atlas = np.nan_to_num(arrays.read(mesh, name))[loops], arrays.read(mesh, state.UV_MAP)[loops]
    slots = arrays.get(mesh.loop_triangles, "material_index", dtype=np.int32)
    keys, which = np.unique(np.c_[slots, np.floor(own.mean(1)).astype(int)], axis=0, return_inverse=True)
    for number, (slot, *tile) in enumerate(keys.tolist()):
        rows = np.flatnonzero(which.ravel() == number)
        uv = own[rows] - tile
        padded = raster.Texels.of(uv, size)
        pairs = [(padded.index, padded.triangle), *raster.scan(uv, size)]
        texels, triangles = np.divmod(
            np.unique(np.concatenate([a.astype(np.int64) << 32 | b for a, b in pairs])), 1 << 32
        )
        weights = barycentric((np.stack(np.divmod(texels, size)[::-1], axis=1) + 0.5) / size, uv[triangles])
        material = part.material_slots[slot].name if slot < len(part.material_slots) else ""
        yield Sheet(part.name, material, (tile[0], tile[1]), size, texels, blend(weights, atlas[rows[triangles]]))

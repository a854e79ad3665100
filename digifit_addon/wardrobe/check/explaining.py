"""Coloured copies of a character that explain a result. Nothing in the file changes."""

from typing import NamedTuple

import numpy as np
from bpy.types import Object

from ...blender import arrays, images, space
from ...blender.stage import open_stage
from ...engine.bake import maps
from ...geometry import raster
from ...geometry.mesh import Array, extent, join, length, twins, vertex_normals
from ...geometry.refine import refine
from ...store.character import Character
from ...store.records import stored
from ..read import displayed

BARE, COVERED, CLIPPED = (0.75, 0.75, 0.75), (0.25, 0.55, 1.0), (1.0, 0.45, 0.1)
MOVEMENT = {0.0: BARE, 0.005: (0.25, 0.55, 1.0), 0.015: (1.0, 0.85, 0.1), 0.03: (1.0, 0.15, 0.1)}


class Painted(NamedTuple):
    points: Array  # in world space
    triangles: Array
    colours: Array

    def shaded(self) -> Array:
        """Its colours, lit from the front."""
        twin = twins(self.points)
        normals = vertex_normals(self.points, twin[self.triangles])[twin]
        return self.colours * (0.55 + 0.45 * np.abs(normals @ (0.3, -0.85, 0.43)))[:, None]


def _together(pieces: list[Painted]) -> Painted:
    return Painted(*join([piece[:2] for piece in pieces]), np.concatenate([piece.colours for piece in pieces]))


def mask_on_body(character: Character, garment: Object) -> Painted:
    character.require_baked([garment])
    mask, outfit, pieces = images.pixels(stored(garment).mask), character.outfit, []
    with space.object_mode(), open_stage(live=True) as stage:
        for part in character.parts:
            shown, layout = displayed.with_atlas(stage, part)
            corners = arrays.triangles(shown.mesh)  # in the order of their UVs, which shown.triangles may reverse
            uv = layout[arrays.triangle_corners(shown.mesh)]
            points, triangles, uv, _ = refine(shown.points, corners, uv, extent(shown.points) / 200)
            texels = np.zeros((len(points), mask.shape[2]))
            texels[triangles.ravel()] = raster.sample(mask, uv.reshape(-1, 2))
            hidden = maps.is_clipped(texels, outfit["classic"], outfit["margin"])
            cover = np.minimum(2 * texels[:, :1], 1)
            colours = np.where(hidden[:, None], CLIPPED, cover * COVERED + (1 - cover) * BARE)
            pieces.append(Painted(points, triangles, colours))
    return _together(pieces)


def movement(character: Character, outermost: Object) -> tuple[Painted, dict[str, float]]:
    """The outfit coloured by distance moved, and each layer's largest move in metres.

    Layers over `outermost` are left out of the picture, to show what they pushed.
    """
    layers = [obj for obj in (*character.parts, *character.worn) if obj.type == "MESH"]
    with space.object_mode(), open_stage(live=True) as stage:
        pairs = [(displayed.read(stage, obj, shrink=False), displayed.read(stage, obj)) for obj in layers]
    scale, pieces, most = space.metres_per_unit(extent(pairs[0][0].points)), [], {}
    for obj, (before, after) in zip(layers, pairs, strict=True):
        same = before.points.shape == after.points.shape  # a Weld or Decimate may see the shrunk mesh otherwise
        moved = length(after.points - before.points) * scale if same else np.zeros(len(after.points))
        colours = np.stack(
            [np.interp(moved, list(MOVEMENT), channel) for channel in zip(*MOVEMENT.values(), strict=True)], 1
        )
        if outermost not in layers[: layers.index(obj)]:
            pieces.append(Painted(after.points, after.triangles, colours))
        most[obj.name] = float(moved.max())
    return _together(pieces), most

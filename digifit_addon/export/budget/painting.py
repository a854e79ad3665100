"""Baking materials into an atlas's layout."""

from collections.abc import Sequence
from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ...blender import arrays, cycles, images, space
from ...blender.stage import NAME, Stage
from ...engine.budget import texels
from ...geometry.mesh import Array
from ...geometry.raster import to_bytes
from ...progress import Progress, Steps
from . import channels
from .channels import COLOUR, EMISSION, NORMAL, SURFACE, Source
from .pieces import Piece
from .reducing import duplicate
from .shaders import Maps

_TARGET = "digifit_target"
_FAINT, _SAME = 0.02, 1  # an alpha under which colour is noise, and the steps of 255 that count as no change
_VERBS = {SURFACE: "Baking roughness", COLOUR: "Baking color", EMISSION: "Baking emission", NORMAL: "Baking normals"}


class Canvas(NamedTuple):
    """An object to bake, whose active UV map is the atlas's, and the source of each of its slots."""

    obj: Object
    sources: Sequence[Source]


def flat_canvas(stage: Stage, old: Array, new: Array, slots: Array, sources: Sequence[Source], name: str) -> Canvas:
    """For materials that depend on UVs alone, whatever mesh they are on: triangles that lie as they do in the atlas."""
    corners = np.pad(new.reshape(-1, 2), ((0, 0), (0, 1)))
    mesh = stage.adopt(arrays.new_mesh(NAME, corners, np.arange(len(corners)).reshape(-1, 3)))
    arrays.write(mesh, mesh.uv_layers.new(name=name).name, old.reshape(-1, 2), "CORNER")
    return _canvas(stage.adopt(bpy.data.objects.new(NAME, mesh)), new.reshape(-1, 2), slots, sources)


def solid_canvas(stage: Stage, piece: Piece, new: Array, slots: Array, sources: Sequence[Source]) -> Canvas:
    """For materials that depend on the place: the piece itself, with the texture space that it had before its cuts."""
    obj = duplicate(stage, piece.copy)
    obj.animation_data_clear()
    obj.modifiers.clear()
    obj.constraints.clear()
    obj.parent, obj.matrix_basis = None, Matrix(space.rest_matrix(piece.copy))
    if piece.original.type == "MESH":
        whole, mesh = piece.original.data, obj.data
        mesh.use_auto_texspace = False
        mesh.texspace_location, mesh.texspace_size = whole.texspace_location, whole.texspace_size
    for slot in obj.material_slots:
        slot.link = "DATA"
    return _canvas(obj, new, slots, sources)


def _canvas(obj: Object, new: Array, slots: Array, sources: Sequence[Source]) -> Canvas:
    mesh = obj.data
    arrays.write(mesh, mesh.uv_layers.new(name=_TARGET).name, new, "CORNER")
    mesh.uv_layers.active = mesh.uv_layers[_TARGET]
    mesh.materials.clear()
    used, slots = np.unique(slots, return_inverse=True)
    for _ in used:
        mesh.materials.append(None)
    arrays.put(mesh.polygons, "material_index", slots, np.int32)
    return Canvas(obj, [sources[number] for number in used])


def paint(stage: Stage, canvases: Sequence[Canvas], size: int, samples: int, keeps_unlit: bool) -> Steps[Maps]:
    """Unlit materials among lit ones glow, and so look as they did, unless the format has nothing unlit to keep."""
    sources = [source for canvas in canvases for source in canvas.sources]
    all_unlit = all(source.unlit for source in sources)
    as_colour = all_unlit or not keeps_unlit
    wanted = [SURFACE, COLOUR]
    wanted += [EMISSION] * any(source.glows and not (as_colour and source.unlit) for source in sources)
    wanted += [NORMAL] * any(source.bumpy for source in sources)

    def baked(channel: str) -> Steps[Array]:
        image = cycles.canvas(stage, size)
        for number, (obj, own) in enumerate(canvases):
            yield Progress((wanted.index(channel) + number / len(canvases)) / len(wanted), _VERBS[channel])
            for slot, source in enumerate(own):
                obj.data.materials[slot] = channels.showing(stage, source, channel, as_colour)
            cycles.bake(stage, obj, image, channel == NORMAL, 1 if channel == NORMAL else samples)
        pixels = images.pixels(image).reshape(-1, 4)
        stage.remove(image)
        return pixels

    surface = yield from baked(SURFACE)
    covered, alpha = surface[:, 3] > 0.5, surface[:, :1].clip(_FAINT, 1)
    solid = covered & (surface[:, 0] > _FAINT)
    near = texels.nearest(covered.reshape(size, size))
    near_solid = near if (solid == covered).all() else texels.nearest(solid.reshape(size, size))
    opacity = to_bytes(surface[:, :1])[near]
    finish = to_bytes(surface[:, 1:3] / np.maximum(surface[:, :1], _FAINT))[near_solid]
    colour = to_bytes(texels.to_srgb((yield from baked(COLOUR))[:, :3] / alpha))[near_solid]
    roughness, metal = (_or_number(finish[..., place : place + 1]) for place in range(2))
    maps = Maps(np.dstack([colour, opacity]), roughness, metal, unlit=all_unlit and keeps_unlit)
    if EMISSION in wanted and (light := (yield from baked(EMISSION))[:, :3] / alpha).max() > 1e-3:
        maps.strength = max(float(light.max()), 1.0)
        maps.emission = to_bytes(texels.to_srgb(light / maps.strength))[near_solid]
    if NORMAL in wanted:
        maps.normal = to_bytes((yield from baked(NORMAL))[:, :3])[near]
    return maps


def _or_number(pixels: Array) -> Array | float:
    return pixels if np.ptp(pixels) > _SAME else round(float(pixels.mean()) / 255, 2)

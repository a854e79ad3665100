"""One set of textures for all the pieces, and as few materials as can draw it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from bpy.types import ID, Material

from ... import limits
from ...blender import arrays, packing
from ...blender.stage import Stage, open_stage
from ...blender.vrm import bindings
from ...engine.budget import charts
from ...engine.budget.charts import SPATIAL, SQUARE, Charts, Surface
from ...errors import DigiFitError
from ...geometry import raster
from ...geometry.mesh import Array, area_vectors, is_inside_out, join, length, twins
from ...preview import modifiers
from ...progress import Progress, Steps, part
from ...wardrobe.bake.layout import artists_uv_map
from ..copies import Copier
from . import channels, painting
from .channels import Source
from .pieces import FACE, SEEN, Piece, in_metres
from .shaders import BLENDED, CUT_OUT, OPAQUE, Shaders

_FILLED = 0.62  # the share of an atlas that packing can be expected to fill
_GAP, _LEAST_GAP = 1 / 256, 4  # between charts: of the atlas, and in texels
_SOLID = 250  # of 255
_UV_MAP = "UVMap"


class Options(NamedTuple):
    size: int
    exact: bool = True  # or else smaller, if that holds all the detail
    for_fbx: bool = False
    one_material: bool = False


class _Share(NamedTuple):
    """Those triangles of a piece that go into the atlas."""

    piece: Piece
    rows: Array
    source: Array  # for each of those rows


def _slots(piece: Piece) -> Array:
    last = max(len(piece.copy.material_slots) - 1, 0)
    return arrays.get(piece.copy.data.loop_triangles, "material_index", dtype=np.int32).clip(max=last)


def _materials(piece: Piece) -> list[Material | None]:
    return [slot.material for slot in piece.copy.material_slots] or [None]


def _sort(copier: Copier, stage: Stage, pieces: Sequence[Piece]) -> tuple[list[Source], list[_Share]]:
    """What can be merged. The rest gets a warning."""
    known, sources, shares = dict[tuple[Material | None, str], int](), list[Source](), []
    names = {copy: original.name for original, copy in copier.materials.items()}
    changing = bindings.bound_materials(modifiers.rig_of(copier.character.body))
    bound = {copy for original, copy in copier.materials.items() if original in changing}
    for piece in pieces:
        slots, uv_map = _slots(piece), artists_uv_map(piece.copy.data)
        numbers = np.full(len(_materials(piece)), -1)
        for slot in np.unique(slots):
            if (key := (material := _materials(piece)[slot], uv_map)) not in known:
                found = channels.read(stage, material, uv_map)
                if material and material.use_backface_culling and _is_outline(piece, slots == slot):
                    found = DigiFitError("it is an outline, which shows only from behind")
                if material in bound:
                    found = DigiFitError("a VRM expression changes it")
                if isinstance(found, Source):
                    sources.append(found)
                else:
                    name = names.get(material, material.name)
                    copier.warnings.append(DigiFitError('"{}" stays out of the atlas: {}.', name, found))
                known[key] = len(sources) - 1 if isinstance(found, Source) else -1
            numbers[slot] = known[key]
        if len(rows := np.flatnonzero(numbers[slots] >= 0)):
            shares.append(_Share(piece, rows, numbers[slots[rows]]))
    return sources, shares


def _is_outline(piece: Piece, rows: Array) -> bool:
    """A shell that faces inwards and is in sight. The inside of a mouth faces inwards too."""
    mesh = piece.copy.data
    used, triangles = np.unique(arrays.triangles(mesh)[rows], return_inverse=True)
    inwards = is_inside_out(arrays.positions(mesh)[used], triangles.reshape(-1, 3))
    return bool(inwards and arrays.read(mesh, SEEN)[used].mean() > 0.6)


def _old_uv(share: _Share) -> Array:
    mesh = share.piece.copy.data
    uv = arrays.read(mesh, name) if (name := artists_uv_map(mesh)) else np.zeros((len(mesh.loops), 2), np.float32)
    return np.nan_to_num(uv[arrays.triangle_corners(mesh)[share.rows]], posinf=0, neginf=0)


def _surface(copier: Copier, sources: Sequence[Source], shares: Sequence[_Share], old: Array) -> Surface:
    shapes, polygons, face, seen = [], [np.zeros(1, int)], [], []
    for piece, rows, _ in shares:
        mesh, (points, triangles) = piece.copy.data, in_metres(copier, piece.copy)
        own = arrays.get(mesh.loop_triangles, "polygon_index", dtype=np.int32)
        shapes.append((points, twins(points)[triangles[rows]]))
        polygons.append(own[rows] + polygons[-1].max() + 1)
        face.append((np.bincount(own, arrays.read(mesh, FACE)[triangles].max(1) > 0.5) > 0)[own[rows]])
        seen.append(arrays.read(mesh, SEEN)[triangles[rows]].mean(1))
    number = np.concatenate([share.source for share in shares])
    return Surface(
        *join(shapes),
        np.concatenate(polygons[1:]),
        number,
        np.array([source.kind for source in sources])[number],
        old @ np.array([source.to_texels for source in sources])[number],
        np.concatenate(face),
        np.concatenate(seen),
    )


def _lay_out(stage: Stage, cut: Charts, options: Options) -> tuple[Array, int, int]:
    """Each chart's matrix (3, 2) into the atlas, the atlas's size, and the samples that a texel needs."""
    groups = np.split(cut.flat[np.argsort(cut.chart)], np.cumsum(np.bincount(cut.chart))[:-1])
    outlines = [
        SQUARE if plain else packing.hull(g.reshape(-1, 2)) for g, plain in zip(groups, cut.swatch, strict=True)
    ]
    footprints, size = np.array([*map(packing.area, outlines)]), options.size
    needed = charts.needed(cut, footprints) / _FILLED
    while not options.exact and size > 4 * limits.MIN_RESOLUTION and needed < (size // 2) ** 2:
        size //= 2
    scales = charts.scales(cut, footprints, _FILLED * size**2)
    gap = min(max(_GAP, _LEAST_GAP / size), 0.3 / np.sqrt(len(outlines)))
    matrices = packing.pack(stage, [each * scale / size for each, scale in zip(outlines, scales, strict=True)], gap)
    matrices[:, :2] *= scales[:, None, None] / size
    return matrices, size, int(np.clip(needed / size**2, 1, 4))


def _placed(flat: Array, matrices: Array) -> Array:
    return flat @ matrices[:, :2] + matrices[:, 2:]


def _canvases(
    stage: Stage, sources: Sequence[Source], shares: Sequence[_Share], cut: Charts, matrices: Array, old: Array
) -> list[painting.Canvas]:
    number, new = np.concatenate([share.source for share in shares]), _placed(cut.flat, matrices[cut.chart])
    spatial = np.array([source.kind == SPATIAL for source in sources])[number]
    uv_maps = np.repeat([artists_uv_map(share.piece.copy.data) for share in shares], [len(s.rows) for s in shares])
    # A swatch is filled from corner to corner, with the colour of its first triangle.
    swatches = np.unique(cut.chart, return_index=True)[1][cut.swatch].repeat(2)
    halves = np.tile(SQUARE[[[0, 1, 2], [0, 2, 3]]], (len(swatches) // 2, 1, 1))
    rows = np.r_[np.flatnonzero(~spatial & ~cut.swatch[cut.chart]), swatches]
    drawn = np.r_[new[rows[: len(rows) - len(swatches)]], _placed(halves, matrices[cut.chart[swatches]])]
    found = [
        painting.flat_canvas(stage, old[rows[own]], drawn[own], number[rows[own]], sources, str(name) or _UV_MAP)
        for name in np.unique(uv_maps[rows])
        for own in [uv_maps[rows] == name]
    ]
    for share, uv, own in zip(shares, _split(shares, new), _split(shares, spatial), strict=True):
        if own.any():
            mesh, rows = share.piece.copy.data, share.rows[own]
            corners, slots = np.full((len(mesh.loops), 2), -1.0), np.full(len(mesh.polygons), share.source[own][0])
            corners[arrays.triangle_corners(mesh)[rows]] = uv[own]
            slots[arrays.get(mesh.loop_triangles, "polygon_index", dtype=np.int32)[rows]] = share.source[own]
            found.append(painting.solid_canvas(stage, share.piece, corners, slots, sources))
    return found


def _split(shares: Sequence[_Share], values: Array) -> list[Array]:
    return np.split(values, np.cumsum([len(share.rows) for share in shares])[:-1])


def _has_alpha(cut: Charts, uv: Array, alpha: Array) -> Array:
    """For each triangle, whether any of its chart can be seen through."""
    sheer = np.zeros(len(cut.swatch), bool)
    if alpha.min() < _SOLID:
        owner = raster.draw(uv, len(alpha))
        sheer[cut.chart[owner[(owner >= 0) & (alpha.ravel() < _SOLID)]]] = True
    return sheer[cut.chart]


def build(copier: Copier, pieces: Sequence[Piece], options: Options) -> Steps[list[ID]]:
    """For copies that are still in their own places. Returns the new materials and images, which the stage owns."""
    yield Progress(0.0, "Packing the atlas")
    with open_stage() as stage:
        sources, shares = _sort(copier, stage, pieces)
        if not shares:
            return []
        old = np.concatenate([*map(_old_uv, shares)])
        surface = _surface(copier, sources, shares, old)
        cut = charts.cut(surface)
        yield Progress(0.1, "Packing the atlas")
        matrices, size, samples = _lay_out(stage, cut, options)
        canvases = _canvases(stage, sources, shares, cut, matrices, old)
        maps = yield from part(painting.paint(stage, canvases, size, samples, not options.for_fbx), 0.25, 0.9)
        culled = np.array([source.plain.use_backface_culling for source in sources])[surface.material]
    yield Progress(0.9, "Packing the atlas")
    uv = _placed(cut.flat, matrices[cut.chart])
    in_sight = length(area_vectors(surface.points, surface.triangles)) * surface.seen + 1e-12
    speculars = np.array([source.specular for source in sources])[surface.material]
    maps.specular = round(float(np.average(speculars, weights=in_sight)), 2)  # no atlas has a map of it
    sheer = _has_alpha(cut, uv, maps.colour[..., 3])
    mode = CUT_OUT if all(sources[number].cut_out for number in np.unique(surface.material[sheer])) else BLENDED
    if not sheer.any():
        maps.colour = maps.colour[..., :3]
    elif options.one_material:
        warning = DigiFitError("VRChat's mobile shaders have no transparency, so hair cards and lace are drawn solid.")
        copier.warnings.append(warning)
        sheer[:], mode = True, CUT_OUT
    shaders = Shaders(copier.stage, copier.character.body.name, maps, packed=not options.for_fbx)
    made = {
        kind: shaders.material(mode if kind else OPAQUE, bool(culled[sheer == kind].all()))
        for kind in {*sheer.tolist()}
    }
    for share, own_uv, own_sheer in zip(shares, _split(shares, uv), _split(shares, sheer), strict=True):
        _assign(share, own_uv, own_sheer, made)
    return [*made.values(), *shaders.images.values()]


def _assign(share: _Share, uv: Array, sheer: Array, made: dict[bool, Material]) -> None:
    """What stays apart keeps its own UVs, in the same map."""
    copy, mesh = share.piece.copy, share.piece.copy.data
    choices, slots = [made.get(False), made.get(True), *_materials(share.piece)], _slots(share.piece) + 2
    slots[share.rows] = sheer
    corners, whole = arrays.triangle_corners(mesh)[share.rows], len(share.rows) == len(slots)
    name = artists_uv_map(mesh) or mesh.uv_layers.new(name=_UV_MAP).name
    values = arrays.read(mesh, name)
    values[corners] = uv
    arrays.write(mesh, name, values, "CORNER")
    for layer in mesh.color_attributes:  # viewers multiply by these, and the atlas has them already
        colours = arrays.get(layer.data, "color", 4)
        colours[corners if layer.domain == "CORNER" else arrays.corner_vertices(mesh)[corners]] = 1
        arrays.put(layer.data, "color", colours)
    for other in {*mesh.uv_layers.keys(), *mesh.color_attributes.keys()} - {name} if whole else ():
        arrays.discard(mesh, other)
    used, slots = np.unique(slots, return_inverse=True)
    of_polygons = np.zeros(len(mesh.polygons), np.int32)
    of_polygons[arrays.get(mesh.loop_triangles, "polygon_index", dtype=np.int32)] = slots
    for slot in copy.material_slots:
        slot.link = "DATA"
    mesh.materials.clear()
    for number in used:
        mesh.materials.append(choices[number])
    arrays.put(mesh.polygons, "material_index", of_polygons, np.int32)

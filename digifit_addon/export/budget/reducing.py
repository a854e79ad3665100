"""Fewer triangles, by Blender's Decimate. The pieces share one budget, and stay under one another."""

from collections.abc import Mapping, Sequence

import bmesh
import numpy as np
from bpy.types import Modifier, Object, ShapeKey

from ...blender import arrays, realising, shape_keys, vertex_groups
from ...blender.stage import NAME, Stage
from ...engine.budget import detail, seams, tucking
from ...geometry.mesh import Array, area_vectors, barycentric, blend, components, edges_of, join, length, twins, unit
from ...progress import Progress, Steps
from ...wardrobe.bake.layout import artists_uv_map
from ...wardrobe.read.validate import triangle_count
from .. import merging
from .pieces import FACE, SEEN, Piece, shape

_FREE, _NORMALS, _ISLAND, _PIECE = "digifit_free", "digifit_normals", "digifit_island", "digifit_piece"
_JOINED = "digifit_joined"  # where another mesh joins on
_SAME_MOVE, _SAME_WEIGHT = 1e-4, 0.02
_LEAST = 16  # triangles of a piece, or a small one would vanish
_BENDING = 3.0  # weight that changes hands in a metre
_LINING, _SHELL = 0.35, 0.5  # what is seen less than the first lies behind what is seen more than the second
_FACE_SCALE = 0.95  # the least, however dense a face is
_GRAIN = 5e-6  # metres. Decimate takes no notice of weights on faces that are exactly flat


def count(pieces: Sequence[Piece]) -> int:
    return sum(triangle_count(piece.copy.data) for piece in pieces)


def reduce(stage: Stage, pieces: Sequence[Piece], most: int, gap: float, toggles: Mapping[str, Object]) -> Steps[None]:
    """For copies in world space and in metres, on a stage that is not live. toggles gives each toggle key's garment."""
    if count(pieces) <= most:
        return
    yield Progress(0.0, "Reducing")
    for piece in pieces:
        _prepare(piece)
    wholes = [piece._replace(copy=duplicate(stage, piece.copy)) for piece in pieces]
    free = _freedom(pieces, toggles)
    shapes = [(shape_keys.basis(piece.copy), arrays.triangles(piece.copy.data)) for piece in pieces]
    area = float(length(area_vectors(*join(shapes))).sum())
    price = detail.price(area, count(pieces), most)
    lenses = _lenses(pieces, shapes)
    shapes = [(points + own.moves(points), rows) for (points, rows), own in zip(shapes, lenses, strict=True)]
    shares = _shares(stage, shapes, np.concatenate(free), most, price)
    for number, piece in enumerate(pieces):
        yield Progress(0.2 + 0.5 * number / len(pieces), "Reducing", piece.original.name)
        if shares[number] < triangle_count(piece.copy.data):
            _reduce(stage, piece, free[number], shares[number], price, lenses[number])
    _lift(stage, wholes, pieces)
    for number in reversed(range(len(pieces))):
        yield Progress(1 - 0.3 * (number + 1) / len(pieces), "Reducing", pieces[number].original.name)
        _tuck_lining(stage, wholes[number].copy, pieces[number].copy)
        _tuck(stage, wholes[number:], pieces[number:], gap, toggles)
    for piece in pieces:
        arrays.discard(piece.copy.data, _JOINED)
        if _NORMALS in (mesh := piece.copy.data).attributes:
            mesh.normals_split_custom_set(unit(arrays.read(mesh, _NORMALS)[:, :3]).tolist())
            arrays.discard(mesh, _NORMALS)
    stage.remove(*(block for whole in wholes for block in (whole.copy, whole.copy.data)))


def duplicate(stage: Stage, copy: Object) -> Object:
    """It is in no scene."""
    twin = stage.adopt(copy.copy())
    twin.data = stage.adopt(copy.data.copy())
    return twin


def _weights(piece: Piece) -> Array:
    return vertex_groups.read(piece.copy).only(piece.bones).dense()


def _prepare(piece: Piece) -> None:
    """Triangles, welded where an importer split them, or Decimate would open cracks. They remember their normals."""
    copy, mesh = piece.copy, piece.copy.data
    if mesh.has_custom_normals or arrays.get(mesh.polygons, "use_smooth", dtype=bool).any():
        normals = arrays.get(mesh.corner_normals, "vector", 3)
        arrays.write(mesh, _NORMALS, np.pad(normals, ((0, 0), (0, 1))), "CORNER")  # Decimate blends colours only
    pairs = seams.splits(shape_keys.basis(copy), arrays.triangles(mesh))
    if len(pairs):  # lips may touch, and still part
        fields = [(_weights(piece), _SAME_WEIGHT), *((move, _SAME_MOVE) for move in shape_keys.deltas(copy).values())]
        for values, tolerance in fields:
            pairs = pairs[length(values[pairs[:, 0]] - values[pairs[:, 1]]) < tolerance]
    edit = bmesh.new()
    edit.from_mesh(mesh)
    vertices, first = list(edit.verts), components(len(mesh.vertices), pairs).tolist()
    bmesh.ops.weld_verts(edit, targetmap={vertices[a]: vertices[b] for a, b in enumerate(first) if a != b})
    bmesh.ops.triangulate(edit, faces=list(edit.faces), quad_method="FIXED")
    bmesh.ops.delete(edit, geom=[edge for edge in edit.edges if edge.is_wire], context="EDGES")
    edit.to_mesh(mesh)
    edit.free()


def _uv(copy: Object) -> Array:
    """(T, 3, 2), of a mesh of triangles."""
    name = artists_uv_map(copy.data)
    return np.nan_to_num(arrays.read(copy.data, name) if name else np.zeros((len(copy.data.loops), 2))).reshape(
        -1, 3, 2
    )


def _triangles(copy: Object) -> Array:
    return arrays.corner_vertices(copy.data).reshape(-1, 3)


def _wedges(copy: Object) -> Array:
    return seams.wedges(_triangles(copy), _uv(copy), arrays.get(copy.data.polygons, "material_index", dtype=np.int32))


def _freedom(pieces: Sequence[Piece], toggles: Mapping[str, Object]) -> list[Array]:
    """Decimate's weights: 1 where a vertex may go, and 0 where it must stay, since another mesh joins on there."""
    found, rims = [], []
    for piece in pieces:
        copy = piece.copy
        points, triangles = shape_keys.basis(copy), _triangles(copy)
        edges, moves = edges_of(triangles)[0], shape_keys.deltas(copy)
        hold = detail.hold(
            arrays.read(copy.data, SEEN).clip(0, 1),
            arrays.read(copy.data, FACE).clip(0, 1),
            seams.on_seams(len(points), triangles, _wedges(copy)),
            detail.steepness(points, edges, [_weights(piece)]),
            detail.steepness(points, edges, (move for name, move in moves.items() if name not in toggles)),
        )
        found.append(1 - 0.99 * hold / detail.MOST)
        rims.append(np.unique(seams.open_edges(triangles)[0]))
    place = twins(np.concatenate([shape_keys.basis(p.copy)[rim] for p, rim in zip(pieces, rims, strict=True)]))
    owner = np.repeat(np.arange(len(pieces)), [*map(len, rims)])
    shared = np.isin(place, place[owner != owner[place]])
    for number, (piece, free, rim) in enumerate(zip(pieces, found, rims, strict=True)):
        free[rim[shared[owner == number]]] = 0
        arrays.write(piece.copy.data, _JOINED, 1.0 * (free == 0))
        grain = np.random.default_rng(0).uniform(-_GRAIN, _GRAIN, (len(free), 3))
        shape_keys.displace(piece.copy, grain[twins(shape_keys.basis(piece.copy))] * (free > 0)[:, None])
    return found


def _lenses(pieces: Sequence[Piece], shapes: Sequence[tucking.Shape]) -> list[detail.Lens]:
    faces, areas = [], []
    for piece, (points, triangles) in zip(pieces, shapes, strict=True):
        faces.append(points[arrays.read(piece.copy.data, FACE) > 0.5])
        areas.append(length(area_vectors(points, triangles)) @ arrays.read(piece.copy.data, SEEN)[triangles].mean(1))
    lens = detail.Lens.over(np.concatenate(faces))
    scales = detail.scales(np.maximum(areas, 0), np.array([len(triangles) for _, triangles in shapes]))
    return [
        lens._replace(scale=max(scale, _FACE_SCALE)) if len(face) else lens._replace(radius=0.0, scale=scale)
        for face, scale in zip(faces, scales.tolist(), strict=True)
    ]


def _decimate(obj: Object, free: Array, most: int, price: float) -> Modifier:
    arrays.add_group(obj, _FREE, free)
    modifier = obj.modifiers.new(NAME, "DECIMATE")
    modifier.ratio, modifier.use_collapse_triangulate = (most + 0.5) / triangle_count(obj.data), True
    modifier.vertex_group, modifier.vertex_group_factor = _FREE, price * detail.MOST
    return modifier


def _shares(stage: Stage, shapes: Sequence[tuple[Array, Array]], free: Array, most: int, price: float) -> list[int]:
    """Each piece's triangles, from reducing all as one mesh, in which the cheapest edge goes first wherever it is."""
    mesh = arrays.new_mesh(NAME, *join(shapes))
    arrays.write(mesh, _PIECE, np.repeat(np.arange(len(shapes)), [len(faces) for _, faces in shapes]), "FACE")
    with stage.holding(mesh) as whole:
        _decimate(whole, free, most, price)
        left = stage.evaluated(whole).data
        shares = np.bincount(arrays.read(left, _PIECE) if left.polygons else np.empty(0, int), minlength=len(shapes))
    least = np.minimum([len(faces) for _, faces in shapes], _LEAST)
    shares[shares.argmax()] -= np.maximum(least - shares, 0).sum()
    return np.maximum(shares, least).tolist()


def _reduce(stage: Stage, piece: Piece, free: Array, most: int, price: float, lens: detail.Lens) -> None:
    copy = piece.copy
    before = shape_keys.basis(copy)[_triangles(copy)], _uv(copy), seams.islands(_wedges(copy))
    influences = int(np.count_nonzero(_weights(piece), axis=1).max())
    arrays.write(copy.data, _ISLAND, before[2], "FACE")
    shape_keys.displace(copy, lens.moves(shape_keys.basis(copy)))
    realising.realise(stage, copy, [_decimate(copy, free, most, price).name], replace=True)
    shape_keys.displace(copy, lens.moves_back(shape_keys.basis(copy)))
    copy.vertex_groups.remove(copy.vertex_groups[_FREE])
    if name := artists_uv_map(copy.data):
        arrays.write(copy.data, name, _pinned_uv(stage, copy, *before), "CORNER")
    arrays.discard(copy.data, _ISLAND)
    merging.keep_strongest(copy, piece.bones, influences)


def _pinned_uv(stage: Stage, copy: Object, corners: Array, uv: Array, island: Array) -> Array:
    """Decimate slides vertices from under their UVs. Each takes those of the nearest place on its own island."""
    own, carried = np.repeat(arrays.read(copy.data, _ISLAND), 3), _uv(copy)
    wedge = seams.numbered(_wedges(copy).ravel(), own)
    first, sides = np.unique(wedge, return_index=True)[1], np.zeros(wedge.max() + 1)
    np.maximum.at(sides, wedge, np.repeat(length(carried - np.roll(carried, 1, axis=1)).max(1), 3))
    # Islands are set apart in space, so that one search serves them all.
    across = int(np.cbrt(island.max())) + 1
    apart = (
        np.stack(np.unravel_index(np.arange(island.max() + 1), (across,) * 3), axis=1)
        * np.ptp(corners, axis=(0, 1))
        * 1.1
    )
    points, spread = shape_keys.basis(copy)[_triangles(copy).ravel()[first]], corners + apart[island, None]
    with stage.target(spread.reshape(-1, 3), np.arange(3 * len(corners)).reshape(-1, 3)) as whole:
        nearest = whole.nearest_triangle(points + apart[own[first]])
    found, carried = blend(barycentric(points, corners[nearest]), uv[nearest]), carried.reshape(-1, 2)[first]
    # An island may meet itself, as a sleeve does along its seam.
    near = (length(found - carried) < 0.5 * sides) & (island[nearest] == own[first])
    return np.where(near[:, None], found, carried)[wedge]


def _move(copy: Object, moves: Array, key: ShapeKey | None = None) -> None:
    moves = moves * (arrays.read(copy.data, _JOINED) < 0.5)[:, None]
    if key:
        arrays.put(key.points, "co", shape_keys.points(key) + moves)
    elif moves.any():
        shape_keys.displace(copy, moves)


def _lift(stage: Stage, wholes: Sequence[Piece], pieces: Sequence[Piece]) -> None:
    """Hair and brows lie on skin that is in sight and must not be dented, so they give way themselves."""
    pairs = [*zip(wholes, pieces, strict=True)]
    for skin in ((shape(old.copy), shape(new.copy)) for old, new in pairs if new.is_skin):
        for old, new in (pair for pair in pairs if not (pair[1].is_skin or pair[1].covers)):
            still = np.zeros(len(new.copy.data.vertices))
            _move(new.copy, tucking.moves(stage, (shape(old.copy), shape(new.copy)), skin, 0, still, True))


def _tuck_lining(stage: Stage, whole: Object, copy: Object) -> None:
    """The hidden side of thick cloth, behind the side that shows."""

    def seen_within(obj: Object, low: float, high: float) -> tucking.Shape:
        points, triangles = shape(obj)
        seen = arrays.read(obj.data, SEEN)[triangles].mean(1)
        return points, triangles[(seen > low) & (seen < high)]

    seen = arrays.read(copy.data, SEEN)
    inner, outer = ((seen_within(whole, *ends), seen_within(copy, *ends)) for ends in ((-1, _LINING), (_SHELL, 2)))
    moves = tucking.moves(stage, inner, outer, 0, np.zeros(len(seen)), True)
    stays = (seen > _SHELL) | (arrays.read(copy.data, FACE) > 0)
    _move(copy, moves * ~stays[twins(inner[1][0]), None])


def _tuck(
    stage: Stage, wholes: Sequence[Piece], pieces: Sequence[Piece], gap: float, toggles: Mapping[str, Object]
) -> None:
    """The first piece under the others. Under a garment that comes off, the move goes into that garment's key."""
    inner, garments = pieces[0], set(toggles.values())
    points, triangles = shape(inner.copy)
    bends = np.minimum(detail.steepness(points, edges_of(triangles)[0], [_weights(inner)]) / _BENDING, 1)
    for whole, outer in zip(wholes[1:], pieces[1:], strict=True):
        key = next((k for k in shape_keys.sliders(inner.copy) if toggles.get(k.name) == outer.original), None)
        for worn in ({inner.original, outer.original}, garments) if key else (garments,):
            values = {name: float(garment in worn) for name, garment in toggles.items()}
            layers = [
                (shape(old.copy, values), shape(new.copy, values)) for old, new in ((wholes[0], inner), (whole, outer))
            ]
            moves = tucking.moves(
                stage, layers[0], layers[1], gap * outer.covers, bends * outer.covers, not inner.is_skin
            )
            _move(inner.copy, moves, key)

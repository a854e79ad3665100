"""A layer's points in a package: what the fit reads, and where to find each vertex in the model."""

import re
from collections.abc import Callable, Iterable, Sequence

import numpy as np
from bpy.types import Mesh

from ..blender import arrays
from ..engine.projection import Projection
from ..geometry.mesh import Array, length
from .vertex_data import OUTSIDE, PAINT, Y_UP, LayerMesh

Table = dict[str, tuple[Array, float]]  # each column's values, and the step that they are rounded to

_HEIGHT_STEP, DEPTH_STEP, _WAY_STEP, _PAINT_STEP = 2**-15, 2**-12, 2**-9, 2**-10
_UV_STEPS = 16  # in a texel
_FRAME_STEP = 2**-6  # only Classic reads frames, and it moves a vertex by a centimetre
_WEIGHT_STEP = 1 / 60  # exact for probes on up to six divisions
_POSITION_STEPS = 2**14  # along the diagonal of a layer's smallest mesh
# Godot drops or converts nodes with these endings, and FBX readers take a colon for a namespace.
_IMPORT_HINT = re.compile(
    r"[$:]|[-_](noimp|col|convcol|colonly|convcolonly|occ|occonly|navmesh|rigid|vehicle|wheel)[\W\d_]*$", re.IGNORECASE
)


def name_key(name: str) -> str:
    """What is left of a name after any importer. Runtimes find nodes by it."""
    return re.sub(rb"[^a-z0-9\x80-\xff]", b"", name.encode().lower()).decode()


class NodeNames:
    """Gives out the artist's names, except where an engine could not tell one from another node's."""

    def __init__(self, others: Iterable[str]) -> None:
        self.taken = {"", *map(name_key, ("Scene", "wardrobe", "Skeleton3D", "AnimationPlayer", *others))}

    def give(self, name: str) -> str:
        given, number = name, 1
        while name_key(given) in self.taken or _IMPORT_HINT.search(given):
            number += 1
            given = f"{re.sub('[$:]', '_', name).encode()[:48].decode(errors='ignore')} Mesh {number}"
        self.taken.add(name_key(given))
        return given


def _positions(mesh: Mesh) -> Array:
    return arrays.positions(mesh) @ Y_UP.T


def _bounds(mesh: Mesh) -> tuple[Array, Array]:
    """Of its faces, since exporters leave out loose vertices."""
    used = _positions(mesh)[arrays.corner_vertices(mesh)]
    return used.min(0), used.max(0)


def meshes(pieces: Sequence[LayerMesh], nodes: Sequence[str]) -> list[dict[str, object]]:
    entries: list[dict[str, object]] = []
    first = 0
    for piece, node in zip(pieces, nodes, strict=True):
        (low, high), count = _bounds(piece.mesh), len(piece.mesh.vertices)
        entries.append({"node": node, "first": first, "count": count, "low": low.tolist(), "high": high.tolist()})
        first += count
    return entries


def table(pieces: Sequence[LayerMesh], resolution: int) -> Table:
    """The vertices of all the pieces, then their probes and webs. Hair that is not projected has only positions."""
    positions = np.concatenate([_positions(piece.mesh) for piece in pieces])
    smallest = min(length(high - low) for low, high in (_bounds(piece.mesh) for piece in pieces))
    step = 2.0 ** np.floor(np.log2(max(smallest / _POSITION_STEPS, np.abs(positions).max() / 2**24)))
    columns: Table = {"position": (positions, float(step))}
    if not pieces[0].data:
        return columns

    # The meshes share a projection, unless modifiers gave one new vertices. So its points are numbered anew.
    sources = {id(piece.data): piece.data for piece in pieces}
    numbers = {key: np.full(len(data.uv), -1) for key, data in sources.items()}
    count, others = 0, {}
    for piece in pieces:
        numbers[id(piece.data)][piece.rows] = count + np.arange(len(piece.mesh.vertices))
        count += len(piece.mesh.vertices)
    for key, data in sources.items():
        probes = np.flatnonzero(data.weights.any(1) & (numbers[key][data.corners] >= 0).all(1))
        others[key] = np.union1d(probes, data.web[data.web > 0] - data.count)
        numbers[key][data.count + others[key]] = count + np.arange(len(others[key]))
        count += len(others[key])

    def of_vertices(read: Callable[[LayerMesh], Array]) -> Array:
        return np.concatenate([read(piece) for piece in pieces])

    def of_others(read: Callable[[Projection], Array]) -> Array:
        return np.concatenate([read(data)[others[key]] for key, data in sources.items()])

    def of_points(read: Callable[[Projection], Array]) -> Array:
        vertices = of_vertices(lambda piece: read(piece.data)[piece.rows])
        return np.concatenate([vertices, of_others(lambda data: read(data)[data.count :])])

    twin = of_vertices(lambda piece: numbers[id(piece.data)][piece.data.twin[piece.rows]])
    web = of_vertices(lambda piece: (numbers[id(piece.data)][piece.data.web] * (piece.data.web > 0))[piece.rows])
    triangles = np.concatenate([numbers[key][data.triangles] for key, data in sources.items()])
    keep, hide = of_vertices(lambda piece: arrays.read(piece.mesh, PAINT)).T
    return columns | {
        "uv": (of_points(lambda data: data.uv), 1 / (_UV_STEPS * resolution)),
        "height": (of_points(lambda data: data.height), _HEIGHT_STEP),
        "beneath": (of_points(lambda data: data.beneath), DEPTH_STEP),
        "way": (of_vertices(lambda piece: piece.directions(piece.data.way)), _WAY_STEP),
        "retreat": (of_vertices(lambda piece: piece.directions(piece.data.retreat)), DEPTH_STEP),
        "frames": (of_vertices(lambda piece: piece.directions(piece.data.frames).reshape(-1, 9)), _FRAME_STEP),
        "twin": (np.where(twin < 0, np.arange(len(twin)), twin), 1),
        "web": (web, 1),
        "triangles": (triangles, 1),
        "corners": (of_others(lambda data: numbers[id(data)][data.corners].clip(0)), 1),
        "weights": (of_others(lambda data: data.weights), _WEIGHT_STEP),
        "keep": (keep, _PAINT_STEP),
        "hide": (hide, _PAINT_STEP),
        "outside": (of_vertices(lambda piece: arrays.read(piece.mesh, OUTSIDE)), _PAINT_STEP),
    }

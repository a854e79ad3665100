"""A loose garment's proxy as a hidden mesh: the cloth's nodes and probes, the limbs, the hands, then its vertices.

That of a baggy garment has the whole body as its limbs, then its vertices.
"""

import numpy as np
from bpy.types import Mesh

from ..blender import arrays
from ..engine.bake.proxy import Proxy
from ..engine.push import Layering
from ..engine.squeeze import Baggy
from ..geometry.mesh import Array, length, rounded, transform
from . import state

ROLES = CLOTH, LIMB, HAND, VERTEX = 0, 1, 2, 3  # of its points
GARMENT = 1  # the source of the cloth's points; the body's parts follow
FALL_UNIT = 0.05  # m: a baggy garment's shares count in this
NEEDED = "digifit_needed"  # whether the bake advises the push
_PLACES = {"shares": 8, "free": 8, "strength": 8, "skin_normal": 6, "room": 10, "along": 10}  # binary


def to_mesh(proxy: Proxy | Baggy, matrix: Array) -> Mesh:
    """matrix takes the garment's object to character space."""
    return _of_loose(proxy, matrix) if isinstance(proxy, Proxy) else _of_baggy(proxy, matrix)


def is_baggy(mesh: Mesh) -> bool:
    return bool(mesh.attributes["role"].data[0].value == LIMB)


def _of_baggy(baggy: Baggy, matrix: Array) -> Mesh:
    counts = [0, len(baggy.skin), 0, len(baggy.followed)]
    attributes = {
        **{name: (LIMB, values) for name, values in _sources(baggy.skin, baggy.part_sizes).items()},
        "rest_room": (LIMB, baggy.room),
        **{f"node{k}": (VERTEX, baggy.followed[:, k]) for k in range(3)},
        "shares": (VERTEX, baggy.falls / FALL_UNIT),
    }
    return _new_mesh(counts, attributes, baggy.skin_rest, baggy.triangles, np.zeros((0, 2), int), matrix, True)


def _of_loose(proxy: Proxy, matrix: Array) -> Mesh:
    nodes, probes = np.arange(len(proxy.nodes)), len(proxy.nodes) + np.arange(len(proxy.ends))
    ends = np.concatenate([np.c_[nodes, nodes], proxy.ends])
    node, skin = ends[:, 0], _sources(np.r_[proxy.limbs, proxy.hands], proxy.part_sizes)
    cloth = np.full(len(ends), GARMENT), proxy.nodes[node], np.full(len(ends), len(proxy.followed))
    rest = np.concatenate([proxy.cloth_rest[node], proxy.skin_rest])
    attributes = {
        **{name: (CLOTH, np.r_[own, skin[name]]) for name, own in zip(skin, cloth, strict=True)},
        "rest": (CLOTH, transform(np.linalg.inv(matrix), rest)),
        "first": (CLOTH, node),
        "second": (CLOTH, ends[:, 1]),
        "along": (CLOTH, np.r_[np.zeros(len(nodes)), proxy.along]),
        "free": (CLOTH, proxy.free[node]),
        **{name: (CLOTH, proxy.anchors[node, k]) for k, name in enumerate(("under", "above", "below"))},
        "strength": (LIMB, proxy.strength),
        "skin_normal": (LIMB, proxy.normals),
        "room": (LIMB, proxy.room),
        **{f"node{k}": (VERTEX, proxy.followed[:, k]) for k in range(3)},
        "shares": (VERTEX, proxy.shares),
    }
    counts = [len(ends), len(proxy.limbs), len(proxy.hands), len(proxy.followed)]
    edges = np.concatenate([proxy.edges, *(np.c_[probes, end] for end in proxy.ends.T)])
    return _new_mesh(counts, attributes, rest, proxy.triangles, edges, matrix, proxy.needed)


def _sources(vertices: Array, sizes: Array) -> dict[str, Array]:
    """For vertices of the body: their object, their number in it, and how many it has."""
    part = np.searchsorted(np.cumsum(sizes), vertices, side="right")
    first = np.cumsum(sizes) - sizes
    return {"source": GARMENT + 1 + part, "vertex": vertices - first[part], "vertices": sizes[part]}


def _new_mesh(
    counts: list[int],
    attributes: dict[str, tuple[int, Array]],
    rest: Array,
    triangles: Array,
    edges: Array,
    matrix: Array,
    needed: bool,
) -> Mesh:
    """counts has the points of each role. An attribute's values start at its role's first point."""
    starts = np.cumsum(counts) - counts

    def spread(role: int, values: Array) -> Array:
        result = np.zeros((sum(counts), *values.shape[1:]), values.dtype)
        result[starts[role] :][: len(values)] = values
        return result

    triangles = triangles[:, ::-1] if np.linalg.det(matrix) < 0 else triangles
    mesh = arrays.new_mesh(".DigiFit Proxy", spread(CLOTH, rounded(rest, 10)), triangles + starts[LIMB], edges)
    arrays.write(mesh, "role", np.repeat(ROLES, counts))
    # The nodes work in the garment's own space, stretched to metres.
    arrays.write(mesh, "scale", np.tile(length(matrix[:3, :3].T), (sum(counts), 1)))
    for name, (role, values) in attributes.items():
        arrays.write(mesh, name, spread(role, rounded(values, _PLACES[name]) if name in _PLACES else values))
    mesh[state.HELPER], mesh[NEEDED] = True, needed
    return mesh


def from_mesh(mesh: Mesh, matrix: Array) -> Proxy:
    """The inverse. A part of the body that has no point in the proxy gets a size of 0."""
    role, source, vertex, sizes = (arrays.read(mesh, name) for name in ("role", "source", "vertex", "vertices"))
    nodes, limbs, hands, vertices = _nodes(mesh), role == LIMB, role == HAND, role == VERTEX
    probes, skin = (role == CLOTH) & ~nodes, limbs | hands
    part = source - GARMENT - 1
    part_sizes = np.zeros(part.max() + 1, int)
    part_sizes[part[skin]] = sizes[skin]
    starts = np.cumsum(part_sizes) - part_sizes
    edges, rest = arrays.get(mesh.edges, "vertices", 2, np.int32), transform(matrix, arrays.read(mesh, "rest"))
    triangles = arrays.corner_vertices(mesh).reshape(-1, 3) - limbs.argmax()

    def columns(*names: str) -> Array:
        return np.stack([arrays.read(mesh, name) for name in names], axis=1)

    return Proxy(
        needed=bool(mesh[NEEDED]),
        nodes=vertex[nodes],
        free=arrays.read(mesh, "free")[nodes],
        edges=edges[nodes[edges].all(1)],
        ends=columns("first", "second")[probes],
        along=arrays.read(mesh, "along")[probes],
        limbs=vertex[limbs] + starts[part[limbs]],
        triangles=triangles[:, ::-1] if np.linalg.det(matrix) < 0 else triangles,
        normals=arrays.read(mesh, "skin_normal")[limbs],
        strength=arrays.read(mesh, "strength")[limbs],
        room=arrays.read(mesh, "room")[limbs],
        anchors=columns("under", "above", "below")[nodes],
        hands=vertex[hands] + starts[part[hands]],
        followed=columns("node0", "node1", "node2")[vertices],
        shares=arrays.read(mesh, "shares")[vertices],
        cloth_rest=rest[nodes],
        skin_rest=rest[skin],
        part_sizes=part_sizes,
    )


def layering_of(settled: Mesh) -> Layering:
    """What the Settle group has noted on the mesh."""
    role, beneath, sunk, free = (arrays.read(settled, name) for name in ("role", "beneath", "sunk", "free"))
    return Layering(beneath[role == LIMB], sunk[_nodes(settled)], free[_nodes(settled)])


def _nodes(mesh: Mesh) -> Array:
    return (arrays.read(mesh, "role") == CLOTH) & (arrays.read(mesh, "along") == 0)

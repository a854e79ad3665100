"""A loose garment's proxy as a hidden mesh: the cloth's nodes and probes, the limbs, the hands, then its vertices."""

import numpy as np
from bpy.types import Mesh

from ..blender import arrays
from ..engine.bake.proxy import Proxy
from ..engine.push import Layering
from ..geometry.mesh import Array, length, rounded, transform
from . import state

ROLES = CLOTH, LIMB, HAND, VERTEX = 0, 1, 2, 3  # of its points
GARMENT = 1  # the source of the cloth's points; the body's parts follow
NEEDED = "digifit_needed"  # whether the bake advises the push
_PLACES = {"shares": 8, "free": 8, "strength": 8, "skin_normal": 6, "room": 10, "along": 10}  # binary


def to_mesh(proxy: Proxy, matrix: Array) -> Mesh:
    """matrix takes the garment's object to character space."""
    nodes, probes = np.arange(len(proxy.nodes)), len(proxy.nodes) + np.arange(len(proxy.ends))
    ends = np.concatenate([np.c_[nodes, nodes], proxy.ends])
    node, skin, sizes = ends[:, 0], np.r_[proxy.limbs, proxy.hands], proxy.part_sizes
    part = np.searchsorted(np.cumsum(sizes), skin, side="right")
    counts = [len(ends), len(proxy.limbs), len(proxy.hands), len(proxy.followed)]
    starts = np.cumsum(counts) - counts

    def spread(role: int, values: Array) -> Array:
        """Values for the points from this role's first on, and 0 for the others."""
        result = np.zeros((sum(counts), *values.shape[1:]), values.dtype)
        result[starts[role] :][: len(values)] = values
        return result

    rest = np.concatenate([proxy.cloth_rest[node], proxy.skin_rest])
    attributes = {
        "role": np.repeat(ROLES, counts),
        "source": spread(CLOTH, np.r_[np.full(len(ends), GARMENT), GARMENT + 1 + part]),
        "vertex": spread(CLOTH, np.r_[proxy.nodes[node], skin - (np.cumsum(sizes) - sizes)[part]]),
        "vertices": spread(CLOTH, np.r_[np.full(len(ends), len(proxy.followed)), sizes[part]]),
        # The nodes work in the garment's own space, stretched to metres.
        "rest": spread(CLOTH, transform(np.linalg.inv(matrix), rest)),
        "scale": np.tile(length(matrix[:3, :3].T), (sum(counts), 1)),
        "first": spread(CLOTH, node),
        "second": spread(CLOTH, ends[:, 1]),
        "along": spread(CLOTH, np.r_[np.zeros(len(nodes)), proxy.along]),
        "free": spread(CLOTH, proxy.free[node]),
        **{name: spread(CLOTH, proxy.anchors[node, k]) for k, name in enumerate(("under", "above", "below"))},
        "strength": spread(LIMB, proxy.strength),
        "skin_normal": spread(LIMB, proxy.normals),
        "room": spread(LIMB, proxy.room),
        **{f"node{k}": spread(VERTEX, proxy.followed[:, k]) for k in range(3)},
        "shares": spread(VERTEX, proxy.shares),
    }
    triangles = proxy.triangles[:, ::-1] if np.linalg.det(matrix) < 0 else proxy.triangles
    edges = np.concatenate([proxy.edges, *(np.c_[probes, end] for end in proxy.ends.T)])
    mesh = arrays.new_mesh(".DigiFit Proxy", spread(CLOTH, rounded(rest, 10)), triangles + starts[LIMB], edges)
    for name, values in attributes.items():
        arrays.write(mesh, name, rounded(values, _PLACES[name]) if name in _PLACES else values)
    mesh[state.HELPER], mesh[NEEDED] = True, proxy.needed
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

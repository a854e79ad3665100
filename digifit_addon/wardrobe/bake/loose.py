"""Finding loose cloth during a bake, and the hidden mesh that stores its proxy."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from bpy.types import Mesh

from ...blender import arrays, resting
from ...blender.stage import Stage
from ...engine.bake.proxy import Planner, Proxy, Skinned
from ...engine.skin import Skin
from ...geometry.mesh import Array, join, length, rounded, transform
from ...geometry.rays import Target
from ...preview import modifiers
from ...preview.nodes import push
from ...preview.pushing import NEEDED
from ...store import state
from ...store.records import stored
from ..read.reading import Rest
from ..read.rig import Drifts

SparseWeights = tuple[Array, Array, Array]
_ROUNDED = {"shares", "free", "strength", "skin_normal"}


@dataclass
class ProxyMesh:
    """Its points are the cloth's nodes and probes, the collider, the hands, then the garment's vertices."""

    points: Array  # at rest, in character space
    triangles: Array
    edges: Array
    attributes: dict[str, Array]
    needed: bool

    def to_mesh(self) -> Mesh:
        mesh = arrays.new_mesh(".DigiFit Proxy", self.points, self.triangles, self.edges)
        for name, values in self.attributes.items():
            arrays.write(mesh, name, rounded(values, 8) if name in _ROUNDED else values)
        mesh[state.HELPER], mesh[NEEDED] = True, self.needed
        return mesh


class _Read(NamedTuple):
    """A layer as its Armature modifier sees it."""

    points: Array
    triangles: Array
    weights: SparseWeights


class Finder:
    """Reads a body and some garments at once, and finds their proxies later."""

    def __init__(self, stage: Stage, parts: Sequence[Rest], rests: Sequence[Rest], drifts: Drifts, up: Array) -> None:
        self.stage, self.joints, self.up = stage, drifts.joints, up
        self.planner: Planner | None = None
        self.matrices = [rest.matrix for rest in rests]
        self.garments = {
            number: self._read(rest, weights)
            for number, (rest, weights) in enumerate(zip(rests, drifts.weights, strict=False))
            if stored(rest.obj).covers and modifiers.can_push(rest.obj)
        }
        self.parts = [self._read(part) for part in parts] if self.garments else []

    def _read(self, rest: Rest, weights: SparseWeights | None = None) -> _Read:
        stack = modifiers.rigged(rest.obj)
        if all(modifier in modifiers.leading(rest.obj) for modifier in stack):
            triangles = rest.triangles[rest.triangles[:, 0] < rest.count]
            return _Read(rest.points[: rest.count], triangles, weights or self.joints.read(rest))
        # A Mirror or the like comes before the Armature, and makes vertices and weights of its own.
        with resting.copy(self.stage, rest.obj, {modifier.name for modifier in stack}) as copy:
            made = self.stage.evaluated(copy)
            points = transform(rest.matrix, arrays.positions(made.data))
            triangles = _turned(arrays.triangles(made.data), rest.matrix)
            return _Read(points, triangles, self.joints.read(replace(rest, obj=made)))

    def _skinned(self, layers: Sequence[_Read]) -> Skinned:
        carried = np.concatenate([self.joints.carry(len(layer.points), layer.weights) for layer in layers])
        return Skinned(*join([(layer.points, layer.triangles) for layer in layers]), carried)

    def proxy(self, number: int, skin: Skin, target: Target) -> ProxyMesh | None:
        """That of one garment, if any of it is loose. `target` holds the skin."""
        if number not in self.garments:
            return None
        if self.planner is None:
            body = self._skinned(self.parts)
            with self.stage.target(body.points, body.triangles) as posable:
                carried = body.carried[posable.nearest_vertex(skin.points)]
            self.planner = Planner(body, target, carried, self.stage, self.joints.heads, self.up)
        garment = self._skinned([self.garments[number]])
        proxy = self.planner.plan(garment)
        return self._laid_out(proxy, self.planner.body, garment, self.matrices[number]) if proxy else None

    def _laid_out(self, proxy: Proxy, body: Skinned, garment: Skinned, matrix: Array) -> ProxyMesh:
        sizes = np.array([len(part.points) for part in self.parts])
        nodes, probes = np.arange(len(proxy.nodes)), len(proxy.nodes) + np.arange(len(proxy.ends))
        ends = np.concatenate([np.c_[nodes, nodes], proxy.ends])
        skin = np.r_[proxy.limbs, proxy.hands]
        part = np.searchsorted(np.cumsum(sizes), skin, side="right")
        counts = [len(ends), len(proxy.limbs), len(proxy.hands), len(garment.points)]
        starts = dict(zip(push.ROLES, np.cumsum(counts) - counts, strict=True))

        def spread(role: int, values: Array) -> Array:
            """Values for the points from this role's first on, and 0 for the others."""
            result = np.zeros((sum(counts), *values.shape[1:]), values.dtype)
            result[starts[role] :][: len(values)] = values
            return result

        # The nodes work in the garment's own space, stretched to metres.
        scale = length(matrix[:3, :3].T)
        rest = np.concatenate([garment.points[proxy.nodes[ends[:, 0]]], body.points[skin]])
        anchors = proxy.anchors[ends[:, 0]]
        attributes = {
            "role": np.repeat(push.ROLES, counts),
            "source": spread(push.CLOTH, np.r_[np.full(len(ends), push.GARMENT), push.GARMENT + 1 + part]),
            "vertex": spread(push.CLOTH, np.r_[proxy.nodes[ends[:, 0]], skin - (np.cumsum(sizes) - sizes)[part]]),
            "vertices": spread(push.CLOTH, np.r_[np.full(len(ends), len(garment.points)), sizes[part]]),
            "rest": spread(push.CLOTH, transform(np.linalg.inv(matrix), rest)),
            "scale": np.tile(scale, (sum(counts), 1)),
            "first": spread(push.CLOTH, ends[:, 0]),
            "second": spread(push.CLOTH, ends[:, 1]),
            "along": spread(push.CLOTH, np.r_[np.zeros(len(nodes)), proxy.along]),
            "free": spread(push.CLOTH, proxy.free[ends[:, 0]]),
            **{name: spread(push.CLOTH, anchors[:, k]) for k, name in enumerate(("under", "above", "below"))},
            "strength": spread(push.LIMB, proxy.strength),
            "skin_normal": spread(push.LIMB, proxy.normals),
            "room": spread(push.LIMB, proxy.room),
            **{f"node{k}": spread(push.VERTEX, proxy.followed[:, k]) for k in range(3)},
            "shares": spread(push.VERTEX, proxy.shares),
        }
        triangles = _turned(proxy.triangles, matrix) + starts[push.LIMB]
        edges = np.concatenate([proxy.edges, *(np.c_[probes, end] for end in proxy.ends.T)])
        return ProxyMesh(spread(push.CLOTH, rest), triangles, edges, attributes, proxy.needed)


def _turned(triangles: Array, matrix: Array) -> Array:
    """Still facing outwards after a transform that mirrors."""
    return triangles[:, ::-1] if np.linalg.det(matrix) < 0 else triangles

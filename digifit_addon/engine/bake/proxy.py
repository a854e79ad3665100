"""The proxy of a loose garment: a coarse copy of its loose cloth, and of the body that can come through it.

It is all that the push looks at in each frame. Arrays in, arrays out; docs/method.md has the method.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...geometry import neighbours
from ...geometry.graph import SurfaceGraph
from ...geometry.mesh import (
    Array,
    area_vectors,
    cells,
    components,
    edges_of,
    expand,
    is_inside_out,
    join,
    length,
    smoothstep,
    spiral,
    sum_by,
    twins,
    vertex_normals,
)
from ...geometry.rays import Caster, Target
from .. import motion, squeeze
from .visibility import SIGHT_REACH

LOOSE_HEIGHT, LOOSE_DRIFT = 0.025, 0.035  # cloth is loose if it stands this far off skin that gains this much on it
LEAST_PATCH, LEAST_SHARE = 0.004, 0.1  # smaller patches, in m² and against the largest, are creases
NEED = 0.0003  # m³: area times drift beyond LOOSE_DRIFT, from which the push is on by default
REACH = (0.07, 0.12)  # the push fades out over this distance from loose cloth
CLOTH_SPACING, MOST_NODES = 0.03, 1500
PROBE_SPACING, MOST_PROBES = 0.045, 5  # along an edge as a stride stretches it
BODY_SPACING = 0.04
LIMB_REACH = (0.3, 0.36)  # along the skin from loose cloth: the body pushes outwards up to here...
APART = 0.42  # ...and from here on, as the hands do, it presses inwards
FROM_SIGHT = (0.03, 0.07)  # skin this far from any that can be seen pushes nothing
THICKEST_LAYERS = 0.06  # the thickest that the layers beneath can count as
HAND_SPACING = 0.025
ABOVE, BELOW, FAR_BELOW = 0.08, 0.15, 0.25  # where to look for the limbs on either side of a joint
BAGGY_HEIGHTS, BAGGY = (0.02, 0.07), 0.002  # cloth that holds this many m³ between these heights is squeezed
FLAT, MOST_FALL = 0.003, 0.04  # the height that a squeeze leaves it, and the most that it takes
_FAN = spiral(48).astype(np.float32)


@dataclass
class Skinned:
    """A surface at rest in character space, with the vertices that its Armature modifier sees."""

    points: Array
    triangles: Array
    carried: Array  # (V, joints): subtree weights

    @cached_property
    def twin(self) -> Array:
        return twins(self.points)


@dataclass
class Proxy:
    needed: bool  # whether poses would show that the push is off
    nodes: Array  # (N,): the garment vertices that stand for its loose cloth
    free: Array  # (N,): how much of the push each takes
    edges: Array  # (E, 2) between nodes
    ends: Array  # (P, 2): the nodes that each probe lies between...
    along: Array  # (P,): ...and where
    limbs: Array  # (C,): the body vertices of the collider
    triangles: Array
    normals: Array
    strength: Array  # (C,)
    room: Array  # (C,): how far out of each point other garments may be looked for
    anchors: Array  # (N, 3): the collider's point under each node, a node above it, and the collider's point below
    hands: Array  # (H,): the body vertices that press cloth inwards
    followed: Array  # (V, 3): the nodes that move each garment vertex...
    shares: Array  # (V, 3): ...and by how much
    cloth_rest: Array  # (N, 3)
    skin_rest: Array  # (C + H, 3)
    part_sizes: Array  # the vertices of each of the body's objects


def _thinned(points: Array, group: Array) -> Array:
    """For each group, the point nearest its middle."""
    middles = sum_by(group, points, group.max() + 1) / np.bincount(group)[:, None]
    order = np.lexsort([length(points - middles[group]), group])
    return order[np.r_[True, np.diff(group[order]) > 0]]


class Planner:
    """Holds what the proxies of one body's garments share. `target` holds the skin, whose points are `skin`."""

    def __init__(
        self, parts: Sequence[Skinned], skin: Array, target: Target, caster: Caster, joints: Array, up: Array
    ) -> None:
        carried = np.concatenate([part.carried for part in parts])
        body = self.body = Skinned(*join([(part.points, part.triangles) for part in parts]), carried)
        with caster.target(body.points, body.triangles) as posable:
            self.carried = carried[posable.nearest_vertex(skin)]
        self.target, self.sizes = target, np.array([len(part.points) for part in parts])
        self.caster, self.joints, self.up = caster, joints, up
        welded = body.twin[body.triangles]
        self.used, triangles = np.unique(welded, return_inverse=True)
        points, triangles = body.points[self.used], triangles.reshape(-1, 3)
        # Only skin that is joined within a cell is merged, or two thighs would become one.
        cell, edges = cells(points, BODY_SPACING)[1], edges_of(triangles)[0]
        joined = components(len(points), edges[cell[edges[:, 0]] == cell[edges[:, 1]]])
        self.group = np.unique(joined, return_inverse=True)[1]
        self.vertices = self.used[_thinned(points, self.group)]
        triangles = self.group[triangles[:, ::-1] if is_inside_out(points, triangles) else triangles]
        self.triangles = triangles[(triangles != np.roll(triangles, 1, axis=1)).all(1)]
        self.points = body.points[self.vertices]
        self.normals = vertex_normals(self.points, self.triangles)
        self.graph = SurfaceGraph(self.points, self.triangles)

    def plan(self, garment: Skinned) -> Proxy | squeeze.Baggy | None:
        """None if nothing of it is loose."""
        area = length(area_vectors(garment.points, garment.triangles))
        heights = self.target.distance(garment.points[garment.triangles].mean(1))
        if area[heights > LOOSE_HEIGHT].sum() < LEAST_PATCH or not len(self.triangles):
            return None
        exposed = self._exposed(garment)
        proxy = self._loose(garment, area, np.flatnonzero(heights > LOOSE_HEIGHT), exposed)
        is_baggy = area @ (heights.clip(*BAGGY_HEIGHTS) - BAGGY_HEIGHTS[0]) > BAGGY
        return self._baggy(garment, exposed) if is_baggy and not (proxy and proxy.needed) else proxy

    def _baggy(self, garment: Skinned, exposed: Array) -> squeeze.Baggy:
        """Cloth falls only on hidden skin, which cannot come through it."""
        feet = self.target.nearest(garment.points)
        followed, shares = _three_nearest(feet, self.points)
        falls = shares * (1 - exposed[followed]) * np.clip(length(garment.points - feet) - FLAT, 0, MOST_FALL)[:, None]
        rows, room = np.unique(followed[falls > 0]), np.zeros(len(self.points))
        room[rows] = squeeze.room_over(self.points, self.normals, rows)
        return squeeze.Baggy(self.vertices, self.triangles, self.points, room, followed, falls, self.sizes)

    def _loose(self, garment: Skinned, area: Array, faces: Array, exposed: Array) -> Proxy | None:
        """faces are those that stand off the skin."""
        triangles = garment.twin[garment.triangles]
        middles = garment.points[triangles].mean(1)
        under = neighbours.nearest(middles[faces], self.points)
        own, skin = garment.carried[triangles[faces]].mean(1), self.target.nearest_vertex(middles[faces])
        drift = motion.drift(middles[faces], own, self.carried[skin], self.joints)
        lower = self.vertices[self._beside(under, -BELOW, self.points)]
        swept = motion.drift(middles[faces], own, self.body.carried[lower], self.joints)
        loose = (np.maximum(drift, swept) > LOOSE_DRIFT) & (exposed[under] > 0.5)
        patch = components(len(garment.points), triangles[faces[loose]][:, [0, 1, 1, 2]].reshape(-1, 2))
        patch = patch[triangles[faces, 0]]
        sizes = np.bincount(patch, area[faces] * loose)
        loose &= sizes[patch] > max(LEAST_PATCH, LEAST_SHARE * sizes.max())
        if not loose.any():
            return None
        needed = bool((area[faces] * np.maximum(drift - LOOSE_DRIFT, 0))[loose].sum() > NEED)
        spots = middles[faces[loose]]
        spots = spots[cells(spots, CLOTH_SPACING / 2)[0]]
        away = length(spots[neighbours.nearest(garment.points, spots)] - garment.points)
        free = 1 - smoothstep(*REACH, away)
        free[triangles[faces[loose]]] = 1  # the corners of a large face are far from its middle
        nodes, edges = _net(garment, free[garment.twin] > 0, area[free[triangles[:, 0]] > 0].sum())
        if len(nodes) < 4:
            return None

        start = np.full(len(self.points), np.inf)
        start[under[loose]] = 0
        distance = self.graph.spread(start, 1.0, 2 * APART)
        kept, faces = np.unique(self.triangles[distance[self.triangles].min(1) < LIMB_REACH[1]], return_inverse=True)
        if not len(kept):
            return None
        strength = (exposed * (1 - smoothstep(*LIMB_REACH, distance)))[kept]
        own = neighbours.nearest(garment.points[nodes], self.points[kept])
        above = neighbours.nearest(garment.points[nodes] + ABOVE * self.up, garment.points[nodes])
        anchors = [own, above, self._beside(kept[own], -FAR_BELOW, self.points[kept])]
        across = self.target.cast(
            self.points[kept] + 0.002 * self.normals[kept], self.normals[kept], 2 * THICKEST_LAYERS
        )
        room = np.minimum(across / 2, THICKEST_LAYERS)
        apart = self.used[((distance > APART) & (exposed > 0.5))[self.group]]
        hands = apart[cells(self.body.points[apart], HAND_SPACING)[0]]
        return Proxy(
            needed,
            nodes,
            free[nodes],
            edges,
            *self._probes(garment, nodes, edges),
            self.vertices[kept],
            faces.reshape(-1, 3),
            self.normals[kept],
            strength,
            room,
            np.stack(anchors, axis=1),
            hands,
            *_followed(garment, nodes, free[garment.twin]),
            garment.points[nodes],
            self.body.points[np.r_[self.vertices[kept], hands]],
            self.sizes,
        )

    def _beside(self, rows: Array, rise: float, among: Array) -> Array:
        """The skin that lies this much higher than these points, on the same side of the limb."""
        return neighbours.nearest(self.points[rows] + 0.03 * self.normals[rows] + rise * self.up, among)

    @cached_property
    def _lookouts(self) -> tuple[Array, Array]:
        """Points, and the rays of the fan that leave them and get past the body."""
        point, ray = np.nonzero(self.normals @ _FAN.T > 0)
        clear = np.isinf(self.target.cast((self.points + 0.002 * self.normals)[point], _FAN[ray], SIGHT_REACH))
        return point[clear], ray[clear]

    def _exposed(self, garment: Skinned) -> Array:
        """Per point: 1 near skin that can be seen past the garment. Elsewhere nothing is left to come through."""
        point, ray = self._lookouts
        with self.caster.target(garment.points, garment.triangles) as cloth:
            escaped = np.isinf(cloth.cast((self.points - 0.01 * self.normals)[point], _FAN[ray], SIGHT_REACH))
        start = np.full(len(self.points), np.inf)
        start[point[escaped]] = 0
        return 1 - smoothstep(*FROM_SIGHT, self.graph.spread(start, 1.0, FROM_SIGHT[1]))

    def _probes(self, garment: Skinned, nodes: Array, edges: Array) -> tuple[Array, Array]:
        """Between two legs a stride stretches an edge so far that a thigh fits between its ends."""
        a, b = nodes[edges].T
        stretch = motion.drift(garment.points[a], garment.carried[a], garment.carried[b], self.joints)
        span = length(garment.points[a] - garment.points[b]) / 2 + stretch
        counts = np.minimum(span // PROBE_SPACING, MOST_PROBES).astype(int)
        edge, place = expand(counts)
        return edges[edge], (place + 1) / (counts[edge] + 1)


def _net(garment: Skinned, moving: Array, area: float) -> tuple[Array, Array]:
    """Nodes and their edges. Linings, pockets and buttons share a node with the cloth that they lie on."""
    rows = np.flatnonzero(moving & (garment.twin == np.arange(len(moving))))
    spacing = max(CLOTH_SPACING, np.sqrt(area / MOST_NODES))
    limb = ((garment.carried[rows] > 0.5) * np.arange(garment.carried.shape[1])).max(1)
    group = cells(np.c_[garment.points[rows] / spacing, limb], 1)[1]
    node = np.full(len(moving), -1)
    node[rows] = group
    edges = np.sort(node[edges_of(garment.twin[garment.triangles])[0]], axis=1)
    edges = np.unique(edges[(edges[:, 0] >= 0) & (edges[:, 0] != edges[:, 1])], axis=0)
    return rows[_thinned(garment.points[rows], group)], edges


def _followed(garment: Skinned, nodes: Array, free: Array) -> tuple[Array, Array]:
    rows = np.flatnonzero(free)
    # Cloth on another limb is far away, however near it lies at rest.
    places = np.c_[garment.points, CLOTH_SPACING * garment.carried]
    followed, shares = np.zeros((len(free), 3), int), np.zeros((len(free), 3))
    followed[rows], shares[rows] = _three_nearest(places[garment.twin[rows]], places[nodes])
    return followed, shares * free[:, None]


def _three_nearest(points: Array, among: Array) -> tuple[Array, Array]:
    """With shares that reach 0 where a fourth takes over."""
    index, distance = neighbours.several(points, among, 4)
    nearness = 1 / (distance + 1e-6)
    weights = nearness[:, :3] - nearness[:, 3:] + 1e-9
    return index[:, :3], weights / weights.sum(1, keepdims=True)

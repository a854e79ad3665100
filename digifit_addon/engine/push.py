"""The push: loose cloth gives way to the posed body. The node groups must give what this gives.

It keeps no state. All lengths are in metres, and docs/method.md has the method.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..geometry import neighbours
from ..geometry.mesh import Array, barycentric, blend, dot, edges_of, length, sum_by, unit, vertex_normals
from ..geometry.rays import TriangleTree
from .bake.proxy import Proxy

ROUNDS = 4
CLEARANCE = 0.014  # over the skin, or over the layers beneath
HAND_REACH = 0.028
YIELD = 0.008  # how much of the clearance gives way to a hand
SETTLED = 0.0003  # a point this little inside something is left there
FOLD = (0.2, 0.7)  # radians over which a joint comes to count as folded
STRIDE = 0.025  # the most that a point asks for in one round, which bounds the jump when it changes sides
OVERSHOOT = 2.5  # makes up for what smoothing takes from a move
PASSES, SPREAD = 4, 0.3  # of smoothing a round's moves, and the weight of each neighbour

Trees = Callable[[Array, Array], TriangleTree]  # from points and triangles


class Layering(NamedTuple):
    """What the rest of an outfit means for one proxy."""

    beneath: Array  # (C,): how far the layers under the garment stand off each point of the limbs
    sunk: Array  # (N,): how far the fit has pressed each node in
    free: Array  # (N,): how much of the push it takes. What an outer garment holds takes none


class _Pose(NamedTuple):
    """The limbs and hands, then what each node and probe finds on the limbs."""

    limbs: Array
    tree: TriangleTree
    planes: Array  # (C, 4): the way out and its level, both scaled by the limb's strength
    hands: Array
    outwards: Array
    stop: Array  # the normal of the limb below...
    level: Array  # ...how far along it that limb reaches...
    fold: Array  # ...and the angle by which it has folded


class _Blur:
    """Blender's Blur Attribute node."""

    def __init__(self, edges: Array, count: int) -> None:
        self.source, self.target = np.concatenate([edges, edges[:, ::-1]]).T
        self.degree = np.bincount(self.source, minlength=count)[:, None]

    def __call__(self, values: Array, passes: int, weight: float = 1.0) -> Array:
        for _ in range(passes):
            around = sum_by(self.source, values[self.target], len(values))
            values = (values + weight * around) / (1 + weight * self.degree)
        return values


class Push:
    """Of one garment in one outfit. Whatever overlaps at rest is allowed in every pose."""

    def __init__(self, proxy: Proxy, layering: Layering, trees: Trees) -> None:
        self.proxy, self.layering, self._trees = proxy, layering, trees
        nodes, probes = np.arange(len(proxy.nodes)), len(proxy.nodes) + np.arange(len(proxy.ends))
        self._ends = np.concatenate([np.c_[nodes, nodes], proxy.ends])
        self._along = np.r_[np.zeros(len(nodes)), proxy.along][:, None]
        edges = np.concatenate([proxy.edges, *(np.c_[probes, end] for end in proxy.ends.T)])
        self._on_cloth = _Blur(edges, len(self._ends))
        self._on_limbs = _Blur(edges_of(proxy.triangles)[0], len(proxy.limbs))
        self._under, self._above, self._below = proxy.anchors[self._ends[:, 0]].T
        self._sunk = self._with_probes(layering.sunk[:, None])[:, 0]

        points = self._with_probes(proxy.cloth_rest)
        rest = self._pose(points, proxy.skin_rest)
        self._rest_fold = rest.fold
        self._rest_in_limb = np.maximum(self._in_limb(rest, points)[1] + self._sunk, 0)
        self._rest_in_hand = np.maximum(_in_hand(rest.hands, points), 0)
        self._rest_past_stop = np.maximum(rest.level - dot(rest.stop, points), 0)

    def moves(self, cloth: Array, skin: Array) -> Array:
        """Each node's move, from the posed nodes (N, 3), and the posed limbs and hands (C + H, 3)."""
        points = self._with_probes(cloth)
        pose = self._pose(points, skin)
        points = self._moved(points, self._swept(pose, points))
        wanted, asked, clear = np.zeros_like(points), points.copy(), np.full(len(points), -1.0)
        for _ in range(ROUNDS):
            # Look-ups are most of the cost, so a point asks again only once it may have reached something.
            due = length(points - asked) > clear
            asked[due] = points[due]
            normal, depth = self._in_limb(pose, points[due])
            depth += (self._sunk - self._rest_in_limb)[due]
            touch = _in_hand(pose.hands, points[due]) - self._rest_in_hand[due]
            depth -= np.clip(touch, 0, YIELD)
            pressed = np.clip(touch, 0, np.maximum(-depth, 0)) / 2  # hands do not overshoot
            wanted[due] = normal * np.clip(depth, 0, STRIDE)[:, None] - pose.outwards[due] * pressed[:, None]
            clear[due] = SETTLED - np.maximum(depth, touch)
            points = self._moved(points, self._on_cloth(wanted, PASSES, SPREAD) * OVERSHOOT)
        return points[: len(cloth)] - cloth

    def _with_probes(self, values: Array) -> Array:
        first, second = values[self._ends.T]
        return first + (second - first) * self._along

    def _moved(self, points: Array, moves: Array) -> Array:
        free = self.layering.free[:, None]
        return self._with_probes(points[: len(free)] + moves[: len(free)] * free)

    def _pose(self, points: Array, skin: Array) -> _Pose:
        proxy, blur = self.proxy, self._on_cloth
        limbs, hands = np.split(skin, [len(proxy.limbs)])
        normals = unit(self._on_limbs(vertex_normals(limbs, proxy.triangles), 1, SPREAD))
        limbs = limbs + normals * self.layering.beneath[:, None]
        planes = np.c_[normals, dot(normals, limbs) + CLEARANCE] * proxy.strength[:, None]
        outwards, stop = unit(blur(normals[self._under], 3)), unit(blur(normals[self._below], 2))
        rising = blur(dot(unit(points[self._above] - points), stop)[:, None], 2)[:, 0]
        level, fold = dot(limbs[self._below], stop) + CLEARANCE, np.arctan2(rising, dot(outwards, stop))
        return _Pose(limbs, self._trees(limbs, proxy.triangles), planes, hands, outwards, stop, level, fold)

    def _in_limb(self, pose: _Pose, points: Array) -> tuple[Array, Array]:
        """The way out of the nearest limb, and how deep each point is in it and in what it wears."""
        triangle, nearest = pose.tree.nearest(points)
        corners = self.proxy.triangles[triangle]
        plane = blend(barycentric(nearest, pose.limbs[corners]), pose.planes[corners])
        return plane[:, :3], plane[:, 3] - dot(plane[:, :3], points)

    def _swept(self, pose: _Pose, points: Array) -> Array:
        """A limb that folds up, as a calf does under a hem, sweeps the cloth before it, however far it has gone."""
        folded = np.interp(pose.fold - self._rest_fold, FOLD, (0, 1))
        folded *= np.interp(pose.fold, (np.pi - FOLD[0], np.pi), (1, 0))  # it lets go before the angle wraps round
        depth = np.maximum(pose.level - dot(pose.stop, points) - self._rest_past_stop, 0)
        return self._on_cloth(pose.stop * (depth * folded * self.proxy.strength[self._below])[:, None], 1)


def _in_hand(hands: Array, points: Array) -> Array:
    if not len(hands):
        return np.zeros(len(points))
    return HAND_REACH - length(hands[neighbours.nearest(points, hands)] - points)

"""A dressed avatar as arrays, in its own frame: left at +X, back at +Y, up at +Z, and an adult's size in metres."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...geometry.mesh import Array, area_vectors, dot, length, twins, unit
from ..match.anatomy import COUNT, DIGITS, FOOT, FOREARM, HAND, HEAD, SHIN, THIGH, TRUNK, UPPER_ARM
from ..match.body import NewTree

SKIN, FACE, HAIR, CLOTHES = range(4)
KINDS = ("SKIN", "FACE", "HAIR", "CLOTHES")
NO_HINT = -1
STATURE = 1.48  # from an adult's ankles to the joint of the head
SOLID = 0.5  # the opacity from which a face counts as being there
STEP = 3e-4  # a ray starts this far past the surface that it leaves


@dataclass
class Avatar:
    points: Array
    triangles: Array
    islands: Array  # (T,) connected in the UV map
    materials: Array  # (T,) numbered apart for each object
    hints: Array  # for each material, the kind that its name suggests
    colours: Array  # (T, 3) linear
    opacity: Array  # (T, 2): the least and the most
    shares: Array  # (V, parts). A tail or a skirt's bone counts for the part that it hangs on
    swinging: Array  # (V,) the share of such bones
    morphs: Array  # (V,) whether a shape key of small extent moves it, as an expression does
    joints: Array  # (parts, 3)
    new_tree: NewTree

    @cached_property
    def twin(self) -> Array:
        return twins(self.points)

    @cached_property
    def areas(self) -> Array:
        return length(area_vectors(self.points, self.triangles))

    @cached_property
    def normals(self) -> Array:
        return unit(area_vectors(self.points, self.triangles))

    @cached_property
    def centres(self) -> Array:
        return self.points[self.triangles].mean(1)

    @cached_property
    def solid(self) -> Array:
        return self.opacity[:, 1] >= SOLID

    @cached_property
    def parts(self) -> Array:
        """(T,) the part that moves each triangle most. Fingers count as the hand."""
        parts = self.shares[self.triangles].sum(1).argmax(1)
        for hand, digits in zip(HAND, DIGITS, strict=True):
            parts[np.isin(parts, digits)] = hand
        for end in (*HAND, *FOOT):  # whose bone may have no weights
            along = self.joints[end] - self.joints[end - 1]
            parts[(parts == end - 1) & ((self.centres - self.joints[end]) @ unit(along) > 0.02)] = end
        return parts

    @cached_property
    def on_head(self) -> Array:
        """(T,). A cartoon's head may be weighted to its chest."""
        return (self.parts == HEAD) | ((self.parts == TRUNK) & (self.centres[:, 2] > self.joints[HEAD, 2] + 0.05))

    @cached_property
    def skull(self) -> Array:
        """A point inside the head, about level with the nose."""
        return self.joints[HEAD] + (0, 0, 0.03)

    def bones_under(self, triangles: Array) -> Array:
        """For these triangles, the nearest point on the line through the middle of their part."""
        joints, lines = self.joints, np.zeros((COUNT, 2, 3))
        lines[TRUNK], lines[HEAD] = joints[[TRUNK, HEAD]], (self.skull, self.skull + np.array([0, 0, 0.03]))
        for part in (*UPPER_ARM, *FOREARM, *THIGH, *SHIN):
            lines[part] = joints[[part, part + 1]]
        for hand, foot in zip(HAND, FOOT, strict=True):
            lines[hand] = joints[hand], joints[hand] + 0.09 * unit(joints[hand] - joints[hand - 1])
            lines[foot] = joints[foot], joints[foot] + (0, -0.1, -0.04)
        points, parts = self.centres[triangles], self.parts[triangles]
        found, across = on_segment(points, lines[parts]), on_segment(points, joints[UPPER_ARM][None])
        shoulders = (parts == TRUNK) & (length(across - points) < length(found - points))
        return np.where(shoulders[:, None], across, found)


class Cloud:
    """Some of an avatar's triangles, to cast at. It answers with the avatar's own numbers."""

    def __init__(self, avatar: Avatar, chosen: Array) -> None:
        self.rows = np.flatnonzero(chosen & (avatar.areas > 1e-12))
        used, triangles = np.unique(avatar.triangles[self.rows], return_inverse=True)
        self._tree = avatar.new_tree(avatar.points[used], triangles.reshape(-1, 3))

    def cast(self, origins: Array, directions: Array, reach: Array | float) -> tuple[Array, Array]:
        """The triangle that each ray hits first, or -1, and how far that is."""
        triangle, distance = np.full(len(origins), -1), np.full(len(origins), np.inf)
        if len(self.rows) and len(origins):
            rays, hit, places = self._tree.cast(origins, directions, reach)
            triangle[rays], distance[rays] = self.rows[hit], length(places - origins[rays])
        return triangle, distance

    def through(self, origins: Array, directions: Array, reach: Array, most: int) -> Array:
        """(N, most): the triangles that each ray passes, in order, and then -1."""
        found, rays, gone = np.full((len(origins), most), -1), np.arange(len(origins)), np.full(len(origins), STEP)
        for number in range(most):
            rays = rays[gone[rays] < reach[rays]]
            starts = origins[rays] + directions[rays] * gone[rays, None]
            found[rays, number], distance = self.cast(starts, directions[rays], reach[rays] - gone[rays])
            gone[rays] += distance + STEP
        return found

    def nearest(self, points: Array) -> tuple[Array, Array]:
        """The nearest triangle, and the nearest place on it."""
        triangle, places = self._tree.nearest(points)
        return self.rows[triangle], places


def on_segment(points: Array, ends: Array) -> Array:
    """The nearest point of each segment (N, 2, 3)."""
    along = ends[:, 1] - ends[:, 0]
    share = dot(points - ends[:, 0], along) / (dot(along, along) + 1e-12)
    return ends[:, 0] + share.clip(0, 1)[:, None] * along


def sample(areas: Array, groups: Array, count: int) -> tuple[Array, Array]:
    """About so many triangles, with some of every group, and the area that each stands for."""
    order = np.argsort(groups, kind="stable")
    totals = np.bincount(groups, areas)
    wanted = areas * np.maximum(count / totals.sum(), 4 / totals.clip(1e-12))[groups]
    steps = np.diff(np.floor(np.r_[0, np.cumsum(wanted[order])]))
    rows, steps = order[steps > 0], steps[steps > 0]
    return rows, steps * (totals / np.bincount(groups[rows], steps, len(totals)).clip(1))[groups[rows]]


def unlikeness(colours: Array, tone: Array) -> Array:
    """Under 1 for linear colours that could be the same skin as this one, in light or shade."""
    own, other = (np.clip(values, 0, 1) ** (1 / 2.2) + 0.04 for values in (colours, tone))
    hue = length(own / own.sum(-1, keepdims=True) - other / other.sum(-1, keepdims=True))
    return np.hypot(hue / 0.028, np.log(own.sum(-1) / other.sum(-1)) / 0.22)

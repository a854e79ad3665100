"""Two heads in world space at rest, and the standard's skin found again on the character."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...errors import DigiFitError
from ...geometry.mesh import Array, blend, length, smoothstep, transform, unit
from ...geometry.refine import refine
from ..match.body import NewTree, Surface
from ..match.same_topology import same_topology
from . import head as heads
from .head import Head

_MARKS_REACH = 0.7  # head radii
_BIG_HEAD = 1.15  # times the growth of the rest of the skin


@dataclass
class Anchors:
    """Places on a mesh, each a blend of three vertices."""

    vertices: Array  # (N, 3)
    weights: Array

    @classmethod
    def at_vertices(cls, indices: Array) -> "Anchors":
        return cls(np.repeat(indices[:, None], 3, 1), np.tile([1.0, 0, 0], (len(indices), 1)))

    def __getitem__(self, rows: Array) -> "Anchors":
        return Anchors(self.vertices[rows], self.weights[rows])

    def on(self, points: Array) -> Array:
        return blend(self.weights, points[self.vertices])


@dataclass(eq=False)
class Shape:
    """An object's points at rest, in world space."""

    name: str
    count: int  # its own points; any more are a Mirror modifier's
    points: Array
    triangles: Array
    matrix: Array
    marks: Array  # the vertices of its hairline
    new_tree: NewTree

    @cached_property
    def up(self) -> Array:
        """World Z, unless the character lies down: then the axis of its own that points headwards."""
        headwards = unit(self.points[self.marks].mean(0) - self.points[np.unique(self.triangles)].mean(0))
        axes = unit(self.matrix[:3, :3].T)
        axes = np.concatenate([axes, -axes])
        own = axes[(axes @ headwards).argmax()]
        standing = axes[axes[:, 2].argmax()]
        if headwards[2] < 0.2 and own @ headwards > 0.9:
            return own
        return standing if standing @ headwards > headwards[2] + 0.02 or standing[2] > 0.99 else np.array([0.0, 0, 1])

    @cached_property
    def head(self) -> Head:
        head = Head.find(self.points, self.triangles, self.hairline_points(), self.up)
        if not np.isfinite(head.matrix).all() or length(head.axes).min() < 0.5 or head.cranium(self.points).sum() < 8:
            raise DigiFitError('No head was found at the hairline of "{}". Mark the top of its forehead.', self.name)
        return head

    def hairline_points(self) -> Array:
        """With a Mirror modifier's copies."""
        return self.points.reshape(-1, self.count, 3)[:, self.marks].reshape(-1, 3)

    @cached_property
    def surface(self) -> Surface:
        return Surface(self.points, self.triangles, self.new_tree)

    def nearest(self, points: Array) -> Array:
        return self.surface.under(points).places

    def anchors(self, points: Array) -> Anchors:
        feet = self.surface.under(points)
        return Anchors(self.surface.skin.source[feet.corners], feet.shares)

    def samples(self) -> Array:
        """Points on the skin: its vertices, and more where the head's faces are large."""
        near = length(self.head.local(self.points[self.triangles[:, 0]])) < 2
        no_data = np.empty((near.sum(), 3, 0))
        points = refine(self.points, self.triangles[near], no_data, 0.35 * self.head.radius)[0]
        return np.concatenate([self.points[np.unique(self.triangles)], points[len(self.points) :]])


class Pair:
    """The standard and one character. Whole bodies use their match; a bust has only its skull to go by."""

    def __init__(self, standard: Shape, character: Shape, match: Callable[[], Array | None]) -> None:
        """match gives the standard's points on the character, if they are whole bodies."""
        self.standard, self.character = standard, character
        self.same = len(standard.points) == len(character.points) and same_topology(
            standard.triangles, character.triangles
        )
        self.moved = character.points if self.same else match()
        self.line = Anchors.at_vertices(
            (character.marks + np.arange(0, len(character.points), character.count)[:, None]).ravel()
        )
        if not len(character.marks):
            if self.same:
                self.line = Anchors.at_vertices(standard.marks)
            else:
                self.line = character.anchors(
                    self._guessed_line() if self.moved is None else self.moved[standard.marks]
                )
            nearest = np.take_along_axis(self.line.vertices, self.line.weights.argmax(1)[:, None], 1)
            character.marks = np.unique(nearest % character.count)
        elif not self.same and self.moved is not None:
            self.moved = self._obeying_marks(self.moved)

    def _obeying_marks(self, moved: Array) -> Array:
        """The scalp slid until the standard's hairline lies on the character's."""
        head = self.character.head
        own, theirs = heads.hairline_pairs(replace(head, hairline=moved[self.standard.marks]), head)
        shares = np.exp(-heads.squared_distances(moved, own) / (_MARKS_REACH * head.radius) ** 2)
        return moved + shares @ (theirs - own) / (shares.sum(1, keepdims=True) ** 4 + 0.5**4) ** 0.25

    def _guessed_line(self) -> Array:
        standard, character = self.standard, self.character
        skin = standard.samples()
        found = heads.find_like(
            standard.head, skin, character.surface.points, character.surface.triangles, character.nearest
        )
        if found is None:
            raise DigiFitError(
                'No head like that of "{}" was found on "{}". Mark its hairline too.',
                standard.name,
                character.name,
            )
        return transform(found, standard.hairline_points())

    @cached_property
    def gap_scale(self) -> float:
        """Hair lies as far from the skin on any grown person, but not on a giant, a doll or a scaled object."""
        if self.moved is None:
            scale = self.character.head.radius / self.standard.head.radius
        else:
            (a, b), points = self.standard.triangles.T[:2], self.standard.points
            stretch = length(self.moved[a] - self.moved[b]) / (length(points[a] - points[b]) + 1e-12)
            on_skull, scale = stretch[self.standard.head.cranium(points[a])], float(np.median(stretch))
            if len(on_skull) and not 1 / _BIG_HEAD < np.median(on_skull) / scale < _BIG_HEAD:
                scale = float(np.median(on_skull))
        scaled = abs(np.linalg.det(self.character.matrix) / np.linalg.det(self.standard.matrix)) ** (1 / 3)
        scaled = scaled if abs(np.log(scale / scaled)) < abs(np.log(scale)) else 1.0  # not a mere change of units
        return float(scaled * (scale / scaled) ** smoothstep(1.4, 1.6, np.exp(np.abs(np.log(scale / scaled)))))

    def anchors(self, points: Array) -> Anchors:
        """The places on the character that match these points on the standard."""
        standard, character = self.standard, self.character
        if self.moved is None:
            return character.anchors(_registered(standard, character, points))
        own = standard.anchors(points)
        return own if self.same else character.anchors(own.on(self.moved))

    def back(self, points: Array) -> Array:
        """The reverse, as points."""
        if self.moved is None:
            return _registered(self.character, self.standard, points)
        surface = Surface(self.moved, self.standard.triangles, self.standard.new_tree)
        return surface.under(points).of(self.standard.points[surface.skin.source])

    def plain_placement(self) -> Array:
        """From the standard's world to the character's, without changing any shape.

        Heads modelled in the same place keep their objects' relation. Others go skull to skull.
        """
        standard, character = self.standard, self.character
        by_object = character.matrix @ np.linalg.inv(standard.matrix)
        if self.moved is not None:
            rows = standard.head.cranium(standard.points)
            by_skull = heads.fit_similarity(standard.points[rows], self.moved[rows])
        else:
            by_skull = character.head.matrix @ np.linalg.inv(standard.head.matrix)
        difference = np.linalg.inv(by_object) @ by_skull
        shift = transform(difference, standard.head.centre) - standard.head.centre
        sideways = length(shift - standard.up * (shift @ standard.up)) / standard.head.radius
        alike = self.same and sideways < 0.6 and np.abs(difference[:3, :3] - np.eye(3)).max() < 0.25
        return by_object if alike else by_skull


def _registered(source: Shape, target: Shape, points: Array) -> Array:
    return heads.register(source.head, target.head, points, source.head.cranium(points), target.nearest)

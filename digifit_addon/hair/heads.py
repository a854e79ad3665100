"""Heads read in world space at rest, and the standard's skin found again on a character."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from bpy.types import Object

from ..blender.projector import Projector
from ..blender.stage import Stage
from ..core import head as heads
from ..core.errors import DigiFitError
from ..core.geometry import Array, barycentric, blend, edges_of, length, transform, unit
from ..core.head import Head
from ..core.refine import refine
from ..core.skin import Skin
from ..read.reading import Reader
from . import hairline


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


class Shape:
    """An object's own points at rest, in world space."""

    def __init__(self, stage: Stage, obj: Object, is_head: bool = True) -> None:
        reader = Reader(stage, obj)
        rest, to_world = reader.read(obj, as_body=is_head), np.linalg.inv(reader.from_world)
        self.obj, self.count, self.triangles = obj, rest.count, rest.triangles
        self.points, self.matrix = transform(to_world, rest.points), to_world @ rest.matrix
        self.marks = hairline.marked(obj)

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
            raise DigiFitError(
                'No head was found at the hairline of "{}". Mark the top of its forehead.', self.obj.name
            )
        return head

    def hairline_points(self) -> Array:
        """With a Mirror modifier's copies."""
        return self.points.reshape(-1, self.count, 3)[:, self.marks].reshape(-1, 3)

    @cached_property
    def _projector(self) -> Projector:
        return Projector(Skin.of(self.points, self.triangles, np.zeros((len(self.triangles), 3, 2))))

    def nearest(self, points: Array) -> Array:
        return self._projector.nearest(points)[1]

    def anchors(self, points: Array) -> Anchors:
        skin = self._projector.skin
        triangle, feet = self._projector.nearest(points)
        corners = skin.triangles[triangle]
        return Anchors(skin.source[corners], barycentric(feet, skin.points[corners]))

    def samples(self) -> Array:
        """Points on the skin: its vertices, and more where the head's faces are large."""
        near = length(self.head.local(self.points[self.triangles[:, 0]])) < 2
        no_data = np.empty((near.sum(), 3, 0))
        points = refine(self.points, self.triangles[near], no_data, 0.35 * self.head.radius)[0]
        return np.concatenate([self.points[np.unique(self.triangles)], points[len(self.points) :]])

    def shares_topology(self, other: "Shape") -> bool:
        """The same vertices in the same order, however the faces were triangulated."""
        if len(self.points) != len(other.points):
            return False
        own, theirs = (edges_of(shape.triangles)[0] @ (1 << 32, 1) for shape in (self, other))
        return bool(np.isin(own, theirs).mean() > 0.6)


class Match:
    """The standard and one character."""

    def __init__(self, standard: Shape, character: Shape) -> None:
        self.standard, self.character = standard, character
        self.same = standard.shares_topology(character)
        if not len(character.marks):
            if not self.same:
                raise DigiFitError(
                    '"{}" has another topology than "{}". Mark its hairline too.', character.obj.name, standard.obj.name
                )
            character.marks = standard.marks

    def anchors(self, points: Array, backwards: bool = False) -> Anchors:
        """The places on the character that match these points on the standard, or the reverse."""
        source, target = (self.character, self.standard) if backwards else (self.standard, self.character)
        if self.same:
            return source.anchors(points)
        skull = source.head.cranium(points)
        return target.anchors(heads.register(source.head, target.head, points, skull, target.nearest))

    def plain_placement(self) -> Array:
        """From the standard's world to the character's, without changing any shape.

        Heads modelled in the same place keep their objects' relation. Others go skull to skull.
        """
        standard, character = self.standard, self.character
        by_object = character.matrix @ np.linalg.inv(standard.matrix)
        if self.same:
            rows = standard.head.cranium(standard.points)
            by_skull = heads.fit_similarity(standard.points[rows], character.points[rows])
        else:
            by_skull = character.head.matrix @ np.linalg.inv(standard.head.matrix)
        difference = np.linalg.inv(by_object) @ by_skull
        shift = transform(difference, standard.head.centre) - standard.head.centre
        sideways = length(shift - standard.up * (shift @ standard.up)) / standard.head.radius
        alike = self.same and sideways < 0.6 and np.abs(difference[:3, :3] - np.eye(3)).max() < 0.25
        return by_object if alike else by_skull

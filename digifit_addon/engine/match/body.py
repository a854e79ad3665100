"""A body at rest, as one welded surface to measure against."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np

from ...geometry.mesh import (
    Array,
    area_vectors,
    barycentric,
    blend,
    components,
    dot,
    edges_of,
    extent,
    length,
    spiral,
    transform,
    unit,
)
from ...geometry.rays import Caster, Target, TriangleTree
from ...geometry.refine import refine
from ..skin import Skin

NewTree: TypeAlias = Callable[[Array, Array], TriangleTree]


class Feet(NamedTuple):
    """The skin nearest to some points."""

    corners: Array  # (N, 3) the skin's points around each
    shares: Array
    places: Array
    normals: Array
    heights: Array  # negative under the skin
    outward: Array  # the way in which the height grows

    def of(self, values: Array) -> Array:
        """Values of the skin's points, here."""
        return blend(self.shares, values[self.corners])


class Surface:
    def __init__(self, points: Array, triangles: Array, new_tree: NewTree) -> None:
        self.skin, self.new_tree = Skin.of(points, triangles, np.zeros((len(triangles), 3, 2))), new_tree
        self.points, self.triangles = self.skin.points, self.skin.triangles
        self._target: Target | None = None

    @cached_property
    def _tree(self) -> TriangleTree:
        return self.new_tree(self.points, self.triangles)

    @cached_property
    def outer(self) -> "Surface":
        """Without the skin that one piece hides inside another, as an arm's end in a trunk."""
        piece = components(len(self.points), edges_of(self.triangles)[0])
        if not piece.any():
            return self
        no_data = np.empty((len(self.triangles), 3, 0))
        points, triangles = refine(self.points, self.triangles, no_data, 0.022 * extent(self.points))[:2]
        normals, facing = unit(area_vectors(points, triangles)), area_vectors(self.points, self.triangles)
        origins, buried = points[triangles].mean(1) + 2e-4 * extent(points) * normals, np.arange(len(triangles))
        for lean in (0, *0.9 * spiral(4)):  # a way out in any of these directions clears it
            ways = unit(normals[buried] + lean)
            rows, hit, _ = self._tree.cast(origins[buried], ways, extent(points))
            buried = buried[rows if np.any(lean) else rows[dot(facing[hit], ways[rows]) > 0]]
        if not len(buried):
            return self
        outer = Surface(points, np.delete(triangles, buried, axis=0), self.new_tree)
        outer.rims = outer.rims * (self.under(outer.points).of(self.rims) > 0.99)  # no skin is missing at a cut
        return outer

    @cached_property
    def rims(self) -> Array:
        """1 for the points on an open edge."""
        edges, index = edges_of(self.triangles)
        return np.isin(np.arange(len(self.points)), edges[np.bincount(index.ravel()) == 1]) * 1.0

    @cached_property
    def has_gaps(self) -> bool:
        """Whether its open edges are longer than those of eyes, a mouth and a neck."""
        edges = edges_of(self.triangles)[0]
        ends = self.points[edges[self.rims[edges].all(1)]]
        return bool(length(ends[:, 0] - ends[:, 1]).sum() > 0.7 * extent(self.points))

    @contextmanager
    def in_bulk(self, caster: Caster) -> Iterator[None]:
        """Meanwhile the caster answers, which takes a third of the tree's time for thousands of points."""
        try:
            with caster.target(self.points, self.triangles) as self._target:
                yield
        finally:
            self._target = None

    def under(self, points: Array) -> Feet:
        if self._target:
            triangle = self._target.nearest_triangle(points)
            places = _nearest_on(points, self.points[self.triangles[triangle]])
        else:
            triangle, places = self._tree.nearest(points)
        shares = barycentric(places, self.points[self.triangles[triangle]])
        normals, away = self.skin.normal(triangle, shares), points - places
        heights = np.copysign(length(away), dot(away, normals))
        outward = unit(away * np.sign(heights)[:, None] + 0.002 * normals)
        return Feet(self.triangles[triangle], shares, places, normals, heights, outward)


def _nearest_on(points: Array, corners: Array) -> Array:
    """For each point, the nearest point of its triangle (N, 3, 3)."""
    edges, away = np.roll(corners, -1, axis=1) - corners, points[:, None] - corners
    normals = unit(np.cross(edges[:, 0], edges[:, 1]))
    inside = (dot(np.cross(edges, away), normals[:, None]) > 0).all(1)
    away_from_edges = away - edges * (dot(away, edges) / (dot(edges, edges) + 1e-30)).clip(0, 1)[..., None]
    least = away_from_edges[np.arange(len(points)), dot(away_from_edges, away_from_edges).argmin(1)]
    return points - np.where(inside[:, None], normals * dot(away[:, 0], normals)[:, None], least)


@dataclass
class Body:
    """In its character space, but never mirrored. The vertices of its objects are numbered on."""

    name: str
    from_world: Array
    points: Array
    triangles: Array
    uv: Array | None  # (T, 3, 2) the artist's own
    surface: Surface
    faces: tuple[Array, Array] | None = field(default=None, kw_only=True)  # each corner's vertex, and each face's size

    @property
    def ups(self) -> list[Array]:
        """The ways that it may be standing: by its own axis nearest to the world's Z, by that, or lying down."""
        world, axes = unit(self.from_world[:3, 2]), [*np.eye(3)[::-1], *-np.eye(3)[::-1]]
        own = max(axes, key=lambda axis: axis @ world)
        return [own, *([world] if own @ world < 0.999 else []), *(axis for axis in axes if axis is not own)]

    def in_world(self, points: Array) -> Array:
        return transform(np.linalg.inv(self.from_world), points)

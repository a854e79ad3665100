"""What the maths needs from a ray caster. blender/stage.py and blender/bvh.py provide it."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Protocol, TypeAlias

from .mesh import Array


class Target(Protocol):
    def cast(self, origins: Array, directions: Array, reach: float) -> Array:
        """Distance to the first hit; infinite where there is none within reach."""

    def probe(self, origins: Array, directions: Array, reach: float) -> tuple[Array, Array]:
        """As cast, with the target's per-vertex vectors interpolated at each hit."""

    def nearest(self, points: Array) -> Array:
        """The nearest point of the surface."""

    def nearest_vertex(self, points: Array) -> Array:
        """The index of the nearest vertex."""

    def nearest_triangle(self, points: Array) -> Array:
        """The index of the nearest triangle."""

    def distance(self, points: Array) -> Array:
        """Distance to the nearest point of the surface."""


class TriangleTree(Protocol):
    def nearest(self, points: Array) -> tuple[Array, Array]:
        """The triangle and position of the nearest point of the surface."""

    def cast(self, origins: Array, directions: Array, reach: Array | float) -> tuple[Array, Array, Array]:
        """The rays that hit, with their triangles and positions."""


class Caster(Protocol):
    def target(self, points: Array, triangles: Array, vectors: Array | None = None) -> AbstractContextManager[Target]:
        """Triangles to cast at, for as long as the context lasts."""


# For origins, unit directions, points and triangles: how far along each ray the first is. Infinite if none is.
FirstHits: TypeAlias = Callable[[Array, Array, Array, Array], Array]

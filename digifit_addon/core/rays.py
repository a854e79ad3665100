"""What the maths needs from a ray caster. blender/stage.py provides it."""

from contextlib import AbstractContextManager
from typing import Protocol

from .geometry import Array


class Target(Protocol):
    def cast(self, origins: Array, directions: Array, reach: float) -> Array:
        """Distance to the first hit; infinite where there is none within reach."""

    def probe(self, origins: Array, directions: Array, reach: float) -> tuple[Array, Array]:
        """As cast, with the target's per-vertex vectors interpolated at each hit."""

    def nearest_vertex(self, points: Array) -> Array:
        """The index of the nearest vertex."""

    def distance(self, points: Array) -> Array:
        """Distance to the nearest point of the surface."""


class Caster(Protocol):
    def target(self, points: Array, triangles: Array, vectors: Array | None = None) -> AbstractContextManager[Target]:
        """Triangles to cast at, for as long as the context lasts."""

"""A body at rest, as one welded surface to measure against."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, NamedTuple, TypeVar

import numpy as np
from bpy.types import Object

from ...blender import arrays
from ...blender.bvh import Bvh
from ...blender.stage import Stage
from ...engine.bake.projector import Projector
from ...engine.skin import Skin
from ...geometry.mesh import Array, barycentric, blend, dot, join, length, transform, unit
from ...store import state
from ...store.character import Character
from ...store.digest import digest
from ...store.records import stored
from ..read import validate
from ..read.reading import Reader, Rest

T = TypeVar("T")


class Recent(Generic[T]):
    """The last few results, by a digest of all that they depend on. They must hold nothing of Blender's."""

    def __init__(self, count: int) -> None:
        self.count = count
        self.results: dict[str, T] = {}

    def get(self, key: str, make: Callable[[], T]) -> T:
        self.results[key] = self.results.pop(key) if key in self.results else make()
        if len(self.results) > self.count:
            del self.results[next(iter(self.results))]
        return self.results[key]


class Feet(NamedTuple):
    """The skin nearest to some points."""

    corners: Array  # (N, 3) the skin's points around each
    shares: Array
    places: Array
    normals: Array
    heights: Array  # negative under the skin

    def of(self, values: Array) -> Array:
        """Values of the skin's points, here."""
        return blend(self.shares, values[self.corners])


class Surface:
    def __init__(self, points: Array, triangles: Array) -> None:
        self.skin = Skin.of(points, triangles, np.zeros((len(triangles), 3, 2)))
        self.points, self.triangles = self.skin.points, self.skin.triangles

    @cached_property
    def _projector(self) -> Projector:
        return Projector(self.skin, Bvh)

    def under(self, points: Array) -> Feet:
        triangle, places = self._projector.tree.nearest(points)
        shares = barycentric(places, self.points[self.triangles[triangle]])
        normals, away = self.skin.normal(triangle, shares), points - places
        return Feet(self.triangles[triangle], shares, places, normals, np.copysign(length(away), dot(away, normals)))


_surfaces = Recent[Surface](3)


@dataclass
class Body:
    """In its character space, but never mirrored. The vertices of its objects are numbered on."""

    parts: list[Rest]
    from_world: Array
    points: Array
    triangles: Array
    uv: Array | None  # (T, 3, 2) the artist's own
    topology: str  # a digest

    @classmethod
    def read(cls, stage: Stage, obj: Object) -> "Body":
        character = Character.find(obj)
        objects = character.parts if character and stored(obj).is_body else [obj]
        reader = Reader(stage, objects[0])
        if np.linalg.det(reader.from_world) < 0:
            reader.from_world[0] *= -1
        for part in objects:
            validate.surface(part, "body")
        parts = [reader.read(part, as_body=True) for part in objects]
        layouts = [layout for part in parts if (layout := _layout(part)) is not None]
        uv = np.concatenate(layouts) if len(layouts) == len(parts) else None
        topology = digest([arrays.corner_vertices(part.data) for part in objects])
        return cls(parts, reader.from_world, *join([(part.points, part.triangles) for part in parts]), uv, topology)

    @property
    def obj(self) -> Object:
        return self.parts[0].obj

    @property
    def firsts(self) -> list[int]:
        return np.cumsum([0, *(len(part.points) for part in self.parts[:-1])]).tolist()

    @cached_property
    def shape(self) -> str:
        """A digest that stays the same when the body is moved or turned."""
        return digest([self.points.round(5).astype(np.float32) + 0, self.triangles])

    @cached_property
    def surface(self) -> Surface:
        return _surfaces.get(self.shape, lambda: Surface(self.points, self.triangles))

    @property
    def ups(self) -> list[Array]:
        """The ways that it may be standing: by its own axis nearest to the world's Z, by that, or lying down."""
        world, axes = unit(self.from_world[:3, 2]), [*np.eye(3)[::-1], *-np.eye(3)[::-1]]
        own = max(axes, key=lambda axis: axis @ world)
        return [own, *([world] if own @ world < 0.999 else []), *(axis for axis in axes if axis is not own)]

    def in_world(self, points: Array) -> Array:
        return transform(np.linalg.inv(self.from_world), points)


def _layout(rest: Rest) -> Array | None:
    maps = [layer for layer in rest.obj.data.uv_layers if layer.name != state.UV_MAP]
    chosen = next((layer for layer in maps if layer.active_render), None)
    return arrays.read(rest.obj.data, chosen.name)[rest.loops] if chosen else None

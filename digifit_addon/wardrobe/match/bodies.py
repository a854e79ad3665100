"""A body read from its objects, to be matched."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, TypeVar

import numpy as np
from bpy.types import Object

from ...blender import arrays
from ...blender.bvh import Bvh
from ...blender.stage import Stage
from ...engine.match import body
from ...engine.match.anatomy import Rigging
from ...engine.match.body import Surface
from ...engine.match.humanoid import Humanoid
from ...geometry.mesh import Array, join
from ...store import state
from ...store.character import Character
from ...store.digest import digest
from ...store.records import stored
from ..garments.follow import Donor
from ..read import validate
from ..read.reading import Reader, Rest
from . import rigs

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


_surfaces = Recent[Surface](3)
_humanoids = Recent[Humanoid](3)


@dataclass
class Body(body.Body):
    parts: list[Rest]
    shape: str  # a digest that stays the same when the body is moved or turned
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
        points, triangles = join([(part.points, part.triangles) for part in parts])
        shape = digest([points.round(5).astype(np.float32) + 0, triangles])
        surface = _surfaces.get(shape, lambda: Surface(points, triangles, Bvh))
        return cls(
            objects[0].name,
            reader.from_world,
            points,
            triangles,
            uv,
            surface,
            parts,
            shape,
            topology,
            faces=_faces(parts),
        )

    @property
    def obj(self) -> Object:
        return self.parts[0].obj

    @property
    def firsts(self) -> list[int]:
        return np.cumsum([0, *(len(part.points) for part in self.parts[:-1])]).tolist()

    @cached_property
    def donor(self) -> Donor:
        return Donor([part.obj for part in self.parts], self.firsts, len(self.points))

    @cached_property
    def rigging(self) -> Rigging | None:
        if not (rig := self.donor.rig):
            return None
        skeleton, source = rigs.read(rig, self.from_world), self.surface.skin.source
        weights = self.donor.weights.under(skeleton.names).at(source[:, None], np.ones((len(source), 1)))
        point, bone, value = weights.vertex, weights.group, weights.value / weights.totals()[weights.vertex]
        for part, first in zip(self.parts, self.firsts, strict=True):
            if part.obj.parent == rig and part.obj.parent_type == "BONE" and part.obj.parent_bone in skeleton.names:
                rows = np.flatnonzero((source >= first) & (source < first + len(part.points)))
                carrier = np.full(len(rows), skeleton.names.index(part.obj.parent_bone))
                point, bone, value = np.r_[point, rows], np.r_[bone, carrier], np.r_[value, np.ones(len(rows))]
        if not len(point):
            return None
        return Rigging(skeleton, point, bone, value, self.surface, self.ups[0], rigs.chosen_roles(rig))

    @cached_property
    def rig_digest(self) -> str:
        if not (found := self.rigging):
            return ""
        heads = found.skeleton.heads.round(4).astype(np.float32) + 0
        return digest(
            [found.skeleton.labels, heads, found.point, found.bone, found.weight, sorted(found.chosen.items())]
        )

    @cached_property
    def humanoid(self) -> Humanoid:
        plain = body.Body(
            self.name, self.from_world, self.points, self.triangles, self.uv, self.surface, faces=self.faces
        )
        rig, ups = self.donor.rig, np.round(self.ups, 3)
        found = _humanoids.get(
            digest([self.shape, self.rig_digest, self.name, rig and [rig.name, *rig.data.bones.keys()], ups]),
            lambda: Humanoid(plain, self.rigging),
        )
        found.body = plain
        return found


def _faces(parts: list[Rest]) -> tuple[Array, Array] | None:
    """None if a modifier adds to them."""
    meshes, firsts = [part.obj.data for part in parts], np.cumsum([0, *(len(part.points) for part in parts)])
    if firsts[-1] != sum(len(mesh.vertices) for mesh in meshes):
        return None
    corners = [arrays.corner_vertices(mesh) + first for mesh, first in zip(meshes, firsts, strict=False)]
    sizes = [arrays.get(mesh.polygons, "loop_total", dtype=np.int32) for mesh in meshes]
    return np.concatenate(corners), np.concatenate(sizes)


def _layout(rest: Rest) -> Array | None:
    maps = [layer for layer in rest.obj.data.uv_layers if layer.name != state.UV_MAP]
    chosen = next((layer for layer in maps if layer.active_render), None)
    return arrays.read(rest.obj.data, chosen.name)[rest.loops] if chosen else None

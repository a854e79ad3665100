"""A scene of our own to evaluate things in, and bulk ray casts through Geometry Nodes."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar, cast

import bpy
import numpy as np
from bpy.types import ID, Collection, Mesh, Object, Scene, ViewLayer

from ..geometry.mesh import Array, length
from . import arrays, builder, compat, rays, unkeyed
from .rays import Question

NAME = ".DigiFit Stage"
_MOST_SPENT, _MOST_SPENT_VERTICES = 100, 500_000
Block = TypeVar("Block", bound=ID)


class Stage:
    def __init__(self, collection: Collection, view_layer: ViewLayer) -> None:
        self.collection, self.view_layer = collection, view_layer
        self.owned: list[ID] = []
        self._spent: list[ID] | None = None
        self._surfaces: list[Surface] = []
        self._idle: list[Surface] = []

    @property
    def scene(self) -> Scene:
        return cast(Scene, self.view_layer.id_data)

    def adopt(self, block: Block) -> Block:
        """Have a data-block deleted with the stage."""
        if block.override_library:  # the copy of an override is one too, and would refuse most edits
            block.make_local(clear_liboverride=True)
        self.owned.append(block)
        return block

    def add(self, obj: Object) -> Object:
        """Link an object, which is deleted with the stage."""
        self.collection.objects.link(self.adopt(obj))
        return obj

    def copy(self, original: Object, animated: bool = False) -> Object:
        """A visible copy that shares the original's data and belongs to no character."""
        obj = original.copy()
        obj.name = NAME
        if not animated:
            obj.animation_data_clear()
        compat.unset(obj, "digifit")
        obj.hide_viewport = obj.hide_render = False
        return self.add(obj)

    def evaluated(self, obj: Object) -> Object:
        self.view_layer.update()
        return obj.evaluated_get(self.view_layer.depsgraph)

    def remove(self, *blocks: ID) -> None:
        if self not in _open:  # it went with its file
            return
        gone = set(blocks)
        self.owned = [block for block in self.owned if block not in gone]
        if self._spent is None:
            bpy.data.batch_remove(blocks)
            return
        for obj in gone.intersection(self.collection.objects):
            self.collection.objects.unlink(cast(Object, obj))
        self._spent += blocks
        meshes = (block for block in self._spent if isinstance(block, bpy.types.Mesh))
        if len(self._spent) > _MOST_SPENT or sum(len(mesh.vertices) for mesh in meshes) > _MOST_SPENT_VERTICES:
            bpy.data.batch_remove(self._spent)
            self._spent = []

    @contextmanager
    def only_reading(self) -> Iterator[None]:
        """Removals wait for others, as each goes through the whole file. Meanwhile they still count as users."""
        self._spent = []
        try:
            yield
        finally:
            spent, self._spent = self._spent, None
            self.remove(*spent)

    @contextmanager
    def holding(self, mesh: Mesh) -> Iterator[Object]:
        obj = self.add(bpy.data.objects.new(NAME, mesh))
        try:
            yield obj
        finally:
            self.remove(obj, mesh)

    @contextmanager
    def target(self, points: Array, triangles: Array, vectors: Array | None = None) -> Iterator["Surface"]:
        """Its objects are used again while any other is open: making one goes through the whole file."""
        if not self._idle:
            self._surfaces.append(Surface(self))
            self._idle.append(self._surfaces[-1])
        surface = self._idle.pop()
        try:
            surface.fill(points, triangles, vectors)
            yield surface
        finally:
            self._idle.append(surface)
            if len(self._idle) == len(self._surfaces):
                self.remove(*(block for each in self._surfaces for block in each.blocks))
                self._surfaces, self._idle = [], []

    def first_hits(self, origins: Array, directions: Array, points: Array, triangles: Array) -> Array:
        with self.target(points, triangles) as surface:
            return surface.cast(origins, directions, 1e3)


_open: list[Stage] = []


def is_open() -> bool:
    return bool(_open)


def sweep(loaded: bool = False) -> None:
    """Delete the stages in a file that was saved while they were open. Loading a file ends every stage."""
    if loaded:
        _open.clear()
    if not _open:
        kinds = bpy.data.scenes, bpy.data.collections, bpy.data.objects, bpy.data.meshes
        if left := [block for kind in kinds for block in kind if block.name.startswith(NAME) and not block.library]:
            bpy.data.batch_remove(left)
            builder.remove_unused()


@contextmanager
def open_stage(live: bool = False) -> Iterator[Stage]:
    """A live stage is part of the current scene: slower, but it sees poses that have no keyframe."""
    # Evaluating anything that is animated writes its keyed values back.
    moved, frame = unkeyed.values(), bpy.context.scene.frame_current
    if live:
        collection = bpy.data.collections.new(NAME)
        bpy.context.scene.collection.children.link(collection)
        stage = Stage(collection, bpy.context.view_layer)
    else:
        scene = bpy.data.scenes.new(NAME)
        scene.frame_current = frame
        stage = Stage(scene.collection, scene.view_layers[0])
    _open.append(stage)
    try:
        yield stage
    finally:
        if stage in _open:
            try:
                bpy.data.batch_remove(stage.owned)
                if live:
                    bpy.data.collections.remove(collection)
                else:
                    bpy.data.scenes.remove(scene)
            finally:
                _open.remove(stage)
            builder.remove_unused()
            if bpy.context.scene.frame_current == frame:  # a long job may have had playback going on beside it
                unkeyed.restore(moved)


class Surface:
    """Triangles on a stage. Blender keeps their BVH from one query to the next."""

    def __init__(self, stage: Stage) -> None:
        self.stage, meshes = stage, [stage.adopt(bpy.data.meshes.new(NAME)) for _ in range(2)]
        self.obj, self.asker = (stage.add(bpy.data.objects.new(NAME, mesh)) for mesh in meshes)
        self.blocks: list[ID] = [self.obj, self.asker, *meshes]
        self.modifier = self.asker.modifiers.new(NAME, "NODES")
        self.modifier.node_group = rays.ask()
        compat.set_inputs(self.modifier, {"Target": self.obj})

    def fill(self, points: Array, triangles: Array, vectors: Array | None) -> None:
        compat.set_inputs(self.modifier, {"Question": int(Question.NONE)})  # or the last would be asked again
        _refill(self.obj.data, points, triangles, vector=vectors)

    def _ask(
        self,
        question: Question,
        points: Array,
        names: tuple[str, ...],
        directions: Array | None = None,
        reach: float = 0.0,
    ) -> list[Array]:
        # A spare point, as a mesh with none has no attributes.
        spare = np.ones((1, 3), np.float32)
        directions = None if directions is None else np.concatenate([directions, spare])
        _refill(self.asker.data, np.concatenate([points, spare]), None, direction=directions)
        compat.set_inputs(self.modifier, {"Question": int(question), "Reach": float(reach)})
        answer = self.stage.evaluated(self.asker).data
        return [arrays.read(answer, name)[:-1] for name in names]

    def cast(self, origins: Array, directions: Array, reach: float) -> Array:
        if not len(origins):
            return np.empty(0)
        (distance,) = self._ask(Question.CAST, origins, ("distance",), directions, reach)
        return np.where(distance < 0, np.inf, distance)

    def probe(self, origins: Array, directions: Array, reach: float) -> tuple[Array, Array]:
        distance, vectors = self._ask(Question.PROBE, origins, ("distance", "vector"), directions, reach)
        return np.where(distance < 0, np.inf, distance), vectors

    def nearest(self, points: Array) -> Array:
        return self._ask(Question.NEAREST, points, ("vector",))[0]

    def nearest_vertex(self, points: Array) -> Array:
        return self._ask(Question.NEAREST_VERTEX, points, ("index",))[0]

    def nearest_triangle(self, points: Array) -> Array:
        return self._ask(Question.NEAREST_FACE, points, ("index",))[0]

    def distance(self, points: Array) -> Array:
        return length(self.nearest(points) - points)


def _refill(mesh: Mesh, points: Array, triangles: Array | None, **attributes: Array | None) -> None:
    mesh.clear_geometry()
    arrays.fill(mesh, points, triangles)
    for name, values in attributes.items():
        if values is not None:
            arrays.write(mesh, name, values)
    mesh.update_tag()

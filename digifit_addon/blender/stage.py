"""A scene of our own to evaluate things in, and bulk ray casts through Geometry Nodes."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar, cast

import bpy
import numpy as np
from bpy.types import ID, Collection, Mesh, NodeTree, Object, Scene, ViewLayer

from ..core.geometry import Array, length
from . import arrays, builder, compat, rays, unkeyed

NAME = ".DigiFit Stage"
_MOST_SPENT, _MOST_SPENT_VERTICES = 100, 500_000
Block = TypeVar("Block", bound=ID)


class Stage:
    def __init__(self, collection: Collection, view_layer: ViewLayer) -> None:
        self.collection, self.view_layer = collection, view_layer
        self.owned: list[ID] = []
        self._spent: list[ID] | None = None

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
        with self.holding(arrays.new_mesh(NAME, points, triangles)) as obj:
            if vectors is not None:
                arrays.write(obj.data, "vector", vectors)
            yield Surface(self, obj)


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

    def __init__(self, stage: Stage, obj: Object) -> None:
        self.stage, self.obj = stage, obj

    def _ask(
        self, group: NodeTree, points: Array, names: tuple[str, ...], directions: Array | None = None, **inputs: object
    ) -> list[Array]:
        # A spare point, as a mesh with none has no attributes.
        spare = np.ones((1, 3), np.float32)
        with self.stage.holding(arrays.new_mesh(NAME, np.concatenate([points, spare]))) as obj:
            if directions is not None:
                arrays.write(obj.data, "direction", np.concatenate([directions, spare]))
            modifier = obj.modifiers.new(NAME, "NODES")
            modifier.node_group = group
            compat.set_inputs(modifier, {"Target": self.obj, **inputs})
            answer = self.stage.evaluated(obj).data
            return [arrays.read(answer, name)[:-1] for name in names]

    def cast(self, origins: Array, directions: Array, reach: float) -> Array:
        (distance,) = self._ask(rays.cast(), origins, ("distance",), directions, Reach=float(reach))
        return np.where(distance < 0, np.inf, distance)

    def probe(self, origins: Array, directions: Array, reach: float) -> tuple[Array, Array]:
        names = ("distance", "vector")
        distance, vectors = self._ask(rays.cast(), origins, names, directions, Reach=float(reach), Vectors=True)
        return np.where(distance < 0, np.inf, distance), vectors

    def nearest(self, points: Array) -> Array:
        return self._ask(rays.nearest(), points, ("vector",))[0]

    def nearest_vertex(self, points: Array) -> Array:
        return self._ask(rays.nearest_vertex(), points, ("index",))[0]

    def nearest_triangle(self, points: Array) -> Array:
        return self._ask(rays.nearest_face(), points, ("index",))[0]

    def distance(self, points: Array) -> Array:
        return length(self.nearest(points) - points)

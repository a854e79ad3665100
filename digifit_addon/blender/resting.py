"""Objects with every bone at rest. They are copies on a stage, so the artist's scene is not touched."""

from collections.abc import Container, Iterator
from contextlib import contextmanager
from typing import cast

import bpy
from bpy.types import ID, Mesh, Node, NodeSocket, NodeTree, Object
from mathutils import Matrix

from . import builder, compat, drivers, shape_keys
from .stage import Block, Stage


class _Copies:
    """An object and all that it reads: parents, rigs, targets and what its drivers look at."""

    def __init__(self, stage: Stage) -> None:
        self.stage = stage
        self.made: dict[ID, ID] = {}

    def of(self, block: Block) -> Block:
        if block not in self.made:
            if isinstance(block, bpy.types.Object):
                self.object(block, block.modifiers.keys())
            elif isinstance(block, bpy.types.NodeTree):
                self._group(block)
            elif isinstance(block, bpy.types.Key):
                self.of(block.user)
            elif isinstance(block, bpy.types.Armature | bpy.types.Curves) or _is_animated(block):
                self._data(block)
        return cast(Block, self.made.get(block, block))

    def object(self, original: Object, modifiers: Container[str]) -> Object:
        copy = self.made[original] = self.stage.copy(original, animated=True)
        if len(self.made) > 1:  # outside the scene, only what the first object needs of it is evaluated
            self.stage.collection.objects.unlink(copy)
        copy.show_only_shape_key = False
        for modifier in [modifier for modifier in copy.modifiers if modifier.name not in modifiers]:
            copy.modifiers.remove(modifier)
        if copy.data and (data := self.of(copy.data)) != copy.data:
            copy.data = data
        if copy.parent:
            kept = copy.parent_type, copy.parent_bone, copy.matrix_parent_inverse.copy()
            copy.parent = self.of(copy.parent)
            copy.parent_type, copy.parent_bone, copy.matrix_parent_inverse = kept
        for bone in copy.pose.bones if copy.pose else ():  # drivers read these even in the rest position
            bone.matrix_basis = Matrix()
            for constraint in list(bone.constraints):
                bone.constraints.remove(constraint)
        for user in (*copy.modifiers, *copy.constraints):
            compat.replace_objects(user, self.of)
            if (group := getattr(user, "node_group", None)) and _names_objects(group):
                user.node_group = self.of(group)
        self._still(copy)
        return copy

    def _group(self, original: NodeTree) -> None:
        copy = self.made[original] = self.stage.adopt(original.copy())
        for node in copy.nodes:
            for socket in _object_sockets(node):
                socket.default_value = self.of(socket.default_value)
            if _names_objects(getattr(node, "node_tree", None)):
                node.node_tree = self.of(node.node_tree)
        self._still(copy)

    def _data(self, original: ID) -> None:
        copy = self.made[original] = self.stage.adopt(original.copy())
        if isinstance(copy, bpy.types.Armature):
            copy.pose_position = "REST"
        if isinstance(copy, bpy.types.Curves) and copy.surface:
            copy.surface = self.of(copy.surface)
        if keys := getattr(copy, "shape_keys", None):
            self.made[cast(Mesh, original).shape_keys] = keys
            self._still(keys)
        self._still(copy)

    def _still(self, copy: ID) -> None:
        """Keyframed values stay as they are now, and drivers read copies."""
        if not (data := copy.animation_data):
            return
        compat.drop_keyframes(data)
        for curve in list(data.drivers):
            if curve.data_path.startswith(("hide_", "pose.bones")) and not curve.data_path.endswith('"]'):
                data.drivers.remove(curve)
                continue
            for target in drivers.targets(curve):
                if target.id and (read := self.of(target.id)) != target.id:
                    target.id = read


def _object_sockets(node: Node) -> list[NodeSocket]:
    return [socket for socket in node.inputs if socket.type == "OBJECT" and socket.default_value]


def _names_objects(group: NodeTree | None) -> bool:
    nodes = group.nodes if group and builder.KIND not in group else ()
    return any(_object_sockets(node) or _names_objects(getattr(node, "node_tree", None)) for node in nodes)


def _is_animated(data: ID) -> bool:
    if not isinstance(data, bpy.types.Mesh | bpy.types.Lattice | bpy.types.Curve):
        return False
    return bool(data.animation_data or (data.shape_keys and data.shape_keys.animation_data))


@contextmanager
def copy(stage: Stage, obj: Object, modifiers: Container[str] = ()) -> Iterator[Object]:
    """The object at rest with only the modifiers of these names, all on. Its mesh may be the original's."""
    copies = _Copies(stage)
    try:
        rested = copies.object(obj, modifiers)
        for modifier in rested.modifiers:
            modifier.show_viewport = True
        yield rested
    finally:
        stage.remove(*(block for block in copies.made.values() if not isinstance(block, bpy.types.Key)))


def key_values(stage: Stage, obj: Object) -> dict[str, float]:
    """How much of each shape key shows at rest: what a pose does to a key is no part of the rest shape."""
    with copy(stage, obj) as rested:
        stage.evaluated(rested)  # writes driven values back to the copy
        return shape_keys.values(rested)

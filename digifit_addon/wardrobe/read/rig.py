"""A character's armature, as arrays."""

from collections.abc import Sequence

import numpy as np
from bpy.types import Object

from ...blender import space, vertex_groups
from ...blender.vertex_groups import Weights
from ...engine import motion
from ...geometry.mesh import Array, transform
from ...preview import modifiers
from .reading import Rest


def bone_weights(obj: Object | Rest, rig: Object) -> Weights:
    """The weights by which this rig's bones deform the object."""
    weights = obj.weights() if isinstance(obj, Rest) else vertex_groups.read(obj)
    return weights.only({bone.name for bone in rig.data.bones if bone.use_deform})


class Joints:
    def __init__(self, rig: Object, parts: Sequence[Rest], from_world: Array) -> None:
        self._of_parts = {part.obj: bone_weights(part, rig) for part in parts}  # slow to read
        # Most bones of a control rig move no skin.
        moving = {name for weights in self._of_parts.values() for name in weights.names}
        moving |= {parent.name for name in moving for parent in rig.data.bones[name].parent_recursive}
        bones = sorted((b for b in rig.data.bones if b.name in moving), key=lambda bone: len(bone.parent_recursive))
        self.rig = rig
        self.number = {bone.name: index for index, bone in enumerate(bones)}
        self.parents = np.array([self.number[bone.parent.name] if bone.parent else -1 for bone in bones], int)
        heads = np.array([bone.head_local for bone in bones]).reshape(-1, 3)
        self.heads = transform(from_world @ space.rest_matrix(rig), heads)
        self.body = np.concatenate([self.carry(len(part.points), self.read(part)) for part in parts])

    @classmethod
    def of(cls, parts: Sequence[Rest], from_world: Array) -> "Joints | None":
        rig = next(filter(None, (modifiers.rig_of(part.obj) for part in parts)), None)
        return cls(rig, parts, from_world) if rig else None

    def _joint(self, name: str) -> int:
        """The nearest joint at or above a bone, such as the hips for a skirt's own bones. -1 if none."""
        bone = self.rig.data.bones.get(name)
        line = (bone, *bone.parent_recursive) if bone else ()
        return next((self.number[bone.name] for bone in line if bone.name in self.number), -1)

    def read(self, rest: Rest) -> tuple[Array, Array, Array]:
        """Its weights as vertices, joints and values."""
        if not (rig := modifiers.rig_of(rest.obj)):
            return np.empty(0, int), np.empty(0, int), np.empty(0)
        known = self._of_parts if rig == self.rig else {}
        own = known[rest.obj] if rest.obj in known else bone_weights(rest, rig)
        joint = np.array([self._joint(name) for name in own.names], int)[own.group]
        return own.vertex[joint >= 0], joint[joint >= 0], own.value[joint >= 0]

    def carry(self, count: int, read: tuple[Array, Array, Array]) -> Array:
        weights = np.zeros((count, len(self.number)), np.float32)
        np.add.at(weights, read[:2], read[2])
        return motion.subtree_weights(weights, self.parents)

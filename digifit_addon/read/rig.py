"""A character's armature, as arrays."""

from collections.abc import Sequence

import numpy as np
from bpy.types import Object

from ..blender import arrays, space
from ..core import motion
from ..core.geometry import Array, blend, transform
from ..preview import modifiers
from .reading import Rest


def bone_weights(obj: Object, rig: Object) -> dict[str, Array]:
    weights = arrays.group_weights(obj)
    return {g.name: weights[:, g.index] for g in obj.vertex_groups if g.name in rig.data.bones}


class Joints:
    def __init__(self, rig: Object, parts: Sequence[Rest], from_world: Array) -> None:
        bones = sorted(rig.data.bones, key=lambda bone: len(bone.parent_recursive))
        self.number = {bone.name: index for index, bone in enumerate(bones)}
        self.parents = np.array([self.number[bone.parent.name] if bone.parent else -1 for bone in bones], int)
        heads = np.array([bone.head_local for bone in bones]).reshape(-1, 3)
        self.heads = transform(from_world @ space.rest_matrix(rig), heads)
        self.body = np.concatenate([self._carried(part) for part in parts])

    @classmethod
    def of(cls, parts: Sequence[Rest], from_world: Array) -> "Joints | None":
        rig = next(filter(None, (modifiers.rig_of(part.obj) for part in parts)), None)
        return cls(rig, parts, from_world) if rig else None

    def _carried(self, rest: Rest) -> Array:
        weights = np.zeros((len(rest.points), len(self.number)), np.float32)
        if rig := modifiers.rig_of(rest.obj):
            for name, values in bone_weights(rest.obj, rig).items():
                if name in self.number:
                    weights[: rest.count, self.number[name]] = values
        return motion.subtree_weights(weights, self.parents)

    def drift(self, rest: Rest, anchors: Array, weights: Array) -> Array:
        """anchors and weights (V, 3) are where on the body the garment's vertices project."""
        return motion.drift(rest.points, self._carried(rest), blend(weights, self.body[anchors]), self.heads)

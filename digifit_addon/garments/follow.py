"""Follow Body: the body's weights and shape keys, carried to a garment through its projection."""

from collections.abc import Sequence

import numpy as np
from bpy.types import Object

from ..blender import arrays, shape_keys, space
from ..core.geometry import Array, blend, length
from ..preview import modifiers
from ..preview.nodes.hair import HAIR
from ..read.rig import bone_weights
from ..store.character import Character
from ..store.records import stored

OFFSET_KEY = "DigiFit Modelled Shape"
_NOTICEABLE = 0.0005  # metres


class Follower:
    """What one body has to give."""

    def __init__(self, character: Character) -> None:
        self.parts = character.parts
        self.rig: Object = next(filter(None, map(modifiers.rig_of, self.parts)), None)
        self.from_world = space.from_world(character.body, space.rest_matrix(character.body))
        self.deltas = self._joined(
            [
                {name: delta @ self._linear(part).T for name, delta in shape_keys.deltas(part).items()}
                for part in self.parts
            ]
        )

    def _linear(self, obj: Object) -> Array:
        return (self.from_world @ space.rest_matrix(obj))[:3, :3]

    def _joined(self, per_part: Sequence[dict[str, Array]]) -> dict[str, Array]:
        """Values for every point of the body's projection."""
        count = len(stored(self.parts[0]).projection.data.vertices)
        joined: dict[str, Array] = {}
        for part, named in zip(self.parts, per_part, strict=True):
            first = stored(part).first_point
            for name, values in named.items():
                rows = joined.setdefault(name, np.zeros((count, *values.shape[1:]), np.float32))
                rows[first : first + len(values)] = values
        return joined

    @staticmethod
    def _anchors(garment: Object) -> tuple[Array, Array]:
        mesh, count = stored(garment).projection.data, stored(garment).vertices
        anchors = np.stack([arrays.read(mesh, f"anchor{k}")[:count] for k in range(3)], axis=1)
        return anchors, arrays.read(mesh, "anchor_weights")[:count]

    def _moves_by_itself(self, garment: Object) -> bool:
        followers = {"SURFACE_DEFORM", "MESH_DEFORM"}
        return garment.type != "MESH" or any(
            m.type in followers or modifiers.is_group(m, HAIR) for m in garment.modifiers
        )

    def lacks_weights(self, garment: Object) -> bool:
        if not self.rig or garment.parent_type in {"BONE", "ARMATURE"} or garment.constraints:
            return False
        rig = modifiers.rig_of(garment)
        skinned = rig and any(group.name in rig.data.bones for group in garment.vertex_groups)
        return not (skinned or self._moves_by_itself(garment))

    def lacking_keys(self, garment: Object) -> dict[str, Array]:
        """The body's shape keys that would move the garment, as its deltas in character space."""
        if self._moves_by_itself(garment):
            return {}
        own = garment.data.shape_keys.key_blocks if garment.data.shape_keys else ()
        names = [name for name in self.deltas if name not in own]
        if not names:
            return {}
        anchors, weights = self._anchors(garment)
        carried = {name: blend(weights, self.deltas[name][anchors]) for name in names}
        return {name: delta for name, delta in carried.items() if length(delta).max() > _NOTICEABLE}

    def give(self, garment: Object) -> None:
        """Add what it lacks. Its own weights and keys stay, and so does its present shape."""
        if self.lacks_weights(garment):
            if not any(group.name in self.rig.data.bones for group in garment.vertex_groups):
                anchors, weights = self._anchors(garment)
                for name, values in self._joined([bone_weights(part, self.rig) for part in self.parts]).items():
                    if (carried := blend(weights, values[anchors])).any():
                        arrays.add_group(garment, name, carried)
            place = len([m for m in modifiers.artists(garment) if m.type == "MIRROR"])
            armature = next((m for m in garment.modifiers if m.type == "ARMATURE"), None)
            if armature is None:
                armature = garment.modifiers.new("Armature", "ARMATURE")
                modifiers.move(garment, armature, place + 1)
            armature.object = self.rig
        self._give_keys(garment)

    def _give_keys(self, garment: Object) -> None:
        lacking = self.lacking_keys(garment)
        to_local, already = np.linalg.inv(self._linear(garment)).T, np.zeros(3)
        for name, delta in lacking.items():
            keys = next(k for part in self.parts if (k := part.data.shape_keys) and name in k.key_blocks)
            source = keys.key_blocks[name]
            shape_keys.tie(shape_keys.add(garment, name, delta @ to_local), source)
            already = already + delta @ to_local * source.value * (not source.mute)
        if already.any():  # the garment was modelled on the body with these keys on
            shape_keys.add(garment, OFFSET_KEY, -already).value = 1.0

"""Follow Body: the body's rig, weights and shape keys, carried to a garment."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
from bpy.types import Object, ShapeKey
from mathutils import Matrix

from ..blender import arrays, bones, materials, resting, shape_keys, space, vertex_groups
from ..blender.stage import Stage
from ..blender.vertex_groups import Weights
from ..core.geometry import Array, blend, length, transform, unit
from ..core.rigid import rigid_parts
from ..preview import modifiers
from ..preview.nodes.hair import HAIR
from ..preview.nodes.layer import SHRINK
from ..read.rig import bone_weights
from ..store.character import Character
from ..store.records import stored
from .weighting import Ties

OFFSET_KEY = "DigiFit Modelled Shape"
_NOTICEABLE = 0.0005  # metres


def put_on_rig(garment: Object, rig: Object, move: Callable[[Array], Array] | None = None) -> None:
    """Have the rig deform it, in place of any armature of its own, whose extra bones the rig gains.

    Call it while that armature exists. move is as in `bones.adopt`.
    """
    armatures = [modifier for modifier in garment.modifiers if modifier.type == "ARMATURE"]
    own = next((modifier.object for modifier in armatures if modifier.object), None) or _carrier(garment)
    if own and own != rig:
        carrying = [garment.parent_bone] if garment.parent_type == "BONE" else []
        names = bones.adopt(rig, own, [*bone_weights(garment, own).names, *carrying], move)
        for old, new in names.items():
            if old != new and old in garment.vertex_groups:
                if new in garment.vertex_groups:
                    garment.vertex_groups[new].name = f"{new} Unused"
                garment.vertex_groups[old].name = new
        if garment.parent == own:
            world, bone = space.rest_matrix(garment), names.get(garment.parent_bone, "") if carrying else ""
            garment.parent, garment.parent_bone, garment.parent_type = rig, bone, "BONE" if bone else "OBJECT"
            garment.matrix_parent_inverse = Matrix()
            basis = arrays.matrix(garment.matrix_basis)
            garment.matrix_parent_inverse = Matrix(
                basis @ np.linalg.inv(space.rest_matrix(garment)) @ world @ np.linalg.inv(basis)
            )
    if garment.parent == rig and garment.parent_type == "BONE" and not armatures:
        return
    if not armatures:
        if garment.parent_type == "ARMATURE":
            garment.parent_type = "OBJECT"
        ahead = [i + 1 for i, m in enumerate(garment.modifiers) if m.type == "MIRROR" or modifiers.is_group(m, SHRINK)]
        armatures = [garment.modifiers.new("Armature", "ARMATURE")]
        modifiers.move(garment, armatures[0], max(ahead, default=0))
    for modifier in armatures:
        if modifier.object in (None, own):
            modifier.object = rig
    armatures[0].show_viewport = armatures[0].show_render = armatures[0].use_vertex_groups = True


def _carrier(obj: Object) -> Object | None:
    """The armature that moves it as its parent."""
    return obj.parent if obj.parent and obj.parent_type in {"BONE", "ARMATURE"} else None


class Donor:
    """What a body has to give. Its objects' vertices are numbered on, from firsts, up to count."""

    def __init__(self, parts: Sequence[Object], firsts: Sequence[int] = (0,), count: int | None = None) -> None:
        self.parts, self.firsts = parts, firsts
        self.count = len(parts[0].data.vertices) if count is None else count
        self.rig = next(filter(None, map(modifiers.rig_of, parts)), None)
        self.from_world = space.from_world(parts[0], space.rest_matrix(parts[0]))

    def matrix(self, obj: Object) -> Array:
        """From an object's space to character space, which is the space of `Ties`."""
        return self.from_world @ space.rest_matrix(obj)

    @cached_property
    def weights(self) -> Weights:
        return Weights.joined([bone_weights(part, self.rig) for part in self.parts], self.firsts, self.count)

    @cached_property
    def deltas(self) -> dict[str, Array]:
        joined: dict[str, Array] = {}
        for part, first in zip(self.parts, self.firsts, strict=True):
            for name, delta in shape_keys.deltas(part).items():
                rows = joined.setdefault(name, np.zeros((self.count, 3), np.float32))
                rows[first : first + len(delta)] = delta @ self.matrix(part)[:3, :3].T
        return joined

    def give_weights(self, garment: Object, ties: Ties) -> None:
        """Put it on the rig. Vertices that the rig's bones already move keep their weights."""
        if self.rig:
            put_on_rig(garment, self.rig)
            if garment.parent_type != "BONE":
                vertex_groups.write(garment, ties.weights(self.weights, bone_weights(garment, self.rig)))

    def lacking_keys(self, garment: Object, anchors: Array, shares: Array) -> list[str]:
        """The body's shape keys that would move the garment, and that it has not."""
        if shape_keys.blocks(garment) and not garment.data.shape_keys.use_relative:
            return []
        own = {key.name for key in shape_keys.blocks(garment)}
        lacking = (name for name in self.deltas if name not in own)
        return [name for name in lacking if length(blend(shares, self.deltas[name][anchors])).max() > _NOTICEABLE]

    def give_keys(self, stage: Stage, garment: Object, ties: Ties) -> None:
        """Add the keys that it lacks, tied to the body's. Its shape at rest stays."""
        to_local = np.linalg.inv(self.matrix(garment)[:3, :3]).T
        lacking = self.lacking_keys(garment, ties.anchors, ties.shares)
        deltas = {name: ties.moves(self.deltas[name]) @ to_local for name in lacking}
        sources: dict[str, ShapeKey] = {}
        values: dict[str, float] = {}
        for part in reversed(self.parts if lacking else ()):
            sources |= {key.name: key for key in shape_keys.sliders(part)}
            values |= resting.key_values(stage, part)
        for name, delta in deltas.items():
            shape_keys.tie(shape_keys.add(garment, name, delta), sources[name])
        if (already := shape_keys.mix(deltas, values)).any():  # it was modelled on the body with these keys on
            shape_keys.add(garment, OFFSET_KEY, -already).value = 1.0


class Follower(Donor):
    """A character's body, for garments that are projected onto it."""

    def __init__(self, character: Character) -> None:
        firsts = [stored(part).first_point for part in character.parts]
        super().__init__(character.parts, firsts, len(stored(character.body).projection.data.vertices))

    @staticmethod
    def _projected(garment: Object, name: str) -> Array:
        return arrays.read(stored(garment).projection.data, name)[: stored(garment).vertices]

    def _anchors(self, garment: Object) -> tuple[Array, Array]:
        anchors = np.stack([self._projected(garment, f"anchor{k}") for k in range(3)], axis=1)
        return anchors, self._projected(garment, "anchor_weights")

    def _ties(self, stage: Stage, garment: Object) -> Ties:
        matrix, triangles = self.matrix(garment), arrays.triangles(garment.data)
        shape = shape_keys.mix(shape_keys.deltas(garment), resting.key_values(stage, garment))
        points = transform(matrix, shape_keys.basis(garment) + shape)
        normals = unit(self._projected(garment, "body_normal") @ matrix[:3, :3].T)
        stiff = materials.metal_vertices(garment) | stored(garment).rigid
        rigid = rigid_parts(points, triangles, normals, stiff)
        return Ties(points, triangles, *self._anchors(garment), self._projected(garment, "height"), rigid, stiff)

    def _moves_by_itself(self, garment: Object) -> bool:
        followers = {"SURFACE_DEFORM", "MESH_DEFORM"}
        return garment.type != "MESH" or any(
            m.type in followers or modifiers.is_group(m, HAIR) for m in garment.modifiers
        )

    def _is_carried(self, obj: Object | None) -> bool:
        """Whether it moves as a whole with a bone, a vertex or a constraint."""
        if obj is None or obj == self.rig or obj in self.parts:
            return False
        if obj.parent_type == "BONE":
            return obj.parent == self.rig or self._is_carried(obj.parent)
        constrained = any(constraint.enabled and constraint.type[:5] != "LIMIT" for constraint in obj.constraints)
        return constrained or obj.parent_type.startswith("VERTEX") or self._is_carried(obj.parent)

    def lacks_weights(self, garment: Object) -> bool:
        """Whether any of it stays behind when the body's rig moves the skin under it."""
        if not self.rig or self._moves_by_itself(garment) or self._is_carried(garment):
            return False
        live = [m for m in garment.modifiers if m.type == "ARMATURE" and m.show_render and m.object == self.rig]
        if any(modifier.use_bone_envelopes for modifier in live):
            return False
        if not (any(modifier.use_vertex_groups for modifier in live) or _carrier(garment) == self.rig):
            return True
        corners = arrays.corner_vertices(garment.data)
        loose = corners[bone_weights(garment, self.rig).totals()[corners] == 0]
        anchors, shares = self._anchors(garment)
        return bool(len(loose) and blend(shares[loose], self.weights.totals()[anchors[loose]]).max() > 0.05)

    def lacks_keys(self, garment: Object) -> bool:
        return not self._moves_by_itself(garment) and bool(self.lacking_keys(garment, *self._anchors(garment)))

    def give(self, stage: Stage, garment: Object) -> None:
        """Add what it lacks. Its own weights and keys stay, and so does its shape at rest."""
        if self._moves_by_itself(garment):
            return
        ties = self._ties(stage, garment)
        if self.lacks_weights(garment):
            self.give_weights(garment, ties)
        self.give_keys(stage, garment, ties)

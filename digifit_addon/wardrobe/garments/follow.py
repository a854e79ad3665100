"""Follow Body: the body's rig, weights and shape keys, carried to a garment."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TypeAlias

import bpy
import numpy as np
from bpy.types import Modifier, Object, ShapeKey
from mathutils import Matrix

from ...blender import arrays, bones, materials, resting, shape_keys, space, vertex_groups
from ...blender.stage import Stage
from ...blender.vertex_groups import Weights
from ...engine.rigid import rigid_parts
from ...geometry.mesh import Array, blend, length, transform, unit
from ...preview import modifiers
from ...preview.nodes.hair import HAIR
from ...preview.nodes.layer import SHRINK
from ...store import bakes
from ...store.character import Character
from ...store.records import stored
from ..read.reading import Rest, as_fitted, as_modelled
from ..read.rig import bone_weights
from . import edits
from .weighting import Ties, linings

OFFSET_KEY = "DigiFit Modelled Shape"
_NOTICEABLE = 0.0005  # metres
_NO_WEIGHT = 1e-4  # the Armature modifier leaves a vertex that has less

Known: TypeAlias = dict[tuple[object, ...], bool]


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


def _mirrors(part: Object) -> list[Modifier]:
    return [modifier for modifier in part.modifiers if modifier.type == "MIRROR" and modifier.show_render]


def _whole_weights(part: Object, rig: Object) -> Weights:
    """With those of the halves that Mirror modifiers make, numbered as `Reader` numbers them."""
    weights = vertex_groups.read(part)
    for mirror in _mirrors(part):
        flipped = map(bpy.utils.flip_name if mirror.use_mirror_vertex_groups else str, weights.names)
        names = [other if other in weights.names else name for name, other in zip(weights.names, flipped, strict=True)]
        for _ in range(sum(mirror.use_axis)):
            weights = Weights.joined([weights, replace(weights, names=names)], [0, weights.count], 2 * weights.count)
    return weights.only({bone.name for bone in rig.data.bones if bone.use_deform})


class Donor:
    """What a body has to give. Its objects' vertices are numbered on, from firsts, up to count."""

    def __init__(self, parts: Sequence[Object], firsts: Sequence[int] = (0,), count: int | None = None) -> None:
        self.parts, self.firsts = parts, firsts
        self.count = count or len(parts[0].data.vertices) << sum(sum(m.use_axis) for m in _mirrors(parts[0]))
        self.rig = next(filter(None, map(modifiers.rig_of, parts)), None)
        self.from_world = space.from_world(parts[0], space.rest_matrix(parts[0]))

    def matrix(self, obj: Object) -> Array:
        """From an object's space to character space, which is the space of `Ties`."""
        return self.from_world @ space.rest_matrix(obj)

    def _weights_of(self, part: Object) -> Weights:
        return _whole_weights(part, self.rig)

    def deltas_of(self, part: Object) -> dict[str, Array]:
        deltas, basis = shape_keys.deltas(part), shape_keys.basis(part)
        if not (mirrors := _mirrors(part)):
            return deltas
        whole = as_modelled(part, basis, mirrors).points
        return {name: as_modelled(part, basis + delta, mirrors).points - whole for name, delta in deltas.items()}

    @cached_property
    def weights(self) -> Weights:
        return Weights.joined([*map(self._weights_of, self.parts)], self.firsts, self.count)

    @cached_property
    def deltas(self) -> dict[str, Array]:
        joined: dict[str, Array] = {}
        for part, first in zip(self.parts, self.firsts, strict=True):
            for name, delta in self.deltas_of(part).items():
                rows = joined.setdefault(name, np.zeros((self.count, 3), np.float32))
                rows[first : first + len(delta)] = delta @ self.matrix(part)[:3, :3].T
        return joined

    @cached_property
    def _roots(self) -> set[str]:
        """The bones above all that move the skin. They carry the character about, but follow no limb."""
        lines = [{bone.name for bone in self.rig.data.bones[name].parent_recursive} for name in self.weights.names]
        return set.intersection(*lines) if lines else set()

    def good_weights(self, garment: Object) -> Weights:
        """Those of the vertices that the rig really poses."""
        own = bone_weights(garment, self.rig)
        return own.within(own.only({*own.names} - self._roots).totals() > _NO_WEIGHT)

    def give_weights(self, garment: Object, ties: Ties) -> None:
        """Put it on the rig. Vertices that the rig's bones already move keep their weights."""
        if not self.rig:
            return
        put_on_rig(garment, self.rig)
        if garment.parent_type != "BONE":
            filled = ties.weights(self.weights, self.good_weights(garment))
            for name in self._roots.intersection(garment.vertex_groups.keys()):
                garment.vertex_groups[name].remove(np.unique(filled.vertex).tolist())
            vertex_groups.write(garment, filled)

    def _other_keys(self, garment: Object) -> list[str]:
        if shape_keys.blocks(garment) and not garment.data.shape_keys.use_relative:
            return []
        own = {key.name for key in shape_keys.blocks(garment)}
        names = dict.fromkeys(key.name for part in self.parts for key in shape_keys.sliders(part))
        return [name for name in names if name not in own]

    def lacking_keys(self, garment: Object, anchors: Array, shares: Array) -> Iterator[str]:
        """The body's shape keys that would move the garment, and that it has not."""
        for name in self._other_keys(garment):
            if length(blend(shares, self.deltas[name][anchors])).max() > _NOTICEABLE:
                yield name

    def give_keys(self, stage: Stage, garment: Object, ties: Ties) -> None:
        """Add the keys that it lacks, tied to the body's. Its shape at rest stays."""
        to_local = np.linalg.inv(self.matrix(garment)[:3, :3]).T
        lacking = list(self.lacking_keys(garment, ties.anchors, ties.shares))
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
    """A character's body, for garments that are projected onto it. `known` keeps answers that take long."""

    def __init__(self, character: Character, known: Known | None = None) -> None:
        self.known = {} if known is None else known
        firsts = [stored(part).first_point for part in character.parts]
        super().__init__(character.parts, firsts, len(stored(character.body).projection.data.vertices))

    @cached_property
    def _fitted(self) -> dict[Object, Rest]:
        return {part: as_fitted(part) for part in self.parts if stored(part).mirrored}

    def _weights_of(self, part: Object) -> Weights:
        return bone_weights(self._fitted[part], self.rig) if part in self._fitted else super()._weights_of(part)

    def deltas_of(self, part: Object) -> dict[str, Array]:
        return self._fitted[part].deltas() if part in self._fitted else super().deltas_of(part)

    @staticmethod
    def _rows(garment: Object) -> Array:
        """Those of its modelled vertices in its projection."""
        return as_fitted(garment).own_rows() if stored(garment).mirrored else np.arange(stored(garment).vertices)

    def _anchors(self, garment: Object) -> tuple[Array, Array]:
        projection, rows = bakes.projection_of(garment), self._rows(garment)
        return projection.anchors[rows], projection.anchor_weights[rows]

    def _ties(self, stage: Stage, garment: Object) -> Ties:
        matrix, triangles = self.matrix(garment), arrays.triangles(garment.data)
        shape = shape_keys.mix(shape_keys.deltas(garment), resting.key_values(stage, garment))
        points = transform(matrix, shape_keys.basis(garment) + shape)
        projection, rows = bakes.projection_of(garment), self._rows(garment)
        normals = unit(projection.in_object(projection.skin_normals)[rows] @ matrix[:3, :3].T)
        stiff = materials.metal_vertices(garment) | stored(garment).rigid
        rigid = rigid_parts(points, triangles, normals, stiff)
        return Ties(
            points,
            triangles,
            *self._anchors(garment),
            projection.height[rows],
            rigid,
            stiff,
            linings(points, triangles, normals),
        )

    def _moves_by_itself(self, garment: Object) -> bool:
        bound = (m.type in {"SURFACE_DEFORM", "MESH_DEFORM"} and m.is_bound for m in garment.modifiers)
        return garment.type != "MESH" or any(bound) or modifiers.find(garment, HAIR) is not None

    def _is_posed(self, obj: Object | None) -> bool:
        """Whether it is the body or its rig, or an armature whose bones copy that rig's."""
        constraints = (c for bone in obj.pose.bones for c in bone.constraints) if obj and obj.pose else ()
        return obj == self.rig or obj in self.parts or any(getattr(c, "target", None) == self.rig for c in constraints)

    def _is_carried(self, obj: Object | None, seen: tuple[Object, ...] = ()) -> bool:
        """Whether it moves as a whole with one of the body's bones or vertices, as a child or by a constraint."""
        if obj is None or obj in seen or self._is_posed(obj):
            return False
        live = [constraint for constraint in obj.constraints if constraint.enabled]
        ties = [tie for constraint in live for tie in getattr(constraint, "targets", [constraint])]
        holds = [(getattr(tie, "target", None), bool(getattr(tie, "subtarget", ""))) for tie in ties]
        holds.append((obj.parent, obj.parent_type.startswith(("BONE", "VERTEX"))))
        return any((part and self._is_posed(by)) or self._is_carried(by, (obj, *seen)) for by, part in holds)

    def _recalled(self, garment: Object, about: tuple[object, ...], find: Callable[[], bool]) -> bool:
        if (key := (stored(garment).projected, *about)) not in self.known:
            self.known[key] = find()
        return self.known[key]

    def lacks_weights(self, garment: Object) -> bool:
        """Whether any of it stays behind when the body's rig moves the skin under it."""
        if not self.rig or self._moves_by_itself(garment) or self._is_carried(garment):
            return False
        live = [m for m in garment.modifiers if m.type == "ARMATURE" and m.show_render and self._is_posed(m.object)]
        if any(modifier.use_bone_envelopes or modifier.object != self.rig for modifier in live):
            return False
        if not (any(modifier.use_vertex_groups for modifier in live) or _carrier(garment) == self.rig):
            return True
        return self._recalled(garment, ("weights",), lambda: self._has_loose_vertices(garment))

    def _has_loose_vertices(self, garment: Object) -> bool:
        corners, (anchors, shares) = arrays.corner_vertices(garment.data), self._anchors(garment)
        loose = corners[self.good_weights(garment).totals()[corners] == 0]
        return bool(len(loose) and blend(shares[loose], self.weights.totals()[anchors[loose]]).max() > 0.05)

    def lacks_keys(self, garment: Object) -> bool:
        if self._moves_by_itself(garment) or not (names := self._other_keys(garment)):
            return False
        return self._recalled(
            garment, ("keys", *names), lambda: any(self.lacking_keys(garment, *self._anchors(garment)))
        )

    def give(self, stage: Stage, garment: Object) -> None:
        """Add what it lacks. Its own weights and keys stay, and so does its shape at rest."""
        if self._moves_by_itself(garment):
            return
        ties = self._ties(stage, garment)
        with edits.by_digifit(garment):
            if self.lacks_weights(garment):
                self.give_weights(garment, ties)
            self.give_keys(stage, garment, ties)

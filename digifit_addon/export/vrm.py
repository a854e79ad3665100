"""A model file's copies as a VRM: the avatar's own settings carried over, and springs for the bones of garments."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import cast

import bpy
import numpy as np
from bpy.types import ID, Object
from mathutils import Matrix

from ..blender import arrays, shape_keys, space, vertex_groups
from ..blender.stage import NAME, Stage
from ..blender.vrm import addon, bindings, files, springs
from ..blender.vrm.springs import Spring
from ..engine import capsules
from ..engine.capsules import Capsules
from ..errors import DigiFitError
from ..geometry.mesh import Array, length, transform
from ..preview import modifiers
from ..store import origins, state
from ..store.character import Character
from ..store.records import stored
from ..wardrobe.avatars import separating
from . import vrm_humanoid
from .copies import named

CLOTH = Spring(stiffness=1.0, gravity=0.0, drag=0.5, radius=0.01)
NEAR = 0.3  # metres: a limb that is further from a chain cannot reach it


def require_exportable(character: Character) -> None:
    addon.require()
    if not any(map(modifiers.rig_of, character.parts)):
        raise DigiFitError('"{}" has no armature, which a VRM file needs.', character.body.name)


def is_as_authored(garment: Object) -> bool:
    """Whether it came in its avatar's own VRM file, whose author has decided what swings."""
    rig = modifiers.rig_of(garment)
    return bool(rig and addon.FILE_META in rig.data and separating.RECORD in garment and not origins.kind_of(garment))


def write(
    stage: Stage,
    rigs: Mapping[Object, Object],
    copies: Mapping[ID, ID],
    helpers: Sequence[str],
    metres: float,
    path: Path,
) -> None:
    """The stage is the context's scene. rigs and copies give what stands there for the artist's own."""
    skin = [obj for obj in copies if isinstance(obj, bpy.types.Object) and state.is_layer(obj) and stored(obj).is_body]
    original = next(filter(None, map(modifiers.rig_of, skin)))
    rig, meshes = rigs[original], [obj for obj in stage.collection.objects if obj.type == "MESH"]
    for mesh in meshes:
        if modifiers.rig_of(mesh) not in (None, rig):
            raise DigiFitError('"{}" is on an armature of its own, and a VRM has only one. Use Follow Body.', mesh.name)
    found, expressions = addon.settings(rig.data), bindings.bound_keys(original)
    found.vrm1.meta.vrm_name = found.vrm1.meta.vrm_name or copies[skin[0]].name
    _copy_colliders(stage, rig, metres)
    if addon.of_rig(original):
        _copy_constraints(original, rig)
    bindings.carry(rig, {block: [copy] for block, copy in copies.items()}, only=True)
    for mesh in meshes:
        for modifier in mesh.modifiers:
            modifier.show_viewport = modifier.type == "ARMATURE"  # it may pose the arms into a T
        for key in (key for key in shape_keys.sliders(mesh) if key.name in expressions):
            key.value = 0
        if mesh.name in rig.data.bones:  # VRM 0.x refuses that
            mesh.name = named(mesh.name, " Mesh")
    rig.delta_location.xy = 0, 0
    stage.view_layer.update()
    vrm_humanoid.assign(skin[0], rig)
    files.validate(rig)

    weighted = {name for mesh in meshes for name in mesh.vertex_groups.keys()}  # noqa: SIM118
    wanted = dict.fromkeys(helpers, CLOTH) | {n: spring for n, spring in springs.brought(rig).items() if n in weighted}
    has = springs.read(rig)
    if wanted := {name: spring for name, spring in wanted.items() if name not in has}:
        _add_springs(stage, rig, wanted, _limbs(skin, original, rig, metres), weighted)
    stage.view_layer.update()
    files.save(rig, path)


def _copy_colliders(stage: Stage, rig: Object, metres: float) -> None:
    """The add-on would move the artist's own empties to the copy of the rig."""
    for collider in springs.colliders(addon.settings(rig.data)):
        empty = cast(Object, collider.bpy_object)
        copy = collider.bpy_object = _copied(stage, empty, rig, metres)
        for end in empty.children:
            _copied(stage, end, copy, metres)


def _copy_constraints(original: Object, rig: Object) -> None:
    """VRM 1.0 has these two kinds. VRoid's twist bones and sleeves depend on them."""
    for bone in original.pose.bones:
        for constraint in bone.constraints:
            if constraint.type in {"COPY_ROTATION", "DAMPED_TRACK"} and constraint.target == original:
                rig.pose.bones[bone.name].constraints.copy(constraint).target = rig


def _copied(stage: Stage, empty: Object, parent: Object, metres: float) -> Object:
    copy = stage.copy(empty)
    copy.parent = parent
    copy.parent_type, copy.parent_bone = empty.parent_type, empty.parent_bone
    copy.matrix_basis = empty.matrix_parent_inverse @ empty.matrix_basis
    copy.location *= metres
    copy.empty_display_size *= metres
    return copy


def _limbs(skin: Sequence[Object], original: Object, rig: Object, metres: float) -> Capsules:
    """In the space of the rig's copy, whose bones heels may have moved. They are numbered as its bones are."""
    names, to_rig = [*rig.data.bones.keys()], np.linalg.inv(space.rest_matrix(original))
    points = [transform(to_rig @ space.rest_matrix(part), shape_keys.basis(part)) for part in skin]
    weights = [vertex_groups.read(part).under(names).dense() for part in skin]
    size = metres * np.mean(np.abs(rig.delta_scale[:]))  # the limits on a capsule are in metres
    limbs = capsules.on_limbs(np.concatenate(points) * size, np.concatenate(weights))
    ends = []
    for bone, own in zip(limbs.bones, limbs.ends, strict=True):
        local = transform(arrays.matrix(original.data.bones[names[bone]].matrix_local.inverted()), own / size) * metres
        ends.append(transform(arrays.matrix(rig.data.bones[names[bone]].matrix_local), local))
    return Capsules(limbs.bones, np.reshape(ends, (-1, 2, 3)) * size / metres, limbs.radii)


def _add_springs(stage: Stage, rig: Object, wanted: Mapping[str, Spring], limbs: Capsules, weighted: set[str]) -> None:
    found, scale = addon.settings(rig.data), float(np.mean(np.abs(rig.delta_scale[:])))
    names = [*rig.data.bones.keys()]  # as the limbs are numbered
    roots = [n for n in wanted if not any(above.name in wanted for above in rig.data.bones[n].parent_recursive)]
    _end_chains(rig, [name for name in wanted if name in weighted and not rig.data.bones[name].children])
    joints = {
        root: scale * np.array([bone.head_local for bone in rig.data.bones[root].children_recursive]).reshape(-1, 3)
        for root in roots
    }
    radii = capsules.clear_of(limbs, np.concatenate([*joints.values()]))
    radii = np.maximum(radii - max(spring.radius for spring in wanted.values()), 0.7 * limbs.radii.mean(1))
    own, groups = springs.collider_groups(found), dict[int, str]()
    along = limbs.ends[:, :1] + np.linspace(0, 1, 5)[:, None] * np.diff(limbs.ends, axis=1)
    for root, points in joints.items():
        away = length(along[:, :, None] - points).min((1, 2), initial=np.inf)
        reaching = np.flatnonzero(away < NEAR).tolist()
        for limb in (limb for limb in reaching if limb not in groups):
            bone = names[limbs.bones[limb]]
            groups[limb] = _collider(stage, rig, bone, limbs.ends[limb] / scale, float(radii[limb]) / scale)
        springs.add(rig, root, wanted, [groups[limb] for limb in reaching] or own)


def _end_chains(rig: Object, last: Sequence[str]) -> None:
    """A spring turns a bone towards its child, so the last one that carries cloth needs one more."""
    with space.editing(rig.data):
        for name in last:
            bone, end = rig.data.edit_bones[name], rig.data.edit_bones.new(named(name, "_End"))
            end.head, end.tail, end.parent = bone.tail, bone.tail + bone.vector / 2, bone


def _collider(stage: Stage, rig: Object, name: str, ends: Array, radius: float) -> str:
    """A capsule on a bone, or for VRM 0.x a row of spheres."""
    found, bone = addon.settings(rig.data), rig.data.bones[name]
    ends = transform(arrays.matrix(bone.matrix_local.inverted()), ends) - (0, bone.length, 0)

    def empty(place: Array, parent: Object) -> Object:
        obj = stage.add(bpy.data.objects.new(NAME, None))
        obj.empty_display_type, obj.empty_display_size, obj.parent = "SPHERE", radius, parent
        if parent == rig:
            obj.parent_type, obj.parent_bone = "BONE", name
        obj.matrix_basis = Matrix.Translation(place.tolist())
        return obj

    if addon.is_old(found):
        count = 2 + int(length(ends[1] - ends[0]) / radius)
        return springs.add_colliders(found, name, [empty(place, rig) for place in np.linspace(ends[0], ends[1], count)])
    start = empty(ends[0], rig)
    empty(ends[1] - ends[0], start)
    return springs.add_colliders(found, name, [start])

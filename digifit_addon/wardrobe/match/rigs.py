"""An armature as arrays, and the roles that the artist has given its bones."""

import numpy as np
from bpy.types import Object

from ...blender import space
from ...blender.vrm import addon
from ...engine.match.roles import ROLES
from ...engine.match.skeleton import Skeleton
from ...errors import DigiFitError
from ...geometry.mesh import Array, transform
from ...preview import modifiers
from ...store import state
from ...store.character import Character
from ..read import validate

ROLE = "digifit_role"  # custom property of a bone, so it survives renaming


def read(rig: Object, from_world: Array) -> Skeleton:
    found = sorted(rig.data.bones, key=lambda bone: len(bone.parent_recursive))
    number = {bone.name: index for index, bone in enumerate(found)}
    parents = np.array([number[bone.parent.name] if bone.parent else -1 for bone in found], int)
    ends = np.array([(bone.head_local, bone.tail_local) for bone in found]).reshape(-1, 3)
    ends = transform(from_world @ space.rest_matrix(rig), ends)
    return Skeleton(rig.name, list(number), parents, ends[::2], ends[1::2], _vrm_slots(rig))


def _vrm_slots(rig: Object) -> dict[str, str]:
    if (found := addon.of_rig(rig)) is None:
        return {}
    if addon.is_old(found):
        slots = [(str(bone.bone), bone) for bone in found.vrm0.humanoid.human_bones]
    else:
        bones = found.vrm1.humanoid.human_bones
        slots = [(name, bone) for name in dir(bones) if hasattr(bone := getattr(bones, name), "node")]
    return {str(bone.node.bone_name): slot for slot, bone in slots if str(bone.node.bone_name)}


def editable(body: Object) -> Object:
    """The body's rig, if its bones may be given roles."""
    validate.surface(body, "body")
    character = Character.find(body)
    rig = next(
        filter(None, map(modifiers.rig_of, character.parts if character and body in character.parts else [body])), None
    )
    if not rig:
        raise DigiFitError('"{}" has no armature that moves its skin.', body.name)
    state.require_local(rig)
    return rig


def chosen_roles(rig: Object) -> dict[str, str]:
    return {bone.name: bone[ROLE] for bone in rig.data.bones if bone.get(ROLE) in ROLES}

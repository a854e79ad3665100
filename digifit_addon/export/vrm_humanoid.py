"""VRM's humanoid bones for an armature that has none yet, from the roles that DigiFit knows."""

import re

from bpy.types import Bone, Object

from ..blender import space
from ..blender.stage import open_stage
from ..blender.vrm import addon
from ..engine.match import anatomy
from ..wardrobe.match.bodies import Body

_LIMBS = ("upper_arm", "lower_arm", "hand", "upper_leg", "lower_leg", "foot")
_THUMB = ("thumb_metacarpal", "thumb_proximal", "thumb_distal")
_FINGERS = [
    [f"{finger}_{joint}" for joint in ("proximal", "intermediate", "distal")]
    for finger in ("index", "middle", "ring", "little")
]


def assign(body: Object, rig: Object) -> None:
    """rig is a copy of the body's. A control rig, whose limbs are not plain chains, is left to the add-on."""
    found = addon.settings(rig.data)
    slots = found.vrm1.humanoid.human_bones
    unused = slots if addon.is_old(found) else found.vrm0.humanoid
    unused.initial_automatic_bone_assignment = False  # a search of many seconds, for the other version
    if addon.is_old(found) or slots.hips.node.bone_name:
        return
    with open_stage() as stage:
        read = Body.read(stage, body)
        known = read.humanoid.rigged
    if known and (names := _names(rig, known, set(read.donor.weights.names))):
        for side in ("left", "right"):  # it needs hands and feet
            for end, above in ((f"{side}_hand", f"{side}_lower_arm"), (f"{side}_foot", f"{side}_lower_leg")):
                names[end] = names.get(end) or _added(rig, names[above], end)
        for slot, name in names.items():
            getattr(slots, slot).node.bone_name = name


def _line(bone: Bone) -> list[Bone]:
    return [*reversed(bone.parent_recursive), bone]


def _names(rig: Object, known: anatomy.Anatomy, weighted: set[str]) -> dict[str, str] | None:
    used = {above for name in weighted for above in _line(rig.data.bones[name])}

    def chain(part: int) -> list[Bone]:
        """The longest line of its bones, from the top."""
        own = [bone for bone in rig.data.bones if known.bones.get(bone.name) == part and bone in used]
        last = max(own, key=lambda bone: len(bone.parent_recursive), default=None)
        return [bone for bone in _line(last) if bone in own] if last else []

    def first(part: int, below: Bone | None = None) -> Bone | None:
        """The one that the next part hangs on, and not a twist bone beside it."""
        own = [bone for bone in _line(below) if known.bones.get(bone.name) == part] if below else chain(part)
        return own[0] if own else None

    head, slots = first(anatomy.HEAD), dict[str, Bone | None]()
    for number, side in enumerate(("left", "right")):
        parts = anatomy.LIMBS[:, number]
        for limb in (2, 5):
            below = None
            for index in range(limb, limb - 3, -1):
                below = slots[f"{side}_{_LIMBS[index]}"] = first(parts[index], below)
                if not below and index != limb:
                    return None
        slots[f"{side}_toes"] = next(iter(chain(anatomy.FOOT[number])[1:]), None)
        for names, part in zip((_THUMB, *_FINGERS), anatomy.DIGITS[number], strict=True):
            slots |= {f"{side}_{name}": bone for name, bone in zip(names, chain(part), strict=False)}
    if not head:
        return None

    def fork(*ends: Bone) -> Bone | None:
        return next((bone for bone in reversed(_line(head)[:-1]) if all(bone in _line(end) for end in ends)), None)

    hips, chest = (fork(slots[f"left_{part}"], slots[f"right_{part}"]) for part in ("upper_leg", "upper_arm"))
    spine = _line(chest)[len(_line(hips)) :] if hips and chest else []
    if not spine:
        return None
    slots |= dict(zip(("spine", "chest", "upper_chest"), (*spine[:-1][:2], chest), strict=False))
    slots |= {"hips": hips, "head": head, "neck": next(iter(_line(head)[len(_line(chest)) : -1]), None)}
    for side in ("left", "right"):
        arm = slots[f"{side}_upper_arm"]
        slots[f"{side}_shoulder"] = arm.parent if arm.parent != chest else None
        outwards = 2 * arm.head_local - slots["left_upper_arm"].head_local - slots["right_upper_arm"].head_local
        eyes = [
            bone for bone in head.children_recursive if re.search(r"(?i)eye(?![a-z]{2})|eye_?(left|right)", bone.name)
        ]
        slots[f"{side}_eye"] = next((b for b in eyes if (b.head_local - head.head_local).dot(outwards) > 0), None)
    return {slot: bone.name for slot, bone in slots.items() if bone}


def _added(rig: Object, parent: str, name: str) -> str:
    with space.editing(rig.data):
        above, bone = rig.data.edit_bones[parent], rig.data.edit_bones.new(name)
        bone.head, bone.tail, bone.parent = above.tail, above.tail + above.vector / 4, above
        return str(bone.name)

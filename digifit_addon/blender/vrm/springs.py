"""Spring bones and their colliders, alike for VRM 0.x and 1.0."""

import uuid
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from bpy.types import Bone, Object

from . import addon
from .addon import Settings

BROUGHT = "digifit_spring"  # custom property of a bone that came with a garment: its Spring in the garment's file


class Spring(NamedTuple):
    stiffness: float
    gravity: float
    drag: float
    radius: float


def read(rig: Object) -> dict[str, Spring]:
    """The spring of each bone that swings by the armature's own VRM settings."""
    found, springs = addon.of_rig(rig), dict[str, Spring]()
    if found and addon.is_old(found):
        for group in found.vrm0.secondary_animation.bone_groups:
            spring = Spring(*map(float, (group.stiffiness, group.gravity_power, group.drag_force, group.hit_radius)))
            for root in filter(None, (rig.data.bones.get(str(bone.bone_name)) for bone in group.bones)):
                springs |= {bone.name: spring for bone in (root, *root.children_recursive)}
    elif found:
        for joint in (joint for chain in found.spring_bone1.springs for joint in chain.joints):
            values = joint.stiffness, joint.gravity_power, joint.drag_force, joint.hit_radius
            springs[str(joint.node.bone_name)] = Spring(*map(float, values))
    return springs


def brought(rig: Object) -> dict[str, Spring]:
    return {bone.name: Spring(*bone[BROUGHT]) for bone in rig.data.bones if BROUGHT in bone}


def colliders(found: Settings) -> list[Settings]:
    """Of both versions. Each has its shape in an empty, which is its bpy_object."""
    old = [collider for group in found.vrm0.secondary_animation.collider_groups for collider in group.colliders]
    return [collider for collider in (*old, *found.spring_bone1.colliders) if collider.bpy_object]


def collider_groups(found: Settings) -> list[str]:
    owner = found.vrm0.secondary_animation if addon.is_old(found) else found.spring_bone1
    return [str(group.uuid) for group in owner.collider_groups]


def add_colliders(found: Settings, bone: str, empties: Sequence[Object]) -> str:
    """A group of these empties on one bone. One that has a child is a capsule, which VRM 0.x lacks."""
    if addon.is_old(found):
        group = found.vrm0.secondary_animation.collider_groups.add()
        group.uuid = uuid.uuid4().hex
        group.node.bone_name = bone
        for empty in empties:
            group.colliders.add().bpy_object = empty
        return str(group.uuid)
    group = found.spring_bone1.add_collider_group()
    group.vrm_name = bone
    for empty in empties:
        collider = found.spring_bone1.colliders.add()
        collider.uuid, collider.shape_type = uuid.uuid4().hex, "Capsule" if empty.children else "Sphere"
        collider.bpy_object = empty
        collider.node.bone_name = bone
        group.colliders.add().collider_uuid = collider.uuid
    return str(group.uuid)


def _chains(bone: Bone) -> Iterator[list[str]]:
    """From this bone down. A branch is a chain of its own."""
    chain = [bone]
    while chain[-1].children:
        first, *others = chain[-1].children
        chain.append(first)
        for other in others:
            yield from _chains(other)
    if len(chain) > 1:
        yield [link.name for link in chain]


def add(rig: Object, root: str, springs: Mapping[str, Spring], groups: Sequence[str]) -> None:
    """Make a bone swing, with all under it, and keep clear of these groups of colliders."""
    found, made = addon.settings(rig.data), list[Settings]()
    if addon.is_old(found):
        group = found.vrm0.secondary_animation.bone_groups.add()
        group.stiffiness, group.gravity_power, group.drag_force, group.hit_radius = springs[root]
        group.comment, group.gravity_dir = root, (0, 0, -1)
        group.bones.add().bone_name = root
        _collide(group, groups)
        return
    for names in _chains(rig.data.bones[root]):
        made.append(found.spring_bone1.add_spring())
        made[-1].vrm_name = names[0]
        for name in names:
            joint = made[-1].joints.add()
            joint.node.bone_name, joint.gravity_dir = name, (0, 0, -1)
            joint.stiffness, joint.gravity_power, joint.drag_force, joint.hit_radius = springs.get(name, springs[root])
        _collide(made[-1], groups)


def _collide(spring: Settings, groups: Sequence[str]) -> None:
    for group in groups:
        spring.collider_groups.add().collider_group_uuid = group

"""Other bodies for the mannequin's clothes, each with the truth of where a point belongs on it."""

import bpy
import numpy as np
from mathutils import Matrix
from support import duplicate, new_object, points, select

from digifit_addon.blender import arrays, shape_keys, vertex_groups
from digifit_addon.blender.bvh import Bvh
from digifit_addon.demo import scene as demo
from digifit_addon.demo import shapes, wardrobe
from digifit_addon.demo.shapes import Limb
from digifit_addon.engine.match.body import Surface
from digifit_addon.geometry.mesh import smoothstep, transform

PLACE = Matrix.Translation((3, 1, 0)) @ Matrix.Rotation(2.2, 4, "Z")


def reshaped(rest):
    """Taller in the leg, stout, and with its arms raised to a T."""
    pivot, weights = np.sign(rest[:, :1]) * (0.19, 0, 0) + (0, 0, 1.38), wardrobe.weights(rest)
    angle = 0.75 * np.sign(rest[:, 0]) * sum(weights[f"{bone}.{side}"] for bone in ("Arm", "Forearm") for side in "LR")
    x, y, z = (rest - pivot).T
    raised = pivot + np.c_[x * np.cos(angle) - z * np.sin(angle), y, x * np.sin(angle) + z * np.cos(angle)]
    return raised + wardrobe.heavier(rest) + np.outer(smoothstep(0, 0.9, rest[:, 2]), (0, 0, 0.12))


def other(scene, rigged=True, place=PLACE):
    """Of another topology, with other bone names, elsewhere and turned."""
    rest, quads = shapes.surface(wardrobe.BODY, *wardrobe.BOUNDS, 0.023)
    body = new_object("Other", arrays.new_mesh("Other", rest, quads))
    if rigged:
        rig = duplicate(scene["Rig"], "Other Rig")
        rig.animation_data_clear()
        demo.skin_to(body, rig)
        select(rig)
        bpy.ops.object.mode_set(mode="EDIT")
        for bone in rig.data.edit_bones:
            bone.head, bone.tail = reshaped(np.array([bone.head, bone.tail]))
        bpy.ops.object.mode_set(mode="OBJECT")
        for number, bone in enumerate(list(rig.data.bones)):
            if group := body.vertex_groups.get(bone.name):
                group.name = f"Joint {number}"
            bone.name = f"Joint {number}"
    shape_keys.displace(body, reshaped(rest) - rest)
    (body.parent or body).matrix_basis = place
    return body


def truth(rest, place=PLACE):
    return transform(np.array(place), reshaped(rest))


def heights(obj, body):
    return Surface(points(body), arrays.triangles(body.data), Bvh).under(points(obj)).heights


def humanoid(name, fingers=4, stout=1.0, tail=False):
    """A T-posed figure with a thumb and so many fingers, and a bone for each limb."""
    bones = {"Hips": (wardrobe.HIPS, ""), "Chest": (wardrobe.CHEST, "Hips"), "Neck": (wardrobe.NECK, "Chest")}
    bones = {key: (limb._replace(radii=tuple(stout * r for r in limb.radii)), up) for key, (limb, up) in bones.items()}
    bones["Head"] = wardrobe.HEAD, "Neck"
    half = {
        "Arm": (Limb((0.14, 0, 1.38), (0.4, 0, 1.38), (0.05, 0.04)), "Chest"),
        "Forearm": (Limb((0.4, 0, 1.38), (0.6, 0, 1.38), (0.04, 0.03)), "Arm"),
        "Hand": (Limb((0.6, 0, 1.38), (0.7, 0, 1.38), (0.02, 0.028), 3.5), "Forearm"),
        "Thumb": (Limb((0.62, -0.06, 1.38), (0.64, -0.19, 1.38), (0.02, 0.018)), "Hand"),
        "Thigh": (wardrobe.THIGH, "Hips"),
        "Shin": (wardrobe.SHIN, "Thigh"),
        "Foot": (wardrobe.FOOT, "Shin"),
    }
    for number, y in enumerate(np.linspace(-0.07, 0.07, fingers)):
        half[f"Finger{number}"] = Limb((0.72, y, 1.38), (0.86, 1.7 * y, 1.38), (0.016, 0.016)), "Hand"
    for side in "LR":
        for key, (limb, up) in half.items():
            bones[f"{key}.{side}"] = limb if side == "L" else limb.mirrored(), f"{up}.{side}" if up in half else up
    if tail:
        bones["Tail"] = Limb((0, 0.1, 0.98), (0, 0.3, 0.95), (0.03, 0.025)), "Hips"
    field = shapes.union([limb for limb, _ in bones.values()], 0.004)
    rest, quads = shapes.surface(field, (-0.92, -0.24, -0.04), (0.92, 0.36, 1.8), 0.018)
    body, rig = new_object(name, arrays.new_mesh(name, rest, quads)), new_object("Bones", bpy.data.armatures.new("Rig"))
    select(rig)
    bpy.ops.object.mode_set(mode="EDIT")
    for key, (limb, up) in bones.items():
        bone = rig.data.edit_bones.new(key)
        bone.head, bone.tail, bone.parent = limb.start, limb.end, rig.data.edit_bones.get(up)
    bpy.ops.object.mode_set(mode="OBJECT")
    apart = np.stack([limb.distance(rest) for limb, _ in bones.values()], axis=1)
    shares = np.exp((apart.min(1, keepdims=True) - apart) / 0.006)
    shares *= shares > 0.02
    vertex_groups.write(body, vertex_groups.Weights.from_dense(list(bones), shares / shares.sum(1, keepdims=True)))
    body.parent = body.modifiers.new("Armature", "ARMATURE").object = rig
    return body

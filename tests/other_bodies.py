"""Other bodies for the mannequin's clothes, each with the truth of where a point belongs on it."""

import bpy
import numpy as np
from mathutils import Matrix
from support import duplicate, new_object, points, select

from digifit_addon.blender import arrays, shape_keys
from digifit_addon.blender.bvh import Bvh
from digifit_addon.demo import scene as demo
from digifit_addon.demo import shapes, wardrobe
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

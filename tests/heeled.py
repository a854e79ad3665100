"""The coarse mannequin with bones in its feet, and with high heels on its boots."""

from functools import cache

import bpy
import numpy as np
from support import Scene, duplicate, points, select

from digifit_addon import api
from digifit_addon.blender import arrays, shape_keys
from digifit_addon.demo import scene as demo
from digifit_addon.geometry.mesh import smoothstep

HEEL = 0.06


def _give_feet(scene):
    rig = scene["Rig"]
    select(rig)
    bpy.ops.object.mode_set(mode="EDIT")
    for side in "LR":
        parent = rig.data.edit_bones[f"Shin.{side}"]
        for name, y in (("Foot", -0.1), ("Toe", -0.16)):
            bone = rig.data.edit_bones.new(f"{name}.{side}")
            bone.head, bone.tail, bone.roll = parent.tail, (parent.tail.x, y, 0.02), 0.7
            bone.parent, bone.use_connect, parent = parent, True, bone
    bpy.ops.object.mode_set(mode="OBJECT")
    for obj in scene.all("Body", "Boots", "Trousers"):
        _, y, z = arrays.positions(obj.data).T
        foot, toe = 1 - smoothstep(0.07, 0.13, z), 1 - smoothstep(-0.12, -0.08, y)
        for side in "LR":
            shin = arrays.group(obj, f"Shin.{side}")
            obj.vertex_groups.remove(obj.vertex_groups[f"Shin.{side}"])
            for name, shares in (("Shin", 1 - foot), ("Foot", foot * (1 - toe)), ("Toe", foot * toe)):
                arrays.add_group(obj, f"{name}.{side}", shin * shares)


@cache
def heeled(folder):
    """Its file, baked. It wears Heels, and has flat Boots too."""
    bpy.ops.wm.read_homefile(use_empty=True)
    demo.build(detail=0.45)
    scene = Scene()
    kept = scene.all("Body", "Rig", "Boots", "Trousers")
    bpy.data.batch_remove([obj for obj in bpy.data.objects if obj not in kept])
    _give_feet(scene)
    scene["Rig"].location.z = -points(scene.body)[:, 2].min()
    _, y, z = arrays.positions(scene["Boots"].data).T
    drops = HEEL * smoothstep(-0.06, 0.04, y) * (1 - smoothstep(-0.005, 0.03, z))
    shape_keys.displace(duplicate(scene["Boots"], "Heels"), np.outer(drops, (0, 0, -1)))
    scene.dress("Boots", "Heels", "Trousers", resolution=256)
    api.wear(scene.body, scene.all("Trousers", "Heels"))
    return scene.save(folder / "heeled.blend")


def lowest(obj):
    """The levels of its back and its front."""
    found = points(obj)
    found = found[found[:, 2] < found[:, 2].min() + 0.1]
    middle = (found[:, 1].min() + found[:, 1].max()) / 2
    return [found[half, 2].min() for half in (found[:, 1] > middle, found[:, 1] < middle)]

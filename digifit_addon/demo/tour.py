"""What the demo file shows beyond a dressed mannequin: a walk, a firm garment and a second body."""

from pathlib import Path

import bpy
import numpy as np
from bpy.types import Object

from .. import api
from ..blender import arrays, shape_keys
from . import scene, wardrobe
from .scene import Mannequin

STRIDE = 24  # frames
SECOND_PLACE = (1.5, 0.0, 0.0)
# bone: (mean, swing, phase in turns) of the left one's rotation about its own X
_WALK = {"Thigh": (-0.1, 0.42, 0.0), "Shin": (0.4, 0.35, 0.3), "Arm": (0.0, 0.2, 0.5), "Forearm": (0.3, 0.2, 0.5)}


def walk(rig: Object) -> None:
    """Give the rig the action "Walk" in place of its own."""
    rig.animation_data_clear()
    for frame in range(1, STRIDE + 2, 2):
        for name, (mean, swing, phase) in _WALK.items():
            for side, lag in (("L", 0.0), ("R", 0.5)):
                bone = rig.pose.bones[f"{name}.{side}"]
                bone.rotation_euler.x = mean + swing * np.sin(2 * np.pi * ((frame - 1) / STRIDE + phase + lag))
                bone.keyframe_insert("rotation_euler", index=0, frame=frame)
    rig.animation_data.action.name = "Walk"


def second_body(mannequin: Mannequin, name: str = "Heavy") -> Object:
    """A heavier body with a rig of its own, and no clothes."""
    rig, body = mannequin.rig.copy(), mannequin.body.copy()
    rig.name, rig.location = f"{name} Rig", SECOND_PLACE
    body.name, body.data, body.parent = name, body.data.copy(), rig
    body.modifiers["Armature"].object = rig
    shape_keys.displace(body, 3.0 * wardrobe.heavier(arrays.positions(body.data)))
    for obj in (rig, body):
        mannequin.body.users_collection[0].objects.link(obj)
    return body


def show(mannequin: Mannequin, second: Object, path: Path) -> None:
    """Picture a T-shirt over a soft and a firm sweater, two moments of the walk, and the second body dressed.

    The scene is left with the sweater firm and both bodies walking.
    """
    body, garments, now = mannequin.body, mannequin.garments, bpy.context.scene
    api.wear(body, [garments[name] for name in ("Boots", "Trousers", "Sweater", "T-Shirt")])
    api.save_outfit(body, "Over a Firm Sweater")
    views = [scene.render()]
    api.configure_garment(body, garments["Sweater"], firmness=1.0)
    views.append(scene.render())

    refitted = [api.fit_garment(garments[name], body, second) for name in ("Trousers", "Boots", "Sweater", "Vest")]
    api.add_garments(second, refitted)
    api.bake(second)
    api.wear(second, refitted)
    api.wear_outfit(body, "Summer")
    walk(mannequin.rig)
    second.parent.animation_data.action = mannequin.rig.animation_data.action
    now.frame_end = STRIDE
    for frame in (7, 19):
        now.frame_set(frame)
        views.append(scene.render())
    now.frame_set(5)
    now.camera.location.x += SECOND_PLACE[0]
    views.append(scene.render())
    now.camera.location.x -= SECOND_PLACE[0]
    scene.save_row(views, path)

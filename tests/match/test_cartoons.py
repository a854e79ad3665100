"""Bodies that are far from the standard: another build, eyes set low, skin that is missing, another rigger's spine."""

from importlib.util import find_spec
from pathlib import Path

import bpy
import numpy as np
import pytest
from mathutils import Matrix
from other_bodies import heights, humanoid, other, truth
from small import fine_file
from support import ASSETS, Scene, blender_script, keep_only, needs_assets, own_rig, points, select

from digifit_addon import api
from digifit_addon.blender import arrays
from digifit_addon.geometry.mesh import length

__all__ = ["fine_file"]
pytestmark = pytest.mark.slow


@pytest.fixture
def scene(fine_file):
    return Scene(fine_file)


@pytest.fixture
def strangers(addon):
    scene = Scene(ASSETS / "strangers.blend")
    api.add_body_parts(scene["Knight"], [o for o in bpy.data.objects if o.name.startswith("Knight_")])
    return scene


@pytest.mark.long
@needs_assets
def test_a_cartoon_gets_a_skirt_that_hangs_a_hat_in_shape_and_hair_over_its_quiff(strangers):
    standard, knight, head = strangers.all("Standard", "Knight", "Knight_Head")
    dress = points(api.fit_garment(strangers["Dress"], standard, knight))
    hem = dress[dress[:, 2] < dress[:, 2].min() + 0.04]
    assert np.ptp(hem[:, 0]) > 0.95 * np.ptp(points(knight)[:, 0])
    hat = api.fit_garment(strangers["Hat"], standard, knight)
    sizes = np.ptp(points(hat), axis=0) / np.ptp(points(strangers["Hat"]), axis=0)
    assert sizes.max() < 1.35 * sizes.min() and (heights(hat, head) < 0).mean() < 0.03
    hair = api.fit_hair(strangers["Ponytail"], standard, knight)
    over_the_ears = points(hair)[:, 2] > 1.95
    assert (heights(hair, head)[over_the_ears] < -0.02).mean() < 0.01


@needs_assets
def test_a_collar_leaves_the_mouth_of_a_head_with_no_neck_free(strangers):
    zombie = strangers["Zombie"]
    skin, tank = points(zombie), points(api.fit_garment(strangers["Tank"], strangers["Standard"], zombie))
    lip = skin[arrays.group(zombie, "BottomMouth") > 0.5]
    lip = lip[lip[:, 1].argmin()]
    assert tank[length((tank - lip)[:, :2]) < 0.15, 2].max() < lip[2]


@pytest.mark.long
def test_a_fringe_keeps_its_height_over_eyes_that_are_set_low(scene):
    bob, levels = scene["Bob"], []
    bob.matrix_basis = bob.matrix_parent_inverse = Matrix()
    bob.parent = None
    fringe = length(points(bob) - (0, -0.1, 1.68)) < 0.03
    standard, hero = humanoid("Base"), humanoid("Hero", fingers=3)
    select(hero.parent)
    for eyes in (1.64, 1.61):
        bpy.ops.object.mode_set(mode="EDIT")
        bones = hero.parent.data.edit_bones
        for name, x in (("LeftEye", 0.03), ("RightEye", -0.03)):
            bone = bones.get(name) or bones.new(name)
            bone.head, bone.tail, bone.parent = (x, -0.06, eyes), (x, -0.09, eyes), bones["Head"]
        bpy.ops.object.mode_set(mode="OBJECT")
        levels.append(points(api.fit_hair(bob, standard, hero))[fringe, 2].mean())
    assert levels[0] - levels[1] == pytest.approx(0.03, abs=0.012)


def test_clothes_fit_where_the_skin_under_the_old_ones_was_deleted(scene):
    hero = other(scene, place=Matrix())
    whole = points(api.fit_garment(scene["Trousers"], scene.body, hero))
    keep_only(hero, lambda centre: not (0.4 < centre.z < 1.25 and abs(centre.x) < 0.3))
    fitted = api.fit_garment(scene["Trousers"], scene.body, hero)
    assert not api.refit_warnings(fitted)
    assert length(points(fitted) - whole).mean() < 0.025
    rest, roles = points(scene["Trousers"]), api.bone_roles(hero)
    thighs = sum(arrays.group(fitted, name) for name in roles if roles[name] == "THIGH")
    assert thighs[np.abs(rest[:, 2] - 0.7) < 0.05].min() > 0.8
    assert length(api.match_bodies(scene.body, hero) - truth(points(scene.body), Matrix())).mean() < 0.025


def test_a_spine_of_the_same_names_in_other_places_does_not_warp_an_outfit(scene):
    shirt = scene["T-Shirt"]
    own_rig(shirt)
    expected = points(api.fit_garment(shirt, None, scene.body))
    select(rig := shirt.modifiers["Armature"].object)
    bpy.ops.object.mode_set(mode="EDIT")
    for name, shift in (("Chest", (0, 0.05, 0.1)), ("Neck", (0, 0.03, -0.04))):
        rig.data.edit_bones[name].use_connect = False
        rig.data.edit_bones[name].head = np.add(rig.data.edit_bones[name].head, shift)
    bpy.ops.object.mode_set(mode="OBJECT")
    assert length(points(api.fit_garment(shirt, None, scene.body)) - expected).max() < 0.005


@pytest.mark.long
@pytest.mark.skipif(not find_spec("io_scene_vrm"), reason="the VRM add-on is not installed")
def test_vrm_data_overrules_the_names_of_bones(fine_file):
    source = f"""
import bpy, digifit_addon, os, sys, traceback
sys.excepthook = lambda *error: (traceback.print_exception(*error), os._exit(1))  # the wheel would not shut down
digifit_addon.register()
from digifit_addon import api
from digifit_addon.blender.vrm import addon
api.open_blend({str(fine_file)!r})
addon.require()
body, rig = bpy.data.objects["Body"], bpy.data.objects["Rig"]
rig.data.bones["Forearm.L"].name = "Wing"
found = addon.settings(rig.data)
found.spec_version = "1.0"
found.vrm1.humanoid.human_bones.left_lower_arm.node.bone_name = "Wing"
assert api.bone_roles(body)["Wing"] == "FOREARM"
found.spec_version, bones = "0.0", found.vrm0.humanoid.human_bones
slot = next((bone for bone in bones if bone.bone == "leftLowerArm"), None) or bones.add()
slot.bone, slot.node.bone_name = "leftLowerArm", "Wing"
assert api.bone_roles(body)["Wing"] == "FOREARM"
"""
    blender_script(source, env={"PYTHONPATH": str(Path(api.__file__).parents[2])})

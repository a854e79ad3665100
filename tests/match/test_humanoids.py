"""Refits that go by the rig: roles, hands, shells, garments with no rig, hair with no marks, and bad results."""

import bpy
import numpy as np
import pytest
from mathutils import Matrix
from other_bodies import heights, humanoid, reshaped
from small import fine_file
from support import Scene, duplicate, keep_only, new_object, own_rig, points

from digifit_addon import api
from digifit_addon.blender import arrays, shape_keys, vertex_groups
from digifit_addon.demo import wardrobe
from digifit_addon.engine.hair.head import fit_affine
from digifit_addon.engine.match import folds, roles
from digifit_addon.engine.match.skeleton import Skeleton
from digifit_addon.geometry.mesh import length, transform, vertex_normals
from digifit_addon.wardrobe.garments import faults

__all__ = ["fine_file"]


@pytest.fixture
def scene(fine_file, quick_checks):
    return Scene(fine_file)


def peeled(body, wanted):
    garment = duplicate(body, "Garment")
    shape_keys.displace(garment, 0.004 * vertex_normals(points(body), arrays.triangles(body.data)))
    keep_only(garment, wanted)
    return garment


@pytest.mark.long
@pytest.mark.slow
@pytest.mark.parametrize("fingers", [3, 0])
def test_a_glove_holds_in_a_fist_on_a_stout_creature_with_other_fingers(scene, fingers):
    standard, hero = humanoid("Base"), humanoid("Hero", fingers, 1.5, tail=True)
    glove = api.fit_garment(peeled(standard, lambda centre: centre.x > 0.56), standard, hero)
    assert not api.refit_warnings(glove)
    assert points(glove)[:, 0].min() == pytest.approx(0.56, abs=0.03)
    for bone in hero.parent.pose.bones:
        bone.rotation_mode, bone.rotation_euler.x = "XYZ", -1.4 * bone.name.startswith("Finger")
    found = heights(glove, hero)
    assert (found > -0.002).mean() > 0.93
    assert (found < 0.02).mean() > 0.95
    if fingers:
        trousers = api.fit_garment(scene["Trousers"], scene.body, hero)
        assert "Tail" not in trousers.vertex_groups
        assert points(trousers)[:, 1].max() < 0.22


@pytest.mark.parametrize(
    "names",
    [
        "pelvis clavicle_l upperarm_l lowerarm_l hand_l thigh_l calf_l foot_l",
        "m:Hips m:LeftShoulder m:LeftArm m:LeftForeArm m:LeftHand m:LeftUpLeg m:LeftLeg m:LeftFoot",
        "DEF-spine DEF-shoulder.L DEF-upper_arm.L DEF-forearm.L DEF-hand.L DEF-thigh.L DEF-shin.L DEF-foot.L",
        "hip lCollar lShldrBend lForearmBend lHand lThighBend lShin lFoot",
        "下半身 左肩 左腕 左ひじ 左手首 左足 左ひざ 左足首",
    ],
)
def test_bones_are_known_by_the_names_of_common_rigs(names):
    root, *side = names.split()
    parents, places = np.array([-1, 0, 1, 2, 3, 0, 5, 6, 0, 8, 9, 10, 0, 12, 13]), np.zeros((15, 3))
    skeleton = Skeleton("Rig", [root, *side, *side], parents, places, places)
    found = roles.find(skeleton, np.ones(15), places, np.eye(3)[2], {})[0]
    assert " ".join(roles.ROLES[role] for role in found[:8]) == "TRUNK TRUNK UPPER_ARM FOREARM HAND THIGH SHIN FOOT"


@pytest.mark.versions
def test_roles_are_found_without_names_and_corrected_in_the_panel(scene):
    for number, bone in enumerate(list(scene["Rig"].data.bones)):
        if "." in bone.name:
            bone.name = f"{bone.name[-1]}{bone.name[0]}{number}"
    found = api.bone_roles(scene.body)
    expected = {"A": "UPPER_ARM", "F": "FOREARM", "T": "THIGH", "S": "SHIN"}
    assert [role for name, role in found.items() if name[0] in "LR"] == [expected[n[1]] for n in found if n[0] in "LR"]
    bpy.context.scene.digifit.body = scene.body
    bpy.ops.digifit.show_roles()
    bpy.context.scene.digifit_roles.rows["Neck"].role = "HEAD"
    assert api.bone_roles(scene.body)["Neck"] == "HEAD"
    bpy.ops.digifit.reset_roles()
    assert api.bone_roles(scene.body) == found
    with pytest.raises(api.DigiFitError, match='"Rig" has no bone "Nose"'):
        api.set_bone_role(scene.body, "Nose", "HEAD")
    with pytest.raises(api.DigiFitError, match='"Standard" has no armature'):
        api.bone_roles(scene["Standard"])


def test_a_hat_keeps_its_shape_and_follows_one_bone(scene):
    hero, rest = duplicate(scene.body, "Hero"), points(scene.body)
    shape_keys.displace(hero, (rest - (0, 0, 1.6)) * (rest[:, 2:] > 1.58) * (0.3 + 0.1 * np.sin(40 * rest[:, :1])))
    hat, made = api.fit_garment(scene["Hat"], scene.body, hero), points(scene["Hat"])
    assert length(transform(fit_affine(made, points(hat)), made) - points(hat)).max() < 1e-4
    assert (heights(hat, hero) > 0).mean() > 0.97
    assert list(hat.vertex_groups.keys()) == ["Head"]


def test_a_hat_is_not_astray_on_a_head_that_is_weighted_to_the_neck(scene):
    hero = duplicate(scene.body, "Hero")
    head = arrays.group(hero, "Head")
    hero.vertex_groups.remove(hero.vertex_groups["Head"])
    hero.vertex_groups["Neck"].add(np.flatnonzero(head).tolist(), 1.0, "REPLACE")
    assert not api.refit_warnings(api.fit_garment(scene["Hat"], scene.body, hero))


@pytest.mark.slow
def test_two_garments_that_bring_one_name_get_two_bones(scene):
    for name, parent in (("Skirt", "Hips"), ("Vest", "Chest")):
        own_rig(scene[name], {"Ribbon": parent})
        arrays.add_group(scene[name], "Ribbon", (points(scene[name])[:, 1] > 0.08) * 1.0)
    for name in ("Skirt", "Vest", "Vest"):
        fitted = api.fit_garment(scene[name], scene.body, scene.body)
    brought = {bone.name: bone.parent.name for bone in scene["Rig"].data.bones if "Ribbon" in bone.name}
    assert brought == {"Ribbon": "Hips", "Ribbon.001": "Chest"}
    assert "Ribbon.001" in fitted.vertex_groups


@pytest.mark.parametrize(
    ("name", "scale"), [("Sweater", 100), pytest.param("Trousers", 0.5, marks=pytest.mark.slow)], ids=["top", "legs"]
)
def test_a_t_pose_garment_with_no_rig_is_placed_posed_and_weighted(scene, name, scale):
    made = points(scene[name])
    raised = reshaped(made) - wardrobe.heavier(made) if name == "Sweater" else made
    loose = new_object("Loose", arrays.new_mesh("Loose", raised, arrays.triangles(scene[name].data)))
    loose.matrix_basis = Matrix.Translation((7, 3, -2)) @ Matrix.Scale(scale, 4)
    fitted = api.fit_garment(loose, None, scene.body)
    assert length(points(fitted) - made).mean() < (0.035 if name == "Sweater" else 0.06)  # baggy, so less sure
    assert (heights(fitted, scene.body) > 0).mean() > 0.95
    assert vertex_groups.read(fitted).totals() == pytest.approx(1, abs=0.01)


def test_an_outfit_for_a_stouter_body_is_taken_in(scene):
    shirt = scene["Sweater"]
    own_rig(shirt)
    shape_keys.displace(shirt, 0.03 * vertex_normals(points(shirt), arrays.triangles(shirt.data)))
    assert np.median(heights(shirt, scene.body)) > 0.04
    assert 0.004 < np.median(heights(api.fit_garment(shirt, None, scene.body), scene.body)) < 0.025


@pytest.mark.parametrize("mode", ["CONFORM", "OFFSET"])
def test_hair_needs_no_marks(scene, mode):
    found = points(api.fit_hair(scene["Bob"], scene["Standard"], scene.body, mode))
    assert not api.has_hairline(scene["Standard"])
    assert length(found - points(scene.hair(mode))).mean() < 0.004


@pytest.mark.versions
def test_hair_follows_both_halves_of_a_mirrored_head(scene):
    half = duplicate(scene.body, "Half")
    keep_only(half, lambda centre: centre.x > 0)
    half.modifiers.new("Mirror", "MIRROR")
    half.modifiers.move(1, 0)
    hairs = [api.fit_hair(scene["Bob"], scene["Standard"], body) for body in (half, scene.body)]
    rest = points(hairs[0])
    bpy.context.scene.frame_set(10)
    assert length(points(hairs[0]) - rest).mean() > 0.02
    assert length(points(hairs[0]) - points(hairs[1])).mean() < 0.006


def test_a_bad_refit_is_reported_until_it_is_edited(scene):
    made, triangles = points(scene["Vest"]), arrays.triangles(scene["Vest"].data)
    assert faults.find(made, 2 * made, triangles) == ""
    assert faults.find(made, made + np.random.default_rng(0).normal(0, 0.01, made.shape), triangles) == "CRUMPLED"
    hero, rest = duplicate(scene.body, "Hero"), points(scene.body)
    fitted = api.fit_garment(scene["Vest"], scene.body, hero)
    assert (api.refit_warnings(fitted), faults.of(fitted, "DEEP")) == ([], "ASTRAY")
    faults.record(fitted, hero, "TANGLED")
    assert "came out tangled" in str(api.refit_warnings(fitted)[0])
    api.add_garment(hero, fitted)
    api.wear(hero, [fitted])
    assert "TANGLED" in [fault.kind for fault in api.check(hero).faults]
    arrays.set_positions(hero.data, 1.01 * rest)
    assert (api.refit_warnings(fitted), faults.of(fitted, "DEEP")) == ([], "DEEP")


@pytest.mark.parametrize("seed", range(3))
def test_the_gradients_of_folds_are_those_of_their_angles(seed):
    corners, step = np.random.default_rng(seed).normal(size=(2, 20, 4, 3))
    change = (folds.angles(corners + 1e-7 * step) - folds.angles(corners)) / 1e-7
    assert change == pytest.approx((folds.gradients(corners) * step).sum((1, 2)), rel=1e-3, abs=1e-4)

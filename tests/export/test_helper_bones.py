"""Helper bones: the maths, and model files as other programs read them."""

import json

import bpy
import numpy as np
import pytest
from export.test_models import READERS, read, tree_of, y_up
from mathutils import Vector
from support import Scene, select, snapshot, stride

from digifit_addon import api
from digifit_addon.blender import arrays
from digifit_addon.engine import capsules, helper_bones
from digifit_addon.errors import DigiFitError
from digifit_addon.geometry import neighbours
from digifit_addon.geometry.mesh import length, unit

SEEDS = pytest.mark.parametrize("seed", range(3))


def tube(seed):
    """Points, and weights on five bones that blend into one another."""
    random = np.random.default_rng(seed)
    points = np.c_[0.2 * unit(random.normal(size=(400, 2))), random.uniform(0, 0.5, 400)]
    weights = np.exp(-((length(points[:, None] - points[:5]) / 0.12) ** 2))
    weights *= (weights >= np.sort(weights)[:, -3:-2]) & (weights > 0.05 * weights.max(1, keepdims=True))
    return points, weights / weights.sum(1, keepdims=True), np.clip(3 - 6 * points[:, 2], 0, 1)


@SEEDS
@pytest.mark.parametrize("up", [None, np.array([0, 0, 1.0])])
def test_helpers_at_rest_leave_the_artists_skinning_as_it_is(seed, up):
    points, weights, free = tube(seed)
    helpers = helper_bones.place(points, weights, free, 24, up)
    bound = helper_bones.bind(helpers, points, weights, free)
    family = np.r_[np.arange(5), helpers.parents]
    assert 0 < len(helpers.parents) <= 24 and np.count_nonzero(bound, axis=1).max() == 4 and bound.min() >= 0
    assert np.allclose(bound @ (family[:, None] == np.arange(5)), weights)
    lower = np.flatnonzero(helpers.above >= 0)
    assert (helpers.centres[lower, 2] < helpers.centres[helpers.above[lower], 2]).all()


@SEEDS
def test_a_fit_finds_moves_that_the_helpers_can_make(seed):
    points, weights, free = tube(seed)
    helpers = helper_bones.place(points, weights, free, 12)
    shares = helper_bones.bind(helpers, points, weights, free)[:, 5:]
    moves = shares @ np.random.default_rng(seed).normal(0, 0.03, (12, 3))
    changes = helper_bones.fit(points, shares, np.empty((0, 2), int), np.tile(np.eye(4), (12, 1, 1)), moves)
    assert length(helper_bones.skinned(points, shares, changes) - points - moves).max() < 0.002
    assert np.allclose(np.linalg.det(changes), 1)


def test_a_capsule_lies_on_a_limb_and_none_on_skin_without_weights():
    points = tube(0)[0] * (0.25, 0.25, 1)
    found = capsules.on_limbs(points, np.ones((len(points), 1)))
    assert found.radii == pytest.approx(0.05, abs=0.003) and np.abs(found.ends[..., :2]).max() < 0.015
    for bones in (0, 1):
        none = capsules.on_limbs(points, np.zeros((len(points), bones)))
        assert not len(none.bones) and not capsules.covers(none, points, np.zeros((len(points), bones)))


def test_slow_motion_needs_few_fits_and_a_jump_is_fitted_on_both_sides():
    path = np.r_[np.linspace(0, 0.1, 50), 1, 1.001, 1.002][:, None, None] * np.array([1, 0, 0])
    keys = helper_bones.key_frames(path)
    assert len(keys) < 12 and {0, 49, 50, 52} <= set(keys)


def striding(scene):
    """An action that the rig does not use. The rig is left in its pose of frame 3."""
    rig = scene["Rig"]
    for frame, angle in enumerate((0, 0.5, 0.9, 0.9), start=1):
        stride(scene, angle)
        for name in ("Thigh.L", "Thigh.R"):
            rig.pose.bones[name].keyframe_insert("rotation_euler", frame=frame)
    action, rig.animation_data.action = rig.animation_data.action, None
    action.name, action.use_fake_user = "Stride", True
    return action


def miss(scene, path, **options):
    """The mean squared distance from the preview's skirt to the file's, on frame 3."""
    report = api.export_applied(scene.body, path, actions=["Stride"], **options)
    (found,) = read(path, 3)["clips"].values()
    skirt = y_up([scene["Skirt"]])
    return (neighbours.several(skirt, np.array(found), 1)[1] ** 2).mean(), report


@pytest.mark.slow
@pytest.mark.parametrize("ending", READERS)
def test_a_clip_shows_the_push(skirted_file, tmp_path, ending):
    scene = Scene(skirted_file)
    striding(scene)
    if ending == "fbx":
        scene["Rig"].location.x, scene["Rig"].rotation_euler.z = 2, 1
    before, bones = snapshot(), scene["Rig"].data.bones.keys()
    plain, bare = miss(scene, tmp_path / f"plain.{ending}", helper_bones=0)
    keyed, report = miss(scene, tmp_path / f"keyed.{ending}", merge=ending == "fbx", influences=4)
    assert keyed < plain / 4
    assert (report.after.bones - bare.after.bones, report.after.influences) == (32, 4)
    assert snapshot() == before and scene["Rig"].data.bones.keys() == bones


@pytest.mark.long
@pytest.mark.slow
@pytest.mark.parametrize("ending", READERS[:1])
def test_a_skirt_with_bones_of_its_own_uses_those(skirted_file, tmp_path, ending):
    scene = Scene(skirted_file)
    rig, skirt = scene.all("Rig", "Skirt")
    rest, angles = arrays.positions(skirt.data), np.arange(8) * np.pi / 4
    select(rig)
    bpy.ops.object.mode_set(mode="EDIT")
    for number, angle in enumerate(angles):
        parent, way = rig.data.edit_bones["Hips"], Vector((np.cos(angle), np.sin(angle), 0))
        for name, top in ((f"Pleat {number}", 0.95), (f"Hem {number}", 0.8)):
            bone = rig.data.edit_bones.new(name)
            bone.head, bone.tail = (0.15 * way + Vector((0, 0, height)) for height in (top, top - 0.15))
            bone.parent, bone.use_connect, parent = parent, top < 0.9, bone
    bpy.ops.object.mode_set(mode="OBJECT")
    skirt.vertex_groups.clear()
    sides = np.maximum(unit(rest[:, :2]) @ [np.cos(angles), np.sin(angles)] - 0.71, 0)
    low = np.interp(rest[:, 2], (0.7, 0.9), (1, 0))
    for number, side in enumerate(sides.T):
        arrays.add_group(skirt, f"Pleat {number}", side * (1 - low))
        arrays.add_group(skirt, f"Hem {number}", side * low)
    api.bake(scene.body, [skirt], force=True)
    striding(scene)
    plain, _ = miss(scene, tmp_path / "plain.glb", helper_bones=0)
    keyed, report = miss(scene, tmp_path / "keyed.glb")
    assert keyed < plain / 2 and report.after.bones == report.before.bones


@pytest.mark.versions
def test_swing_makes_chains_with_ends_and_colliders_and_sliders_fold(skirted_file, tmp_path):
    scene = Scene(skirted_file)
    scene.morph(0.02)
    striding(scene)
    api.export_applied(scene.body, tmp_path / "a.glb", actions="Stride", helper_bones=16, swing=True, fold_sliders=True)
    tree = tree_of(tmp_path / "a.glb")
    parent = {tree["nodes"][n]["name"]: node["name"] for node in tree["nodes"] for n in node.get("children", ())}
    ends = [name for name in parent if name.endswith("_End")]
    assert len(ends) == 4 and sum("_Helper_" in name for name in parent) == 16
    assert all("_Helper_" in parent[parent[parent[end]]] for end in ends)
    assert {"Thigh.L", "Thigh.R"} <= {above for name, above in parent.items() if "_Collider_R" in name}
    assert not any("Heavier" in mesh.get("extras", {}).get("targetNames", ()) for mesh in tree["meshes"])


@pytest.mark.slow
def test_a_package_describes_its_helpers_and_keys_them(skirted_file, tmp_path):
    scene = Scene(skirted_file)
    striding(scene)
    manifest = api.export_wardrobe(scene.body, tmp_path / "pack", viewer=False, actions=["Stride"], helper_bones=12)
    entries = {entry["name"]: entry for entry in json.loads(manifest.read_bytes())["garments"]}
    assert "helpers" not in entries["Trousers"] and entries["Trousers"]["limbs"]["Thigh.L"][0] > 0.005
    tree = tree_of(manifest.with_name("wardrobe.glb"))
    (clip,) = tree["animations"]
    moving = (c for c in clip["channels"] if tree["accessors"][clip["samplers"][c["sampler"]]["input"]]["count"] > 2)
    keyed = {tree["nodes"][channel["target"]["node"]]["name"] for channel in moving}
    names = {bone["name"] for bone in entries["Skirt"]["helpers"]["bones"]}
    assert len(names) == 12 and len(names & keyed) > 6


def test_bad_options_are_refused(skirted_file, tmp_path):
    scene = Scene(skirted_file)
    action, before = bpy.data.actions.new("Nothing"), snapshot()
    with pytest.raises(DigiFitError, match='"Nothing" moves no bone of "Rig"'):
        api.export_applied(scene.body, tmp_path / "a.glb", actions=[action])
    with pytest.raises(DigiFitError, match="helper_bones must be a number from 0 to 32"):
        api.export_applied(scene.body, tmp_path / "a.glb", helper_bones=33)
    assert snapshot() == before and not any(tmp_path.iterdir())

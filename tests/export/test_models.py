"""Model files, judged by readers that are not Blender."""

import importlib.util
import json
import shutil
import struct
import sys
from pathlib import Path

import bpy
import numpy as np
import pytest
from mathutils import kdtree
from support import ROOT, Scene, duplicate, keep_only, needs_assets, new_object, points, run, snapshot

from digifit_addon import api
from digifit_addon.blender import addons, arrays, drivers, shape_keys, vertex_groups
from digifit_addon.geometry.mesh import area_vectors, length
from digifit_addon.wardrobe.read.rig import bone_weights

HERE, RUNTIME = Path(__file__).parent, ROOT / "tests" / "runtime"
needs_node = pytest.mark.skipif(not (shutil.which("node") and (RUNTIME / "node_modules").is_dir()), reason="needs npm")
needs_ufbx = pytest.mark.skipif(not importlib.util.find_spec("ufbx"), reason="needs ufbx")
READERS = [pytest.param("glb", marks=needs_node), pytest.param("fbx", marks=needs_ufbx)]


def read(path, frame):
    """Clips are sampled at this frame of an action that starts at 1."""
    if path.suffix == ".glb":
        assert json.loads(run(["node", RUNTIME / "validate.js", path]).stdout) == []
        return json.loads(run(["node", HERE / "read_glb.mjs", path, frame / 24]).stdout)
    return json.loads(run([sys.executable, HERE / "read_fbx.py", path, (frame - 1) / 24]).stdout)


def tree_of(path):
    data = path.read_bytes()
    return json.loads(data[20 : 20 + struct.unpack("<I", data[12:16])[0]])


def y_up(objects, metres=1.0):
    return np.concatenate([points(obj) for obj in objects])[:, [0, 2, 1]] * (metres, metres, -metres)


def furthest(found, wanted):
    tree = kdtree.KDTree(len(wanted))
    for index, point in enumerate(wanted):
        tree.insert(point, index)
    tree.balance()
    assert np.allclose(np.ptp(found, axis=0), np.ptp(wanted, axis=0), atol=0.002)
    return max(tree.find(point)[2] for point in found[::7])


def eyes_on(scene, bone="Head"):
    eyes = new_object("Eyes", arrays.new_mesh("Eye Mesh", np.eye(3) * 0.02 + (0, -0.1, 1.62), np.array([[0, 1, 2]])))
    rig = scene["Rig"]
    eyes.parent, eyes.parent_type, eyes.parent_bone = rig, "BONE", bone
    bpy.context.view_layer.update()
    eyes.matrix_world = rig.matrix_world
    return eyes


def key_at(key, values):
    for frame, key.value in values.items():
        key.keyframe_insert("value", frame=frame)


@pytest.mark.parametrize("ending", READERS)
@pytest.mark.parametrize(
    "merge", [pytest.param(True, marks=pytest.mark.versions), pytest.param(False, marks=pytest.mark.slow)]
)
def test_engines_agree_on_size_pose_names_and_animation(small, tmp_path, ending, merge):
    scene, rig, body = bpy.context.scene, small["Rig"], small.body
    bpy.data.objects.remove(small["Hat"])
    eyes_on(small)
    rig.scale, rig.rotation_euler.z, scene.unit_settings.scale_length = (100,) * 3, 0.5, 0.01
    for frame, rig.location.x in ((20, 90), (1, 30)):
        rig.keyframe_insert("location", frame=frame)
    rig.animation_data.action.name = "Walk"
    copied = rig.pose.bones["Forearm.L"].constraints.new("COPY_ROTATION")
    copied.target, copied.subtarget, copied.target_space, copied.owner_space = rig, "Forearm.R", "LOCAL", "LOCAL"
    unused = rig.animation_data.action.copy()
    unused.use_fake_user = True
    bulge = shape_keys.add(body, "Bulge", np.maximum(arrays.positions(body.data) - (9, 9, 1.6), 0))
    drivers.drive(bulge, "value", rig, "2 * turn", turn='pose.bones["Neck"].rotation_euler[0]')
    key_at(shape_keys.blocks(body)[1], {10: 1, 20: 1, 1: 0})
    body.data.shape_keys.animation_data.action.name = "Grow"
    scene.frame_set(1)
    api.bake(body)
    rig.pose.bones["Thigh.L"].rotation_euler.x = 1.0  # not keyed

    path, before = tmp_path / f"outfit.{ending}", snapshot()
    report = api.export_applied(body, path, merge=merge, influences=4)
    assert snapshot() == before
    assert (rig.pose.bones["Thigh.L"].rotation_euler.x, bpy.context.scene) == (1, scene)
    assert b"digifit" not in path.read_bytes().lower().replace(str(ROOT).lower().encode(), b"")
    found = read(path, 10)
    assert sorted(found["meshes"]) == (["Body"] if merge else ["Body", "Boots", "Eyes", "Vest"])
    assert {"Body", "Boots", "Vest"} <= set(found["materials"])
    assert sorted(found["keys"]) == ["Bulge", "Heavier"]
    assert sorted(found["clips"]) == sorted(report.animations) == ["Grow", "Walk"]

    copies = api.apply(body, influences=4)
    walk, grow = rig.animation_data, body.data.shape_keys.animation_data
    for copy in copies:  # as the originals' do
        if shape_keys.blocks(copy) and not drivers.find(copy.data.shape_keys, 'key_blocks["Heavier"].value'):
            shape_keys.tie(shape_keys.blocks(copy)[1], shape_keys.blocks(body)[1])
    scene.frame_set(1)
    assert furthest(found["rest"], y_up(copies, 0.01)) < 1e-3
    action, grow.action = grow.action, None
    scene.frame_set(10)
    assert furthest(found["clips"]["Walk"], y_up(copies, 0.01)) < 1e-3
    grow.action = action
    scene.frame_set(1)
    walk.action = None
    scene.frame_set(10)
    assert furthest(found["clips"]["Grow"], y_up(copies, 0.01)) < 1e-3


@pytest.mark.slow
@pytest.mark.parametrize("ending", READERS)
def test_masked_relative_and_muted_keys_move_as_in_blender(coarse, tmp_path, ending):
    bpy.data.batch_remove([obj for obj in bpy.data.objects if obj.name not in ("Body", "Hat")])
    body, rest = coarse.body, arrays.positions(coarse.body.data)
    arrays.add_group(body, "Left", (rest[:, 0] > 0) * 1.0)
    wide, muted = shape_keys.add(body, "Wide", rest * (0.2, 0, 0)), shape_keys.add(body, "Muted", rest)
    wide.relative_key, wide.vertex_group = shape_keys.blocks(body)[1], "Left"
    muted.value, muted.mute = 1, True
    key_at(wide, {10: 1, 20: 1, 1: 0.25})
    coarse.dress("Hat", resolution=128)
    api.export_applied(body, tmp_path / f"a.{ending}")
    found, shown = read(tmp_path / f"a.{ending}", 10), api.apply(body)
    assert sorted(found["keys"]) == ["Heavier", "Wide"]
    assert furthest(found["rest"], np.r_[y_up(shown), y_up([body])]) < 1e-3
    bpy.context.scene.frame_set(10)
    assert furthest(*found["clips"].values(), np.r_[y_up(shown), y_up([body])]) < 1e-3


def test_stashed_actions_are_exported_and_volumes_left_out(dressed, tmp_path):
    data = dressed["Rig"].animation_data
    data.action.name = "Stashed"
    track = data.nla_tracks.new()
    track.strips.new("Strip", 50, data.action)
    track.mute, data.action = True, None
    new_object("Smoke", bpy.data.volumes.new("Smoke")).parent = dressed.body
    api.wear(dressed.body, [])
    report = api.export_applied(dressed.body, tmp_path / "a.glb")
    tree = tree_of(tmp_path / "a.glb")
    assert [[item["name"] for item in tree[kind]] for kind in ("animations", "meshes")] == [["Stashed"], ["Body"]]
    assert '"Smoke" was left out' in str(*report.warnings)


@pytest.mark.slow
def test_keys_are_right_under_decimate(coarse, tmp_path):
    coarse["Vest"].modifiers.new("Decimate", "DECIMATE").ratio = 0.5
    coarse.dress("Vest", resolution=128)
    wanted = length(shape_keys.deltas(coarse["Vest"])["Heavier"]).max()
    report = api.export_applied(coarse.body, tmp_path / "a.glb")
    assert "Boots, Skirt, Sweater, T-Shirt, Trousers" in str(*report.warnings)  # never added, and piled on the body
    tree = tree_of(tmp_path / "a.glb")
    (target,) = next(mesh for mesh in tree["meshes"] if mesh["name"] == "Vest")["primitives"][0]["targets"]
    assert wanted / 2 < np.abs([tree["accessors"][target["POSITION"]][end] for end in ("min", "max")]).max() <= wanted


def test_what_rides_on_the_character_is_applied_once(dressed):
    eyes, hidden = eyes_on(dressed), eyes_on(dressed)
    hidden.hide_render = True
    lashes = duplicate(dressed["Standard"], "Lashes")
    lashes.location, lashes.hide_render = (0, 0, 0), False
    keep_only(lashes, lambda centre: 1.6 < centre.z < 1.63 and centre.y < -0.05)
    tie = lashes.modifiers.new("Tie", "SURFACE_DEFORM")
    tie.target = dressed.body
    api.wear(dressed.body, [])
    for _ in range(2):
        _, eyes_copy, lashes_copy = api.apply(dressed.body)
    bpy.context.scene.frame_set(10)
    assert np.allclose(points(eyes_copy), points(eyes))
    assert (lashes_copy.modifiers.keys(), "Head" in lashes_copy.vertex_groups) == (["Armature"], True)


@pytest.mark.slow
def test_a_stale_bake_is_done_again_first(dressed):
    api.wear(dressed.body, dressed.all("Hat"))
    dressed["Hat"].location.z = 0.01
    api.apply(dressed.body)
    assert api.status(dressed.body).states["Hat"] == "BAKED"


@needs_assets
@pytest.mark.slow
def test_a_real_outfit_comes_back_as_one_clean_mesh(real_file, tmp_path):
    scene = Scene(real_file)
    api.wear(scene.body, scene.all("Jeans", "Sweater"))
    most = max(
        np.bincount(bone_weights(obj, scene["Rig"]).vertex).max() for obj in scene.all("Body", "Jeans", "Sweater")
    )
    assert most > 4
    reports = [
        api.export_applied(scene.body, tmp_path / f"a.{end}", merge=True, influences=4) for end in ("glb", "fbx")
    ]
    for report, ending, module in zip(reports, ("glb", "fbx"), ("gltf", "fbx"), strict=True):
        bpy.ops.wm.read_homefile(use_empty=True)
        addons.enable("io_scene_gltf2" if ending == "glb" else "io_scene_fbx")
        getattr(bpy.ops.import_scene, module)(filepath=str(tmp_path / f"a.{ending}"))
        (mesh,) = [obj for obj in bpy.data.objects if obj.type == "MESH" and obj.modifiers]
        weights, triangles = vertex_groups.read(mesh), arrays.triangles(mesh.data)
        assert (report.before.influences, np.bincount(weights.vertex).max()) == (most, 4)
        assert np.allclose(weights.totals(), 1, atol=1e-3)
        assert length(area_vectors(points(mesh), triangles)).min() > 1e-9
        assert report.after == (1, len(triangles), len(mesh.data.materials), 53, 4)
        assert list(shape_keys.deltas(mesh)) == ["Heavier"]
        assert mesh.parent.animation_data.action.frame_range[1] >= 30


def test_a_garment_that_does_not_render_is_not_exported_and_cuts_nothing(small, tmp_path):
    bpy.context.scene.collection.children.link(closet := bpy.data.collections.new("Closet"))
    small["Vest"].users_collection[0].objects.unlink(small["Vest"])
    closet.objects.link(small["Vest"])
    closet.hide_render = True
    small["Boots"].hide_set(True)  # it still renders
    copies = api.apply(small.body)
    assert [copy.name for copy in copies] == ["Body Applied", "Boots Applied"]
    heights, whole = (arrays.positions(obj.data)[:, 2] for obj in (copies[0], small.body))
    assert (np.count_nonzero(heights > 1), heights.min() > 0.1) == (np.count_nonzero(whole > 1), True)
    manifest = json.loads(api.export_wardrobe(small.body, tmp_path, viewer=False).read_bytes())
    assert [entry["name"] for entry in manifest["garments"] if entry["worn"]] == ["Boots"]

"""Loose cloth in poses, and close layers under shape keys."""

import json

import bpy
import numpy as np
import pytest
from mathutils import Matrix, Quaternion
from support import (
    ASSETS,
    ROOT,
    Scene,
    blender_script,
    clip_values,
    duplicate,
    editing,
    hang_from_hips,
    keep_only,
    moves,
    muted,
    needs_assets,
    points,
    pushes,
    snapshot,
    stride,
)

from digifit_addon import api, services
from digifit_addon.blender import arrays, shape_keys
from digifit_addon.engine.bake import fields
from digifit_addon.geometry.mesh import length
from digifit_addon.preview.nodes.layer import KEEP_GROUP, PUSH
from digifit_addon.store import state


@pytest.fixture
def skirted(skirted_file, quick_checks):
    return Scene(skirted_file)


def wrong(scene):
    return api.check(scene.body).wrong


def helpers():
    return {obj.name for obj in bpy.data.objects if state.HELPER in obj}


def test_a_thigh_stays_under_the_skirt(skirted):
    stride(skirted)
    pushed = wrong(skirted)
    api.configure(skirted.body, push=False)
    assert not pushes(skirted["Skirt"]).any()
    assert pushed < wrong(skirted) / 5


def test_skin_is_kept_further_under_a_hem_that_can_ride_up(skirted, monkeypatch):
    def lowest_hidden():
        with muted(skirted.body, "DigiFit Cull"):
            return points(skirted.body)[clip_values(skirted.body) > 0, 2].min()

    kept = lowest_hidden()
    monkeypatch.setattr(fields, "RIDE_UP", 0)
    api.bake(skirted.body, [skirted["Skirt"]], force=True)
    assert kept > lowest_hidden() + 0.01


def test_the_skirt_clears_the_layers_beneath(skirted):
    stride(skirted)
    bare = length(pushes(skirted["Skirt"])).sum()
    api.wear(skirted.body, skirted.all("Trousers", "Skirt"))
    assert length(pushes(skirted["Skirt"])).sum() > 1.05 * bare


def test_only_loose_garments_have_it_and_it_does_nothing_at_rest(baked):
    pushed = [garment.name for garment in api.garments(baked.body) if PUSH in garment.modifiers]
    assert pushed == ["Trousers", "Skirt"]  # those are baggy
    for outfit in (["Skirt"], ["Trousers", "Skirt"], ["Skirt", "Sweater"]):
        api.wear(baked.body, baked.all(*outfit))
        assert np.abs(pushes(baked["Skirt"])).max() < 1e-5


def test_a_pose_looks_the_same_however_it_is_reached_and_nothing_jumps(skirted):
    def at(angle):
        stride(skirted, angle)
        return points(skirted["Skirt"])

    angles = np.linspace(0, 1.2, 61)
    path = np.array([at(angle) for angle in angles])
    for place in np.random.default_rng(0).permutation(len(angles))[:10]:
        assert np.array_equal(at(angles[place]), path[place])
    knee_travel = 0.45 * angles[1]
    assert length(np.diff(path, axis=0)).max() < 2 * knee_travel


def test_each_switch(skirted):
    stride(skirted)
    body, skirt = skirted.body, skirted["Skirt"]
    pushed, made = points(skirt), helpers()
    api.configure_garment(body, skirt, push=False)
    api.bake(body, [skirt], force=True)
    plain = points(skirt)
    assert PUSH not in skirt.modifiers and len(helpers()) < len(made) and np.abs(plain - pushed).max() > 0.01
    api.configure_garment(body, skirt, push=True)
    assert np.allclose(points(skirt), pushed, atol=1e-5)

    api.stored(body).outfit.digifit_outfit.push_in_viewport = False
    assert np.array_equal(points(skirt), plain) and skirt.modifiers[PUSH].show_render
    api.stored(body).outfit.digifit_outfit.push_in_viewport = True
    api.wear(body, [skirt], shrink=False)
    assert np.array_equal(points(skirt), plain)
    api.wear(body, [skirt])
    arrays.add_group(skirt, KEEP_GROUP, np.ones(len(plain)))
    skirt.data.update()
    assert np.allclose(points(skirt), plain, atol=1e-6)


def test_simulated_and_edited_cloth_is_left_alone(skirted):
    stride(skirted)
    skirt = skirted["Skirt"]
    cloth = skirt.modifiers.new("Cloth", "CLOTH")
    bpy.context.view_layer.update()
    assert PUSH not in skirt.modifiers
    skirt.modifiers.remove(cloth)
    services.tidy()
    assert pushes(skirt).any()
    with editing(skirted.body) as mesh:
        mesh.verts.new((0, 0, 0))
    assert not pushes(skirt).any()


def test_a_duplicated_character_is_pushed_by_its_own_legs(skirted):
    stride(skirted)
    expected = pushes(skirted["Skirt"])
    rig, body, skirt = (duplicate(skirted[name], f"Other {name}") for name in ("Rig", "Body", "Skirt"))
    rig.location.x = 2
    for obj in (body, skirt):
        obj.parent = obj.modifiers["Armature"].object = rig
    services.tidy()
    stride(skirted, 0)
    assert np.allclose(pushes(skirt), expected, atol=1e-3)


@pytest.mark.slow
def test_it_works_without_the_add_on_and_leaves_nothing_when_removed(plain, tmp_path):
    before = snapshot()
    plain.dress("T-Shirt", "Skirt", resolution=256)
    bpy.context.scene.frame_set(10)
    expected = points(plain["Skirt"])
    assert pushes(plain["Skirt"]).any()
    bpy.context.scene.frame_set(1)
    blender_script(
        f"import bpy, numpy\nbpy.ops.wm.open_mainfile(filepath={str(plain.save(tmp_path / 'a.blend'))!r})\n"
        "bpy.context.scene.frame_set(10)\n"
        "mesh = bpy.data.objects['Skirt'].evaluated_get(bpy.context.evaluated_depsgraph_get()).data\n"
        f"numpy.save({str(tmp_path / 'a.npy')!r}, [vertex.co for vertex in mesh.vertices])"
    )
    assert np.allclose(np.load(tmp_path / "a.npy"), expected, atol=1e-6)
    api.remove(plain.body)
    assert snapshot() == before


@pytest.mark.long
@pytest.mark.slow
@pytest.mark.parametrize("how", ["mirror", "centimetres", "negative", "parts"])
def test_characters_as_artists_make_them(plain, how):
    rig, skirt = plain.all("Rig", "Skirt")
    rig.animation_data_clear()
    hang_from_hips(skirt)
    if how == "mirror":
        with editing(skirt) as mesh:
            for vertex in [vertex for vertex in mesh.verts if vertex.co.x < -1e-4]:
                mesh.verts.remove(vertex)
        skirt.modifiers.new("Mirror", "MIRROR").merge_threshold = 0.02
        skirt.modifiers.move(1, 0)
        skirt.modifiers.new("Subdivision", "SUBSURF")
    elif how == "parts":
        legs = duplicate(plain.body, "Legs")
        keep_only(legs, lambda point: point.z < 0.8)
        keep_only(plain.body, lambda point: point.z > 0.77)
        api.add_body_parts(plain.body, [legs])
    else:
        scale = (0.01, 0.01, 0.01) if how == "centimetres" else (-1, 2, 1)
        skirt.data.transform(Matrix.Diagonal((*scale, 1)).inverted(), shape_keys=True)
        skirt.scale, rig.location, rig.rotation_euler.z = scale, (3, 1, 0), 2
    plain.dress("Skirt", resolution=256)
    assert np.abs(pushes(skirt)).max() < 1e-4
    stride(plain)
    pushed = wrong(plain)
    api.configure(plain.body, push=False)
    assert pushed < wrong(plain) / 3


def test_an_older_file_is_not_pushed_until_its_next_bake():
    scene = Scene(ROOT / "tests" / "data" / "format-1-loose.blend")
    assert PUSH not in scene["Skirt"].modifiers
    assert api.bake(scene.body).unchanged == ["Skirt"]
    assert np.abs(pushes(scene["Skirt"])).max() < 1e-5
    bpy.context.scene.frame_set(10)
    assert np.abs(pushes(scene["Skirt"])).max() > 0.001


def test_a_key_that_lifts_an_inner_garment_does_not_bring_it_through(plain):
    shirt = plain["T-Shirt"]
    key = shape_keys.blocks(shirt)[1]
    arrays.put(key.points, "co", shape_keys.points(key) + 0.02 * arrays.get(shirt.data.vertex_normals, "vector", 3))
    plain.dress("T-Shirt", "Vest", resolution=256)
    at_rest = moves(shirt)
    plain.morph(1)
    taken_back = length(moves(shirt) - at_rest)
    assert taken_back.max() == pytest.approx(0.02, abs=0.005) and taken_back.min() == 0  # the sleeves stay lifted
    assert wrong(plain) < 2000
    api.wear(plain.body, [shirt])
    assert not moves(shirt).any()


@pytest.mark.long
@needs_assets
@pytest.mark.slow
def test_a_real_coat_moves_smoothly_from_a_walk_to_a_crouch():
    scene = Scene(ASSETS / "wardrobe.blend")
    scene["Rig"].animation_data_clear()
    scene.dress("LoosePants", "Coat")
    poses = json.loads((ASSETS / "poses.json").read_text())["wardrobe"]
    for start, end in (("walk", "walk, passing"), ("jog", "sprint"), ("idle", "crouch")):
        plain, pushed = [], []
        for share in np.linspace(0, 1, 40):
            for name, turn in poses[start].items():
                bone = scene["Rig"].pose.bones[name]
                bone.rotation_mode = "QUATERNION"
                bone.rotation_quaternion = Quaternion(turn).slerp(Quaternion(poses[end][name]), share)
            pushed.append(points(scene["Coat"]))
            with muted(scene["Coat"], PUSH):
                plain.append(points(scene["Coat"]))
        steps = [length(np.diff(path, axis=0)).max() for path in (plain, pushed)]
        assert steps[1] < steps[0] + 0.03, (start, end)

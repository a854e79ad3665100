"""Garments fitted to another body."""

import pickle

import bmesh
import bpy
import numpy as np
import pytest
from mathutils import Matrix
from other_bodies import PLACE, heights, other, truth
from support import Scene, describe, duplicate, editing, keep_only, own_rig, points, select, snapshot

from digifit_addon import api, services
from digifit_addon.blender import arrays, shape_keys, vertex_groups
from digifit_addon.geometry.mesh import dot, length, vertex_normals


@pytest.fixture(scope="module")
def pair_file(plain_file):
    scene = Scene(plain_file)
    api.match_bodies(scene.body, other(scene))
    return scene.save(plain_file.with_name("pair.blend"))


@pytest.fixture
def pair(pair_file, quick_checks):
    """The mannequin with its clothes, and another body."""
    return Scene(pair_file)


def fit(scene, name):
    return api.fit_garment(scene[name], scene.body, scene["Other"])


def gap(scene, name, fitted):
    made = heights(scene[name], scene.body)
    return np.abs(heights(fitted, scene["Other"]) - made)[made < 0.02].mean()


def bend(scene, bone, angle=0.6):
    scene["Other Rig"].pose.bones[f"Joint {list(scene['Rig'].data.bones.keys()).index(bone)}"].rotation_euler.x = angle


@pytest.mark.versions
def test_a_fitted_garment_sits_moves_and_morphs_with_the_body(pair):
    source, body = describe(pair["Sweater"]), pair["Other"]
    fitted = fit(pair, "Sweater")
    del pair["Sweater"]["digifit_id"]
    assert describe(pair["Sweater"]) == source
    assert (fitted.name, fitted.parent) == ("Sweater on Other", pair["Other Rig"])
    assert all(describe(fitted)[part] == source[part] for part in ("corners", "uv", "materials"))
    assert gap(pair, "Sweater", fitted) < 0.0008
    assert length(points(fitted) - truth(points(pair["Sweater"]))).mean() < 0.02
    assert vertex_groups.read(fitted).totals() == pytest.approx(1, abs=0.01)
    assert set(fitted.vertex_groups.keys()) <= set(body.vertex_groups.keys())
    rest = points(fitted)
    pair.morph(1)
    assert np.allclose(points(fitted), rest, atol=1e-6)
    pair.morph(0)
    body.data.shape_keys.key_blocks["Heavier"].value = 1
    bend(pair, "Arm.L")
    assert length(points(fitted) - rest).max() > 0.1
    assert gap(pair, "Sweater", fitted) < 0.002


@pytest.mark.slow
def test_pose_and_shape_keys_at_the_time_of_the_fit_make_no_difference(pair):
    expected = points(fit(pair, "Vest"))
    bpy.context.scene.frame_set(10)
    bend(pair, "Chest")
    pair["Vest"].hide_viewport = True
    fitted = fit(pair, "Vest")
    bend(pair, "Chest", 0)
    assert np.allclose(points(fitted), expected, atol=1e-5)


def test_own_keys_and_custom_normals_turn_with_the_cloth(pair):
    sweater = pair["Sweater"]
    normals = vertex_normals(points(sweater), arrays.triangles(sweater.data))
    shape_keys.add(sweater, "Puffed", 0.01 * normals)
    leaning = normals + np.cross(normals, (0, 1, 0))
    sweater.data.normals_split_custom_set_from_vertices((leaning / length(leaning)[:, None]).tolist())
    fitted = fit(pair, "Sweater")

    def leans(obj):
        plain = vertex_normals(arrays.positions(obj.data), arrays.triangles(obj.data))[arrays.corner_vertices(obj.data)]
        return dot(arrays.get(obj.data.corner_normals, "vector", 3), plain)

    assert np.abs(leans(fitted) - leans(sweater)).mean() < 0.02
    before = heights(fitted, pair["Other"])
    fitted.data.shape_keys.key_blocks["Puffed"].value = 1
    assert np.median(heights(fitted, pair["Other"]) - before) == pytest.approx(0.01, abs=0.002)


def test_a_button_keeps_its_shape_and_soles_stay_flat(pair):
    boots = pair["Boots"]
    boots.shape_key_clear()
    rest = points(boots)
    arrays.set_positions(boots.data, np.maximum(rest, (-9, -9, 0.012)))
    with editing(boots) as mesh:
        bmesh.ops.create_cube(mesh, size=0.02, matrix=Matrix.Translation((0.14, -0.05, 0.3)))
    after, before = points(fit(pair, "Boots")), points(boots)
    assert length(after[-8:, None] - after[-8:]) == pytest.approx(length(before[-8:, None] - before[-8:]), abs=1e-5)
    assert np.ptp(after[:-8][rest[:, 2] < 0.012, 2]) < 2e-4


@pytest.mark.parametrize("made_on", ["Body", None])
def test_a_skirt_brings_its_own_bones(pair, made_on):
    skirt = pair["Skirt"]
    own = own_rig(skirt, {"Flap": "Hips"})
    select(own)
    bpy.ops.object.mode_set(mode="EDIT")
    own.data.edit_bones["Flap"].head, own.data.edit_bones["Flap"].tail = (0, -0.14, 0.85), (0, -0.17, 0.66)
    bpy.ops.object.mode_set(mode="OBJECT")
    front = length(points(skirt) - (0, -0.16, 0.7)) < 0.08
    arrays.add_group(skirt, "Flap", front * 1.0)
    for _ in range(2):
        fitted = api.refit_garment(skirt, made_on and pair[made_on], pair["Other"])
    bones = pair["Other Rig"].data.bones
    assert (len(bones), bones["Flap"].parent.name) == (len(own.data.bones), "Joint 0")
    assert length(points(fitted)[front] - np.array(PLACE @ bones["Flap"].tail_local)).min() < 0.04
    assert np.allclose(arrays.group(fitted, "Flap"), front * 0.5, atol=0.01)
    assert vertex_groups.read(fitted).totals() == pytest.approx(1, abs=0.01)


@pytest.mark.slow
def test_a_mirrored_garment_from_a_wardrobe_goes_whole_onto_a_body_with_no_rig(pair):
    vest, body = pair["Vest"], pair["Other"]
    keep_only(vest, lambda centre: centre.x > 0)
    vest.modifiers.new("Mirror", "MIRROR")
    vest.modifiers.move(1, 0)
    pair.dress("Vest", resolution=128)
    body.modifiers.clear()
    fitted = fit(pair, "Vest")
    assert (list(fitted.modifiers), fitted.parent, services.is_layer(fitted)) == ([], body, False)
    assert describe(fitted)["attributes"] == [name for name in describe(vest)["attributes"] if "digifit" not in name]
    assert len(fitted.data.polygons) == 2 * len(vest.data.polygons)
    assert heights(fitted, body).mean() == pytest.approx(0.013, abs=0.004)


def test_a_character_with_a_mirror_modifier_gives_both_halves_weights_and_keys(plain):
    half = duplicate(plain.body, "Half")
    keep_only(half, lambda centre: centre.x > 0)
    half.modifiers.new("Mirror", "MIRROR")
    half.modifiers.move(1, 0)
    plain["T-Shirt"].shape_key_clear()
    fitted = api.fit_garment(plain["T-Shirt"], None, half)
    whole = api.fit_garment(plain["T-Shirt"], None, plain.body)
    for key in (obj.data.shape_keys.key_blocks["Heavier"] for obj in (half, plain.body)):
        key.value = 1
    plain["Rig"].animation_data_clear()
    plain["Rig"].pose.bones["Arm.R"].rotation_euler.x = 1
    assert np.percentile(length(points(fitted) - points(whole)), 99) < 0.01


@pytest.mark.parametrize(
    "names", ["other", pytest.param("same", marks=pytest.mark.slow), pytest.param("none", marks=pytest.mark.slow)]
)
def test_an_outfit_with_only_its_armature_is_posed_and_eased_out_in_order(pair, names):
    shirt, vest, body = pair.all("T-Shirt", "Vest", "Other")
    own = own_rig(shirt)
    vest.parent = vest.modifiers["Armature"].object = own
    shape_keys.displace(vest, 0.006 * vertex_normals(points(vest), arrays.triangles(vest.data)))
    if names == "same":
        for bone, name in zip(list(pair["Other Rig"].data.bones), own.data.bones.keys(), strict=True):
            bone.name = name
    elif names == "none":
        body.modifiers.clear()
    inner, outer = (api.fit_garment(garment, None, body) for garment in (shirt, vest))
    assert length(points(inner) - truth(points(shirt))).mean() < 0.035
    assert (heights(inner, body) > 0).mean() > 0.97
    assert (heights(outer, inner) > 0).mean() > 0.95


def test_fitting_again_replaces_the_fit_whatever_was_renamed(pair):
    picks = bpy.context.scene.digifit
    picks.body, picks.made_on = pair["Other"], pair.body
    select(pair["Hat"], pair["Vest"], pair.body)
    bpy.ops.digifit.fit_garment()
    hat = pair["Hat on Other"]
    api.configure_garment(picks.body, hat, gap=0.002)
    api.wear(picks.body, [hat])
    pair["Hat"].name, pair["Other"].name, hat.name = "Cap", "Hero", "Best Hat"
    count = len(bpy.data.objects), len(bpy.data.meshes)
    for chosen in ("Cap", "Best Hat"):
        select(pair[chosen])
        bpy.ops.digifit.fit_garment()
        assert (len(bpy.data.objects), len(bpy.data.meshes)) == count
        assert [(obj.name, obj.digifit.gap_mm) for obj in api.worn(picks.body)] == [("Best Hat", 2)]


@pytest.mark.slow
def test_deep_cloth_in_a_wardrobe_gives_its_place_to_its_fit(plain):
    vest = plain["Vest"]
    shape_keys.displace(vest, points(vest) * (-0.25, -0.4, 0))
    plain.dress("Boots", "Vest", resolution=128)
    bpy.context.scene.digifit.body = plain.body
    bpy.ops.digifit.fit_garment(garment="Vest")
    assert api.worn(plain.body) == plain.all("Boots", "Vest on Body")
    assert vest.hide_render
    api.wear(plain.body, [plain["Vest on Body"]], shrink=False, clip=False)
    assert (heights(plain["Vest on Body"], plain.body) > 0).mean() > 0.9


@pytest.mark.slow
def test_a_cut_that_was_worked_out_elsewhere_gives_the_same_fit(pair):
    hat, before = pair["Hat"], snapshot()
    cuts = pickle.loads(pickle.dumps(api.garment_cuts([hat], pair.body, pair["Other"])))
    assert snapshot() == before
    (fitted,) = api.drain(api.refit_steps([hat], pair.body, pair["Other"], {hat: cuts[0]}))
    assert np.array_equal(points(fitted), points(fit(pair, "Hat")))


def test_a_refused_or_cancelled_fit_changes_nothing(pair):
    pair["Hat"].location.x = 9
    pair.hair()
    before = snapshot()
    steps = api.refit_steps(pair.all("Vest", "Boots"), pair.body, pair["Other"])
    assert [next(steps).subject for _ in range(2)] == ["Vest", "Boots"]
    steps.close()
    for garments, body, cause in (
        (["Vest", "Hat"], "Other", '"Hat" does not sit on "Body"'),
        (["Body"], "Other", "both the garment and a body"),
        (["Bob on Body"], "Other", "is fitted hair"),
        (["Vest"], "Rig", "not a mesh"),
    ):
        with pytest.raises(api.DigiFitError, match=cause):
            api.drain(api.refit_steps(pair.all(*garments), pair.body, pair[body]))
    assert snapshot() == before

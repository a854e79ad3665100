import json

import bmesh
import bpy
import numpy as np
import pytest
from mathutils import Matrix
from mathutils.bvhtree import BVHTree
from support import (
    ASSETS,
    Scene,
    clip_values,
    describe,
    duplicate,
    editing,
    evaluated,
    keep_only,
    moves,
    needs_assets,
    new_object,
    points,
    select,
)

from digifit_addon import api, services
from digifit_addon.blender import arrays, compat, shape_keys
from digifit_addon.demo import scene as demo
from digifit_addon.demo import shapes, wardrobe
from digifit_addon.geometry import neighbours
from digifit_addon.geometry.mesh import edges_of, length, transform
from digifit_addon.wardrobe.hair import hairline

MODES = ["CONFORM", "OFFSET", "SCALP"]
HAIRS = ("Bob", "Ponytail", "Short", "Long")


def clearance(places, head):
    tree = BVHTree.FromPolygons(points(head).tolist(), arrays.triangles(evaluated(head).data).tolist())
    found = zip(places, map(tree.find_nearest, places.tolist()), strict=True)
    return np.array([distance * np.sign(np.dot(p - foot, normal)) for p, (foot, normal, _, distance) in found])


def gap(source, standard, fitted, head, scale=1):
    """Mean change in the roots' distance to the head."""
    authored = clearance(points(source), standard)
    roots = authored < 0.02
    return np.abs(clearance(points(fitted)[roots], head) / scale - authored[roots]).mean()


def head_key(scene, change, name="Head"):
    rest = arrays.positions(scene.body.data)
    return shape_keys.add(scene.body, name, change(rest) * np.clip((rest[:, 2:] - 1.48) / 0.06, 0, 1))


@pytest.mark.versions
def test_conform_follows_the_scalp_and_leaves_the_source_alone(plain):
    source = describe(plain["Bob"])
    fitted = plain.hair()
    assert gap(plain["Bob"], plain["Standard"], fitted, plain.body) < 0.0015
    key = head_key(plain, lambda p: np.c_[0.2 * p[:, 0], 0.01 * np.sin(25 * p[:, 2]), 0 * p[:, 0] + 0.02])
    before, key.value = points(fitted), 1
    assert length(points(fitted) - before).mean() > 0.015
    assert gap(plain["Bob"], plain["Standard"], fitted, plain.body) < 0.003
    del plain["Bob"]["digifit_id"]
    assert describe(plain["Bob"]) == source


@pytest.mark.parametrize("change", [-0.03, 0.02])
def test_offset_is_signed_exposed_and_live(plain, change):
    key = head_key(plain, lambda p: np.array([0, 0.01, change]) + 0 * p)
    key.value = 1
    fitted = plain.hair("OFFSET")
    rise = (points(plain.body) - points(plain["Standard"]))[plain.hairline, 2].mean()
    assert np.sign(rise) == np.sign(change)
    source = arrays.positions(plain["Bob"].data)
    assert np.allclose(points(fitted) - source, (0, 0, rise), atol=1e-5)
    assert compat.get_input(fitted.modifiers[0], "Offset") == pytest.approx(rise, abs=1e-5)
    key.value = 0
    assert np.allclose(points(fitted) - source, (0, 0, rise - change), atol=1e-5)
    compat.set_inputs(fitted.modifiers[0], {"Offset": rise + 0.01})
    assert (points(fitted) - source)[source[:, 2].argmax(), 2] == pytest.approx(rise - change + 0.01, abs=1e-3)


@pytest.mark.long
@pytest.mark.parametrize("applied", [False, True])
@pytest.mark.parametrize("mode", MODES)
@pytest.mark.slow
def test_a_turned_and_scaled_character(plain, mode, applied):
    fitted = plain.hair(mode)
    expected = points(fitted)
    api.remove_hair(fitted)
    matrix = (
        Matrix.Translation((3, -2, 1))
        @ Matrix.Rotation(2.0, 4, "Z")
        @ Matrix.Rotation(0.4, 4, "X")
        @ Matrix.Scale(1.7, 4)
    )
    if applied:
        plain.body.data.transform(matrix, shape_keys=True)
    else:
        plain["Rig"].matrix_basis = matrix
    error = length(points(plain.hair(mode)) - transform(np.array(matrix), expected)).max()
    assert error < (0.02 if applied and mode != "CONFORM" else 1e-4)


def test_scalp_takes_the_standards_shape_with_a_smooth_seam(plain):
    head_key(plain, lambda p: np.maximum(p[:, 1:2], 0) * np.array([0, 0.35, 0])).value = 1
    before, keys = points(plain.body), len(shape_keys.blocks(plain.body))
    unfitted = gap(plain["Bob"], plain["Standard"], plain.hair("OFFSET"), plain.body)
    fitted = plain.hair("SCALP")
    assert gap(plain["Bob"], plain["Standard"], fitted, plain.body) < 0.4 * unfitted
    delta = points(plain.body) - before
    assert length(delta).max() > 0.02
    assert not delta[(before[:, 1] < -0.05) & (before[:, 2] < 1.685)].any()
    assert not delta[plain.hairline].any()
    assert not delta[before[:, 2] < 1.48].any()
    a, b = edges_of(arrays.triangles(plain.body.data))[0].T
    assert (length(delta[a] - delta[b]) / np.maximum(length(before[a] - before[b]), 0.01)).max() < 0.8
    again = plain.hair("SCALP")
    assert np.allclose(points(plain.body), before + delta, atol=3e-4)
    for hair in (fitted, again):
        api.remove_hair(hair)
    assert len(shape_keys.blocks(plain.body)) == keys


@pytest.mark.parametrize("rigged", [False, True])
@pytest.mark.parametrize("mode", MODES)
def test_posing_moves_the_hair_exactly_once(plain, mode, rigged):
    rig = plain["Rig"]
    if rigged:
        arrays.add_group(plain["Bob"], "Head", np.ones(len(plain["Bob"].data.vertices)))
        plain["Bob"].modifiers.new("Armature", "ARMATURE").object = duplicate(rig, "Other Rig")
    fitted = plain.hair(mode)
    rest = points(fitted)
    bpy.context.scene.frame_set(10)
    turn = np.array(rig.pose.bones["Head"].matrix @ rig.data.bones["Head"].matrix_local.inverted())
    assert length(points(fitted) - rest).mean() > 0.04
    assert length(points(fitted) - transform(turn, rest)).mean() < 0.001


def test_one_hair_on_many_characters(plain):
    first, other = plain.hair(), duplicate(plain.body, "Other")
    other.location.x = -2
    second = api.fit_hair(plain["Bob"], plain["Standard"], other)
    assert np.allclose(points(second), points(first) - (2, 0, 0), atol=1e-5)
    name, replaced = second.name, api.refit_hair(plain["Bob"], plain["Standard"], other, "OFFSET")
    assert (list(other.children_recursive).count(replaced), replaced.name) == (1, name)
    assert len([obj for obj in bpy.data.objects if "Binding" in obj.name]) == 2


def test_hair_duplicated_with_its_character_follows_the_copy(plain):
    fitted = plain.hair()
    select(plain.body, plain["Rig"], fitted)
    bpy.ops.object.duplicate()
    plain["Rig.001"].location.x = 2
    assert np.allclose(points(plain["Bob on Body.001"]), points(fitted) + np.array([2, 0, 0]), atol=1e-5)


def long_curves():
    angles, curves = np.linspace(0.7, np.pi - 0.7, 30), bpy.data.hair_curves.new("Strands")
    radius = np.interp(np.arange(20), (0, 4, 19), (0.02, 0.105, 0.19))
    height = np.interp(np.arange(20), (0, 4, 19), (1.745, 1.67, 1.15))
    curves.add_curves([20] * len(angles))
    strands = np.stack(
        [np.outer(np.cos(angles), radius) * 0.9, np.outer(np.sin(angles), radius) + 0.02, np.tile(height, (30, 1))], -1
    )
    arrays.put(curves.attributes["position"].data, "vector", strands)
    obj = new_object("Strands", curves)
    obj.location = demo.STANDARD_PLACE
    return obj


@pytest.mark.versions
def test_long_curves_stay_smooth_when_an_arm_is_raised(plain):
    long_curves()
    fitted = plain.hair(source="Strands")
    rest = points(fitted)
    assert fitted.type == "CURVES"
    assert np.abs(rest[:, 0]).max() < 0.25
    plain["Rig"].animation_data_clear()
    plain["Rig"].pose.bones["Arm.L"].rotation_euler = 0, 0, 1.2
    plain["Rig"].pose.bones["Head"].rotation_euler.y = 0.4
    stretch = [length(np.diff(p.reshape(30, 20, 3), axis=1)) for p in (points(fitted), rest)]
    assert length(points(fitted) - rest).max() > 0.02
    assert np.abs(stretch[0] / stretch[1] - 1).max() < 0.5


@pytest.mark.parametrize("source", ["Bob", "Strands"])
def test_a_hat_tucks_in_fitted_hair_and_its_ends_hang_free(plain, source):
    long_curves()
    fitted = plain.hair(source=source)
    api.add_garment(plain.body, fitted, covers=False)
    plain.dress("Hat", resolution=256)
    api.wear(plain.body, [fitted])
    assert (clip_values(plain.body) < 0).all()
    height = points(fitted)[:, 2]
    api.wear(plain.body, [fitted, plain["Hat"]])
    tucked = length(moves(fitted))
    assert tucked[height > 1.7].max() > 0.005
    assert not tucked[height < 1.58].any()
    assert api.check(plain.body).wrong < 400
    bpy.context.scene.frame_set(10)
    assert np.allclose(length(moves(fitted)), tucked, atol=0.001)


def another(scene, bust=False):
    places, quads = shapes.surface(wardrobe.BODY, *wardrobe.BOUNDS, 0.017)
    other = new_object("Other", arrays.new_mesh("Other", places, quads))
    other.location, other.rotation_euler.z, other.scale = (-2, 1, 0), 1.9, (1.3,) * 3
    if bust:
        keep_only(other, lambda centre: centre.z > 1.46)
    api.mark_hairline(scene["Standard"], scene.hairline)
    return other


def unplaced(fitted):
    return transform(np.linalg.inv(np.array(evaluated(fitted.parent).matrix_world)), points(fitted))


@pytest.mark.long
@pytest.mark.parametrize(("marked", "bust"), [(False, False), (True, False), (True, True)])
@pytest.mark.slow
def test_another_topology(plain, marked, bust):
    other = another(plain, bust)
    if marked:
        api.mark_hairline(other, wardrobe.hairline(arrays.positions(other.data)))
    expected = points(plain.hair())
    for mode in MODES:
        fitted = api.fit_hair(plain["Bob"], plain["Standard"], other, mode)
        assert gap(plain["Bob"], plain["Standard"], fitted, other, 1.3) < (0.001 if mode == "CONFORM" else 0.006)
        assert length(unplaced(fitted) - expected).mean() < 0.015


@pytest.mark.long
@pytest.mark.slow
def test_marks_win_over_the_match_and_a_prop_has_no_head(plain):
    other, fringe = another(plain), length(arrays.positions(plain["Bob"].data) - (0, -0.1, 1.68)) < 0.03
    unmarked = unplaced(api.fit_hair(plain["Bob"], plain["Standard"], other))
    api.mark_hairline(other, wardrobe.hairline(arrays.positions(other.data) + np.array([0, 0, 0.03])))
    lowered = unplaced(api.fit_hair(plain["Bob"], plain["Standard"], other))
    assert (lowered - unmarked)[fringe, 2].mean() < -0.015
    bpy.ops.mesh.primitive_cone_add()
    with pytest.raises(api.DigiFitError, match=r'No head like that of "Standard" was found on "Cone"'):
        api.fit_hair(plain["Bob"], plain["Standard"], plain["Cone"])


@pytest.mark.parametrize(("mode", "grown"), [("CONFORM", 1), ("CONFORM", 0), ("SCALP", 1)])
def test_a_horn_passes_through_the_hair_and_keeps_its_shape(plain, mode, grown):
    expected = points(plain.hair("OFFSET" if mode == "SCALP" else mode))
    key = head_key(plain, lambda p: np.outer(length(p - (0.04, 0.02, 1.73)) < 0.025, (0.03, 0, 0.08)))
    horn, key.value = length(shape_keys.deltas(plain.body)["Head"]) > 0, grown
    before, fitted = points(plain.body), plain.hair(mode)
    assert np.ptp((points(plain.body) - before)[horn], axis=0).max() < 0.006
    key.value = 1
    assert length(points(fitted) - expected).max() < 0.004


def test_scalp_leaves_no_crease_at_the_nape(plain):
    head_key(plain, lambda p: np.array([0, 0.02, 0]) * (p[:, 1:2] > 0)).value = 1
    before = points(plain.body)
    plain.hair("SCALP")
    nape = (np.abs(before[:, 0]) < 0.02) & (before[:, 1] > 0) & (before[:, 2] > 1.45) & (before[:, 2] < 1.62)
    a, b = edges_of(arrays.triangles(plain.body.data))[0].T
    slopes = length((points(plain.body) - before)[a] - (points(plain.body) - before)[b]) / length(before[a] - before[b])
    assert slopes[nape[a] & nape[b]].max() < 0.55


@pytest.mark.parametrize("version", [1, 3])
def test_refitting_replaces_the_fit_of_a_renamed_source(plain, version):
    twin = duplicate(plain["Bob"], "Twin")
    old, _ = plain.hair(), plain.hair(source="Twin")
    if version == 1:
        old["digifit_hair"] = {"version": 1, "mode": "CONFORM", "source": "Bob", "hairline": plain.hairline.tolist()}
        del old["digifit_origin"]
        services.tidy()
    source, source.name = plain["Bob"], "Page"
    twin.name = "Yet Another"
    api.refit_hair(source, plain["Standard"], plain.body)
    assert sorted(obj.name for obj in api.fitted_hair(plain.body)) == ["Bob on Body", "Twin on Body"]
    assert (plain["Bob on Body"]["digifit_hair"]["version"], "parts" in plain["Bob on Body"]["digifit_origin"]) == (
        3,
        True,
    )


@pytest.mark.parametrize("weights", ["empty", "half", "whole", "switched off"])
def test_hair_goes_with_the_head_whatever_its_own_weights_are(plain, weights):
    bob, rig = plain["Bob"], plain["Rig"]
    rig.animation_data_clear()
    left = arrays.positions(bob.data)[:, 0] > 0
    arrays.add_group(bob, "Neck", {"empty": 0 * left, "half": 1.0 * left}.get(weights, np.ones(len(left))))
    bob.modifiers.new("Armature", "ARMATURE").show_viewport = weights != "switched off"
    fitted = plain.hair()
    rest, rig.pose.bones["Chest"].rotation_euler.x = points(fitted), 0.6
    assert length(points(fitted) - rest).min() > 0.1
    assert ("Armature" in fitted.modifiers) == (weights in {"whole", "switched off"})


def test_hair_made_elsewhere_is_placed_by_its_own_hairline(plain):
    bob, expected = plain["Bob"], points(plain.hair())
    line = arrays.positions(plain["Standard"].data)[plain.hairline]
    marks = length(arrays.positions(bob.data)[:, None] - line).argmin(0)
    bob.location, bob.rotation_euler.z, bob.scale = (5, 5, -9), 2.5, (4,) * 3
    with pytest.raises(api.DigiFitError, match=r'"Bob" is not on the head of "Standard"'):
        plain.hair()
    api.mark_hairline(bob, marks)
    fitted = plain.hair()
    # How loosely it was meant to sit cannot be known, so it comes to rest on the scalp.
    assert length(points(fitted) - expected).mean() < 0.03
    assert length(points(fitted)[marks].mean(0) - points(plain.body)[plain.hairline].mean(0)) < 0.01
    assert -0.003 < np.percentile(clearance(points(fitted), plain.body), 5) < 0.004


@pytest.mark.long
@needs_assets
@pytest.mark.slow
def test_real_hair_on_a_game_character():
    scene = Scene(ASSETS / "heads.blend")
    standard = scene["Standard"]
    api.mark_hairline(standard, [vertex.index for vertex in standard.data.vertices if vertex.groups])
    bpy.ops.wm.append(directory=f"{ASSETS / 'game_character.blend'}/Object/", filename="Body")
    for hair in scene.all(*HAIRS):
        found = gap(hair, standard, api.fit_hair(hair, standard, scene.body), scene.body)
        print(hair.name, "gap", found)
        assert found < 0.0015


@pytest.mark.long
@needs_assets
@pytest.mark.slow
def test_real_hair_on_a_turned_bust_with_no_marks():
    scene = Scene(ASSETS / "heads.blend")
    standard, head = scene.all("Standard", "Man")
    api.mark_hairline(standard, [vertex.index for vertex in standard.data.vertices if vertex.groups])
    expected = unplaced(api.fit_hair(scene["Short"], standard, head))
    keep_only(head, lambda centre: centre.z > 1.4)
    head.rotation_euler.z = 2.0
    assert length(unplaced(api.fit_hair(scene["Short"], standard, head)) - expected).mean() < 0.008


@pytest.mark.long
@needs_assets
@pytest.mark.slow
def test_real_hair_on_decimated_heads():
    scene = Scene(ASSETS / "heads.blend")
    standard, gaps = scene["Standard"], {False: [], True: []}
    marks = [vertex.index for vertex in standard.data.vertices if vertex.groups]
    api.mark_hairline(standard, marks)
    made = {hair: clearance(points(hair), standard) for hair in scene.all(*HAIRS)}
    for number, head in enumerate([obj for obj in bpy.data.objects if obj not in (standard, *made)]):
        line, head.modifiers.new("Decimate", "DECIMATE").ratio = arrays.positions(head.data)[marks], 0.45
        head.data = bpy.data.meshes.new_from_object(evaluated(head))
        head.modifiers.clear()
        head.data.uv_layers.remove(head.data.uv_layers[0])  # so that only its shape tells
        marked, (hair, heights) = bool(number % 2), [*made.items()][(number + number // 4) % len(made)]  # each in turn
        if marked:
            api.mark_hairline(head, neighbours.nearest(line, arrays.positions(head.data)))
        fitted, roots = api.fit_hair(hair, standard, head), heights < 0.02
        gaps[marked].append(np.abs(clearance(points(fitted)[roots], head) - heights[roots]).mean())
    for marked, found in gaps.items():
        print(f"marked {marked}: mean {1e3 * np.mean(found):.2f} mm, worst {1e3 * max(found):.2f} mm")
        assert np.mean(found) < 0.0006
        assert max(found) < 0.0015


def test_marking_selecting_and_clearing_in_edit_mode(plain):
    head, wanted = plain["Standard"], plain.hairline.tolist()
    select(head)
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.select_all(action="DESELECT")
    with pytest.raises(RuntimeError, match="Select some first"):
        bpy.ops.digifit.mark_hairline()
    for index, vertex in enumerate(bmesh.from_edit_mesh(head.data).verts):
        vertex.select = index in wanted
    bpy.ops.digifit.mark_hairline()
    bpy.ops.mesh.select_all(action="SELECT")
    bpy.ops.digifit.select_hairline()
    assert hairline.selected(head) == wanted
    assert np.allclose(hairline.mean(head), arrays.get(head.data.vertices, "co", 3)[wanted].mean(0), atol=1e-6)
    bpy.ops.digifit.clear_hairline()
    assert (head.mode, len(hairline.marked(head)), hairline.has_marks(head)) == ("EDIT", 0, False)


@pytest.fixture
def saved(plain, tmp_path):
    api.mark_hairline(plain["Standard"], plain.hairline)
    api.save_hairline(plain["Standard"], tmp_path / "发际线.JSON")
    return tmp_path / "发际线.JSON"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.slow
def test_hairline_files_as_people_save_them(plain, saved, encoding):
    data = json.loads(saved.read_bytes())
    assert (data["version"], data["indices"]) == (1, plain.hairline.tolist())
    assert np.allclose(data["mean"], arrays.positions(plain["Standard"].data)[plain.hairline].mean(0))
    saved.write_bytes(saved.read_text().replace("\n", "\r\n").encode(encoding))
    api.load_hairline(plain.body, saved)
    assert hairline.marked(plain.body).tolist() == data["indices"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 2}, "newer DigiFit"),
        ({"format": "other"}, "not a DigiFit hairline"),
        ({"indices": [1.5]}, 'damaged: "indices"'),
        ({"indices": [10**7]}, "outside its mesh"),
        ({"mesh": None}, 'damaged: "vertices"'),
        (b'{"format": "digi', "not valid JSON"),
        (b"\x89PNG\xff\xff", "not valid JSON"),
        (b"[" * 100_000, "not valid JSON"),
        (None, "cannot be read"),
    ],
    ids=lambda value: str(value)[:20],
)
@pytest.mark.slow
def test_bad_hairline_files(plain, saved, change, cause):
    if change is None:
        saved.unlink()
    else:
        saved.write_bytes(
            change if isinstance(change, bytes) else json.dumps(json.loads(saved.read_bytes()) | change).encode()
        )
    with pytest.raises(api.DigiFitError, match=f"发际线.JSON.*{cause}"):
        api.load_hairline(plain.body, saved)
    assert not hairline.has_marks(plain.body)


def test_a_hairline_for_another_mesh(plain, saved):
    with pytest.raises(api.DigiFitError, match=r'another mesh than "Hat": it has \d+ vertices'):
        api.load_hairline(plain["Hat"], saved)
    with editing(plain.body) as mesh:
        mesh.verts.sort(key=lambda vertex: vertex.co.z)
    with pytest.raises(api.DigiFitError, match="its faces join other vertices"):
        api.load_hairline(plain.body, saved)

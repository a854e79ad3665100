"""Fewer triangles and bones, levels of detail, and each target's file."""

import json

import bmesh
import bpy
import numpy as np
import pytest
from export.test_models import furthest, needs_node, needs_ufbx, read, tree_of, y_up
from runtime import needs
from support import duplicate, keep_only, new_object, points, snapshot

from digifit_addon import api
from digifit_addon.blender import arrays, shape_keys, space, vertex_groups
from digifit_addon.blender.bvh import Bvh
from digifit_addon.engine.budget import seams
from digifit_addon.export.budget.targets import Cost, rank
from digifit_addon.geometry.mesh import length, twins, vertex_normals
from tools import engines


def count(copies):
    return sum(len(copy.data.loop_triangles) for copy in copies)


def pokes(skin, cloth):
    """The share of the skin's triangles that have the cloth just beneath them."""
    at, triangles = points(skin), arrays.triangles(skin.data)
    inward = -vertex_normals(at, triangles)[triangles].mean(1)
    rows = Bvh(points(cloth), arrays.triangles(cloth.data)).cast(at[triangles].mean(1), inward, 0.015)[0]
    return len(rows) / len(triangles)


@pytest.mark.versions
def test_a_split_mesh_is_reduced_with_its_keys_weights_and_hems_and_no_cracks(small):
    body, vest = small.all("Body", "Vest")
    edit = bmesh.new()
    edit.from_mesh(vest.data)
    bmesh.ops.split_edges(edit, edges=list(edit.edges)[::3])  # as importers split at seams
    edit.to_mesh(vest.data)
    shape_keys.add(body, "Lean", (arrays.positions(body.data)[:, 2:] * (0.1, 0, 0)))
    api.bake(body)
    whole = api.apply(body)
    wanted = count(whole) // 3
    skin, _, top = reduced = api.apply(body, triangles=wanted)
    assert 0.97 * wanted < count(reduced) <= wanted
    lean = shape_keys.deltas(skin)["Lean"][:, 0] - 0.1 * shape_keys.basis(skin)[:, 2]
    assert np.quantile(np.abs(lean), 0.95) < 0.003
    assert np.allclose(vertex_groups.read(skin).totals(), 1, atol=1e-3)
    rims = [
        length(np.subtract(*points(obj)[seams.open_edges(twins(points(obj))[arrays.triangles(obj.data)])[0].T])).sum()
        for obj in (whole[2], top)
    ]
    assert rims[1] == pytest.approx(rims[0], rel=0.05)
    for frame in (1, 10):
        bpy.context.scene.frame_set(frame)
        assert pokes(skin, top) <= pokes(whole[0], whole[2]) + 0.002


def test_toggles_still_keep_the_skin_in_and_give_it_back(small):
    whole = api.apply(small.body, toggles=True)
    skin, _, top = api.apply(small.body, toggles=True, triangles=count(whole) // 4)
    assert pokes(skin, top) == 0
    for key in shape_keys.sliders(skin):
        key.value = 0
    bare = Bvh(arrays.positions(small.body.data), arrays.triangles(small.body.data))
    bpy.context.scene.frame_set(1)
    assert np.median(length(bare.nearest(shape_keys.basis(skin))[1] - shape_keys.basis(skin))) < 0.004


def test_a_count_that_cannot_be_met_says_so(small, tmp_path):
    report = api.export_applied(small.body, tmp_path / "a.glb", triangles=1)
    assert 1 < report.after.triangles < 300
    assert str(*report.warnings).startswith(f"{report.after.triangles} triangles is the nearest to 1 ")


@pytest.mark.parametrize(
    "wrong",
    [{"atlas": 9000}, {"triangles": -1}, {"lods": 8}, {"target": "PS9"}, {"keep_bones": ["No"]}, {"keep_bones": 1}],
)
def test_bad_options_are_named(small, tmp_path, wrong):
    with pytest.raises(api.DigiFitError, match=f"{next(iter(wrong))}|bone"):
        api.export_applied(small.body, tmp_path / "a.glb", **wrong)
    assert not list(tmp_path.iterdir())


def control_rig(rig):
    """As Rigify has it: the legs hang on a hidden twin of the hips, and controls lead the bones that deform."""
    hips = rig.data.bones["Thigh.L"].parent.name
    with space.editing(rig.data):
        edited = rig.data.edit_bones
        for name in ("Twin", "Control", "Socket", "Holder", "Unused"):
            bone = edited.new(name)
            bone.head, bone.tail, bone.use_deform = edited[hips].head, edited[hips].tail, name == "Unused"
            bone.parent = edited[hips] if name != "Twin" else None
        edited["Thigh.L"].use_connect, edited["Thigh.L"].parent = False, edited["Twin"]
    bpy.context.view_layer.update()
    follow = rig.pose.bones["Twin"].constraints.new("COPY_TRANSFORMS")
    follow.target, follow.subtarget = rig, hips
    empty = new_object("Sword", None)
    empty.parent, empty.parent_type, empty.parent_bone = rig, "BONE", "Holder"


@needs_node
def test_bones_that_move_nothing_are_left_out_and_the_clips_play_the_same(small, tmp_path):
    rig, path = small["Rig"], tmp_path / "a.glb"
    own = set(rig.data.bones.keys())
    control_rig(rig)
    report = api.export_applied(small.body, path, keep_bones=["sock*"])
    tree = tree_of(path)
    names = {tree["nodes"][joint]["name"] for joint in tree["skins"][0]["joints"]}
    assert (names - {"Twin"}, len(names)) == (own | {"Socket", "Holder"}, report.after.bones)
    copies = api.apply(small.body, influences=4)
    bpy.context.scene.frame_set(10)
    assert furthest(*read(path, 10)["clips"].values(), y_up(copies)) < 1e-3


@needs_ufbx
@pytest.mark.versions
def test_unreal_gets_centimetres_one_root_and_a_group_of_levels(small, tmp_path):
    rig, path = small["Rig"], tmp_path / "a.fbx"
    with space.editing(rig.data):
        rig.data.edit_bones["Thigh.L"].use_connect, rig.data.edit_bones["Thigh.L"].parent = False, None
    rig.scale, rig.location = (1.5,) * 3, (4, 2, 0)
    api.bake(small.body)
    before = snapshot()
    report = api.export_applied(small.body, path, target="unreal", atlas=64, lods=1)
    assert snapshot() == before
    found = read(path, 10)
    assert (found["unit"], found["roots"], found["groups"]) == (
        0.01,
        {"Armature": ["root"]},
        [["Body_LOD0", "Body_LOD1"]],
    )
    assert np.allclose(found["scales"], 1, atol=1e-4)
    assert (report.lods[0], len(found["textures"])) == (pytest.approx(report.after.triangles / 2, abs=2), 1)
    copies = api.apply(small.body, influences=4)
    bpy.context.scene.frame_set(10)
    first = np.array(*found["clips"].values())[: found["sizes"][0]]
    assert furthest(first, y_up(copies) - (4, 0, -2)) < 1e-3


@needs_node
def test_a_phone_gets_one_material_even_for_sheer_cloth_and_nothing_is_printed(small, tmp_path, capfd):
    small["Vest"].active_material.node_tree.nodes["Principled BSDF"].inputs["Alpha"].default_value = 0.9
    report = api.export_applied(small.body, tmp_path / "a.glb", target="VRCHAT_MOBILE", triangles=2000)
    assert (capfd.readouterr().out, report.cost[1:3], report.limits) == ("", (1, 1), (10_000, 1, 1, 90, 18))
    assert json.loads(json.dumps(report.to_json()))["vrchat_ranks"] == {"PC": "Excellent", "Mobile": "Excellent"}
    assert read(tmp_path / "a.glb", 10)["meshes"] == ["Body"]


def test_the_worst_figure_decides_the_rank():
    good = Cost(10_000, 1, 1, 90, 18)
    worse = good._replace(materials=2), good._replace(triangles=15_001), good._replace(bones=151)
    assert [rank(cost, "Mobile") for cost in (good, *worse)] == ["Good", "Medium", "Poor", "Very Poor"]
    assert [rank(good._replace(triangles=count), "PC") for count in (70_000, 70_001)] == ["Good", "Very Poor"]


def test_applied_levels_are_named_and_only_the_first_shows(small):
    copies = api.apply(small.body, merge=True, lods=2)
    assert [(copy.name, copy.hide_render) for copy in copies] == [(f"Body Applied_LOD{n}", n > 0) for n in range(3)]
    assert count(copies[2:]) == pytest.approx(count(copies[:1]) / 4, abs=3)
    assert not [a.name for copy in copies for a in copy.data.attributes if "digifit" in a.name.lower()]


def test_the_panel_exports_from_the_origin_and_gives_a_package_a_folder(small, tmp_path):
    bpy.context.scene.digifit.body, small["Rig"].location = small.body, (3, 1, 0)
    small.save(tmp_path / "hero.blend")
    bpy.ops.digifit.export_outfit(target="GODOT", filepath=str(tmp_path / "hero"), own_numbers=True)
    bpy.ops.digifit.export_wardrobe(engine="GODOT", directory=str(tmp_path))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["Body_godot", "hero.blend", "hero.glb"]
    for path in (tmp_path / "hero.glb", tmp_path / "Body_godot" / "wardrobe.glb"):
        tree = tree_of(path)
        assert not any(np.any(node.get("translation", 0)) for node in tree["nodes"] if node["name"] == "Rig")
        assert (
            max(
                tree["accessors"][p["attributes"]["POSITION"]]["max"][0]
                for m in tree["meshes"]
                for p in m["primitives"]
            )
            < 1
        )


def test_two_meshes_of_one_skin_stay_joined(coarse):
    bpy.data.batch_remove([obj for obj in bpy.data.objects if obj.name not in ("Body", "Rig", "Hat")])
    head = duplicate(coarse.body, "Head Mesh")
    keep_only(head, lambda centre: centre.z > 1.5)
    keep_only(coarse.body, lambda centre: centre.z <= 1.5)
    coarse.dress("Hat", resolution=64)
    trunk, _, face = api.apply(coarse.body, triangles=800)
    rim = points(trunk)[np.unique(seams.open_edges(arrays.triangles(trunk.data))[0])]
    assert length(rim[:, None] - points(face)).min(1).max() < 1e-5


def test_a_cancelled_export_leaves_nothing(small, tmp_path):
    api.bake(small.body)
    before, steps = snapshot(), api.export_applied_steps(small.body, tmp_path / "a.glb", atlas=64, triangles=900)
    assert any(step.verb == "Baking color" for step in steps)
    steps.close()
    assert snapshot() == before
    assert not any(tmp_path.iterdir())


IN_GODOT = """extends "job.gd"
func work() -> Variant:
	var character: Node = load("res://hero.tscn").instantiate()
	root.add_child(character)
	var found := {}
	for node: MeshInstance3D in character.find_children("*", "MeshInstance3D"):
		var textured: bool = node.mesh.surface_get_material(0).albedo_texture != null
		found[node.name] = [node.visibility_range_begin, node.visibility_range_end, textured, node.skin != null]
	return found
"""


@pytest.mark.long
@pytest.mark.slow
@needs.godot
@needs_node
def test_godot_draws_one_level_at_a_time_and_each_has_the_helper_bones(coarse, tmp_path):
    bpy.data.batch_remove([obj for obj in bpy.data.objects if obj.name not in ("Body", "Rig", "Skirt")])
    coarse.dress("Skirt", resolution=128)
    report = api.export_applied(coarse.body, tmp_path / "hero.glb", target="GODOT", atlas=64, triangles=3000, lods=1)
    assert report.after.bones > len(coarse["Rig"].data.bones)
    found = read(tmp_path / "hero.glb", 10)
    posed, first = np.array(*found["clips"].values()), tree_of(tmp_path / "hero.glb")["accessors"][0]["count"]
    near, far = posed[:first], posed[first:]
    assert np.quantile(length(far[:, None] - near).min(1), 0.98) < 0.04
    (tmp_path / "project.godot").write_text("config_version=5\n")
    (tmp_path / "run.gd").write_text(IN_GODOT)
    start = engines.godot(tmp_path, "job.gd")
    start[start.index("job.gd")] = "run.gd"
    engines.run(engines.GODOT, "--headless", "--path", tmp_path, "--import")
    assert report.file == tmp_path / "hero.tscn"
    assert engines.ask(start, {}) == {"Body_LOD0": [0, 6, True, True], "Body_LOD1": [6, 0, True, True]}

import bmesh
import bpy
import numpy as np
import pytest
from support import (
    OUTFIT,
    Scene,
    area,
    editing,
    evaluated,
    flat_colour,
    needs_assets,
    points,
    render,
    select,
    snapshot,
)

from digifit_addon import api, services
from digifit_addon.blender import addons, arrays, cutting, shape_keys, vertex_groups
from digifit_addon.geometry.mesh import area_vectors, length


def differing_per_million(originals, copies):
    wrong = total = 0
    for azimuth, elevation in ((0, 0), (130, 30), (250, -25)):
        a, b = (render(objects, size=300, azimuth=azimuth, elevation=elevation) for objects in (originals, copies))
        wrong, total = wrong + (np.abs(a - b).max(2) > 0.02).sum(), total + (a[..., 3] > 0).sum()
    print("differing per million", 1e6 * wrong / total)
    return 1e6 * wrong / total


def coloured(objects):
    for number, obj in enumerate(objects, start=1):
        flat_colour(obj, (number / 10, 1 - number / 10, 0.5))
    return objects


def morph(value):
    for keys in bpy.data.shape_keys:
        if "Heavier" in keys.key_blocks:
            keys.key_blocks["Heavier"].value = value


@pytest.mark.parametrize("method", ["ADAPTIVE", pytest.param("CLASSIC", marks=pytest.mark.slow)])
def test_applied_looks_like_the_preview_posed_and_morphed(dressed, method):
    hair = dressed.hair()
    api.add_garment(dressed.body, hair, covers=False)
    api.bake(dressed.body)
    originals = coloured([dressed.body, *dressed.all(*OUTFIT), hair, dressed["Hat"]])
    api.configure(dressed.body, method=method)
    api.wear(dressed.body, originals[1:])
    copies = api.apply(dressed.body)
    assert [copy.name for copy in copies] == [f"{obj.name} Applied" for obj in originals]
    assert area(copies[0]) < area(dressed.body)
    bpy.context.scene.frame_set(10)
    morph(1)
    # Classic's cuts are in sight, and cross this mannequin's large faces at bent joints.
    assert differing_per_million(originals, copies) <= (350 if method == "CLASSIC" else 300)


@pytest.mark.long
@needs_assets
@pytest.mark.slow
def test_real_outfit_applied(real_file):
    scene, names = Scene(real_file), ("Briefs", "LoosePants", "Boots", "Sweater", "Coat")
    originals = coloured([scene.body, *scene.all(*names)])
    api.wear(scene.body, originals[1:])
    api.configure(scene.body, push=False)  # no engine has it
    copies = api.apply(scene.body, influences=4)
    before, after = (sum(len(obj.data.loop_triangles) for obj in objects) for objects in (originals, copies))
    assert after < 0.72 * before
    bpy.context.scene.frame_set(30)
    morph(1)
    assert differing_per_million(originals, copies) <= 300


def test_copies_carry_nothing_of_digifit_and_originals_are_untouched(dressed):
    dressed.hair()
    dressed.body.data.normals_split_custom_set_from_vertices([(0.6, -0.8, 0)] * len(dressed.body.data.vertices))
    api.bake(dressed.body)
    before = snapshot()
    copies = api.apply(dressed.body)
    after = snapshot()
    assert all(after[key] == value for key, value in before.items() if isinstance(key, tuple))
    assert len(copies) == 6
    for copy in copies:
        assert "digifit" not in repr(after["object", copy.name]).lower()
        assert "digifit" not in repr(after["material", copy.data.materials[0].name]).lower()
        assert not copy.is_property_set("digifit")
        assert copy.modifiers.keys() == ["Armature"]
        assert copy.data.uv_layers.keys() == ["UVMap"]
        assert np.allclose(vertex_groups.read(copy).dense().sum(1), 1, atol=0.01)
    mesh = copies[0].data
    on_head = arrays.positions(mesh)[arrays.corner_vertices(mesh), 2] > 1.55
    assert np.median(arrays.get(mesh.corner_normals, "vector", 3)[on_head] @ (0.6, -0.8, 0)) > 0.999
    shown = points(copies[0])
    api.remove(dressed.body)
    assert (points(copies[0]) == shown).all()


def test_applied_hair_gets_the_heads_shape_keys(small):
    rest = arrays.positions(small.body.data)
    key = shape_keys.add(small.body, "Tall", np.maximum(rest - (9, 9, 1.6), 0) * 0.3)
    hair = small.hair()
    api.wear(small.body, [])
    copy = api.apply(small.body)[-1]
    key.value = 0.7
    assert np.allclose(points(copy), points(hair), atol=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_cutting_along_a_plane_matches_bisecting(coarse, seed):
    normal = np.random.default_rng(seed).normal(size=3)
    vest, rest = coarse["Vest"], arrays.positions(coarse["Vest"].data)
    delta = shape_keys.add(vest, "Twice", rest).name
    expected = bmesh.new()
    expected.from_mesh(vest.data)
    everything = [*expected.verts, *expected.edges, *expected.faces]
    bmesh.ops.bisect_plane(expected, geom=everything, plane_co=(0, 0, 1.2), plane_no=normal, clear_outer=True)
    cutting.cut(vest.data, (rest - (0, 0, 1.2)) @ normal)
    assert area(vest) == pytest.approx(sum(face.calc_area() for face in expected.faces), rel=2e-3)
    assert np.allclose(shape_keys.deltas(vest)[delta], arrays.positions(vest.data), atol=1e-5)


@pytest.mark.parametrize("route", ["export_applied", "stock exporter"])
@pytest.mark.parametrize("ending", ["glb", "fbx"])
def test_round_trip_keeps_shape_keys(small, tmp_path, ending, route):
    path, before = tmp_path / f"outfit.{ending}", snapshot()
    gltf = ending == "glb"
    addons.enable("io_scene_gltf2" if gltf else "io_scene_fbx")
    if route == "export_applied":
        api.export_applied(small.body, path)
        assert snapshot() == before
    copies = api.apply(small.body)
    if route == "stock exporter":
        select(*copies, small["Rig"])
        (bpy.ops.export_scene.gltf if gltf else bpy.ops.export_scene.fbx)(filepath=str(path), use_selection=True)
    morph(1)
    expected = {copy.name.split()[0]: area(copy) for copy in copies}
    bpy.ops.wm.read_homefile(use_empty=True)
    (bpy.ops.import_scene.gltf if gltf else bpy.ops.import_scene.fbx)(filepath=str(path))
    for keys in bpy.data.shape_keys:
        keys.animation_data_clear()
    morph(1)
    found = {o.name.split()[0]: o for o in bpy.data.objects if o.type == "MESH" and o.name.split()[0] in expected}
    assert {name: area(obj) for name, obj in found.items()} == pytest.approx(expected, rel=2e-3)
    assert all(obj.vertex_groups and obj.modifiers and obj.data.materials for obj in found.values())


def test_modifiers_stay_on_copies_and_are_applied_in_files(small, tmp_path):
    small["Vest"].modifiers.new("Solidify", "SOLIDIFY").thickness = 0.002
    api.wear(small.body, small.all("Vest"))
    faces = len(evaluated(small["Vest"]).data.loop_triangles)
    assert api.apply(small.body)[1].modifiers.keys() == ["Armature", "Solidify"]
    api.export_applied(small.body, tmp_path / "outfit.GLB")
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.import_scene.gltf(filepath=str(tmp_path / "outfit.GLB"))
    assert len(small["Vest"].data.polygons) == faces
    assert length(shape_keys.deltas(small["Vest"])["Heavier"]).max() > 0.01


def test_an_edited_garment_must_be_rebaked_first(dressed):
    with editing(dressed["Vest"]) as mesh:
        mesh.verts.new((0, 0, 1))
    before = snapshot()
    with pytest.raises(api.DigiFitError, match=r'"Vest" has been edited'):
        api.apply(dressed.body)
    assert snapshot() == before


@pytest.mark.parametrize("seed", range(5))
def test_a_snapped_cut_leaves_no_slivers_and_stays_near_its_line(empty, seed):
    random, grid = np.random.default_rng(seed), np.arange(900).reshape(30, 30)
    rest = np.c_[np.argwhere(grid >= 0) + random.uniform(-0.2, 0.2, (900, 2)), np.zeros(900)] * 0.01
    quads = np.stack([grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]], axis=2).reshape(-1, 4)
    mesh, radius = arrays.new_mesh("Sheet", rest, quads), random.uniform(0.1, 0.25)
    cutting.cut(mesh, cutting.snapped(rest, arrays.triangles(mesh), length(rest) - radius, 0.002))
    areas = length(area_vectors(arrays.positions(mesh), arrays.triangles(mesh)))
    assert areas.min() > 3e-7
    assert length(arrays.positions(mesh)).max() < radius + 0.0021
    assert areas.sum() == pytest.approx(np.pi * radius**2 / 4, rel=0.04)


@pytest.mark.slow
def test_a_scrap_is_dropped_only_if_nothing_can_see_it(dressed):
    rest, body = arrays.positions(dressed.body.data), dressed.body
    spots = [rest[length(rest - place).argmin()] for place in ((0.1, -0.2, 0.25), (0.05, -0.2, 1.65))]
    distance = np.min([length(rest - spot) for spot in spots], axis=0)
    arrays.add_group(body, services.HIDE_GROUP, ((distance > 0.025) & (distance < 0.07)) * 1.0)
    arrays.add_group(body, services.KEEP_GROUP, (distance <= 0.025) * 0.3)
    api.wear(body, dressed.all("Trousers", "Boots"))
    left = arrays.positions(api.apply(body)[0].data)
    assert [length(left - spot).min() < 0.02 for spot in spots] == [False, True]


def test_merging_keeps_every_parts_look(dressed):
    boots, vest = dressed.all("Boots", "Vest")
    api.wear(dressed.body, [boots, vest])
    boots.data.uv_layers[0].name = "Leather"
    node = boots.data.materials[0].node_tree.nodes.new("ShaderNodeUVMap")
    node.uv_map = "Leather"
    arrays.write(vest.data, "Paint", np.full((len(vest.data.vertices), 4), 0.5))
    vest.data.shape_keys.animation_data_clear()
    shape_keys.blocks(vest)[1].value = 0.5
    shape_keys.add(vest, "Open", np.array([0, -0.01, 0])).value = 0.25
    apart = api.apply(dressed.body, influences=2)
    (merged,) = api.apply(dressed.body, merge=True, influences=2)
    bpy.context.scene.frame_set(10)
    assert np.allclose(points(merged), np.concatenate([points(copy) for copy in apart]), atol=1e-5)
    assert (merged.data.uv_layers.keys(), len(merged.data.materials)) == (["UVMap"], 3)
    assert np.array_equal(
        arrays.read(merged.data, "UVMap"),
        np.concatenate([arrays.read(c.data, c.data.uv_layers[0].name) for c in apart]),
    )
    assert (merged.data.materials[1].node_tree.nodes[node.name].uv_map, node.uv_map) == ("", "Leather")
    assert set(np.unique(arrays.read(merged.data, "Paint"))) == {0.5, 1}
    assert shape_keys.values(merged) == {"Heavier": 0, "Open": 0.25}
    assert np.bincount(vertex_groups.read(merged).vertex).max() == 2


def test_the_buttons_write_a_file_and_hide_the_originals(dressed, tmp_path):
    bpy.context.scene.digifit.body = dressed.body
    api.wear(dressed.body, dressed.all("Hat"))
    bpy.ops.digifit.export_outfit(filepath=str(tmp_path / "Hero v1.2"), file_format="FBX", merge=True, influences=4)
    assert (tmp_path / "Hero v1.2.fbx").read_bytes().startswith(b"Kaydara")
    bpy.ops.digifit.apply()
    shown = [obj for obj in bpy.context.scene.objects if obj.type == "MESH" and not obj.hide_render]
    assert sorted(obj.name for obj in shown) == ["Body Applied", "Hat Applied"]
    shape_keys.blocks(dressed["Body Applied"])[1].value = 1
    bpy.context.view_layer.update()
    assert shape_keys.values(dressed["Hat Applied"]) == {"Heavier": 1}


@pytest.mark.slow
def test_a_key_that_lifts_a_garment_is_pressed_back_as_in_the_preview(coarse):
    sweater = coarse["Sweater"]
    key = shape_keys.add(sweater, "Puffed", arrays.get(sweater.data.vertex_normals, "vector", 3) * 0.03)
    shape_keys.tie(key, source := shape_keys.add(coarse.body, "Puffed", np.zeros(3)))
    coarse.dress("Sweater", "Vest", resolution=256)
    api.wear(coarse.body, coarse.all("Sweater", "Vest"), clip=False)
    copy = api.apply(coarse.body)[1]
    assert length(shape_keys.deltas(copy)["Puffed"]).min() < 0.02
    source.value = 1
    assert np.allclose(points(copy), points(sweater), atol=1e-5)

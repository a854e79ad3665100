"""Outfits that look wrong must fail, whatever the count of pixels, and loose ones must not."""

import json

import numpy as np
import pytest
from mathutils import Matrix
from small import baked_file, plain_file  # noqa: F401
from support import ASSETS, Scene, duplicate, keep_only, needs_assets, new_object

from digifit_addon import api, services
from digifit_addon.blender import arrays, vertex_groups
from digifit_addon.engine import survey
from digifit_addon.engine.check import inspection, misfit
from digifit_addon.geometry.mesh import area_vectors, blend, join, length
from digifit_addon.wardrobe.check import checking


def verdicts(body, threshold=1000):
    return [(fault.kind, fault.garment) for fault in api.check(body, threshold).faults]


def move_points(obj, offsets):
    obj.shape_key_clear()
    arrays.set_positions(obj.data, arrays.positions(obj.data) + offsets)
    obj.data.update()


def paint(obj, group, chosen):
    vertex_groups.write(obj, vertex_groups.Weights.from_dense([group], chosen[:, None] * 1.0))


def cone(radii, heights, arc=(0, 2 * np.pi), pleats=0.0):
    down, round_ = np.mgrid[0:1:24j, arc[0] : arc[1] : 90j]
    radius = radii[0] + (radii[1] - radii[0]) * np.sqrt(down) + pleats * down * np.sin(14 * round_)
    points = np.stack([radius * np.cos(round_), 0.8 * radius * np.sin(round_), np.interp(down, (0, 1), heights)], -1)
    first = (np.arange(23)[:, None] * 90 + np.arange(89)).ravel()
    return points.reshape(-1, 3), np.r_[first[:, None] + (0, 1, 90), first[:, None] + (1, 91, 90)]


@pytest.mark.parametrize("degrees", [-25, 45])
@pytest.mark.slow
def test_sleeves_that_miss_the_arms(baked, degrees):
    api.wear(baked.body, [baked["Sweater"]])
    baked["Rig"].animation_data_clear()
    baked["Sweater"].modifiers["Armature"].show_viewport = False
    bone = baked["Rig"].pose.bones["Arm.L"]
    axes = bone.bone.matrix_local.to_3x3()
    bone.rotation_euler = (axes.inverted() @ Matrix.Rotation(np.radians(-degrees), 3, "Y") @ axes).to_euler()
    result = api.check(baked.body, threshold=1e6)
    assert not result.passed
    assert [fault[:2] for fault in result.faults] == [("MISSES", "Sweater")]
    assert result.misfit_points[:, 0].min() > 0.2


@pytest.mark.parametrize(("degrees", "kinds"), [(0, []), (50, ["MISSES"])])
def test_a_short_sleeve_that_misses_its_arm(plain, monkeypatch, degrees, kinds):
    monkeypatch.setattr(misfit, "EMPTY_SLEEVE", 1.0)  # so that its opening alone can tell
    shirt, shoulder = plain["Sweater"], np.array(plain["Rig"].data.bones["Arm.L"].head_local)
    keep_only(shirt, lambda centre: centre.x - centre.z < -0.95 or centre.x < 0.2)
    arm = arrays.positions(shirt.data) - shoulder
    turned = arm @ np.array(Matrix.Rotation(np.radians(degrees), 3, "Y"))
    move_points(shirt, (turned - arm) * (arrays.group(shirt, "Arm.L") > 0.5)[:, None])
    api.add_garment(plain.body, shirt)
    assert [kind for kind, _ in verdicts(plain.body, 1e6)] == kinds


@pytest.mark.parametrize(("shape", "dented"), [("dent", True), ("lead-in", False), ("hidden dent", False)])
def test_cloth_that_the_shrink_has_put_out_of_shape(plain, shape, dented):
    api.add_garments(plain.body, [new_object("Gown", arrays.new_mesh("Gown", *cone((0.2, 0.4), (1.0, 0.2))))])
    over = cone((0.21, 0.5 if shape == "hidden dent" else 0.3), (1.05, 0.15 if shape == "hidden dent" else 0.9))
    api.add_garments(plain.body, [new_object("Top", arrays.new_mesh("Top", *over))])
    api.wear(plain.body, plain.all("Gown", "Top"))
    character = services.character_of(plain.body)
    sight = checking.see(character)
    gown = sight.layers[1]
    x, y, z = (gown.points + sight.centre).T
    depth = 0.1 * (z - 0.2) if shape == "lead-in" else 0.12 * np.exp(-((x / 0.08) ** 2 + ((z - 0.6) / 0.2) ** 2))
    sight.layers[1] = gown._replace(
        points=gown.points - np.outer(depth * np.sign(y), (0, 1, 0)) * (np.abs(y) / 0.3)[:, None]
    )
    for estimate in (True, False):
        result = checking.judge(character, sight, 1000, estimate)
        assert [fault for fault in result.faults if fault.kind == "DENT"] == [("DENT", "Top", "Gown")] * dented
        assert (result.dents > 3000) == dented


@pytest.mark.long
@pytest.mark.parametrize("metres", [0.25, 0.4])
@pytest.mark.slow
def test_a_floating_shirt_is_named_everywhere(plain, tmp_path, metres):
    plain["T-Shirt"].name = "<Shirt {0}>"
    move_points(plain["<Shirt {0}>"], (0, -metres, 0))
    plain.dress("<Shirt {0}>", resolution=128)
    assert ("FLOATS", "<Shirt {0}>") in api.status(plain.body).warnings
    result = api.check(plain.body)
    (fault,) = json.loads(json.dumps(result.to_json()))["faults"]
    assert (fault["kind"], fault["cause"]) == ("FLOATS", "<Shirt {0}> floats off the body.")
    api.write_contact_sheet(plain.body, result, tmp_path / "sheet.html")
    page = (tmp_path / "sheet.html").read_text(encoding="utf-8")
    assert all(text in page for text in ("&lt;Shirt {0}&gt; floats", fault["remedy"], "threshold 1,000", "Frame 1"))
    assert {mark.kind for mark in result.marks} >= {"misfit"}


@pytest.mark.long
@pytest.mark.parametrize(("metres", "kinds"), [(0.06, []), (0.13, ["DEEP"])])
@pytest.mark.slow
def test_skin_far_outside_the_cloth(plain, metres, kinds):
    x, y, z = arrays.positions(plain.body.data).T
    move_points(plain.body, np.outer(metres * (y > 0.03) * np.exp(-((np.hypot(x, z - 1.22) / 0.13) ** 4)), (0, 1, 0)))
    api.add_garment(plain.body, plain["Vest"])
    assert [kind for kind, _ in verdicts(plain.body, 1e6)] == kinds
    plain.dress("Vest", resolution=256)
    assert [warning.kind for warning in api.status(plain.body).warnings] == kinds
    assert api.check(plain.body).passed == (not kinds)


@pytest.mark.slow
def test_a_hood_through_hair(plain):
    hair = plain.hair()
    hood = duplicate(plain["Hat"], "Hood")
    move_points(hood, (0, 0.03, -0.08))
    api.add_garments(plain.body, [hood])
    api.add_garment(plain.body, hair, covers=False)
    api.configure_garment(plain.body, hair, rigid=True)
    api.configure_garment(plain.body, hood, rigid=True)
    api.configure(plain.body, resolution=128)
    api.bake(plain.body)
    api.wear(plain.body, [hair])
    assert api.check(plain.body).wrong == 0  # skin may show through hair
    api.wear(plain.body, [hood, hair])
    result = api.check(plain.body)
    assert ("HAIR", hair.name) in [fault[:2] for fault in result.faults]
    assert verdicts(plain.body, threshold=1.2 * result.wrong) == [("HAIR", hair.name)]


@pytest.mark.parametrize("group", ["DigiFit Outside", "DigiFit Keep"])
def test_what_is_painted_to_come_through_is_no_poke(plain, group):
    api.add_garments(plain.body, plain.all("Trousers", "Boots"))
    api.wear(plain.body, plain.all("Trousers", "Boots"))
    assert verdicts(plain.body) == [("UNBAKED", "Boots")]
    paint(plain["Trousers"], group, arrays.positions(plain["Trousers"].data)[:, 2] < 0.45)
    assert verdicts(plain.body) == []


def test_a_garment_over_an_outside_part_is_a_poke(plain):
    api.add_garments(plain.body, plain.all("Trousers", "Boots"))
    api.wear(plain.body, plain.all("Boots", "Trousers"))
    paint(plain["Boots"], "DigiFit Outside", arrays.positions(plain["Boots"].data)[:, 2] > 0.2)
    assert api.check(plain.body).pairs[0][:2] == ("Trousers", "Boots")


@pytest.mark.slow
def test_capes_gowns_and_rucksacks_are_not_misfits(plain):
    bag, faces = cone((0, 0.18), (1.45, 1.15))
    shapes = {
        "Cape": cone((0.1, 0.55), (1.5, 0.3), (0.15, 3.0), pleats=0.09),
        "Hoop": cone((0.16, 0.7), (1.05, 0.05)),
        "Gown": join([cone((0.16, radius), (1.05, 0.05), pleats=0.03) for radius in (0.35, 0.5, 0.65)]),
        "Rucksack": join([(half + np.array([0, 0.25, 0]), faces) for half in (bag, bag * (1, 1, -1) + (0, 0, 2.3))]),
        "Tall Hat": cone((0.1, 0.01), (1.68, 2.1)),
    }
    api.add_garments(plain.body, [new_object(name, arrays.new_mesh(name, *mesh)) for name, mesh in shapes.items()])
    assert verdicts(plain.body, 1e6) == []


@pytest.mark.parametrize("seed", range(5))
def test_spots_share_any_surface_equally(seed):
    random = np.random.default_rng(seed)
    points, triangles = random.normal(size=(30, 3)) * random.uniform(0.01, 3, (30, 1)), np.arange(30).reshape(-1, 3)
    corners, weights, area = survey.scatter(points, triangles, 4000)
    areas = length(area_vectors(points, triangles))
    assert np.bincount(corners[:, 0] // 3, minlength=10) * area == pytest.approx(areas, abs=area * 1.01)
    middle = np.average(points[triangles].mean(1), axis=0, weights=areas)
    assert blend(weights, points[corners]).mean(0) == pytest.approx(middle, abs=0.02)


@pytest.mark.parametrize("seed", range(3))
def test_every_point_is_in_view_and_the_lattices_make_up_the_picture(quick_checks, seed):
    random = np.random.default_rng(seed)
    points = random.normal(size=(50, 3)) * random.uniform(0.1, 2, 3) + random.normal(size=3)
    cameras = inspection.Cameras(points)
    pixels, origins, ways = cameras.rays(range(inspection.LATTICES))
    parts = [cameras.rays(range(n, n + 1))[0] for n in range(inspection.LATTICES)]
    assert np.array_equal(np.sort(np.concatenate(parts)), pixels)
    for view in range(len(inspection.VIEWS)):
        ray = np.searchsorted(pixels, np.ravel_multi_index((view, *cameras.project(view, points).T), cameras.shape))
        assert length(np.cross(points - origins[ray], ways[ray])).max() < 0.72 * cameras.step


@pytest.mark.long
@needs_assets
@pytest.mark.slow
@pytest.mark.parametrize("file", ["wardrobe", "game_character"])
def test_no_real_garment_is_a_misfit_in_any_real_pose(quick_checks, file):
    scene, poses = Scene(ASSETS / f"{file}.blend"), json.loads((ASSETS / "poses.json").read_bytes())[file]
    garments = [obj for obj in scene.body.users_scene[0].objects if obj.type == "MESH" and obj != scene.body]
    api.add_garments(scene.body, garments, covers=None)
    api.wear(scene.body, garments)
    scene["Rig"].animation_data_clear()
    for title in ("idle", "sprint", "punch", "sit", "crouch"):
        for bone in scene["Rig"].pose.bones:
            bone.rotation_mode, bone.rotation_quaternion = "QUATERNION", poses[title].get(bone.name, (1, 0, 0, 0))
        assert verdicts(scene.body, 1e6) == [], title

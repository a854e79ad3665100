import json
import shutil
import zlib

import bpy
import numpy as np
import pytest
from support import OUTFIT, ROOT, duplicate, keep_only, run, snapshot

from digifit_addon import api, services
from digifit_addon.blender import arrays, images, shape_keys
from digifit_addon.export import packed, points
from digifit_addon.geometry.mesh import dot
from tools.engines import read_glb, surfaces

RUNTIME_TESTS = ROOT / "tests" / "runtime"


def export(scene, folder, kind="GLB", **options):
    return json.loads(api.export_wardrobe(scene.body, folder, kind, **options).read_bytes())


def picture(path):
    image = bpy.data.images.load(str(path))
    image.colorspace_settings.is_data = True
    return images.pixels(image)


def test_the_package_is_whole_and_the_file_untouched(dressed, tmp_path):
    dressed.hair()
    api.save_outfit(dressed.body, "Autumn")
    dressed["Vest"].name = '../../<"背心">'
    before = snapshot()
    manifest = export(dressed, tmp_path / "deep" / "out")
    assert snapshot() == before
    assert [path.name for path in (tmp_path / "deep").iterdir()] == ["out"]
    folder, garments = tmp_path / "deep" / "out", {entry["id"]: entry for entry in manifest["garments"]}
    assert (manifest["format"], manifest["version"]) == ("digifit-wardrobe", 3)
    assert [entry["name"] for entry in garments.values()] == [
        *(g.name for g in api.garments(dressed.body)),
        "Bob",
    ]
    assert [garments[number]["name"] for number in manifest["outfits"]["Autumn"]] == [*OUTFIT[:3], '../../<"背心">']
    assert manifest["garments"][-1]["hair"]["hairline"] == manifest["body"]["hairline"]["mean"]
    assert manifest["body"]["hairline"]["mean"][1] == pytest.approx(1.7, abs=0.03)
    for entry in list(garments.values())[:-1]:
        assert (folder / entry["mask"]).resolve().parent == folder / "data"
        for key, image in (
            ("mask", dressed[entry["name"]].digifit.mask),
            ("normalMap", dressed[entry["name"]].digifit.normal_map),
        ):
            planes = picture(folder / entry[key])[..., 0].reshape(3, *image.size).transpose(1, 2, 0)
            assert np.allclose(planes, images.pixels(image)[..., :3], atol=1e-4)

    tree, _ = read_glb(folder / "wardrobe.glb")
    assert not [key for mesh in tree["meshes"] for key in mesh["primitives"][0]["attributes"] if "COLOR" in key]
    skin = next(material for material in tree["materials"] if material["name"] == "Body")
    assert skin["pbrMetallicRoughness"]["baseColorFactor"] == pytest.approx(
        dressed.body.data.materials[0].diffuse_color[:]
    )
    assert skin.get("alphaMode", "OPAQUE") == "OPAQUE"


@pytest.mark.skipif(not (shutil.which("node") and (RUNTIME_TESTS / "node_modules").is_dir()), reason="needs npm")
def test_khronos_validator_finds_no_error(small, tmp_path):
    small.hair()
    export(small, tmp_path)
    api.export_applied(small.body, tmp_path / "applied.glb")
    for name in ("wardrobe.glb", "applied.glb"):
        assert json.loads(run(["node", RUNTIME_TESTS / "validate.js", tmp_path / name]).stdout) == []


def test_fbx_package(small, tmp_path):
    small["Boots"].data.uv_layers.new(name="Lightmap")
    small["Boots"].data.color_attributes.new("Dirt", "FLOAT_COLOR", "CORNER")
    manifest = export(small, tmp_path, "fbx")
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.import_scene.fbx(filepath=str(tmp_path / manifest["model"]), colors_type="LINEAR")
    mesh = small["Vest"].data
    assert (mesh.uv_layers.keys(), mesh.color_attributes.keys()) == (["UVMap"], [])
    boots = small["Boots"].data
    assert (boots.uv_layers.keys(), boots.color_attributes.keys()) == (["UVMap", "Lightmap"], ["Dirt"])
    assert "Heavier" in mesh.shape_keys.key_blocks
    assert small["Vest"].matrix_world.to_scale()[:] == pytest.approx((1, 1, 1))
    assert bpy.data.actions


@pytest.mark.slow
def test_a_cancelled_export_leaves_the_old_package(dressed, tmp_path):
    (tmp_path / "wardrobe.json").write_text("old")
    before, work = snapshot(), api.export_wardrobe_steps(dressed.body, tmp_path)
    for _ in range(4):
        next(work)
    work.close()
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("wardrobe.json", "old")]
    assert snapshot() == before
    with pytest.raises(api.DigiFitError, match="is a file"):
        api.export_wardrobe(dressed.body, tmp_path / "wardrobe.json")


def unpacked(contents, columns):
    """As docs/package.md says."""
    data, found = np.frombuffer(zlib.decompress(contents), np.uint8), {}
    for column in columns:
        planes, data = np.split(data, [4 * column["rows"] * column["width"]])
        codes = np.einsum("cbr,b->rc", planes.reshape(column["width"], 4, -1).astype(int), 256 ** np.arange(4))
        found[column["name"]] = np.cumsum((codes >> 1) ^ -(codes & 1), axis=0) * column["step"]
    assert not len(data)
    return found


@pytest.mark.parametrize("seed", range(5))
def test_columns_and_maps_are_packed_without_loss(seed, tmp_path):
    rng = np.random.default_rng(seed)
    table = {
        "wide": (rng.normal(0, 10.0**seed, (50, 3)), 2**-12),
        "none": (np.zeros((0, 3)), 1),
        "one": (rng.integers(-(2**29), 2**29, 9), 1),
    }
    found = unpacked(*packed.columns(table))
    for name, (values, step) in table.items():
        assert np.abs(found[name].reshape(values.shape) - values).max(initial=0) <= step / 2
    bits = rng.integers(0, 2, (6, 13, 1), np.uint8)
    (tmp_path / "plain.png").write_bytes(packed.black_and_white(bits * 255))
    assert (picture(tmp_path / "plain.png")[..., :1] == bits).all()
    pixels = rng.integers(0, 2 + 63 * seed, (7, 5, 3), np.uint8)
    (tmp_path / "map.png").write_bytes(packed.planes(pixels))
    assert (np.rint(picture(tmp_path / "map.png")[..., 0] * 255).reshape(3, 7, 5) == pixels.transpose(2, 0, 1)).all()


def test_nodes_keep_their_names_unless_an_engine_would_confuse_them():
    names = points.NodeNames(["head", "Rig"])
    given = [names.give(name) for name in ("T-Shirt", "TShirt", "Head", "Belt_rigid.001", "a:b", "帽", "...", "Cool")]
    assert given == [
        "T-Shirt",
        "TShirt Mesh 2",
        "Head Mesh 2",
        "Belt_rigid.001 Mesh 2",
        "a_b Mesh 2",
        "帽",
        "... Mesh 2",
        "Cool",
    ]


@pytest.mark.parametrize("setup", ["moved", pytest.param("two parts, one subdivided", marks=pytest.mark.slow)])
def test_a_package_has_a_plain_model_and_its_points_beside_it(coarse, tmp_path, setup):
    if setup == "moved":
        coarse["Rig"].rotation_euler, coarse["Rig"].scale = (0.5, 0, 1), (1.2,) * 3
    else:
        top = duplicate(coarse.body, "Top")
        keep_only(top, lambda centre: centre.z > 1.5)
        keep_only(coarse.body, lambda centre: centre.z <= 1.5)
        api.add_body_parts(coarse.body, [top])
        coarse.body.modifiers.new("Subdivision", "SUBSURF").render_levels = 1
    keep_only(duplicate(coarse["Standard"], "Eyes"), lambda centre: 1.62 < centre.z < 1.66 and centre.y < -0.05)
    coarse["Eyes"].parent, coarse["Eyes"].hide_render = coarse["Rig"], False
    for name in ("Trousers", "Boots", "Sweater", "T-Shirt", "Skirt", "Hat"):
        bpy.data.objects.remove(coarse[name])
    coarse.dress("Vest", resolution=128)
    api.configure_garment(coarse.body, coarse["Vest"], firmness=0.5)
    before = snapshot()
    manifest = export(coarse, tmp_path, engine="web")
    assert snapshot() == before
    assert (manifest["version"], manifest["engine"]) == (3, "WEB")
    assert [(entry["name"], entry["firmness"]) for entry in manifest["garments"]] == [("Vest", 0.5)]
    assert {name: (tmp_path / name).stat().st_size for name in manifest["files"]} == manifest["files"]
    tree, _ = read_glb(tmp_path / "wardrobe.glb")
    assert "digifit" not in json.dumps(tree).lower()
    model = {name: positions for name, positions, _ in surfaces(tmp_path / "wardrobe.glb")}
    assert model.keys() == {"Eyes", "Vest", *manifest["body"]["objects"]}
    for layer in (manifest["body"], *manifest["garments"]):
        found = unpacked((tmp_path / layer["points"]).read_bytes(), layer["columns"])
        position, twin, corners = found["position"], found["twin"][:, 0], found["corners"]
        for mesh in layer["meshes"]:
            own = position[mesh["first"] :][: mesh["count"]]
            assert np.abs(model[mesh["node"]][::20, None] - own).max(2).min(1).max() < 1e-4
        assert np.abs(position[twin] - position).max() < 2e-4
        assert len(found["uv"]) == len(position) + len(corners)
        assert np.ptp(position[corners[found["weights"].all(1)]], axis=1).max(initial=0) < 0.2  # of one face
        assert np.median(np.linalg.norm(found["way"], axis=1)) == pytest.approx(1, abs=0.01)


@pytest.mark.slow
def test_exporting_again_replaces_the_package_and_nothing_else(small, tmp_path):
    game, alone = tmp_path / "game" / "hero", tmp_path / "alone"
    game.mkdir(parents=True)
    for path in (game.parent / "project.godot", game / "LICENSE"):
        path.write_text("mine")
    for options in (
        {},
        {"engine": "UNITY"},
        {"engine": "WEB", "viewer": False},
        {"engine": "GODOT"},
    ):
        manifest = export(small, game, **options)
        found = {path.relative_to(game).as_posix() for path in game.rglob("*") if path.is_file()}
        assert found == {"LICENSE", "wardrobe.json", "wardrobe.glb", *manifest["files"]}
        assert ("viewer.html" in found) == (options in ({}, {"engine": "WEB"}))
    assert (game / "LICENSE").read_text() == (game.parent / "project.godot").read_text() == "mine"
    export(small, alone, engine="GODOT")
    (alone / "project.godot").write_text((alone / "project.godot").read_text() + "; edited")
    export(small, alone, engine="GODOT")
    assert (alone / "project.godot").read_text().endswith("; edited")
    with pytest.raises(api.DigiFitError, match="engine must be one of WEB, GODOT, UNITY"):
        export(small, alone, engine="Unreal")


@pytest.mark.slow
def test_the_button_writes_for_the_web_unless_it_is_given_an_engine(small, tmp_path):
    bpy.context.scene.digifit.body = small.body
    for engine, options in (("UNITY", {"engine": "UNITY"}), ("WEB", {})):
        assert bpy.ops.digifit.export_wardrobe(directory=str(tmp_path), **options) == {"FINISHED"}
        assert json.loads((tmp_path / "wardrobe.json").read_bytes())["engine"] == engine


@pytest.mark.versions
def test_one_boot_on_a_mirrored_body_cuts_one_side_in_every_export(coarse, tmp_path):
    bpy.data.batch_remove(coarse.all("Trousers", "Sweater", "T-Shirt", "Skirt", "Hat"))
    for obj in coarse.all("Body", "Vest", "Boots"):
        keep_only(obj, lambda centre: centre.x > 0)
        if obj.name != "Boots":
            obj.modifiers.new("Mirror", "MIRROR")
            obj.modifiers.move(1, 0)
    arrays.add_group(coarse.body, services.KEEP_GROUP, (arrays.positions(coarse.body.data)[:, 2] > 1.6) * 1.0)
    coarse.dress("Boots", "Vest", resolution=128)
    before = snapshot()
    manifest = export(coarse, tmp_path, viewer=False)
    assert snapshot() == before
    body = unpacked((tmp_path / manifest["body"]["points"]).read_bytes(), manifest["body"]["columns"])
    assert np.array_equal(body["keep"][:, 0] > 0, body["position"][:, 1] > 1.6)
    assert dot(body["way"], body["position"] * (1, 0, 0))[np.abs(body["position"][:, 0]) > 0.5].mean() > 0
    skin = arrays.positions(api.apply(coarse.body)[0].data)
    left, right = (np.count_nonzero((skin[:, 2] < 0.2) & (skin[:, 0] * side > 0)) for side in (1, -1))
    assert left == 0 < right == np.count_nonzero(arrays.positions(coarse.body.data)[:, 2] < 0.2)
    api.configure(coarse.body, gap=0.015)
    toggled = api.apply(coarse.body, toggles=True)[0]
    assert arrays.positions(toggled.data)[shape_keys.deltas(toggled)["Shrink_Boots"].any(1), 0].min() > 0

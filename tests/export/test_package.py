import json
import shutil
import struct

import bpy
import numpy as np
import pytest
from support import OUTFIT, ROOT, duplicate, keep_only, run, snapshot

from digifit_addon import api
from digifit_addon.blender import arrays, images
from digifit_addon.core import raster

RUNTIME_TESTS = ROOT / "tests" / "runtime"


def export(scene, folder, kind="GLB"):
    return json.loads(api.export_wardrobe(scene.body, folder, kind).read_bytes())


def read_glb(path):
    data = path.read_bytes()
    size = struct.unpack("<I", data[12:16])[0]
    return json.loads(data[20 : 20 + size]), data[28 + size :]


def attribute(glb, name, key):
    tree, blob = glb
    mesh = tree["meshes"][next(node["mesh"] for node in tree["nodes"] if node["name"] == name)]
    accessor = tree["accessors"][mesh["primitives"][0]["attributes"][key]]
    start = tree["bufferViews"][accessor["bufferView"]].get("byteOffset", 0)
    width = {"SCALAR": 1, "VEC2": 2, "VEC3": 3}[accessor["type"]]
    return np.frombuffer(blob, "<f4", accessor["count"] * width, start).reshape(-1, width)


def picture(path):
    image = bpy.data.images.load(str(path))
    image.colorspace_settings.is_data = True
    return images.pixels(image)


def test_the_package_is_whole_and_the_file_untouched(baked, tmp_path):
    baked.hair()
    api.save_outfit(baked.body, "Autumn")
    baked["Vest"].name = '../../<"背心">'
    before = snapshot()
    manifest = export(baked, tmp_path / "deep" / "out")
    assert snapshot() == before
    assert [path.name for path in (tmp_path / "deep").iterdir()] == ["out"]
    folder, garments = tmp_path / "deep" / "out", {entry["id"]: entry for entry in manifest["garments"]}
    assert (manifest["format"], manifest["version"]) == ("digifit-wardrobe", 1)
    assert [entry["name"] for entry in garments.values()] == [
        *(g.name for g in api.garments(baked.body)),
        "Bob on Body",
    ]
    assert [garments[number]["name"] for number in manifest["outfits"]["Autumn"]] == [*OUTFIT[:3], '../../<"背心">']
    assert garments[8]["hair"]["hairline"] == manifest["body"]["hairline"]["mean"]
    assert manifest["body"]["hairline"]["mean"][1] == pytest.approx(1.7, abs=0.03)
    for entry in list(garments.values())[:-1]:
        assert (folder / entry["mask"]).resolve().parent == folder / "maps"
        for key, image in (
            ("mask", baked[entry["name"]].digifit.mask),
            ("normalMap", baked[entry["name"]].digifit.normal_map),
        ):
            assert np.allclose(picture(folder / entry[key]), images.pixels(image), atol=1e-4)

    tree, _ = read_glb(folder / "wardrobe.glb")
    assert not [key for mesh in tree["meshes"] for key in mesh["primitives"][0]["attributes"] if "COLOR" in key]
    skin = next(material for material in tree["materials"] if material["name"] == "Body")
    assert skin["pbrMetallicRoughness"]["baseColorFactor"] == pytest.approx(
        baked.body.data.materials[0].diffuse_color[:]
    )
    assert skin.get("alphaMode", "OPAQUE") == "OPAQUE"


@pytest.mark.skipif(not (shutil.which("node") and (RUNTIME_TESTS / "node_modules").is_dir()), reason="needs npm")
def test_khronos_validator_finds_no_error(baked, tmp_path):
    baked.hair()
    export(baked, tmp_path)
    api.export_applied(baked.body, tmp_path / "applied.glb")
    for name in ("wardrobe.glb", "applied.glb"):
        assert json.loads(run(["node", RUNTIME_TESTS / "validate.js", tmp_path / name]).stdout) == []


@pytest.mark.parametrize("setup", ["moved", "subdivided", pytest.param("two parts", marks=pytest.mark.once)])
def test_vertex_data_is_in_the_models_axes(plain, tmp_path, setup):
    if setup == "moved":
        plain["Rig"].rotation_euler, plain["Rig"].scale = (0.5, 0, 1), (1.5,) * 3
    if setup == "two parts":
        top = duplicate(plain.body, "Top")
        keep_only(top, lambda centre: centre.z > 1.5)
        keep_only(plain.body, lambda centre: centre.z <= 1.5)
        api.add_body_parts(plain.body, [top])
    if setup in ("subdivided", "two parts"):
        for obj in plain.all("Body", "Vest"):
            obj.modifiers.new("Subdivision", "SUBSURF").render_levels = 1
    plain.dress("Vest")
    manifest = export(plain, tmp_path)
    glb, mask = read_glb(tmp_path / "wardrobe.glb"), picture(tmp_path / manifest["garments"][0]["mask"])[::-1]
    for name in ("Body", "Vest"):
        agree = (attribute(glb, name, "_DIGIFIT_NORMAL") * attribute(glb, name, "NORMAL")).sum(1)
        assert np.median(agree) == pytest.approx(1, abs=0.02)
    assert np.median(raster.sample(mask, attribute(glb, "Vest", "_DIGIFIT_UV"))[:, 0]) == 1
    points = np.concatenate([attribute(glb, name, "_DIGIFIT_POINT") for name in manifest["body"]["objects"]])
    if setup == "moved":  # subdivided faces are too small to need probes
        probes = np.fromfile(tmp_path / manifest["body"]["probes"], "<f4").reshape(-1, 9)
        assert np.isin(probes[:, :3], points).all()


@pytest.mark.once
def test_plain_masks_are_in_the_bodys_own_uvs(plain, tmp_path):
    mesh = plain.body.data
    rest = arrays.positions(mesh)[arrays.corner_vertices(mesh)]
    arrays.write(mesh, "UVMap", np.c_[np.abs(rest[:, 0]), rest[:, 2] / 2], "CORNER")
    keep_only(plain["Boots"], lambda centre: centre.x > 0)
    plain.dress("Boots", "Trousers")
    one_boot, trousers = (
        picture(tmp_path / g["plainMasks"][0]["file"])[..., 0] for g in export(plain, tmp_path)["garments"]
    )
    assert set(np.unique(trousers)) == {0, 1}
    assert raster.sample(trousers[..., None], np.array([(0.12, 0.3), (0.02, 0.8)])).ravel().tolist() == [0, 1]
    assert one_boot.mean() > 0.995  # the bare foot shares all its texels but the padding


def test_fbx_package(baked, tmp_path):
    manifest = export(baked, tmp_path, "fbx")
    heights = arrays.read(baked["Vest"].digifit.projection.data, "height")[arrays.corner_vertices(baked["Vest"].data)]
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.import_scene.fbx(filepath=str(tmp_path / manifest["model"]), colors_type="LINEAR")
    mesh = baked["Vest"].data
    assert mesh.uv_layers.keys() == ["UVMap", *(f"digifit_uv{n}" for n in range(1, 5))]
    assert np.allclose(arrays.read(mesh, "digifit_uv2")[:, 0], heights, atol=1e-6)
    assert "digifit_normal" in mesh.color_attributes
    assert "Heavier" in mesh.shape_keys.key_blocks


@pytest.mark.once
def test_a_cancelled_export_leaves_the_old_package(baked, tmp_path):
    (tmp_path / "wardrobe.json").write_text("old")
    before, work = snapshot(), api.export_wardrobe_steps(baked.body, tmp_path)
    for _ in range(4):
        next(work)
    work.close()
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("wardrobe.json", "old")]
    assert snapshot() == before
    with pytest.raises(api.DigiFitError, match="is a file"):
        api.export_wardrobe(baked.body, tmp_path / "wardrobe.json")

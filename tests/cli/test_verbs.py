import json

import bpy
import numpy as np
import pytest
from support import Scene, points, select

from digifit_addon import api, cli
from digifit_addon.blender import addons
from digifit_addon.geometry.mesh import length

BAKE = ("--body", "Body", "--resolution", "256", "--output", "out.blend")


@pytest.mark.versions
def test_bake_then_check(digifit, plain_file, tmp_path):
    original = plain_file.read_bytes()
    result = digifit("bake", plain_file, *BAKE, "--garments", "Trousers", "Boots")
    assert sorted(result["baked"]) == ["Boots", "Trousers"]
    assert "Baking Boots" in result["stderr"]
    assert plain_file.read_bytes() == original
    assert [path.name for path in tmp_path.iterdir()] == ["out.blend"]
    assert digifit("check", "out.blend", "--outfit", "Trousers", "Boots")["passed"]
    failed = digifit("check", "out.blend", "--outfit", "Trousers", "Boots", "--unfitted", code=1)
    assert failed["checks"][0]["pairs"][0]["outer"] == "Boots"


@pytest.mark.slow
def test_a_second_run_redoes_only_what_changed(digifit, plain):
    plain.save("in.blend")
    digifit("bake", "in.blend", *BAKE, "--garments", "Hat", "Boots")
    Scene("in.blend")["Hat"].location.z = 0.002
    plain.save("in.blend")
    result = digifit("bake", "in.blend", *BAKE, "--garments", "Hat", "Boots")
    assert (result["baked"], result["unchanged"]) == (["Hat"], ["Boots"])
    assert digifit("bake", "out.blend", "-o", "out.blend")["baked"] == []
    assert digifit("check", "out.blend", "--outfit", "Boots")["passed"]


@pytest.mark.slow
def test_garment_files_and_one_bad_one(digifit, plain, tmp_path):
    folder = tmp_path / "clothes"
    folder.mkdir()
    bpy.context.scene.frame_set(10)
    expected = {name: points(plain[name]).mean(0) for name in ("Vest", "Boots", "Hat")}
    bpy.context.scene.frame_set(1)
    for module in ("io_scene_gltf2", "io_scene_fbx"):
        addons.enable(module)
    select(plain["Vest"], plain["Rig"])
    bpy.ops.export_scene.gltf(filepath=str(folder / "Vest.glb"), use_selection=True)
    select(plain["Boots"], plain["Rig"])
    bpy.ops.export_scene.fbx(filepath=str(folder / "Boots.fbx"), use_selection=True)
    select(plain["Hat"])
    bpy.ops.wm.obj_export(filepath=str(folder / "Hat.obj"), export_selected_objects=True, export_materials=False)
    (folder / "Hat.OBJ").write_bytes(b"\xef\xbb\xbf" + (folder / "Hat.obj").read_bytes().replace(b"\n", b"\r\n"))
    (folder / "Hat.obj").unlink()
    (folder / "Broken.glb").write_bytes(b"not a model")
    bpy.data.batch_remove(plain.all(*expected))
    plain.save("in.blend")

    result = digifit("bake", "in.blend", *BAKE, "--garments", folder, "Troosers", "gone.fbx", code=2)
    assert sorted(result["baked"]) == ["Boots", "Hat", "Vest"]
    assert "Broken.glb" in result["errors"][0]
    assert 'Did you mean "Trousers"?' in result["errors"][1]
    assert '"gone.fbx" does not exist' in result["errors"][2]
    assert digifit("bake", "out.blend", *BAKE, "--garments", folder, code=2)["baked"] == []
    scene = Scene("out.blend")
    assert sorted(garment.name for garment in api.garments(scene.body)) == ["Boots", "Hat", "Vest"]
    assert [obj.name for obj in bpy.data.objects if obj.type == "ARMATURE"] == ["Rig"]
    bpy.context.scene.frame_set(10)
    for name, middle in expected.items():
        assert length(points(scene[name]).mean(0) - middle) < 0.02
    assert api.check(scene.body).passed


def test_embedded_scripts_are_not_run(digifit, baked, tmp_path, monkeypatch):
    script = bpy.data.texts.new("startup.py")
    script.write(f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    script.use_module = True
    baked.save("in.blend")
    monkeypatch.setattr(bpy.context.preferences.filepaths, "use_scripts_auto_execute", True)
    digifit("check", "in.blend")
    assert not (tmp_path / "ran").exists()


@pytest.mark.slow
def test_check_all(digifit, baked, tmp_path):
    api.save_outfit(baked.body, "Autumn")
    for garment in baked.all("T-Shirt", "Skirt", "Hat", "Vest"):
        api.remove_garment(baked.body, garment)
    baked.save("in.blend")
    wrong = [check["wrong"] for check in digifit("check", "in.blend", "--all", "--unfitted", code=1)["checks"]]
    assert len(wrong) == (tmp_path / "in-check.html").read_text().count("<article") == 3
    assert wrong == sorted(wrong, reverse=True)
    assert [check["title"] for check in digifit("check", "in.blend", "--all", "outfits")["checks"]] == ["Autumn"]


@pytest.mark.slow
def test_apply_and_export(digifit, baked_file, tmp_path):
    assert digifit("apply", baked_file, "--outfit", "Hat", "-o", "a.blend")["objects"] == [
        "Body Applied",
        "Hat Applied",
    ]
    Scene("a.blend")
    assert sorted(o.name for o in bpy.data.objects if o.type == "MESH" and not o.hide_render) == [
        "Body Applied",
        "Hat Applied",
    ]
    report = digifit("apply", baked_file, "--outfit", "Boots", "-o", "a.glb", "--merge", "--influences", "2")
    assert [(report[when]["meshes"], report[when]["influences"] > 2) for when in ("before", "after")] == [
        (2, True),
        (1, False),
    ]
    assert report["after"]["triangles"] < report["before"]["triangles"]
    assert (tmp_path / "a.glb").read_bytes()[:4] == b"glTF"
    digifit("export", baked_file, "--method", "classic", "-o", "package")
    assert json.loads((tmp_path / "package" / "wardrobe.json").read_bytes())["settings"]["method"] == "CLASSIC"


def test_fit_hair(digifit, plain, plain_file):
    expected = points(plain.hair())
    api.save_hairline(plain["Standard"], "line.json")
    words = ("--hair", "Bob", "--standard", "Standard", "--character", "Body", "-o", "out.blend")
    digifit("fit-hair", plain_file, *words, "--hairline", "line.json")
    assert digifit("fit-hair", "out.blend", *words)["fitted"] == ["Bob on Body"]
    assert np.allclose(points(Scene("out.blend")["Bob on Body"]), expected, atol=1e-5)


@pytest.mark.slow
def test_bad_input(digifit, plain_file, baked_file, tmp_path):
    (tmp_path / "junk.blend").write_text("junk")
    for words, cause in [
        (("check", "missing.blend"), "is not a file"),
        (("check", "junk.blend"), "cannot be opened"),
        (("check", plain_file), "--body"),
        (("check", baked_file, "--outfit", "Bob"), "is not a garment"),
        (("check", baked_file, "-o", baked_file), "must be an .html"),
        (("apply", baked_file, "-o", "a.stl"), "GLB, FBX"),
        (("apply", baked_file, "-o", "a.glb", "--influences", "0"), "from 1 to 32"),
        (("apply", baked_file, "-o", "a.glb", "--action", "Jog"), 'no action "Jog"'),
        (("check", baked_file, "--frame", "99999999999"), "rame"),
        (("bake", baked_file, "-o", "a.txt"), "must be a .blend"),
        (("bake", baked_file, "-o", "junk.blend/a.blend"), "cannot be written"),
        (("bake", baked_file, "-o", "a.blend", "--resolution", "9000"), "8192"),
    ]:
        assert cause in digifit(*words, code=2)["errors"][0]
    assert [path.name for path in tmp_path.iterdir()] == ["junk.blend"]
    assert cli.main(["bake"]) == 2

"""What an export may replace, and what it must not give away."""

import json
import sys
import zipfile
from pathlib import Path

import bpy
import numpy as np
import pytest
from support import ROOT, run

from digifit_addon import api
from digifit_addon.geometry import png


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_exporting_again_keeps_what_the_user_changed(small, tmp_path):
    manifest = api.export_wardrobe(small.body, tmp_path, engine="GODOT")
    manifest.write_text(json.dumps(json.loads(manifest.read_bytes()), indent=2))  # as an editor may
    edited = ["wardrobe_example.tscn", "addons/digifit/fit.gd", next(tmp_path.glob("data/*Hat-mask*"))]
    for name in edited:
        (tmp_path / name).write_bytes(b"mine")
    bpy.data.objects.remove(small["Hat"])
    api.export_wardrobe(small.body, tmp_path, engine="GODOT")
    assert [(tmp_path / name).read_bytes() for name in edited] == [b"mine"] * 3
    assert list(tmp_path.glob("data/*Hat*")) == edited[2:]

    (tmp_path / "wardrobe.glb").write_bytes(b"mine")
    before = contents(tmp_path)
    with pytest.raises(api.DigiFitError, match=r'wardrobe\.glb" is not as DigiFit wrote it'):
        api.export_wardrobe(small.body, tmp_path, engine="GODOT")
    assert contents(tmp_path) == before


@pytest.mark.parametrize("name", ["wardrobe.json", "viewer.html"])
def test_a_file_that_is_not_ours_is_not_replaced(small, tmp_path, name):
    (tmp_path / name).write_text("{}")
    with pytest.raises(api.DigiFitError, match="would be lost"):
        api.export_wardrobe(small.body, tmp_path)
    assert contents(tmp_path) == {name: b"{}"}


@pytest.mark.parametrize("version", [1, 2])
def test_an_earlier_releases_package_is_replaced(small, tmp_path, version):
    with zipfile.ZipFile(ROOT / "tests" / "data" / f"package-{version}.zip") as archive:
        archive.extractall(tmp_path)
    before = contents(tmp_path)
    written = json.loads(api.export_wardrobe(small.body, tmp_path).read_bytes())["digests"]
    left = {name: data for name, data in contents(tmp_path).items() if name not in written}
    assert not left.keys() & before.keys()
    assert left.get("digifit.js.old") == (before["digifit.js"] if version == 1 else None)  # it may have been edited


@pytest.mark.versions
@pytest.mark.parametrize("ending", ["glb", "fbx"])
def test_no_path_of_this_machine_is_exported(small, tmp_path, ending):
    home, pictures = tmp_path / "secret", []
    for number, obj in enumerate(small.all("Body", "Boots", "Vest")):
        (path := home / obj.name / "colour.png").parent.mkdir(parents=True)
        pictures.append(png.encode(np.full((4, 4, 3), 50 * number, np.uint8)))
        path.write_bytes(pictures[-1])
        tree = obj.data.materials[0].node_tree
        node = tree.nodes.new("ShaderNodeTexImage")
        node.image, obj["source"] = bpy.data.images.load(str(path)), str(path)
        tree.links.new(node.outputs[0], tree.nodes["Principled BSDF"].inputs["Base Color"])
        if number:
            node.image.pack()
    bpy.ops.wm.save_as_mainfile(filepath=str(home / "hero.blend"))
    api.export_applied(small.body, model := tmp_path / "out" / f"a.{ending}")
    api.export_wardrobe(small.body, tmp_path / "out", ending, "UNITY")
    for name, data in contents(tmp_path / "out").items():
        assert b"secret" not in data and str(tmp_path.parents[2]).encode() + b"/" not in data, name
    assert all(picture in model.read_bytes() for picture in pictures)
    if ending == "fbx":
        pytest.importorskip("ufbx")
        found = json.loads(run([sys.executable, Path(__file__).with_name("read_fbx.py"), model, 0]).stdout)
        assert sorted(found["textures"].values()) == sorted(map(len, pictures))

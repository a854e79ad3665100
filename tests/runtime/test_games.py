"""What a game does with characters, in each runtime: crowds, changes in the background, and garments as downloads."""

import json
from functools import cache

import bpy
import pytest
from runtime import needs, packages
from support import Scene, select

from digifit_addon import api
from digifit_addon.blender import arrays
from digifit_addon.export.engines import runtime
from tools import engines

pytestmark = pytest.mark.slow
EXPECTED = {
    "start": ["Trousers", "Sweater", "Bob"],
    "slider": pytest.approx(0.7),
    "shared": True,
    "keptOld": True,
    "lastWins": ["Trousers", "Bob"],
    "plainCallWins": ["Skirt", "Bob"],
    "added": "Hat",
    "equipped": ["Skirt", "Loose", "Hat"],
    "sliders": [0.25] * 3,
    "movedByHair": 1,
    "againIsFree": True,
    "cloneIsAlike": True,
    "clone": [["Trousers", "Hat"], 3],
    "leaked": 0,
}


@cache
def game(coarse_file):
    """A package with a file for each garment; a hat with a bone of its own from another .blend; and another body's."""
    folder = coarse_file.with_name("game")
    scene = Scene(coarse_file)
    select(scene["Rig"])
    bpy.ops.object.mode_set(mode="EDIT")
    bones = scene["Rig"].data.edit_bones
    feather = bones.new("Feather")
    feather.head, feather.tail, feather.parent = (0, 0, 1.8), (0, 0.1, 1.9), bones["Head"]
    bpy.ops.object.mode_set(mode="OBJECT")
    arrays.add_group(scene["Hat"], "Feather", (arrays.positions(scene["Hat"].data)[:, 2] > 1.75) * 0.5)
    scene.dress("Hat", resolution=128)
    (hat,) = api.export_garments(scene.body, [scene["Hat"]], folder / "shop", engine="GODOT")
    scene["Rig"].scale = (1.1,) * 3
    (stranger,) = api.export_garments(scene.body, [scene["Hat"]], folder / "other", engine="GODOT")

    scene = Scene(coarse_file)
    for obj in scene.all("Body", "Trousers", "Skirt", "Sweater"):
        obj.data.shape_keys.key_blocks["Heavier"].value = 0.7
    api.configure(scene.body, resolution=128)
    api.add_garments(scene.body, scene.all("Trousers", "Skirt", "Sweater"))
    api.add_garment(scene.body, scene.hair("OFFSET"), covers=False)
    packages.add_loose_hair(scene)
    api.add_garment(scene.body, scene[packages.LOOSE_HAIR], covers=False)
    api.bake(scene.body)
    api.wear(scene.body, scene.all("Trousers", "Sweater", packages.HAIR))
    api.save_outfit(scene.body, "First")
    api.wear(scene.body, api.garments(scene.body))  # a heap, as after adding a wardrobe
    api.export_wardrobe(scene.body, folder, engine="GODOT", separate=True)
    return folder, {"hat": hat, "stranger": stranger}


def judge(found, **more):
    assert "was exported for another body" in found.pop("refusal")
    assert found == EXPECTED | more


@needs.godot
def test_in_godot(coarse_file):
    folder, job = game(coarse_file)
    found = engines.ask(engines.godot(folder, "game.gd"), job)
    assert found.pop("lods") > 1
    judge(found, hiddenAtFirst=True, newBoneParent="Head", bindError=pytest.approx(0, abs=1e-4))


@needs.browser
def test_in_threejs(coarse_file, tmp_path):
    folder, job = game(coarse_file)
    for name, contents in runtime("WEB", "GLB", tmp_path).items():
        (tmp_path / name).write_bytes(contents)
    urls = {key: f"/{path.relative_to(folder)}" for key, path in job.items()}
    found = packages.in_page([tmp_path, folder], "game.js", "play", **urls)
    more = {"drawn": [3, 0, 3], "readTwice": [], "leftOver": 0, "depthMaterials": 4}
    judge(found, newBoneParent="Head", bindError=pytest.approx(0, abs=1e-4), **more)


@needs.dotnet
def test_in_dotnet(coarse_file, tmp_path):
    folder, job = game(coarse_file)
    models = {"": engines.surfaces(folder / "wardrobe.glb")}
    for path in (job["hat"], *folder.glob("garments/*")):
        manifest, model = engines.garment_file(path, tmp_path)
        models[manifest["garments"][0]["name"]] = engines.surfaces(model)
    listed = {name: engines.case(folder, found, [], False)["surfaces"] for name, found in models.items()}
    command = engines.dotnet(tmp_path, [*engines.CORE_SOURCES, engines.HARNESS / "dotnet" / "Game.cs"])
    judge(engines.ask(command, {**job, "folder": folder, "models": listed}), readTwice=[])


def test_each_garment_is_a_file_with_its_mesh_and_its_data(coarse_file, tmp_path):
    folder, _ = game(coarse_file)
    assert [name for name, *_ in engines.surfaces(folder / "wardrobe.glb")] == ["Body"]
    for entry in json.loads((folder / "wardrobe.json").read_bytes())["garments"]:
        manifest, model = engines.garment_file(folder / entry["file"], tmp_path)
        assert entry["points"] in manifest["files"] and (folder / entry["picture"]).is_file()
        assert [name for name, *_ in engines.surfaces(model)] == [mesh["node"] for mesh in entry["meshes"]]

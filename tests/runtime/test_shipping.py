"""The Godot and Unity folders, as a game takes them in."""

import json
import shutil

import bpy
import pytest
from runtime import needs, packages
from support import Scene

from digifit_addon import api
from tools import engines

pytestmark = pytest.mark.slow
PRESET = """[preset.0]
name="Game"
platform="Linux"
export_filter="all_resources"
include_filter=""
exclude_filter=""
[preset.0.options]
"""


@pytest.mark.long
@needs.godot
def test_two_packages_in_one_godot_project_work_in_the_exported_game(coarse_file, tmp_path):
    project, pack = tmp_path / "project", tmp_path / "game.pck"
    hero = shutil.copytree(packages.exported(packages.mannequin(coarse_file), "GODOT"), project / "cast" / "hero")
    (hero / "project.godot").unlink()
    (project / "project.godot").write_text("config_version=5\n")
    (project / "export_presets.cfg").write_text(PRESET)
    scene = Scene(packages.mannequin(coarse_file))
    for garment in api.garments(scene.body)[2:]:
        bpy.data.objects.remove(garment)
    api.export_wardrobe(scene.body, project / "rival", engine="GODOT", separate=True, outfit=api.garments(scene.body))
    assert len(list(project.rglob("digifit_wardrobe.gd"))) == 1
    command = engines.godot(project, "shipped.gd")
    engines.run(engines.GODOT, "--headless", "--path", project, "--import")
    engines.run(engines.GODOT, "--headless", "--path", project, "--export-pack", "Game", pack)
    shutil.rmtree(project)
    command[command.index("--path") : command.index(project) + 1] = "--main-pack", pack
    job = {"res://cast/hero/wardrobe_example.tscn": "Autumn <b>", "res://rival/wardrobe_example.tscn": ""}
    assert engines.ask(command, job) == [packages.WORN, [garment.name for garment in api.garments(scene.body)]]


@needs.dotnet
def test_the_unity_package_is_laid_out_for_the_package_manager_and_compiles(coarse_file, tmp_path):
    folder = packages.exported(packages.mannequin(coarse_file), "UNITY", None)
    assert (folder / "wardrobe.fbx").is_file()
    package = folder / "com.digifit.runtime"
    assert json.loads((package / "package.json").read_bytes())["name"] == package.name
    assets = [path for path in package.rglob("*") if path.suffix != ".meta"]
    assert len({path.with_name(f"{path.name}.meta").read_text().split()[3] for path in assets}) == len(assets)
    assert {path.suffix for path in (folder / "data").iterdir()} == {".bytes"}
    assert not [path for path in package.glob("Runtime/Core/*.cs") if "UnityEngine" in path.read_text()]
    engines.dotnet(tmp_path, [*package.rglob("*.cs"), engines.HARNESS / "dotnet" / "UnityEngine.cs"], as_unity=True)

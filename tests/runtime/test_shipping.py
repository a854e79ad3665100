"""The Godot and Unity folders, as a game takes them in."""

import json
import shutil

import pytest
from runtime import needs, packages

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


@needs.godot
def test_a_package_in_a_folder_of_a_godot_project_works_in_the_exported_game(coarse_file, tmp_path):
    project, pack = tmp_path / "project", tmp_path / "game.pck"
    hero = shutil.copytree(packages.exported(packages.mannequin(coarse_file), "GODOT"), project / "cast" / "hero")
    (hero / "project.godot").unlink()
    (project / "project.godot").write_text("config_version=5\n")
    (project / "export_presets.cfg").write_text(PRESET)
    command = engines.godot(project, "shipped.gd")
    engines.run(engines.GODOT, "--headless", "--path", project, "--import")
    engines.run(engines.GODOT, "--headless", "--path", project, "--export-pack", "Game", pack)
    shutil.rmtree(project)
    command[command.index("--path") : command.index(project) + 1] = "--main-pack", pack
    job = {"scene": "res://cast/hero/wardrobe_example.tscn", "outfit": "Autumn <b>"}
    assert engines.ask(command, job) == list(packages.SOFT)


@needs.dotnet
def test_the_unity_package_is_laid_out_for_the_package_manager_and_compiles(coarse_file, tmp_path):
    folder = packages.exported(packages.mannequin(coarse_file), "UNITY", "FBX")
    package = folder / "com.digifit.runtime"
    assert json.loads((package / "package.json").read_bytes())["name"] == package.name
    assets = [path for path in package.rglob("*") if path.suffix != ".meta"]
    assert len({path.with_name(f"{path.name}.meta").read_text().split()[3] for path in assets}) == len(assets)
    assert {path.suffix for path in (folder / "data").iterdir()} == {".bytes"}
    assert not [path for path in package.glob("Runtime/Core/*.cs") if "UnityEngine" in path.read_text()]
    harness = [engines.HARNESS / "dotnet" / name for name in ("UnityEngine.cs", "Dress.cs")]
    engines.dotnet(tmp_path, [*package.rglob("*.cs"), *harness])

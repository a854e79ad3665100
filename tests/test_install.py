"""The three ways in: the extension zip, the shipped script, and pip."""

import json
import shutil
import sys
import tomllib
from pathlib import Path

import pytest
from support import ASSETS, BLENDER, ROOT, blender_script, needs_executable, needs_wheel, run

from tools import build_extension

DRESS = """
import bpy, sys
bpy.ops.extensions.package_install_files(filepath=sys.argv[-2], repo="user_default", enable_on_install=True)
bpy.ops.wm.save_userpref()
from bl_ext.user_default.digifit import api
bpy.ops.wm.open_mainfile(filepath=sys.argv[-1])
objects = bpy.data.objects
body = bpy.context.scene.digifit.body = objects["Body"]
for obj in bpy.context.view_layer.objects:
    obj.select_set(obj.name in ("Trousers", "Boots"))
bpy.ops.digifit.add_selected()
bpy.ops.digifit.bake()
api.wear(body, [objects["Trousers"], objects["Boots"]])
print("DRESSED", api.check(body).passed, "digifit_addon" in sys.modules)
"""


@pytest.fixture(scope="module")
def installed(plain_file, tmp_path_factory):
    """A Blender profile with the built zip, and what dressing a character with it printed."""
    folder = tmp_path_factory.mktemp("profile")
    profile = {"BLENDER_USER_RESOURCES": str(folder)}
    return profile, blender_script(DRESS, build_extension.build(folder), plain_file, env=profile).stdout


def test_the_zip_dresses_a_character(installed):
    assert "DRESSED True False" in installed[1]


@needs_executable
@pytest.mark.parametrize("way", ["command", "script", "script beside the add-on"])
def test_blenders_command_lines(installed, baked_file, tmp_path, way):
    start = (
        [BLENDER, "-c", "digifit"]
        if way == "command"
        else [BLENDER, "-b", "-P", ROOT / "digifit_addon" / "run.py", "--"]
    )
    profile = {"BLENDER_USER_RESOURCES": str(tmp_path)} if way == "script" else installed[0]
    printed = run([*start, "check", baked_file, "--unfitted", "--json"], code=1, env=profile).stdout
    assert json.loads(next(line for line in printed.splitlines() if line.startswith("{")))["passed"] is False


@needs_wheel
@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git", "folder"])
def test_pip_install(plain_file, tmp_path, source):
    uv, checkout = Path(sys.executable).with_name("uv"), tmp_path / "checkout"
    if not uv.exists():
        pytest.skip("needs uv beside this Python: make test")
    shutil.copytree(ROOT / "digifit_addon", checkout / "digifit_addon", ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copytree(ROOT / "runtimes", checkout / "runtimes")
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, checkout)
    if source == "wheel":
        run([uv, "build", "--wheel", "--python", sys.executable, "--out-dir", tmp_path, checkout])
        package = next(tmp_path.glob("*.whl"))
    elif source == "folder":  # the README's `pip install .`
        package = checkout
    else:
        for words in ("init", "add .", "-c user.name=Test -c user.email=test@example.com commit -m Test"):
            run(["git", *words.split()], cwd=checkout)
        package = f"git+{checkout.as_uri()}"
    run([uv, "venv", "--python", sys.executable, tmp_path / "env"])
    run([uv, "pip", "install", "--python", tmp_path / "env", package])
    command = tmp_path / "env" / "bin" / "digifit"
    shutil.rmtree(checkout)
    is_real = ASSETS.is_dir() and source != "folder"
    blend, outfit = (ASSETS / "wardrobe.blend", ["Jeans", "TShirt"]) if is_real else (plain_file, ["Trousers", "Boots"])
    run([command, "bake", blend, "--body", "Body", "--garments", *outfit, "--output", "baked.blend"], cwd=tmp_path)
    assert json.loads(run([command, "check", "baked.blend", "--outfit", *outfit, "--json"], cwd=tmp_path).stdout)[
        "passed"
    ]
    if source == "folder":  # pip makes the same wheel of it
        return
    run([command, "export", "baked.blend", "--output", "package"], cwd=tmp_path)
    run([command, "export", "baked.blend", "--output", "game", "--engine", "godot"], cwd=tmp_path)
    assert (tmp_path / "game" / "addons" / "digifit" / "fit.gd").is_file()
    assert (tmp_path / "package" / "digifit.js").is_file()


@needs_wheel
def test_a_script_that_rendered_exits_by_itself(baked_file):
    """With the add-on still registered, the wheel would not shut down, and hang after a GPU render."""
    source = f"""
import bpy, digifit_addon
digifit_addon.register()
bpy.context.scene.render.engine = "BLENDER_WORKBENCH"
bpy.context.scene.render.resolution_percentage = 2
bpy.ops.render.render()
bpy.ops.wm.open_mainfile(filepath={str(baked_file)!r})
print("done")
"""
    assert "done" in run([sys.executable, "-c", source], cwd=ROOT).stdout


def test_versions_agree():
    manifest, project = (
        tomllib.loads((ROOT / name).read_text()) for name in ("blender_manifest.toml", "pyproject.toml")
    )
    assert manifest["version"] == project["project"]["version"]

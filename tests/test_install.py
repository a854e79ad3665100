"""The three ways in: the extension zip, the shipped script, and pip."""
# ruff: noqa: F811

import json
import re
import shutil
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest
from runtime import needs
from runtime.conftest import coarse_file  # noqa: F401
from support import BLENDER, ROOT, blender_script, needs_executable, needs_wheel, run

from digifit_addon.export.engines import THREE
from tools import build_extension, engines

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
api.configure(body, resolution=256)
bpy.ops.digifit.bake()
api.wear(body, [objects["Trousers"], objects["Boots"]])
print("DRESSED", api.check(body).passed, "digifit_addon" in sys.modules)
api.export_wardrobe(body, sys.argv[-2] + ".package")
"""


@pytest.fixture(scope="module")
def installed(coarse_file, tmp_path_factory):
    """A Blender profile with the built zip, and what dressing a character with it printed."""
    folder = tmp_path_factory.mktemp("profile")
    profile = {"BLENDER_USER_RESOURCES": str(folder)}
    built = build_extension.build(folder)
    if engines.NODE and not THREE.exists():  # `make build` would have put it there first
        engines.run(ROOT / "tools" / "bundle-three.sh", folder / THREE.name)
        with zipfile.ZipFile(built, "a") as archive:
            archive.write(folder / THREE.name, THREE.relative_to(ROOT))
    return profile, blender_script(DRESS, built, coarse_file, env=profile).stdout


def files_in(folder):
    return {path.relative_to(folder) for path in folder.rglob("*") if path.is_file()}


@pytest.mark.slow
@pytest.mark.versions
def test_the_zip_dresses_and_exports_a_character(installed):
    assert "DRESSED True False" in installed[1]
    page = next(Path(installed[0]["BLENDER_USER_RESOURCES"]).glob("*.package/viewer.html")).read_text("utf-8")
    assert ("var digifitThree" in page) == bool(THREE.exists() or engines.NODE)


@pytest.mark.slow
@needs.browser
def test_the_zips_viewer_opens_offline(installed):
    (folder,) = Path(installed[0]["BLENDER_USER_RESOURCES"]).glob("*.package")
    found = engines.ask(engines.browser("offline.mjs"), {"folder": folder})
    assert found == {"worn": ["Trousers", "Boots"], "errors": [], "stopped": []}


@pytest.mark.slow
def test_the_zip_has_only_readable_code_and_none_that_connects(installed):
    with zipfile.ZipFile(next(Path(installed[0]["BLENDER_USER_RESOURCES"]).glob("*.zip"))) as archive:
        texts = {name: archive.read(name).decode() for name in archive.namelist() if name.endswith((".py", ".js"))}
    python = "".join(text for name, text in texts.items() if name.endswith(".py"))
    network = r"distributed|dask|socket|urllib(?!\.parse)|http|requests"
    assert not re.findall(rf"pip install|(?:import|from) (?:{network})\b", python)
    assert all(len(text) < 120 * (text.count("\n") + 1) for text in texts.values())


@needs_executable
@pytest.mark.versions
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


@pytest.mark.long
@needs_wheel
@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git", "folder"])
def test_pip_install(coarse_file, tmp_path, source):
    """Each way gives the whole package. The README's `pip install .` also gets Blender, and is put to work."""
    uv, checkout = Path(sys.executable).with_name("uv"), tmp_path / "checkout"
    if not uv.exists():
        pytest.skip("needs uv beside this Python: make test")
    for name in ("digifit_addon", "runtimes"):
        shutil.copytree(ROOT / name, checkout / name, ignore=shutil.ignore_patterns("__pycache__"))
    wanted = files_in(checkout / "digifit_addon") | {"runtimes" / path for path in files_in(checkout / "runtimes")}
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, checkout)
    if source == "wheel":
        run([uv, "build", "--wheel", "--python", sys.executable, "--out-dir", tmp_path, checkout])
        package = [next(tmp_path.glob("*.whl")), "--no-deps"]
    elif source == "git":
        for words in ("init", "add .", "-c user.name=Test -c user.email=test@example.com commit -m Test"):
            run(["git", *words.split()], cwd=checkout)
        package = [f"git+{checkout.as_uri()}", "--no-deps"]
    else:
        package = [checkout]
    run([uv, "venv", "--python", sys.executable, tmp_path / "env"])
    run([uv, "pip", "install", "--python", tmp_path / "env", *package])
    shutil.rmtree(checkout)
    assert files_in(next(tmp_path.glob("env/lib/*/site-packages/digifit_addon"))) == wanted
    command = tmp_path / "env" / "bin" / "digifit"
    assert "export" in run([command, "--help"]).stdout
    if source == "folder":
        words = "--body", "Body", "--garments", "Boots", "--resolution", 128, "--output", "baked.blend"
        run([command, "bake", coarse_file, *words], cwd=tmp_path)
        run([command, "export", "baked.blend", "--output", "package"], cwd=tmp_path)
        assert (tmp_path / "package" / "digifit.js").is_file()


@needs_wheel
@pytest.mark.slow
def test_a_script_that_rendered_exits_by_itself(coarse_file):
    """With the add-on still registered, the wheel would not shut down, and hang after a GPU render."""
    source = f"""
import bpy, digifit_addon
digifit_addon.register()
bpy.context.scene.render.engine = "BLENDER_WORKBENCH"
bpy.context.scene.render.resolution_percentage = 2
bpy.ops.render.render()
bpy.ops.wm.open_mainfile(filepath={str(coarse_file)!r})
print("done")
"""
    assert "done" in run([sys.executable, "-c", source], cwd=ROOT).stdout


def test_versions_agree():
    manifest, project = (
        tomllib.loads((ROOT / name).read_text()) for name in ("blender_manifest.toml", "pyproject.toml")
    )
    assert manifest["version"] == project["project"]["version"]

"""Every command and code sample in the manual is run, on the mannequin under the names that the manual uses.

One that cannot be follows a comment such as `<!-- needs the Unity editor -->`.
"""

import json
import re
import shlex
import shutil
from typing import NamedTuple

import bpy
import pytest
from support import ROOT, Scene, duplicate, select

from digifit_addon import api, cli
from digifit_addon.core import inspection
from digifit_addon.demo import scene as demo
from digifit_addon.demo import tour

# Samples that another test reads from the page and runs.
ELSEWHERE = {("engines.md", "ts"): "runtime/test_web.py", ("engines.md", "js"): "runtime/test_agreement.py"}
BLOCK = re.compile(r"(<!-- needs [^\n]+ -->\s*)?^ *```(\w*)\n(.*?)^ *```$", re.DOTALL | re.MULTILINE)
INLINE = re.compile(r"`(?:digifit )?([a-z-]+ \w+\.blend [^`]+)`")


class Sample(NamedTuple):
    page: str
    language: str
    text: str


def samples():
    for path in (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))):
        page = path.read_text(encoding="utf-8")
        for needs, language, text in BLOCK.findall(page):
            if language and not needs:  # a block with no language is a formula or a listing
                parts = text.replace("\\\n", "").strip().splitlines() if language == "sh" else [text]
                yield from (Sample(path.name, language, part) for part in parts)
        yield from (Sample(path.name, "sh", f"digifit {text}") for text in INLINE.findall(BLOCK.sub("", page)))


@pytest.fixture(scope="module")
def files(addon, tmp_path_factory):
    """A folder with every file that the manual's commands read."""
    folder = tmp_path_factory.mktemp("manual")
    bpy.ops.wm.read_homefile(use_empty=True)
    mannequin, scene = demo.build(detail=0.5), Scene()
    for old, new in {"Trousers": "Jeans", "T-Shirt": "TShirt", "Sweater": "Coat"}.items():
        scene[old].name = new
    walk = mannequin.rig.animation_data.action
    walk.name, walk.use_fake_user = "Walk", True
    for name in ("Sprint", "Crouch"):
        copy = walk.copy()
        copy.name, copy.use_fake_user = name, True
    for name in ("Base", "Hero", "Villain", "Man"):
        duplicate(scene.body, name)
    select(scene["Boots"])
    bpy.ops.export_scene.gltf(filepath=str(folder / "boots.glb"), use_selection=True, export_animations=False)
    select(scene["Hat"])
    for name in ("clothes", "shop"):
        (folder / name).mkdir()
        bpy.ops.wm.obj_export(filepath=str(folder / name / "cap.obj"), export_selected_objects=True)
    api.mark_hairline(scene["Standard"], scene.hairline)
    api.save_hairline(scene["Standard"], folder / "line.json")
    api.mark_hairline(scene.body, scene.hairline)
    plain = scene.save(folder / "plain.blend")
    for name in ("cast", "heads"):
        shutil.copy(plain, folder / f"{name}.blend")
    api.configure(scene.body, resolution=256)
    scene["Bob"].location = scene.body.location
    scene.save(folder / "in.blend")
    scene.dress("Boots", "Jeans", "TShirt", resolution=256)
    api.save_outfit(scene.body, "Summer")
    shutil.copy(scene.save(folder / "baked.blend"), folder / "hero.blend")
    return folder


@pytest.mark.once
@pytest.mark.parametrize("sample", list(samples()), ids=lambda sample: f"{sample.page} {sample.text.strip()[:40]}")
def test_sample(sample, files, tmp_path, monkeypatch):
    monkeypatch.setattr(inspection, "PIXELS", 150)
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "work"))
    if sample.language == "python":
        scene = Scene("baked.blend")
        known = {name.lower(): scene[name] for name in ("Body", "Boots", "Jeans", "Coat", "Hero")}
        exec(sample.text, {**known, "standard": scene["Base"], "shirt": scene["TShirt"], "api": api, "bpy": bpy})
    elif sample.language == "json":
        assert json.loads(sample.text)
    elif sample.language == "sh":
        command(shlex.split(sample.text, comments=True))
    else:
        assert sample[:2] in ELSEWHERE, "run it in a test, or put <!-- needs ... --> before it"
        assert sample.page in (ROOT / "tests" / ELSEWHERE[sample[:2]]).read_text(encoding="utf-8")


def command(words):
    if "VERB" in words:  # the ways in, which test_install.py takes
        assert cli.main(["--help"]) == 0
    elif words[0] == "make":  # CI runs the targets themselves
        assert re.search(rf"^{words[1]}:", (ROOT / "Makefile").read_text(encoding="utf-8"), re.MULTILINE)
    else:
        assert words[0] == "digifit", "run it here, or put <!-- needs ... --> before it"
        assert cli.main(words[1:]) in ((0, 1) if words[1] == "check" else (0,))


@pytest.mark.once
def test_the_demo_shows_firmness_a_walk_and_a_second_body(tmp_path):
    bpy.ops.wm.read_homefile(use_empty=True)
    mannequin = demo.build(detail=0.5)
    second = tour.second_body(mannequin)
    for body in (mannequin.body, second):
        api.configure(body, resolution=256)
    api.drain(demo.dress(mannequin))
    demo.stage_lights(bpy.context.scene)
    bpy.context.scene.render.resolution_percentage, bpy.context.scene.cycles.samples = 15, 1
    tour.show(mannequin, second, tmp_path / "tour.png")
    assert bpy.data.images.load(str(tmp_path / "tour.png")).size[:] == (5 * 63, 90)
    assert api.stored(mannequin.garments["Sweater"]).firmness == 1
    assert len(api.worn(second)) == 4
    assert {body.parent.animation_data.action.name for body in api.bodies()} == {"Walk"}

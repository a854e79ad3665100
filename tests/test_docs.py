"""Every command and code sample in the manual is run, on the mannequin under the names that the manual uses.

One that cannot be follows a comment such as `<!-- needs the Unity editor -->`.
"""

import inspect
import json
import re
import shlex
import shutil
from functools import partial
from typing import NamedTuple

import bpy
import pytest
from runtime import needs
from support import ROOT, Scene, duplicate, select

from digifit_addon import api, cli
from digifit_addon.demo import __main__ as make_demo
from digifit_addon.demo import scene as demo
from digifit_addon.engine.check import inspection
from digifit_addon.ui.zh_hans import TEXTS
from tools import engines

# Samples that another test reads from the page and runs.
ELSEWHERE = {("runtimes.md", "ts"): "runtime/test_web.py", ("runtimes.md", "js"): "runtime/test_agreement.py"}
BLOCK = re.compile(r"(<!-- needs [^\n]+ -->\s*)?^ *```(\w*)\n(.*?)^ *```$", re.DOTALL | re.MULTILINE)
INLINE = re.compile(r"`(?:digifit )?([a-z-]+ \w+\.blend [^`]+)`")
INLINE_CALL = re.compile(r"`(api\.\w+\([^`]*)`")
LINK = re.compile(r"\]\((?!https:)([^)#]*)#?([^)]*)\)")
PAGES = {path: path.read_text(encoding="utf-8") for path in (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")))}
IN_GODOT = """extends "job.gd"
func work() -> Variant:
	var example: Node = load("res://wardrobe_example.tscn").instantiate()
	example.set_script(load("res://sample.gd"))
	root.add_child(example)
	return example.wardrobe.error if example.wardrobe.error else example.wardrobe.worn
"""

pytestmark = pytest.mark.slow


class Sample(NamedTuple):
    page: str
    language: str
    text: str


def samples():
    for path, page in PAGES.items():
        for excuse, language, text in BLOCK.findall(page):
            if language and not excuse:  # a block with no language is a formula or a listing
                parts = text.replace("\\\n", "").strip().splitlines() if language == "sh" else [text]
                yield from (Sample(path.name, language, part) for part in parts)
        yield from (Sample(path.name, "sh", f"digifit {text}") for text in INLINE.findall(BLOCK.sub("", page)))
        yield from (Sample(path.name, "python", text) for text in INLINE_CALL.findall(BLOCK.sub("", page)))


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


@pytest.mark.long
@pytest.mark.parametrize(
    "sample",
    [pytest.param(sample, marks=[needs.godot] * (sample.language == "gdscript")) for sample in samples()],
    ids=lambda sample: f"{sample.page} {sample.text.strip()[:40]}",
)
def test_sample(sample, files, tmp_path, monkeypatch):
    monkeypatch.setattr(inspection, "PIXELS", 150)
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "work"))
    if sample.language == "python":
        scene = Scene("baked.blend")
        known = {name.lower(): scene[name] for name in ("Body", "Boots", "Jeans", "Coat", "Hero")}
        known |= {"standard": scene["Base"], "shirt": scene["TShirt"], "garment": scene["Jeans"], "folder": "game"}
        exec(sample.text, {**known, "api": api, "bpy": bpy})
    elif sample.language == "gdscript":
        in_godot(sample.text, tmp_path / "game")
    elif sample.language == "json":
        assert json.loads(sample.text)
    elif sample.language == "sh":
        command(shlex.split(sample.text, comments=True))
    else:
        assert sample[:2] in ELSEWHERE, "run it in a test, or put <!-- needs ... --> before it"
        assert sample.page in (ROOT / "tests" / ELSEWHERE[sample[:2]]).read_text(encoding="utf-8")


def in_godot(text, project):
    """As the script of the package's example scene."""
    scene = Scene("baked.blend")
    scene["Bob"].location = scene["Standard"].location
    api.add_garment(scene.body, api.fit_hair(scene["Bob"], scene["Standard"], scene.body), covers=False)
    api.bake(scene.body)
    api.save_outfit(scene.body, "Autumn")
    api.export_wardrobe(scene.body, project, engine="GODOT")
    (project / "sample.gd").write_text(f"extends Node\n{text}")
    (project / "run.gd").write_text(IN_GODOT)
    start = engines.godot(project, "job.gd")
    start[start.index("job.gd")] = "run.gd"
    engines.run(engines.GODOT, "--headless", "--path", project, "--import")
    assert engines.ask(start, {}) == [garment.name.removesuffix(" on Body") for garment in api.worn(scene.body)]


def command(words):
    if "VERB" in words:  # the ways in, which test_install.py takes
        assert cli.main(["--help"]) == 0
    elif words[0] == "make":  # CI runs test and build, and the demo's test is below
        assert re.search(rf"^{words[1]}:", (ROOT / "Makefile").read_text(encoding="utf-8"), re.MULTILINE)
    else:
        assert words[0] == "digifit", "run it here, or put <!-- needs ... --> before it"
        assert cli.main(words[1:]) == 0


def test_links_lead_somewhere():
    links = [(path, *link) for path, page in PAGES.items() for link in LINK.findall(BLOCK.sub("", page))]
    assert len(links) > 50
    for path, file, anchor in links:
        target = path.parent / file if file else path
        assert target.is_file(), file
        if anchor:
            headings = re.findall(r"^#+ (.+)", PAGES[target].lower(), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings}, file


def test_every_picture_is_shown():
    shown = set(re.findall(r"images/([\w.-]+)", "".join(PAGES.values())))
    assert shown == {path.name for path in (ROOT / "docs" / "images").iterdir()}


def test_the_buttons_that_it_names_exist():
    text = " ".join(" ".join(PAGES.values()).split())
    paths = re.findall(r"[Pp]ress(?:es)? \*\*(\w[^*]+)\*\*", text) + re.findall(r"\*\*(\w[\w ]* > [^*]+)\*\*", text)
    names = {name for path in paths if "Preferences" not in path for name in path.split(" > ")}
    assert len(names) > 15
    assert names - set(TEXTS) == set()


def test_the_reference_has_the_functions_own_arguments():
    listed = re.findall(r"`(\w+)\(([^`]*)\)`", PAGES[ROOT / "docs" / "api.md"] + PAGES[ROOT / "docs" / "refitting.md"])
    assert len(listed) > 50
    for name, arguments in listed:
        real = inspect.signature(getattr(api, name)).parameters
        for place, argument in enumerate(filter("...".__ne__, filter(None, arguments.split(", ")))):
            key, is_optional, default = argument.partition("=")
            assert key in real if is_optional else key == list(real)[place], (name, key)
            assert not default or eval(default) == real[key].default, (name, key)


@pytest.mark.long
def test_the_demo_shows_firmness_a_walk_and_a_second_body(tmp_path, monkeypatch):
    """What `make demo` runs, with coarser meshes, maps and pictures."""

    def dress(mannequin, dress=demo.dress):
        for body in (mannequin.body, bpy.data.objects["Heavy"]):
            api.configure(body, resolution=256)
        return dress(mannequin)

    def render(render=demo.render):
        bpy.context.scene.render.resolution_percentage, bpy.context.scene.cycles.samples = 15, 1
        return render()

    for name, coarser in {"build": partial(demo.build, detail=0.5), "dress": dress, "render": render}.items():
        monkeypatch.setattr(demo, name, coarser)
    make_demo.main(tmp_path)
    scene = Scene(tmp_path / "demo.blend")
    for name, views in (("before-after.png", 4), ("tour.png", 5)):
        assert bpy.data.images.load(str(tmp_path / name)).size[:] == (views * 63, 90)
    assert api.stored(scene["Sweater"]).firmness == 1
    assert len(api.worn(scene["Heavy"])) == 4
    assert {body.parent.animation_data.action.name for body in api.bodies()} == {"Walk"}


def test_the_manual_names_all_of_the_api():
    names = [name for name, value in vars(api).items() if name[0] != "_" and not inspect.ismodule(value)]
    assert [name for name in names if not re.search(rf"[`.]{name}\b", " ".join(PAGES.values()))] == []

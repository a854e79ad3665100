"""Real engines against Cycles: which layer is seen in each of the character's pixels."""

import re
import shutil
from functools import cache

import bpy
import numpy as np
import pytest
from runtime import needs, packages
from support import ROOT, Scene, flat_colour, needs_assets, render

from digifit_addon import api
from tools import engines

pytestmark = pytest.mark.slow
SIZE, FRAME, AGREEMENT = 352, 10, 0.999
FIVE = ("Briefs", "LoosePants", "Boots", "Sweater", "Coat")
FIRM = ("Briefs", "Boots", "LoosePants")  # the second is
# Method, outfit, posed, morph and azimuth.
SHOTS = {
    "mannequin": [
        ("ADAPTIVE", packages.SOFT, True, 1, 140),
        ("ADAPTIVE", packages.FIRM, False, 0, 200),
        ("CLASSIC", packages.SOFT, True, 0, 30),
    ],
    "wardrobe": [
        ("ADAPTIVE", FIVE, True, 0, 200),
        ("ADAPTIVE", FIRM, False, 0, 160),
    ],
}


@cache
def wardrobe(real_file):
    scene = Scene(real_file)
    api.configure_garment(scene.body, scene[FIRM[1]], firmness=1.0)
    return scene.save(real_file.with_name("wardrobe.blend"))


@cache
def in_blender(path):
    """The shots as the engines take them, and Cycles' pictures of them."""
    scene, shots, views = Scene(path), [], []
    api.configure(scene.body, push=False)
    bpy.context.scene.frame_set(FRAME)
    for method, outfit, posed, morph, azimuth in SHOTS[path.stem]:
        api.configure(scene.body, method=method)
        for number, obj in enumerate(scene.all("Body", *outfit), start=1):
            flat_colour(obj, (number / 10, 0, 0))
        api.wear(scene.body, scene.all(*outfit))
        scene["Rig"].data.pose_position = "POSE" if posed else "REST"
        for obj in scene.all("Body", *outfit):
            if obj.data.shape_keys:
                obj.data.shape_keys.key_blocks["Heavier"].value = morph
        views.append(np.rint(render(size=SIZE, azimuth=azimuth)[..., 0] * 10))
        time = posed * FRAME / bpy.context.scene.render.fps
        shots.append({"method": method, "outfit": outfit, "time": time, "morph": morph, "azimuth": azimuth})
    return {"shots": shots, "size": SIZE}, np.array(views), bpy.context.scene.render.fps


@pytest.fixture(params=["mannequin", pytest.param("wardrobe", marks=[needs_assets, pytest.mark.long])])
def character(request, coarse_file):
    if request.param == "mannequin":
        return packages.mannequin(coarse_file)
    return wardrobe(request.getfixturevalue("real_file"))


def require_agreement(character, views):
    ours = in_blender(character)[1]
    theirs = np.reshape(views, ours.shape)
    shares = [(a == b)[(a > 0) | (b > 0)].mean() for a, b in zip(ours, theirs, strict=True)]
    print("agreement", np.round(shares, 5))
    assert min(shares) >= AGREEMENT


def in_three(character, engine="WEB", kind="GLB", **job):
    folder = packages.exported(character, engine, kind)
    return packages.in_page([folder], "in-three.js", "shoot", **in_blender(character)[0], **job)


@needs.browser
@pytest.mark.parametrize("webgpu", [False, True], ids=["WebGL", "WebGPU"])
def test_threejs(character, webgpu):
    found = in_three(character, webgpu=webgpu)
    assert found.get("backend") == ("WebGPUBackend" if webgpu else None)
    require_agreement(character, found["views"])


@pytest.mark.long
@needs.browser
@pytest.mark.parametrize("job", [{"route": "shader"}, {"route": "shader", "webgpu": True}], ids=["WebGL", "WebGPU"])
def test_threejs_by_the_shader_route(coarse_file, job):
    character = packages.mannequin(coarse_file)
    require_agreement(character, in_three(character, **job)["views"])


@needs.browser
def test_babylonjs_with_the_binding_in_the_manual(character, tmp_path):
    manual = (ROOT / "docs" / "runtimes.md").read_text(encoding="utf-8")
    (tmp_path / "binding.js").write_text(re.search(r"## Babylon.js.*?```js\n(.*?)```", manual, re.DOTALL)[1])
    folders = [packages.exported(character, "WEB"), tmp_path]
    require_agreement(
        character, packages.in_page(folders, "in-babylon.js", "shoot", **in_blender(character)[0])["views"]
    )


@needs.godot_window
@pytest.mark.parametrize("kind", ["GLB", "FBX"])
def test_godot_through_its_editors_import(character, kind, tmp_path):
    project = shutil.copytree(packages.exported(character, "GODOT", kind), tmp_path / "project")
    job, _, fps = in_blender(character)
    # Or Godot resamples the animation and drops keys, which gives another pose than Blender's.
    exact = '_subresources={"nodes": {"PATH:AnimationPlayer": {"optimizer/enabled": false}}}'
    settings = f'[remap]\nimporter="scene"\n[params]\nfbx/importer=0\nanimation/fps={fps}\n{exact}\n'
    (project / f"wardrobe.{kind.lower()}.import").write_text(settings)
    engines.run(engines.GODOT, "--headless", "--path", project, "--import")
    start = 1 / fps if kind == "FBX" else 0  # a take starts at 0
    require_agreement(character, engines.ask(engines.godot(project, "shoot.gd", True), job | {"start": start})["views"])

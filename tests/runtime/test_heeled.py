"""Each runtime stands a character on its heels as the preview does."""

import json

import bpy
import numpy as np
import pytest
from heeled import heeled
from mathutils import Vector
from runtime import needs, packages
from support import Scene

from digifit_addon import api
from digifit_addon.export.engines import runtime
from digifit_addon.export.vertex_data import Y_UP
from digifit_addon.preview import heels
from digifit_addon.store.character import Character
from tools import engines

pytestmark = pytest.mark.slow
JOB = {"outfits": [["Heels"], ["Trousers"], ["Heels", "Boots"], ["Boots"]], "bones": ["Head", "Toe.L", "Toe.R"]}


@pytest.fixture(scope="module")
def package(addon, tmp_path_factory):
    """Its folder, where the preview has the bones in each outfit, and what Heels.cs should answer."""
    scene, joints = Scene(heeled(tmp_path_factory.getbasetemp())), []
    rig = scene["Rig"]
    api.configure_garment(scene.body, scene["Boots"], heel=True)
    folder = api.export_wardrobe(scene.body, tmp_path_factory.mktemp("heeled"), engine="GODOT").parent
    for outfit in JOB["outfits"]:
        api.wear(scene.body, scene.all(*outfit))
        bpy.context.view_layer.update()
        joints.append([Y_UP @ (rig.matrix_world @ rig.pose.bones[name].head) for name in JOB["bones"]])
    stance = heels.stance(Character.find(scene.body), scene["Heels"])
    turned = [turn @ Vector((1, 2, 3)) for turn in stance.turns.values()]
    return folder, pytest.approx(np.array(joints), abs=2e-4), np.array([*turned, Y_UP @ stance.rise])


@needs.godot
def test_in_godot(package):
    assert np.array(engines.ask(engines.godot(package[0], "heels_job.gd"), JOB)) == package[1]


@needs.browser
def test_in_threejs(package, tmp_path):
    for name, contents in runtime("WEB", "GLB", tmp_path).items():
        (tmp_path / name).write_bytes(contents)
    assert np.array(packages.in_page([tmp_path, package[0]], "heels.js", "joints", **JOB)) == package[1]


@needs.dotnet
def test_in_dotnet(package, tmp_path):
    command = engines.dotnet(tmp_path, [*engines.CORE_SOURCES, engines.HARNESS / "dotnet" / "Heels.cs"])
    found = engines.ask(command, json.loads((package[0] / "wardrobe.json").read_bytes()))
    assert np.array(found) == pytest.approx(package[2], abs=1e-4)

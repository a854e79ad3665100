import atexit
import os
import sys

import bpy
import pytest
from support import OUTFIT, Scene, hang_from_hips

import digifit_addon
from digifit_addon import api
from digifit_addon.demo import scene as demo
from digifit_addon.engine.check import inspection


@pytest.fixture(scope="session", autouse=True)
def addon():
    digifit_addon.register()
    bpy.context.preferences.filepaths.save_version = 0
    yield
    bpy.ops.wm.read_homefile(use_empty=True)
    digifit_addon.unregister()


@pytest.fixture
def quick_checks(monkeypatch):
    monkeypatch.setattr(inspection, "PIXELS", 200)


@pytest.fixture
def empty():
    bpy.ops.wm.read_homefile(use_empty=True)


@pytest.fixture(scope="session")
def plain_file(addon, tmp_path_factory):
    bpy.ops.wm.read_homefile(use_empty=True)
    demo.build(detail=0.7)
    return Scene().save(tmp_path_factory.mktemp("scenes") / "plain.blend")


@pytest.fixture(scope="session")
def baked_file(plain_file):
    scene = Scene(plain_file)
    scene.dress(*OUTFIT, "T-Shirt", "Skirt", "Hat")
    api.wear(scene.body, scene.all(*OUTFIT))
    return scene.save(plain_file.with_name("baked.blend"))


@pytest.fixture(scope="session")
def skirted_file(plain_file):
    """With no animation, in a skirt that lags the legs."""
    scene = Scene(plain_file)
    scene["Rig"].animation_data_clear()
    hang_from_hips(scene["Skirt"])
    scene.dress("Trousers", "Skirt", resolution=256)
    api.wear(scene.body, [scene["Skirt"]])
    return scene.save(plain_file.with_name("skirted.blend"))


@pytest.fixture
def plain(plain_file, quick_checks):
    """The mannequin and its garments, untouched by DigiFit."""
    return Scene(plain_file)


@pytest.fixture
def baked(baked_file, quick_checks):
    """Everything baked, with OUTFIT worn."""
    return Scene(baked_file)


@pytest.hookimpl(trylast=True)
def pytest_sessionfinish(exitstatus):
    """pytest keeps the bpy wheel alive past Python's shutdown, where it can hang. Leave before that."""

    def leave():
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(int(exitstatus))

    if not bpy.app.binary_path:
        atexit.register(leave)

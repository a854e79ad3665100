"""A coarse mannequin, for tests that do not depend on how well a fit looks."""

import bpy
import pytest
from support import OUTFIT, Scene

from digifit_addon import api
from digifit_addon.demo import scene as demo

_files = {}


def _file(kind, tmp_path_factory):
    if not _files:
        folder = tmp_path_factory.mktemp("small")
        bpy.ops.wm.read_homefile(use_empty=True)
        demo.build(detail=0.35)
        scene = Scene()
        plain = scene.save(folder / "plain.blend")
        scene.dress(*OUTFIT, "T-Shirt", "Skirt", "Hat", resolution=256)
        api.wear(scene.body, scene.all(*OUTFIT))
        _files.update(plain=plain, baked=scene.save(folder / "baked.blend"))
    return _files[kind]


@pytest.fixture(scope="module")
def plain_file(tmp_path_factory):
    """Importing this and the next gives a module's `plain` and `baked` the coarse mannequin."""
    return _file("plain", tmp_path_factory)


@pytest.fixture(scope="module")
def baked_file(tmp_path_factory):
    return _file("baked", tmp_path_factory)


@pytest.fixture(scope="module")
def fine_file(tmp_path_factory):
    bpy.ops.wm.read_homefile(use_empty=True)
    demo.build(detail=0.7)
    return Scene().save(tmp_path_factory.mktemp("fine") / "plain.blend")

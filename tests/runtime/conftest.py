"""Scenes that the tests of exports, runtimes and installs share. Each is made once, whoever asks."""

from functools import cache

import bpy
import pytest
from support import ASSETS, Scene

from digifit_addon.demo import scene as demo

REAL = ("Briefs", "LoosePants", "Jeans", "Boots", "Sweater", "Coat")


@cache
def _coarse(folder):
    bpy.ops.wm.read_homefile(use_empty=True)
    demo.build(detail=0.45)
    return Scene().save(folder / "coarse.blend")


@cache
def _real(folder):
    scene = Scene(ASSETS / "wardrobe.blend")
    bpy.data.batch_remove([obj for obj in bpy.data.objects if obj.name not in ("Body", "Rig", *REAL)])
    scene.dress(*REAL, resolution=512)
    return scene.save(folder / "real.blend")


@pytest.fixture
def real_file(tmp_path_factory):
    return _real(tmp_path_factory.getbasetemp())


@pytest.fixture(scope="session")
def coarse_file(addon, tmp_path_factory):
    return _coarse(tmp_path_factory.getbasetemp())

"""A coarse mannequin with small maps, which is quick to export."""

import bpy
import pytest
from runtime.conftest import coarse_file, real_file  # noqa: F401
from support import OUTFIT, Scene

from digifit_addon import api, services


@pytest.fixture(scope="session")
def dressed_file(coarse_file):  # noqa: F811
    scene = Scene(coarse_file)
    bpy.data.batch_remove(scene.all("T-Shirt", "Skirt"))
    scene.dress(*OUTFIT, "Hat", resolution=128)
    api.wear(scene.body, scene.all(*OUTFIT))
    return scene.save(coarse_file.with_name("dressed.blend"))


@pytest.fixture(scope="session")
def small_file(dressed_file):
    scene = Scene(dressed_file)
    bpy.data.batch_remove(scene.all("Trousers", "Sweater"))
    api.wear(scene.body, scene.all("Boots", "Vest"))
    services.tidy()
    return scene.save(dressed_file.with_name("small.blend"))


@pytest.fixture
def coarse(coarse_file, quick_checks):  # noqa: F811
    """Untouched by DigiFit."""
    return Scene(coarse_file)


@pytest.fixture
def dressed(dressed_file, quick_checks):
    """OUTFIT is worn, and a hat is not."""
    return Scene(dressed_file)


@pytest.fixture
def small(small_file, quick_checks):
    """Boots and a vest are worn, and a hat is not."""
    return Scene(small_file)

import bpy
import pytest
from support import Scene

from digifit_addon import api


@pytest.fixture(scope="session")
def small_file(plain_file):
    scene = Scene(plain_file)
    bpy.data.batch_remove(scene.all("Trousers", "Sweater", "T-Shirt", "Skirt"))
    scene.dress("Boots", "Vest", "Hat", resolution=128)
    api.wear(scene.body, scene.all("Boots", "Vest"))
    return scene.save(plain_file.with_name("small.blend"))


@pytest.fixture
def small(small_file, quick_checks):
    """Boots and a vest are worn, and a hat is not. Quick to export."""
    return Scene(small_file)

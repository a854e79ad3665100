"""Baggy cloth that a hand presses."""

import numpy as np
import pytest
from support import Scene, muted, points, pushes, reach

from digifit_addon import api
from digifit_addon.blender import arrays
from digifit_addon.engine import squeeze
from digifit_addon.engine.bake.proxy import Planner
from digifit_addon.geometry.mesh import length
from digifit_addon.preview.nodes.layer import PUSH


@pytest.fixture(scope="module")
def baggy_file(plain_file):
    """In wide trousers, with the record that their bake made."""
    scene, made, plan = Scene(plain_file), [], Planner.plan
    mesh = scene["Trousers"].data
    scene["Rig"].animation_data_clear()
    scene["Trousers"].shape_key_clear()
    rest, normals = arrays.positions(mesh), arrays.get(mesh.vertex_normals, "vector", 3)
    arrays.put(mesh.vertices, "co", rest + normals * np.interp(rest[:, 2], (0.85, 1), (0.02, 0))[:, None])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Planner, "plan", lambda *given: made.append(plan(*given)) or made[-1])
        scene.dress("Trousers", resolution=256)
    return scene.save(plain_file.with_name("baggy.blend")), made[0]


def test_the_nodes_reproduce_the_reference(baggy_file):
    scene, baggy, random = Scene(baggy_file[0]), baggy_file[1], np.random.default_rng(0)
    assert np.abs(pushes(scene["Trousers"])).max() < 1e-4
    for _ in range(4):
        reach(scene, (0.2, random.uniform(-0.05, 0.05), 0.75))
        with muted(scene.body, "DigiFit"):
            expected = squeeze.moves(baggy, points(scene.body)[baggy.skin])
        assert length(expected).max() > 0.015
        assert length(pushes(scene["Trousers"]) - expected).max() < 3e-4


def test_a_hand_rests_on_wide_trousers_unless_that_is_turned_off(baggy_file, quick_checks):
    scene = Scene(baggy_file[0])
    reach(scene, (0.22, 0, 0.75))
    moved = length(pushes(scene["Trousers"])) > 1e-3
    assert moved.any() and (points(scene["Trousers"])[:, 0] > 0)[moved].all()
    squeezed = api.check(scene.body).wrong
    api.configure_garment(scene.body, scene["Trousers"], push=False)
    assert PUSH not in scene["Trousers"].modifiers and squeezed < api.check(scene.body).wrong / 2


def test_they_get_no_helper_bones(baggy_file, tmp_path):
    scene = Scene(baggy_file[0])
    api.export_applied(scene.body, tmp_path / "a.glb")
    assert b"_Helper_" not in (tmp_path / "a.glb").read_bytes()

"""Applied copies fitted to actions."""

import bpy
import numpy as np
import pytest
from support import Scene, evaluated, points, snapshot, stride

from digifit_addon import api
from digifit_addon.blender import arrays, vertex_groups
from digifit_addon.blender.stage import open_stage
from digifit_addon.errors import DigiFitError
from digifit_addon.export import exposure, skinning
from digifit_addon.export.skinning import Skinning, Symmetry
from digifit_addon.geometry.mesh import length


def striding(scene, angles):
    rig = scene["Rig"]
    for frame, angle in enumerate(angles, start=1):
        stride(scene, angle)
        for name in ("Thigh.L", "Thigh.R"):
            rig.pose.bones[name].keyframe_insert("rotation_euler", frame=frame)
    action, rig.animation_data.action = rig.animation_data.action, None
    action.use_fake_user = True
    stride(scene, 0)
    return action


def pokes(body, skirt):
    """How many of the body's vertices have the skirt just beneath them."""
    normals = arrays.get(evaluated(body).data.vertex_normals, "vector", 3)
    skin, cloth = points(body), points(skirt)
    with open_stage() as stage, stage.target(cloth, arrays.triangles(skirt.data)) as target:
        return np.isfinite(target.cast(skin, -normals, 0.03)).sum()


@pytest.mark.slow
def test_a_fitted_skirt_clears_a_stride_of_the_other_leg(skirted_file):
    scene = Scene(skirted_file)
    action = striding(scene, (0.5, 1.3))
    before, weights = snapshot(), vertex_groups.read(scene["Skirt"]).dense()
    plain, fitted = api.apply(scene.body), api.apply(scene.body, actions=[action.name])
    assert np.array_equal(vertex_groups.read(scene["Skirt"]).dense(), weights)
    assert not scene["Rig"].animation_data.action and snapshot()["node_groups"] == before["node_groups"]
    assert length(points(fitted[1]) - points(plain[1])).max() <= skinning.MOST_MOVE + 1e-4
    for name, turn in (("Thigh.L", 0.6), ("Thigh.R", -1.2)):
        scene["Rig"].pose.bones[name].rotation_euler.x = turn
    assert pokes(*fitted[:2]) < pokes(*plain[:2]) / 3


def test_actions_need_a_rig_that_they_move(skirted_file):
    scene = Scene(skirted_file)
    action, before = bpy.data.actions.new("Nothing"), snapshot()
    with pytest.raises(DigiFitError, match='"Nothing" moves no bone of "Rig"'):
        api.apply(scene.body, actions=[action])
    assert snapshot() == before


def lifts(heights):
    poses = np.tile(np.eye(4), (*np.shape(heights), 1, 1))
    poses[..., 2, 3] = heights
    return poses


@pytest.mark.parametrize("seed", range(3))
def test_cloth_takes_on_the_bone_that_pushes_it_and_no_other(seed):
    random = np.random.default_rng(seed)
    start = Skinning(np.c_[np.arange(8.0), np.zeros((8, 2))], np.tile([1.0, 0, 0], (8, 1)))
    allowed = np.c_[np.ones(8, bool), np.arange(8) < 4, np.zeros(8, bool)]

    def batch():
        return lifts(random.uniform(0, 0.3, (skinning.BATCH, 3)) * (0, 1, 1))

    def pushes(pose, posed):
        return np.maximum(pose[1, 2, 3] - posed[:, 2:], 0) * (0, 0, 1) * allowed[:, 1:2]

    found = skinning.fit(start, np.array([[0, 1], [1, 2], [2, 3], [4, 5], [5, 6], [6, 7]]), allowed, batch, pushes)
    assert found.weights.sum(1) == pytest.approx(1) and found.weights.min() >= 0 and not found.weights[:, 2].any()
    assert found.posed(lifts([0, 0.25, 0]))[:4, 2].min() > 0.23
    assert np.array_equal(found.weights[4:], start.weights[4:]) and np.array_equal(found.points[4:], start.points[4:])


def test_variations_mirror_and_mix_the_sides():
    symmetry = Symmetry(np.array([0, 2, 1]), np.zeros(3, int), np.array([False, True, False]))
    batch = skinning.variations(lifts([[0, 1.0, 0]]), symmetry, np.random.default_rng(0))
    assert {tuple(pose[:, 2, 3].round(6)) for pose in batch} == {(0, 1, 0), (0, 0, 1), (0, 1, 1), (0, 0, 0)}


def test_what_a_pose_shows_from_under_a_garment_is_kept_but_not_what_comes_through(empty):
    square, faces = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0.0)]), np.array([(0, 1, 2), (0, 2, 3)])
    skin = exposure.Worn(Skinning(0.01 * square, np.tile([1.0, 0], (4, 1))), faces, np.full(4, 0.01), True)
    lid = Skinning(0.1 * square + (0, 0, 0.003), np.tile([0, 1.0], (4, 1)))
    with open_stage() as stage:
        for lift, is_kept in ((0, False), (0.08, True), (-0.05, False)):
            layers = [skin, exposure.Worn(lid, faces, np.full(4, -1.0), True)]
            assert (exposure.revealed(layers, lifts([[0, lift]]), stage)[0] < 0).all() == is_kept

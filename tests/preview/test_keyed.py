"""A keyframed outfit keeps its fit between changes, and never shows a stale one."""

import bpy
import numpy as np
import pytest
from small import baked_file  # noqa: F401
from support import OUTFIT, Scene, editing, points, stride

from digifit_addon import api, services
from digifit_addon.store.records import settings_of, stored

OUTFITS = {1: OUTFIT, 5: ("Trousers", "Boots", "Vest", "Sweater"), 9: ("T-Shirt", "Skirt")}


def shown(scene):
    return np.concatenate([points(obj) for obj in (scene.body, *api.worn(scene.body))])


def same(a, b):
    return a.shape == b.shape and np.allclose(a, b, atol=1e-6)


def key(scene, outfits):
    for frame, names in outfits.items():
        api.wear(scene.body, scene.all(*names))
        api.keyframe_outfit(scene.body, frame)


def at(scene, frame):
    bpy.context.scene.frame_set(frame)
    return shown(scene)


def test_every_frame_shows_what_the_same_outfit_shows_unkeyed(baked, tmp_path):
    frames, expected = [1, 2, 4, 5, 6, 12, 3, 3, 9, 8, 20], {}
    for frame in frames:
        api.wear(baked.body, baked.all(*OUTFITS[max(keyed for keyed in OUTFITS if keyed <= frame)]))
        expected[frame] = at(baked, frame)
    key(baked, OUTFITS)
    assert all(same(at(baked, frame), expected[frame]) for frame in frames)
    reopened = Scene(baked.save(tmp_path / "keyed.blend"))
    assert all(same(at(reopened, frame), expected[frame]) for frame in frames[3:7])


def test_the_fit_runs_only_when_the_outfit_changes(baked):
    key(baked, OUTFITS)
    expected = {frame: at(baked, frame) for frame in (5, 2, 1)}
    settings_of(stored(baked.body).outfit).nodes.links.clear()  # from now on, a fit gives nothing
    assert same(at(baked, 2), expected[2])
    assert not same(at(baked, 5), expected[5])


def reshape(scene):
    with editing(scene["Vest"]) as mesh:
        for vertex in mesh.verts:
            vertex.co.y *= 0.9
    api.bake(scene.body)


@pytest.mark.parametrize(
    "change",
    [
        lambda scene: api.configure(scene.body, gap=0.01),
        lambda scene: api.configure_garment(scene.body, scene["Sweater"], firmness=1),
        reshape,
    ],
    ids=["gap", "firmness", "bake"],
)
def test_changes_show_at_once_and_on_the_next_frame(baked, change):
    key(baked, {1: OUTFIT})
    before = at(baked, 2)
    change(baked)
    now, then = shown(baked), at(baked, 3)
    assert not same(before, now)
    stored(baked.body).outfit.animation_data_clear()
    services.tidy()
    assert same(now, at(baked, 2))
    assert same(then, at(baked, 3))


def test_loose_cloth_settles_anew_when_the_outfit_changes(skirted_file):
    scene, outfits = Scene(skirted_file), {1: ("Skirt",), 3: ("Trousers", "Skirt")}
    stride(scene)
    expected = {}
    for frame, names in outfits.items():
        api.wear(scene.body, scene.all(*names))
        expected[frame] = expected[frame + 1] = shown(scene)
    key(scene, outfits)
    assert all(same(at(scene, frame), expected[frame]) for frame in expected)

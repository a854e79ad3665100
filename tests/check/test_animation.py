import itertools
import json

import bpy
import numpy as np
import pytest
from small import baked_file, plain_file  # noqa: F401
from support import select, snapshot

from digifit_addon import api, cli
from digifit_addon.api import DigiFitError
from digifit_addon.engine.check.inspection import LATTICES, Findings
from digifit_addon.ui import views
from digifit_addon.wardrobe.check import checking


@pytest.fixture
def stiff(baked):
    """Trousers that do not follow the rig, and a spare action that moves a leg in frame 5 alone."""
    api.wear(baked.body, [baked["Trousers"]])
    baked["Trousers"].modifiers["Armature"].show_viewport = False
    rig = baked["Rig"]
    own, rig.animation_data.action = rig.animation_data.action, None
    for frame, angle in ((1, 0), (4, 0), (5, -0.2), (6, 0), (8, 0)):
        rig.pose.bones["Thigh.L"].rotation_euler.x = angle
        rig.pose.bones["Thigh.L"].keyframe_insert("rotation_euler", index=0, frame=frame)
        rig.pose.bones["Head"].location.z = frame / 1000
        rig.pose.bones["Head"].keyframe_insert("location", frame=frame)
    rig.animation_data.action.name = "Kick"
    rig.animation_data.action = own
    bpy.context.scene.frame_set(1)
    return baked


def state(scene):
    rig, now = scene["Rig"], bpy.context.scene
    data = rig.animation_data
    return (
        (now.frame_current, now.frame_subframe, rig.data.pose_position, api.garments(scene.body), api.worn(scene.body)),
        data and (data.action, getattr(data, "action_slot", None), data.use_nla, data.action_influence),
        [(*bone.location, *bone.rotation_euler) for bone in rig.pose.bones],
        snapshot(),
    )


def test_finds_the_one_bad_frame_and_leaves_all_as_it_was(stiff, tmp_path):
    bpy.context.scene.frame_set(12, subframe=0.5)
    stiff["Rig"].pose.bones["Thigh.R"].rotation_euler.x = 0.4  # not keyed
    stiff["Rig"].pose.bones["Head"].location.z = 0.02
    before = state(stiff)
    result = api.check_animation(stiff.body, action="Kick")
    assert state(stiff) == before
    assert (list(result.frames), result.failed_frames, result.worst_frame) == (list(range(1, 9)), [5], 5)
    assert (result.worst.exact, result.worst.pose, result.faults[0].garment) == (True, (5, "Kick", False), "Trousers")
    assert [frame["passed"] for frame in json.loads(json.dumps(result.to_json()))["frames"]].count(False) == 1
    api.write_contact_sheet(stiff.body, result, tmp_path / "sheet.html")
    page = (tmp_path / "sheet.html").read_text(encoding="utf-8")
    assert (page.count("<circle"), page.count("<image")) == (8, 3)
    assert "Frame 5 of Kick, posed" in page


def test_cancelling_restores_a_rig_that_had_no_animation(stiff):
    stiff["Rig"].animation_data_clear()
    stiff["Rig"].data.pose_position = "REST"
    before = state(stiff)
    steps = api.check_animation_steps(stiff.body, [5, 6], bpy.data.actions["Kick"], outfit=[stiff["Hat"]])
    assert [next(steps).subject, next(steps).subject] == ["5", "6"]
    steps.close()
    assert state(stiff) == before


@pytest.mark.slow
def test_keyframed_outfits_are_followed_unless_one_is_given(baked):
    for frame, name in ((1, "Hat"), (2, "Boots")):
        api.wear(baked.body, [baked[name]])
        api.keyframe_outfit(baked.body, frame)
    for outfit, worn in ((None, [["Hat"], ["Boots"]]), ([baked["Vest"]], [["Vest"], ["Vest"]])):
        assert [each.outfit for each in api.check_animation(baked.body, [2, 1], outfit=outfit).frames.values()] == worn


def test_the_buttons(stiff, tmp_path):
    scene = bpy.context.scene
    scene.digifit.body, stiff["Rig"].animation_data.action = stiff.body, bpy.data.actions["Kick"]
    scene.frame_start, scene.frame_end, scene.frame_step = 3, 7, 2
    select(stiff.body)
    views.close()
    assert not bpy.ops.digifit.go_to_worst_frame.poll()
    bpy.ops.digifit.check_animation()
    assert (list(views.animation.frames), scene.frame_current) == ([3, 5, 7], 1)
    bpy.ops.digifit.go_to_worst_frame()
    assert (scene.frame_current, views.current.check.passed) == (5, False)
    bpy.ops.digifit.save_contact_sheet(filepath=str(tmp_path / "sheet"))
    assert "1 of 3 frames failed" in (tmp_path / "sheet.html").read_text(encoding="utf-8")


def test_bad_frames_and_actions_are_refused(stiff):
    stiff["Hat"].keyframe_insert("location")
    before = state(stiff)
    for options, message in (
        ({"frames": []}, "no frames"),
        ({"frames": 5}, "list or range"),
        ({"frames": [1.5]}, "whole number"),
        ({"frames": [float("nan")]}, "whole number"),
        ({"frames": [99999999999]}, "whole number"),
        ({"frames": itertools.count()}, "Over 10,000 frames"),
        ({"step": 0}, "step must be"),
        ({"action": "Wlak"}, 'no action "Wlak"'),
        ({"action": stiff["Hat"].animation_data.action}, 'moves no bone of "Rig"'),
    ):
        with pytest.raises(DigiFitError, match=message):
            api.check_animation(stiff.body, **options)
    assert state(stiff) == before


@pytest.mark.parametrize("wrong", [0, 600, 950, 1050, 1500, 20_000])
def test_an_estimate_gives_the_verdict_of_every_pixel(wrong):
    class Inspector:
        def look(self, lattices):
            part = blamed[lattices.start : lattices.stop].ravel()
            return Findings(part, part, part, part, part, part, part > 1)

    random, looked = np.random.default_rng(wrong), []
    for _ in range(20):
        blamed = np.full((LATTICES, 21_000), -1, np.int8)
        blamed.flat[random.choice(blamed.size, round(wrong * blamed.size / 1e6), replace=False)] = 1
        found, _ = checking._glance(Inspector(), 1000, [])
        assert ((found.blamed >= 0).mean() > 1e-3) == (wrong > 1000)
        looked.append(len(found.pixel) / blamed.size)
    assert np.mean(looked) < 0.35 or abs(wrong - 1000) < 100


@pytest.mark.slow
def test_the_command_line(stiff, tmp_path, capfd):
    def digifit(*words):
        code = cli.main(["check", str(path), *words])
        return code, *capfd.readouterr()

    bpy.data.actions["Kick"].use_fake_user = True
    path = stiff.save(tmp_path / "in.blend")
    code, out, _ = digifit("--frames", "1-7", "--step", "2", "--action", "Kick", "--json")
    (check,) = json.loads(out.splitlines()[-1])["checks"]
    assert (code, [each["frame"] for each in check["frames"]], check["failed_frames"]) == (1, [1, 3, 5, 7], [5])
    code, out, _ = digifit("--frame", "5", "--action", "Kick")
    assert code == 1
    assert "Trousers misses a limb: a sleeve or leg of it is empty. Refit it" in out
    assert digifit("--frames=-1-0,8", "--action", "Kick")[0] == 0
    for words in (("--frame", "99999999999"), ("--frames", "1-99999999999"), ("--frames", "9-1"), ("--action", "No")):
        code, _, errors = digifit(*words)
        assert (code, "Traceback" in errors) == (2, False)


@pytest.mark.slow
def test_shares_add_up_to_the_whole(stiff):
    def check(**options):
        return api.drain(api.check_animation_steps(stiff.body, range(3, 7), "Kick", **options))

    found = {frame: each for k in range(5) for frame, each in check(share=(k, 5)).frames.items()}
    assert check(found=found).to_json() == check().to_json()

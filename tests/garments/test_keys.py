"""Shape keys: mixed as Blender does, at rest whatever the pose, and kept when modifiers are applied."""

import bpy
import numpy as np
import pytest
from support import keep_only, points

from digifit_addon import api
from digifit_addon.blender import arrays, compat, drivers, realising, resting, shape_keys
from digifit_addon.blender.stage import open_stage
from digifit_addon.geometry.mesh import length


def test_any_keys_mix_as_blender_mixes_them(plain):
    hat, random = plain["Hat"], np.random.default_rng(2)
    rest = arrays.positions(hat.data)
    arrays.add_group(hat, "Some", random.random(len(rest)))
    keys = [shape_keys.add(hat, f"Key {n}", random.normal(0, 0.01, rest.shape)) for n in range(8)]
    for key in keys:
        key.value, key.mute, key.relative_key = random.random(), random.random() < 0.3, keys[random.integers(8)]
        key.vertex_group = str(random.choice(["", "Some", "Gone"]))
    shown = points(hat)
    assert np.allclose(rest + shape_keys.mix(shape_keys.deltas(hat), shape_keys.values(hat)), shown, atol=1e-5)
    shape_keys.flatten(hat)
    hat.data.update()
    assert np.allclose(points(hat), shown, atol=1e-5)


def test_a_pose_has_no_part_in_a_keys_value_at_rest(plain):
    rig, key = plain["Rig"], shape_keys.blocks(plain.body)[1]
    bone = rig.pose.bones["Head"]
    rig.data["turn"] = 0.0
    drivers.drive(rig.data, '["turn"]', rig, "x", x=f"{bone.path_from_id()}.scale[0]")
    drivers.drive(key, "value", rig.data, "turn - 0.75", turn='["turn"]')
    bone.scale.x = 1.5
    bpy.context.view_layer.update()
    with open_stage() as stage:
        assert resting.key_values(stage, plain["Vest"]) == {"Heavier": pytest.approx(0.25)}
    assert (key.value, bone.scale.x) == (0.75, 1.5)


def test_apply_mirror_keeps_all_about_the_keys(plain):
    vest = plain["Vest"]
    keep_only(vest, lambda centre: centre.x > 0)
    vest.modifiers.new("Mirror", "MIRROR").use_mirror_merge = False
    rest, keys = arrays.positions(vest.data), vest.data.shape_keys
    for name in ("Top", "Top.L", "Top.R"):
        arrays.add_group(vest, name, (rest[:, 2] > 1.2) * float(name != "Top.R"))
    muted, limited, sided = (shape_keys.add(vest, name, rest * 0.1) for name in ("Muted", "Limited", "Sided"))
    muted.mute, limited.vertex_group, sided.vertex_group, muted.relative_key = True, "Top", "Top.L", sided
    muted.value = limited.value = sided.value = 0.5
    limited.keyframe_insert("value")
    keys.animation_data.nla_tracks.new().strips.new("Strip", 1, keys.animation_data.action)
    keys["mine"] = vest.data["mine"] = 7
    before, curves = points(vest), len(compat.curves_of(keys))
    api.apply_mirror(vest)
    keys = vest.data.shape_keys
    assert "Mirror" not in vest.modifiers
    assert np.allclose(points(vest), before, atol=1e-5)
    assert (keys["mine"], vest.data["mine"], len(compat.curves_of(keys))) == (7, 7, curves)
    assert (keys.key_blocks["Muted"].mute, keys.key_blocks["Limited"].vertex_group) == (True, "Top")
    assert np.allclose(shape_keys.deltas(vest)["Muted"], 0, atol=1e-6)
    assert len(keys.animation_data.nla_tracks[0].strips) == 1


@pytest.mark.parametrize(
    ("kind", "setting"),
    [("DECIMATE", {"ratio": 0.4}), ("WELD", {"merge_threshold": 0.03}), ("REMESH", {"voxel_size": 0.03})],
)
def test_keys_pass_through_modifiers_whose_topology_depends_on_the_shape(plain, kind, setting):
    body = plain.body
    shape_keys.add(body, "Wide", arrays.positions(body.data) * (0.3, 0, 0)).mute = True
    modifier, count = body.modifiers.new(kind, kind), len(body.data.vertices)
    for name, value in setting.items():
        setattr(modifier, name, value)
    with open_stage() as stage:
        realising.realise(stage, body, [kind])
    assert len(body.data.vertices) < count
    assert length(shape_keys.deltas(body)["Wide"] - arrays.positions(body.data) * (0.3, 0, 0)).max() < 0.006
    assert not any(name.startswith("digifit") for name in body.data.attributes.keys())  # noqa: SIM118

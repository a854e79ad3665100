"""Meshes with a Mirror modifier, whose halves are each fitted by themselves."""

import bmesh
import bpy
import numpy as np
import pytest
from small import plain_file  # noqa: F401
from support import Scene, clip_values, editing, keep_only, moves, muted, points, snapshot

from digifit_addon import api, services
from digifit_addon.blender import arrays, shape_keys
from digifit_addon.geometry.mesh import length
from digifit_addon.wardrobe.check import explaining


def halve(obj, how="first"):
    if how != "bisecting":
        with editing(obj) as mesh:
            everything = [*mesh.verts, *mesh.edges, *mesh.faces]
            bmesh.ops.bisect_plane(mesh, geom=everything, plane_no=(1, 0, 0), dist=1e-6, clear_inner=True)
    obj.modifiers.new("Mirror", "MIRROR").use_bisect_axis[0] = how == "bisecting"
    if how != "after the rig":
        obj.modifiers.move(obj.modifiers.find("Mirror"), 0)
    if how == "subdivided":
        obj.modifiers.new("Subdivision", "SUBSURF").render_levels = 1


def hidden_sides(obj):
    with muted(obj, "DigiFit Cull"):
        x = points(obj)[:, 0]
    return set(np.sign(x[clip_values(obj) > 0]))


@pytest.mark.parametrize(
    ("how", "side"),
    [pytest.param("first", -1, marks=pytest.mark.versions), ("after the rig", 1), ("bisecting", -1), ("subdivided", 1)],
)
def test_one_boot_cuts_one_leg_of_a_mirrored_body_and_trousers(plain, how, side):
    for obj in plain.all("Body", "Trousers"):
        halve(obj, how)
    keep_only(plain["Boots"], lambda centre: centre.x * side > 0)
    before = snapshot()
    plain.dress("Trousers", "Boots", resolution=256)
    assert hidden_sides(plain["Trousers"]) == {side}
    assert api.check(plain.body).passed
    api.wear(plain.body, plain.all("Boots"))
    assert hidden_sides(plain.body) == {side}
    painted = services.paint_mask(plain.body, plain["Boots"])
    assert set(np.sign(painted.points[(painted.colours == explaining.CLIPPED).all(1), 0])) == {side}
    assert (api.status(plain.body).warnings, api.bake(plain.body).baked) == ([], [])
    api.remove(plain.body)
    assert snapshot() == before
    assert not plain.body.data.keys()


def test_a_mirror_that_comes_or_goes_after_the_bake(plain, tmp_path):
    keep_only(plain["Boots"], lambda centre: centre.x < 0)
    plain.body.shape_key_clear()
    plain.dress("Boots", "Hat", resolution=128)
    halve(plain.body)
    assert api.bake(plain.body).baked == ["Boots", "Hat"]
    Scene(plain.save(tmp_path / "mirrored.blend"))
    assert api.bake(plain.body, plain.all("Boots"), force=True).baked == ["Boots"]
    assert set(api.status(plain.body).states.values()) == {"BAKED"}
    api.wear(plain.body, plain.all("Boots"))
    assert hidden_sides(plain.body) == {-1}
    with bpy.context.temp_override(object=plain.body):
        bpy.ops.object.modifier_apply(modifier="Mirror")
    api.bake(plain.body)
    assert hidden_sides(plain.body) == {-1}


def test_shape_keys_press_both_halves_alike(plain):
    for obj in plain.all("Body", "T-Shirt"):
        halve(obj)
    shirt = plain["T-Shirt"]
    key = shape_keys.blocks(shirt)[1]
    arrays.put(key.points, "co", shape_keys.points(key) * (1.15, 1.15, 1))
    plain.dress("T-Shirt", "Vest", resolution=256)
    before = length(moves(shirt))
    plain.morph(1)
    with muted(shirt, "DigiFit Cull"):
        x = points(shirt)[:, 0]
    left, right = ((length(moves(shirt)) - before)[x * side > 0.01].mean() for side in (1, -1))
    assert left > 0.001
    assert right == pytest.approx(left, rel=0.2)


@pytest.mark.parametrize("how", ["first", "bisecting"])
def test_following_a_mirrored_body(plain, how):
    boots, trousers = plain.all("Boots", "Trousers")
    keep_only(boots, lambda centre: centre.x < 0)
    for obj in (plain.body, trousers):
        halve(obj, how)
    bpy.context.scene.frame_set(10)
    posed = points(boots), points(trousers)
    api.add_garments(plain.body, [boots, trousers])
    api.wear(plain.body, [boots, trousers], shrink=False, clip=False)
    for garment, expected in zip((boots, trousers), posed, strict=True):
        for group in garment.vertex_groups:
            group.remove(range(len(garment.data.vertices)))
        api.follow_body(plain.body, garment)
        assert np.percentile(length(points(garment) - expected), 95) < 0.02


@pytest.mark.parametrize(("group", "kept"), [("Top.L", "Top.L"), ("Arm.L", "Both Arm.L Sides"), ("Chest", "Chest")])
def test_apply_mirror_keeps_a_keys_vertex_group(plain, group, kept):
    shirt = plain["T-Shirt"]
    halve(shirt)
    rest = arrays.positions(shirt.data)
    for name, weight in (("Top.L", 0.5), ("Top.R", 0)):
        arrays.add_group(shirt, name, (rest[:, 2] > 1.2) * weight)
    key = shape_keys.add(shirt, "Puff", rest * 0.1)
    key.vertex_group, key.value = group, 1
    bpy.context.scene.frame_set(10)
    before, names = points(shirt), set(shirt.vertex_groups.keys())
    api.apply_mirror(shirt)
    key = shirt.data.shape_keys.key_blocks["Puff"]
    assert (key.vertex_group, set(shirt.vertex_groups.keys())) == (kept, names | {kept})
    assert np.allclose(shape_keys.points(key), shape_keys.basis(shirt) * 1.1, atol=1e-5)
    assert np.allclose(points(shirt), before, atol=1e-5)

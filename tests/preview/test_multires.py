"""Sculpted bodies and garments."""

import bpy
import numpy as np
import pytest
from support import area, evaluated, keep_only, moves, new_object, points

from digifit_addon import api
from digifit_addon.blender import arrays, shape_keys
from digifit_addon.geometry.mesh import length

OUTFIT = ("Sweater", "Vest")


def sculpt(obj, after_the_rig):
    """Two levels, with ridges of 2 mm. The viewport shows one. Only a shoulder is kept, as Multiresolution is slow."""
    obj.shape_key_clear()
    keep_only(obj, lambda centre: 1.22 < centre.z < 1.5 and centre.x > 0.02)
    modifier = obj.modifiers.new("Multires", "MULTIRES")
    if not after_the_rig:
        obj.modifiers.move(1, 0)
    with bpy.context.temp_override(object=obj, active_object=obj):
        for _ in range(2):
            bpy.ops.object.multires_subdivide(modifier="Multires")
    ridged = new_object("Ridged", bpy.data.meshes.new_from_object(evaluated(obj)))
    smooth = arrays.positions(ridged.data)
    normals = arrays.get(ridged.data.vertex_normals, "vector", 3)
    arrays.set_positions(ridged.data, smooth + 0.002 * np.sin(150 * smooth[:, 2:]) * normals)
    ridged.data.update()
    with bpy.context.temp_override(object=obj, active_object=obj, selected_editable_objects=[obj, ridged]):
        bpy.ops.object.multires_reshape(modifier="Multires")
    assert length(points(obj) - smooth).max() > 0.0015
    bpy.data.batch_remove([ridged, ridged.data])
    modifier.levels = 1


def show_level(objects, level):
    for obj in objects:
        obj.modifiers["Multires"].levels = level


@pytest.mark.parametrize("after_the_rig", [True, pytest.param(False, marks=pytest.mark.slow)])
def test_the_fit_holds_at_every_level_and_the_sculpt_is_kept(plain, after_the_rig):
    sculpted = plain.all("Body", "Sweater")
    for obj in sculpted:
        sculpt(obj, after_the_rig)
    keep_only(plain["Vest"], lambda centre: centre.z > 1.24 and centre.x > 0.04)
    before = [points(obj) for obj in sculpted]
    plain.dress(*OUTFIT, resolution=256)
    plain["Rig"].animation_data_clear()
    plain["Rig"].pose.bones["Chest"].rotation_euler.x = 0.6
    show_level(sculpted, 0)
    coarse = moves(plain["Sweater"])
    assert length(coarse).max() > 0.005
    for level in (1, 2):
        show_level(sculpted, level)
        assert np.percentile(length(moves(plain["Sweater"])[: len(coarse)] - coarse), 98) < 0.001
    show_level(sculpted, 1)
    fitted = api.check(plain.body).poke
    api.wear(plain.body, plain.all(*OUTFIT), shrink=False, clip=False)
    assert api.check(plain.body).poke > max(10 * fitted, 20_000)
    api.remove(plain.body)
    plain["Rig"].pose.bones["Chest"].rotation_euler.x = 0
    assert all(np.allclose(points(obj), was, atol=1e-6) for obj, was in zip(sculpted, before, strict=True))


@pytest.mark.long
@pytest.mark.slow
def test_exports_have_the_sculpt_at_its_render_level(plain, tmp_path):
    sweater = plain["Sweater"]
    sculpt(sweater, True)
    shape_keys.add(sweater, "Wider", arrays.positions(sweater.data) * (0.05, 0, 0)).value = 0
    plain.dress(*OUTFIT, resolution=256)
    kept = points(sweater)
    copy = api.apply(plain.body)[1]
    report = api.export_applied(plain.body, tmp_path / "outfit.glb")
    api.export_wardrobe(plain.body, tmp_path / "package", engine="WEB", viewer=False)
    assert np.array_equal(points(sweater), kept)

    show_level([sweater], 2)
    sleeves = [shown[np.abs(shown[:, 0]) > 0.27] for shown in (points(sweater), points(copy))]
    assert np.sort(sleeves[1], axis=0) == pytest.approx(np.sort(sleeves[0], axis=0), abs=2e-4)
    assert area(copy) == pytest.approx(area(sweater), rel=0.03)
    assert "Wider" in copy.data.shape_keys.key_blocks
    assert report.after.triangles > len(copy.data.loop_triangles)
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.import_scene.gltf(filepath=str(tmp_path / "outfit.glb"))
    read = points(bpy.data.objects["Sweater"])
    assert np.ptp(read[np.abs(read[:, 0]) > 0.27], axis=0) == pytest.approx(np.ptp(sleeves[0], axis=0), abs=2e-4)

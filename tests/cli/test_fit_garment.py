import bpy
import pytest
from other_bodies import other
from support import duplicate, select

from digifit_addon.blender import addons


@pytest.mark.slow
def test_the_command_line_fits_objects_and_files_and_bakes_them(digifit, plain, tmp_path):
    other(plain)
    select(plain["Vest"], plain["Rig"])
    addons.enable("io_scene_gltf2")
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "Waistcoat.glb"), use_selection=True, export_animations=False)
    duplicate(plain.body, "Twin")
    plain.save("in.blend")
    garments = "--garments", "Hat", "Waistcoat.glb", "--standard", "Body", "-o", "out.blend"
    for file in ("in.blend", "out.blend"):
        result = digifit("fit-garment", file, *garments, "--character", "Other", "Twin", "Rig", code=2)
        assert result["fitted"] == [f"{name} on {body}" for body in ("Other", "Twin") for name in ("Hat", "Waistcoat")]
        assert len(result["failed"]) == 2
    result = digifit("bake", "out.blend", *garments, "--body", "Other", "--resolution", "256")
    assert (sorted(result["baked"]), result["warnings"]) == (["Hat on Other", "Waistcoat on Other"], [])
    assert digifit("check", "out.blend", "--outfit", *result["baked"])["passed"]

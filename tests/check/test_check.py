import json

import bpy
import pytest
from small import baked_file, plain_file  # noqa: F401
from support import ASSETS, OUTFIT, Scene, needs_assets, snapshot

from digifit_addon import api
from digifit_addon.blender import arrays


def test_names_the_layers_that_clash(baked):
    api.wear(baked.body, baked.all("Trousers", "Boots"), shrink=False, clip=False)
    before, result = snapshot(), api.check(baked.body)
    assert not result.passed
    assert result.pairs[0][:2] == ("Trousers", "Boots")
    assert result.holes == 0
    assert result.poke_points[:, 2].max() < 0.4
    assert snapshot() == before


def test_finds_holes(baked):
    arrays.add_group(baked.body, "DigiFit Hide", (arrays.positions(baked.body.data)[:, 0] > 0.57) * 1.0)
    result = api.check(baked.body)
    assert result.pairs[0][:2] == ("Body", "Sweater")
    assert result.holes > 3000 > result.poke
    assert result.hole_points[:, 0].mean() > 0.55


def test_sees_a_pose_that_has_no_keyframe(baked):
    bpy.context.view_layer.update()
    baked["Trousers"].modifiers["Armature"].show_viewport = False
    baked["Rig"].pose.bones["Thigh.L"].rotation_euler.x = -0.15
    assert not api.check(baked.body).passed


def test_contact_sheet_is_worst_first_and_shows_names_as_text(baked, tmp_path):
    baked["Boots"].name = "<script>alert('靴')</script>"
    order = api.garments(baked.body)
    api.wear(baked.body, api.worn(baked.body), shrink=False, clip=False)
    outfits = {"<b>fine</b>": [baked["Vest"]], "bad": [baked["Trousers"], baked["<script>alert('靴')</script>"]]}
    results = api.check_outfits(baked.body, outfits)
    assert (api.garments(baked.body), len(api.worn(baked.body))) == (order, len(OUTFIT))
    api.write_contact_sheet(baked.body, results, tmp_path / "sheet.html")
    page = (tmp_path / "sheet.html").read_text(encoding="utf-8")
    assert "<script" not in page
    assert "靴" in page
    assert page.index("<h2>bad") < page.index("<h2>&lt;b&gt;fine")
    assert len(api.pairs(baked.body)) == 21


@pytest.mark.long
@needs_assets
@pytest.mark.slow
def test_the_default_threshold_tells_fitted_from_unfitted(quick_checks):
    scene, spec = Scene(ASSETS / "wardrobe.blend"), json.loads((ASSETS / "wardrobe.json").read_bytes())
    spec["outfits"] = dict(list(spec["outfits"].items())[::4])
    api.configure(scene.body, resolution=512)
    for name in {name for names in spec["outfits"].values() for name in names}:
        api.add_garment(scene.body, scene[name], covers=name not in spec["sheer"])
    api.bake(scene.body)
    outfits = {title: scene.all(*names) for title, names in spec["outfits"].items()}
    for fitted in (True, False):
        api.wear(scene.body, [], shrink=fitted, clip=fitted)
        assert {result.passed for result in api.check_outfits(scene.body, outfits).values()} == {fitted}

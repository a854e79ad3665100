"""Any order, firm garments, outside parts and deep skin, on baked characters."""

import bpy
import numpy as np
import pytest
from support import ASSETS, OUTFIT, ROOT, Scene, clip_values, moves, needs_assets, points, snapshot

from digifit_addon import api
from digifit_addon.blender import arrays, images, shape_keys
from digifit_addon.blender.stage import open_stage
from digifit_addon.engine import fit
from digifit_addon.geometry.mesh import length
from digifit_addon.preview.nodes.layer import OUTSIDE_GROUP
from digifit_addon.store import bakes
from digifit_addon.store.character import Character
from digifit_addon.wardrobe.fitter import Fitter


def far(obj):
    return length(moves(obj))


def test_a_baked_outfit_is_what_the_reference_says(baked):
    api.configure_garment(baked.body, baked["Boots"], firmness=0.7)
    api.wear(baked.body, worn := baked.all("Boots", "Sweater", "Trousers", "T-Shirt"))
    with open_stage() as stage:
        fitted = Fitter(stage, Character.find(baked.body)).fit(worn, fit.Settings())
    for obj, expected in fitted.items():
        assert expected.offsets.any() or obj == worn[-1]
        assert np.mean(length(moves(obj) - expected.offsets) > 1e-4) < 0.002, obj.name  # a ray may graze an edge
        assert np.allclose(clip_values(obj), expected.clip, atol=1e-4)


def test_a_firm_garment_keeps_its_shape_and_the_outer_one_grows(baked):
    sweater, shirt = worn = baked.all("Sweater", "T-Shirt")
    api.wear(baked.body, worn)
    found = []
    for firmness in (0, 0.6, 1):
        api.configure_garment(baked.body, sweater, firmness=firmness)
        found.append((far(sweater).mean(), far(shirt).mean()))
        assert api.check(baked.body).passed
    crushed, grown = np.transpose(found)
    assert crushed[0] > crushed[1] > 0.0005 > crushed[2]
    assert 0 == grown[0] < grown[1] < grown[2]
    assert not api.bake(baked.body).baked
    copy = api.apply(baked.body)[-1]
    assert np.allclose(points(copy), points(shirt), atol=1e-5)
    bpy.context.scene.frame_set(10)
    assert api.check(baked.body).passed


def test_rigid_garments_are_firm(baked):
    api.wear(baked.body, baked.all("Sweater", "T-Shirt"))
    api.configure_garment(baked.body, baked["Sweater"], rigid=True)
    assert not far(baked["Sweater"]).any()
    assert far(baked["T-Shirt"]).max() > 0.003
    assert api.check(baked.body).passed


@pytest.mark.parametrize("firmness", [-0.1, 1.5, "hard", float("nan")])
def test_a_bad_firmness_changes_nothing(baked, firmness):
    before = snapshot()
    with pytest.raises(api.DigiFitError, match="firmness must be a number from 0 to 1"):
        api.configure_garment(baked.body, baked["Boots"], firmness=firmness, gap=0.01)
    assert (snapshot(), baked["Boots"].digifit.gap_mm) == (before, 0)


def test_firmness_asks_an_old_bake_for_a_bake_of_that_garment_alone():
    scene = Scene(ROOT / "tests" / "data" / "format-1.blend")
    bpy.context.scene.frame_set(1)
    inner, outer = scene.all("Sweater", "Vest")
    api.wear(scene.body, [inner, outer])
    api.configure_garment(scene.body, inner, firmness=1)
    assert ("OLD_BAKE", "Sweater") in api.status(scene.body).warnings
    assert api.bake(scene.body).baked == ["Sweater"]
    assert far(outer).max() > 0.003


def test_outside_parts_lie_over_the_garments_above(baked):
    shirt, sweater = worn = baked.all("T-Shirt", "Sweater")
    api.wear(baked.body, worn)
    place = arrays.positions(shirt.data)
    part = (np.abs(place[:, 0]) < 0.05) & (np.abs(place[:, 2] - 1.3) < 0.04) & (place[:, 1] < 0)
    assert clip_values(shirt)[part].mean() > 0
    arrays.add_group(shirt, OUTSIDE_GROUP, part)
    assert (clip_values(shirt)[part] < 0).all()
    for point in (place + moves(shirt))[part]:
        assert 0 < sweater.ray_cast(point, (0, 1, 0))[1].y - point[1] < 0.03


def test_hair_lies_over_what_is_under_it_and_a_hat_tucks_it_in(baked):
    hair = baked["T-Shirt"]  # any cloth that lies under the sweater will do for long hair
    api.add_garment(baked.body, hair, covers=False)
    api.wear(baked.body, [baked["Sweater"], hair])
    place = points(hair)
    for point in place[(np.abs(place[:, 0]) < 0.08) & (np.abs(place[:, 2] - 1.25) < 0.1) & (place[:, 1] > 0)]:
        assert 0 < point[1] - baked["Sweater"].ray_cast(point, (0, -1, 0))[1].y < 0.03
    api.wear(baked.body, [baked["Sweater"], hair, baked["Vest"]])
    assert (clip_values(hair) > 0).any()


def test_skin_7_cm_outside_a_garment_is_found(plain):
    place = arrays.positions(plain.body.data)
    lump = 0.075 * np.exp(-((np.hypot(place[:, 0], place[:, 2] - 1.22) / 0.1) ** 4)) * (place[:, 1] > 0.04)
    shape_keys.displace(plain.body, np.outer(lump, (0, 1, 0)))
    plain.dress("T-Shirt")
    assert (clip_values(plain.body)[lump > 0.06] > 0).all()
    assert far(plain.body).max() > 0.06


@pytest.mark.parametrize("kind", ["CORRECTIVE_SMOOTH", "SMOOTH"])
def test_smoothing_after_the_armature_leaves_the_fit(plain, kind):
    for obj in plain.all("Body", "Sweater", "T-Shirt"):
        obj.modifiers.new("Smooth", kind).iterations = 10 if kind == "CORRECTIVE_SMOOTH" else 2
    plain.dress("Sweater", "T-Shirt")
    names = plain["Sweater"].modifiers.keys()
    assert names.index("DigiFit Shrink") > names.index("Smooth")
    for frame in (1, 10):
        bpy.context.scene.frame_set(frame)
        assert api.check(plain.body).passed


def stored_data(garment):
    data = garment.digifit
    mesh = data.projection.data
    columns = [arrays.read(mesh, name).tobytes() for name in sorted(mesh.attributes.keys()) if name[0] != "."]
    return columns, data.bounds[:], [images.contents(i) for i in (data.mask, data.normal_map, data.drape_map)]


@pytest.mark.slow
def test_what_is_stored_for_a_garment_knows_nothing_of_the_others(plain_file, baked):
    api.configure_garment(baked.body, baked["Sweater"], firmness=1)
    api.bake(baked.body, baked.all(*OUTFIT), force=True)
    together, alone = stored_data(baked["Vest"]), Scene(plain_file)
    alone.dress("Vest")
    assert stored_data(alone["Vest"]) == together


@pytest.mark.long
@needs_assets
@pytest.mark.slow
def test_the_known_causes_of_poke_through_in_any_order():
    scene = Scene(ASSETS / "wardrobe.blend")
    scene.dress("Slacks", "LoosePants", "Jeans", "Coat", "TShirt", resolution=1024)
    cuff = arrays.positions(scene["LoosePants"].data)[:, 2] < 0.1
    assert arrays.positions(scene["LoosePants"].digifit.projection.data)[: len(cuff)][cuff, 2].mean() > 0.07
    for outfit in ("LoosePants Jeans", "Slacks LoosePants Coat", "Coat LoosePants", "Jeans Coat TShirt"):
        api.wear(scene.body, scene.all(*outfit.split()))
        assert api.check(scene.body).wrong < 300, outfit


def test_cloth_leaves_the_skin_of_a_thin_limb_room_to_go_further(baked):
    stored = [bakes.projection_of(obj) for obj in (baked.body, baked["Sweater"])]
    skin, cloth = (layer.beneath[: len(layer.twin)] for layer in stored)
    under = skin[stored[1].anchors[:, 0]]
    thin = under < 0.04
    assert thin.sum() > 20
    assert np.median(under[thin] - cloth[thin]) > 0.008

"""Garments and hair saved as assets, and worn in other files."""

import bpy
import numpy as np
import pytest
from support import Scene, faces, new_object, points, select, snapshot

from digifit_addon import api, services
from digifit_addon.blender import arrays, shape_keys
from digifit_addon.geometry.mesh import length


@pytest.fixture
def vest_file(baked, tmp_path):
    api.configure_garment(baked.body, baked["Vest"], gap=0.002)
    api.set_category(baked.body, baked["Vest"], "Waistcoats")
    before, path = snapshot(), api.save_asset(baked.body, baked["Vest"], tmp_path / "vest.blend")
    assert snapshot() == before
    return path


def bare(path, widened=0.0):
    """The mannequin alone, elsewhere in the scene."""
    scene = Scene(path)
    bpy.data.batch_remove([obj for obj in bpy.data.objects if obj.name not in {"Body", "Rig"}])
    bpy.data.orphans_purge(do_recursive=True)
    shape_keys.displace(scene.body, arrays.positions(scene.body.data) * (0, widened, 0))
    scene["Rig"].location, scene["Rig"].rotation_euler.z = (2, 1, 0), 1
    return scene


def test_an_asset_has_its_picture_and_nothing_of_the_wardrobe(vest_file):
    Scene(vest_file)
    assert {obj.name for obj in bpy.data.objects if not services.is_helper(obj)} == {
        "Body Standard",
        "Rig Standard",
        "Vest",
    }
    (asset,) = [obj for obj in bpy.data.objects if obj.asset_data]
    assert (asset.name, asset.asset_data.tags.keys(), asset.preview.image_size[:]) == (
        "Vest",
        ["Waistcoats"],
        (256, 256),
    )
    assert 0.3 < np.mean(asset.preview.image_pixels_float[:][3::4]) < 0.8


@pytest.mark.parametrize("way", ["from the file", "appended first"])
def test_on_the_same_body_it_needs_no_bake(vest_file, plain_file, way):
    scene = bare(plain_file)
    asset = vest_file
    if way == "appended first":
        bpy.ops.wm.append(directory=f"{vest_file}/Object/", filename="Vest")
        asset = scene["Vest"]
    assert "Baking" not in [progress.verb for progress in api.wear_asset_steps(scene.body, asset)]
    (vest,) = api.worn(scene.body)
    assert (vest.name, vest.digifit.gap_mm, api.category_of(vest)) == ("Vest", 2, "Waistcoats")
    assert sorted(obj.name for obj in bpy.data.objects if obj.name[0] != ".") == ["Body", "Body Outfit", "Rig", "Vest"]
    assert (api.status(scene.body).states, api.status(scene.body).warnings) == ({"Vest": "BAKED"}, [])
    assert faces(scene.body) < len(scene.body.data.polygons)
    before = points(vest)
    scene.morph(1)
    assert length(points(vest) - before).max() > 0.01


@pytest.mark.slow
def test_on_another_body_it_is_refitted_and_baked_in_one_step(vest_file, plain_file):
    scene = bare(plain_file, 0.35)
    before, steps = snapshot(), api.wear_asset_steps(scene.body, vest_file)
    while next(steps).verb != "Baking":
        pass
    steps.close()
    after = snapshot()
    after["object", "Body"]["extras"] = before["object", "Body"]["extras"]  # it remembers its match
    assert after == before
    bpy.ops.wm.append(directory=f"{vest_file}/Object/", filename="Vest")
    select(scene["Vest"])
    bpy.context.scene.digifit.body = scene.body
    bpy.ops.digifit.wear_asset()
    assert (api.status(scene.body).states, api.status(scene.body).warnings) == ({"Vest": "BAKED"}, [])
    assert api.check(scene.body).passed


@pytest.mark.long
@pytest.mark.slow
@pytest.mark.parametrize("widened", [0, 0.1])
def test_fitted_hair_as_an_asset(plain, plain_file, tmp_path, widened):
    fitted = plain.hair()
    api.add_garment(plain.body, fitted, covers=False)
    height, path = points(fitted)[:, 2], api.save_asset(plain.body, fitted, tmp_path / "hair.blend")
    scene = bare(plain_file, widened)
    worn = api.wear_asset(scene.body, path)
    assert (api.worn(scene.body), api.category_of(worn), worn.digifit.covers) == ([worn], "Hair", False)
    assert np.abs(points(worn)[:, 2] - height).max() < (0.01 if widened else 1e-4)
    assert np.allclose(points(worn).mean(0)[:2], (2, 1), atol=0.05)
    assert api.fitted_hair(scene.body) == [worn]


@pytest.mark.versions
def test_an_asset_replaces_only_an_asset_and_keeps_its_backup(plain, tmp_path, monkeypatch):
    plain.dress("Hat", resolution=64)
    path = api.save_asset(plain.body, plain["Hat"], tmp_path / "hat.blend")
    monkeypatch.setattr(bpy.context.preferences.filepaths, "save_version", 1)
    old, work = path.read_bytes(), plain.save(tmp_path / "work.blend")
    api.save_asset(plain.body, plain["Hat"], path)
    assert (tmp_path / "hat.blend1").read_bytes() == old
    with pytest.raises(api.DigiFitError, match="other work"):
        api.save_asset(plain.body, plain["Hat"], work)


@pytest.mark.slow
def test_a_lattice_goes_along_and_a_second_asset_is_a_second_garment(plain, plain_file, tmp_path):
    cage = new_object("Cage", bpy.data.lattices.new("Cage"))
    cage.location.z, cage.parent = 1.7, plain["Rig"]
    cage.data.points[7].co_deform.z += 0.05
    plain["Hat"].modifiers.new("Lattice", "LATTICE").object = cage
    plain.dress("Hat", resolution=64)
    height, path = points(plain["Hat"])[:, 2], api.save_asset(plain.body, plain["Hat"], tmp_path / "hat.blend")
    scene = bare(plain_file)
    for count in (1, 2):
        worn = api.wear_asset(scene.body, path)
        api.wear(scene.body, [worn])
        assert np.allclose(points(worn)[:, 2], height, atol=1e-4)
        assert (len(api.garments(scene.body)), worn.modifiers["Lattice"].object.parent) == (count, scene["Rig"])


def test_what_is_no_asset_is_refused(baked, plain_file, tmp_path):
    before = snapshot()
    for wrong, cause in ((baked["Bob"], "not saved as an asset"), (plain_file, "no such asset"), (tmp_path, "opened")):
        with pytest.raises(api.DigiFitError, match=cause):
            api.wear_asset(baked.body, wrong)
    with pytest.raises(api.DigiFitError, match="is the open file"):
        api.save_asset(baked.body, baked["Vest"], bpy.data.filepath)
    assert snapshot() == before


@pytest.mark.slow
def test_a_standard_that_the_artist_dresses_stays(vest_file, empty):
    bpy.ops.wm.append(directory=f"{vest_file}/Object/", filename="Vest")
    scene = Scene()
    worn = api.wear_asset(scene["Body Standard"], scene["Vest"])
    assert (api.worn(scene["Body Standard"]), worn.parent) == ([worn], scene["Rig Standard"])

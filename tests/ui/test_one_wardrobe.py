"""Any garment of the file on any body, and tucking."""

import bpy
import numpy as np
import pytest
from small import baked_file, plain_file  # noqa: F401
from support import ASSETS, OUTFIT, Scene, duplicate, flat_colour, needs_assets, new_object, points, select, snapshot

from digifit_addon import api, services
from digifit_addon.blender import arrays
from digifit_addon.store import identity
from digifit_addon.ui import browser, offers, refitting, thumbnails, widgets
from digifit_addon.wardrobe.avatars import separating

ops = bpy.ops.digifit


def names(objects):
    return [obj.name for obj in objects]


def second_body(scene):
    """On a rig of its own, 3 m away."""
    rig, body = duplicate(scene["Rig"], "Other Rig"), duplicate(scene["Standard"], "Other")
    rig.location.x, body.location.x, body.hide_render = 3, 0, False
    body.parent = body.modifiers.new("Armature", "ARMATURE").object = rig
    for group in scene.body.vertex_groups:
        if group.name in rig.data.bones:
            arrays.add_group(body, group.name, arrays.group(scene.body, group.name))
    return body


def test_bodies_and_what_was_made_on_them_are_found_among_furniture(plain):
    bpy.ops.mesh.primitive_cube_add()
    bpy.ops.mesh.primitive_grid_add(size=20, x_subdivisions=30, y_subdivisions=30)
    bpy.ops.mesh.primitive_uv_sphere_add(location=(5, 0, 1))
    new_object("Nothing", bpy.data.meshes.new("Nothing"))
    before = snapshot()
    assert names(api.find_bodies()) == ["Body", "Standard"]
    assert set(names(api.find_garments(plain.body))) == {*OUTFIT, "T-Shirt", "Skirt", "Hat", "Bob"}
    assert [api.made_on(plain[name]) for name in ("Vest", "Bob", "Cube")] == [plain.body, plain["Standard"], None]
    assert snapshot() == before


def test_a_garment_that_is_off_another_character_goes_on_with_its_settings(baked):
    other, skirt = second_body(baked), baked["Skirt"]
    api.configure(other, resolution=128)
    api.configure_garment(baked.body, skirt, firmness=0.5)
    owner = api.garments(baked.body), api.worn(baked.body)
    (worn,) = api.put_on(other, [skirt])
    assert (api.worn(other), worn.digifit.firmness, worn.visible_get()) == ([worn], 0.5, True)
    assert (api.status(other).states, api.status(other).warnings) == ({"Skirt on Other": "BAKED"}, [])
    assert points(worn)[:, 0].mean() == pytest.approx(3, abs=0.05)
    assert (api.garments(baked.body), api.worn(baked.body)) == owner
    assert not {skirt, worn} & {*api.find_garments(other), *api.find_garments(baked.body)}
    api.undress(other)
    assert api.put_on(other, [skirt]) == api.worn(other) == api.garments(other) == [worn]
    assert api.put_on(baked.body, [worn]) == [skirt]


def test_cancelling_leaves_no_fit_and_no_character(plain):
    before, steps = snapshot(), api.put_on_steps(plain.body, plain.all("Bob", "Vest"))
    while next(steps).verb != "Preparing":
        pass
    assert len(api.garments(plain.body)) == 2
    steps.close()
    after = snapshot()
    for name in ("Body", "Bob"):  # which have been given identifiers
        after["object", name]["extras"] = before["object", name]["extras"]
    assert after == before


def test_applied_copies_and_an_avatars_originals_are_not_offered(baked):
    api.apply(baked.body)
    whole = duplicate(baked["Vest"], "Whole Avatar")
    api.remove_garment(baked.body, whole)
    assert names(api.find_garments(baked.body)) == ["Bob", "Whole Avatar"]
    baked.body[separating.RECORD] = {"version": separating.VERSION, "originals": identity.of(whole)}
    assert (names(api.find_bodies()), names(api.find_garments(baked.body))) == (["Body", "Standard"], ["Bob"])


def test_a_body_is_not_worn(plain):
    before = snapshot()
    with pytest.raises(api.DigiFitError, match='"Body" cannot be both the garment and a body'):
        api.put_on(plain.body, [plain.body])
    assert snapshot() == before


def test_tucking_takes_the_shirt_along_and_leaves_the_boots(baked):
    order = ["Trousers", "Boots", "T-Shirt", "Sweater", "Vest"]
    api.wear(baked.body, baked.all(*order))
    api.tuck_into(baked.body, baked["Sweater"], baked["Trousers"])
    assert names(api.worn(baked.body)) == ["T-Shirt", "Sweater", "Trousers", "Boots", "Vest"]
    api.tuck_into(baked.body, baked["T-Shirt"], baked["Vest"])  # as it already is
    api.wear_over(baked.body, baked["T-Shirt"], baked["Trousers"])
    assert names(api.worn(baked.body)) == ["Trousers", "T-Shirt", "Sweater", "Boots", "Vest"]


def tiles():
    settings = browser.browsing(bpy.context)
    settings.view, settings.search, settings.category, settings.others = "PICTURES", "", "", True
    while offers.refresh(1):
        pass
    return {
        tile.name: tile for tile in browser.shown(bpy.context, services.character_of(bpy.context.scene.digifit.body))
    }


def test_the_panel_tucks_and_its_arrows_skip_what_is_not_touched(baked):
    settings = bpy.context.scene.digifit
    api.wear(baked.body, baked.all("Trousers", "Boots", "Hat", "Sweater"))
    settings.body, settings.slot = baked.body, baked["Sweater"].digifit.slot
    tiles()
    assert offers.in_file(bpy.context).partners == {baked["Sweater"].session_uid: [baked["Trousers"].session_uid]}
    for press in (lambda: ops.move_garment(outwards=False, past_worn=True), lambda: ops.tuck_into(other="Trousers")):
        for _ in range(2):
            press()
            assert names(api.worn(baked.body)) == ["Sweater", "Trousers", "Boots", "Hat"]
        ops.wear_over(other="Trousers")
        assert names(api.worn(baked.body))[:2] == ["Trousers", "Sweater"]


def test_add_selected_and_fit_to_body_take_another_characters_garments(baked):
    settings = bpy.context.scene.digifit
    settings.body = other = second_body(baked)
    api.configure(other, resolution=64)
    select(baked["Boots"])
    ops.add_selected()
    assert (names(api.worn(other)), settings.made_on) == (["Boots on Other"], baked.body)
    assert [tile.is_own for tile in map(tiles().get, ("Boots", "Hat"))] == [True, False]
    select()
    settings.made_on, bpy.context.view_layer.objects.active = None, baked["Hat"]  # which is off, and so hidden
    assert refitting._selected(bpy.context) == [baked["Hat"]]
    ops.fit_garment()
    assert (names(api.garments(other)), settings.made_on) == (["Boots on Other", "Hat on Other"], baked.body)


def test_add_what_it_wears_leaves_hidden_garments_off(plain):
    bpy.data.batch_remove(plain.all("Trousers", "Sweater", "T-Shirt", "Skirt", "Vest"))
    plain["Hat"].hide_viewport = True
    ops.pick_body(body="Body")
    api.configure(plain.body, resolution=64)
    ops.add_found()
    assert (api.status(plain.body).states, names(api.worn(plain.body))) == (
        {"Boots": "BAKED", "Hat": "BAKED"},
        ["Boots"],
    )


@pytest.mark.versions
def test_library_assets_are_tiles_until_they_are_worn(baked, tmp_path):
    (tmp_path / "hats").mkdir()
    for _ in range(3):  # looking into the earlier file twice crashed Blender 4.5
        api.save_asset(baked.body, baked["Hat"], tmp_path / "hats" / "hat.blend")
    baked.save(tmp_path / "scene.blend")
    (tmp_path / "broken.blend").write_text("not a Blender file")
    shown = api.thumbnail(baked["Hat"], 64)[..., 3].mean()
    bpy.data.objects.remove(baked["Hat"])
    bpy.context.scene.digifit.body = baked.body
    bpy.ops.preferences.asset_library_add(directory=str(tmp_path))
    try:
        offers.reread_libraries()
        bpy.context.view_layer.update()
        before, tile = snapshot(), tiles()["Hat"]
        assert (snapshot(), len(bpy.data.libraries), len(offers.in_libraries())) == (before, 0, 1)
        assert (tile.category, tile.asset.picture[..., 3].mean() / 255) == ("Headwear", pytest.approx(shown, abs=0.02))
        thumbnails.asset_icon(tile.asset)
        ops.wear_asset(filepath=tile.asset.file)
        assert [tiles()["Hat"].garment] == api.worn(baked.body)[-1:]
    finally:
        bpy.ops.preferences.asset_library_remove(index=len(bpy.context.preferences.filepaths.asset_libraries) - 1)
        offers.reread_libraries()


def test_a_black_garment_stands_out_from_a_dark_panel(plain):
    def brightest_rim(picture):
        return (picture[..., 0] + 0.17 * (1 - picture[..., 3]))[bare[..., 3] == 0].max()

    flat_colour(plain["Vest"], (0, 0, 0)).node_tree.nodes["Principled BSDF"].inputs[
        "Emission Strength"
    ].default_value = 0
    bare = api.thumbnail(plain["Vest"], 64)
    assert brightest_rim(services.backlit(bare)) > 2.5 * brightest_rim(bare)
    pale = api.thumbnail(plain.body, 64)
    assert np.array_equal(services.backlit(pale), pale)


@pytest.mark.parametrize(
    "name", ["Suit", "FishnetSleeves", "Male_Ranger_Acc_Pauldron", "XXL T-Shirt.001", "长" * 12, "W" * 60]
)
def test_a_caption_fits_its_tile_and_keeps_the_names_end(name):
    lines = widgets.caption(name, 66)
    assert len(lines) <= 3
    assert max(map(widgets.pixels, lines)) <= 66
    kept, whole = ("".join(text).replace("_", "").replace(" ", "") for text in (lines, name))
    assert kept == whole or (len(name) > 30 and whole.endswith(kept[1:]))


@pytest.mark.slow
@needs_assets
def test_four_operators_dress_the_brawler_and_one_exports_him(tmp_path):
    scene = Scene(ASSETS / "strangers.blend")
    assert names(api.find_bodies()) == ["Brawler", "Knight", "Standard", "Zombie"]
    assert len(services.pieces_of(scene["Knight"])) == 6
    ops.pick_body(body="Brawler")
    api.configure(scene["Brawler"], resolution=128)
    places = list(tiles())
    for name in ("Suit", "Shoes", "Ponytail"):
        assert places.index(name) < 9  # on the first page
        ops.put_on(garment=tiles()[name].garment.name)
        assert (list(tiles()), tiles()[name].is_own) == (places, True)
    assert names(api.worn(scene["Brawler"])) == [f"{name} on Brawler" for name in ("Shoes", "Suit", "Ponytail")]
    assert api.status(scene["Brawler"]) == api.Status(dict.fromkeys(names(api.worn(scene["Brawler"])), "BAKED"), [])
    settings = bpy.context.scene.digifit
    assert settings.made_on == settings.standard == scene["Standard"]
    ops.export_outfit(target="GODOT", atlas=128, filepath=str(tmp_path / "Brawler.glb"))
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.import_scene.gltf(filepath=str(tmp_path / "Brawler.glb"), disable_bone_shape=True)
    bpy.context.view_layer.update()
    shown = np.concatenate([points(obj) for obj in bpy.data.objects if obj.type == "MESH"])
    assert (abs(shown[:, 0].mean()) < 0.1, 1.7 < np.ptp(shown[:, 2]) < 2) == (True, True)  # at the origin

"""The wardrobe browser, painting, and the buttons on warnings."""

import bpy
import numpy as np
import pytest
from small import baked_file, plain_file  # noqa: F401
from support import OUTFIT, Scene, faces, flat_colour, keep_only, select, snapshot

from digifit_addon import api, services
from digifit_addon.blender import arrays
from digifit_addon.ui import browser, hair, mending, thumbnails
from digifit_addon.ui.properties import active_garment

ops = bpy.ops.digifit


@pytest.fixture
def picked(baked):
    bpy.context.scene.digifit.body = baked.body
    settings = browser.browsing(bpy.context)
    settings.view, settings.search, settings.category, settings.others = "PICTURES", "", "", False
    return baked


def shown(scene):
    return [tile.name for tile in browser.shown(bpy.context, services.character_of(scene.body))]


def test_categories_are_guessed_and_can_be_changed(picked, tmp_path):
    def filed():
        return {
            name: [g.name for g in some]
            for name, some in services.by_category(services.character_of(picked.body)).items()
        }

    guessed = {"Tops": ["Sweater", "T-Shirt", "Vest"], "Bottoms": ["Skirt", "Trousers"], "Shoes": ["Boots"]}
    assert filed() == guessed | {"Headwear": ["Hat"]}
    api.set_category(picked.body, picked["Hat"], " Winter ")
    select(*picked.all("Vest", "Boots"))
    browser.follow_selection()
    ops.set_category(category="winter")
    Scene(picked.save(tmp_path / "filed.blend"))
    assert filed()["Winter"] == ["Boots", "Hat", "Vest"]
    select(*picked.all("Vest", "Boots"))
    ops.set_category(category="")
    assert filed() == guessed | {"Winter": ["Hat"]}
    assert api.bake(picked.body).baked == []


def test_hair_is_filed_as_hair_even_if_it_is_added_to_cover(plain):
    api.add_garments(plain["Standard"], [plain["Bob"]])
    assert (api.category_of(plain["Bob"]), plain["Bob"].digifit.covers) == ("Hair", True)


def test_search_category_and_the_worn_view(picked):
    settings = browser.browsing(bpy.context)
    settings.page, settings.search = 2, "TOPS s"
    assert (shown(picked), settings.page) == (["Sweater", "T-Shirt", "Vest"], 0)
    settings.search = "irt"
    assert shown(picked) == ["T-Shirt", "Skirt"]
    ops.show_category(category="Bottoms")
    assert shown(picked) == ["Skirt"]
    settings.view = "WORN"
    assert shown(picked) == list(OUTFIT[::-1])


def test_one_click_dresses_and_the_highlight_follows_the_viewport_both_ways(picked):
    api.wear(picked.body, picked.all("Vest"), clip=False)
    order = api.garments(picked.body)
    ops.toggle_garment(garment="Trousers")
    assert (api.worn(picked.body), api.garments(picked.body)) == (picked.all("Trousers", "Vest"), order)
    assert bpy.context.selected_objects == [bpy.context.object] == [active_garment(bpy.context)] == [picked["Trousers"]]
    select(picked["Vest"])
    browser.follow_selection()
    assert active_garment(bpy.context) == picked["Vest"]
    ops.toggle_garment(garment="Vest")
    assert api.worn(picked.body) == picked.all("Trousers")
    assert not picked.body.digifit.outfit["clip"]


def test_highlighting_a_garment_that_is_off_leaves_no_other_selected(picked):
    select(picked["Vest"])
    bpy.context.scene.digifit.row = list(bpy.data.objects).index(picked["T-Shirt"])
    browser.follow_selection()  # as after an undo
    assert (active_garment(bpy.context), bpy.context.selected_objects) == (picked["T-Shirt"], [])


def test_a_pictures_tooltip_has_the_whole_name():
    properties = bpy.context.window_manager.operator_properties_last("digifit.toggle_garment")
    properties.garment = "Long Winter Coat"
    assert browser.DIGIFIT_OT_toggle_garment.description(bpy.context, properties).startswith("Long Winter Coat\nPut")


def test_the_hair_panel_does_not_ask_for_a_garments_hairline(picked):
    for name, expected in {"Vest": False, "Rig": False, "Body": True, "Standard": True, "Bob": True}.items():
        select(picked[name])
        assert hair.takes_a_hairline(bpy.context) == expected, name


def test_a_thumbnail_shows_the_garments_shape_texture_and_holes(plain):
    vest, before = plain["Vest"], snapshot()
    whole = api.thumbnail(vest, 32)
    assert snapshot() == before
    assert 0.3 < whole[..., 3].mean() < 0.8
    keep_only(vest, lambda centre: centre.x > 0)
    vest.modifiers.new("Mirror", "MIRROR")
    assert np.abs(api.thumbnail(vest, 32) - whole).mean() < 0.03

    tree, height = flat_colour(vest, (0, 0, 0)).node_tree, arrays.positions(vest.data)[:, 2]
    height = ((height - height.min()) / np.ptp(height) * 0.99)[arrays.corner_vertices(vest.data)]
    arrays.write(vest.data, "UVMap", np.c_[height, height], "CORNER")
    texture = tree.nodes.new("ShaderNodeTexImage")
    texture.image = bpy.data.images.new("Stripes", 1, 30, alpha=True)
    texture.image.pixels = np.repeat([(1, 0, 0, 1), (0, 0, 0, 0), (0, 0, 1, 1)], 10, axis=0).ravel()
    for output, name in zip(texture.outputs, ("Base Color", "Alpha"), strict=True):
        tree.links.new(output, tree.nodes["Principled BSDF"].inputs[name])
    picture = api.thumbnail(vest, 32)
    assert [picture[rows, :, :3].sum((0, 1)).argmax() for rows in (np.s_[:10], np.s_[22:])] == [0, 2]
    assert picture[16, :, 3].mean() < 0.1


def test_icons_are_drawn_when_asked_for_and_again_after_an_edit_but_not_a_pose(picked, monkeypatch):
    drawn, draw = [], api.thumbnail
    monkeypatch.setattr(api, "thumbnail", lambda garment, size: drawn.append(garment.name) or draw(garment, size))

    def redraw():
        bpy.context.view_layer.update()
        for _ in range(3):
            list(map(thumbnails.icon, picked.all("Vest", "Boots")))
            thumbnails.draw_next()

    redraw()
    bpy.context.scene.frame_set(10)
    redraw()
    assert drawn == ["Vest", "Boots"]
    picked["Boots"].active_material.diffuse_color = (1, 0, 0, 1)
    redraw()
    assert drawn[2:] == ["Boots"]


@pytest.mark.parametrize(("group", "target"), [("KEEP", ""), ("OUTSIDE", "T-Shirt")])
def test_painting_opens_the_right_object_and_comes_back(picked, group, target):
    obj = picked[target or "Body"]
    select(picked["Rig"])
    was = obj.vertex_groups.active.name
    ops.paint(group="HIDE", target="Vest")
    ops.paint(group=group, target=target)
    assert (bpy.context.object, obj.mode, obj.visible_get()) == (obj, "WEIGHT_PAINT", True)
    assert obj.vertex_groups.active.name == f"DigiFit {group.title()}"
    ops.end_painting()
    assert (bpy.context.object, obj.mode, picked["Vest"].mode) == (picked["Rig"], "OBJECT", "OBJECT")
    assert obj.vertex_groups.active.name == was


def press_the_button(scene, kind):
    (problem,) = api.status(scene.body).warnings
    operator, takes_name = mending.FIXES[problem.kind]
    getattr(ops, operator.partition(".")[2])(**({"garment": problem.name} if takes_name else {}))
    assert (problem.kind, api.status(scene.body).warnings) == (kind, [])


def test_every_warning_has_a_button():
    assert mending.FIXES.keys() == services.WARNINGS.keys()
    for operator, takes_name in mending.FIXES.values():
        assert ("garment" in getattr(ops, operator.partition(".")[2]).get_rna_type().properties) >= takes_name


@pytest.mark.parametrize("how", ["eye", "excluded", "collection hidden"])
def test_a_worn_but_hidden_garment_is_shown(picked, how):
    inner, vest = bpy.data.collections.new("Inner"), picked["Vest"]
    vest.users_collection[0].objects.unlink(vest)
    inner.objects.link(vest)
    bpy.context.scene.collection.children.link(inner)
    bpy.context.view_layer.layer_collection.children["Inner"].exclude = how == "excluded"
    inner.hide_viewport = how == "collection hidden"
    if how == "eye":
        vest.hide_set(True)
    press_the_button(picked, "EXCLUDED")
    assert vest.visible_get()


def test_a_linked_material_is_made_local_and_clips(picked, plain_file):  # noqa: F811
    with bpy.data.libraries.load(str(plain_file), link=True) as (found, wanted):
        wanted.materials = found.materials[:1]
    picked.body.data.materials[0] = wanted.materials[0]
    press_the_button(picked, "LINKED_MATERIAL")
    assert "DigiFit Clip" in [node.label for node in picked.body.active_material.node_tree.nodes]


@pytest.mark.slow
def test_from_a_body_and_a_folder_to_a_dressed_character(plain, tmp_path):
    for name in ("Vest", "Boots"):
        select(plain[name])
        bpy.ops.wm.obj_export(filepath=str(tmp_path / f"New {name}.obj"), export_selected_objects=True)
    (tmp_path / "Broken.glb").write_bytes(b"not a model")
    bpy.context.scene.digifit.body = plain.body
    ops.add_files(directory=str(tmp_path))
    api.configure(plain.body, resolution=256)
    ops.bake()
    assert [garment.name for garment in api.worn(plain.body)] == ["New Boots", "New Vest"]
    assert not api.status(plain.body).warnings
    assert faces(plain.body) < len(plain.body.data.polygons)

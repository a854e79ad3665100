"""Fitting or importing again replaces only what DigiFit made from that source, and loses nothing of the artist's."""

import bpy
import numpy as np
import pytest
from support import ROOT, Scene, duplicate, editing, new_object, points, select

from digifit_addon import api
from digifit_addon.blender import arrays, compat, shape_keys
from digifit_addon.blender.materials import new_plain
from digifit_addon.store import identity


@pytest.fixture(scope="module")
def fitted_file(plain_file):
    scene = Scene(plain_file)
    hero, rig = duplicate(scene.body, "Hero"), duplicate(scene["Rig"], "Hero Rig")
    hero.parent = hero.modifiers["Armature"].object = rig
    shape_keys.displace(hero, arrays.positions(hero.data) * (0.1, 0.1, 0))
    api.add_garment(hero, api.fit_garment(scene["Hat"], scene.body, hero))
    return scene.save(plain_file.with_name("fitted.blend"))


@pytest.fixture
def scene(fitted_file):
    return Scene(fitted_file)


def refit(scene, name="Hat", body="Hero"):
    return api.refit_garment(scene[name], scene.body, scene[body])


def wardrobe(body):
    return sorted(garment.name for garment in api.garments(body))


def shift_d(*objects):
    select(*objects)
    bpy.ops.object.duplicate()
    bpy.context.view_layer.update()


@pytest.mark.versions
def test_an_identifier_survives_renaming_and_appending_but_not_duplicating(scene, fitted_file):
    hat, known = scene["Hat"], identity.peek(scene["Hat"])
    twin = duplicate(hat, "A Twin")
    hat.name, twin.name = "Cap", "Hat"
    identity.separate()
    assert identity.peek(hat) == known != identity.peek(twin)
    bpy.ops.wm.read_homefile(use_empty=True)
    for _ in range(2):
        bpy.ops.wm.append(directory=f"{fitted_file}/Object/", filename="Hat", do_reuse_local_id=False)
    identity.separate()
    assert identity.peek(scene["Hat"]) == known != identity.peek(scene["Hat.001"])


def test_another_object_with_the_sources_name_and_shape_is_another_source(scene):
    twin = duplicate(scene["Hat"], "Twin")
    bpy.context.view_layer.update()
    bpy.data.objects.remove(scene["Hat"])
    twin.name = "Hat"
    assert refit(scene) != scene["Hat on Hero"]
    with pytest.raises(api.DigiFitError, match='already fitted to "Hero"'):
        refit(scene, "Hat on Hero")


def test_a_duplicate_of_a_fit_is_replaced_only_when_it_is_chosen(scene):
    shift_d(scene["Hat on Hero"])
    variant = scene["Hat on Hero.001"]
    variant.name, variant.data.materials[0] = "A Red Hat", new_plain("Red", (1, 0, 0, 1))
    refit(scene)
    assert variant.name == "A Red Hat"
    assert refit(scene, "A Red Hat").data.materials.keys() == ["Red"]
    assert refit(scene).name == "Hat on Hero"
    assert wardrobe(scene["Hero"]) == ["A Red Hat", "Hat on Hero"]


@pytest.mark.parametrize("source", ["Hat", "Hat.001"])
def test_a_duplicated_character_knows_its_own_fits(scene, source):
    first = scene["Hat on Hero"]
    shift_d(scene["Hero"], scene["Hero Rig"], first, *([scene["Hat"]] if source != "Hat" else []))
    assert api.fitted_garments(scene["Hero.001"]) == [scene["Hat on Hero.001"]]
    for _ in range(2):
        again = refit(scene, source, "Hero.001")
        assert (api.garments(scene["Hero.001"]), api.refit_warnings(again)) == ([again], [])
    assert api.fitted_garments(scene["Hero"]) == [first]


@pytest.mark.parametrize("remeshed", [pytest.param(False, marks=pytest.mark.versions), True])
def test_fitting_again_keeps_what_the_artist_added(scene, remeshed):
    old, hero = scene["Hat on Hero"], scene["Hero"]
    api.configure(hero, resolution=64)
    api.bake(hero)
    arrays.add_group(old, "DigiFit Outside", (points(old)[:, 0] > 0) * 0.5)
    old.data.materials[0], old["price"] = new_plain("Red", (1, 0, 0, 1)), 3
    old.modifiers.new("Thickness", "SOLIDIFY").show_viewport = False
    badge, shelf = new_object("Badge", None), bpy.data.collections.new("Shelf")
    badge.parent = badge.constraints.new("TRACK_TO").target = old
    shelf.objects.link(old)
    if remeshed:
        with editing(scene["Hat"]) as mesh:
            mesh.verts.remove(mesh.verts[0])
    new = refit(scene)
    assert (api.worn(hero), api.garments(hero), api.refit_warnings(new)) == ([new], [new], [])
    sides = arrays.positions(new.data)[:, 0]
    assert np.array_equal(arrays.group(new, "DigiFit Outside")[abs(sides) > 0.01], (sides[abs(sides) > 0.01] > 0) / 2)
    assert (new.data.materials.keys(), new["price"], "Thickness" in new.modifiers) == (["Red"], 3, True)
    assert [badge.parent, badge.constraints[0].target, *shelf.objects] == [new] * 3
    assert refit(scene).data.materials.keys() == ["Red"]
    api.bake(hero)
    assert api.status(hero).states == {"Hat on Hero": "BAKED"}


@pytest.mark.versions
def test_what_the_artist_left_alone_follows_the_source(scene):
    scene["Hat"].data.materials[0] = new_plain("Blue", (0, 0, 1, 1))
    scene["Hat"].modifiers.new("Thickness", "SOLIDIFY").thickness = 0.25
    select(scene["Hat on Hero"])
    for mode in ("EDIT", "OBJECT"):
        bpy.ops.object.mode_set(mode=mode)
    new = refit(scene)
    assert (new.data.materials.keys(), new.modifiers["Thickness"].thickness) == (["Blue"], 0.25)
    assert (new.modifiers["Armature"].object, wardrobe(scene["Hero"])) == (scene["Hero Rig"], ["Hat on Hero"])


EDITS = {
    "vertices": lambda hat: shape_keys.displace(hat, np.float32([0, 0, 0.01])),
    "place": lambda hat: setattr(hat, "location", (0, 0, 0.01)),
    "shape key": lambda hat: shape_keys.add(hat, "Dented", np.float32([0, 0, 0.01])),
    "colours": lambda hat: hat.data.color_attributes.new("Dirt", "BYTE_COLOR", "CORNER"),
}


@pytest.mark.parametrize("edit", EDITS)
def test_a_fit_that_was_edited_by_hand_is_kept_and_reported(scene, edit):
    old = scene["Hat on Hero"]
    EDITS[edit](old)
    new = refit(scene)
    assert (api.worn(scene["Hero"]), set(api.garments(scene["Hero"]))) == ([new], {old, new})
    assert str(*api.refit_warnings(new)).startswith('"Hat on Hero" may have been edited by hand')
    assert (api.refit_warnings(refit(scene)), len(api.garments(scene["Hero"])), old.name) == ([], 2, "Hat on Hero")


@pytest.mark.versions
def test_hair_keeps_its_offset_and_its_duplicate(plain):
    old = plain.hair()
    compat.set_inputs(old.modifiers["DigiFit Hair"], {"Offset": 0.004})
    shift_d(old)
    raised = points(old)
    new = api.refit_hair(plain["Bob"], plain["Standard"], plain.body)
    assert (new.name, len(api.fitted_hair(plain.body))) == ("Bob on Body", 2)
    assert np.allclose(points(new), raised, atol=1e-6)


@pytest.mark.slow
def test_an_import_is_known_by_its_file_and_not_by_that_files_name(plain, tmp_path):
    paths = [tmp_path / folder / "scene.obj" for folder in ("red", "blue")]
    select(plain["Hat"])
    for path in paths:
        path.parent.mkdir()
        bpy.ops.wm.obj_export(filepath=str(path), export_selected_objects=True)
    api.configure(plain.body, resolution=64)
    red, blue = api.import_garments(plain.body, [*paths, paths[0]])[0]
    red.name, blue.name = "Red", "Blue"
    red.data.materials[0].node_tree.nodes["Principled BSDF"].inputs["Roughness"].default_value = 0.125
    material, untouched = red.data.materials[0], blue.data.materials[0]
    (red, blue), warnings = api.import_garments(plain.body, paths)
    assert (wardrobe(plain.body), warnings) == (["Blue", "Red"], [])
    assert (red.data.materials[0] == material, blue.data.materials[0] == untouched) == (True, False)
    assert tmp_path.name not in str(red.id_properties_ensure().to_dict())
    EDITS["vertices"](red)
    assert "was kept" in str(*api.import_warnings(api.import_garment(plain.body, paths[0])))
    assert len(api.garments(plain.body)) == 3


@pytest.mark.versions
def test_the_fits_of_a_format_2_file_are_known_and_none_is_lost():
    scene = Scene(ROOT / "tests" / "data" / "format-2-fits.blend")
    assert len(api.fitted_garments(scene.body)) == 4
    edited, variant = scene.all("Vest on Body", "Another Hat")
    assert [refit(scene, name, "Body").name for name in ("Cap", "Vest", "Other Boots")] == [
        "Hat on Body",
        "Vest on Body.001",
        "Other Boots on Body",  # nothing but its shape says that it is the source
    ]
    assert (edited.name, variant.name, len(api.garments(scene.body))) == ("Vest on Body", "Another Hat", 4)
    assert [api.refit_hair(*scene.all("Bob", "Standard", "Body"))] == api.fitted_hair(scene.body)

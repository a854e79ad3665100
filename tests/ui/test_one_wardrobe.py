"""Any garment of the file on any body, and tucking."""

import bpy
import pytest
from small import baked_file, plain_file  # noqa: F401
from support import OUTFIT, duplicate, new_object, points, snapshot

from digifit_addon import api
from digifit_addon.blender import arrays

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

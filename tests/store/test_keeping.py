"""The artist keeps working after a bake."""

import bpy
import numpy as np
import pytest
from small import baked_file, plain_file  # noqa: F401
from support import OUTFIT, Scene, describe, duplicate, faces, new_object, select, snapshot

from digifit_addon import api, services
from digifit_addon.blender import arrays, drivers, shape_keys
from digifit_addon.preview import materials


def stale(scene):
    return [name for name, state in api.status(scene.body).states.items() if state != "BAKED"]


@pytest.mark.parametrize("name", ["Hat", "Body"])
def test_an_unwrap_of_a_mesh_that_had_no_uv_map_is_the_artists(plain, name):
    obj = plain[name]
    arrays.discard(obj.data, "UVMap")
    plain.dress("Hat", resolution=128)
    select(obj)
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.select_all(action="SELECT")
    bpy.ops.uv.cube_project()
    bpy.ops.object.mode_set(mode="OBJECT")
    unwrap = arrays.read(obj.data, obj.data.uv_layers.active.name)
    assert not stale(plain)
    api.bake(plain.body, force=True)
    api.remove(plain.body)
    assert [np.array_equal(arrays.read(obj.data, layer.name), unwrap) for layer in obj.data.uv_layers] == [True]


@pytest.mark.parametrize("verb", ["add", "bake", "follow", "export"])
def test_values_that_were_moved_but_not_keyed_stay(baked, verb, tmp_path):
    bone, key = baked["Rig"].pose.bones[1], shape_keys.blocks(baked.body)[1]
    api.wear(baked.body, baked.all("Hat"))
    api.keyframe_outfit(baked.body)
    key.keyframe_insert("value")
    baked["Rig"].keyframe_insert("location")
    baked["Vest"].shape_key_clear()
    extra = duplicate(baked["Hat"], "Extra")
    api.remove_garment(baked.body, extra)
    bpy.context.view_layer.update()
    api.wear(baked.body, baked.all("Boots"))
    bone.rotation_euler.x, key.value, baked["Rig"].location.x = 0.5, 0.25, 1
    {
        "add": lambda: api.add_garment(baked.body, extra),
        "bake": lambda: api.bake(baked.body, baked.all("Hat"), force=True),
        "follow": lambda: api.follow_body(baked.body, baked["Vest"]),
        "export": lambda: api.export_applied(baked.body, tmp_path / "out.glb"),
    }[verb]()
    bpy.context.view_layer.update()
    assert (bone.rotation_euler.x, key.value, baked["Rig"].location.x) == (0.5, 0.25, 1)
    assert set(api.worn(baked.body)) - {extra} == {baked["Boots"]}


def test_keyed_visibility_becomes_outfit_keys_and_comes_back(plain):
    hat, scene = plain["Hat"], bpy.context.scene
    for frame, hat.hide_render in ((10, True), (1, False)):
        hat.keyframe_insert("hide_render", frame=frame)
    whole = faces(plain.body)
    plain.dress("Hat", resolution=128)
    for frame, worn in ((12, False), (9, True)):
        scene.frame_set(frame)
        assert (api.worn(plain.body) == [hat], not hat.hide_render, faces(plain.body) < whole) == (worn,) * 3
    api.remove(plain.body)
    for frame, hidden in ((12, True), (9, False)):
        scene.frame_set(frame)
        assert (hat.hide_render, hat.hide_viewport) == (hidden, False)


@pytest.mark.parametrize("how", ["in its place", "after it"])
def test_another_shader_on_the_output_clips_again(baked, how):
    tree = baked.body.data.materials[0].node_tree
    surface, new = tree.nodes["Material Output"].inputs["Surface"], tree.nodes.new("ShaderNodeAddShader")
    if how == "after it":
        tree.links.new(surface.links[0].from_socket, new.inputs[0])
    tree.links.new(new.outputs[0], surface)
    bpy.context.view_layer.update()
    (clip,) = filter(materials.is_clip, tree.nodes)
    assert (surface.links[0].from_node, clip.inputs[0].links[0].from_node) == (clip, new)
    assert [link.from_node.type for link in new.inputs[0].links] == ["BSDF_PRINCIPLED"] * (how == "after it")


@pytest.mark.parametrize("edit", ["point", "place", "group", "option"])
def test_editing_what_a_modifier_reads_outdates_the_bake(plain, edit):
    hat, lattice = plain["Hat"], new_object("Cage", bpy.data.lattices.new("Cage"))
    modifier = hat.modifiers.new("Lattice", "LATTICE")
    modifier.object, modifier.vertex_group = lattice, hat.vertex_groups.new(name="Part").name
    plain.dress("Hat", resolution=128)
    api.undress(plain.body)
    services.refresh_status(services.character_of(plain.body))
    if edit == "point":
        lattice.data.points[0].co_deform.z += 0.01
    elif edit == "place":
        lattice.location.z = 0.1
    elif edit == "group":
        hat.vertex_groups["Part"].add([0], 1, "REPLACE")
    else:
        lattice.data.interpolation_type_u = "KEY_LINEAR"
    assert stale(plain) == ["Hat"]
    if edit != "group":  # the panel's cached status too, though the hat is off
        bpy.context.view_layer.update()
        services.refresh_status(services.character_of(plain.body))
        assert services.last_status(plain.body.digifit.outfit)[0].states == {"Hat": "STALE"}


def test_poses_and_animated_keys_elsewhere_outdate_nothing_and_are_not_baked(plain):
    body, rig = plain.body, plain["Rig"]
    plain.dress("Hat", resolution=128)
    mask = bytes(plain["Hat"].digifit.mask.packed_file.data)
    rest = arrays.positions(body.data)
    corrective, blink = shape_keys.add(body, "A", rest * 0.01), shape_keys.add(body, "B", rest * (rest[:, 2:] < 1) / 99)
    drivers.drive(corrective, "value", rig, "x", x='pose.bones["Head"].rotation_euler[1]')
    for frame, blink.value in ((20, 1), (10, 0)):
        blink.keyframe_insert("value", frame=frame)
    rig.pose.bones["Head"].rotation_euler.y = 0.8
    bpy.context.scene.frame_set(10)
    api.bake(body)
    for frame in (20, 10):
        bpy.context.scene.frame_set(frame)
        assert corrective.value > 0.7
        assert not stale(plain)
    api.bake(body, force=True)
    assert bytes(plain["Hat"].digifit.mask.packed_file.data) == mask
    rig["size"] = 0.5
    drivers.drive(corrective, "value", rig, "size", size='["size"]')
    assert stale(plain) == ["Hat"]


def test_one_object_deleted_and_another_added_in_one_step(baked):
    api.wear(baked.body, baked.all("T-Shirt"))
    assert faces(baked.body) < len(baked.body.data.polygons)
    bpy.data.objects.remove(baked["T-Shirt"])
    new_object("Other", None)
    assert faces(baked.body) == len(baked.body.data.polygons)


def test_a_file_saved_in_the_middle_of_a_bake(baked, tmp_path):
    api.wear(baked.body, baked.all("T-Shirt"))
    before, steps = snapshot(), api.bake_steps(baked.body, baked.all("Hat", "Boots"), force=True)
    while next(steps).subject != "Boots":
        pass
    scene = Scene(baked.save(tmp_path / "midway.blend"))
    steps.close()
    assert snapshot() == before
    bpy.data.objects.remove(scene["T-Shirt"])
    assert faces(scene.body) == len(scene.body.data.polygons)


def test_take_all_off_keeps_the_switches_and_the_order(baked):
    bpy.context.scene.digifit.body, outfit = baked.body, baked.body.digifit.outfit
    api.wear(baked.body, baked.all("Vest", "Sweater"), shrink=False, clip=False)
    order = api.garments(baked.body)
    bpy.ops.digifit.undress()
    assert (api.worn(baked.body), api.garments(baked.body)) == ([], order)
    assert not (outfit["shrink"] or outfit["clip"])


def test_a_duplicate_lies_just_over_its_source_and_no_frames_order_changes(baked):
    orders = {10: OUTFIT, 1: OUTFIT[::-1]}
    for frame, names in orders.items():
        api.wear(baked.body, baked.all(*names), shrink=False)
        api.keyframe_outfit(baked.body, frame)
    select(baked["Vest"])
    bpy.ops.object.duplicate()
    assert [garment.name for garment in api.worn(baked.body)][:3] == ["Vest", "Vest.001", "Sweater"]
    outfit = baked.body.digifit.outfit
    for frame, names in orders.items():
        bpy.context.scene.frame_set(frame)
        assert tuple(garment.name for garment in api.worn(baked.body) if garment.name != "Vest.001") == names
        assert len({outfit[f"layer_{garment.digifit.slot}"] for garment in api.worn(baked.body)}) == 5
    assert not outfit["shrink"]


@pytest.mark.parametrize("name", ["Body", "Vest"])
def test_edit_mode_with_the_panel_open(baked, name):
    character, before = services.character_of(baked.body), describe(baked[name])
    services.refresh_status(character)
    select(baked[name])
    bpy.ops.object.mode_set(mode="EDIT")
    new_object("Other", None)
    bpy.context.view_layer.update()
    services.refresh_status(character)
    assert set(services.last_status(character.outfit)[0].states.values()) == {"BAKED"}
    assert not stale(baked)
    assert baked[name].mode == "EDIT"
    bpy.ops.object.mode_set(mode="OBJECT")
    assert describe(baked[name]) == before

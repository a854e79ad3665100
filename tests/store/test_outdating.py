"""Whatever changes a shape marks its bake out of date, and nothing else does."""

import bpy
import numpy as np
import pytest
from small import plain_file  # noqa: F401
from support import Scene, duplicate, evaluated, new_object

from digifit_addon import api, services
from digifit_addon.blender import arrays, builder, compat, drivers, shape_keys
from digifit_addon.store import bakes


def bake(scene):
    """With no maps, which take the longest. The projection goes out of date just the same."""
    api.add_garment(scene.body, scene["Hat"], covers=False)
    api.bake(scene.body)


def state(scene):
    return api.status(scene.body).states["Hat"]


def panel(scene):
    bpy.context.view_layer.update()
    if not services.last_status(scene.body.digifit.outfit)[1]:
        services.refresh_status(services.character_of(scene.body))
    return services.last_status(scene.body.digifit.outfit)[0].states["Hat"]


def key(owner, path, values):
    for frame, value in zip((10, 1), values[::-1], strict=True):
        setattr(owner, path, value)
        owner.keyframe_insert(path, frame=frame)


def lift(obj):
    return shape_keys.add(obj, "Lift", np.array([0, 0, 0.005]))


def by_an_empty(hat):
    key(empty := new_object("Control", None), "location", [(0, 0, 0), (1, 0, 0)])
    variable = lift(hat).driver_add("value").driver.variables.new()
    variable.type, variable.targets[0].id = "TRANSFORMS", empty
    hat.data.shape_keys.animation_data.drivers[-1].driver.expression = variable.name


def add_nodes(hat):
    """A group inside a group, which moves the hat by its own settings, an attribute and another object's point."""
    inner, outer = (bpy.data.node_groups.new(name, "GeometryNodeTree") for name in ("Inner", "Outer"))
    guide = duplicate(hat, "Guide")
    arrays.add_group(hat, "Amount", np.ones(len(hat.data.vertices)))

    def move(t):
        way = t.sample(t.geometry_of(guide), t.position(), 0) * t.attribute("Amount") * 0.001
        moved = t.node("GeometryNodeSetPosition", t.input("Geometry", "Geometry"), Offset=way, name="Move")
        t.output("Geometry", "Geometry", moved[0])

    builder.build(inner, move)
    builder.build(outer, lambda t: t.output("Geometry", "Geometry", t.call(inner, t.input("Geometry", "Geometry"))[0]))
    outer.interface.new_socket("Turn", socket_type="NodeSocketColor")
    hat.modifiers.new("Nodes", "NODES").node_group = outer
    return inner.nodes["Move"].inputs["Offset"].links[0].from_node


ANIMATIONS = {
    "own key": lambda scene: key(lift(scene["Hat"]), "value", (0, 1)),
    "body's key": lambda scene: key(lift(scene.body), "value", (0, 1)),
    "frame": lambda scene: drivers.drive(lift(scene["Hat"]), "value", scene.body, "frame / 10"),
    "empty": lambda scene: by_an_empty(scene["Hat"]),
    "modifier": lambda scene: key(scene["Hat"].modifiers.new("Out", "DISPLACE"), "strength", (0.001, 0.01)),
    "node": lambda scene: key(add_nodes(scene["Hat"]).inputs[1], "default_value", [(0, 0, 0), (0.01,) * 3]),
}


@pytest.mark.parametrize("how", [pytest.param(h, marks=[pytest.mark.versions] * (h == "node")) for h in ANIMATIONS])
def test_a_bake_holds_for_the_frames_that_have_its_shape(plain, how):
    ANIMATIONS[how](plain)
    bpy.context.scene.frame_set(1)
    bake(plain)
    for frame, expected in ((1, "BAKED"), (10, "STALE"), (1, "BAKED"), (10, "STALE")):
        bpy.context.scene.frame_set(frame)
        assert (panel(plain), state(plain)) == (expected, expected)
    assert api.bake(plain.body).baked == ["Hat"]
    assert state(plain) == "BAKED"


@pytest.mark.versions
def test_edits_inside_node_groups(plain, tmp_path):
    hat = plain["Hat"]
    scale = add_nodes(hat)
    bake(plain)
    scale.location, scale.label, scale.select = (5, 5), "Tidied", False
    assert state(plain) == "BAKED"
    for edit in (
        lambda: setattr(scale.inputs[1], "default_value", (0.002,) * 3),
        lambda: setattr(scale, "operation", "MINIMUM"),
        lambda: shape_keys.displace(plain["Guide"], np.array([0, 0, 0.01])),
        lambda: hat.vertex_groups["Amount"].add([0], 0.5, "REPLACE"),
        lambda: compat.set_inputs(hat.modifiers["Nodes"], {"Turn": (1.0, 0.5, 0.0, 1.0)}),
        lambda: scale.id_data.links.remove(scale.outputs[0].links[0]),
    ):
        edit()
        assert api.bake(plain.body).baked == ["Hat"]
    assert state(Scene(plain.save(tmp_path / "nodes.blend"))) == "BAKED"


def test_an_object_inside_a_node_group_is_read_at_rest(plain):
    add_nodes(plain["Hat"]).inputs[1].default_value = (0.01,) * 3
    bake(plain)
    height, groups = bakes.projection_of(plain["Hat"]).height, set(bpy.data.node_groups.keys())
    bpy.context.scene.frame_set(10)
    api.bake(plain.body, force=True)
    assert np.array_equal(bakes.projection_of(plain["Hat"]).height, height)
    assert set(bpy.data.node_groups.keys()) == groups


def test_creases_hooks_and_textures(plain):
    hat = plain["Hat"]
    _, hook, displace = (hat.modifiers.new(kind, kind) for kind in ("SUBSURF", "HOOK", "DISPLACE"))
    displace.strength, displace.texture = 0.002, bpy.data.textures.new("Bumps", "CLOUDS")
    displace.texture.use_color_ramp = True
    bake(plain)
    for edit in (
        lambda: arrays.write(hat.data, "crease_edge", np.ones(len(hat.data.edges)), "EDGE"),
        lambda: hook.vertex_indices_set([1, 2]),
        lambda: setattr(displace.texture.color_ramp.elements[0], "position", 0.3),
    ):
        assert state(plain) == "BAKED"
        edit()
        assert api.bake(plain.body).baked == ["Hat"]


@pytest.mark.versions
def test_a_sculpt(plain, tmp_path):
    hat = plain["Hat"]
    hat.shape_key_clear()
    hat.modifiers.clear()
    hat.modifiers.new("Multires", "MULTIRES")
    with bpy.context.temp_override(object=hat, active_object=hat):
        bpy.ops.object.multires_subdivide(modifier="Multires")
    new_object("Sculpt", bpy.data.meshes.new_from_object(evaluated(hat))).data.vertices[-1].co.z += 0.004
    bake(plain)
    assert panel(Scene(plain.save(tmp_path / "sculpt.blend"))) == "BAKED"
    panel(plain)
    bpy.context.view_layer.update()
    assert services.last_status(plain.body.digifit.outfit)[1]  # reading it is no change
    hat = plain["Hat"]
    with bpy.context.temp_override(object=hat, active_object=hat, selected_editable_objects=[hat, plain["Sculpt"]]):
        bpy.ops.object.multires_reshape(modifier="Multires")
    assert (panel(plain), state(plain)) == ("STALE", "STALE")

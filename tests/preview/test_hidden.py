"""A garment cuts nothing where it is not seen, and Check sees what renders."""

import bpy
import pytest
from small import baked_file, plain_file  # noqa: F401
from support import Scene, faces, new_object

from digifit_addon import api, services
from digifit_addon.blender import drivers
from digifit_addon.preview import visibility


class Counter(bpy.types.RenderEngine):
    bl_idname, bl_label = "COUNTER", "Counter"
    faces = {}

    def render(self, graph):
        shown = (each.object for each in graph.object_instances)
        Counter.faces = {obj.name: len(obj.data.polygons) for obj in shown if obj.type == "MESH"}


def rendered():
    """The face count of each mesh that a renderer is given."""
    scene = bpy.context.scene
    if not scene.camera:
        scene.camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    bpy.utils.register_class(Counter)
    engine, scene.render.engine, scene.render.resolution_percentage = scene.render.engine, "COUNTER", 1
    bpy.ops.render.render()
    scene.render.engine = engine
    bpy.utils.unregister_class(Counter)
    return Counter.faces


def shelve(garment):
    """Put it alone in a collection inside another, and give the outer one."""
    outer, inner = bpy.data.collections.new("Outer"), bpy.data.collections.new("Inner")
    garment.users_collection[0].objects.unlink(garment)
    inner.objects.link(garment)
    outer.children.link(inner)
    bpy.context.scene.collection.children.link(outer)
    return bpy.context.view_layer.layer_collection.children["Outer"]


def drive(garment, _):
    garment.parent["off"] = True
    garment.parent.update_tag()
    for field in ("hide_viewport", "hide_render"):
        drivers.drive(garment, field, garment.parent, "off", off='["off"]')


# How to hide it, and whether the viewport and renders then show it.
WAYS = {
    "eye": (lambda garment, _: garment.hide_set(True), False, True),
    "monitor": (lambda garment, _: setattr(garment, "hide_viewport", True), False, True),
    "collection's eye": (lambda _, layer: setattr(layer, "hide_viewport", True), False, True),
    "collection's monitor": (lambda _, layer: setattr(layer.collection, "hide_viewport", True), False, True),
    "collection's camera": (lambda _, layer: setattr(layer.collection, "hide_render", True), True, False),
    "excluded": (lambda _, layer: setattr(layer, "exclude", True), False, False),
    "driver": (drive, False, False),
}


@pytest.fixture
def dressed(baked):
    api.wear(baked.body, baked.all("Hat"))
    bare = faces(baked.body)
    api.wear(baked.body, baked.all("Sweater", "Hat"))
    return baked, {False: bare, True: faces(baked.body)}


@pytest.mark.parametrize("keyed", [False, True])
@pytest.mark.parametrize("way", [pytest.param(w, marks=[pytest.mark.versions] * (w[0] == "e")) for w in WAYS])
def test_a_hidden_garment_cuts_nothing(dressed, way, keyed):
    (scene, count), (hide, in_viewport, in_renders) = dressed, WAYS[way]
    body, sweater = scene.body, scene["Sweater"]
    layer = shelve(sweater)
    if keyed:
        api.keyframe_outfit(body)
    bpy.context.view_layer.update()
    hide(sweater, layer)
    bpy.context.view_layer.update()
    in_viewport |= keyed and way == "monitor"  # which then has a driver
    assert (faces(body), sweater.visible_get()) == (count[in_viewport], in_viewport)
    shown = rendered()
    assert (shown["Body"], "Sweater" in shown) == (count[in_renders], in_renders)
    assert {obj.name for obj in visibility.rendered(services.character_of(body))} == shown.keys() - {"Body"}
    assert api.worn(body) == scene.all("Sweater", "Hat")
    assert sweater.visible_get() == in_viewport


@pytest.mark.parametrize("way", ["eye", "collection's camera"])
def test_check_sees_what_renders(dressed, way):
    (scene, count), (hide, in_viewport, in_renders) = dressed, WAYS[way]
    hide(scene["Sweater"], shelve(scene["Sweater"]))
    (result,) = api.check_outfits(scene.body, {"": api.worn(scene.body)}).values()
    assert (result.outfit, result.passed) == (["Sweater", "Hat"][not in_renders :], True)
    assert faces(scene.body) == count[in_viewport]
    assert api.status(scene.body).warnings == [("EXCLUDED", "Sweater")]
    api.reveal(scene["Sweater"])
    assert (faces(scene.body), rendered()["Body"], api.status(scene.body).warnings) == (count[True], count[True], [])


def test_an_instanced_character_stays_dressed(dressed):
    scene, count = dressed
    instancer = bpy.data.objects.new("Instancer", None)
    instancer.instance_type, instancer.instance_collection = "COLLECTION", scene.body.users_collection[0]
    bpy.context.scene.collection.objects.link(instancer)
    bpy.context.view_layer.layer_collection.children[0].exclude = True
    assert rendered()["Body"] == count[True]


def test_hiding_works_on_a_library_override(dressed, tmp_path):
    scene, count = dressed
    path = scene.save(tmp_path / "library.blend")
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(str(path), link=True) as (_, wanted):
        wanted.collections = ["DigiFit Demo"]
    wanted.collections[0].override_hierarchy_create(bpy.context.scene, bpy.context.view_layer)
    assert faces(scene.body) == count[True]
    scene["Sweater"].hide_set(True)
    assert faces(scene.body) == count[False]
    assert faces(Scene(scene.save(tmp_path / "shot.blend")).body) == count[False]


@pytest.mark.versions
def test_visibility_keyed_in_a_strip_keeps_the_strips_frames(plain):
    hat, scene = plain["Hat"], bpy.context.scene
    for frame, hat.hide_render in ((1, False), (4, True), (7, True)):
        hat.keyframe_insert("hide_render", frame=frame)
    data = hat.animation_data
    strip = data.nla_tracks.new().strips.new("Strip", 20, data.action)
    data.action, strip.scale, strip.repeat = None, 2, 2

    def hidden():
        return [scene.frame_set(frame) or hat.hide_render for frame in range(1, 50, 2)]

    before = hidden()
    api.add_garment(plain.body, hat)
    assert hidden() == before
    assert set(before) == {False, True}


@pytest.mark.parametrize("how", ["child", "constraint"])
def test_what_hangs_on_a_garment_comes_and_goes_with_it(baked, how):
    button, thread = (new_object(name, bpy.data.meshes.new(name)) for name in ("Button", "Thread"))
    bpy.context.view_layer.update()
    thread.parent = button
    if how == "child":
        button.parent = baked["Vest"]
    else:
        button.constraints.new("CHILD_OF").target = baked["Vest"]
    for on in (False, True, False):
        api.set_worn(baked.body, baked["Vest"], on)
        bpy.context.view_layer.update()
        assert (button.visible_get(), thread.visible_get(), "Thread" in rendered()) == (on,) * 3
    api.remove_garment(baked.body, baked["Vest"])
    assert [(obj.animation_data, obj.hide_render, obj.hide_viewport) for obj in (button, thread)] == [(None, 0, 0)] * 2

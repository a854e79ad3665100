"""Deleting, duplicating, appending, linking, keyframing, and files opened without the add-on."""

import bpy
import numpy as np
import pytest
from small import baked_file, plain_file  # noqa: F401
from support import OUTFIT, ROOT, Scene, area, blender_script, duplicate, faces, new_object, points, select

from digifit_addon import api
from digifit_addon.blender import compat

REPORT = """
import bpy, sys, tempfile
bpy.ops.wm.open_mainfile(filepath=sys.argv[-1], use_scripts=False)
assert not hasattr(bpy.types.Object, "digifit")
scene = bpy.context.scene
scene.camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
scene.collection.objects.link(scene.camera)

class Counter(bpy.types.RenderEngine):
    bl_idname, bl_label = "COUNTER", "Counter"
    def render(self, graph):
        shown = {i.object.name: len(i.object.data.polygons) for i in graph.object_instances if i.object.type == "MESH"}
        print("RENDERED", sorted(shown.items()), flush=True)

bpy.utils.register_class(Counter)
scene.render.engine, scene.frame_start, scene.frame_end, scene.frame_step = "COUNTER", 1, 21, 10
scene.render.resolution_x = scene.render.resolution_y = 4
with tempfile.TemporaryDirectory() as folder:
    scene.render.filepath = folder + "/"
    bpy.ops.render.render(animation=True)
"""


def rendered_without_addon(path):
    """For frames 1, 11 and 21: the face count of each mesh that a renderer is given."""
    lines = blender_script(REPORT, path).stdout.splitlines()
    return [dict(eval(line.split(" ", 1)[1])) for line in lines if line.startswith("RENDERED")]


def shown(scene):
    return {obj.name: faces(obj) for obj in (scene.body, *api.worn(scene.body))}


def test_keyframed_outfits_render_without_the_addon(baked, tmp_path):
    expected = []
    for frame, names in ((1, OUTFIT), (10, ("Vest", "Sweater")), (20, ("Skirt",))):
        bpy.context.scene.frame_set(frame)
        api.wear(baked.body, baked.all(*names))
        api.keyframe_outfit(baked.body)
        expected.append(shown(baked))
    bpy.context.scene.frame_set(9)
    assert shown(baked) == expected[0]
    assert not baked["Skirt"].visible_get()
    assert rendered_without_addon(baked.save(tmp_path / "keyed.blend")) == expected


def test_a_toggle_keyframed_by_hand_drives_the_viewport(baked):
    outfit, key = baked.body.digifit.outfit, f"worn_{baked['Vest'].digifit.slot}"
    for frame, worn in ((1, True), (5, False)):
        outfit[key] = worn
        outfit.keyframe_insert(f'["{key}"]', frame=frame)
    bpy.context.view_layer.update()
    bpy.context.scene.frame_set(2)
    covered = faces(baked["Sweater"])
    bpy.context.scene.frame_set(6)
    assert not baked["Vest"].visible_get()
    assert faces(baked["Sweater"]) > covered


@pytest.mark.parametrize("how", ["remove", "operator", "unlink"])
def test_what_a_deleted_garment_hid_comes_back(baked, how):
    covered, boots, meshes = area(baked["Trousers"]), baked["Boots"], set(bpy.data.meshes)
    if how == "remove":
        bpy.data.objects.remove(boots)
    elif how == "unlink":
        boots.users_collection[0].objects.unlink(boots)
    else:
        select(boots)
        bpy.ops.object.delete()
    assert area(baked["Trousers"]) > covered + 0.05
    assert meshes <= set(bpy.data.meshes)  # freeing data in a handler would crash the handlers after it
    assert api.check(baked.body).wrong < 500


def test_renaming_changes_nothing(baked):
    body, before = baked.body, points(baked.body)
    for block in (*bpy.data.objects, *bpy.data.images, *bpy.data.node_groups, *bpy.data.meshes, *body.modifiers):
        block.name = f'../<"衣">/{block.name[:20]}'
    assert api.bake(body).baked == []
    assert (points(body) == before).all()
    assert len(body.modifiers) == 3


@pytest.mark.parametrize("how", ["deleted", "lost"])
def test_a_missing_mask_hides_nothing_and_is_named(baked, how):
    api.wear(baked.body, baked.all("T-Shirt"))
    mask = baked["T-Shirt"].digifit.mask
    if how == "deleted":
        bpy.data.images.remove(mask)
    else:
        mask.unpack(method="REMOVE")
        mask.filepath = "//gone.png"
    assert np.allclose(points(baked.body), [vertex.co for vertex in baked.body.data.vertices], atol=1e-6)
    assert [str(warning) for warning in api.status(baked.body).warnings] == ["T-Shirt: its mask is missing"]
    assert api.bake(baked.body).baked == ["T-Shirt"]
    assert faces(baked.body) < len(baked.body.data.polygons)


@pytest.mark.parametrize("with_outfit", [False, True])
@pytest.mark.parametrize("linked", [False, True])
def test_a_duplicated_character_is_independent(baked, with_outfit, linked):
    dressed, whole = faces(baked.body), len(baked.body.data.polygons)
    select(baked.body, baked["Rig"], *baked.all(*OUTFIT), *[baked.body.digifit.outfit] * with_outfit)
    bpy.ops.object.duplicate(linked=linked)
    twin = baked["Body.001"]
    assert [garment.name for garment in api.worn(twin)] == [f"{name}.001" for name in OUTFIT]
    assert faces(twin) == dressed
    api.wear(twin, [])
    assert (faces(twin), faces(baked.body)) == (whole, dressed)
    assert baked["Vest"].visible_get()
    api.remove(twin)
    assert faces(baked.body) == dressed
    assert api.bake(baked.body).baked == []


def append(path, *names):
    bpy.ops.wm.append(directory=f"{path}/Object/", files=[{"name": name} for name in names])


def test_an_appended_garment_needs_no_rebake(baked_file, plain):  # noqa: F811
    bpy.data.objects.remove(plain["Vest"])
    append(baked_file, "Vest")
    assert "Sweater.001" not in bpy.data.objects
    assert api.body_of(plain["Vest"]) is None
    result = plain.dress("Sweater", "Vest", resolution=256)
    assert (result.baked, result.unchanged) == (["Sweater"], ["Vest"])
    assert api.check(plain.body).wrong < 500
    assert len([image for image in bpy.data.images if "digifit_helper" in image]) == 6
    assert not [obj for obj in bpy.context.scene.objects if obj.name.startswith(".")]


def test_an_appended_character_is_independent(baked, tmp_path):
    dressed = faces(baked.body)
    bpy.ops.wm.append(directory=f"{baked.save(tmp_path / 'other.blend')}/Collection/", filename="DigiFit Demo")
    twin = baked["Body.001"]
    assert faces(twin) == dressed
    api.wear(twin, [baked["Hat.001"]])
    assert faces(twin) > faces(baked.body) == dressed
    with pytest.raises(api.DigiFitError, match=r'"Hat" is a garment of "Body"'):
        api.add_garment(twin, baked["Hat"])


def test_a_library_override_switches_and_saves_outfits(baked_file, baked, tmp_path):  # noqa: F811
    api.wear(baked.body, baked.all("Vest", "T-Shirt"))
    expected = shown(baked)
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(str(baked_file), link=True) as (_, wanted):
        wanted.collections = ["DigiFit Demo"]
    with pytest.raises(api.DigiFitError, match="library override"):
        api.wear(wanted.collections[0].objects["Body"], [])
    bpy.context.scene.collection.children.link(wanted.collections[0])
    wanted.collections[0].override_hierarchy_create(bpy.context.scene, bpy.context.view_layer)
    if wanted.collections[0] in bpy.context.scene.collection.children.values():
        bpy.context.scene.collection.children.unlink(wanted.collections[0])
    api.wear(baked.body, baked.all("Vest", "T-Shirt"))
    api.save_outfit(baked.body, "Odd")
    assert shown(baked) == expected
    with pytest.raises(api.DigiFitError, match=r'"Body" is linked'):
        api.bake(baked.body)
    path = baked.save(tmp_path / "shot.blend")
    assert shown(Scene(path)) == expected
    assert api.outfits(baked.body) == {"Odd": baked.all("Vest", "T-Shirt")}
    assert not baked["Boots"].visible_get()
    assert rendered_without_addon(path)[0] == expected


def test_a_deleted_outfit_object_leaves_plain_meshes(baked):
    bpy.data.objects.remove(baked.body.digifit.outfit)
    assert faces(baked.body) == len(baked.body.data.polygons)
    baked.dress("Sweater", "Vest", resolution=256)
    assert api.check(baked.body).wrong < 500
    api.remove(baked.body)
    assert not [*bpy.data.node_groups, *bpy.data.images]


def test_data_from_a_newer_version_is_refused(baked):
    baked.body.digifit.version = 99
    with pytest.raises(api.DigiFitError, match=r'"Body" was made by a newer DigiFit'):
        api.bake(baked.body)


def test_a_file_of_format_1_opens_whole(quick_checks):
    """Saved by Blender 4.2. Later releases must keep passing this, with the file unchanged."""
    path = ROOT / "tests" / "data" / "format-1.blend"
    scene = Scene(path)
    assert set(api.status(scene.body).states.values()) == {"BAKED"}
    assert [garment.name for garment in api.outfits(scene.body)["Saved"]] == ["Sweater", "Vest", "Bob on Body", "Hat"]
    expected = shown(scene)
    assert expected["Body"] < len(scene.body.data.polygons)
    assert api.check(scene.body).wrong < 2000
    assert rendered_without_addon(path)[0] == expected
    bpy.context.scene.frame_set(20)
    assert api.worn(scene.body) == scene.all("Sweater")
    api.remove(scene.body)
    assert not [key for obj in bpy.data.objects for key in obj.keys() if key == "digifit"]  # noqa: SIM118
    assert compat.get_input(scene["Bob on Body"].modifiers[0], "Binding")


def test_two_garments_that_share_a_mesh_are_independent(plain):
    sweater, raised = plain["Sweater"], duplicate(plain["Sweater"], "Raised", own_data=False)
    raised.location.z = 0.03
    plain.dress("Sweater", "Raised", resolution=128)
    left = []
    for garment in (sweater, raised):
        api.wear(plain.body, [garment])
        left.append(faces(plain.body))
    assert min(left) < max(left) < len(plain.body.data.polygons)
    api.remove_garment(plain.body, sweater)
    assert (faces(plain.body), api.status(plain.body).states) == (left[1], {"Raised": "BAKED"})


@pytest.mark.slow
def test_a_local_garment_on_a_linked_rig_bakes_and_an_override_exports(baked_file, empty, tmp_path):  # noqa: F811
    with bpy.data.libraries.load(str(baked_file), link=True) as (_, wanted):
        wanted.collections = ["DigiFit Demo"]
    wanted.collections[0].override_hierarchy_create(bpy.context.scene, bpy.context.view_layer)
    scene = Scene()
    bpy.context.scene.frame_set(10)
    api.export_applied(scene.body, tmp_path / "linked.glb")
    assert (tmp_path / "linked.glb").stat().st_size > 100_000
    body, hat = (new_object(f"Own {name}", scene[name].data.copy()) for name in ("Body", "Hat"))
    for obj in (body, hat):
        obj.parent = obj.modifiers.new("Armature", "ARMATURE").object = scene["Rig"]
    api.configure(body, resolution=128)
    api.add_garment(body, hat)
    assert api.bake(body).baked == ["Own Hat"]

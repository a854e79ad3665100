import bpy
import numpy as np
import pytest
from support import describe, duplicate, own_rig, points, select, snapshot

from digifit_addon import api
from digifit_addon.blender import addons, arrays
from digifit_addon.errors import DigiFitError
from digifit_addon.preview import modifiers
from digifit_addon.wardrobe.garments import importing

MESH = "v 0 0 0\nv 1.5 0 0\nv 1 1 0\nv 0 1 0\nmtllib Cloth.mtl\nusemtl Red\nf 1 2 3\nf 1 3 4\n"
MATERIAL = "newmtl Red\nKd 1 0 0\n"


@pytest.fixture
def body():
    return bpy.data.objects.new("Body", bpy.data.meshes.new("Body"))


def write(folder, changed, heading, encoding):
    for name, text in (("Cloth.obj", MESH), ("Cloth.mtl", MATERIAL)):
        if name == changed:
            (folder / name).write_text(heading + text, encoding, newline="\r\n")
        else:
            (folder / name).write_text(text)
    return folder / "Cloth.obj"


@pytest.mark.parametrize("changed", ["Cloth.obj", "Cloth.mtl"])
@pytest.mark.parametrize(("heading", "encoding"), [("", "utf-8"), ("# Cloth\n", "utf-8-sig"), ("\n", "utf-8-sig")])
def test_a_harmless_byte_order_mark_or_crlf_changes_nothing(tmp_path, body, changed, heading, encoding):
    mesh = importing.load(write(tmp_path, changed, heading, encoding), body).data
    assert [vertex.co.x for vertex in mesh.vertices] == [0, 1.5, 1, 0]
    assert len(mesh.polygons) == 2
    assert tuple(mesh.materials[0].diffuse_color) == (1, 0, 0, 1)


@pytest.mark.parametrize("changed", ["Cloth.obj", "Cloth.mtl"])
@pytest.mark.parametrize(("heading", "encoding"), [("", "utf-8-sig"), ("# Cloth\n", "utf-16")])
def test_text_that_blender_would_misread_is_refused(tmp_path, body, changed, heading, encoding):
    before = set(bpy.data.objects)
    with pytest.raises(DigiFitError, match=f'{changed}" begins with a byte order mark'):
        importing.load(write(tmp_path, changed, heading, encoding), body)
    assert set(bpy.data.objects) == before


def test_a_gltf_with_a_byte_order_mark_names_the_cause(tmp_path, body):
    path = tmp_path / "Cloth.gltf"
    path.write_text('{"asset": {"version": "2.0"}}', "utf-8-sig")
    with pytest.raises(DigiFitError, match=r"Cloth\.gltf.*BOM"):
        importing.load(path, body)


def test_an_obj_with_decimal_commas_is_refused(tmp_path, body):
    (tmp_path / "Cloth.obj").write_text(MESH.replace("1.5", "1,5"))
    with pytest.raises(DigiFitError, match=r'Cloth\.obj" has a decimal comma in line 2 \(1,5\)'):
        importing.load(tmp_path / "Cloth.obj", body)


def test_an_obj_that_was_cut_short_is_named(tmp_path, body):
    path = tmp_path / "Cloth.obj"
    path.write_text(MESH)
    assert not api.import_warnings(importing.load(path, body))
    path.write_text(MESH[:-4])
    assert '"Cloth.obj" has 1 vertices that no face uses' in str(*api.import_warnings(importing.load(path, body)))
    path.write_text(MESH[:20])
    with pytest.raises(DigiFitError, match=r'Cloth\.obj" has no mesh with faces'):
        importing.load(path, body)


def as_glb(path, *objects):
    addons.enable("io_scene_gltf2")
    select(*objects)
    bpy.ops.export_scene.gltf(filepath=str(path), use_selection=True, export_animations=False)
    return path


def test_a_file_named_like_another_characters_garment_leaves_it_alone(plain, tmp_path):
    path, other = as_glb(tmp_path / "Cap.glb", plain["Hat"]), duplicate(plain.body, "Other")
    theirs = api.import_garment(other, path)
    before = describe(theirs)
    for _ in range(2):
        ours = api.import_garment(plain.body, path)
    assert (api.garments(other), theirs.name, describe(theirs)) == ([theirs], "Cap", before)
    assert (api.garments(plain.body), ours.name) == ([ours], "Cap.001")


@pytest.mark.parametrize(("unit", "in_metres"), [(0.01, True), (1, True), (0.01, False)])
@pytest.mark.slow
def test_gltf_comes_into_a_scene_in_centimetres_at_the_right_size(plain, tmp_path, unit, in_metres):
    path = as_glb(tmp_path / "Top.glb", *plain.all("Vest", "Rig"))
    plain["Rig"].scale, bpy.context.scene.unit_settings.scale_length = (100,) * 3, unit
    if not in_metres:
        as_glb(path, *plain.all("Vest", "Rig"))
    found, wanted = points(api.import_garment(plain.body, path)), points(plain["Vest"])
    assert np.allclose([found.min(0), found.max(0)], [wanted.min(0), wanted.max(0)], atol=0.01)


@pytest.mark.parametrize("ending", ["glb", "fbx"])
@pytest.mark.slow
def test_extra_bones_that_carry_weight_join_the_rig(plain, tmp_path, ending):
    skirt, path = plain["Skirt"], tmp_path / f"Kilt.{ending}"
    own = own_rig(skirt, {"Flap": "Hips", "Idle": "Hips"})
    arrays.add_group(skirt, "Flap", (arrays.positions(skirt.data)[:, 1] < 0) * 1.0)
    if ending == "glb":
        as_glb(path, skirt, own)
    else:
        addons.enable("io_scene_fbx")
        select(skirt, own)
        bpy.ops.export_scene.fbx(filepath=str(path), use_selection=True, bake_anim=False)  # with _end leaves
    bones = set(plain["Rig"].data.bones.keys())
    plain.body.location.x = 50
    before = snapshot()
    with pytest.raises(DigiFitError, match="away from"):
        api.import_garment(plain.body, path)
    assert (snapshot(), set(plain["Rig"].data.bones.keys())) == (before, bones)
    plain.body.location.x, plain["Rig"].pose.bones["Neck"].rotation_euler.x = 0, 0.5  # not keyed
    garment = api.import_garment(plain.body, path)
    assert set(plain["Rig"].data.bones.keys()) - bones == {"Flap"}
    assert (modifiers.rig_of(garment), arrays.group(garment, "Flap").max() > 0.4) == (plain["Rig"], True)
    assert plain["Rig"].pose.bones["Neck"].rotation_euler.x == 0.5

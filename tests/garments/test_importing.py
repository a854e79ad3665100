import bpy
import pytest

from digifit_addon.core.errors import DigiFitError
from digifit_addon.garments import importing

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

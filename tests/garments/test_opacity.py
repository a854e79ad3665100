"""Where a material is see-through, as Cycles renders it, and where DigiFit takes it to be."""

import bpy
import numpy as np
import pytest
from support import clip_values, new_object, render

from digifit_addon import api
from digifit_addon.blender import arrays, builder, materials
from digifit_addon.wardrobe.read import opacity

CELLS = 8


def principled(t, alpha):
    return t.node("ShaderNodeBsdfPrincipled", Alpha=alpha)[0]


def grouped(t, value, body):
    group = bpy.data.node_groups.new("Fabric", "ShaderNodeTree")
    builder.build(group, lambda inner: inner.output("Shader", "Shader", body(inner, inner.input("Cut", "Float"))))
    return t.node("ShaderNodeGroup", value, node_tree=group)[0]


def ramp(t, value):
    node = t.node("ShaderNodeValToRGB", value)
    node.node.color_ramp.elements[1].position = 0.4
    return node[0]


def turned(t, image):
    image["Vector"] = t.node("ShaderNodeMapping", t.node("ShaderNodeTexCoord")["UV"], Rotation=(0, 0, np.pi / 2))[0]
    return principled(t, image["Alpha"] > 0.3)


def muted(t, image):
    value = image["Alpha"] > -1.0
    value.socket.node.mute = True
    return principled(t, value)


def for_shadows(t, _image):
    clear, share = t.node("ShaderNodeBsdfTransparent")[0], t.node("ShaderNodeLightPath")["Is Shadow Ray"]
    return t.node("ShaderNodeMixShader", share, principled(t, 1.0), clear)[0]


SHADERS = {
    "a value in a group": lambda t, _: grouped(t, 0.3, principled),
    "a texture in nested groups": lambda t, image: grouped(
        t, image["Alpha"], lambda i, cut: grouped(i, cut, principled)
    ),
    "cut as glTF imports it": lambda t, image: principled(t, 1.0 - (image["Alpha"] < 0.5)),
    "cut in a group": lambda t, image: grouped(t, image["Alpha"], lambda i, cut: principled(i, cut > 0.2)),
    "rounded": lambda t, image: principled(t, t.math("ROUND", image["Alpha"])),
    "a colour's brightness": lambda t, image: principled(t, t.node("ShaderNodeInvert", 1.0, image["Color"])[0] > 0.8),
    "one channel": lambda t, image: principled(t, t.node("ShaderNodeSeparateColor", image["Color"])[1] > 0.2),
    "a ramp": lambda t, image: principled(t, ramp(t, image["Alpha"])),
    "a range": lambda t, image: principled(t, t.node("ShaderNodeMapRange", image["Alpha"], 0.2, 0.5)[0]),
    "times vertex colour": lambda t, image: principled(t, (image["Alpha"] > 0.3) * t.node("ShaderNodeVertexColor")[1]),
    "noise that cannot matter": lambda t, _: principled(t, t.node("ShaderNodeTexNoise")[0].max(1.0)),
    "turned": turned,
    "muted": muted,
    "clear for shadows": for_shadows,
}


@pytest.fixture
def sheet(empty):
    """A face for each block of a texture whose alpha and green rise from left to right."""
    corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * 0.9 + 0.05
    uv = (np.argwhere(np.ones((CELLS, CELLS)))[:, None, ::-1] + corners).reshape(-1, 2) / CELLS
    mesh = arrays.new_mesh("Sheet", np.insert(uv, 1, 0, axis=1), np.arange(len(uv)).reshape(-1, 4))
    arrays.write(mesh, "UVMap", uv, "CORNER")
    arrays.write(mesh, "Colour", np.repeat(uv[:, 1:] > 0.5, 4, axis=1) * 1.0)
    mesh.attributes.default_color_name = "Colour"
    mesh.materials.append(materials.new_plain("Cloth", (1, 1, 1, 1)))
    return new_object("Sheet", mesh)


@pytest.mark.slow
@pytest.mark.parametrize("name", SHADERS)
def test_opaque_where_cycles_renders_it_so(sheet, name):
    image, pixels = bpy.data.images.new("Steps", CELLS, CELLS, alpha=True), np.zeros((CELLS, CELLS, 4))
    pixels[..., 1] = pixels[..., 3] = np.linspace(0, 1, CELLS)
    image.alpha_mode, image.pixels = "CHANNEL_PACKED", pixels.ravel()
    tree = object.__new__(builder.Tree)
    tree.group = sheet.data.materials[0].node_tree
    shader = SHADERS[name](tree, tree.node("ShaderNodeTexImage", image=image, interpolation="Closest"))
    tree.group.links.new(shader.socket, tree.group.nodes["Material Output"].inputs["Surface"])
    rendered = render(size=CELLS, centre=(0.5, 0, 0.5), span=1, samples=128)[..., 3] >= opacity.OPAQUE
    assert opacity.opaque_triangles(sheet, sheet.data)[::2].tolist() == rendered.ravel().tolist()


def test_skin_stays_behind_alpha_set_inside_a_group(plain):
    tree = object.__new__(builder.Tree)
    tree.group = plain["Vest"].data.materials[0].node_tree
    shader = grouped(tree, 0.3, principled).socket
    tree.group.links.new(shader, tree.group.nodes["Material Output"].inputs["Surface"])
    plain.dress("Vest", resolution=128)
    assert (clip_values(plain.body) < 0).all()
    shader.node.inputs[0].default_value = 1
    assert api.bake(plain.body).baked == ["Vest"]
    assert (clip_values(plain.body) > 0).any()

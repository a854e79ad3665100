"""An atlas must show at each place of the character what its own material showed there."""

import importlib.util

import bpy
import numpy as np
import pytest
from export.test_models import tree_of
from support import snapshot

from digifit_addon import api
from digifit_addon.blender import arrays, images, materials
from digifit_addon.blender.vrm import addon
from digifit_addon.geometry import png, raster
from digifit_addon.geometry.mesh import area_vectors, length


def paint(obj, wire=None, colour=(0.8, 0.8, 0.8, 1)):
    """wire gets a maker of nodes, and returns what feeds the shader's inputs."""
    material = obj.data.materials[0] = materials.new_plain(f"{obj.name} Paint", colour)
    tree = material.node_tree

    def node(kind, *inputs, **settings):
        made = tree.nodes.new(f"ShaderNode{kind}")
        for name, value in settings.items():
            setattr(made, name, value)
        for socket, value in zip(made.inputs, inputs, strict=False):
            feed(socket, value)
        return made.outputs

    def feed(socket, value):
        if isinstance(value, bpy.types.NodeSocket):
            tree.links.new(value, socket)
        else:
            socket.default_value = value

    for name, value in (wire(node) if wire else {}).items():
        feed(tree.nodes["Material Output" if name == "Surface" else "Principled BSDF"].inputs[name], value)
    return material


def unwrap(obj, uv_of):
    uv = uv_of(arrays.positions(obj.data)[arrays.corner_vertices(obj.data)])
    name = next((n for n in obj.data.uv_layers.keys() if "DigiFit" not in n), None) or obj.data.uv_layers.new().name  # noqa: SIM118
    obj.data.uv_layers[name].active_render = True
    arrays.write(obj.data, name, uv, "CORNER")


def waves(uv):
    return 0.5 + 0.4 * np.sin(2 * np.pi * np.c_[uv, uv.sum(1)])


def picture(colours_of, size=64):
    uv = (np.stack(np.meshgrid(*[np.arange(size)] * 2), axis=2).reshape(-1, 2) + 0.5) / size
    return images.pack("Picture", png.encode(raster.to_bytes(colours_of(uv)).reshape(size, size, -1)))


def shown(copy, name):
    """The middles of its triangles, and the atlas's linear values there."""
    (image,) = [image for image in bpy.data.images if image.name == f"Body {name}"]
    uv = arrays.read(copy.data, copy.data.uv_layers[0].name)[arrays.triangle_corners(copy.data)]
    values = raster.sample(images.pixels(image), uv.mean(1))
    if not image.colorspace_settings.is_data:
        values[:, :3] = np.where(values < 0.04045, values / 12.92, ((values + 0.055) / 1.055) ** 2.4)[:, :3]
    return arrays.positions(copy.data)[arrays.triangles(copy.data)].mean(1), values


def tiled(points):
    return np.c_[np.abs(points[:, 0]) + 0.3 * points[:, 1], points[:, 2]] * 3 - 5  # mirrored too


@pytest.mark.versions
def test_tiled_plain_and_procedural_materials_keep_their_look(small):
    body, boots, vest = small.all("Body", "Boots", "Vest")
    unwrap(vest, tiled)
    paint(vest, lambda node: {"Base Color": node("TexImage", image=picture(waves))[0], "Roughness": 0.2})
    paint(boots, lambda node: {"Base Color": node("TexCoord")["Generated"], "Metallic": 1.0})
    paint(body, lambda _: {"Emission Color": (0, 0.5, 1, 1), "Emission Strength": 3.0}, (0.6, 0.3, 0.1, 1))
    api.bake(body)
    low, size = arrays.positions(boots.data).min(0), np.ptp(arrays.positions(boots.data), axis=0)
    untouched = api.apply(body)[2]
    vest_uv = arrays.read(untouched.data, untouched.data.uv_layers[0].name)[arrays.triangle_corners(untouched.data)]

    skin, shoes, top = copies = api.apply(body, atlas=256)
    (material,) = {slot.material for copy in copies for slot in copy.material_slots}
    assert np.quantile(np.abs(shown(top, "Color")[1][:, :3] - waves(vest_uv.mean(1))), 0.95) < 0.04
    places, colours = shown(shoes, "Color")
    assert np.quantile(np.abs(colours[:, :3] - (places - low) / size), 0.95) < 0.05
    assert np.abs(shown(skin, "Color")[1][:, :3] - (0.6, 0.3, 0.1)).max() < 0.01
    for copy, finish in ((skin, (0.5, 0)), (shoes, (0.5, 1)), (top, (0.2, 0))):
        assert np.abs(shown(copy, "Roughness Metal")[1][:, 1:3] - finish).max() < 0.01
    strength = material.node_tree.nodes["Principled BSDF"].inputs["Emission Strength"].default_value
    assert np.abs(strength * shown(skin, "Emission")[1][:, :3] - (0, 1.5, 3)).max() < 0.03
    assert shown(top, "Emission")[1][:, :3].max() == 0


def test_normals_turn_with_their_charts_and_the_face_gets_more_room(small):
    body, vest = small.all("Body", "Vest")
    unwrap(vest, tiled)
    tilted = picture(lambda uv: np.tile((0.8, 0.5, 0.9), (len(uv), 1)))
    paint(vest, lambda node: {"Normal": node("NormalMap", 1.0, node("TexImage", image=tilted)[0])[0]})
    paint(body, lambda node: {"Base Color": node("TexImage", image=picture(waves, 256))[0]})
    api.bake(body)

    def frames(copy):
        corners = arrays.positions(copy.data)[arrays.triangles(copy.data)]
        uv = arrays.read(copy.data, copy.data.uv_layers[0].name)[arrays.triangle_corners(copy.data)]
        return uv[:, 1:] - uv[:, :1], corners

    old = frames(api.apply(body)[2])[0]
    skin, _, top = api.apply(body, atlas=256)
    along_u = (np.linalg.pinv(old) @ frames(top)[0])[:, 0]
    leaning = 2 * shown(top, "Normal")[1][:, :2] - 1
    assert np.quantile(length(leaning - 0.6 * along_u / length(along_u)[:, None]), 0.9) < 0.03
    sides, corners = frames(skin)
    areas = length(area_vectors(arrays.positions(skin.data), arrays.triangles(skin.data)))
    middles, texels = corners.mean(1), np.abs(np.linalg.det(sides))
    face, legs = (middles[:, 2] > 1.6) & (middles[:, 1] < -0.04), middles[:, 2] < 0.8
    assert texels[face].sum() / areas[face].sum() > 2 * texels[legs].sum() / areas[legs].sum()


def test_alpha_gets_a_second_material_and_glass_stays_apart(small, tmp_path):
    body, boots, vest, hat = small.all("Body", "Boots", "Vest", "Hat")
    api.wear(body, [boots, vest, hat])
    paint(hat, lambda _: {"Transmission Weight": 1.0})
    paint(vest, lambda _: {"Alpha": 0.5}, (0.1, 0.2, 0.9, 1))
    api.bake(body)
    before = snapshot()
    report = api.export_applied(body, tmp_path / "a.glb", merge=True, atlas=64)
    assert snapshot() == before
    found = {each["name"]: each.get("alphaMode") for each in tree_of(tmp_path / "a.glb")["materials"]}
    assert found == {"Body Atlas": None, "Body Atlas Alpha": "BLEND", "Hat Paint": None}
    assert [*map(str, report.warnings)] == ['"Hat Paint" stays out of the atlas: it bends light, as glass does.']
    assert np.abs(shown(api.apply(body, atlas=64)[2], "Color")[1] - (0.1, 0.2, 0.9, 0.5)).max() < 0.01


def test_unlit_materials_stay_unlit_and_vertex_colours_count_once(small, tmp_path):
    body, boots, vest = small.all("Body", "Boots", "Vest")
    arrays.write(vest.data, "Tint", np.tile((0.9, 0.1, 0.2, 1), (len(vest.data.vertices), 1)))
    paint(vest, lambda node: {"Surface": node("VertexColor", layer_name="Tint")[0]})
    for obj in (body, boots):
        paint(obj, lambda node: {"Surface": node("Emission", (0.2, 0.4, 0.6, 1))[0]})
    api.bake(body)
    api.export_applied(body, tmp_path / "a.glb", merge=True, atlas=64)
    tree = tree_of(tmp_path / "a.glb")
    assert [[*each["extensions"]] for each in tree["materials"]] == [["KHR_materials_unlit"]]
    assert "COLOR_0" not in tree["meshes"][0]["primitives"][0]["attributes"]
    assert np.abs(shown(api.apply(body, atlas=64)[2], "Color")[1][:, :3] - (0.9, 0.1, 0.2)).max() < 0.01


@pytest.mark.skipif(not importlib.util.find_spec("io_scene_vrm"), reason="needs the VRM add-on")
@pytest.mark.slow
def test_a_toon_material_gives_its_lit_colour(small):
    addon.require()
    toon = paint(small["Vest"]).vrm_addon_extension.mtoon1
    toon.enabled = True
    toon.pbr_metallic_roughness.base_color_factor = 0.1, 0.5, 0.3, 1
    toon.emissive_factor = 0.5, 0, 0
    toon.extensions.khr_materials_emissive_strength.emissive_strength = 1
    api.bake(small.body)
    top = api.apply(small.body, atlas=64)[2]
    for name, colour in {"Color": (0.1, 0.5, 0.3, 1), "Emission": (0.5, 0, 0, 1)}.items():
        assert np.abs(shown(top, name)[1] - colour).max() < 0.01

"""Sheer cloth, materials, painted groups, rigid garments and Follow Body."""

import bpy
import numpy as np
import pytest
from support import (
    ASSETS,
    Scene,
    clip_values,
    describe_material,
    duplicate,
    flat_colour,
    moves,
    needs_assets,
    points,
    render,
    snapshot,
)

from digifit_addon import api
from digifit_addon.blender import arrays, compat, shape_keys
from digifit_addon.geometry.mesh import length
from digifit_addon.preview import materials


def shader(obj):
    tree = obj.data.materials[0].node_tree
    return tree, tree.nodes["Principled BSDF"]


def lace_below(obj, height):
    """An alpha texture that is see-through below this height."""
    mesh, (tree, principled) = obj.data, shader(obj)
    arrays.write(
        mesh, "UVMap", arrays.positions(mesh)[arrays.corner_vertices(mesh)][:, [0, 2]] / 2 + (0.5, 0), "CORNER"
    )
    pixels = np.ones((1024, 1024, 4), np.float32)
    pixels[: int(height * 512), ::2, 3] = 0
    texture = tree.nodes.new("ShaderNodeTexImage")
    texture.image = bpy.data.images.new("Lace", 1024, 1024, alpha=True)
    texture.image.pixels.foreach_set(pixels.ravel())
    tree.links.new(texture.outputs["Alpha"], principled.inputs["Alpha"])


def mix_with_transparent(obj):
    tree, principled = shader(obj)
    mix = tree.nodes.new("ShaderNodeMixShader")
    tree.links.new(tree.nodes.new("ShaderNodeBsdfTransparent").outputs[0], mix.inputs[1])
    tree.links.new(principled.outputs[0], mix.inputs[2])
    tree.links.new(mix.outputs[0], tree.nodes["Material Output"].inputs["Surface"])


def noise_alpha(obj):
    tree, principled = shader(obj)
    tree.links.new(tree.nodes.new("ShaderNodeTexNoise").outputs[0], principled.inputs["Alpha"])


SHEER = {
    "value": lambda obj: setattr(shader(obj)[1].inputs["Alpha"], "default_value", 0.5),
    "texture": lambda obj: lace_below(obj, 2),
    "mix": mix_with_transparent,
    "procedural": noise_alpha,
}


@pytest.mark.long
@pytest.mark.parametrize("kind", SHEER)
@pytest.mark.slow
def test_skin_shows_through_sheer_cloth_without_poking(plain, kind):
    SHEER[kind](plain["T-Shirt"])
    plain.dress("T-Shirt", resolution=256)
    assert (clip_values(plain.body) < 0).all()
    assert api.check(plain.body).poke < 500
    assert api.bake(plain.body).baked == []
    api.configure(plain.body, method="CLASSIC")
    assert (clip_values(plain.body) < 0).all()


def test_partly_sheer_cloth_and_the_override(plain):
    shirt, height = plain["T-Shirt"], arrays.positions(plain.body.data)[:, 2]
    lace_below(shirt, 1.15)
    plain.dress("T-Shirt", resolution=256)
    assert 1.14 < height[clip_values(plain.body) > 0].min() < 1.3
    api.configure_garment(plain.body, shirt, opacity="opaque")
    assert api.bake(plain.body).baked == ["T-Shirt"]
    assert height[clip_values(plain.body) > 0].min() < 1.05
    api.configure_garment(plain.body, shirt, opacity="SHEER")
    api.bake(plain.body)
    assert (clip_values(plain.body) < 0).all()


@needs_assets
@pytest.mark.slow
def test_real_fishnet():
    scene = Scene(ASSETS / "wardrobe.blend")
    scene.dress("FishnetSleeves", resolution=256)
    assert (clip_values(scene.body) < 0).all()
    assert api.check(scene.body).poke < 100


@pytest.mark.parametrize("setup", ["two slots", "empty slot", "no material", "own alpha", "no nodes", "object link"])
def test_every_kind_of_material_clips(baked, setup):
    body, mesh = baked.body, baked.body.data
    api.wear(body, baked.all("T-Shirt"))
    expected = render([body])[..., 3] > 0
    mesh.materials.clear()
    if setup != "no material":
        mesh.materials.append(materials.new_plain("First", (1, 0, 0, 1)))
    if setup in ("two slots", "empty slot"):
        mesh.materials.append(materials.new_plain("Second", (0, 1, 0, 1)) if setup == "two slots" else None)
        arrays.write(mesh, "material_index", np.arange(len(mesh.polygons)) % 2, "FACE")
    if setup == "own alpha":
        shader(body)[1].inputs["Alpha"].default_value = 0.999
    if setup == "no nodes":
        compat.set_uses_nodes(mesh.materials[0], False)
    if setup == "object link":
        body.material_slots[0].link = "OBJECT"
        body.material_slots[0].material = materials.new_plain("Own", (0, 0, 1, 1))
    material = body.material_slots[0].material if body.material_slots else None
    before = material and describe_material(material)
    assert ((render([body])[..., 3] > 0) != expected).sum() < 4
    api.remove(body)
    assert (material and describe_material(material)) == before
    assert "DigiFit Blank" not in bpy.data.materials


def test_other_users_of_a_material_look_as_before(plain):
    flat_colour(plain.body, (0.2, 0.4, 0.6))
    other = duplicate(plain.body, "Other")
    before = render([other])
    plain.dress("T-Shirt", resolution=256)
    assert (render([other]) == before).all()


def test_painted_groups_are_live_and_survive_rebakes(baked):
    body, rest = baked.body, arrays.positions(baked.body.data)
    back, hands = (length(rest - (0, 0.1, 1.2)) < 0.07), np.abs(rest[:, 0]) > 0.57
    api.wear(body, baked.all("T-Shirt"))
    assert (clip_values(body)[back] > 0).all()
    assert (clip_values(body)[hands] < 0).all()
    arrays.add_group(body, "DigiFit Keep", back * 1.0)
    arrays.add_group(body, "DigiFit Hide", hands * 1.0)
    for _ in range(2):
        assert (clip_values(body)[back] < 0).all()
        assert not moves(body)[back].any()
        assert (clip_values(body)[hands] > 0).all()
        api.bake(body, baked.all("T-Shirt"), force=True)
    for outfit, clip in (([], True), (baked.all("T-Shirt"), False)):
        api.wear(body, outfit, clip=clip)
        assert (clip_values(body) < 0).all()


def test_rigid_and_gap_for_one_garment(baked):
    sweater = baked["Sweater"]
    before = length(moves(sweater))
    api.configure_garment(baked.body, baked["Vest"], gap=0.005)
    assert np.median((length(moves(sweater)) - before)[before > 0.003]) == pytest.approx(0.005, abs=5e-4)
    api.configure_garment(baked.body, sweater, rigid=True)
    assert not moves(sweater).any()
    assert api.bake(baked.body).baked == []


@pytest.mark.parametrize("mix", [0, 0.6])
def test_follow_body(plain, mix):
    vest, twin = plain["Vest"], duplicate(plain["Vest"], "Twin")
    plain.morph(mix)
    modelled = points(vest)
    vest.shape_key_clear()
    arrays.put(vest.data.vertices, "co", modelled)
    vest.vertex_groups.clear()
    vest.modifiers.clear()
    plain.dress("Vest", resolution=64)
    assert [str(warning) for warning in api.status(plain.body).warnings] == ["Vest lacks the body's weights"]
    api.follow_body(plain.body, vest)
    status = api.status(plain.body)
    assert (status.warnings, status.states) == ([], {"Vest": "BAKED"})
    assert np.allclose(points(vest), modelled, atol=1e-5)
    plain.morph(1)
    bpy.context.scene.frame_set(10)
    assert length(points(vest) - points(twin)).mean() < 0.004
    assert length(points(vest) - modelled).max() > 0.01


@pytest.mark.slow
def test_only_keys_that_would_move_a_garment_are_asked_for(plain):
    rest = arrays.positions(plain.body.data)
    shape_keys.add(plain.body, 'Say "O"', (rest[:, 2:] > 1.6) * np.array([0, 0, 0.01]))
    plain.dress("Boots", "Hat", resolution=64)
    assert [(warning.kind, warning.name) for warning in api.status(plain.body).warnings] == [("KEYS", "Hat")]
    boots = snapshot()["object", "Boots"]
    for garment in plain.all("Boots", "Hat"):
        api.follow_body(plain.body, garment)
    assert snapshot()["object", "Boots"] == boots
    before = points(plain["Hat"])
    plain.body.data.shape_keys.key_blocks[-1].value = 1
    assert np.allclose(points(plain["Hat"]) - before, (0, 0, 0.01), atol=1e-4)


def test_hair_cards_are_recognised_when_added_in_bulk(plain):
    plain["Bob"].location.x = 0
    for obj in plain.all("Bob", "T-Shirt"):
        lace_below(obj, 2)
    api.add_garments(plain.body, plain.all("Bob", "T-Shirt", "Hat"), covers=None)
    assert [obj.digifit.covers for obj in plain.all("Bob", "T-Shirt", "Hat")] == [False, True, True]

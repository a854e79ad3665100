"""VRM files in and out, judged by Khronos' validator and by three-vrm in Chromium."""

import json
from importlib.util import find_spec

import bpy
import made_up_avatars as made_up
import pytest
from runtime import needs
from support import hang_from_hips, new_object, own_rig, render, select

from digifit_addon import api, cli
from digifit_addon.blender import space
from digifit_addon.blender.vrm import addon, files, springs
from digifit_addon.export import vrm_humanoid
from digifit_addon.wardrobe.avatars import looks
from digifit_addon.wardrobe.read import shading
from tools import engines

needs_vrm = pytest.mark.skipif(not find_spec("io_scene_vrm"), reason="needs the VRM add-on: bpy-vrm-format")


@pytest.fixture
def vrm_addon():
    """Other tests run without its handlers."""
    addon.require()
    yield
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.preferences.addon_disable(module="io_scene_vrm")


@pytest.mark.parametrize(
    ("meta", "wanted"),
    [
        ({"licenseName": "CC0", "otherLicenseUrl": "ipfs://x"}, []),
        ({"licenseName": "CC_BY_NC_ND"}, ["changing"]),
        ({"licenseName": "Redistribution_Prohibited"}, ["passing it on"]),
        (
            {
                "licenseName": "Other",
                "otherLicenseUrl": "https://a.example/?modification=disallow&redistribution=disallow",
            },
            ["changing", "passing it on"],
        ),
        ({"licenseName": "Other", "otherLicenseUrl": "https://a.example/terms"}, ["terms of its own"]),
        ({"authors": ["A"]}, ["changing", "passing it on"]),
        ({"authors": ["A"], "modification": "allowModification", "allowRedistribution": True}, ["changed copy"]),
        ({"authors": ["A"], "modification": "allowModificationRedistribution", "allowRedistribution": True}, []),
    ],
)
def test_what_a_licence_forbids(meta, wanted):
    found = files.licence_warnings("a.vrm", meta)
    assert len(found) == len(wanted)
    assert all(words in str(warning) for words, warning in zip(wanted, found, strict=True))


def test_a_missing_add_on_says_how_to_get_it(monkeypatch):
    monkeypatch.setattr(addon, "switch_on", lambda: False)
    with pytest.raises(api.DigiFitError, match=r"Install .*(digifit\[vrm\]|Get Extensions)"):
        addon.require()


def as_vrm(scene):
    """VRM 1.0 settings as an author makes them: a blink, toon skin that blushes, a collider and a constraint."""
    rig = scene["Rig"]
    found = rig.data.vrm_addon_extension
    vrm_humanoid.assign(scene["Body"], rig)
    found.vrm1.meta.authors.add().value = "An Author"
    found.vrm1.meta.modification, found.vrm1.look_at.offset_from_head_bone = "allowModification", (0, 0.06, 0.02)
    bind = found.vrm1.expressions.preset.blink.morph_target_binds.add()
    bind.node.bpy_object, bind.index, bind.weight = scene["Face"], "Blink", 1
    seen = found.vrm1.first_person.mesh_annotations.add()
    seen.node.bpy_object, seen.type = scene["Face"], "thirdPersonOnly"
    empty = new_object("Skull", None)
    empty.empty_display_size, empty.parent, empty.parent_type, empty.parent_bone = 0.07, rig, "BONE", "Head"
    springs.add_colliders(found, "Head", [empty])
    with space.editing(rig.data):
        bone = rig.data.edit_bones.new("Twist")
        bone.head, bone.tail, bone.parent = (0, 0, 1.5), (0, 0, 1.55), rig.data.edit_bones["Neck"]
    twist = rig.pose.bones["Twist"].constraints.new("COPY_ROTATION")
    twist.target, twist.subtarget, twist.mix_mode = rig, "Head", "ADD"
    twist.owner_space = twist.target_space = "LOCAL"
    skin = scene["Body"].data.materials[0]
    toon, (picture,) = skin.vrm_addon_extension.mtoon1, looks.pictures(skin)
    toon.enabled = True
    toon.pbr_metallic_roughness.base_color_texture.index.source = picture
    tint = found.vrm1.expressions.preset.angry.material_color_binds.add()
    tint.material, tint.target_value = skin, (1, 0, 0, 1)
    return found


def play(path):
    assert json.loads(engines.run(engines.NODE, engines.HARNESS / "validate.js", path)) == []
    job = {"folders": [path.parent], "module": "/web/in-vrm.js", "call": "play", "file": f"/{path.name}"}
    return engines.ask(engines.browser("page.mjs"), job | {"expression": "blink"})


@needs_vrm
@needs.browser
@pytest.mark.slow
def test_one_command_dresses_a_vrm_that_still_blinks_and_swings(avatar, vrm_addon, tmp_path, capfd, quick_checks):
    made_up.mannequin("Skirt", detail=0.4)
    hang_from_hips(made_up.O("Skirt"))
    select(made_up.O("Skirt"), made_up.O("Rig"))
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "Kilt.glb"), use_selection=True)
    as_vrm(avatar("vroid"))
    bpy.ops.export_scene.vrm(filepath=str(source := tmp_path / "in.vrm"), armature_object_name="Rig")

    capfd.readouterr()
    written = tmp_path / "out.vrm"
    words = ["dress", source, "--take-off", "bottoms", "Top", "--wear", tmp_path / "Kilt.glb", "--resolution", 256]
    assert cli.main([*map(str, words), "-o", str(written), "--json"]) == 0
    result = json.loads(capfd.readouterr().out.splitlines()[-1])
    assert (result["worn"], result["taken_off"]) == (["Shoes", "Kilt on Body", "Hair"], ["Bottoms", "Top"])
    assert "forbids passing on a changed copy" in result["warnings"][0]

    (before, _), (after, _) = engines.read_glb(source), engines.read_glb(written)
    old, new = (tree["extensions"]["VRMC_vrm"] for tree in (before, after))
    assert (new["meta"], new["lookAt"]) == (old["meta"], old["lookAt"])
    assert new["humanoid"]["humanBones"].keys() == old["humanoid"]["humanBones"].keys()
    assert [node["name"] for node in after["nodes"] if "VRMC_node_constraint" in node.get("extensions", ())] == [
        "Twist"
    ]
    seen = {after["nodes"][each["node"]]["name"]: each["type"] for each in new["firstPerson"]["meshAnnotations"]}
    assert seen["Face"] == "thirdPersonOnly"
    tinted = {
        after["materials"][bind["material"]]["name"]
        for bind in new["expressions"]["preset"]["angry"]["materialColorBinds"]
    }
    assert len(tinted) == 2  # the filled-in skin blushes too
    wanted, first = (t["extensions"]["VRMC_springBone"]["colliders"][0]["shape"]["sphere"] for t in (before, after))
    assert [first["radius"], *first["offset"]] == pytest.approx([wanted["radius"], *wanted["offset"]], abs=1e-4)

    found = play(written)
    assert set(found["toon"]) >= tinted
    assert found["expressed"]["Face"] == pytest.approx(0.005, abs=1e-4)
    assert found["sagged"]["Kilt_on_Body"] < 0.005
    assert found["swung"]["Kilt_on_Body"] > 0.02 > 1e-4 > found["swung"]["Shoes"]
    assert found["settled"]["Kilt_on_Body"] < 0.005
    assert found["pushed"]["Kilt_on_Body"] > 0.01  # by the colliders, when a heel is raised

    # In the file that the command left open: glTF has no toon shading, and Apply Outfit binds its copies.
    (body,) = api.bodies()
    api.export_applied(body, tmp_path / "out.glb", helper_bones=0)
    plain = [
        m["pbrMetallicRoughness"] for m in engines.read_glb(tmp_path / "out.glb")[0]["materials"] if m["name"] in tinted
    ]
    assert [(each["metallicFactor"], "baseColorTexture" in each) for each in plain] == [(0, True)] * 2
    copies = api.apply(body)
    binds = body.parent.data.vrm_addon_extension.vrm1.expressions.preset.blink.morph_target_binds
    assert (
        {bind.node.bpy_object for bind in binds} >= {copy for copy in copies if copy.name.startswith("Face")} != set()
    )
    toon = body.data.materials[0].vrm_addon_extension.mtoon1
    toon.alpha_mode, toon.pbr_metallic_roughness.base_color_factor = "MASK", (1, 0.5, 1, 1)
    assert looks.tint(shading.colour(body.data.materials[0])[1]) == 0.5
    assert [texture.uv_map for texture in looks.textures([shading.opacity(body.data.materials[0])])] == [""]


@needs_vrm
def test_an_mtoon_material_is_clipped_within_its_faces_and_restored(vrm_addon):
    body, shirt = made_up.mannequin("T-Shirt", detail=0.3)[0], made_up.O("T-Shirt")
    body.data.materials[0].vrm_addon_extension.mtoon1.enabled = True
    toon = body.data.materials[0].node_tree.nodes["Mtoon1Material.Mtoon1Output"].node_tree
    before = len(toon.nodes), len(toon.links)
    api.add_garment(body, shirt)
    api.configure(body, resolution=256)
    api.bake(body)
    body.modifiers["DigiFit Cull"].show_render = False
    clipped = render([body], size=40)[..., 3].sum()
    api.remove(body)
    assert clipped < 0.8 * render([body], size=40)[..., 3].sum() and (len(toon.nodes), len(toon.links)) == before


@needs_vrm
def test_a_garments_springs_come_with_its_bones(vrm_addon):
    body, _ = made_up.mannequin("Skirt", detail=0.3)
    skirt = made_up.O("Skirt")
    made_up.add_skirt_bones(skirt, own := own_rig(skirt))
    stiff = springs.Spring(stiffness=3, gravity=0.25, drag=0.75, radius=0.03125)
    springs.add(own, "Skirt_0_0", {"Skirt_0_0": stiff}, [])
    api.fit_garment(skirt, None, body)
    assert springs.brought(made_up.O("Rig")) == {"Skirt_0_0": stiff, "Skirt_0_1": stiff}

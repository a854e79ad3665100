"""Files that earlier releases saved. Every later release must pass these, with the files unchanged."""

import json

import bpy
import numpy as np
import pytest
from support import ROOT, Scene, evaluated, faces

import digifit_addon
from digifit_addon import api
from digifit_addon.blender import arrays, builder, compat
from digifit_addon.preview import modifiers, renewing
from digifit_addon.store import migrations, state
from digifit_addon.wardrobe.bake import fingerprint

EDITED = ROOT / "tests" / "data" / "format-1-edited.blend"
SECOND = ROOT / "tests" / "data" / "format-2.blend"


def shows_as_it_did(scene, shown):
    for frame, objects in shown.items():
        bpy.context.scene.frame_set(int(frame))
        assert [obj.name for obj in (scene.body, *api.worn(scene.body))] == list(objects)
        assert api.outfits(scene.body)[f"Frame {frame}"] == api.worn(scene.body)
        if frame == "1":  # in a pose, later releases may do better
            for name, (count, some) in objects.items():
                assert faces(scene[name]) == count, name
                moved = np.linalg.norm(arrays.positions(evaluated(scene[name]).data)[::25] - some, axis=1)
                assert moved.mean() < 0.002, name  # the fit has fewer terms than it had
    assert set(api.status(scene.body).states.values()) == {"BAKED"}


def test_there_is_a_step_for_each_format():
    assert len(migrations.STEPS) == state.FORMAT - 1


def test_format_1_opens_baked_and_looks_the_same(tmp_path):
    scene = Scene(EDITED)
    shown = json.loads(bpy.data.texts["Shown"].as_string())
    shows_as_it_did(scene, shown)
    assert {obj.digifit.version for obj in (scene.body, *api.garments(scene.body))} == {state.FORMAT}
    assert api.bake(scene.body).baked == []
    assert not list(filter(builder.is_outdated, bpy.data.node_groups))
    shows_as_it_did(Scene(scene.save(tmp_path / "again.blend")), shown)
    bpy.context.scene.frame_set(20)
    assert compat.get_input(scene["Bob on Body"].modifiers["DigiFit Hair"], "Offset") == pytest.approx(0.01)


@pytest.mark.versions
def test_format_2_opens_baked_and_looks_the_same(tmp_path):
    scene = Scene(SECOND)
    shown = json.loads(bpy.data.texts["Shown"].as_string())
    shows_as_it_did(scene, shown)
    assert {obj.digifit.version for obj in (scene.body, *api.garments(scene.body))} == {state.FORMAT}
    assert scene["T-Shirt"].digifit.firmness == pytest.approx(0.8)
    assert modifiers.find(scene["Skirt"], "DigiFit Push")
    assert api.bake(scene.body).baked == []
    shows_as_it_did(Scene(scene.save(tmp_path / "again.blend")), shown)


def test_old_and_new_bakes_work_together():
    scene = Scene(EDITED)
    scene["Hat"].data.vertices[0].co.z += 0.001
    scene["Hat"].data.update()
    assert api.bake(scene.body).baked == ["Hat"]
    assert [fingerprint.bake_format(obj) for obj in scene.all("Body", "Vest", "Hat")] == [2, 1, 2]
    assert set(api.status(scene.body).states.values()) == {"BAKED"}


@pytest.mark.parametrize("path", [EDITED, SECOND], ids=["1", "2"])
def test_an_old_bake_that_was_out_of_date_still_is(path):
    digifit_addon.unregister()
    try:
        Scene(path)["Vest"].location.z += 0.001
    finally:
        digifit_addon.register()
    scene = Scene()
    assert [name for name, now in api.status(scene.body).states.items() if now != "BAKED"] == ["Vest"]
    assert not any(map(fingerprint.has_old_stamp, bpy.data.objects))


def test_a_feature_that_an_old_bake_lacks_asks_for_a_bake():
    scene = Scene(EDITED)
    scene["Hat"].digifit.firmness = 0.5
    assert ("OLD_BAKE", "Hat") in api.status(scene.body).warnings
    assert api.bake(scene.body).baked == ["Hat"]
    assert ("OLD_BAKE", "Hat") not in api.status(scene.body).warnings


def test_an_unwrap_that_landed_in_our_uv_map_is_the_artists():
    scene = Scene(EDITED)
    api.remove(scene.body)
    mesh = scene["Trousers"].data
    assert np.allclose(arrays.read(mesh, mesh.uv_layers.active.name).ravel(), np.linspace(0, 1, 2 * len(mesh.loops)))
    assert not scene["Vest"].data.uv_layers


def test_a_linked_character_of_format_1_shows_right(empty):
    with bpy.data.libraries.load(str(EDITED), link=True) as (_, wanted):
        wanted.collections, wanted.texts = ["DigiFit Demo"], ["Shown"]
    linked, root = wanted.collections[0], bpy.context.scene.collection
    root.children.link(linked)
    linked.override_hierarchy_create(bpy.context.scene, bpy.context.view_layer)
    if linked in root.children.values():
        root.children.unlink(linked)
    scene = Scene()
    shows_as_it_did(scene, json.loads(wanted.texts[0].as_string()))
    assert scene.body.digifit.version == 1
    covered = faces(scene.body)
    api.undress(scene.body)
    assert faces(scene.body) > covered


def test_a_renewed_group_keeps_its_inputs_and_gives_new_ones_their_defaults(empty, monkeypatch):
    def recipe(t):
        t.output("Geometry", "Geometry", t.input("Geometry", "Geometry"))
        for name in ("Old",) if builder.VERSION == 1 else ("New", "Old"):
            t.input(name, "Float", default_value=0.5)

    monkeypatch.setattr(builder, "_recipes", {})
    with monkeypatch.context() as earlier:
        earlier.setattr(builder, "VERSION", 1)
        group = builder.shared("Test")(recipe)()
    modifier = modifiers.add(bpy.data.objects.new("User", bpy.data.meshes.new("User")), "Test", group)
    compat.set_inputs(modifier, {"Old": 3.0})
    renewing.renew_groups()
    assert [compat.get_input(modifier, name) for name in ("Old", "New")] == [3.0, 0.5]

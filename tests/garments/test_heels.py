"""Heels lift the foot and raise the character, for as long as they are worn."""

import bpy
import numpy as np
import pytest
from heeled import heeled, lowest
from mathutils import Matrix
from support import Scene, points, select

from digifit_addon import api
from digifit_addon.engine import heels
from digifit_addon.geometry import neighbours
from digifit_addon.geometry.mesh import length

ON_THE_FLOOR = pytest.approx([0, 0], abs=0.004)


@pytest.fixture
def scene(addon, tmp_path_factory):
    return Scene(heeled(tmp_path_factory.getbasetemp()))


def crown(scene):
    return points(scene.body)[:, 2].max()


def constraints(rig):
    return [constraint.name for bone in rig.pose.bones for constraint in bone.constraints]


@pytest.mark.parametrize("degrees", [0, 12, 40])
def test_a_shoe_rests_on_its_heel_and_its_ball(degrees):
    turn, level = np.radians(degrees), np.array([(-0.04, -0.15), (0.1, -0.15), (0.17, -0.13), (0, 0)])
    places = level @ np.array([(np.cos(turn), np.sin(turn)), (-np.sin(turn), np.cos(turn))])
    assert heels.resting_angle(places, np.ones(4), np.array([0.06, -0.04])) == pytest.approx(degrees, abs=0.2)
    assert heels.rises(places, np.ones(4), -0.08)[degrees] == pytest.approx(0.07)


@pytest.mark.versions
def test_heels_stand_on_the_floor_while_they_are_worn(scene):
    angle, rise = api.heel_of(scene["Heels"])
    assert 10 < angle < 25 and api.heel_of(scene["Boots"]) is None
    assert lowest(scene["Heels"]) == ON_THE_FLOOR
    raised = crown(scene)
    assert all(bone.matrix_basis == Matrix() for bone in scene["Rig"].pose.bones)
    api.wear(scene.body, [scene["Boots"]])
    assert crown(scene) == pytest.approx(raised - rise, abs=1e-4)
    api.keyframe_outfit(scene.body, 0)
    api.wear(scene.body, [scene["Heels"]])
    api.keyframe_outfit(scene.body, 1)
    for frame, top in ((1, raised), (0, raised - rise)):
        bpy.context.scene.frame_set(frame)
        assert crown(scene) == pytest.approx(top, abs=1e-4)
    assert all(curve.driver.is_simple_expression for curve in scene["Rig"].animation_data.drivers)
    api.remove(scene.body)
    assert not constraints(scene["Rig"]) and not scene["Rig"].animation_data.drivers


def test_the_artist_changes_the_angle_and_only_the_highest_heel_counts(scene):
    own, shoe = api.heel_of(scene["Heels"]), scene["Heels"]
    api.configure_garment(scene.body, shoe, heel_angle=35)
    back, front = lowest(shoe)
    assert back > 0.02 and front == pytest.approx(0, abs=0.002)
    api.configure_garment(scene.body, shoe, heel=False)
    assert lowest(shoe)[0] < -0.03 and not constraints(scene["Rig"])
    for each in scene.all("Heels", "Boots"):
        api.configure_garment(scene.body, each, heel=True)
    assert api.heel_of(shoe) == own
    for worn in (["Boots", "Heels"], ["Boots"]):
        api.wear(scene.body, scene.all(*worn), shrink=False, clip=False)
        assert min(lowest(scene[worn[-1]])) == pytest.approx(0, abs=0.002)
    with pytest.raises(api.DigiFitError, match='"Trousers" can have no heel'):
        api.configure_garment(scene.body, scene["Trousers"], heel=True)
    with pytest.raises(api.DigiFitError, match="heel_angle"):
        api.configure_garment(scene.body, shoe, heel_angle=90)


def test_heels_survive_renamed_bones_and_go_with_a_deleted_shoe(scene):
    scene["Rig"].data.bones["Foot.L"].name = "Ankle.L"
    api.add_garments(scene.body, [])
    assert lowest(scene["Heels"]) == ON_THE_FLOOR
    bpy.data.objects.remove(scene["Heels"])
    bpy.context.view_layer.update()
    assert not constraints(scene["Rig"])


def test_a_turned_control_rig_in_centimetres_is_raised_once(scene):
    rig, made = scene["Rig"], points(scene["Heels"])
    select(rig)
    bpy.ops.object.mode_set(mode="EDIT")
    for name, like in (("Root", "Hips"), ("Toe Control", "Toe.L")):
        bone, other = rig.data.edit_bones.new(name), rig.data.edit_bones[like]
        bone.head, bone.tail, bone.roll = other.head, other.tail, other.roll
    bpy.ops.object.mode_set(mode="OBJECT")
    for name, kind, leader in (("Hips", "COPY_TRANSFORMS", "Root"), ("Toe.L", "COPY_ROTATION", "Toe Control")):
        constraint = rig.pose.bones[name].constraints.new(kind)
        constraint.target, constraint.subtarget = rig, leader
    turn = Matrix.Rotation(np.pi / 2, 4, "X") @ Matrix.Scale(0.01, 4)
    rig.data.transform(turn.inverted())
    rig.matrix_basis = rig.matrix_basis @ turn
    for child in rig.children:
        child.matrix_parent_inverse = turn.inverted()
    api.configure_garment(scene.body, scene["Heels"], heel=True)
    assert length(points(scene["Heels"]) - made).max() < 1e-3


def test_applied_copies_keep_their_heels(scene):
    copies = api.apply_in_place(scene.body)
    assert lowest(copies[-1]) == ON_THE_FLOOR
    bpy.data.batch_remove(copies)
    bpy.context.view_layer.update()
    assert not any(name.endswith("Applied") for name in constraints(scene["Rig"]))


@pytest.mark.parametrize("kind", ["glb", pytest.param("fbx", marks=pytest.mark.slow)])
def test_a_model_file_stands_on_its_heels_at_rest_and_in_its_clip(scene, tmp_path, kind):
    scene["Rig"].pose.bones["Toe.L"].rotation_mode = "XYZ"
    for frame, turn in ((1, 0), (10, 0.1)):
        scene["Rig"].pose.bones["Toe.L"].rotation_euler.x = turn
        scene["Rig"].pose.bones["Toe.L"].keyframe_insert("rotation_euler", frame=frame)
    shown = {}
    for frame in (10, 1):
        bpy.context.scene.frame_set(frame)
        shown[frame] = points(scene["Heels"])
    api.export_applied(scene.body, path := tmp_path / f"hero.{kind}")
    bpy.ops.wm.read_homefile(use_empty=True)
    if kind == "glb":
        bpy.ops.import_scene.gltf(filepath=str(path), disable_bone_shape=True)
    else:
        bpy.ops.import_scene.fbx(filepath=str(path))
    shoe, (action, *_) = scene["Heels"], bpy.data.actions
    for frame, wanted in shown.items():
        bpy.context.scene.frame_set(round(action.frame_range[0]) + frame - 1)
        found = points(shoe)
        assert length(found - wanted[neighbours.nearest(found, wanted)]).mean() < 0.001
    shoe.modifiers.clear()
    assert lowest(shoe) == ON_THE_FLOOR

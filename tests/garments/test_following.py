"""Follow Body with rigs and keys as other tools leave them."""

import bmesh
import bpy
import numpy as np
import pytest
from mathutils import Matrix
from support import duplicate, editing, own_rig, points, select

from digifit_addon import api
from digifit_addon.blender import arrays, shape_keys, vertex_groups
from digifit_addon.engine.rigid import keep_rigid
from digifit_addon.geometry.mesh import length


def kinds(scene):
    return [warning.kind for warning in api.status(scene.body).warnings]


def follows_like_its_twin(scene, garment, twin, within):
    api.configure(scene.body, push=False)
    api.add_garments(scene.body, [garment])
    api.project(scene.body)
    assert kinds(scene) == ["WEIGHTS"]
    api.follow_body(scene.body, garment)
    assert not kinds(scene)
    bpy.context.scene.frame_set(10)
    assert length(points(garment) - points(twin)).mean() < within


def add_root(rig):
    select(rig)
    bpy.ops.object.mode_set(mode="EDIT")
    root = rig.data.edit_bones.new("Root")
    root.tail, rig.data.edit_bones["Hips"].parent = (0, 0.2, 0), root
    bpy.ops.object.mode_set(mode="OBJECT")


def test_a_garment_on_its_own_armature_moves_to_the_rig_with_its_extra_bones(plain):
    skirt, rig = plain["Skirt"], plain["Rig"]
    twin, own = duplicate(skirt, "Twin"), own_rig(skirt, {"Flap": "Hips", "Flap Tip": "Flap", "Hips_end": "Hips"})
    own.data.bones["Hips"].name = "mixamorig:hips"
    skirt.vertex_groups.new(name="Flap Tip").add([0], 0.01, "REPLACE")
    weights, bones = vertex_groups.read(skirt).dense(), set(rig.data.bones.keys())
    rig.hide_set(True)
    follows_like_its_twin(plain, skirt, twin, 1e-5)
    assert np.array_equal(vertex_groups.read(skirt).dense(), weights)
    assert set(rig.data.bones.keys()) - bones == {"Flap", "Flap Tip"}
    assert [bone.name for bone in rig.data.bones["Flap Tip"].parent_recursive][:2] == ["Flap", "Hips"]
    assert skirt.parent == rig


@pytest.mark.long
@pytest.mark.slow
@pytest.mark.parametrize(
    "fault", ["empty groups", "one half", "modifier off", "no target", "renamed bones", "root", "held by its own"]
)
def test_a_garment_that_is_weighted_in_name_only(plain, fault):
    vest = plain["Vest"]
    twin, left = duplicate(vest, "Twin"), arrays.positions(vest.data)[:, 0] > 0
    weights = vertex_groups.read(vest).dense()
    for group in vest.vertex_groups if fault in {"empty groups", "one half"} else ():
        group.remove(np.flatnonzero(~left | (fault == "empty groups")).tolist())
    vest.modifiers["Armature"].show_render = vest.modifiers["Armature"].show_viewport = fault != "modifier off"
    if fault == "no target":
        vest.modifiers["Armature"].object = None
    for number, bone in enumerate(own_rig(vest).data.bones if fault == "renamed bones" else ()):
        bone.name = f"joint{number}"
    if fault == "root":
        add_root(plain["Rig"])
        vest.vertex_groups.clear()
        arrays.add_group(vest, "Root", np.ones(len(left)))
    if fault == "held by its own":
        holder = vest.constraints.new("CHILD_OF")
        holder.target, holder.subtarget = own_rig(vest), "Hips"
    follows_like_its_twin(plain, vest, twin, 0.004)
    now = vertex_groups.read(vest).dense()
    assert np.allclose(now.sum(1), 1, atol=0.01)
    assert fault in {"empty groups", "root"} or np.array_equal(now[left], weights[left])


@pytest.mark.slow
def test_a_hat_on_a_bone_of_its_own_armature(plain):
    hat = plain["Hat"]
    twin, own = duplicate(hat, "Twin"), own_rig(hat)
    hat.modifiers.clear()
    hat.parent_type, hat.parent_bone = "BONE", "Head"
    head = own.data.bones["Head"]
    hat.matrix_parent_inverse = (head.matrix_local @ Matrix.Translation((0, head.length, 0))).inverted()
    follows_like_its_twin(plain, hat, twin, 0.002)
    assert (hat.parent, hat.parent_bone, list(hat.modifiers.keys()).count("Armature")) == (plain["Rig"], "Head", 0)


def test_keys_are_given_as_blender_mixes_them(plain):
    body, vest = plain.body, plain["Vest"]
    vest.shape_key_clear()
    heavier, rest = shape_keys.blocks(body)[1], arrays.positions(body.data)
    arrays.add_group(body, "Left", (rest[:, 0] > 0) * 1.0)
    lifted = shape_keys.add(body, "Lifted", shape_keys.deltas(body)["Heavier"] + (0, 0, 0.02))
    heavier.vertex_group, lifted.relative_key, lifted.value, lifted.mute = "Left", heavier, 1, True
    api.add_garments(body, [vest])
    before = points(vest)
    api.follow_body(body, vest)
    assert np.allclose(points(vest), before, atol=1e-6)
    lifted.mute = False
    assert np.allclose(points(vest) - before, (0, 0, 0.02), atol=1e-4)
    lifted.value, heavier.value = 0, 1
    moved = length(points(vest) - before)
    assert moved[before[:, 0] < -0.1].max() < 0.001 < 0.01 < moved.max()


@pytest.mark.slow
def test_a_buckle_moves_without_bending(plain):
    vest = plain["Vest"]
    vest.shape_key_clear()
    vest.vertex_groups.clear()
    cloth = arrays.positions(vest.data)
    with editing(vest) as mesh:
        place = Matrix.Translation(cloth[np.argmin(cloth[:, 1] + np.abs(cloth[:, 2] - 1.1))])
        bmesh.ops.create_cube(mesh, size=1, matrix=place @ Matrix.Diagonal((0.07, 0.01, 0.06, 1)))
    api.add_garments(plain.body, [vest])
    api.follow_body(plain.body, vest)
    before = points(vest)[len(cloth) :]
    plain.morph(1)
    bpy.context.scene.frame_set(10)
    after = points(vest)[len(cloth) :]
    assert length(after - before).min() > 0.005
    assert np.allclose(length(after[:, None] - after), length(before[:, None] - before), atol=1e-4)


@pytest.mark.parametrize("scale", [1, 1.3])
def test_rigid_pieces_take_the_nearest_turn(scale):
    random = np.random.default_rng(0)
    before, label = random.normal(size=(60, 3)), np.arange(60) % 3 - 1
    after = scale * before @ np.array(Matrix.Rotation(2, 3, (1, 2, 3))) + (4, 5, 6)
    assert np.allclose(keep_rigid(before, after, label, scale != 1), after, atol=1e-5)
    bent = keep_rigid(before, random.normal(size=(60, 3)), label)[label == 1]
    assert np.allclose(length(bent - bent[0]), length(before[label == 1] - before[2]))


def test_sparse_weights_blend_as_dense_ones_do():
    random = np.random.default_rng(1)
    dense = random.random((40, 6)) * (random.random((40, 6)) < 0.3)
    anchors, shares = random.integers(0, 40, (25, 3)), random.dirichlet((1, 1, 1), 25)
    blended = vertex_groups.Weights.from_dense("abcdef", dense).at(anchors, shares)
    assert np.allclose(blended.dense(), np.einsum("nk,nkg->ng", shares, dense[anchors]))


@pytest.mark.slow
def test_heels_fit_a_foot_that_a_shape_key_lifts(plain):
    """The way round the stated limit: the boots are modelled on the lifted foot."""
    for obj in plain.all("Body", "Boots"):
        rest = arrays.positions(obj.data)
        lift = np.outer(np.clip(rest[:, 1], -0.2, 0) * 0.5 * (rest[:, 2] < 0.1), (0, 0, 1))
        shape_keys.add(obj, "Heels", lift).value = 1
    plain.dress("Boots", resolution=256)
    assert not kinds(plain)
    assert api.check(plain.body).passed

"""The match between two bodies."""

import bmesh
import bpy
import numpy as np
import pytest
from mathutils import Matrix
from other_bodies import PLACE, other, reshaped, truth
from support import Scene, duplicate, editing, new_object, points, select, snapshot

from digifit_addon import api
from digifit_addon.api import refits
from digifit_addon.blender import arrays, shape_keys
from digifit_addon.demo import shapes, wardrobe
from digifit_addon.demo.shapes import Limb
from digifit_addon.engine.match import match, posing, settling
from digifit_addon.geometry import neighbours
from digifit_addon.geometry.mesh import length, transform
from digifit_addon.store.digest import digest
from digifit_addon.ui import views
from digifit_addon.wardrobe.match import matching, record


def modelled(name, limbs, spacing=0.03):
    return new_object(
        name, arrays.new_mesh(name, *shapes.surface(shapes.union(limbs), (-0.9, -1.3, -0.1), (0.9, 1.3, 2), spacing))
    )


def horse():
    legs = [Limb((0.17, y, 1.0), (0.17, y, 0.04), (0.1, 0.04)) for y in (-0.5, 0.5)]
    neck, head = Limb((0, -0.5, 1.2), (0, -0.85, 1.7), (0.2, 0.1)), Limb((0, -0.85, 1.7), (0, -1.15, 1.5), (0.11, 0.06))
    return modelled(
        "Horse", [Limb((0, -0.45, 1.1), (0, 0.45, 1.1), (0.27, 0.27)), neck, head, *wardrobe.both(*legs)], 0.045
    )


def slips(scene, body, place=PLACE):
    return length(api.match_bodies(scene.body, body) - truth(points(scene.body), place))


@pytest.mark.parametrize(
    ("place", "scale"),
    [
        (PLACE, 1),
        pytest.param(PLACE @ Matrix.Scale(100, 4), 100, marks=pytest.mark.slow),
        pytest.param(Matrix.Scale(0.15, 4), 0.15, marks=pytest.mark.slow),
        pytest.param(Matrix.Rotation(1.5708, 4, "X"), 1, marks=pytest.mark.slow),
        pytest.param(Matrix.Scale(-1, 4, (1, 0, 0)), 1, marks=pytest.mark.slow),
    ],
    ids=["turned", "centimetres", "doll", "lying", "mirrored"],
)
def test_another_body_with_no_rig_is_matched_by_its_shape(plain, place, scale):
    body = other(plain, rigged=False, place=place)
    assert slips(plain, body, Matrix() if place.is_negative else place).mean() < 0.015 * scale


@pytest.mark.slow
def test_a_body_in_pieces_with_its_heading_applied_and_a_tail(plain):
    tail = Limb((0, 0.08, 0.95), (0, 0.5, 0.55), (0.03, 0.02))
    body = modelled(
        "Other",
        [*wardrobe.TRUNK, wardrobe.HEAD, tail, *wardrobe.both(wardrobe.HAND, wardrobe.SHIN, wardrobe.FOOT)],
        0.022,
    )
    with editing(body) as mesh:
        bmesh.ops.delete(
            mesh, geom=[f for f in mesh.faces if abs(f.calc_center_median().z - 1.47) < 0.008], context="FACES"
        )
        bmesh.ops.split_edges(mesh, edges=list(mesh.edges)[::7])
    body.data.transform(PLACE)
    found = api.match_bodies(plain.body, body)
    assert np.percentile(length(found - transform(np.array(PLACE), points(plain.body))), 95) < 0.02


@pytest.mark.parametrize("decimated", [False, True])
def test_bodies_of_one_base_mesh_need_no_search(plain, monkeypatch, decimated):
    monkeypatch.delattr(settling, "by_shape")
    body, rest = duplicate(plain.body, "Other"), points(plain.body)
    body.shape_key_clear()
    body.modifiers.clear()
    shape_keys.displace(body, reshaped(rest) - rest)
    if decimated:
        body.modifiers.new("Decimate", "DECIMATE").ratio = 0.6
        body.data = bpy.data.meshes.new_from_object(body.evaluated_get(bpy.context.evaluated_depsgraph_get()))
        body.modifiers.clear()
    assert slips(plain, body, Matrix()).mean() < (0.003 if decimated else 1e-5)


def test_a_copy_with_shuffled_vertices_and_no_uvs_needs_no_search(plain, monkeypatch):
    monkeypatch.delattr(match, "_by_anatomy")
    rest = points(plain.body)
    order, quads = np.random.default_rng(0).permutation(len(rest)), arrays.corner_vertices(plain.body.data)
    faces = np.roll(order.argsort()[quads].reshape(-1, 4), 1, axis=1)[::-1]
    body = new_object("Other", arrays.new_mesh("Other", reshaped(rest)[order], faces))
    assert slips(plain, body, Matrix()).max() < 1e-5


def test_a_match_from_before_rigs_counted_is_used_until_a_role_is_set(plain, monkeypatch):
    body = other(plain)
    own, theirs = refits.bodies_of(plain.body, body)
    key = digest([own.shape, theirs.shape, np.empty((0, 2), int), own.uv, theirs.uv])
    record.keep_match(body, key, reshaped(own.surface.points))
    matching._matches.results.clear()
    monkeypatch.setattr(matching, "search", lambda *_: pytest.fail("searched again"))
    assert slips(plain, body).max() < 1e-5
    api.set_bone_role(body, "Joint 0", "TRUNK")
    with pytest.raises(pytest.fail.Exception):
        api.match_bodies(plain.body, body)
    matching._matches.results.clear()


def test_a_match_is_kept_in_the_file_until_a_body_changes(plain, tmp_path, monkeypatch):
    found = api.match_bodies(plain.body, other(plain, rigged=False))
    scene = Scene(plain.save(tmp_path / "matched.blend"))
    matching._matches.results.clear()
    monkeypatch.setattr(settling, "by_shape", lambda *_: pytest.fail("searched again"))
    scene["Other"].location.x += 1
    assert np.allclose(api.match_bodies(scene.body, scene["Other"]), found + np.array([1, 0, 0]), atol=1e-5)
    scene.morph(0.5)
    with pytest.raises(pytest.fail.Exception):
        api.match_bodies(scene.body, scene["Other"])
    scene["Other"][record.RECORD]["version"] = record.VERSION + 1
    with pytest.raises(api.DigiFitError, match=r'"Other" was made by a newer'):
        api.match_bodies(scene.body, scene["Other"])


def test_a_pin_draws_the_skin_around_it_along_and_shows_in_the_view(plain):
    body, rest = duplicate(plain.body, "Other"), points(plain.body)
    knee, above = neighbours.nearest(np.array([(0.125, -0.05, 0.5), (0.12, -0.055, 0.55)]), rest)
    for obj, vertex in ((plain.body, knee), (body, above)):
        with editing(obj) as mesh:
            for item in (*mesh.faces, *mesh.edges, *mesh.verts):
                item.select = item == mesh.verts[vertex]
    picks = bpy.context.scene.digifit
    picks.body, picks.made_on = body, plain.body
    select(body, plain.body)
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.digifit.pin_match()
    assert (body.mode, api.pins(plain.body, body)) == ("EDIT", [(knee, above)])
    bpy.ops.object.mode_set(mode="OBJECT")
    bpy.ops.digifit.show_match()
    assert np.allclose(views.current.pins, rest[[knee, above]], atol=1e-5)
    moves = api.match_bodies(plain.body, body) - rest
    assert np.allclose(rest[knee] + moves[knee], rest[above], atol=1e-4)
    assert moves[length(rest - rest[knee]) < 0.04, 2].min() > 0.02
    assert length(moves)[(rest[:, 0] < 0) | (rest[:, 2] > 1)].max() < 1e-5
    bpy.ops.digifit.clear_pins()
    assert np.allclose(api.match_bodies(plain.body, body), rest, atol=1e-5)
    for bad, cause in ((10**6, "no vertex 1000000"), (1.5, "whole vertex number")):
        with pytest.raises(api.DigiFitError, match=cause):
            api.pin_match(plain.body, body, 0, bad)


@pytest.mark.slow
def test_pins_turn_round_a_body_whose_feet_mislead(plain):
    foot = wardrobe.FOOT._replace(end=(0.165, 0.13, 0.033))
    body = modelled(
        "Other", [*wardrobe.TRUNK, wardrobe.HEAD, *wardrobe.both(wardrobe.HAND, wardrobe.SHIN, foot)], 0.022
    )
    rest, navel = points(plain.body), np.array([(0, -0.1, 1.1)])
    api.pin_match(plain.body, body, neighbours.nearest(navel, rest)[0], neighbours.nearest(navel, points(body))[0])
    assert length(api.match_bodies(plain.body, body) - rest)[rest[:, 2] > 0.4].mean() < 0.02


@pytest.mark.parametrize("kind", ["Horse", "Cube", "Plane", "Suzanne"])
@pytest.mark.slow
def test_what_is_no_figure_is_refused_and_nothing_changes(plain, kind):
    ops = bpy.ops.mesh
    {
        "Horse": horse,
        "Cube": ops.primitive_cube_add,
        "Plane": ops.primitive_plane_add,
        "Suzanne": ops.primitive_monkey_add,
    }[kind]()
    before = snapshot()
    with pytest.raises(api.DigiFitError, match=f'"{kind}" cannot be matched'):
        api.fit_garment(plain["Vest"], plain.body, plain[kind])
    assert snapshot() == before


@pytest.mark.parametrize("seed", range(5))
def test_a_posed_skeleton_reaches_its_targets_without_turning_inside_out(seed):
    random = np.random.default_rng(seed)
    heads, parents = np.cumsum(random.normal(size=(6, 3)), axis=0), np.arange(-1, 5)
    targets = heads + 0.2 * random.normal(size=(6, 3))
    targets[2] = np.nan
    matrices = posing.bone_matrices(parents, heads, targets, np.eye(4))
    assert (np.linalg.det(matrices) > 0).all()
    assert (matrices[2] == matrices[1]).all()
    for bone, child in ((0, 1), (1, 3), (3, 4), (4, 5)):
        assert transform(matrices[bone], heads[[bone, child]]) == pytest.approx(targets[[bone, child]], abs=0.03)


@pytest.mark.parametrize("seed", range(5))
def test_local_maps_recover_a_similarity_and_neighbours_are_the_nearest(seed):
    random = np.random.default_rng(seed)
    before, turn = random.normal(size=(30, 3)), 1.7 * posing.rotations(random.normal(size=(3, 3)))
    maps = posing.local_maps(before, before @ turn.T + 5, np.arange(30).reshape(-1, 3), 1.7)
    assert maps == pytest.approx(np.tile(turn, (30, 1, 1)))
    among = random.normal(size=(200, 3))
    order = length(before[:, None] - among).argsort(1)
    assert (neighbours.nearest(before + 900, among + 900) == order[:, 0]).all()
    assert (neighbours.several(before, among, 4)[0] == order[:, :4]).all()

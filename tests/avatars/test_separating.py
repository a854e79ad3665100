"""Telling an avatar's pieces apart, and the body and garments that are made of them."""

import bpy
import made_up_avatars as made_up
import numpy as np
import pytest
from support import duplicate, keep_only, points, select, snapshot

from digifit_addon import api
from digifit_addon.blender import arrays, shape_keys, vertex_groups
from digifit_addon.blender.bvh import Bvh
from digifit_addon.geometry import stitching
from digifit_addon.geometry.mesh import join, length, twins, vertex_normals
from digifit_addon.ui import views
from digifit_addon.wardrobe.avatars.looks import Sampler


def sorted_by(pieces):
    found = {}
    for piece in pieces:
        found.setdefault(piece.garment or piece.kind, set()).add(piece.name)
    return found


def skin_of(body):
    bpy.context.view_layer.update()
    return join([(points(part), arrays.triangles(part.data)) for part in api.body_parts(body)])


def open_edges(body):
    places, triangles = skin_of(body)
    return len(stitching.open_edges(twins(places)[triangles]))


def looks(obj):
    """The colour and the least opacity of each triangle of its first material."""
    rows = arrays.get(obj.data.loop_triangles, "material_index", dtype=np.int32) == 0
    given = obj.data.materials[0], obj.data, arrays.triangle_corners(obj.data)[rows]
    return Sampler().colours(*given), Sampler().opacity(*given)[:, 0]


@pytest.mark.parametrize("names", ["none", "misleading"])
def test_a_vroid_avatar_is_sorted_without_its_names(avatar, names):
    scene = avatar("vroid", named=False)
    new = {0: "Tops CLOTH", 2: "Body SKIN", 4: "Hair", 6: "Eyes"} if names == "misleading" else {}
    for number, name in new.items():
        bpy.data.materials[f"Material {number}"].name = name
    wanted = {"SKIN": (0, 8), "FACE": (1,), "Hair": (7,), "Top": (2, 3), "Bottoms": (4, 5), "Shoes": (6,)}
    wanted = {kind: {new.get(n, f"Material {n}") for n in numbers} for kind, numbers in wanted.items()}
    assert sorted_by(api.avatar_pieces(scene["Rig"])) == wanted


def test_an_atlas_is_sorted_by_shape_and_colour(avatar):
    scene = avatar("ready_player_me", atlas=True)
    scene["Rig"].rotation_euler.z, scene["Rig"].scale = np.pi, (100, 100, 100)
    pieces = api.avatar_pieces(scene["Wolf3D_Avatar"])
    apart = {piece.garment or piece.kind: len(piece.faces) for piece in pieces}
    objects = avatar("ready_player_me")
    faces = {name: len(objects[f"Wolf3D_{name}"].data.polygons) for name in ("Eye", "Teeth", "Hair", "Headwear")}
    assert set(apart) == {"SKIN", "FACE", "Hair", "Headwear", "Top", "Bottoms", "Shoes"}
    assert [apart[name] for name in ("FACE", "Hair", "Headwear")] == [
        faces["Eye"] + faces["Teeth"],
        faces["Hair"],
        faces["Headwear"],
    ]
    assert apart["Bottoms"] == len(objects["Wolf3D_Outfit_Bottom"].data.polygons)  # though they are khaki
    in_top = [piece.kind for piece in api.avatar_pieces(objects["Rig"]) if piece.source.name == "Wolf3D_Outfit_Top"]
    assert in_top == ["SKIN", "CLOTHES"]


def corners(objects):
    """Every face corner's place, UV, normal, Heavier move and weight on the hips, in one order."""
    rows = []
    for obj in objects:
        mesh, vertices = obj.data, arrays.corner_vertices(obj.data)
        moves = shape_keys.deltas(obj).get("Heavier", 0 * arrays.positions(mesh))
        own = np.c_[arrays.positions(mesh), moves, arrays.group(obj, "Hips")][vertices]
        rows.append(np.c_[arrays.read(mesh, "UVMap"), own, arrays.get(mesh.corner_normals, "vector", 3)])
    rows = np.concatenate(rows)
    return rows[np.lexsort(rows[:, 4::-1].T)]


@pytest.mark.versions
def test_separating_keeps_everything_fills_the_skin_and_can_be_undone(avatar):
    scene = avatar("vroid")
    before, originals = snapshot(), scene.all("Body", "Face", "Hair")
    body, garments = api.separate(scene["Rig"])
    (filled,) = api.filled_skin(body)
    assert [api.category_of(garment) for garment in garments] == ["Shoes", "Bottoms", "Tops", "Hair"]
    assert api.worn(body) == garments
    assert all(obj.hide_render for obj in originals)
    copies, wanted = corners([*api.body_parts(body)[:2], *garments]), corners(originals)
    assert np.allclose(copies[:, :9], wanted[:, :9], atol=1e-6)
    assert np.quantile(length(copies[:, 9:] - wanted[:, 9:]), 0.999) < 0.02
    assert "Blink" not in shape_keys.deltas(garments[2])

    api.undress(body)
    away = length(Bvh(*skin_of(body)).nearest(scene.lost)[1] - scene.lost)
    assert away.mean() < 0.008
    colours, opacity = looks(filled)
    assert np.allclose(colours, looks(body)[0].mean(0), atol=0.06)
    assert opacity.min() == 1
    weights = vertex_groups.read(filled)
    assert np.allclose(weights.totals(), 1, atol=1e-3)
    assert np.bincount(weights.vertex).max() <= 4
    still = points(filled)
    for name in ("Arm.L", "Forearm.R", "Thigh.L", "Neck"):
        scene["Rig"].pose.bones[name].rotation_euler.x = 0.6
    for part in api.body_parts(body)[:2]:
        part.data.shape_keys.key_blocks["Heavier"].value = 1
    assert open_edges(body) == 0  # in a pose too
    moved = length(points(filled) - still)
    assert moved[(still[:, 0] > 0.42) & (still[:, 2] > 0.9)].min() > 0.03
    assert moved[(still[:, 0] < 0) & (still[:, 2] < 0.4)].max() < 0.002
    for bone in scene["Rig"].pose.bones:
        bone.rotation_euler.x = 0

    api.remove_filled_skin(body)
    assert (api.filled_skin(body), open_edges(body) > 50) == ([], True)
    assert set(api.restore_avatar(body)) == set(originals)
    for obj in originals:
        del obj["digifit_id"]
    assert snapshot() == before


def test_skin_that_was_made_transparent_shows_again(avatar):
    scene = avatar("vroid", masked=True, mouth=True)
    body, _ = api.separate(scene["Rig"])
    assert open_edges(body) > 3  # the mouth is not sewn up
    colours, opacity = looks(body)
    assert opacity.min() == 1
    assert np.abs(colours - np.median(colours, axis=0)).max() < 0.1
    api.remove_filled_skin(body)
    assert body.data.materials[0].name == "Masked"
    assert looks(body)[1].min() == 0
    assert not [block for block in (*bpy.data.materials, *bpy.data.images) if "Filled" in block.name]


def test_the_authors_layering_is_kept(empty):
    """Trousers over a tucked shirt, a slim vest over a sweater, and the shirt's bow over both."""
    body, eyes = made_up.mannequin("T-Shirt", "Trousers", "Sweater", detail=0.4)
    shirt, sweater, trousers = map(made_up.O, ("T-Shirt", "Sweater", "Trousers"))
    keep_only(sweater, lambda p: p.z > 1.1)
    vest = duplicate(sweater, "Vest")
    shape_keys.displace(vest, 0.006 * vertex_normals(arrays.positions(vest.data), arrays.triangles(vest.data)))
    keep_only(vest, lambda p: abs(p.x) < 0.14)
    bow = made_up.blob("Bow", (0, -0.135, 1.3), (0.04, 0.012, 0.02), "Chest")
    pieces = api.avatar_pieces([body, eyes, shirt, sweater, trousers, vest, bow])
    (on,) = (piece for piece in pieces if piece.source == bow)
    assert on.garment == next(piece.garment for piece in pieces if piece.source == vest)
    on.garment = "T-Shirt"
    _, garments = api.separate(made_up.O("Rig"), pieces, fill=False)
    order = [garment.data.materials[0].name + "+" * (garment.dimensions.x < 0.4) for garment in garments]
    assert order.index("T-Shirt") < min(order.index("Trousers"), order.index("Sweater"))
    assert order.index("Sweater") < order.index("Sweater+")
    outside = arrays.group(garments[0], "DigiFit Outside") > 0
    assert outside[length(points(garments[0]) - (0, -0.135, 1.3)) < 0.015].all()


def test_what_is_refused_or_cancelled_changes_nothing(avatar, tmp_path):
    scene = avatar("ready_player_me")
    bpy.ops.mesh.primitive_cube_add()
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "crate.glb"), use_selection=True)
    whole = (tmp_path / "crate.glb").read_bytes()
    files = {
        "short.vrm": whole[:-99],
        "text.vrm": b"<html>",
        "plain.vrm": whole,
        "bad.vrm": whole[:24] + b"\xff" + whole[25:],
    }
    for name, contents in {**files, "short.glb": whole[:-99]}.items():
        (tmp_path / name).write_bytes(contents)
    before = snapshot()
    causes = {"short.vrm": "cut short", "text.vrm": "not a VRM", "plain.vrm": "no VRM data", "bad.vrm": "damaged"}
    causes |= {"short.glb": "cannot be imported", "crate.glb": "no humanoid", "gone.fbx": "not exist", "a.stl": "not a"}
    for name, cause in causes.items():
        with pytest.raises(api.DigiFitError, match=f"{name}.*{cause}"):
            api.import_avatar(tmp_path / name)
    steps = api.separate_steps(scene["Rig"])
    assert [next(steps).verb for _ in range(2)] == ["Separating", "Filling In Skin"]
    steps.close()
    for obj in bpy.data.objects:
        obj.pop("digifit_id", None)
    assert snapshot() == before


def test_the_panel_shows_its_guess_and_takes_corrections(avatar):
    scene, ops = avatar("ready_player_me"), bpy.ops.digifit
    select(scene["Rig"])
    ops.find_pieces()
    guess = bpy.context.scene.digifit_avatar
    assert len(np.unique(views.current.surface.colours, axis=0)) == 7
    guess.rows["Wolf3D_Headwear"].kind, guess.fill = "FACE", False
    guess.rows["Wolf3D_Outfit_Footwear"].garment = guess.rows["Wolf3D_Outfit_Bottom"].garment = "Waders"
    assert len(np.unique(views.current.surface.colours, axis=0)) == 5
    select(top := scene["Wolf3D_Outfit_Top"])
    chosen = [abs(face.center.x) > 0.2 and face.center.z > 1.32 for face in top.data.polygons]
    for items in (top.data.vertices, top.data.edges):
        items.foreach_set("select", [False] * len(items))
    top.data.polygons.foreach_set("select", chosen)
    bpy.context.tool_settings.mesh_select_mode = False, False, True
    bpy.ops.object.mode_set(mode="EDIT")
    ops.split_piece()
    guess.rows[guess.row].garment = "Pads"
    ops.separate()
    body = bpy.context.scene.digifit.body
    assert {garment.name for garment in api.garments(body)} == {"Waders", "Top", "Pads", "Wolf3D_Hair.001"}
    assert len(scene["Pads"].data.polygons) == sum(chosen)
    assert not guess.rows
    assert top not in api.find_garments(body)
    ops.restore_avatar()
    assert not top.hide_render

"""Project, bake and the live preview, on a clean character."""

import bmesh
import bpy
import numpy as np
import pytest
from support import (
    OUTFIT,
    area,
    clip_values,
    duplicate,
    evaluated,
    faces,
    flat_colour,
    moves,
    new_object,
    points,
    render,
    snapshot,
)

from digifit_addon import api
from digifit_addon.blender import arrays, bvh, compat, images, stage, vertex_groups
from digifit_addon.blender.bvh import Bvh
from digifit_addon.engine.bake import projector
from digifit_addon.engine.skin import Skin
from digifit_addon.geometry import raster
from digifit_addon.geometry.mesh import length


def grid(name, size, height, cuts=40):
    mesh, edit = bpy.data.meshes.new(name), bmesh.new()
    bmesh.ops.create_grid(edit, x_segments=cuts, y_segments=cuts, size=size / 2)
    edit.to_mesh(mesh)
    edit.free()
    mesh.uv_layers.new(name="UVMap")
    arrays.write(mesh, "UVMap", arrays.positions(mesh)[arrays.corner_vertices(mesh), :2] / size + 0.5, "CORNER")
    obj = new_object(name, mesh)
    obj.location.z = height
    return obj


@pytest.fixture
def flat(empty):
    """A 40 cm sheet of skin under a 20 cm patch, 2 mm above it."""
    body, patch = grid("Body", 0.4, 0), grid("Patch", 0.2, 0.002)
    api.add_garment(body, patch)
    return body, patch, np.abs(arrays.positions(body.data)[:, :2]).max(1)


def test_projection_stores_the_bodys_uv_and_normal(flat):
    body, patch, _ = flat
    api.project(body)
    expected = arrays.positions(patch.data)[arrays.corner_vertices(patch.data), :2] / 0.4 + 0.5
    assert np.allclose(arrays.read(patch.data, "digifit_uv1"), expected, atol=1e-5)
    assert np.allclose(arrays.read(patch.data, "digifit_normal"), (0.5, 0.5, 1, 1))
    assert np.allclose(arrays.read(patch.digifit.projection.data, "height"), 0.002, atol=5e-5)
    assert (arrays.read(body.data, "digifit_uv1") == arrays.read(body.data, "UVMap")).all()
    assert patch.digifit.mask is None


@pytest.mark.versions
def test_classic_formulas_on_a_known_case(flat):
    body, patch, edge = flat
    api.configure(body, method="CLASSIC")
    api.bake(body)
    mask, normal = images.pixels(patch.digifit.mask), images.pixels(patch.digifit.normal_map)
    assert mask.shape[:2] == (1024, 1024)
    assert patch.digifit.mask.packed_file
    assert np.allclose(normal[..., :3], (0.5, 0.5, 1), atol=1 / 255)
    assert np.allclose(moves(body)[edge < 0.09], (0, 0, -0.01), atol=5e-5)
    assert not moves(body)[edge > 0.115].any()
    m = raster.sample(mask, arrays.positions(body.data)[:, :2] / 0.4 + 0.5)[:, 0]
    assert ((m > 0.05) & (m < 0.95)).any()
    assert np.allclose(moves(body)[:, 2], -0.01 * m, atol=1e-5)
    assert np.allclose(clip_values(body), m - 0.5, atol=1e-4)


def test_classic_takes_its_direction_from_the_normal_map(flat):
    body, patch, edge = flat
    api.configure(body, method="CLASSIC")
    api.bake(body)
    image = patch.digifit.normal_map
    image.pixels.foreach_set(np.tile(np.float32([0.8, 0.1, 0.5, 1]), 1024**2))
    image.update_tag()
    assert np.allclose(moves(body)[edge < 0.09], (-0.006, 0.008, 0), atol=1e-5)


def test_classic_shrinks_along_the_normals_of_a_curved_body(baked):
    api.configure(baked.body, method="CLASSIC")
    api.wear(baked.body, [baked["Sweater"]])
    rows = clip_values(baked.body) > 0.49
    along = (moves(baked.body) * arrays.get(baked.body.data.vertex_normals, "vector", 3)).sum(1)
    assert np.median(along[rows]) == pytest.approx(-0.01, abs=1e-4)
    assert np.percentile(along[rows], 98) < -0.009


def test_adaptive_settings_on_a_known_case(flat):
    body, patch, edge = flat
    lining = grid("Lining", 0.38, 0.02, 38)
    api.add_garment(body, lining)
    api.configure(body, gap=0.001, slope=0.5)
    api.bake(body)
    api.wear(body, [lining, patch])
    place, depth = arrays.positions(lining.data), -moves(lining)[:, 2]
    assert np.allclose(depth[np.abs(place).max(1) < 0.09], 0.99 * (0.02 - 0.001), atol=5e-4)
    assert not depth[np.abs(place).max(1) > 0.185].any()
    beyond = np.abs(place - (0.12, 0, 0)).max(1).argmin()
    api.configure(body, slope=1.0)
    api.bake(body)
    assert 0.002 < depth[beyond] + moves(lining)[beyond, 2] < 0.012
    api.wear(body, [patch])
    before = clip_values(body)
    api.configure(body, margin=0.03)
    assert np.allclose(clip_values(body), before - 0.02, atol=1e-6)
    assert (before[edge > 0.1] < 0).all()


@pytest.mark.long
@pytest.mark.parametrize("order", [OUTFIT, OUTFIT[::-1], ("Sweater", "T-Shirt", "Trousers", "Skirt")])
@pytest.mark.slow
def test_any_order_is_clean(baked, order):
    api.wear(baked.body, baked.all(*order), shrink=False, clip=False)
    assert api.check(baked.body).wrong > 20_000
    api.wear(baked.body, baked.all(*order))
    assert api.worn(baked.body) == baked.all(*order)
    assert api.check(baked.body).wrong < 500


def test_follows_poses_and_shape_keys(baked):
    rest = points(baked.body)
    bpy.context.scene.frame_set(10)
    baked.morph(1)
    assert length(points(baked.body) - rest).max() > 0.1
    assert api.check(baked.body).wrong < 1000


@pytest.mark.long
@pytest.mark.slow
def test_skirts_leave_room_for_a_stride(plain, monkeypatch):
    def stride():
        bpy.context.scene.frame_set(10)
        return api.check(plain.body).poke

    skirt = plain["Skirt"]
    for group in skirt.vertex_groups:
        if group.name.startswith("Thigh"):
            weights = vertex_groups.read(skirt).dense()[:, group.index]
            arrays.add_group(skirt, group.name, weights * 0.6)
            arrays.add_group(skirt, "Hips", vertex_groups.read(skirt).dense()[:, 0] + weights * 0.4)
    plain.dress("Trousers", "Skirt")
    with_room = stride()
    monkeypatch.setattr("digifit_addon.engine.motion.SWING", 0.0)
    api.bake(plain.body, force=True)
    assert with_room < 0.5 * stride()


def test_switches_and_undressing(baked):
    whole, rest = len(baked.body.data.polygons), arrays.positions(baked.body.data)
    assert faces(baked.body) < 0.6 * whole
    api.wear(baked.body, baked.all(*OUTFIT), clip=False)
    assert faces(baked.body) == whole
    assert (clip_values(baked.body) < 0).all()
    assert moves(baked["Sweater"]).any()
    api.wear(baked.body, baked.all(*OUTFIT), shrink=False)
    assert not moves(baked["Sweater"]).any()
    assert faces(baked.body) < whole
    api.wear(baked.body, [])
    assert np.allclose(points(baked.body), rest, atol=1e-6)
    assert all(garment.hide_render and garment.hide_viewport for garment in api.garments(baked.body))


def test_changing_outfit_casts_no_ray_and_touches_no_shader_or_image(baked, monkeypatch):
    monkeypatch.setattr(stage.Surface, "_ask", None)
    monkeypatch.setattr(bvh, "BVHTree", None)
    before, updated = area(baked.body), set()

    def note(_scene, depsgraph):
        updated.update(type(update.id).__name__ for update in depsgraph.updates)

    bpy.app.handlers.depsgraph_update_post.append(note)
    try:
        api.wear(baked.body, baked.all("Vest", "Sweater"))
        assert area(baked.body) > before
    finally:
        bpy.app.handlers.depsgraph_update_post.remove(note)
    assert "Object" in updated
    assert not updated & {"Material", "ShaderNodeTree", "Image"}


def test_playback_evaluates_neither_the_fit_nor_unworn_garments(baked):
    bpy.context.scene.frame_set(2)
    updated = set()
    bpy.app.handlers.frame_change_post.append(lambda _, graph: updated.update(u.id.name for u in graph.updates))
    bpy.context.scene.frame_set(3)
    bpy.app.handlers.frame_change_post.pop()
    assert "Sweater" in updated
    assert not [name for name in updated if "Projection" in name]
    assert "Skirt" not in {block.name for block in bpy.context.evaluated_depsgraph_get().ids}


def test_maps_load_as_floats(baked):
    """Two layers that sample a fresh 8-bit image at once can read it half converted."""
    assert baked["Vest"].digifit.mask.is_float
    assert baked["Vest"].digifit.normal_map.is_float


def test_a_hat_moves_nothing_below_the_neck_in_a_large_outfit(baked):
    names = [*OUTFIT, "T-Shirt", "Skirt"]
    outfit = baked.all(*names) + [duplicate(baked[names[n % 6]], f"Copy {n}") for n in range(11)]
    assert api.bake(baked.body).baked == []
    api.wear(baked.body, outfit)
    before = [moves(obj) for obj in (baked.body, *outfit)]
    assert len(outfit) > 16
    assert all(move.any() for move in before[:12])
    api.wear(baked.body, [*outfit, baked["Hat"]])
    for obj, was in zip((baked.body, *outfit), before, strict=True):
        below = arrays.positions(obj.data)[:, 2] < 1.5
        assert (moves(obj)[below] == was[below]).all()
    assert (clip_values(baked.body)[arrays.positions(baked.body.data)[:, 2] > 1.735] > 0).any()


def test_eevee_and_cycles_clip_the_same_pixels(baked):
    flat_colour(baked.body, (1, 0, 0))
    api.wear(baked.body, baked.all("T-Shirt", "Skirt"))
    seen = {engine: render([baked.body], engine)[..., 3] > 0.5 for engine in ("CYCLES", compat.EEVEE)}
    assert (seen["CYCLES"] != seen[compat.EEVEE]).sum() < 0.01 * seen["CYCLES"].sum()
    # Faces on the clip line are still there, so this is the shader's work.
    evaluated(baked.body)
    for node in baked.body.data.materials[0].node_tree.nodes:
        node.mute = node.type == "GROUP"
    assert (render([baked.body])[..., 3] > 0.5).sum() > 1.02 * seen["CYCLES"].sum()


def test_bake_redoes_only_what_changed(baked):
    assert api.bake(baked.body).baked == []
    baked["Boots"].location.z += 0.002
    assert api.status(baked.body).states["Boots"] == "STALE"
    assert api.bake(baked.body).baked == ["Boots"]
    baked["Rig"].location, baked["Rig"].rotation_euler = (3, 4, 5), (0.3, 0.2, 1)
    bpy.context.scene.frame_set(10)
    assert set(api.status(baked.body).states.values()) == {"BAKED"}
    api.configure(baked.body, resolution=256)
    assert set(api.status(baked.body).states.values()) == {"STALE"}


def test_new_garments_take_a_sensible_place(plain):
    for name in ("Hat", "Sweater", "Trousers", "T-Shirt"):
        api.add_garment(plain.body, plain[name])
    hair = plain.hair()
    api.add_garment(plain.body, hair, covers=False)
    assert api.garments(plain.body) == [*plain.all("Trousers", "T-Shirt", "Sweater"), hair, plain["Hat"]]


def test_remove_leaves_everything_as_it_was(plain):
    plain["Vest"].hide_render = True
    before = snapshot()
    plain.dress("Sweater", "Vest")
    api.keyframe_outfit(plain.body)
    assert snapshot() != before
    api.remove(plain.body)
    assert snapshot() == before


@pytest.mark.parametrize("steps", range(1, 5))
@pytest.mark.slow
def test_cancelling_changes_nothing(baked, steps):
    baked["Boots"].location.z = baked["Vest"].location.z = 0.002
    before, shown = snapshot(), points(baked.body)
    work = api.bake_steps(baked.body)
    for _ in range(steps):
        next(work)
    work.close()
    assert snapshot() == before
    assert (points(baked.body) == shown).all()


@pytest.mark.parametrize(
    "target", ["engine.bake.visibility.Visibility.hidden", "geometry.png.encode", "blender.images.pack"]
)
@pytest.mark.slow
def test_an_error_leaves_the_previous_bake_working(baked, monkeypatch, target):
    def fail(*_, **__):
        raise MemoryError

    baked["Vest"].location.z = 0.002
    before, shown = snapshot(), points(baked.body)
    monkeypatch.setattr(f"digifit_addon.{target}", fail)
    with pytest.raises(MemoryError):
        api.bake(baked.body)
    assert snapshot() == before
    assert (points(baked.body) == shown).all()


def test_projection_settles_on_the_normal(plain):
    body = plain.body.data
    skin = Skin.of(
        arrays.positions(body).astype(float), arrays.triangles(body), np.zeros((len(body.loop_triangles), 3, 2))
    )
    cloth = arrays.positions(plain["Sweater"].data).astype(float)
    found = projector.Projector(skin, Bvh).project(cloth, np.zeros_like(cloth))
    rebuilt = skin.at(skin.points, found.triangle, found.weights)
    rebuilt += skin.normal(found.triangle, found.weights) * found.height[:, None]
    assert np.percentile(length(rebuilt - cloth), 90) < 0.001


def test_saved_outfits(baked):
    api.save_outfit(baked.body, "Autumn")
    api.wear(baked.body, baked.all("Vest", "Sweater"))
    baked["Vest"].name = "Waistcoat"
    api.wear_outfit(baked.body, "Autumn")
    assert api.worn(baked.body) == baked.all(*OUTFIT[:3], "Waistcoat")
    api.delete_outfit(baked.body, "Autumn")
    with pytest.raises(api.DigiFitError, match="no saved outfit"):
        api.wear_outfit(baked.body, "Autumn")


def test_undressing_before_the_first_evaluation(baked):
    """Drivers that wrote to vertices raced then, and some garments stayed on."""
    assert not baked.body.digifit.outfit.digifit_outfit.switches.data.animation_data
    api.wear(baked.body, [])
    assert faces(baked.body) == len(baked.body.data.polygons)


def test_cloth_in_the_open_is_not_pressed_under_the_skin(empty):
    body, collar, top = grid("Body", 0.4, 0), grid("Collar", 0.3, 0.003), grid("Top", 0.2, -0.003)
    api.add_garments(body, [collar, top])
    api.bake(body)
    api.wear(body, [collar, top])
    inside, level = 0.1 - np.abs(arrays.positions(collar.data)[:, :2]).max(1), 0.003 + moves(collar)[:, 2]
    assert (level[inside > 0.01] < -0.003).all()
    assert level[(inside < -0.006) & (inside > -0.025)].min() > -1e-4


@pytest.mark.parametrize(("gutter", "size"), [(0.05, 256), (0.001, 1024)])
def test_a_drape_map_is_smaller_only_where_islands_stay_apart(empty, gutter, size):
    body, patch = grid("Body", 0.4, 0), grid("Patch", 0.2, 0.002)
    uv = arrays.read(body.data, "UVMap").reshape(-1, 4, 2)
    right = uv[..., 0].mean(1, keepdims=True) > 0.5
    uv[..., 0] = (uv[..., 0] + np.where(right, -0.5, 0.5)) * 0.9 + ~right * gutter + 0.02  # the halves change places
    arrays.write(body.data, "UVMap", uv.reshape(-1, 2), "CORNER")
    api.add_garment(body, patch)
    api.bake(body)
    assert patch.digifit.drape_map.size[0] == size
    assert patch.digifit.mask.size[0] == patch.digifit.normal_map.size[0] == 1024

"""Meshes as artists bring them. Each must fit about as well as the clean one."""

import bmesh
import bpy
import numpy as np
import pytest
from mathutils import Matrix
from small import baked_file, fine_file, plain_file  # noqa: F401
from support import (
    Scene,
    area,
    clip_values,
    duplicate,
    editing,
    evaluated,
    keep_only,
    moves,
    muted,
    points,
    select,
    snapshot,
)

from digifit_addon import api
from digifit_addon.blender import arrays, shape_keys
from digifit_addon.geometry.mesh import length, twins

PAIR = ("Sweater", "Vest")


def hidden_share(scene):
    parts = api.body_parts(scene.body)
    shown = area(*parts)
    api.wear(scene.body, api.worn(scene.body), clip=False)
    whole = area(*parts)
    api.wear(scene.body, api.worn(scene.body))
    return 1 - shown / whole


@pytest.fixture(scope="module")
def clean_share(baked_file):  # noqa: F811
    scene = Scene(baked_file)
    api.wear(scene.body, scene.all(*PAIR))
    return hidden_share(scene)


@pytest.fixture
def same(clean_share):
    def check(scene, dress=True):
        if dress:
            scene.dress(*PAIR, resolution=256)
        assert api.check(scene.body).wrong < 600
        assert hidden_share(scene) == pytest.approx(clean_share, abs=0.06)  # coarse faces go only if wholly hidden

    return check


def set_uv(obj, change):
    mesh = obj.data
    arrays.write(
        mesh,
        "UVMap",
        change(arrays.read(mesh, "UVMap"), arrays.positions(mesh)[arrays.corner_vertices(mesh)]),
        "CORNER",
    )


LAYOUTS = {
    "mirrored": lambda _, p: np.c_[np.abs(p[:, 0]), p[:, 2] / 2],
    "stacked": lambda uv, _: uv * 2 % 1,
    "udim": lambda uv, _: uv * (3, 1),
    "negative": lambda uv, _: uv - 1,
    "missing": None,
}


@pytest.mark.long
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.slow
def test_body_uv_layouts(plain, same, layout):
    if LAYOUTS[layout]:
        set_uv(plain.body, LAYOUTS[layout])
        own = arrays.read(plain.body.data, "UVMap")
    else:
        plain.body.data.uv_layers.remove(plain.body.data.uv_layers[0])
    same(plain)
    keep_only(plain["Boots"], lambda centre: centre.x > 0)
    plain.dress("Boots", resolution=128)
    side = arrays.positions(plain.body.data)[clip_values(plain.body) > 0, 0]
    assert len(side) > 50
    assert (side > 0).all()
    if LAYOUTS[layout]:
        assert (arrays.read(plain.body.data, "UVMap") == own).all()


def test_body_uvs_repacked_after_the_bake(baked):
    before = points(baked.body)
    set_uv(baked.body, lambda uv, _: uv[:, ::-1] / 2)
    assert (points(baked.body) == before).all()
    assert api.bake(baked.body).baked == []


@pytest.mark.slow
def test_a_lost_atlas_is_never_remade_silently(baked):
    baked.body.data.uv_layers.remove(baked.body.data.uv_layers["digifit_uv1"])
    with pytest.raises(api.DigiFitError, match=r"Body.*Rebuild Atlas"):
        api.bake(baked.body)
    assert "ATLAS" in [warning.kind for warning in api.status(baked.body).warnings]
    assert len(api.rebuild_atlas(baked.body).baked) == 7
    assert api.check(baked.body).wrong < 500


def test_meshes_as_importers_leave_them(plain, same):
    to_own = Matrix.Rotation(-np.pi / 2, 4, "X") @ Matrix.Scale(100, 4)
    plain["Rig"].data.transform(to_own)
    plain["Rig"].matrix_basis = to_own.inverted()
    for obj in (plain.body, *plain.all(*PAIR)):
        obj.data.transform(to_own, shape_keys=True)
        smooth = dict(
            zip(map(bytes, arrays.positions(obj.data)), arrays.get(obj.data.vertex_normals, "vector", 3), strict=True)
        )
        with editing(obj) as mesh:
            bmesh.ops.triangulate(mesh, faces=mesh.faces)
            bmesh.ops.split_edges(mesh, edges=[e for i, e in enumerate(mesh.edges) if i % 3 == 0])
        obj.data.normals_split_custom_set_from_vertices(
            [smooth[bytes(p)] + (0.2, 0, 0) for p in arrays.positions(obj.data)]
        )

    def head_normals():
        mesh = evaluated(plain.body).data
        on_head = points(plain.body)[arrays.corner_vertices(mesh), 2] > 1.6
        return arrays.get(mesh.corner_normals, "vector", 3)[on_head]

    before = head_normals()
    same(plain)
    assert np.allclose(head_normals(), before, atol=1e-3)
    moved = moves(plain["Sweater"])
    assert moved.any()
    assert np.allclose(moved, moved[twins(arrays.positions(plain["Sweater"].data) / 100)], atol=1e-6)


def unapplied(scene, scale):
    for obj in (scene.body, *scene.all(*PAIR)):
        obj.data.transform(Matrix.Diagonal((*scale, 1)).inverted(), shape_keys=True)
        if np.prod(scale) < 0:
            obj.data.flip_normals()
        obj.scale, scale = scale, scale[1:] + scale[:1]


def centimetres(scene, declared):
    bpy.context.scene.unit_settings.scale_length = 0.01 if declared else 1
    scene["Rig"].scale = (100,) * 3


def flipped(scene, every):
    for obj in scene.all(*PAIR):
        with editing(obj) as mesh:
            bmesh.ops.reverse_faces(mesh, faces=list(mesh.faces)[::every])


def messy(scene):
    for obj in scene.all(*PAIR):
        with editing(obj) as mesh:
            bmesh.ops.dissolve_limit(mesh, angle_limit=0.04, verts=mesh.verts, edges=mesh.edges)
            mesh.verts.new((0.1, 0.1, 1.2))
            mesh.faces.new([mesh.verts.new((0, -0.12, 1.2)) for _ in range(3)])
            bmesh.ops.create_cube(mesh, size=0.01, matrix=Matrix.Translation((0, -0.15, 1.25)))


def thick(scene):
    for obj in scene.all(*PAIR):
        obj.modifiers.new("Solidify", "SOLIDIFY").thickness = 0.003
        obj.shape_key_clear()
        select(obj)
        bpy.ops.object.modifier_apply(modifier="Solidify")


def modified(scene, names, kind, **settings):
    for obj in scene.all(*names):
        modifier = obj.modifiers.new(kind, kind)
        for key, value in settings.items():
            setattr(modifier, key, value)


def helpers(scene):
    """A loose shell round the body that a Mask modifier hides, as MPFB's base mesh has."""
    count = len(scene.body.data.vertices)
    with editing(scene.body) as mesh:
        bmesh.ops.create_icosphere(mesh, subdivisions=3, radius=0.15, matrix=Matrix.Translation((0, 0, 1.2)))
    scene.body.vertex_groups.new(name="body").add(range(count), 1, "REPLACE")
    modified(scene, ["Body"], "MASK", vertex_group="body")


CHANGES = {
    "non-uniform scale": lambda s: unapplied(s, (2, 0.5, 3)),
    "negative scale": lambda s: unapplied(s, (-1, 1, 2)),
    "centimetres": lambda s: centimetres(s, True),
    "centimetres, undeclared": lambda s: centimetres(s, False),
    "far from the origin": lambda s: setattr(s["Rig"], "location", (10, -7, 3)),
    "flipped normals": lambda s: flipped(s, 1),
    "mixed normals": lambda s: flipped(s, 2),
    "inside-out body": lambda s: s.body.data.flip_normals(),
    "n-gons and loose bits": messy,
    "thickness": thick,
    "solidify outwards": lambda s: modified(s, PAIR, "SOLIDIFY", thickness=0.008, offset=1),
    "subdivision": lambda s: modified(s, ["Body", *PAIR], "SUBSURF", levels=1, render_levels=1),
    "subdivision for renders only": lambda s: modified(s, ["Body", *PAIR], "SUBSURF", levels=0, render_levels=2),
    "shape keys on": lambda s: s.morph(1),
    "masked helpers": helpers,
}


@pytest.mark.long
@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.slow
def test_fits_the_same(plain, same, change):
    CHANGES[change](plain)
    same(plain)


@pytest.mark.slow
def test_the_bake_uses_the_current_mix(plain):
    shape_keys.add(plain.body, "Broad", arrays.positions(plain.body.data) * (0, 0.25, 0)).value = 1
    plain.dress("T-Shirt", resolution=256)
    assert api.check(plain.body).wrong < 600
    assert length(moves(plain.body)).max() > 0.02


def test_mirror_modifiers(plain, same):
    for obj in (plain.body, *plain.all(*PAIR)):
        with editing(obj) as mesh:
            everything = [*mesh.verts, *mesh.edges, *mesh.faces]
            bmesh.ops.bisect_plane(mesh, geom=everything, plane_no=(1, 0, 0), dist=1e-6, clear_inner=True)
        obj.modifiers.new("Mirror", "MIRROR")
        obj.modifiers.move(1, 0)
    same(plain)
    assert not api.status(plain.body).warnings
    for obj in (plain.body, *plain.all(*PAIR)):
        api.apply_mirror(obj)
    assert [key.name for key in shape_keys.blocks(plain.body)] == ["Basis", "Heavier"]
    same(plain)
    assert not api.status(plain.body).warnings
    before = points(plain["Vest"])
    plain.morph(1)
    assert length(points(plain["Vest"]) - before).max() > 0.01
    api.remove(plain.body)
    assert not [mesh for mesh in bpy.data.meshes if not mesh.users]


@pytest.mark.long
@pytest.mark.slow
def test_a_body_of_two_objects(plain, same):
    top = duplicate(plain.body, "Top")
    keep_only(top, lambda centre: centre.z > 1.25)
    keep_only(plain.body, lambda centre: centre.z <= 1.25)
    api.add_body_parts(plain.body, [top])
    same(plain)
    assert all((clip_values(part) > 0).sum() > 100 for part in (plain.body, top))
    rest = np.concatenate([arrays.positions(part.data) for part in (plain.body, top)])
    moved = np.concatenate([moves(part) for part in (plain.body, top)])
    assert np.allclose(moved, moved[twins(rest)], atol=1e-6)
    api.remove_body_part(plain.body, top)
    assert top.modifiers.keys() == ["Armature"]
    assert len(api.bake(plain.body).baked) == 2


def test_baking_while_posed_editing_hidden_and_excluded(plain, same):
    shelf = bpy.data.collections.new("Shelf")
    bpy.context.scene.collection.children.link(shelf)
    plain["Vest"].users_collection[0].objects.unlink(plain["Vest"])
    shelf.objects.link(plain["Vest"])
    excluded = bpy.context.view_layer.layer_collection.children["Shelf"]
    excluded.exclude = plain["Sweater"].hide_viewport = True
    bpy.context.scene.frame_set(10)
    select(plain.body, plain["Hat"])
    posed = points(plain["Boots"])
    bpy.ops.object.mode_set(mode="EDIT")
    api.add_garments(plain.body, plain.all(*PAIR))
    api.bake(plain.body)
    assert plain.body.mode == "EDIT"
    bpy.ops.object.mode_set(mode="OBJECT")
    assert set(bpy.context.selected_objects) == {plain.body, plain["Hat"]}
    assert excluded.exclude
    assert plain["Sweater"].hide_viewport
    assert (points(plain["Boots"]) == posed).all()
    api.wear(plain.body, plain.all(*PAIR))
    assert [(w.kind, w.name) for w in api.status(plain.body).warnings] == [("EXCLUDED", "Vest")]
    excluded.exclude = False
    bpy.context.scene.frame_set(1)
    same(plain, dress=False)


@pytest.mark.parametrize("tie", ["bone", "constraint"])
def test_a_hat_tied_to_a_bone_and_baked_in_a_pose(fine_file, quick_checks, tie):  # noqa: F811
    plain = Scene(fine_file)
    hat, rig = plain["Hat"], plain["Rig"]
    hat.modifiers.clear()
    bone = rig.data.bones["Head"]
    if tie == "bone":
        hat.parent_type, hat.parent_bone = "BONE", "Head"
        hat.matrix_parent_inverse = (bone.matrix_local @ Matrix.Translation((0, bone.length, 0))).inverted()
    else:
        child = hat.constraints.new("CHILD_OF")
        child.target, child.subtarget, child.inverse_matrix = rig, "Head", bone.matrix_local.inverted()
        child.set_inverse_pending = False
    bpy.context.scene.frame_set(10)
    plain.dress("Hat", resolution=256)
    assert not api.status(plain.body).warnings
    hidden = arrays.positions(plain.body.data)[clip_values(plain.body) > 0]
    assert len(hidden) > 10
    assert abs(hidden[:, 1].mean()) < 0.01
    assert api.check(plain.body).wrong < 300


def test_cloth_is_baked_at_rest_and_shrunk_after_it(plain, same):
    plain["Sweater"].modifiers.new("Cloth", "CLOTH")
    same(plain)
    assert plain["Sweater"].modifiers.keys() == ["Armature", "Cloth", "DigiFit Shrink", "DigiFit Cull"]


@pytest.mark.parametrize("late", [False, True])
@pytest.mark.parametrize("kind", ["SHRINKWRAP", "SURFACE_DEFORM"])
def test_garments_aimed_at_the_body_keep_their_shape(fine_file, kind, late):  # noqa: F811
    plain = Scene(fine_file)  # Surface Deform cannot bind to the coarse one
    shirt = plain["T-Shirt"]
    shirt.modifiers.clear()
    shirt.shape_key_clear()
    with editing(plain.body) as mesh:
        bmesh.ops.triangulate(mesh, faces=mesh.faces)

    def aim():
        modifier = shirt.modifiers.new("Aim", kind)
        modifier.target = plain.body
        bpy.context.view_layer.update()
        if kind == "SHRINKWRAP":
            modifier.offset, modifier.wrap_mode = 0.004, "ABOVE_SURFACE"
        else:
            select(shirt)
            bpy.ops.object.surfacedeform_bind(modifier="Aim")

    def shape():
        bpy.context.scene.frame_set(10)
        found = points(shirt)
        bpy.context.scene.frame_set(1)
        return found

    aim()
    before, expected = snapshot(), shape()
    assert length(expected - arrays.positions(shirt.data)).max() > 0.002
    if late:
        shirt.modifiers.clear()
    plain.dress("T-Shirt", resolution=256)
    if late:
        aim()
    assert (clip_values(plain.body) > 0).any()
    assert np.allclose(shape(), expected, atol=1e-5)
    api.remove(plain.body)
    assert snapshot() == before


def test_things_parented_to_a_hidden_vertex_stay_put(plain):
    badge = duplicate(plain["Hat"], "Badge")
    badge.parent, badge.parent_type = plain.body, "VERTEX"
    badge.parent_vertices[0] = int(length(arrays.positions(plain.body.data) - (0, -0.1, 1.2)).argmin())
    before = points(badge)
    plain.dress("Sweater", resolution=256)
    assert np.allclose(points(badge) - before, moves(plain.body)[badge.parent_vertices[0]], atol=1e-5)


def test_the_artists_uv_maps_and_colours_stay_active(plain):
    mesh = plain["Vest"].data
    mesh.uv_layers.active = mesh.uv_layers.new(name="Light")
    for name in ("Dirt", "Tint"):
        mesh.color_attributes.new(name, "BYTE_COLOR", "CORNER")
    mesh.attributes.active_color_name, mesh.attributes.default_color_name = "Tint", "Dirt"
    plain.dress(*PAIR, resolution=256)
    assert (mesh.uv_layers.keys(), mesh.uv_layers.active.name) == (["UVMap", "Light", "digifit_uv1"], "Light")
    assert mesh.uv_layers["UVMap"].active_render
    assert (mesh.attributes.active_color_name, mesh.attributes.default_color_name) == ("Tint", "Dirt")
    assert not plain["Sweater"].data.attributes.default_color_name


@pytest.mark.slow
def test_an_edited_mesh_is_left_alone_until_it_is_rebaked(baked):
    with editing(baked["Sweater"]) as mesh:
        bmesh.ops.subdivide_edges(mesh, edges=list(mesh.edges)[:20], cuts=1)
    with muted(baked["Sweater"], "Armature"):
        assert not moves(baked["Sweater"]).any()
    assert [name for name, state in api.status(baked.body).states.items() if state != "BAKED"] == ["Sweater"]
    assert api.bake(baked.body).baked == ["Sweater"]
    assert api.check(baked.body).wrong < 500

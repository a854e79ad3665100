"""Dents beyond a hem, and limbs that leave a closed shoe or glove."""

import bmesh
import bpy
import numpy as np
import pytest
from mathutils.bvhtree import BVHTree
from support import ASSETS, Scene, clip_values, moves, needs_assets, new_object, points

from digifit_addon import api
from digifit_addon.blender import arrays
from digifit_addon.geometry.mesh import length


@pytest.mark.parametrize("top", ["Sweater", "T-Shirt", "Vest"])
def test_a_skirt_keeps_its_shape_below_the_hem_over_it(baked, top):
    skirt = baked["Skirt"]
    api.wear(baked.body, [skirt, baked[top]])
    below = points(baked[top])[:, 2].min() - arrays.positions(skirt.data)[:, 2]
    far = length(moves(skirt))
    assert far[below < 0].max() > 0.002
    assert far[below > 0.1].max() < 0.001
    assert far[below > 0.04].max() < 0.025


def rod(name, radius, low, high, lean=0.0, open_ends=()):
    """An upright rod with round ends, whose foot is moved sideways by lean."""
    edit = bmesh.new()
    bmesh.ops.create_uvsphere(edit, u_segments=16, v_segments=13, radius=radius)
    for vertex in edit.verts:
        vertex.co.z += high - radius if vertex.co.z > 0 else low + radius
    for z in np.arange(low + 2 * radius, high - radius, 0.008):
        bmesh.ops.bisect_plane(edit, geom=[*edit.edges, *edit.faces], plane_co=(0, 0, z), plane_no=(0, 0, 1))
    ends = {"high": lambda z: z > high - radius, "low": lambda z: z < low + radius}
    bmesh.ops.delete(edit, geom=[v for v in edit.verts if any(ends[end](v.co.z) for end in open_ends)])
    for vertex in edit.verts:
        vertex.co.x += lean * max(1 - vertex.co.z / 0.1, 0)
    edit.to_mesh(mesh := bpy.data.meshes.new(name))
    return new_object(name, mesh)


def worn_on_a_finger(**glove):
    finger, glove = rod("Finger", 0.01, 0, 0.4), rod("Glove", 0.014, high=0.2, **glove)
    api.add_garment(finger, glove)
    api.configure(finger, resolution=256)
    api.bake(finger)
    return finger, arrays.positions(finger.data)[:, 2]


@pytest.mark.parametrize("glove", [{"low": 0.03}, {"low": -0.005, "lean": 0.035}], ids=["short", "beside"])
def test_a_tip_that_leaves_a_closed_glove_is_hidden_and_stays_within_the_body(empty, glove):
    finger, z = worn_on_a_finger(open_ends=["high"], **glove)
    assert (clip_values(finger)[z < 0.1] > 0).all()
    rest = arrays.positions(finger.data)
    tree = BVHTree.FromPolygons(rest.tolist(), arrays.triangles(finger.data).tolist())
    for point in rest + moves(finger):
        nearest, normal = tree.find_nearest(point)[:2]
        assert np.dot(point - np.array(nearest), normal) < 1e-4


@pytest.mark.parametrize(
    "glove", [{"low": 0.03, "open_ends": ["low", "high"]}, {"low": 0.1, "open_ends": ["high"]}], ids=["open", "lid"]
)
def test_a_tip_stays_that_leaves_by_an_opening_or_goes_far_past_a_lid(empty, glove):
    finger, z = worn_on_a_finger(**glove)
    assert (clip_values(finger)[z < 0.03] < 0).all()


@needs_assets
@pytest.mark.slow
def test_a_foot_that_rests_on_top_of_its_boot_is_hidden():
    scene = Scene(ASSETS / "wardrobe.blend")
    scene["Boots"].location.z -= 0.04
    scene.dress("Boots")
    _, y, z = arrays.positions(scene.body.data).T
    assert (clip_values(scene.body)[(z < 0.1) & (y < -0.1)] > 0).all()

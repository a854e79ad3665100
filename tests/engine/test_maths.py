"""Seeded properties of the array code."""

import struct
import zlib

import numpy as np
import pytest

from digifit_addon.demo import shapes
from digifit_addon.engine import motion
from digifit_addon.engine.bake.probes import Probes, links
from digifit_addon.engine.hair import conform
from digifit_addon.engine.hair import head as heads
from digifit_addon.engine.skin import Skin
from digifit_addon.geometry import atlas, mesh, png, raster
from digifit_addon.geometry.graph import SurfaceGraph
from digifit_addon.geometry.refine import refine


@pytest.fixture(params=range(5))
def rng(request):
    return np.random.default_rng(request.param)


def blob(rng, spacing=0.03):
    limbs = [shapes.Limb((0, 0, 0), tuple(rng.uniform(-0.2, 0.2, 3)), (0.09, 0.06)) for _ in range(3)]
    points, quads = shapes.surface(shapes.union(limbs), (-0.4,) * 3, (0.4,) * 3, spacing)
    return points, quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)


def sheet(count=41):
    x, y = np.indices((count, count)).reshape(2, -1)
    a = np.flatnonzero((x < count - 1) & (y < count - 1))
    return np.c_[x, y, 0 * x] / (count - 1), np.c_[a, a + count, a + count + 1, a, a + count + 1, a + 1].reshape(-1, 3)


def test_refining_keeps_area_corner_data_and_closedness(rng):
    points, triangles = blob(rng)
    longest = rng.uniform(0.01, 0.03)
    fine, faces, corners, parent = refine(points, triangles, points[triangles], longest)
    edges, index = mesh.edges_of(faces)
    assert mesh.length(fine[edges[:, 0]] - fine[edges[:, 1]]).max() <= longest
    assert (np.bincount(index.ravel()) % 2 == 0).all()
    assert np.allclose(corners, fine[faces])
    summed = mesh.sum_by(parent, mesh.area_vectors(fine, faces), len(triangles))
    assert np.allclose(summed, mesh.area_vectors(points, triangles))


def test_twins_survive_rounding_noise(rng):
    points = np.round(rng.uniform(-1, 1, (300, 3)), 3)
    noisy = np.r_[points, points + rng.uniform(-1e-6, 1e-6, points.shape)]
    assert (mesh.twins(noisy) == np.tile(np.arange(300), 2)).all()


def test_components_match_a_flood_fill(rng):
    pairs = rng.integers(0, 60, (45, 2))
    reach = np.eye(60, dtype=bool)
    reach[pairs[:, 0], pairs[:, 1]] = reach[pairs[:, 1], pairs[:, 0]] = True
    assert (mesh.components(60, pairs) == np.linalg.matrix_power(reach, 64).argmax(1)).all()


def test_spread_is_the_lowest_cone(rng):
    points, triangles = sheet()
    values, sources = np.full(len(points), np.inf), rng.choice(len(points), 4, replace=False)
    values[sources] = rng.uniform(0, 0.1, 4)
    distance = np.sqrt(heads.squared_distances(points, points[sources]))
    found = SurfaceGraph(points, triangles).spread(values, 0.6, 9.0)
    assert (found >= (values[sources] + 0.6 * distance).min(1) - 1e-4).all()
    assert (found <= (values[sources] + 0.6 * 1.09 * distance).min(1) + 1e-4).all()


def test_signed_distance_to_a_disc(rng):
    points, triangles = sheet()
    exact = rng.uniform(0.15, 0.3) - mesh.length(points - (0.5, 0.5, 0))
    found = SurfaceGraph(points, triangles).signed_distance(exact > 0, 0.1, 0.2)
    assert np.abs(found - exact.clip(-0.2, 0.1)).max() < 0.03
    assert ((found > 0) == (exact > 0)).all()


def test_erosion_reaches_its_radius_and_no_further(rng):
    points, triangles = sheet()
    values, low = np.ones(len(points)), rng.integers(len(points))
    values[low] = 0
    lowered, distance = SurfaceGraph(points, triangles).erode(values, 0.12) == 0, mesh.length(points - points[low])
    assert lowered[distance < 0.07].all()
    assert not lowered[distance > 0.1201].any()


def test_a_generated_atlas_carries_a_field_there_and_back(rng):
    points, triangles = blob(rng)
    uv = atlas.generate(points, triangles, np.arange(len(triangles)) // 2)
    assert atlas.faulty_share(points, triangles, uv) < 0.004
    texels = raster.Texels.of(uv, 512)
    colours = mesh.blend(texels.weights, points[triangles[texels.triangle]]) + 0.5
    image = texels.image(np.arange(len(colours)), raster.to_bytes(colours), (0, 0, 0)) / 255
    error = np.abs(raster.sample(image, uv.reshape(-1, 2)) - 0.5 - points[triangles.ravel()])
    assert np.percentile(error, 99.5) < 0.008  # seam corners included


def test_shared_outside_and_flat_uvs_are_faulty(rng):
    points, triangles = blob(rng)
    uv = atlas.generate(points, triangles, np.arange(len(triangles)) // 2)
    for bad in (uv % 0.5, uv + 1, uv * 0, uv * 0.01, uv * np.nan):
        assert atlas.faulty_share(points, triangles, bad) > 0.1


def test_skin_faces_outwards_with_an_orthonormal_frame(rng):
    points, triangles = blob(rng)
    uv = rng.uniform(size=(len(triangles), 3, 2))
    right, flipped = Skin.of(points, triangles, uv), Skin.of(points, triangles[:, ::-1], uv)
    assert np.allclose(right.normals, flipped.normals)
    triangle, weights = right.corners()
    assert np.allclose(right.at(right.points, triangle, weights), right.points)
    frames = right.frame(triangle, right.normals)
    assert np.allclose(frames @ frames.transpose(0, 2, 1), np.eye(3), atol=1e-6)


def test_probes_are_distinct_and_their_shares_move_them_by_one(rng):
    points, triangles = blob(rng, 0.06)
    probes = Probes.of(points, triangles)
    places = mesh.blend(probes.weights, points[probes.corners])
    assert len(np.unique(places.round(7), axis=0)) == len(places) > len(triangles)
    vertex, probe, share = links(probes.corners, probes.weights)
    weight = (probes.weights[probe] * (probes.corners[probe] == vertex[:, None])).sum(1)
    assert np.allclose(np.bincount(probe, share * weight), 1)


@pytest.mark.parametrize("wide", [False, True])
def test_png_holds_exactly_the_pixels(rng, wide):
    pixels = rng.integers(0, 256, (7, 5, 3), dtype=np.uint8)
    data = png.encode(pixels, wide)
    size = struct.unpack(">I", data[33:37])[0]
    rows = np.frombuffer(zlib.decompress(data[41 : 41 + size]), np.uint8).reshape(7, -1)[:, 1:]
    assert (rows.cumsum(0, dtype=np.uint8)[::-1] == np.repeat(pixels.reshape(7, -1), 1 + wide, axis=1)).all()


def test_drift_is_the_lag_in_weights_times_the_lever(rng):
    share, points = rng.uniform(size=20), rng.uniform(-1, 1, (20, 3))
    parents = np.array([-1, 0, 1])
    own = motion.subtree_weights(np.c_[1 - share, 0 * share, share] * 3, parents)
    skin = motion.subtree_weights(np.tile([0.0, 0, 1], (20, 1)), parents)
    joints = np.zeros((3, 3))
    assert np.allclose(motion.drift(points, own, skin, joints), motion.SWING * (1 - share) * mesh.length(points))
    assert not motion.drift(points, own * 0, skin, joints).any()


def test_fits_recover_their_maps(rng):
    points, matrix = rng.normal(size=(30, 3)), np.eye(4)
    turn = np.linalg.qr(rng.normal(size=(3, 3)))[0]
    matrix[:3] = np.c_[turn * np.linalg.det(turn) * rng.uniform(0.1, 9), rng.normal(size=3)]
    for fit in (heads.fit_affine, heads.fit_similarity):
        assert np.allclose(fit(points, mesh.transform(matrix, points)), matrix)


def test_conform_weights_sum_to_one_and_its_affine_part_is_exact(rng):
    skin = mesh.spiral(900) * 0.08
    hair = mesh.spiral(300, -0.5) * rng.uniform(0.082, 0.3, (300, 1))
    bound = conform.bind(hair, skin, heads.Head(np.zeros(3), 0.08, np.eye(3), skin[:1]))
    assert np.allclose(np.bincount(bound.rows, bound.weights), 1, atol=1e-5)
    matrix, controls = rng.normal(size=(3, 4)), skin[bound.controls]
    assert np.allclose(mesh.transform(matrix, controls).T @ conform.affine_weights(controls, bound.skull), matrix)

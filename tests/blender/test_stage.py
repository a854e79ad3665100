"""Bulk questions about surfaces, whose objects are used again."""

import bpy
import numpy as np
from conformance import first_hits

from digifit_addon.blender.stage import open_stage
from digifit_addon.geometry.mesh import length, unit


def test_a_surface_answers_for_itself_whatever_was_asked_before(empty):
    random = np.random.default_rng(7)
    with open_stage() as stage:
        with stage.target(np.eye(3), np.array([[0, 1, 2]])) as outer:
            counts = set()
            for size in (40, 5, 90, 5):
                points, triangles = random.normal(size=(3 * size, 3)), np.arange(3 * size).reshape(-1, 3)
                origins, ways = random.normal(size=(2 * size, 3)), unit(random.normal(size=(2 * size, 3)))
                with stage.target(points, triangles, 2 * points) as inner:
                    expected = first_hits(origins, ways, points, triangles)
                    assert np.allclose(inner.cast(origins, ways, 100), expected, atol=1e-4)
                    hit = np.isfinite(expected)
                    places = origins[hit] + ways[hit] * expected[hit, None]
                    assert np.allclose(inner.probe(origins, ways, 100)[1][hit], 2 * places, atol=1e-3)
                    assert (inner.nearest_vertex(origins) == length(origins[:, None] - points).argmin(1)).all()
                    assert not len(inner.cast(origins[:0], ways[:0], 1))
                assert np.allclose(outer.distance(np.zeros((1, 3))), 3**-0.5)
                counts.add(len(bpy.data.objects))
            assert len(counts) == 1
        assert not bpy.data.objects
        assert not bpy.data.meshes

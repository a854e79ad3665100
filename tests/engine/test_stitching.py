import numpy as np
import pytest

from digifit_addon.geometry import isosurface, stitching
from digifit_addon.geometry.mesh import area_vectors, dot, join, length, unit


def ball(spacing):
    points, quads = isosurface.surface(lambda p: length(p) - 1, (-1.5,) * 3, (1.5,) * 3, spacing)
    return unit(points), quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)


@pytest.mark.parametrize("seed", range(6))
def test_two_ragged_parts_of_a_ball_make_a_closed_one(seed):
    random = np.random.default_rng(seed)
    (one, first), (other, second), waves = ball(random.uniform(0.08, 0.2)), ball(0.11), random.normal(0, 2, (4, 3))
    first = first[(np.sin(one @ waves.T).sum(1) > 0)[first].all(1)]
    apart = length(other[:, None] - one[np.unique(first)]).min(1) > 0.07
    second = second[(apart & (np.sin(other @ waves.T).sum(1) < 0))[second].all(1)]
    points, triangles = join([(one, first), (other, second)])
    sewn = stitching.stitch(points, points, stitching.open_edges(first), stitching.open_edges(second + len(one)), 0.6)
    whole = np.r_[triangles, sewn]
    assert len(stitching.open_edges(whole)) == 0
    assert length(area_vectors(points, whole)).sum() == pytest.approx(4 * np.pi, rel=0.02)
    assert (dot(area_vectors(points, sewn), points[sewn[:, 0]]) > 0).mean() > 0.98

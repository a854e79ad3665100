"""Sparse solves, against numpy's dense ones."""

import numpy as np
import pytest

from digifit_addon.geometry.sparse import Laplacian


def sheet(side):
    x, y = np.mgrid[:side, :side].reshape(2, -1)
    first = np.flatnonzero((x < side - 1) & (y < side - 1))[:, None]
    return np.c_[x, y, 0 * x] / (side - 1), (
        first[:, None] + np.array([[0, side, side + 1], [0, side + 1, 1]])
    ).reshape(-1, 3)


@pytest.mark.parametrize("seed", range(4))
def test_a_solve_agrees_with_the_dense_one(seed):
    random, count = np.random.default_rng(seed), 300
    pairs = np.argwhere(np.triu(random.random((count, count)) < 0.025, 1))
    weights, pull, right = random.random(len(pairs)), random.random(count) + 0.01, random.normal(size=(count, 3))
    dense = np.zeros((count, count))
    dense[tuple(pairs.T)] = dense[tuple(pairs.T[::-1])] = -weights
    dense += np.diag(pull - dense.sum(1))
    found = Laplacian(count, pairs, weights).solve(pull, right, 0 * right, 1e-7)
    assert found == pytest.approx(np.linalg.solve(dense, right), abs=1e-5)


def test_filling_between_two_borders_gives_a_ramp_and_leaves_an_island_its_mean():
    points, triangles = sheet(40)
    trusted = np.r_[np.isin(points[:, 0], (0, 1)), [False] * 3]
    points, triangles = np.r_[points, np.eye(3) + 5], np.r_[triangles, [[1600, 1601, 1602]]]
    values = np.where(trusted, points[:, 0], np.arange(1603) % 3)[:, None]
    filled = Laplacian.of_mesh(points, triangles).fill(values, trusted)[:, 0]
    assert filled[:1600] == pytest.approx(points[:1600, 0], abs=0.01)
    assert (filled[trusted] == values[trusted, 0]).all()
    assert filled[1600:] == pytest.approx(1)

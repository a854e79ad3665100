"""Sparse, symmetric systems over a mesh, solved by conjugate gradients. Blender ships no scipy."""

from collections.abc import Callable

import numpy as np

from .geometry import Array, components, dot, edges_of, expand, length, sum_by

_WIDTH = 7  # neighbours that are gathered as one table; the few beyond it are added up apart
_MOST_STEPS = 500

Operator = Callable[[Array], Array]


class Laplacian:
    """Called with values (V, D): at each vertex, its weighted differences from its neighbours, summed."""

    def __init__(self, count: int, pairs: Array, weights: Array) -> None:
        self.count, self.pairs, self.weights = count, pairs, weights
        source, target = np.concatenate([pairs, pairs[:, ::-1]]).T
        order = np.argsort(source, kind="stable")
        source, target, weights = source[order], target[order], np.tile(weights, 2)[order]
        self.diagonal = np.bincount(source, weights, count)
        place = expand(np.bincount(source, minlength=count))[1]
        table = place < _WIDTH
        self._targets, self._weights = np.zeros((count, _WIDTH), np.intp), np.zeros((count, 1, _WIDTH))
        self._targets[source[table], place[table]] = target[table]
        self._weights[source[table], 0, place[table]] = weights[table]
        self._crowded, self._starts = np.unique(source[~table], return_index=True)
        self._rest = target[~table], weights[~table, None]

    @classmethod
    def of_mesh(cls, points: Array, triangles: Array) -> "Laplacian":
        """Cotangent weights, kept positive so that what is filled in never overshoots. Weld seams first."""
        edges, edge_index = edges_of(triangles)
        corners = points[triangles]
        facing = np.roll(corners, 1, axis=1)  # the corner across from each edge
        a, b = corners - facing, np.roll(corners, -1, axis=1) - facing
        cotangents = dot(a, b) / np.maximum(length(np.cross(a, b)), 1e-20)
        weights = np.bincount(edge_index.ravel(), cotangents.ravel() / 2, len(edges)).clip(0.02, 20)
        return cls(len(points), edges, weights)

    def __call__(self, values: Array) -> Array:
        around = (self._weights @ values.take(self._targets, axis=0))[:, 0]
        if len(self._crowded):
            around[self._crowded] += np.add.reduceat(values[self._rest[0]] * self._rest[1], self._starts)
        return self.diagonal[:, None] * values - around

    def solve(self, pull: Array, right: Array, start: Array, tolerance: float = 1e-4) -> Array:
        """x (V, D) with L x + pull x = right, for pull (V,) >= 0. tolerance is in the units of x."""
        diagonal = np.maximum(self.diagonal + pull, 1e-12)[:, None]
        return conjugate_gradients(
            lambda x: self(x) + pull[:, None] * x, right, start, lambda r: r / diagonal, tolerance
        )

    def fill(self, values: Array, trust: Array) -> Array:
        """Values (V, D) kept where trust (V,) is 1, and filled in smoothly from around where it is 0.

        A connected piece that has no trust anywhere gets the mean of its own values.
        """
        trust = np.asarray(trust, float).clip(0, 1)
        piece = components(self.count, self.pairs)
        adrift = np.bincount(piece, trust, self.count)[piece] == 0
        means = sum_by(piece, values, self.count)[piece] / np.bincount(piece)[piece, None]
        values, trust = np.where(adrift[:, None], means, values), np.where(adrift, 1, trust)
        pull = (self.diagonal + 1e-9) * trust / (1 - trust + 1e-6)
        return np.where(trust[:, None] == 1, values, self.solve(pull, pull[:, None] * values, values))


def conjugate_gradients(matrix: Operator, right: Array, start: Array, guess: Operator, tolerance: float) -> Array:
    """x (V, D) with matrix(x) = right, each column by itself. guess is a rough, symmetric inverse of matrix."""
    x = start.astype(float)
    residual = right - matrix(x)
    direction, previous = np.zeros_like(x), np.ones(x.shape[1])
    for _ in range(_MOST_STEPS):
        step = guess(residual)
        if np.abs(step).max(initial=0) < 0.1 * tolerance:
            break
        size = np.einsum("vd,vd->d", residual, step)
        direction = step + direction * (size / previous)
        change = matrix(direction)
        share = size / np.maximum(np.einsum("vd,vd->d", direction, change), 1e-300)
        x += share * direction
        residual -= share * change
        previous = np.maximum(size, 1e-300)
    return x

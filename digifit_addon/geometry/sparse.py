"""Sparse, symmetric systems over a mesh, solved by conjugate gradients. Blender ships no scipy."""

from collections.abc import Callable

import numpy as np

from .mesh import Array, components, dot, edges_of, expand, length, sum_by

_IN_TABLE = 0.95  # of the vertices have all their neighbours in one table; the few beyond it are added up apart
_MOST_STEPS = 500


class Laplacian:
    """L, which gives at each vertex the weighted sum of its differences from its neighbours."""

    def __init__(self, count: int, pairs: Array, weights: Array) -> None:
        self.count, self.pairs, self.weights = count, pairs, weights
        source, target = np.concatenate([pairs, pairs[:, ::-1]]).T
        order = np.argsort(source, kind="stable")
        source, target, weights = source[order], target[order], np.tile(weights, 2)[order]
        self.diagonal = np.bincount(source, weights, count)
        degrees = np.bincount(source, minlength=count)
        place, width = expand(degrees)[1], int(np.quantile(degrees, _IN_TABLE)) if count else 0
        table = place < width
        self._targets, self._weights = np.zeros((width, count), np.intp), np.zeros((width, count), np.float32)
        self._targets[place[table], source[table]] = target[table]
        self._weights[place[table], source[table]] = weights[table]
        self._crowded, self._starts = np.unique(source[~table], return_index=True)
        self._rest = source[~table], target[~table], weights[~table].astype(np.float32)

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
        """L values, for values (V, D)."""
        return np.stack([self._times(column) for column in np.ascontiguousarray(values.T)], axis=1)

    def _times(self, values: Array) -> Array:
        around = values.take(self._targets, mode="wrap")  # which skips the bounds check
        result = np.einsum("kv,kv->v", self._weights, np.subtract(values, around, out=around))
        if len(self._crowded):
            source, target, weights = self._rest
            result[self._crowded] += np.add.reduceat(
                (values.take(source) - values.take(target)) * weights, self._starts
            )
        return result

    def solve(self, pull: Array, right: Array, start: Array, tolerance: float = 1e-4) -> Array:
        """x (V, D) with L x + pull x = right, for pull (V,) >= 0. tolerance is in the units of x."""
        inverse, own = (1 / np.maximum(self.diagonal + pull, 1e-12)).astype(np.float32), pull.astype(np.float32)
        x = np.array(start.T, float, order="C")
        # One column at a time, and only its change, in single precision: that stays in the cache.
        for column, wanted in zip(x, right.T, strict=True):
            residual = (wanted - pull * column - self._times(column)).astype(np.float32)
            column += _conjugate_gradients(lambda v: self._times(v) + own * v, residual, inverse, tolerance)
        return x.T.copy()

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


def _conjugate_gradients(matrix: Callable[[Array], Array], residual: Array, inverse: Array, tolerance: float) -> Array:
    """x with matrix(x) = residual, which is used up. inverse is that of the matrix's diagonal."""
    x, direction, previous = np.zeros_like(residual), np.zeros_like(residual), 1.0
    for _ in range(_MOST_STEPS):
        step = residual * inverse
        if np.abs(step).max(initial=0) < 0.1 * tolerance:
            break
        size = float(dot(residual, step))
        direction = step + direction * (size / previous)
        change = matrix(direction)
        curvature = float(dot(direction, change))
        if min(curvature, size) <= 0:
            break
        x += size / curvature * direction
        residual -= size / curvature * change
        previous = size
    return x

"""A garment as one sheet to solve on: whole at its seams, evenly fine, and with its layers and loose parts linked."""

from functools import cached_property

import numpy as np

from ...geometry.mesh import Array, blend, cells, components, dot, length, sum_by, twins, unit
from ...geometry.refine import refine
from ...geometry.sparse import Laplacian
from .body import Surface
from .patches import vertex_areas

_LONGEST = 0.03  # metres
_LINKED = 0.02  # cloth within about this of other cloth moves with it
_ON_HANDS = 0.3  # of every reach is left there
_TOLERANCE = 5e-5


class Cloth:
    def __init__(
        self, points: Array, levels: Array, triangles: Array, skin: Surface, size: float, hands: Array | None = None
    ) -> None:
        """levels (V,) say how high it was modelled, and size scales every length for a giant or a doll.

        hands are the shares of the skin's points in a hand, where cloth is solved more finely.
        """
        first, self.rows = np.unique(twins(points), return_inverse=True)  # rows: for each vertex of the garment
        whole = self.own_triangles = self.rows[triangles]
        values, self.triangles, shares, self.faces = refine(  # faces: the garment's triangle that each is part of
            np.c_[points, levels][first], whole, np.tile(np.eye(3), (len(whole), 1, 1)), _LONGEST * size
        )
        self.points, self.levels = values[:, :3], values[:, 3]
        self.corners, self.shares = np.arange(len(values)).repeat(3).reshape(-1, 3), np.full((len(values), 3), 1 / 3)
        self.corners[self.triangles], self.shares[self.triangles] = whole[self.faces, None], shares
        self.areas = vertex_areas(self.points, self.triangles) + 1e-8 * size**2
        self.feet, self.size = skin.under(self.points), size
        self.fineness = 1 - (1 - _ON_HANDS) * (np.zeros(len(values)) if hands is None else self.feet.of(hands))
        mesh, links = Laplacian.of_mesh(self.points, self.triangles), self._links()
        weights = 0.5 * self.areas[links].min(1) / (_LINKED * size) ** 2
        self.laplacian = Laplacian(len(self.points), np.r_[mesh.pairs, links], np.r_[mesh.weights, weights])

    def _links(self) -> Array:
        pairs, order = [], np.random.default_rng(0).permutation(len(self.points))
        for shift in (0, 1 / 3, 2 / 3):
            cell = cells(self.points / (_LINKED * self.size) + shift, 1)[1]
            chain = order[np.argsort(cell[order], kind="stable")]
            pairs.append(np.c_[chain[:-1], chain[1:]][cell[chain[:-1]] == cell[chain[1:]]])
        links = np.concatenate(pairs)
        # Two trouser legs touch, but lie on skin that faces apart.
        links = links[dot(*self.feet.normals[links.T]) > 0.3]
        apart, fineness = length(np.subtract(*self.feet.places[links.T])), self.fineness[links].min(1)
        return links[(fineness > 0.6) | (apart < 0.2 * _LINKED * self.size)]  # nor are two fingers linked

    @cached_property
    def pieces(self) -> Array:
        """A number from 0 for each point, the same for all that touches."""
        return np.unique(components(len(self.points), self.laplacian.pairs), return_inverse=True)[1]

    def flat(self, points: Array) -> Array:
        """With the points that were added back in the garment's own faces, as it will be seen."""
        return blend(self.shares, points[self.corners])

    def at_corners(self, moves: Array) -> Array:
        """Each of the garment's own vertices goes as far as the middle of any face that it holds must."""
        sizes = length(moves)
        most = sizes.copy()
        np.maximum.at(most, self.corners, sizes[:, None] * (2 * self.shares).clip(0, 1))
        total = sum_by(self.corners.ravel(), (moves[:, None] * self.shares[..., None]).reshape(-1, 3), len(moves))
        return self.flat(unit(total) * most[:, None])

    def smooth(
        self, values: Array, reach: Array | float, say: Array | float = 1.0, tolerance: float = _TOLERANCE
    ) -> Array:
        """values (V, D), each blurred over its reach in metres, and counting as much as its say."""
        pull = self.areas * say / (reach * self.fineness * self.size) ** 2
        return self.laplacian.solve(pull, pull[:, None] * values, values, tolerance * self.size)

    def drape(self, wanted: Array, maps: Array, reach: Array) -> Array:
        """Points near to wanted that, within reach, keep the cloth's own shape under the linear maps (V, 3, 3)."""
        a, b = self.laplacian.pairs.T
        edges = np.einsum("eij,ej->ei", maps[a] + maps[b], self.points[a] - self.points[b])
        edges *= self.laplacian.weights[:, None] / 2
        pull = self.areas / (reach * self.fineness * self.size) ** 2
        right = pull[:, None] * wanted + sum_by(a, edges, len(pull)) - sum_by(b, edges, len(pull))
        return self.laplacian.solve(pull, right, wanted, _TOLERANCE * self.size)

"""How a garment lies against itself: the folds along its edges, and its layers, such as a lining under a shell."""

from typing import NamedTuple

import numpy as np

from ...geometry.mesh import Array, barycentric, blend, dot, edge_neighbours, edges_of, length, unit, vertex_normals
from .body import NewTree


def hinges(triangles: Array) -> tuple[Array, Array]:
    """For each edge between two triangles: (H, 4) its ends and the two corners across from it, and (H, 2) those."""
    corners = edge_neighbours(edges_of(triangles)[1])
    ends = np.c_[triangles.ravel()[corners[:, 0]], np.roll(triangles, -1, axis=1).ravel()[corners[:, 0]]]
    return np.c_[ends, np.roll(triangles, 1, axis=1).ravel()[corners]], corners // 3


def angles(corners: Array) -> Array:
    """How far each hinge (H, 4, 3) is folded, with a sign."""
    edge, c, d = (corners[:, k] - corners[:, 0] for k in (1, 2, 3))
    one, other = np.cross(edge, c), np.cross(d, edge)
    return np.arctan2(-dot(one, d) * length(edge), dot(one, other))


def gradients(corners: Array) -> Array:
    """(H, 4, 3): those of the angles."""
    edge, c, d = (corners[:, k] - corners[:, 0] for k in (1, 2, 3))
    span = dot(edge, edge) + 1e-20
    one, other = (-n * (np.sqrt(span) / (dot(n, n) + 1e-24))[:, None] for n in (np.cross(edge, c), np.cross(d, edge)))
    far = one * (dot(c, edge) / span)[:, None] + other * (dot(d, edge) / span)[:, None]
    return np.stack([far - one - other, -far, one, other], axis=1)


class Layers(NamedTuple):
    """Vertices that face another sheet of the same garment."""

    vertices: Array  # (L,)
    corners: Array  # (L, 3) of the triangle that each faces
    shares: Array

    @classmethod
    def of(cls, points: Array, triangles: Array, skin_normals: Array, reach: float, new_tree: NewTree) -> "Layers":
        """The mesh must be welded. Two trouser legs or fingers face each other too, but lie on skin that does."""
        normals, rows = vertex_normals(points, triangles), np.tile(np.arange(len(points)), 2)
        ways = np.r_[normals, -normals]
        hit, triangle, places = new_tree(points, triangles).cast(points[rows] + 0.01 * reach * ways, ways, reach)
        apart = (triangles[triangle] != rows[hit, None]).all(1)
        apart &= dot(skin_normals[rows[hit]], skin_normals[triangles[triangle, 0]]) > -0.1
        corners = triangles[triangle[apart]]
        return cls(rows[hit[apart]], corners, barycentric(places[apart], points[corners]))

    def gaps(self, points: Array) -> tuple[Array, Array]:
        """Each vertex's height over its triangle, and that triangle's normal."""
        corners = points[self.corners]
        normals = unit(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]))
        return dot(points[self.vertices] - blend(self.shares, corners), normals), normals

    def alike(self, values: Array) -> Array:
        """values (V, D), with those of each vertex drawn to those across from it."""
        counts = 1 + np.bincount(self.vertices, minlength=len(values))[:, None]
        for _ in range(2):
            total = values.copy()
            np.add.at(total, self.vertices, blend(self.shares, values[self.corners]))
            values = total / counts
        return values

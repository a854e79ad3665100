"""Where a mesh is split: in its UVs, or in its vertices, as importers leave it."""

import numpy as np

from ...geometry.mesh import Array, area_vectors, components, dot, edges_of, twins, unit

_SAME_UV = 2.0**-14


def numbered(*columns: Array) -> Array:
    """One number for each distinct row of these whole numbers, counting from 0."""
    number = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        values = np.unique(column, return_inverse=True)[1]
        number = np.unique(number * (values.max(initial=0) + 1) + values, return_inverse=True)[1]
    return number


def wedges(triangles: Array, uv: Array, part: Array) -> Array:
    """A number (T, 3) for each corner. Corners share it if they share a vertex, a UV (T, 3, 2) and a part (T,)."""
    grid = np.rint(uv.reshape(-1, 2) / _SAME_UV).astype(np.int64)
    return numbered(triangles.ravel(), *grid.T, np.repeat(part, 3)).reshape(-1, 3)


def islands(corners: Array) -> Array:
    """Each triangle's island, from its `wedges`."""
    return numbered(components(corners.max() + 1, corners[:, [0, 1, 1, 2]].reshape(-1, 2))[corners[:, 0]])


def on_seams(count: int, triangles: Array, corners: Array) -> Array:
    """Which of so many vertices have more than one wedge."""
    first = np.unique(corners, return_index=True)[1]
    return np.bincount(triangles.ravel()[first], minlength=count) > 1


def open_edges(triangles: Array) -> tuple[Array, Array]:
    """The edges (E, 2) that have one triangle, in its direction, and those triangles."""
    index = edges_of(triangles)[1]
    rows, sides = np.nonzero(np.bincount(index.ravel())[index] == 1)
    return np.stack([triangles[rows, sides], triangles[rows, (sides + 1) % 3]], axis=1), rows


def splits(points: Array, triangles: Array) -> Array:
    """Pairs (P, 2) of vertices that close the surface if they are welded. Faces that lie back to back stay apart."""
    (edges, rows), twin = open_edges(triangles), twins(points).astype(np.int64)
    if not len(edges):
        return edges
    normals, (start, end) = unit(area_vectors(points, triangles[rows])), twin[edges].T
    order = np.argsort(keys := start << 32 | end)
    first, pairs = np.searchsorted(keys[order], end << 32 | start), []
    for step in range(2):  # cloth with a face for each side has two such edges
        other = order[np.minimum(first + step, len(order) - 1)]
        fits = (keys[other] == end << 32 | start) & (dot(normals, normals[other]) > -0.95)
        pairs.append(np.stack([edges[fits].ravel(), edges[other[fits], ::-1].ravel()], axis=1))
    return np.concatenate(pairs)

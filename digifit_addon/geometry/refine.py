"""Split a triangle mesh until its edges are short, keeping it free of cracks."""

import numpy as np

from .mesh import Array, length

# Corners 0 to 2 and the midpoints 3 to 5 of the edges that follow them, by number of split edges.
_PATTERNS = {
    1: [(0, 3, 2), (3, 1, 2)],
    2: [(3, 1, 4), (0, 3, 4), (0, 4, 2)],
    3: [(0, 3, 5), (3, 1, 4), (5, 4, 2), (3, 4, 5)],
}
# By the bits of the split edges: the turn that brings them to the front.
_TURNS = np.array([0, 0, 1, 0, 2, 2, 1, 0])


def refine(values: Array, triangles: Array, corners: Array, longest: float) -> tuple[Array, Array, Array, Array]:
    """Halve edges until none is longer than `longest`.

    values (V, D) start with the position; corners (T, 3, C) is data per corner, such as UVs.
    Returns both interpolated, with the new triangles and the triangle each came from.
    The first V vertices are the ones given.
    """
    parent, done = np.arange(len(triangles)), []
    while len(triangles):
        starts, ends = triangles.astype(np.int64), np.roll(triangles, -1, axis=1).astype(np.int64)
        places = values[:, :3].take(triangles, axis=0)
        split = length(places - np.roll(places, -1, axis=1)) > longest
        keys, edge = np.unique((np.minimum(starts, ends) << 32 | np.maximum(starts, ends))[split], return_inverse=True)
        middle = np.zeros_like(starts)
        middle[split] = len(values) + edge
        values = np.concatenate([values, (values[keys >> 32] + values[keys & 0xFFFFFFFF]) / 2])
        count = split.sum(1)
        done.append((triangles[count == 0], corners[count == 0], parent[count == 0]))
        parts = []
        for number, pattern in _PATTERNS.items():
            rows = np.flatnonzero(count == number)
            at = rows[:, None], (_TURNS[split[rows] @ (1, 2, 4)][:, None] + np.arange(3)) % 3
            points = np.concatenate([triangles[at], middle[at]], axis=1)
            data = corners[at]
            data = np.concatenate([data, (data + np.roll(data, -1, axis=1)) / 2], axis=1)
            parts += [(points[:, child], data[:, child], parent[rows]) for child in pattern]
        triangles, corners, parent = (np.concatenate(part) for part in zip(*parts, strict=True))
    triangles, corners, parent = (np.concatenate(part) for part in zip(*done, strict=True))
    return values, triangles, corners, parent

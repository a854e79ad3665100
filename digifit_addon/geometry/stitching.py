"""Closing the narrow gaps between the open edges of two surfaces."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from . import neighbours
from .mesh import Array, dot, edges_of, length, perpendiculars, unit

MOST_CORNERS = 80  # of a gap between two bridges. A longer one is an opening that is meant to be there


def open_edges(triangles: Array) -> Array:
    """Pairs (E, 2), each in the direction that its one triangle has it."""
    index = edges_of(triangles)[1].ravel()
    return triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)[np.bincount(index)[index] == 1]


def stitch(points: Array, normals: Array, one: Array, other: Array, reach: float) -> Array:
    """Triangles between two sets of open edges (E, 2), and in the small holes of either.

    Vertices that are each other's nearest are bridged. That cuts the gap into small polygons, which are filled.
    """
    edges = [one[:, ::-1], other[:, ::-1]]
    if len(one) and len(other):
        own, theirs = np.unique(one), np.unique(other)
        mine, near = (np.c_[points[rows], 0.3 * reach * normals[rows]] for rows in (own, theirs))
        there, back = neighbours.nearest(mine, near), neighbours.nearest(near, mine)
        bridges = np.c_[own, theirs[there]][(back[there] == np.arange(len(own))) & (length(mine - near[there]) < reach)]
        edges += [bridges, bridges[:, ::-1]]
    polygons = _polygons(points, normals, np.concatenate(edges), len(one) + len(other))
    return np.array([ear for corners in polygons for ear in _ears(points, normals, corners)], int).reshape(-1, 3)


def _polygons(points: Array, normals: Array, edges: Array, first_bridge: int) -> Iterator[list[int]]:
    """Closed paths along directed edges, which have the gap on their left."""
    axes = np.stack(perpendiculars(normals), axis=1)
    leaves, returns = (
        np.arctan2(*np.einsum("nij,nj->in", axes[start], points[end] - points[start])[::-1])
        for start, end in (edges.T, edges.T[::-1])
    )
    leaving, arriving, after = defaultdict(list), defaultdict(list), dict[int, int]()
    for number, (start, end) in enumerate(edges.tolist()):
        leaving[start].append(number)
        arriving[end].append(number)
    for vertex, ins in arriving.items():
        outs = leaving[vertex]
        # The sharpest left turns are taken first. A bridge never leads straight back.
        turns = sorted(
            (edges[i, 0] == edges[o, 1] and i >= first_bridge, (returns[i] - leaves[o]) % (2 * np.pi), i, o)
            for i in ins
            for o in outs
        )
        if len(ins) == len(outs) == 2 and ins[1] >= first_bridge:
            turns = [(False, 0.0, ins[0], outs[1]), (False, 0.0, ins[1], outs[0])]
        for _, _, into, out in turns:
            if into not in after and out in outs:
                after[into] = out
                outs.remove(out)
    while after:
        first, edge = after.popitem()
        path = [first]
        while edge in after:
            path.append(edge)
            edge = after.pop(edge)
        if edge == first and 2 < len(path) <= MOST_CORNERS:
            corners = edges[path, 0]
            around = points[corners] - points[corners].mean(0)
            facing = np.cross(around, np.roll(around, -1, axis=0)).sum(0) @ normals[corners].sum(0)
            if max(path) >= first_bridge or facing > 0 or len(path) < 6:  # not the outline of an island
                yield corners.tolist()


def _ears(points: Array, normals: Array, corners: list[int]) -> Iterator[tuple[int, int, int]]:
    """A polygon's triangles: each time the convex corner that is best cut off."""
    while len(corners) > 2:
        here, up = points[corners], normals[corners]
        before, after = np.roll(here, 1, axis=0), np.roll(here, -1, axis=0)
        sine = dot(np.cross(unit(here - before), unit(after - here)), up)
        sides = ((before, here), (here, after), (after, before))
        holds = np.all([dot(np.cross((b - a)[:, None], here - a[:, None]), up[:, None]) > 1e-10 for a, b in sides], 0)
        holds &= (length(here - here[:, None]) < 1.5 * length(after - before)[:, None]) & (up @ up.T > 0)
        costs = length(after - before) * (2 - sine) + 10 * (sine < 0.02) + 5 * holds.any(1)
        best = int(costs.argmin())
        ear = corners[best - 1], corners[best], corners[(best + 1) % len(corners)]
        if len(set(ear)) == 3:
            yield ear
        del corners[best]

"""Bodies that come from one base mesh say where their points belong: by vertex number, faces or UVs."""

from itertools import permutations

import numpy as np

from ...geometry import neighbours
from ...geometry.mesh import Array, barycentric, blend, edges_of, is_inside_out, length, transform
from ..hair.head import fit_similarity
from .body import Body
from .patches import vertex_areas

_SAME_TEXEL = 0.004
_REACH = 150  # steps from corner to corner
_TORN = 4.0  # times its usual stretch, past which an edge has been torn


def same_topology(own: Array, theirs: Array) -> bool:
    """Whether these triangles join the same vertices, however the faces were triangulated."""
    if own.max() != theirs.max():
        return False
    mine, other = (edges_of(triangles)[0] @ (1 << 32, 1) for triangles in (own, theirs))
    return bool(np.isin(mine, other).mean() > 0.6)


def by_topology(standard: Body, character: Body) -> Array | None:
    """Where the points of the standard's skin lie on the character, if it can be told this way."""
    if len(standard.points) != len(character.points) or not same_topology(standard.triangles, character.triangles):
        return None
    points = character.points[standard.surface.skin.source]
    return None if is_inside_out(points, standard.surface.triangles) else points


def _signatures(corners: Array, sizes: Array, count: int) -> Array:
    """A hash for each vertex of how the faces are joined far around it. Their winding tells left from right."""
    ends, following = np.cumsum(sizes), np.arange(1, len(corners) + 1)
    following[ends - 1] = ends - sizes
    forth, back = (a.astype(np.int64) * count + b for a, b in permutations((corners, corners[following])))
    order = forth.argsort()
    across = order[np.searchsorted(forth, back, sorter=order) % len(order)]
    across = np.where(forth[across] == back, across, np.arange(len(order)))  # an open edge has only itself
    hashes, found = np.bincount(corners)[corners].astype(np.uint64), np.zeros(count, np.uint64)
    for _ in range(_REACH):
        hashes = (hashes + 3 * hashes[following] + 5 * hashes[across]) * np.uint64(0x9E3779B97F4A7C15)
        hashes ^= hashes >> np.uint64(29)
    np.add.at(found, corners, hashes)
    return found


def by_faces(standard: Body, character: Body) -> Array | None:
    """The same, for a copy whose vertices were numbered anew, as many exporters do."""
    count, surface = len(standard.points), standard.surface
    if not (standard.faces and character.faces) or count != len(character.points):
        return None
    if len(standard.faces[0]) != len(character.faces[0]):
        return None
    own, theirs = (_signatures(*faces, count) for faces in (standard.faces, character.faces))
    values, first, repeats = np.unique(theirs, return_index=True, return_counts=True)
    place = np.searchsorted(values, own[surface.skin.source]) % len(values)
    known, points = (values[place] == own[surface.skin.source]) & (repeats[place] == 1), character.points[first[place]]
    if known.mean() < 0.8:
        return None
    if not known.all():  # two eyeballs are joined alike, so they go with the skin beside them
        near = np.flatnonzero(known)[neighbours.nearest(surface.points[~known], surface.points[known])]
        turned = transform(fit_similarity(surface.points[known], points[known]), surface.points)
        points[~known] = points[near] + turned[~known] - turned[near]
    return None if is_inside_out(points, surface.triangles) else points


def by_layout(standard: Body, character: Body) -> Array | None:
    """The same, for a copy that was decimated, subdivided or split at its seams, and kept its UVs."""
    if standard.uv is None or character.uv is None or not np.isfinite(np.r_[standard.uv, character.uv]).all():
        return None
    surface, flat = standard.surface, np.pad(character.uv, ((0, 0), (0, 0), (0, 1)))
    # A little way into a face, so that a point on a seam finds its own island.
    inside = 0.98 * standard.uv + 0.02 * standard.uv.mean(1, keepdims=True)
    uv, welded = np.zeros((len(surface.points) + 1, 3)), surface.skin.welded[standard.triangles]
    uv[welded.ravel(), :2] = inside.reshape(-1, 2)
    tree, sample = (
        surface.new_tree(flat.reshape(-1, 3), np.arange(flat.size // 3).reshape(-1, 3)),
        uv[:: 1 + len(uv) // 300],
    )
    # Most pairs of bodies share nothing, which a sample shows.
    if np.mean(length(tree.nearest(sample)[1] - sample) > _SAME_TEXEL) > 0.05:
        return None
    triangle, places = tree.nearest(uv[:-1])
    points = blend(barycentric(places, flat[triangle]), character.points[character.triangles[triangle]])

    a, b = edges_of(surface.triangles)[0].T
    before, after = (length(p[a] - p[b]) + 0.002 for p in (surface.points, points))
    torn = np.average(after / before > _TORN * np.median(after / before), weights=before**2)
    covered = vertex_areas(points, surface.triangles).sum() / vertex_areas(character.points, character.triangles).sum()
    return points if torn < 0.002 and 0.8 < covered < 1.1 and not is_inside_out(points, surface.triangles) else None

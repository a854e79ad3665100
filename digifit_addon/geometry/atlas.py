"""The body's atlas: a UV layout in which every point of the skin has a place of its own."""

import numpy as np

from . import raster
from .graph import smooth
from .mesh import Array, area_vectors, components, edge_neighbours, edges_of, length, sum_by, twins, unit

_SIZE = 1024  # texels: the scale at which layouts are judged and spaced
_COARSEST_TEXEL = 0.008
_GUTTER = 5 / _SIZE
_AXES = np.concatenate([np.eye(3), -np.eye(3)])


def faulty_share(points: Array, triangles: Array, uv: Array) -> float:
    """The share of the surface whose UVs (T, 3, 2) are outside 0..1, shared, or squeezed flat."""
    if not np.isfinite(uv).all():
        return 1.0
    area = length(area_vectors(points, triangles))
    u, v = uv[:, 1] - uv[:, 0], uv[:, 2] - uv[:, 0]
    uv_area = np.abs(u[:, 0] * v[:, 1] - u[:, 1] * v[:, 0]) / 2
    faulty = ((uv < -1e-4) | (uv > 1 + 1e-4)).any((1, 2))
    coarsest = max(_COARSEST_TEXEL, 6 * np.sqrt(area.sum()) / _SIZE)
    faulty |= uv_area * (_SIZE * coarsest) ** 2 < area
    if uv_area[~faulty].sum() > 1.01:
        return 1.0
    rows = np.flatnonzero(~faulty)
    corners = points[triangles[rows]]
    centres = corners.mean(1)
    radius = length(corners - centres[:, None]).max(1)
    owner = np.zeros(_SIZE**2 // 4, np.int64)
    batches = list(raster.scan(uv[rows], _SIZE // 2))
    for texel, triangle in batches:
        owner[texel] = triangle
    for texel, triangle in batches:
        shared = owner[texel] != triangle
        triangle, other = triangle[shared], owner[texel[shared]]
        apart = length(centres[triangle] - centres[other]) > radius[triangle] + radius[other] + 1e-4
        faulty[rows[triangle[apart]]] = faulty[rows[other[apart]]] = True
    return float(area[faulty].sum() / area.sum())


def generate(points: Array, triangles: Array, faces: Array) -> Array:
    """UVs (T, 3, 2): patches that face one axis, flattened along it and packed in rows.

    faces (T,) is each triangle's polygon, which stays in one patch. No operator or solver is
    involved, so the same body gets the same atlas in every version of Blender.
    """
    welded = twins(points)[triangles]
    areas = area_vectors(points, triangles)
    face_count = int(faces.max()) + 1
    own = unit(sum_by(faces, areas, face_count)) @ _AXES.T
    around = unit(sum_by(welded.ravel(), np.repeat(areas, 3, axis=0), len(points)))
    around = smooth(around, points, welded, 0.015)[welded].sum(1)
    # The neighbourhood chooses, which gives large patches, among axes the face itself can take.
    votes = np.round(unit(sum_by(faces, around, face_count)) @ _AXES.T, 3)
    axis = np.where(own > 0.35, votes, -2).argmax(1)
    pairs = faces[edge_neighbours(edges_of(welded)[1]) // 3]
    pairs = pairs[axis[pairs[:, 0]] == axis[pairs[:, 1]]]
    _, patch = np.unique(components(face_count, pairs)[faces], return_inverse=True)

    plane = (axis[faces][:, None, None] + np.array([1, 2])) % 3
    flat = np.take_along_axis(points[triangles], np.broadcast_to(plane, (len(faces), 3, 2)), axis=2)
    low, high = np.full((patch.max() + 1, 2), np.inf), np.full((patch.max() + 1, 2), -np.inf)
    np.minimum.at(low, patch, flat.min(1))
    np.maximum.at(high, patch, flat.max(1))
    flat, sizes = flat - low[patch, None], np.ceil((high - low) * 1e3 + 0.37) / 1e3
    upright = sizes[:, 1] > sizes[:, 0]
    flat[upright[patch]], sizes[upright] = flat[upright[patch]][..., ::-1], sizes[upright, ::-1]

    scale = 1 / np.sqrt(sizes.prod(1).sum())
    gutter = min(_GUTTER, 0.5 / np.sqrt(len(sizes)))
    while (places := _shelve(sizes * scale + gutter)) is None:
        scale *= 0.97
    return flat * scale + places[patch, None] + gutter / 2


def _shelve(sizes: Array) -> Array | None:
    """Lower left corners for boxes (N, 2) in the unit square, or None if they do not fit."""
    places = np.empty_like(sizes)
    x = y = shelf = 0.0
    for box in np.argsort(-sizes[:, 1], kind="stable"):
        width, height = sizes[box]
        if x + width > 1:
            x, y, shelf = 0.0, y + shelf, 0.0
        if width > 1 or y + height > 1:
            return None
        places[box] = x, y
        x, shelf = x + width, max(shelf, height)
    return places

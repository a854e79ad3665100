"""Buckles, buttons and plates: the loose pieces of a garment that move without bending."""

import numpy as np

from ..geometry.mesh import Array, components, dot, length, sum_by, twins

SMALL, PLATE = 0.12, 0.6  # metres across: any piece, and one that is known to be stiff
_WRAPS = 0.45  # the mean of the skin's normals under a piece is shorter than this if it goes round a limb


def rigid_parts(points: Array, triangles: Array, normals: Array, stiff: Array | bool = False) -> Array:
    """A number from 0 for each point of a rigid piece, and -1 for cloth.

    points are in metres, and normals are the skin's under them. A belt or bracer goes round, so is cloth.
    """
    twin = twins(points)
    piece = components(len(points), twin[triangles[:, [0, 1, 1, 2]]].reshape(-1, 2))[twin]
    piece = np.unique(piece, return_inverse=True)[1]
    across = np.zeros(piece.max() + 1)
    np.maximum.at(across, piece, 2 * length(points - means(piece, points)[piece]))
    is_stiff = means(piece, np.broadcast_to(stiff, piece.shape)[:, None])[:, 0] > 0.5
    rigid = (across < np.where(is_stiff, PLATE, SMALL)) & (length(means(piece, normals)) > _WRAPS)
    return np.where(rigid, np.cumsum(rigid) - 1, -1)[piece]


def means(piece: Array, values: Array) -> Array:
    """The mean of values (N, D) in each piece."""
    sizes = np.bincount(piece)
    return sum_by(piece, values, len(sizes)) / np.maximum(sizes, 1)[:, None]


def keep_rigid(before: Array, after: Array, label: Array, scale: bool = False) -> Array:
    """after, with each rigid piece as it was before but turned, moved and perhaps scaled to lie nearest to it."""
    rows = np.flatnonzero(label >= 0)
    if not len(rows):
        return after
    piece = label[rows]
    centres = means(piece, after[rows])[piece]
    old, new = before[rows] - means(piece, before[rows])[piece], after[rows] - centres
    covariance = means(piece, (new[:, :, None] * old[:, None]).reshape(-1, 9)).reshape(-1, 3, 3)
    left, sizes, right = np.linalg.svd(covariance)
    handed = np.sign(np.linalg.det(left @ right))
    left[:, :, 2] *= handed[:, None]
    turned = np.einsum("nij,nj->ni", (left @ right)[piece], old)
    if scale:
        sizes[:, 2] *= handed
        turned *= (sizes.sum(1) / np.maximum(means(piece, dot(old, old)[:, None])[:, 0], 1e-30))[piece, None]
    result = after.copy()
    result[rows] = centres + turned
    return result

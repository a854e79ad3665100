"""One skeleton posed onto the joints of another."""

import numpy as np

from ...geometry.mesh import Array, area_vectors, dot, length, sum_by, unit


def rotations(matrices: Array) -> Array:
    """The nearest rotation to each matrix (..., 3, 3)."""
    left, _, right = np.linalg.svd(matrices)
    left[..., 2] *= np.sign(np.linalg.det(left @ right))[..., None]
    return left @ right


def bone_matrices(parents: Array, heads: Array, targets: Array, start: Array, girths: Array | None = None) -> Array:
    """(B, 4, 4): each bone moved to its target, and turned and stretched to reach those of its children.

    Parents come before their children. A bone whose target is NaN moves with its parent, and a root with start,
    a similarity. girths (B,) scale the bones across; without them, start's scale does.
    """
    scale = np.cbrt(np.linalg.det(start[:3, :3]))
    paired, leader = np.isfinite(targets[:, 0]), np.full(len(parents), -1)
    for bone, parent in enumerate(parents):
        if parent >= 0:
            leader[bone] = parent if paired[parent] else leader[parent]
    matrices, turns = np.tile(start, (len(parents) + 1, 1, 1)), np.tile(start[:3, :3] / scale, (len(parents) + 1, 1, 1))
    for bone, parent in enumerate(parents):
        matrices[bone], turns[bone] = matrices[parent], turns[parent]
        if not paired[bone]:
            continue
        children = paired & (leader == bone)
        own, theirs = heads[children] - heads[bone], targets[children] - targets[bone]
        # What the children leave open, such as the twist of a limb, stays as the parent has it.
        slack = (own**2).sum() + 1e-4 * (np.ptp(heads, axis=0) ** 2).sum()
        turns[bone] = rotations(theirs.T @ own / scale + 0.005 * slack * turns[parent])
        plain = turns[bone] * (scale if girths is None else girths[bone])
        linear = (theirs.T @ own + 0.02 * slack * plain) @ np.linalg.inv(own.T @ own + 0.02 * slack * np.eye(3))
        matrices[bone, :3] = np.c_[linear, targets[bone] - linear @ heads[bone]]
    return matrices[:-1]


def skinned(points: Array, weights: Array, matrices: Array) -> Array:
    """Points moved by weights (V, B) that sum to 1."""
    blended = (weights @ matrices[:, :3].reshape(-1, 12)).reshape(-1, 3, 4)
    return applied(blended[..., :3], points) + blended[..., 3]


def local_maps(before: Array, after: Array, triangles: Array, across: float) -> Array:
    """(V, 3, 3): the linear map that takes the surface around each point from before to after.

    It scales what is perpendicular to the surface by across.
    """
    opposite = before[np.roll(triangles, 1, axis=1)] - before[np.roll(triangles, -1, axis=1)]
    areas = area_vectors(before, triangles)
    normals, sizes = unit(areas), length(areas)
    # The gradient of each corner's share is its opposite edge, turned a quarter, over twice the area.
    maps = after[triangles].transpose(0, 2, 1) @ np.cross(normals[:, None], opposite) / 2
    maps += across * unit(area_vectors(after, triangles))[:, :, None] * areas[:, None]
    totals = sum_by(triangles.ravel(), np.repeat(np.c_[maps.reshape(-1, 9), sizes], 3, axis=0), len(before))
    return (totals[:, :9].reshape(-1, 3, 3) + 1e-20 * across * np.eye(3)) / (totals[:, 9, None, None] + 1e-20)


def applied(linear: Array, vectors: Array) -> Array:
    """Each vector (V, 3) under its own matrix (V, 3, 3)."""
    return np.einsum("vij,vj->vi", linear, vectors)


def from_segment(points: Array, start: Array, end: Array) -> Array:
    """Each point's distance from a line segment."""
    along = end - start
    share = (dot(points - start, along) / max(along @ along, 1e-12)).clip(0, 1)
    return length(points - start - share[:, None] * along)

"""Helper bones, with which plain skinning shows the push. Lengths are in metres, and docs/method.md has the method.

Each helper hangs on one of the garment's own bones and takes a share of that bone's weight. So while the helpers are
at rest, the cloth moves just as the artist weighted it.
"""

from typing import NamedTuple

import numpy as np

from ..geometry import neighbours
from ..geometry.mesh import Array, blend, dot, length, sum_by, unit

MOST = 32
INFLUENCES = 4  # what engines keep
LEAST_WEIGHT = 0.02  # a bone with less is not worth an influence
LEAST_NODES = 4  # for each helper
LINKS = 3  # of a chain
ROUNDS = 4
KEY_SPACING = 0.02
# What a fit pays, against a miss of the same length at one node:
SHORTFALL = 6.0  # cloth that stays short of where it is pushed
STRETCH = 1.0  # a difference between the misses at the ends of an edge
TURN, SHIFT = 0.06, 0.2  # a helper's turn, for each radian, and its move


class Helpers(NamedTuple):
    parents: Array  # (H,): the bone whose weight each shares
    centres: Array  # (H, 3)
    above: Array  # (H,): the helper that it hangs on in a chain, or -1


def skinned(points: Array, weights: Array, pose: Array) -> Array:
    """Points (V, 3) with weights (V, bones), moved by the bones' matrices (bones, 4, 4). With none, they stay."""
    matrices = (weights @ (pose - np.eye(4))[:, :3].reshape(-1, 12)).reshape(-1, 3, 4)
    return points + dot(matrices[..., :3], points[:, None]) + matrices[..., 3]


def place(points: Array, weights: Array, free: Array, most: int, up: Array | None = None) -> Helpers:
    """Spread over the nodes that are free to move. Given the way up, they lie in chains that hang down."""
    # Limbs gain most on cloth that they share with other bones.
    mass = (weights * free[:, None]) ** 2 * np.minimum(1.1 - dot(weights, weights), 0.6)[:, None]
    links = 1 if up is None else LINKS
    room = np.count_nonzero((weights * free[:, None]) > 0.2, axis=0) // (LEAST_NODES * links)
    counts = np.zeros(len(room), int)
    for _ in range(min(most if up is None else most // (links + 1), room.sum())):  # a chain has an end bone too
        counts[np.argmax(mass.sum(0) / (counts + 0.5) * (counts < room))] += 1
    centres = [np.empty((0, 3))]
    for bone in np.flatnonzero(counts):
        own = points, mass[:, bone], counts[bone]
        centres += [_clusters(*own)] if up is None else _chains(*own, links, up)
    rows = np.arange(counts.sum() * links)
    parents = np.repeat(np.arange(len(counts)), counts * links)
    return Helpers(parents, np.concatenate(centres), np.where(rows % links, rows - 1, -1))


def _chains(points: Array, mass: Array, count: int, links: int, up: Array) -> list[Array]:
    """Each strip of the cloth, cut into pieces of equal mass from the top down."""
    from_above: Array = points - np.outer(points @ up, up)
    strip, order = neighbours.nearest(from_above, _clusters(from_above, mass, count)), np.argsort(-points @ up)
    chains = []
    for number in range(count):
        own = mass[order] * ((strip[order] == number) + 1e-9)
        piece = (np.cumsum(own) - own / 2) / own.sum() * links
        near = own * np.exp(-2 * (piece - np.arange(links)[:, None] - 0.5) ** 2)
        chains.append(near @ points[order] / near.sum(1, keepdims=True))
    return chains


def _clusters(points: Array, mass: Array, count: int) -> Array:
    """Weighted k-means, from points that lie far apart."""
    centres = points[[mass.argmax()]]
    while len(centres) < count:
        centres = np.r_[centres, points[[np.argmax(mass * length(points[:, None] - centres).min(1) ** 2)]]]
    for _ in range(12):
        sums = sum_by(neighbours.nearest(points, centres), np.c_[points, np.ones(len(points))] * mass[:, None], count)
        centres = np.where(sums[:, 3:] > 0, sums[:, :3] / np.maximum(sums[:, 3:], 1e-20), centres)
    return centres


def bind(helpers: Helpers, points: Array, weights: Array, free: Array, most: int = INFLUENCES) -> Array:
    """New weights (V, bones + H), at most so many for a vertex. A bone and its helpers add up to its old weight."""
    bones = weights.shape[1]
    weights = weights * (weights >= np.minimum(LEAST_WEIGHT, weights.max(1, keepdims=True)))
    np.put_along_axis(weights, np.argsort(-weights, axis=1)[:, most:], 0, axis=1)
    weights /= np.maximum(weights.sum(1, keepdims=True), 1e-9)
    family = np.r_[np.arange(bones), helpers.parents]
    wanted = np.c_[weights, np.zeros((len(points), len(helpers.parents)))]
    leads = wanted > 0  # every bone keeps one influence: its own, or a helper's
    for bone in np.unique(helpers.parents):
        members = np.flatnonzero(family == bone)
        nearness = 1 / (length(points[:, None] - helpers.centres[members[1:] - bones]) + 0.02) ** 3
        shares = np.c_[1 - free, free[:, None] * nearness / nearness.sum(1, keepdims=True)]
        wanted[:, members] = shares * weights[:, [bone]]
        leads[:, members] = (shares.argmax(1)[:, None] == np.arange(len(members))) & (weights[:, [bone]] > 0)
    # Taking off the largest weight that finds no room lets each helper fade out before another takes its place.
    cut = -np.partition(-np.c_[wanted + leads, np.zeros((len(points), most))], most, axis=1)[:, most]
    kept = np.maximum(wanted - cut[:, None], 1e-9 * leads)
    totals = kept @ (family[:, None] == np.arange(bones))
    return kept * (weights / np.maximum(totals, 1e-20))[:, family]


def fit(points: Array, weights: Array, edges: Array, pose: Array, moves: Array) -> Array:
    """What to do to each helper's matrix (H, 4, 4), after its pose, for the nodes to move as they are pushed.

    The nodes are at rest, and weights (N, H) are theirs on the helpers.
    """
    count = len(pose)
    node, helper = np.nonzero(weights)
    share = weights[node, helper][:, None]
    posed = dot(pose[helper, :3, :3], points[node, None]) + pose[helper, :3, 3]
    pivots = sum_by(helper, posed * share, count) / np.maximum(weights.sum(0), 1e-9)[:, None]
    arms, ways = posed - pivots[helper], moves / np.maximum(length(moves), 0.004)[:, None]
    costs = np.tile(np.repeat([TURN, SHIFT], 3), count)

    # To first order, each node moves by a linear function of the helpers' turns and shifts.
    rates = np.zeros((len(points), 3, count, 6), np.float32)
    rates[node, :, helper, :3] = np.cross(arms[:, None], np.eye(3)) * share[..., None]
    rates[node, :, helper, 3:] = np.eye(3) * share[..., None]
    rates = rates.reshape(len(points), 3, -1)
    flat, along = rates.reshape(-1, 6 * count), blend(ways.astype(np.float32), rates)
    first, second = np.concatenate([edges, edges[:, ::-1]]).T
    coupling = np.diag(1 + STRETCH**2 * np.bincount(first, minlength=len(points)).astype(np.float32))
    coupling[first, second] = -(STRETCH**2)
    coupled = (coupling @ rates.reshape(len(points), -1)).reshape(flat.shape)
    base = coupled.T @ flat + np.diag(costs**2)

    found, misses = np.zeros(6 * count), moves
    for _ in range(ROUNDS):
        short = dot(misses, ways)
        rows = along[short > 0] * SHORTFALL
        wanted = coupled.T @ misses.ravel().astype(np.float32) + rows.T @ short[short > 0] * SHORTFALL
        found += np.linalg.solve(base + rows.T @ rows, wanted - costs**2 * found)
        turns, shifts = _rotations(found.reshape(-1, 6)[:, :3]), found.reshape(-1, 6)[:, 3:]
        moved = dot(turns[helper], arms[:, None]) - arms + shifts[helper]
        misses = moves - sum_by(node, moved * share, len(points))
    result = np.tile(np.eye(4), (count, 1, 1))
    result[:, :3, :3], result[:, :3, 3] = turns, pivots + shifts - dot(turns, pivots[:, None])
    return result


def _rotations(vectors: Array) -> Array:
    """Matrices that turn about these vectors, by their lengths."""
    angles, cross = length(vectors)[:, None, None], np.cross(np.eye(3), unit(vectors)[:, None])
    return np.eye(3) + np.sin(angles) * cross + (1 - np.cos(angles)) * cross @ cross


def key_frames(paths: Array) -> list[int]:
    """Of points in each frame (F, N, 3): the frames to fit. Between two of them, no point strays far."""
    keys = [0]
    for frame in range(1, len(paths)):
        if frame == len(paths) - 1 or length(paths[frame : frame + 2] - paths[keys[-1]]).max() > KEY_SPACING:
            keys.append(frame)
    return keys

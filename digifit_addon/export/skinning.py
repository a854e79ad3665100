"""Weights and a rest shape with which plain skinning stays clear of the body, by least squares.

The idea is that of Dem Bones, with the bones known. The corrected poses are found again in every round, from the
skinning so far, so the cloth is held only where something pushes it.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..geometry.mesh import Array, length, sum_by, unit

ROUNDS, BATCH = 14, 20  # poses in each round
WEIGHT_COST = 0.04  # m: changing a weight by 1 in one round is as bad as a miss of this in every pose...
REST_COST = 0.45  # ...and moving a point at rest, as a miss of this share of the move
WEIGHT_SMOOTHING, REST_SMOOTHING = 0.06, 1.5  # how much the changes so far are spread after each round
MOST_MOVE = 0.04
MIXED = 0.6  # the share of poses that take each side of the body from a different one


class Skinning(NamedTuple):
    points: Array  # (V, 3) at rest, in metres
    weights: Array  # (V, bones), adding up to 1

    def blended(self, pose: Array) -> Array:
        """From the bones' matrices (bones, 4, 4), each point's (V, 3, 4)."""
        return (self.weights @ pose[:, :3].reshape(-1, 12)).reshape(-1, 3, 4)

    def posed(self, pose: Array) -> Array:
        return _moved(self.blended(pose), self.points)


def _moved(matrices: Array, points: Array) -> Array:
    return (matrices[..., :3, :3] @ points[..., None])[..., 0] + matrices[..., :3, 3]


class Symmetry(NamedTuple):
    """Of a skeleton, about its own x = 0."""

    twin: Array  # (bones,): each one's mirror image
    trunk: Array  # (bones,): the nearest at or above each that is its own mirror image
    left: Array  # (bones,) bool


def variations(poses: Array, symmetry: Symmetry | None, random: np.random.Generator) -> Array:
    """A batch from poses (P, bones, 4, 4). Engines mirror and blend animations, so these mirror and mix them."""
    first, second = poses[random.integers(len(poses), size=(2, BATCH))]
    if symmetry is None:
        return first
    flip = np.diag([-1.0, 1, 1, 1])
    for batch in (first, second):
        batch[::2] = flip @ batch[::2, symmetry.twin] @ flip
        random.shuffle(batch)
    grafted = first[:, symmetry.trunk] @ np.linalg.pinv(second[:, symmetry.trunk]) @ second
    mixed = (np.arange(BATCH) < MIXED * BATCH)[:, None] & symmetry.left
    return np.where(mixed[..., None, None], grafted, first)


def fit(
    start: Skinning,
    edges: Array,
    allowed: Array,
    batch: Callable[[], Array],
    pushes: Callable[[Array, Array], Array],
) -> Skinning:
    """allowed (V, bones) says which bones each point may take on. pushes(pose, points) gives their corrections."""
    now, bones = start, np.flatnonzero(allowed.any(0))
    source, target = np.concatenate([edges, edges[:, ::-1]]).T
    degree = np.maximum(np.bincount(source, minlength=len(start.points)), 1)[:, None]

    def spread(change: Array, amount: float) -> Array:
        for _ in range(passes := int(np.ceil(2 * amount))):
            change = change + amount / passes * (sum_by(source, change[target], len(change)) / degree - change)
        return change

    costs = np.r_[np.full(len(bones), WEIGHT_COST), np.full(3, REST_COST)] ** 2
    for number in range(ROUNDS):
        rows, misses = [], []
        for pose in batch():
            posed = now.posed(pose)
            push = pushes(pose, posed)
            # Each row says how a change of a weight, or of the point at rest, moves it the way that it is pushed.
            way = unit(push) * np.minimum(length(push) / 0.002, 1)[:, None]
            by_weight = ((_moved(pose[bones], now.points[:, None]) - posed[:, None]) @ way[..., None])[..., 0]
            rows.append(np.c_[by_weight * allowed[:, bones], (way[:, None] @ now.blended(pose)[..., :3])[:, 0]])
            misses.append(length(push))
        across = np.stack(rows, axis=2)
        left = across @ across.transpose(0, 2, 1) + np.diag(len(rows) * costs)
        step = np.linalg.solve(left, across @ np.stack(misses, axis=1)[..., None])[..., 0]
        ease = min(1.0, 2 * (1 - number / ROUNDS))  # so that the last batch does not have the last word
        weights = now.weights * (1 - ease * step[:, :-3].sum(1, keepdims=True))
        weights[:, bones] += ease * step[:, :-3]
        weights = np.maximum(start.weights + spread(weights - start.weights, ease * WEIGHT_SMOOTHING), 0)
        moves = spread(now.points + ease * step[:, -3:] - start.points, ease * REST_SMOOTHING)
        moves *= MOST_MOVE / np.maximum(length(moves), MOST_MOVE)[:, None]
        now = Skinning(start.points + moves, weights / np.maximum(weights.sum(1, keepdims=True), 1e-9))
    return now

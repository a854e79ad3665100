"""How far poses can slide a garment across the body, foreseen from the weights of the two."""

import numpy as np

from ..geometry.mesh import Array, length

SWING = 1.1  # radians: about the angle between the legs in a stride


def subtree_weights(weights: Array, parents: Array) -> Array:
    """From weights (V, bones): the share of each vertex that turning each joint carries along.

    parents (bones,) holds -1 for roots, and every parent comes before its children.
    """
    total = weights.sum(1, keepdims=True)
    carried = weights / np.where(total > 0, total, 1)
    for bone in np.flatnonzero(parents >= 0)[::-1]:
        carried[:, parents[bone]] += carried[:, bone]
    return carried


def drift(points: Array, own: Array, beneath: Array, joints: Array) -> Array:
    """Per garment vertex, the most that one joint's swing moves the skin under it, relative to it.

    own and beneath (V, bones) are subtree weights; joints (bones, 3) are the bones' heads.
    A skirt's middle follows each leg by half, so a leg gains on it by half its own travel.
    """
    lag = np.abs(own - beneath) * (own.any(1) & beneath.any(1))[:, None]
    result = np.zeros(len(points))
    for bone in np.flatnonzero(lag.max(0, initial=0) > 0.01):
        result = np.maximum(result, SWING * lag[:, bone] * length(points - joints[bone]))
    return result

"""Two armatures that share their bones' names, but not the places of the bones in the trunk."""

import numpy as np

from ...geometry.mesh import Array, length, transform
from ..hair.head import fit_similarity
from . import roles
from .skeleton import Skeleton

_OTHER_SPINE = 0.1  # of the trunk's length


def with_own_spine(own: Skeleton, targets: Array) -> Array:
    """The places for its joints, or NaN. Riggers agree on hips and shoulders, but put a spine where they like.

    If these two disagree, the trunk is stretched as one piece between those.
    """
    role, paired = roles.named(own), np.isfinite(targets[:, 0])
    roots = [
        np.flatnonzero(paired & (role == limb) & (role[own.parents] == roles.TRUNK))
        for limb in (roles.THIGH, roles.UPPER_ARM)
    ]
    if min(map(len, roots)) < 2:
        return targets
    corners, spine = np.concatenate(roots), paired & np.isin(role, (roles.TRUNK, roles.HEAD))
    start = fit_similarity(own.heads[corners], targets[corners])
    made, middles = transform(start, own.heads), np.array([targets[rows].mean(0) for rows in roots])
    ends = np.array([made[rows].mean(0) for rows in roots])
    along = (made - ends[0]) @ (ends[1] - ends[0]) / length(ends[1] - ends[0]) ** 2
    made += np.c_[1 - along.clip(0, 1), along.clip(0, 1)] @ (middles - ends)
    between = spine & (along > -0.3) & (role == roles.TRUNK)
    if length(made - targets)[between].max(initial=0) < _OTHER_SPINE * length(middles[1] - middles[0]):
        return targets
    if (head := spine & (role == roles.HEAD)).any():  # a hood goes with the skull
        made[head] += (targets - made)[head].mean(0)
    return np.where(spine[:, None], made, targets)

"""How a shoe stands on the floor: the angle by which it tips the foot, and how far it raises the character."""

import numpy as np

from ..geometry.mesh import Array

STEEPEST = 60  # degrees
HIGH = 0.03  # metres under the bare foot. A sole that is thinner is left in the floor, unless the artist says otherwise
_STEPS = 5  # angles tried in each degree


def _levels(places: Array, shares: Array | float, degrees: Array) -> Array:
    """(angles, N): how high points are once the toes are tipped down by the shares that follow the foot.

    places (N, 2) say how far each is ahead of the ankle and over it.
    """
    (ahead, over), turns = places.T, np.radians(degrees)[:, None]
    return over + shares * (over * (np.cos(turns) - 1) - ahead * np.sin(turns))


def resting_angle(places: Array, shares: Array, middle: Array) -> float:
    """A shoe comes to rest where the middle of the foot (2,) is lowest."""
    degrees = np.arange(STEEPEST * _STEPS + 1) / _STEPS
    heights = _levels(middle[None], 1.0, degrees)[:, 0] - _levels(places, shares, degrees).min(1)
    return float(degrees[heights.argmin()])


def rises(places: Array, shares: Array, floor: float) -> Array:
    """For each whole degree, how far the ankle must rise for the shoe to stand on a floor at this level."""
    return floor - _levels(places, shares, np.arange(STEEPEST + 1)).min(1)

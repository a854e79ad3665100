"""Cloth that the fit has moved well out of its shape. In metres."""

from collections.abc import Iterable

import numpy as np

from ...geometry.mesh import Array, dot, length, twins, vertex_normals
from ...geometry.rays import Target

MOVED, TURNED = 0.012, np.radians(30)  # a smooth lead-in may move cloth further, but does not turn it so much
PAST_HEM = 0.02  # nearer to an outer garment than this, cloth has to give way


def find(points: Array, unfitted: Array, triangles: Array, outer: Iterable[Target]) -> Array:
    """The dented vertices. `outer` holds the garments worn over this one."""
    if not (moved := length(points - unfitted) > MOVED).any():
        return np.flatnonzero(moved)
    twin = twins(unfitted)
    before, after = (vertex_normals(shape, twin[triangles])[twin] for shape in (unfitted, points))
    rows = np.flatnonzero(moved & (dot(before, after) < np.cos(TURNED)))
    for garment in outer:
        rows = rows[garment.distance(points[rows]) > PAST_HEM] if len(rows) else rows
    return rows

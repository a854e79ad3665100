"""The squeeze: baggy cloth flattens where another part of the body comes near the skin under it.

So a hand rests on wide trousers, and does not sink into them. The node groups must give what this gives.
"""

from dataclasses import dataclass

import numpy as np

from ..geometry import neighbours
from ..geometry.mesh import Array, blend, length, vertex_normals

BALL = 0.05  # m: the radius of a ball that rests on the skin, and feels what comes near
DENT = 0.017  # m: the cloth lies flat once the body is this much further into the ball than at rest


@dataclass
class Baggy:
    """A coarse copy of the body, and how far each vertex of the garment can fall towards it."""

    skin: Array  # (C,): vertices of the body
    triangles: Array
    skin_rest: Array  # (C, 3)
    room: Array  # (C,): what `room_over` gives at rest, or 0 where no cloth follows
    followed: Array  # (V, 3): the points under each garment vertex...
    falls: Array  # (V, 3): ...and how far each can take it, in metres
    part_sizes: Array  # the vertices of each of the body's objects


def room_over(skin: Array, normals: Array, rows: Array) -> Array:
    """How far the body is from the middle of the ball on each of these points."""
    middles = skin[rows] + BALL * normals[rows]
    return length(skin[neighbours.nearest(middles, skin)] - middles)


def moves(baggy: Baggy, skin: Array) -> Array:
    """Of each garment vertex, from the posed points (C, 3)."""
    normals, rows, flat = vertex_normals(skin, baggy.triangles), np.flatnonzero(baggy.room), np.zeros(len(skin))
    flat[rows] = np.clip((baggy.room[rows] - room_over(skin, normals, rows)) / DENT, 0, 1)
    return -blend(baggy.falls, (normals * flat[:, None])[baggy.followed])

"""The hairline of a head that has no marks, from where hair sits on it."""

import numpy as np

from ...geometry import neighbours
from ...geometry.mesh import Array, cells, extent, length, unit
from ..match.body import Surface
from .head import fit_sphere

_RISE = np.radians((20, 38))  # over the skull's centre. A fringe hangs lower than the first, and bald is no hairline
_TURNS = np.radians(np.linspace(-48, 48, 13))


def hairline(skin: Surface, hair: Array, up: Array, front: Array | None) -> Array | None:
    """Places along the forehead, or None if the hair is on no head. With no front, the face is the bare side."""
    feet = skin.under(hair[:: 1 + len(hair) // 3000])
    roots = feet.places[np.abs(feet.heights) < 0.25 * extent(hair)]
    if len(roots) < 8:
        return None
    # The crown is over the highest roots. The skull is about as wide as the skin just under that.
    levels = roots @ up
    top, width = roots[levels.argmax()], extent(roots[levels >= np.median(levels)])
    points = np.r_[skin.points, skin.points[skin.triangles].mean(1)]
    points = points[length(points - top) < 2.5 * width]
    if len(points) < 24 or width == 0:
        return None
    points = points[cells(points, width / 30)[0]]
    centre, radius = top - 0.35 * width * up, 0.4 * width
    for _ in range(5):
        cap = points[((points - centre) @ up > 0) & (length(points - centre) < 1.7 * radius)]
        if len(cap) < 12:
            return None
        centre, radius = fit_sphere(cap, np.ones(len(cap)))
    ways = unit(points - centre)[length(points - centre) < 1.6 * radius]
    strands = unit(np.r_[roots, hair[:: 1 + len(hair) // 3000]] - centre)
    if not len(ways) or (strands @ up).max() < 0:
        return None

    def bareness(directions: Array) -> Array:
        return length(directions - strands[neighbours.nearest(directions, strands)])

    if front is None:
        band = ways[np.abs(ways @ up + 0.1) < 0.5]
        front = bareness(band) ** 2 @ band
    front = unit(front - up * (front @ up))
    rises = np.linspace(_RISE[0], _RISE[1], 8)
    around = np.outer(np.cos(_TURNS), front) + np.outer(np.sin(_TURNS), np.cross(up, front))
    tried = around * np.cos(rises)[:, None, None] + up * np.sin(rises)[:, None, None]
    bare = (bareness(tried.reshape(-1, 3)) > 0.08).reshape(len(rises), -1).mean(1) > 0.5
    return skin.under(centre + radius * tried[min(int(bare.sum()), len(rises) - 1)]).places

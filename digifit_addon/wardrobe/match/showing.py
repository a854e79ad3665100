"""A match as a picture: one pattern on both bodies, so that the artist sees where it slips."""

import numpy as np

from ...geometry.mesh import Array, extent, join
from ...geometry.refine import refine
from . import record
from .bodies import Body
from .matching import Match

_SQUARES = 24  # over the standard's height


def chequered(standard: Body, character: Body, match: Match) -> tuple[Array, Array, Array, Array]:
    """Points in world space, triangles, colours, and the places (P, 2, 3) of the pins."""
    skin, side = match.standard, extent(match.standard.points) / _SQUARES
    both, triangles = refine(
        np.c_[skin.points, match.points], skin.triangles, np.empty((len(skin.triangles), 3, 0)), side / 6
    )[:2]
    own = both[:, :3] - skin.points.min(0)
    colours = (0.35 + 0.65 * own / own.max(0)) * (1 - 0.45 * (np.floor(own / side).sum(1, keepdims=True) % 2))
    meshes = [(standard.in_world(both[:, :3]), triangles), (character.in_world(both[:, 3:]), triangles)]
    pairs = record.pins(standard, character).T
    places = [body.in_world(body.points[rows]) for body, rows in zip((standard, character), pairs, strict=True)]
    return *join(meshes), np.r_[colours, colours], np.stack(places, axis=1)

"""A match as a picture: one pattern on both bodies, so that the artist sees where it slips."""

import numpy as np

from ...geometry.mesh import Array, extent, join
from ...geometry.refine import refine
from .body import Body
from .match import Match

_SQUARES = 24  # over the standard's height


def chequered(standard: Body, character: Body, match: Match, pins: Array) -> tuple[Array, Array, Array, Array]:
    """Points in world space, triangles, colours, and the places (P, 2, 3) of the pins."""
    skin, side = match.standard, extent(match.standard.points) / _SQUARES
    both, triangles = refine(
        np.c_[skin.points, match.points], skin.triangles, np.empty((len(skin.triangles), 3, 0)), side / 6
    )[:2]
    own = both[:, :3] - skin.points.min(0)
    colours = (0.35 + 0.65 * own / own.max(0)) * (1 - 0.45 * (np.floor(own / side).sum(1, keepdims=True) % 2))
    meshes = [(standard.in_world(both[:, :3]), triangles), (character.in_world(both[:, 3:]), triangles)]
    places = [body.in_world(body.points[rows]) for body, rows in zip((standard, character), pins.T, strict=True)]
    return *join(meshes), np.r_[colours, colours], np.stack(places, axis=1)

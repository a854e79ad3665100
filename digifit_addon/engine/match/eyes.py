"""The level of a humanoid's eyes. Shape alone cannot tell it, and a cartoon has them far lower than a man."""

import numpy as np

from ...geometry.mesh import Array, components, smoothstep
from .anatomy import HEAD, Anatomy, Rigging
from .limbs import Flesh
from .patches import sides, vertex_areas
from .roles import is_eye

# These are shares of the head's box.
_USUAL = 0.52  # over the chin, on a grown person
_SAME = (0.03, 0.06)  # a smaller difference may be that of the guess


def _box(points: Array, shares: Array, axes: Array) -> tuple[Array, Array] | None:
    """The lowest corner and the size, along the axes."""
    head = points[shares[:, HEAD] > 0.6] @ axes.T
    return (head.min(0), np.ptp(head, axis=0) + 1e-9) if len(head) > 8 else None


def find(rigging: Rigging, body: Anatomy) -> Array | None:
    """A point between them, from eye bones, or else from a pair of round, loose pieces on the face."""
    skeleton, surface = rigging.skeleton, rigging.surface
    if not (box := _box(surface.points, body.shares, body.axes)):
        return None

    def on_face(places: Array) -> Array:
        x, y, z = ((places @ body.axes.T - box[0]) / box[1]).T
        return (np.abs(np.abs(x - 0.5) - 0.2) < 0.17) & (np.abs(y - 0.2) < 0.35) & (np.abs(z - 0.45) < 0.3)

    bones = skeleton.heads[np.array([*map(is_eye, skeleton.labels)]) & on_face(skeleton.heads)]
    if len(bones) > 1:
        return bones.mean(0)
    piece = np.unique(components(len(surface.points), sides(surface.triangles)), return_inverse=True)[1]
    local, areas = surface.points @ body.axes.T, np.bincount(piece, vertex_areas(surface.points, surface.triangles))
    lows, highs = np.full((len(areas), 3), np.inf), np.full((len(areas), 3), -np.inf)
    np.minimum.at(lows, piece, local)
    np.maximum.at(highs, piece, local)
    middles, (wide, _, tall) = (lows + highs) / 2 @ body.axes, (highs - lows).T
    found = np.flatnonzero(
        on_face(middles) & (tall > 0.6 * wide) & (tall < 0.35 * box[1][2]) & (wide > 0.04 * box[1][0])
    )
    pair = found[np.argsort(-areas[found])[:2]]
    if len(pair) < 2:
        return None
    across, _, up = (middles[pair[0]] - middles[pair[1]]) @ body.axes.T / box[1]
    return middles[pair].mean(0) if abs(across) > 0.15 and abs(up) < 0.02 else None


def levelled(own: Flesh, points: Array, theirs: Anatomy) -> Array:
    """The standard's points on a character, with the face slid up or down until the eyes are level."""
    own_eyes, axes = own.anatomy.eyes, theirs.axes
    if theirs.eyes is None or not (box := _box(own.points, own.shares, own.anatomy.axes)):
        return points
    x, y, z = ((own.points @ own.anatomy.axes.T - box[0]) / box[1]).T
    eye = _USUAL if own_eyes is None else (own_eyes @ own.anatomy.axes[2] - box[0][2]) / box[1][2]
    near = own.of(HEAD) * np.exp(-(((z - eye) / 0.04) ** 2)) * (y < 0.4) * (np.abs(x - 0.5) < 0.35)
    if near.sum() <= 0:
        return points
    levels = points @ axes[2]
    lacking, tall = theirs.eyes @ axes[2] - np.average(levels, weights=near), np.ptp(levels[own.shares[:, HEAD] > 0.6])
    lacking = np.clip(lacking, -0.25 * tall, 0.25 * tall) * smoothstep(*_SAME, abs(lacking) / tall)
    shares = np.interp(z, (0, eye, eye + 0.15, 1), (0, 1, 1, 0)) * smoothstep(0.9, 0.3, y) * own.shares[:, HEAD]
    return points + np.outer(lacking * shares, axes[2])

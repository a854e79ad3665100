"""The last step of a refit: new creases are flattened and layers put back in order, clear of the skin."""

import numpy as np

from ...geometry.mesh import Array, dot, edges_of, length, sum_by
from . import folds
from .body import Surface
from .cloth import Cloth
from .posing import applied

BEND = np.radians(20)  # by which a fold may change
LAYERS, THINNEST = 0.03, 0.002  # metres: sheets this near keep their order, and this much of their distance
CLEAR = 0.003  # metres of its gap that cloth must keep
ROUNDS, STEPS = 6, 14
_STRIDE = 0.12  # of its edges is the most that a vertex moves at a time


def iron(
    cloth: Cloth,
    points: Array,
    maps: Array,
    skin: Surface,
    scale: float,
    free: Array,
    over_skin: Array,
    walls: Array,
    left: float,
) -> Array:
    """Position-based dynamics on the garment's own vertices. free and over_skin are shares, for the cloth's points.

    It stops once the faults are under the share left of the vertices.
    """
    count, triangles = cloth.rows.max() + 1, cloth.own_triangles
    made, now, free = cloth.points[:count], points[:count].copy(), free[:count, None]
    hinges = folds.hinges(triangles)[0]
    rest = folds.angles(made[hinges])
    layers = folds.Layers.of(made, triangles, cloth.feet.normals, LAYERS * cloth.size, skin.new_tree)
    apart, turned = layers.gaps(made)
    turned = applied(maps[layers.vertices], turned)
    spans = length(now[triangles] - now[np.roll(triangles, 1, axis=1)]).mean(1)
    furthest = (
        _STRIDE
        * np.bincount(triangles.ravel(), spans.repeat(3), count)
        / np.bincount(triangles.ravel(), minlength=count).clip(1)
    )
    sides, thinnest = np.sign(apart), scale * np.minimum(0.6 * np.abs(apart), THINNEST * cloth.size)
    pairs, pair_shares = np.c_[layers.vertices, layers.corners], np.c_[np.ones(len(apart)), -layers.shares]
    outside = np.flatnonzero((cloth.feet.heights > 0) & (over_skin > 0.5))
    least = scale * np.minimum(0.6 * cloth.feet.heights[outside], CLEAR * cloth.size)
    corners, shares = cloth.corners[outside], cloth.shares[outside]

    sides_of = np.r_[edges_of(triangles)[0], edges_of(triangles)[0][:, ::-1]]
    degrees = np.bincount(sides_of[:, 0], minlength=count).clip(1)[:, None]
    detail = applied(maps[:count], made - sum_by(sides_of[:, 0], made[sides_of[:, 1]], count) / degrees)

    def bent(rows: Array, allowed: float) -> Array:
        change = (folds.angles(now[hinges[rows]]) - rest[rows] + np.pi) % (2 * np.pi) - np.pi
        return change - change.clip(-allowed, allowed)

    def project(vertices: Array, slopes: Array, lacking: Array) -> None:
        """Move the vertices (C, K) along the slopes (C, K, 3) until each constraint has gained what it lacks."""
        sizes = dot(slopes, slopes)
        total = sizes.sum(1) + 1e-20
        says = np.sqrt(sizes / total[:, None])
        moves = slopes * (says * (lacking / total)[:, None])[..., None]
        sums = sum_by(vertices.ravel(), np.c_[moves.reshape(-1, 3), says.ravel()], count)
        moves = sums[:, :3] / (sums[:, 3:] + 1e-9)
        now[:] += free * moves * np.minimum(1, furthest / (length(moves) + 1e-20))[:, None]

    for number in range(ROUNDS):
        feet = skin.under(cloth.flat(now)[outside])
        creased = bent(np.arange(len(hinges)), 0.6 * BEND) != 0
        crossed = (sides * layers.gaps(now)[0] < 0).sum()
        if max(crossed, (bent(creased, 1.3 * BEND) != 0).sum(), 3 * (feet.heights < 0).sum()) <= left * count:
            break
        # Folds that are past flattening are first smoothed out.
        knotted = np.isin(np.arange(count), hinges[creased][bent(creased, 3 * BEND) != 0])[:, None] * free
        for _ in range(4 if number < ROUNDS - 1 else 0):
            now += 0.5 * knotted * (sum_by(sides_of[:, 0], now[sides_of[:, 1]], count) / degrees - now + detail)
        watched = np.flatnonzero(np.isin(hinges, hinges[creased]).any(1))
        near = np.flatnonzero((feet.heights < 4 * CLEAR * scale * cloth.size) & (feet.of(skin.rims) < 0.99))
        normals = feet.outward[near]
        levels = dot(feet.places[near], normals) + least[near]
        for _ in range(STEPS):
            rows = np.flatnonzero(excess := bent(watched, BEND))
            project(hinges[watched[rows]], folds.gradients(now[hinges[watched[rows]]]), -excess[rows].clip(-0.5, 0.5))
            gaps, facing = layers.gaps(now)
            rows = np.flatnonzero(((lacking := thinnest - sides * gaps) > 0) & (dot(facing, turned) > 0))
            project(pairs[rows], pair_shares[rows, :, None] * (facing * sides[:, None])[rows, None], lacking[rows])
            lacking = levels - np.einsum("nk,nkd,nd->n", shares[near], now[corners[near]], normals, optimize=False)
            rows = np.flatnonzero(lacking > 0)
            project(corners[near[rows]], shares[near[rows], :, None] * normals[rows, None], lacking[rows])
            now += (
                walls[:count, :3]
                * np.minimum(walls[:count, 3] - dot(now, walls[:count, :3]), furthest).clip(0)[:, None]
            )
    return cloth.flat(now)

"""What Conform's blend leaves to do at the roots: skin that hair must not follow, and gaps to restore."""

from collections.abc import Callable, Sequence
from itertools import product

import numpy as np

from ...geometry import neighbours
from ...geometry.mesh import Array, cells, length, smoothstep, sum_by, transform, unit
from ...geometry.sparse import Laplacian
from ..match.body import Surface
from .head import Head, fit_affine

# Lengths are in head radii.
FEATURE = 0.13  # skin that stands out this far from the skin around it is no part of the skull
MARGIN = 0.2
BUMP, _BESIDE = 0.42, np.cos(np.radians(22))  # skin that rises higher than this, this near, is a horn
CLOSE, LOOSE = 0.25, 0.5  # hair keeps its gap up to the first height, and its style past the second
BLURS = (0.5, 0.3, 0.2, 0.15, 0.12, 0.1)
_ASTRAY = 0.18  # skin that is found this far from where it was expected is other skin
_GRAZING, _SUNK = 0.01, 8.0  # hair that has come this near the skin has so much more say
_SAMPLE = 12_000


def features(head: Head, controls: Array, skull: Array, moved: Array, keys: Sequence[Array]) -> Array:
    """True for the controls that a horn, a crest or a long ear takes with it, now or under any shape key."""
    local = head.local(controls)
    rows = np.flatnonzero(length(local) < 1.7)
    coarse = rows[cells(local[rows], 0.15)[0]]
    around = coarse[neighbours.several(local[rows], local[coarse], 60)[0]]
    back, found = np.linalg.inv(fit_affine(controls[skull], moved[skull])), np.zeros(len(controls), bool)
    # A key that opens the jaw must still take a beard along.
    shapes = [(transform(back, moved) - controls, np.ones(len(rows), bool))]
    shapes += [(key @ back[:3, :3].T, head.cranium(controls[rows])) for key in keys]
    for moves, where in shapes:
        if length(moves[rows]).max() > FEATURE * head.radius:
            found[rows] |= where & (length(moves[rows] - np.median(moves[around], axis=1)) > FEATURE * head.radius)
    return found


def clear_of(head: Head, points: Array, avoided: Array) -> Array:
    """True for the points that are a margin away from these."""
    return length(points - avoided[neighbours.nearest(points, avoided)]) > MARGIN * head.radius


def around_features(head: Head, surface: Surface, wanted: Array, weights: Array) -> Array:
    """The moves that take a head's vertices to wanted, by weights. A horn keeps its shape, and rides on the scalp."""
    skin, local = surface.skin, head.local(surface.points)
    wanted, weights = wanted[skin.source], weights[skin.source]
    moves, rows = (wanted - skin.points) * weights[:, None], np.flatnonzero(weights > 0)
    odd = (length(local) > 1.5) & (length(local) < 3) & (local[:, 2] > 0)
    odd[rows] |= features(head, wanted[rows], head.cranium(wanted[rows]), skin.points[rows], [])
    if odd.any():
        odd[rows] |= ~clear_of(head, skin.points[rows], skin.points[odd])
        moves = Laplacian.of_mesh(skin.points, skin.triangles).fill(moves, ~odd)
    return np.r_[moves, np.zeros((1, 3))][skin.welded]


def gap_moves(
    hair: Array,
    fitted: Array,
    standard: Surface,
    character: Surface,
    head: Head,
    scale: float,
    counts: Callable[[Array], Array],
) -> Array:
    """What takes fitted hair back to the gap that it was made with, times scale.

    counts tells which points of the standard's skin have a say.
    """
    rows = np.arange(0, len(hair), 1 + len(hair) // _SAMPLE)
    made, moves = standard.under(hair[rows]), np.zeros_like(hair)
    radius, on_head = head.radius, smoothstep(2.2, 1.4, length(head.local(hair[rows])))
    held = (1 - smoothstep(CLOSE, LOOSE, made.heights / radius)) * counts(made.places)
    expected = fitted[rows] - (hair[rows] - made.places) @ fit_affine(hair[rows], fitted[rows])[:3, :3].T
    for blur in BLURS:
        points = fitted[rows] + moves[rows]
        feet = character.under(points)
        lacking = scale * made.heights - feet.heights
        outward = unit((points - feet.places) * np.sign(feet.heights)[:, None] + 0.02 * scale * radius * feet.normals)
        # Far too little room means a feature that the standard lacks, which hair passes through.
        trust = held * (1 - smoothstep(0.6 * FEATURE, 1.2 * FEATURE, np.abs(lacking) / (scale * radius)))
        trust *= length(feet.places - expected) < _ASTRAY * scale * radius
        trust *= 1 if blur == BLURS[0] else on_head  # hanging hair is only eased, or it would ridge
        say = 1 + _SUNK * trust * (feet.heights < np.minimum(scale * made.heights / 2, _GRAZING * radius))
        moves += _blurred(hair / (blur * radius), rows, outward * (trust * lacking)[:, None], say)
    return moves


def over_bumps(hair: Array, fitted: Array, standard: Surface, character: Surface, head: Head, theirs: Head) -> Array:
    """What lifts fitted hair over a quiff or a corner of the skull that shows through it. Horns still pass through."""
    rows = np.flatnonzero(head.local(hair)[:, 2] > 0)
    rows = rows[:: 1 + len(rows) // _SAMPLE]
    away, moves = fitted - theirs.centre, np.zeros_like(fitted)
    ways, tree = unit(away), character.new_tree(character.points, character.triangles)
    hit, _, exits = tree.cast(fitted[rows], ways[rows], BUMP * theirs.radius)
    rows, lifts = rows[hit], 1.2 * length(exits - fitted[rows[hit]]) + _GRAZING * theirs.radius
    if not len(rows):
        return moves
    lifts *= standard.under(hair[rows]).heights > 0
    order = np.argsort(-lifts)
    order = order[cells(ways[rows[order]], 0.06)[0]]
    skin, most = character.points - theirs.centre, np.zeros(len(fitted))
    skin = skin[length(skin) < 5 * theirs.radius]
    bearings, heights = unit(skin), length(skin)
    for row, lift in zip(rows[order], lifts[order], strict=True):
        if heights[bearings @ ways[row] > _BESIDE].max(initial=0) < length(away[row]) + BUMP * theirs.radius:
            reach = 0.2 + 3 * lift / theirs.radius
            most = np.maximum(most, lift * smoothstep(reach, 0.05, length(ways - ways[row])))
    return ways * most[:, None]


def _blurred(points: Array, rows: Array, values: Array, say: Array) -> Array:
    """The values of some rows, spread to all the points through a unit grid. Cards and curves have no surface."""
    low = np.floor(points - points.min(0)).astype(int)
    part, strides = points - points.min(0) - low, np.cumprod([1, *(low.max(0)[:2] + 2)])
    corners = [
        ((low + step) @ strides, np.abs(1 - np.array(step) - part).prod(1)) for step in product((0, 1), repeat=3)
    ]
    values = np.c_[values, np.ones(len(rows))] * say[:, None]
    used = np.unique([cell[rows] for cell, _ in corners])
    grid = np.add.reduce(
        [
            sum_by(np.searchsorted(used, cell[rows]), values * share[rows, None], len(used) + 1)
            for cell, share in corners
        ]
    )
    total = np.zeros((len(points), 4))
    for cell, share in corners:
        total += grid[np.where(np.isin(cell, used), np.searchsorted(used, cell), -1)] * share[:, None]
    return total[:, :3] / (total[:, 3:] + 0.02)

"""Keeping a layer under another once both have fewer triangles."""

import numpy as np

from ...geometry.mesh import Array, barycentric, blend, length, sum_by, twins, unit, vertex_normals
from ...geometry.rays import Caster

Shape = tuple[Array, Array]  # points in metres, and triangles

REACH = 0.03  # layers further apart than this do not cross
_DEEPEST, _LEAST_GAP = 0.015, 0.001
_SLACK, _MOST_SLACK = 0.08, 0.004  # room for poses, which bend long edges differently: of an edge, and in metres
_ROUNDS = 3
_PLACES = np.array([(a, b, 3 - a - b) for a in range(4) for b in range(4 - a)]) / 3


def moves(
    caster: Caster, inner: tuple[Shape, Shape], outer: tuple[Shape, Shape], gap: float, bends: Array, two_sided: bool
) -> Array:
    """How to move the inner layer's points, so that it is as far from the outer as it was, or the gap if that is less.

    Each layer is given before and after it was reduced. Where the inner one bends (V,), from 0 to 1, it gets room for
    poses too. The outer is looked for ahead of it, and if it is two-sided also behind.
    """
    (points, triangles), twin = inner[1], twins(inner[1][0])
    triangles, moved = twin[triangles], np.zeros(points.shape)
    if not all(len(faces) for _, faces in (*inner, *outer)):
        return moved
    low, high = outer[0][0].min(0) - REACH, outer[0][0].max(0) + REACH
    near = triangles[(points[triangles].max(1) > low).all(1) & (points[triangles].min(1) < high).all(1)]
    if not len(near):
        return moved
    corners, shares = np.repeat(near, len(_PLACES), axis=0), np.tile(_PLACES, (len(near), 1))

    def at(values: Array) -> Array:
        return np.einsum("nk,nkd->nd", shares, values[corners])

    with caster.target(*inner[0]) as whole, caster.target(*outer[0]) as cloth:
        old = inner[0][1][whole.nearest_triangle(at(points))]
        within = barycentric(at(points), inner[0][0][old])
        was, ways = blend(within, inner[0][0][old]), unit(blend(within, vertex_normals(*inner[0])[old]))
        ahead, behind = cloth.cast(was, ways, REACH), cloth.cast(was, -ways, 2 * REACH)
    turned = np.isinf(ahead) & (behind < REACH) & two_sided
    ways[turned], ahead[turned], behind[turned] = -ways[turned], behind[turned], np.inf
    under = np.isfinite(ahead)
    corners, shares, ways, ahead, behind = corners[under], shares[under], ways[under], ahead[under], behind[under]
    sides = length(points[corners] - points[np.roll(corners, 1, axis=1)]).mean(1)
    slack = np.minimum(np.minimum(_SLACK * sides, _MOST_SLACK), behind / 8) * bends[corners].max(1)
    wanted, back = np.minimum(ahead, max(gap, _LEAST_GAP)) + slack, np.minimum(_DEEPEST, behind / 2)
    with caster.target(*outer[1]) as cloth:
        for _ in range(_ROUNDS):
            clear = cloth.cast(at(points + moved) - ways * back[:, None], ways, REACH + _DEEPEST) - back
            lack = np.maximum(wanted - clear, 0)
            if lack.max(initial=0) < 3e-4:
                break
            parts, step = (lack / (shares**2).sum(1))[:, None] * shares, np.zeros(len(points))
            np.maximum.at(step, corners, parts)
            way = sum_by(corners.ravel(), (parts[..., None] * ways[:, None]).reshape(-1, 3), len(points))
            moved -= unit(way) * step[:, None]
            moved *= np.minimum(1, _DEEPEST / np.maximum(length(moved), 1e-9))[:, None]
    return moved[twin]

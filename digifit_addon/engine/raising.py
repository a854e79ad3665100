"""The reference for moving hair up or down. The hair's node group and every runtime must give what `raised` gives.

Hair that moved straight would sink into the scalp. So each point slides along the skin instead, and stops short of
what is still in its way, such as an ear. Both are measured once. In metres.
"""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..geometry.mesh import Array, blend, cells, dot, is_inside_out, length, smoothstep, twins, unit, vertex_normals
from ..geometry.raster import sample
from ..geometry.rays import Caster, Target
from . import encoding
from .survey import scatter

HAT_ROOM = 0.5  # the share of its headroom that hair may rise by: rising also slides it under the hat
FURTHEST = 0.2
_STEPS = (0, 0.005, 0.015, 0.03, 0.06, 0.1, FURTHEST)  # the offsets that are tried
_AROUND, _SPOTS = 0.1, 4000  # skin this near the hair is sampled so often
_BLUR = 0.015  # of its normals, at the skin itself
_FLARE = 0.15  # the slope at which sliding hair leaves the skin, which has bumps that the blend does not
_CLOSE = (0.01, 0.03)  # hair flares if it is nearer the skin than this
_CLEARANCE, _DEEP = 0.001, 0.03
_CELL = 0.004  # points this close are measured as one
_GIVE = 1.0  # how much further than a stopped point its neighbours go, for each metre between them


class Slides(NamedTuple):
    """For each point, (V, 4): its move for each metre of offset, then the offset at which it stops."""

    lowering: Array
    raising: Array


class Hat(NamedTuple):
    """A garment over the hair, as the hair's points see it."""

    mask: Array
    gap: float  # the character's and its own
    uv: Array
    height: Array


def raised(slides: Slides, offset: float, hats: Sequence[Hat] = ()) -> Array:
    """The moves (V, 3) for a signed offset. Under a hat, hair rises only as far as it has room."""
    rise, (low, high) = np.full(len(slides.raising), offset), encoding.CEILING_RANGE
    for hat in hats:
        level = sample(hat.mask, hat.uv)[:, 2]
        room = low + level * (high - low) - hat.gap - np.minimum(hat.height, high)
        uncovered = 1 - np.minimum((1 - level) * encoding.GAP_FADE, 1)
        rise = np.minimum(rise, np.maximum(room, 0) * HAT_ROOM + uncovered * abs(offset))
    slide = slides.lowering if offset < 0 else slides.raising
    return slide[:, :3] * np.minimum(np.abs(rise), slide[:, 3])[:, None]


def measure(caster: Caster, hair: tuple[Array, Array], skin: tuple[Array, Array], up: Array) -> Slides:
    """hair and skin are points and triangles, of which strands have none."""
    points, triangles = hair
    spots, normals = _spots(*skin, points)
    first, cell = cells(points, _CELL)
    outwards = _blended(points[first], spots[::2], normals[::2])[cell]
    found, ease = [], partial(_eased, points[first], cell)
    with caster.target(spots, triangles[:0]) as cloud, caster.target(*skin) as body:
        close = 1 - smoothstep(*_CLOSE, body.distance(points))
        outwards += (unit(outwards) - outwards) * close[:, None]
        probes = spots, normals, np.minimum(body.cast(spots - _CLEARANCE * normals, -normals, _AROUND), _DEEP)
        # What the artist has put under the skin may stay there.
        rows = _beneath(caster, *hair, *probes) < 0
        clear = [values[rows] for values in probes]
        for straight in (-up, up):
            into = -outwards @ straight
            along = np.sqrt(np.maximum(1 - into**2, 0))
            ways = straight + outwards * np.maximum(into + _FLARE * close * along, 0)[:, None]
            spot = cloud.nearest_vertex(points)
            outside = dot(points - spots[spot], normals[spot]) > 0
            stops = ease(np.full(len(points), FURTHEST), outside, _free(body, points, ways)[outside])
            # Points that clear an ear may have a face between them that does not.
            for last, offset in pairwise(_STEPS if len(triangles) else ()):
                for _ in range(2):  # holding some back tilts the faces beside them
                    moved = points + ways * np.minimum(stops, offset)[:, None]
                    sunk = _beneath(caster, moved, triangles, *clear)
                    held = triangles[sunk[sunk >= 0]]
                    if not len(held):
                        break
                    stops = ease(stops, held, last)
            found.append(np.c_[ways, stops])
    return Slides(*found)


def _spots(points: Array, triangles: Array, hair: Array) -> tuple[Array, Array]:
    """Evenly spread on the skin near the hair, with their normals."""
    welded = twins(points)[triangles[:, ::-1] if is_inside_out(points, triangles) else triangles]
    away = length(points - points.clip(hair.min(0), hair.max(0)))[welded].min(1)
    corners, weights, _ = scatter(points, welded[away < away.min() + _AROUND], _SPOTS)
    return blend(weights, points[corners]), unit(blend(weights, vertex_normals(points, welded)[corners]))


def _blended(points: Array, spots: Array, normals: Array) -> Array:
    """The mean normal of the skin, over a wider patch for points that are further from it. So no ponytail kinks."""
    points, spots, means = (points - spots[0]).astype(np.float32), (spots - spots[0]).astype(np.float32), []
    for batch in np.array_split(points, 1 + len(points) // 200):
        nearness = 1 / (dot(batch, batch)[:, None] + (dot(spots, spots) + _BLUR**2) - 2 * batch @ spots.T)
        weights = nearness * nearness * nearness
        means.append(weights @ normals.astype(np.float32) / weights.sum(1, keepdims=True))
    return np.concatenate(means)


def _free(target: Target, places: Array, moves: Array) -> Array:
    """The offset at which each place comes close to the target."""
    distance = np.maximum(target.cast(places, unit(moves), FURTHEST) - _CLEARANCE, 0)
    return np.minimum(distance / np.maximum(length(moves), 1e-6), FURTHEST)


def _beneath(caster: Caster, points: Array, triangles: Array, spots: Array, normals: Array, depths: Array) -> Array:
    """For each spot of skin, the triangle of hair that lies within this depth under it, or -1."""
    with caster.target(points, triangles) as faces:
        hits = faces.cast(spots, -normals, _DEEP)
        found, rows = np.full(len(spots), -1), hits < depths
        found[rows] = faces.nearest_triangle(spots[rows] - normals[rows] * hits[rows, None])
    return found


def _eased(centres: Array, cell: Array, stops: Array, rows: Array, limits: Array | float) -> Array:
    """With these points held to these limits. So are their neighbours on any card, or the hair would tear."""
    eased, own = np.empty(len(centres), np.float32), np.full(len(centres), FURTHEST)
    eased[cell] = stops
    np.minimum.at(own, cell[rows], limits)
    x, y, z = np.ascontiguousarray(centres.T, np.float32)
    for at in np.argsort(own)[: np.count_nonzero(own < FURTHEST)]:
        if own[at] < eased[at]:
            apart = np.sqrt((x - x[at]) ** 2 + (y - y[at]) ** 2 + (z - z[at]) ** 2)
            np.minimum(eased, float(own[at]) + _GIVE * apart, out=eased)
    return eased[cell]

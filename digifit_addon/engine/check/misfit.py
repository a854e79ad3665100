"""Garments that no fit can mend, because they are not where the body is. In metres; no bpy.

Counting pixels misses these: an arm beside its sleeve pokes through nothing.
"""

from typing import NamedTuple

import numpy as np

from ...geometry.mesh import Array, area_vectors, blend, components, edges_of, length, spiral, twins, unit
from ...geometry.rays import Caster, Target
from ..bake.fields import BENEATH
from ..survey import Survey, scatter

FLOATS, MISSES, DEEP = "FLOATS", "MISSES", "DEEP"
SPOTS = 2000  # on a garment
ADRIFT = 0.1  # some part of whatever is worn is nearer the skin than this
CLEAR = 0.04  # cloth this far from the skin may enclose nothing
BURIED = 0.06  # and this far inside the body may be beyond the bake's reach
LINING, SLEEVE, WIDEST = 0.03, (0.045, 0.25), 0.55  # widths: of the cloth itself, of a sleeve, and of a whole garment
LIMB = 0.4  # the furthest that a limb leaves the cloth from the empty part of its sleeve
# The least areas that count: of an empty sleeve, of an empty garment, and of skin beyond reach.
EMPTY_SLEEVE, EMPTY_GARMENT, DEEP_SKIN = 0.008, 0.1, 0.008
POSED = 7.0  # times as much sleeve must be empty in a pose, where a chin may cut the collar beside a lowered hood
OPENING = 0.02, 0.12  # the radii of a sleeve's or leg's opening
CUT = 0.0008  # the least area of cloth across a limb, near such an opening
_AROUND = spiral(24)


class Misfit(NamedTuple):
    kind: str
    places: Array  # (N, 3): where it shows


class _Cloth(NamedTuple):
    """Spots of a garment."""

    points: Array
    normals: Array
    area: float  # of one spot
    feet: Array  # the nearest spot of the body
    height: Array  # negative inside the body


def diagnose(survey: Survey, garment: Target, points: Array, triangles: Array, posed: bool = False) -> Misfit | None:
    """What is wrong with a garment on the surveyed body, if anything. The target is of these triangles."""
    if not len(triangles):
        return None
    corners, weights, area = scatter(points, triangles, SPOTS)
    spots = blend(weights, points[corners])
    cloth = _Cloth(spots, unit(area_vectors(points, corners)), area, *survey.beneath(spots))
    if cloth.height.min() > ADRIFT:
        return Misfit(FLOATS, spots)
    exits = _exits(survey, garment, cloth)
    if len(exits) * area > CUT and len(rim := _empty_openings(survey, points, triangles, exits, area)):
        return Misfit(MISSES, rim)
    least = EMPTY_SLEEVE * (POSED if posed else 1) / area
    found = _emptiness(survey, garment, cloth, exits, posed) if (cloth.height > CLEAR).sum() > least else None
    if found and len(found.places) > least:
        return found
    if cloth.height.min() < -BURIED and len(skin := _beyond_reach(survey, garment)) * survey.area > DEEP_SKIN:
        return Misfit(DEEP, skin)
    return None


def of(survey: Survey, caster: Caster, points: Array, triangles: Array) -> Misfit | None:
    with caster.target(points, triangles) as garment:
        return diagnose(survey, garment, points, triangles)


def _empty_openings(survey: Survey, points: Array, triangles: Array, exits: Array, area: float) -> Array:
    """The rims of openings that no limb passes through, while one comes out through the cloth nearby."""
    edges, of_triangles = edges_of(twins(points)[triangles])
    rims, found = edges[np.bincount(of_triangles.ravel()) == 1], [np.empty((0, 3))]
    loops = components(len(points), rims)[rims[:, 0]]
    for loop in np.flatnonzero(np.bincount(loops) > 4):
        ends = points[rims[loops == loop]]
        rim, shares = ends.mean(1), length(ends[:, 0] - ends[:, 1])
        centre = np.average(rim, axis=0, weights=shares)
        if (length(exits - centre) < SLEEVE[1]).sum() * area <= CUT:
            continue
        _, narrow, wide = np.sqrt(np.abs(2 * np.linalg.eigvalsh(np.cov(rim.T, aweights=shares, ddof=0))))
        if max(OPENING[0], wide / 4) < narrow and wide < OPENING[1]:
            disc = centre + np.multiply.outer((0.1, 0.35, 0.6), rim - centre).reshape(-1, 3)
            found += [rim] * bool((survey.beneath(disc)[1] < 0).mean() < 0.03)
    return np.concatenate(found)


def _emptiness(survey: Survey, garment: Target, cloth: _Cloth, exits: Array, posed: bool) -> Misfit | None:
    """A garment, or a long sleeve or leg of it, that goes round nothing."""
    if not len(exits) and (cloth.height > CLEAR).mean() < 1 / 3:
        return None
    ways = np.r_[cloth.normals, -cloth.normals]
    across = garment.cast(np.tile(cloth.points, (2, 1)) + ways * LINING, ways, WIDEST).reshape(2, -1) + LINING
    rows = np.flatnonzero(np.isfinite(across.min(0)))  # spots that face another wall of the garment
    points, width, side = cloth.points[rows], across.min(0)[rows], across.argmin(0)[rows]
    middle = points + cloth.normals[rows] * (width * (0.5 - side))[:, None]
    room = survey.beneath(middle)[1]
    asked, filled = (cloth.height[rows] > CLEAR) & (room > 0), (room < 0).sum()
    much = max(EMPTY_GARMENT / cloth.area, SPOTS / 8, 3 * filled)
    if not len(exits) and asked.sum() <= much:
        return None
    points, width, middle, room = points[asked], width[asked], middle[asked], room[asked]

    origins, ways = np.repeat(middle, len(_AROUND), axis=0), np.tile(_AROUND, (len(middle), 1))
    to_cloth, to_skin = (t.cast(origins, ways, WIDEST).reshape(-1, len(_AROUND)) for t in (garment, survey.body))
    walled = (to_cloth < np.minimum(to_skin, 2 * width[:, None])).mean(1)
    bodiless = (to_skin < to_cloth).mean(1) < 0.15

    tube = bodiless & (walled > (0.8 if posed else 0.7)) & (width > SLEEVE[0])  # a pleat is open along one side
    empty = (tube & (walled > 0.8)) | (bodiless & (walled > 0.6) & (width > 0.8 * SLEEVE[1]))
    if np.isinf(to_cloth[empty]).sum() <= 0.01 * to_cloth[empty].size:  # a rucksack has no openings
        return None
    # The room between a gown's layers is empty too, but the body is in the middle of it.
    if empty.sum() > much and survey.beneath(middle[empty].mean(0)[None])[1][0] > 0.6 * np.median(room[empty]):
        return Misfit(FLOATS, points[empty])
    sleeve = points[tube & (width < SLEEVE[1])]
    sleeve = sleeve[(length(sleeve[:, None] - exits) < LIMB).any(1)]  # no limb comes out beside a lowered hood
    return Misfit(MISSES, sleeve)


def _exits(survey: Survey, garment: Target, cloth: _Cloth) -> Array:
    """Where cloth cuts through the middle of a limb that is bare from there on."""
    rows = np.flatnonzero(cloth.height < -0.01)
    if not len(rows) or not len(rows := rows[-cloth.height[rows] > 0.5 * survey.depth[cloth.feet[rows]]]):
        return np.empty((0, 3))
    cuts, skin, normals = cloth.points[rows], survey.points[::8], survey.normals[::8]
    near = length(cuts[:, None] - skin) < SLEEVE[1] / 2
    bare = np.isinf(garment.cast(skin - 0.01 * normals, normals, BURIED))
    return cuts[(near & bare).sum(1) > 0.3 * near.sum(1)]


def _beyond_reach(survey: Survey, garment: Target) -> Array:
    """Skin that has the garment beneath it, but deeper than the bake looks."""
    depth = garment.cast(survey.points, -survey.normals, 4 * BENEATH)
    rows = np.flatnonzero(np.isfinite(depth) & (depth > BENEATH))
    _, height = survey.beneath(survey.points[rows] - survey.normals[rows] * depth[rows, None])
    rows = rows[height < -np.maximum(BURIED, depth[rows] / 3)]  # not cloth of the far side, a little sunk
    return survey.points[rows[np.isnan(survey.heights(garment, rows))]]

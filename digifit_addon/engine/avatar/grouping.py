"""Which pieces make one garment, and which garments are hair."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...geometry.mesh import Array, components, length, sum_by
from ..match.anatomy import FOOT, HAND, HEAD, SHIN, TRUNK, UPPER_ARM
from .avatar import CLOTHES, HAIR, Cloud, unlikeness
from .sorting import Sorter, welds

PLACES = ("Headwear", "Top", "Bottoms", "Shoes", "Gloves", "Outfit", "Accessory", "Hair")
HEADWEAR, TOP, BOTTOMS, SHOES, GLOVES, OUTFIT, ACCESSORY, HAIRDO = range(len(PLACES))
LARGE = 0.03  # square metres: a piece that can be a garment by itself
TRIM = 0.07  # the largest thing that belongs to a garment by touching it, as a bow does
TOUCHING = 0.015
STRANDS = 12  # so many pieces on the head are hair


class Groups(NamedTuple):
    """Pieces of one material in one place. The artist moves these."""

    of: Array  # (T,) each triangle's group
    kinds: Array
    garments: Array  # for each group, the first group of its garment
    places: Array  # for each group, where its garment is worn


def group(sorter: Sorter, looks_like_hair: Callable[[Array], bool]) -> Groups:
    """looks_like_hair is asked about triangles (T,) on the head."""
    avatar, worn = sorter.avatar, sorter.kinds == CLOTHES
    keys = np.c_[sorter.kinds, sorter.material, _places(sorter, np.arange(sorter.count)) * worn, 0 * sorter.kinds]
    keys[:, 3] = _colour_families(sorter, worn & (keys[:, 2] == HEADWEAR) & (sorter.hints < 0))
    _join_neighbours(sorter, keys, worn)
    keys, of_piece = np.unique(keys, axis=0, return_inverse=True)
    of_piece = of_piece.ravel()
    of, kinds, places = of_piece[sorter.pieces], keys[:, 0], _places(sorter, of_piece)

    areas = np.bincount(of_piece, sorter.areas)
    swinging = np.bincount(of, avatar.areas * avatar.swinging[avatar.triangles].mean(1)) / areas
    for number in np.flatnonzero(kinds == CLOTHES):
        hint, count = avatar.hints[keys[number, 1]], (of_piece == number).sum()
        if (hint == HAIR and avatar.on_head[of == number].any()) or (
            hint != CLOTHES
            and places[number] == HEADWEAR
            and areas[number] > LARGE
            and (count >= STRANDS or swinging[number] > 0.15 or looks_like_hair(of == number))
        ):
            kinds[number], places[number] = HAIR, HAIRDO

    # A ponytail may be weighted to the back. It has the hair's material, unless that is an atlas for everything.
    body_wear = (sorter.kinds != CLOTHES) | ((sorter.areas > 4 * LARGE) & (places[of_piece] < HAIRDO))
    kinds[np.isin(keys[:, 1], np.setdiff1d(keys[kinds == HAIR, 1], sorter.material[body_wear])) & (places == TOP)] = (
        HAIR
    )

    pairs, hair = welds(avatar, of), np.flatnonzero(kinds == HAIR)
    pairs = pairs[(kinds[pairs] == CLOTHES).all(1)]
    # A top that is welded to trousers is still a top, but a hem or a panel is part of its garment.
    pairs = pairs[(np.ptp(places[pairs], axis=1) == 0) | (areas[pairs].min(1) < 0.25 * areas[pairs].max(1))]
    feet = np.isin(places[pairs], (SHOES, GLOVES))
    pairs = np.r_[pairs[feet[:, 0] == feet[:, 1]], np.c_[hair[:-1], hair[1:]]]
    garments = components(len(keys), pairs)
    garments = components(len(keys), np.r_[pairs, _sitting(sorter, garments[of_piece], kinds, places)])
    final = _places(sorter, garments[of_piece])[garments]
    hairy = np.isin(garments, garments[hair])
    final[(np.bincount(garments, areas)[garments] < TRIM) & np.isin(final, (TOP, BOTTOMS))] = ACCESSORY
    return Groups(of, np.where(hairy, HAIR, kinds), garments, np.where(hairy, HAIRDO, final))


def _places(sorter: Sorter, labels: Array) -> Array:
    """Where each set of pieces is worn."""
    avatar, owner = sorter.avatar, labels[sorter.owner]
    parts, heights = avatar.parts[sorter.rows], avatar.centres[sorter.rows, 2]
    hips, shoulders = avatar.joints[TRUNK, 2], avatar.joints[UPPER_ARM, 2].mean()

    def share(chosen: Array) -> Array:
        count = labels.max() + 1
        return np.bincount(owner, sorter.weights * chosen, count) / np.bincount(owner, sorter.weights, count).clip(
            1e-14
        )

    arms = (parts > HEAD) & np.isin(parts, np.r_[UPPER_ARM, UPPER_ARM + 1, HAND])
    chest, legs = share(~arms & (heights > (hips + shoulders) / 2)), share(~arms & (heights < hips - 0.15))
    feet = share(np.isin(parts, FOOT))
    skirt = (share(avatar.swinging[avatar.triangles[sorter.rows, 0]] * (heights < hips)) > 0.03) & (
        share(heights > shoulders - 0.08) == 0
    )
    tests = {
        HEADWEAR: share(avatar.on_head[sorter.rows]) > 0.55,
        SHOES: (feet > 0.12) & (feet + share(np.isin(parts, SHIN)) > 0.7),
        GLOVES: share(np.isin(parts, HAND)) > 0.4,
        OUTFIT: (chest > 0.08) & (legs > 0.3),
        BOTTOMS: (share(~arms & (heights < hips + 0.14)) > 0.6) & (chest < 0.05) | skirt,
    }
    return np.select([*tests.values()], [*tests], TOP)


def _colour_families(sorter: Sorter, chosen: Array) -> Array:
    """A number for each piece, which parts the hair from a hat or glasses in the same atlas."""
    colours = sum_by(sorter.owner, sorter.avatar.colours[sorter.rows] * sorter.weights[:, None], sorter.count)
    colours, families, left = colours / sorter.areas[:, None], np.zeros(sorter.count, int), chosen.copy()
    while left.any():
        first = int(np.where(left, sorter.areas, -1).argmax())
        alike = left & (sorter.material == sorter.material[first]) & (unlikeness(colours, colours[first]) < 2.2)
        families[alike], left = first, left & ~alike
    return families


def _join_neighbours(sorter: Sorter, keys: Array, worn: Array) -> None:
    """Small pieces take the key of the large one of their material that they touch, as a cuff or a button does."""
    large = worn & (sorter.areas >= LARGE)
    small = worn & ~large & ~np.isin(keys[:, 2], (HEADWEAR, SHOES, GLOVES))
    for material in np.intersect1d(sorter.material[large], sorter.material[small]):
        rows = np.flatnonzero((small & (sorter.material == material))[sorter.owner])
        points = sorter.avatar.centres[sorter.rows[rows]]
        near, places = Cloud(sorter.avatar, (large & (sorter.material == material))[sorter.pieces]).nearest(points)
        away = length(places - points)
        order = np.lexsort([away, sorter.owner[rows]])
        pieces, first = np.unique(sorter.owner[rows[order]], return_index=True)
        touch = away[order[first]] < 2 * TOUCHING
        keys[pieces[touch]] = keys[sorter.pieces[near[order[first]]][touch]]


def _sitting(sorter: Sorter, garment_of: Array, kinds: Array, places: Array) -> Array:
    """Pairs of a small garment and the larger one that it sits on."""
    avatar, pairs = sorter.avatar, []
    areas, owner = np.bincount(garment_of, sorter.areas), garment_of[sorter.owner]
    worn = [int(number) for number in np.unique(garment_of) if kinds[number] >= HAIR]
    beneath = np.r_[garment_of, -1][sorter.beneath]
    clouds = {number: Cloud(avatar, (garment_of == number)[sorter.pieces] & avatar.solid) for number in worn}
    for small in (number for number in worn if kinds[number] == CLOTHES):
        rows = np.flatnonzero(owner == small)
        points, weights, scores = avatar.centres[sorter.rows[rows]], sorter.weights[rows] / areas[small], {}
        for host in (number for number in worn if areas[number] > 3 * areas[small] and len(clouds[number].rows)):
            if places[small] in (SHOES, GLOVES, HEADWEAR) and places[small] != places[host] and kinds[host] != HAIR:
                continue
            near = weights @ (length(clouds[host].nearest(points)[1] - points) < TOUCHING)
            over = weights @ (beneath[rows] == host)
            under = sorter.weights[(owner == host) & (beneath == small)].sum() / areas[small]
            if kinds[host] == HAIR:  # a hairpin or a ribbon, but no hat, and no glasses
                sits = near > 0.6 and areas[small] < LARGE
            else:  # and no underwear
                sits = under < 0.5 and near > (
                    0.05 if areas[small] < TRIM else 0.25 if areas[small] < 0.2 * areas[host] and over < 0.7 else 0.6
                )
                sits &= areas[small] < 3 * TRIM
            if sits:
                scores[host] = near + 2 * over
        if scores:
            pairs.append((small, max(scores, key=scores.__getitem__)))
    return np.array(pairs, int).reshape(-1, 2)

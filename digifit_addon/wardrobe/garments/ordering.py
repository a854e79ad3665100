"""The place that a new garment first takes: by its kind, unless it was plainly modelled over or under another."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from bpy.types import Object

from ...blender.stage import Stage
from ...engine.bake.projecting import joined
from ...engine.kinds import Figure, Kind, Lie
from ...engine.survey import surveyed
from ...errors import DigiFitError
from ...store.records import stored
from ..hair import hair
from ..read.reading import Reader, Rest, nearest_to_body

MOST_RIVALS = 12  # that a new garment is measured against, so that adding stays linear in the size of the wardrobe
# How much it counts that two garments keep their order.
MODELLED, BY_KIND, SLIGHT = 3.0, 1.0, 0.01
# The share of a small garment that must show over another, as they were modelled, for it to be worn over that.
_SHOWING = {Kind.TRIM: 0.35, Kind.CLINGING: 0.75}
_EITHER_WAY = ({Kind.TOP}, {Kind.BOOTS, Kind.TROUSERS}, {Kind.BOOTS, Kind.SHOES})
_PLAINLY, _APART = 0.85, 0.0002  # avatar makers lay one garment a fraction of a millimetre over another
_SPOTS = 6000


class Plan(NamedTuple):
    order: list[Object]  # the whole wardrobe, innermost first
    ranks: dict[Object, float]
    covers: dict[Object, bool]


def plan(
    stage: Stage, parts: Sequence[Object], wardrobe: Sequence[Object], added: Sequence[Object], covers: bool | None
) -> Plan:
    """The wardrobe's garments keep their order among themselves. With covers=None, all but hair covers."""
    reader = Reader(stage, parts[0])
    points, triangles = joined([reader.read(part, as_body=True) for part in parts])
    result = Plan(list(wardrobe), {garment: stored(garment).looseness for garment in wardrobe}, {})
    lies: dict[Object, Lie] = {}
    with stage.only_reading(), surveyed(stage, points, triangles, _SPOTS) as survey:
        figure = Figure(survey, reader.up)

        def measure(rest: Rest) -> Lie:
            with stage.target(*(rest.shown or (rest.points, rest.triangles))) as garment:
                return figure.lie(garment)

        for garment in added:
            rest = reader.read(garment)
            nearest_to_body(rest, points, parts[0].name)
            if garment.type != "MESH":
                result.covers[garment], rank = False, Kind.HAIR.rank(0)
            else:
                lie = lies[garment] = measure(rest)
                is_hair = hair.is_fitted(garment) or figure.is_hair(lie, rest.points, rest.triangles)
                result.covers[garment] = not is_hair if covers is None else bool(covers)
                rank = figure.rank(lie, result.covers[garment] and not is_hair)
            result.ranks.setdefault(garment, float(np.float32(rank)))  # as it will be stored

        def side(garment: Object, other: Object) -> int:
            try:
                if other not in lies:
                    lies[other] = measure(reader.read(other))
            except DigiFitError:  # a fault of an older garment is no reason to refuse this one
                return 0
            kind, other_kind = Kind.of(result.ranks[garment]), Kind.of(result.ranks[other])
            return _modelled_side(lies[garment], kind, lies[other], other_kind)

        return result._replace(order=_placed(result.ranks, len(wardrobe), side))


def _placed(ranked: dict[Object, float], known: int, side: Callable[[Object, Object], int]) -> list[Object]:
    """The first few are in order already. Each of the others goes where it grants the most wishes."""
    garments, ranks, every = list(ranked), np.array([*ranked.values()]), list(Kind)
    kinds = np.array([every.index(Kind.of(rank)) for rank in ranks], int)
    small = np.array([kind in _SHOWING for kind in every])[kinds]
    rivalry = np.array([[_are_rivals(one, other) for other in every] for one in every])
    order = np.arange(known)
    for new in known + np.lexsort([ranks[known:], small[known:]]):
        wishes = np.where(ranks[new] >= ranks[order], 1, -1) * np.where(small[new] | small[order], SLIGHT, BY_KIND)
        rivals = np.flatnonzero(rivalry[kinds[new], kinds[order]])
        for place in rivals[np.argsort(np.abs(ranks[order[rivals]] - ranks[new]), kind="stable")[:MOST_RIVALS]]:
            wishes[place] = MODELLED * side(garments[new], garments[order[place]]) or wishes[place]
        order = np.insert(order, np.cumsum(np.r_[0, wishes]).argmax(), new)
    return [garments[number] for number in order]


def _are_rivals(one: Kind, other: Kind) -> bool:
    """Whether their kinds leave their order open."""
    pair = {one, other}
    return pair in _EITHER_WAY or (bool(pair & _SHOWING.keys()) and not pair & {Kind.UNDERWEAR, Kind.HAIR})


def _modelled_side(lie: Lie, kind: Kind, other: Lie, other_kind: Kind) -> int:
    """1 if the first was modelled over the other, -1 if under it, and 0 if that cannot be told."""
    if (kind not in _SHOWING, lie.covered.sum()) > (other_kind not in _SHOWING, other.covered.sum()):
        return -_modelled_side(other, other_kind, lie, kind)
    above = (lie.outer - other.outer)[lie.covered & other.covered]
    if len(above) <= 0.2 * lie.covered.sum():
        return 0
    if kind in _SHOWING:
        flush = -_APART if kind is Kind.TRIM else _APART  # a hem that is laid on its skirt is meant to be seen
        return 1 if (above > flush).mean() > _SHOWING[kind] else -1
    return int((above > _APART).mean() > _PLAINLY) - int((above < -_APART).mean() > _PLAINLY)

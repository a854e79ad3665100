"""The place that a new garment first takes: by its kind, unless it was plainly modelled over or under another."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from bpy.types import Object

from ..bake import projection
from ..blender.stage import Stage
from ..core.errors import DigiFitError
from ..core.survey import surveyed
from ..hair import hair
from ..read.reading import Reader, Rest, nearest_to_body
from ..store.records import stored
from .kinds import Figure, Kind, Lie

MOST_RIVALS = 12  # that a new garment is measured against, so that adding stays linear in the size of the wardrobe
# How much it counts that two garments keep their order.
MODELLED, BY_KIND, SLIGHT = 3.0, 1.0, 0.01
# The share of a small garment that must show over another, as they were modelled, for it to be worn over that.
_SHOWING = {Kind.TRIM: 0.35, Kind.CLINGING: 0.75}
_EITHER_WAY = ({Kind.TOP}, {Kind.BOOTS, Kind.TROUSERS}, {Kind.BOOTS, Kind.SHOES})
_PLAINLY, _APART = 0.85, 0.001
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
    points, triangles = projection.joined([reader.read(part, as_body=True) for part in parts])
    result = Plan(list(wardrobe), {garment: stored(garment).looseness for garment in wardrobe}, {})
    lies: dict[Object, Lie] = {}
    with surveyed(stage, points, triangles, _SPOTS) as survey:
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
                result.covers[garment] = (
                    not (hair.is_fitted(garment) or figure.is_hair(lie, rest.points, rest.triangles))
                    if covers is None
                    else bool(covers)
                )
                rank = figure.rank(lie, result.covers[garment])
            result.ranks.setdefault(garment, float(np.float32(rank)))  # as it will be stored

        kinds = {garment: Kind.of(rank) for garment, rank in result.ranks.items()}
        known = set(wardrobe)
        new = [garment for garment in result.ranks if garment not in known]
        for garment in sorted(new, key=lambda obj: (kinds[obj] in _SHOWING, result.ranks[obj])):
            rank, kind = result.ranks[garment], kinds[garment]
            wishes = {
                other: (1 if rank >= result.ranks[other] else -1)
                * (SLIGHT if kind in _SHOWING or kinds[other] in _SHOWING else BY_KIND)
                for other in result.order
            }
            rivals = [other for other in result.order if _are_rivals(kind, kinds[other])]
            for other in sorted(rivals, key=lambda obj: abs(result.ranks[obj] - rank))[:MOST_RIVALS]:
                with suppress(DigiFitError):  # a fault of an older garment is no reason to refuse this one
                    if other not in lies:
                        lies[other] = measure(reader.read(other))
                    if side := _modelled_side(lies[garment], kind, lies[other], kinds[other]):
                        wishes[other] = MODELLED * side
            # The place that grants most, wherever the artist has moved the others.
            result.order.insert(int(np.cumsum([0, *wishes.values()]).argmax()), garment)
    return result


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
        return 1 if (above > _APART).mean() > _SHOWING[kind] else -1
    return int((above > _APART).mean() > _PLAINLY) - int((above < -_APART).mean() > _PLAINLY)

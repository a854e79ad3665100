"""Where each fault of an outfit is best seen, in words and as a view. In metres; no bpy."""

from typing import NamedTuple

import numpy as np

from ...geometry import neighbours
from ...geometry.mesh import Array, length, unit
from ..kinds import Figure

PATCH = 0.08  # faults this near each other are looked at together
_SAMPLES = 300
# The words for each region of a Figure.
PARTS = {
    "head": "At the head",
    "neck": "At the neck",
    "arms": "On an arm",
    "chest": "On the upper body",
    "belly": "At the waist",
    "hips": "At the hips",
    "thighs": "On a thigh",
    "shins": "On a lower leg",
    "feet": "At the feet",
}


class Patch(NamedTuple):
    centre: Array
    radius: float
    towards: Array  # the direction to look from
    area: float  # as seen from there; 0 if it was not measured


def thickest(places: Array) -> Array:
    """Which of these places are in their largest cluster."""
    some = places[:: 1 + len(places) // _SAMPLES]
    crowded = (length(some[:, None] - some) < PATCH).sum(1).argmax()
    return length(places - some[crowded]) < PATCH


def seen(places: Array, views: Array, ways: Array, pixel: float) -> Patch:
    """Of wrong pixels, given with the number of the view that each is in."""
    rows = thickest(places)
    counts = np.bincount(views[rows])
    centre = places[rows].mean(0)
    return Patch(centre, PATCH, -ways[counts.argmax()], float(counts.max() * pixel**2))


def whole(places: Array) -> Patch:
    """Of a misfit, seen from the front or the back."""
    centre = (places.min(0) + places.max(0)) / 2
    towards = unit(np.array([centre[0], np.copysign(0.5, centre[1] - 0.05), 0.1]))
    return Patch(centre, max(float(length(places - centre).max()), PATCH), towards, 0.0)


def part_at(place: Array, posed: Array, at_rest: Array, figure: Figure) -> str:
    """posed and at_rest are the same points of the body, and the figure is of the latter."""
    spot = at_rest[length(posed - place).argmin()]
    region = np.full(len(figure.head), -1)
    for number, name in enumerate(PARTS):
        region[getattr(figure, name)] = number
    named = np.flatnonzero(region >= 0)
    return [*PARTS.values()][region[named[neighbours.nearest(spot[None], figure.survey.points[named])[0]]]]

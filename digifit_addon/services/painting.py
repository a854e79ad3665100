"""Coloured copies of a character, for the panel's overlays."""

from bpy.types import Object

from ..api import given
from ..api.refits import bodies_of
from ..engine.check.blemishes import PARTS
from ..engine.check.inspection import DEFAULT_THRESHOLD
from ..engine.check.pictures import HOLE_COLOUR, MISFIT_COLOUR, POKE_COLOUR
from ..engine.check.results import CLASHES, Blemish, Result
from ..engine.match import showing
from ..geometry.mesh import Array
from ..wardrobe.check import explaining
from ..wardrobe.check.explaining import CLIPPED, COVERED, MOVEMENT, Painted
from ..wardrobe.match import matching, record

__all__ = [
    "CLASHES",
    "CLIPPED",
    "COVERED",
    "DEFAULT_THRESHOLD",
    "HOLE_COLOUR",
    "MISFIT_COLOUR",
    "MOVEMENT",
    "PARTS",
    "POKE_COLOUR",
    "Blemish",
    "Painted",
    "Result",
    "paint_mask",
    "paint_match",
    "paint_movement",
]


def paint_mask(body: Object, garment: Object) -> Painted:
    """The body, coloured where a garment covers and clips it."""
    return explaining.mask_on_body(given.character(body), garment)


def paint_movement(body: Object, outermost: Object | None = None) -> tuple[Painted, dict[str, float]]:
    """The outfit up to this garment, coloured by distance moved, and each layer's largest move."""
    return explaining.movement(given.character(body), outermost)


def paint_match(standard: Object, character: Object) -> tuple[Painted, Array]:
    """Both bodies at rest with one chequered pattern, as the match carries it; and the pins' places (P, 2, 3)."""
    own, theirs = bodies_of(standard, character)
    match = matching.find(own, theirs)
    matching.keep(theirs, match)
    *surface, places = showing.chequered(own, theirs, match, record.pins(own, theirs))
    return Painted(*surface), places

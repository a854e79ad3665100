"""Checking outfits, and pictures that explain them."""

import os
from collections.abc import Iterable, Mapping
from itertools import combinations

from bpy.types import Object

from ..check import checking, contact_sheet, explaining
from ..check.checking import CheckResult
from ..check.explaining import Painted
from ..core import files, inspection
from ..core.inspection import HOLE_COLOUR, POKE_COLOUR
from ..core.progress import Progress, Steps, drain
from ..read import validate
from . import given
from .wardrobe import garments
from .wearing import reorder, wear

__all__ = [
    "HOLE_COLOUR",
    "POKE_COLOUR",
    "CheckResult",
    "Painted",
    "check",
    "check_outfits",
    "check_outfits_steps",
    "paint_mask",
    "paint_movement",
    "pairs",
    "write_contact_sheet",
]


def check(body: Object, threshold: float = inspection.DEFAULT_THRESHOLD) -> CheckResult:
    """Measure the pokes and holes that can be seen on the outfit as it stands, in pixels per million."""
    validate.number("threshold", threshold, 0, 1e6)
    return checking.check(given.character(body), threshold)


def pairs(body: Object) -> dict[str, list[Object]]:
    """Every two garments as an outfit, in wardrobe order."""
    return {f"{inner.name} + {outer.name}": [inner, outer] for inner, outer in combinations(garments(body), 2)}


def check_outfits_steps(
    body: Object, named: Mapping[str, Iterable[Object]], threshold: float = inspection.DEFAULT_THRESHOLD
) -> Steps[dict[str, CheckResult]]:
    """Check each of these outfits, such as `outfits(body)` or `pairs(body)`, then dress as before."""
    character, results = given.character(body), {}
    order, was_worn, switches = character.garments, character.worn, [character.outfit[k] for k in ("shrink", "clip")]
    try:
        for number, (title, outfit) in enumerate(named.items()):
            yield Progress(number / len(named), "Checking", title)
            wear(body, outfit, *switches)
            results[title] = check(body, threshold)
    finally:
        reorder(body, order)
        wear(body, was_worn, *switches)
    return results


def check_outfits(
    body: Object, named: Mapping[str, Iterable[Object]], threshold: float = inspection.DEFAULT_THRESHOLD
) -> dict[str, CheckResult]:
    return drain(check_outfits_steps(body, named, threshold))


def write_contact_sheet(body: Object, results: Mapping[str, CheckResult], path: str | os.PathLike[str]) -> None:
    files.write(given.path(path), contact_sheet.render(body.name, results).encode())


def paint_mask(body: Object, garment: Object) -> Painted:
    """The body, coloured where a garment covers and clips it."""
    return explaining.mask_on_body(given.character(body), garment)


def paint_movement(body: Object, outermost: Object | None = None) -> tuple[Painted, dict[str, float]]:
    """The outfit up to this garment, coloured by distance moved, and each layer's largest move."""
    return explaining.movement(given.character(body), outermost)

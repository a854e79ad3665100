"""Projecting and baking."""

from collections.abc import Iterable

from bpy.types import Object

from ..progress import Steps, drain
from ..wardrobe.bake import baking
from ..wardrobe.bake.baking import BakeResult
from . import given

__all__ = [
    "BakeResult",
    "bake",
    "bake_steps",
    "project",
    "rebuild_atlas",
]


def bake_steps(body: Object, garments: Iterable[Object] | None = None, **options: bool) -> Steps[BakeResult]:
    """`bake` as a generator of progress reports. Closing it early changes nothing."""
    character = given.character(body)
    return baking.bake(character, given.garments(character, garments), **options)


def bake(
    body: Object, garments: Iterable[Object] | None = None, *, force: bool = False, keep_going: bool = False
) -> BakeResult:
    """Project and bake what is out of date. With keep_going, bad garments are listed, not raised."""
    return drain(bake_steps(body, garments, force=force, keep_going=keep_going))


def project(body: Object, garments: Iterable[Object] | None = None) -> BakeResult:
    """Fill digifit_uv1 and digifit_normal where they are out of date."""
    return drain(bake_steps(body, garments, maps=False))


def rebuild_atlas(body: Object) -> BakeResult:
    """Lay the body out afresh, and bake every garment again."""
    return drain(bake_steps(body, new_atlas=True))

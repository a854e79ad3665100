"""Projecting and baking."""

from collections.abc import Iterable

from bpy.types import Object

from ..engine.bake.maps import Maps
from ..progress import Steps, drain
from ..wardrobe.bake import baking, writing
from ..wardrobe.bake.baking import BakeResult
from . import given

__all__ = ["BakeResult", "Maps", "bake", "bake_steps", "kept_maps", "project", "rebuild_atlas", "reuse_maps"]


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


def kept_maps() -> dict[str, Maps]:
    """The maps of every garment in the open file, for `reuse_maps` in another."""
    return writing.kept_maps()


def reuse_maps(body: Object, kept: dict[str, Maps]) -> None:
    """Give projected garments the kept maps that were baked for just such a garment and body."""
    character = given.character(body)
    writing.reuse_maps(character, character.garments, kept)

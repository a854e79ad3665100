"""Work that is shared among processes, each with the same file open."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from bpy.types import Object

from ..api import given
from ..engine.bake.maps import Maps
from ..errors import DigiFitError
from ..preview import upkeep
from ..progress import drain
from ..store import files, pickling
from ..store.files import scratch
from ..wardrobe.bake import baking, writing
from ..wardrobe.bake.fingerprint import BAKED, Fingerprints
from ..wardrobe.bake.writing import Baked
from ..wardrobe.garments.tailoring import Cut

__all__ = [
    "Baked",
    "Cut",
    "Maps",
    "bake_apart",
    "kept_maps",
    "load_result",
    "pending_bakes",
    "reuse_maps",
    "save_result",
    "scratch",
    "take_bakes",
    "tidy",
]


def save_result(path: str | os.PathLike[str], value: object) -> None:
    files.write(given.path(path), pickling.pack(value))


def load_result(path: Path, contents: bytes) -> object:
    """From the contents of that file, which may have been read on another machine."""
    try:
        return pickling.unpack(contents)
    except Exception as error:
        raise DigiFitError('"{}" cannot be read ({}). Delete it.', path, error) from None


def pending_bakes(body: Object, maps: bool = True, force: bool = False) -> dict[Object, str]:
    """Prepares the body, and gives each garment that needs a bake with a digest of all that the bake depends on."""
    character = given.character(body)
    drain(baking.bake(character, []))
    prints = Fingerprints(character)
    done = (lambda garment: prints.state(garment) == BAKED) if maps else prints.is_projected
    return {garment: prints.maps(garment) for garment in character.garments if force or not done(garment)}


def bake_apart(body: Object, garments: Iterable[Object], maps: bool = True) -> dict[str, Baked | str]:
    """By name, what a bake would store on each garment, or why it cannot be baked. Nothing is stored."""
    character, made = given.character(body), dict[str, Baked | str]()

    def keep(_: object, __: object, done: Sequence[Baked]) -> None:
        made.update({each.objects[0].obj.name: each for each in done})

    chosen = given.garments(character, garments)
    result = drain(baking.bake(character, chosen, keep, maps=maps, force=True, keep_going=True))
    return made | result.failed


def take_bakes(body: Object, bakes: Sequence[Baked]) -> None:
    """Store what `bake_apart` gave in another process."""
    writing.write(given.character(body), None, bakes)


def kept_maps() -> dict[str, Maps]:
    """The maps of every garment in the open file, for `reuse_maps` in another."""
    return writing.kept_maps()


def reuse_maps(body: Object, kept: dict[str, Maps]) -> None:
    """Give projected garments the kept maps that were baked for just such a garment and body."""
    character = given.character(body)
    writing.reuse_maps(character, character.garments, kept)


def tidy() -> None:
    """Delete whatever DigiFit made that nothing needs any more, as after deleting objects by script."""
    upkeep.tidy()

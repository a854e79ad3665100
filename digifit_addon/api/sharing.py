"""Work that is shared among processes, each with the same file open."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from bpy.types import Object

from ..errors import DigiFitError
from ..progress import drain
from ..store import files, pickling
from ..store.files import scratch
from ..wardrobe.bake import baking, writing
from ..wardrobe.bake.fingerprint import BAKED, Fingerprints
from ..wardrobe.bake.writing import Baked
from . import given

__all__ = ["Baked", "bake_apart", "load_result", "pending_bakes", "save_result", "scratch", "take_bakes"]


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

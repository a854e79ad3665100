"""Pins and matches as a character keeps them. docs/formats.md describes it."""

import numpy as np
from bpy.types import Object

from ...geometry.mesh import Array
from ...store import state
from .bodies import Body

RECORD, VERSION = "digifit_match", 1
_KEPT = 4  # matches on one character


def _read(character: Object, section: str, key: str, width: int) -> Array | None:
    if RECORD not in character:
        return None
    state.require_readable(character.name, character[RECORD]["version"], VERSION)
    values = character[RECORD][section].get(key)
    return None if values is None else np.array(values).reshape(-1, width)


def _section(character: Object, name: str) -> dict[str, object]:
    if RECORD not in character:
        character[RECORD] = {"version": VERSION, "pins": {}, "matches": {}}
    section: dict[str, object] = character[RECORD][name]
    return section


def _pair(standard: Body, character: Body) -> str:
    """Pins are vertex numbers, so they hold for as long as both topologies do."""
    return f"{standard.topology} {character.topology}"


def pins(standard: Body, character: Body) -> Array:
    """(P, 2): a vertex of the standard, and one of the character."""
    found = _read(character.obj, "pins", _pair(standard, character), 2)
    return np.empty((0, 2), int) if found is None else found.astype(int)


def set_pins(standard: Body, character: Body, pairs: Array) -> None:
    state.require_local(character.obj)
    if len(pairs):
        _section(character.obj, "pins")[_pair(standard, character)] = pairs.ravel().tolist()
    elif RECORD in character.obj:
        _section(character.obj, "pins").pop(_pair(standard, character), None)


def match(character: Object, key: str) -> Array | None:
    return _read(character, "matches", key, 3)


def keep_match(character: Object, key: str, points: Array) -> None:
    if state.is_local(character) and match(character, key) is None:
        matches = _section(character, "matches")
        matches[key] = points.astype(np.float32).ravel()
        for old in list(matches.keys())[:-_KEPT]:
            del matches[old]

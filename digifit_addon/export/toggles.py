"""Shape keys in place of the shrink, for clothes that come off in the game.

Keys add up, and the fit does not. So each key holds the most that its garment adds to the keys before it, over
the outfits that it can be part of. Any outfit then moves a layer at least as far as the fit would.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

import numpy as np
from bpy.types import Object

from ..blender import shape_keys
from ..core.geometry import Array, dot, length, unit
from ..store.character import Character
from ..store.records import stored
from .fitting import fitting_room

SHRINK, GROW = "Shrink_", "Grow_"
_ALL_UP_TO = 3  # garments. Larger outfits are tried only as unbroken runs of layers


def _outfits(count: int) -> Iterator[tuple[int, ...]]:
    for size in range(1, count + 1):
        runs = (tuple(range(start, start + size)) for start in range(count - size + 1))
        yield from combinations(range(count), size) if size <= _ALL_UP_TO else runs


def _shares(moves: Mapping[tuple[int, ...], Array]) -> dict[int, Array]:
    """From a layer's moves (V, 3) with sets of garments on, each in rising order, the move for each garment."""
    keys: dict[int, Array] = {}
    for others in sorted(moves, key=lambda others: (others[-1], len(others))):
        way, last = unit(moves[others]), others[-1]
        key = keys.setdefault(last, np.zeros_like(way))
        key += way * np.maximum(dot(moves[others] - sum(keys[number] for number in others), way), 0)[:, None]
    return keys


def add_keys(character: Character, copies: Mapping[Object, Object]) -> None:
    """Give unshrunk copies a key for each garment over them, and for each firm one beneath that lifts them."""
    worn = character.worn
    moves: dict[Object, dict[tuple[int, ...], Array]] = {obj: {} for obj in (*character.parts, *worn) if obj in copies}
    with fitting_room(character) as room:
        for numbers in _outfits(len(worn)):
            outfit = [worn[number] for number in numbers]
            layers = [obj for obj in (*character.parts, *outfit) if obj in copies]
            # Classic shrinks too little to do without its clip.
            for obj, fitted in zip(layers, room.fit(layers, outfit, classic=False), strict=True):
                if others := tuple(number for number in numbers if worn[number] != obj):
                    moves[obj][others] = fitted.offsets
    for obj, own in moves.items():
        place = worn.index(obj) if obj in worn else -1
        for number, delta in _shares(own).items():
            if stored(worn[number]).covers if number > place else length(delta).max() > 1e-6:
                shape_keys.add(copies[obj], f"{SHRINK if number > place else GROW}{worn[number].name}", delta)


def switch_on(character: Character, copies: Sequence[Object]) -> None:
    names = {f"{prefix}{garment.name}" for prefix in (SHRINK, GROW) for garment in character.worn}
    for key in (key for copy in copies for key in shape_keys.sliders(copy) if key.name in names):
        key.value = 1.0

"""Shape keys in place of the shrink, for clothes that come off in the game.

Keys add up, and the fit does not. So each key holds the most that its garment adds to the keys before it, over
the outfits that it can be part of. Where two garments press on one place, that is more than the fit asks for.
A garment then gives back what no crossing needs, and the layers beneath make room for the rest.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np
from bpy.types import Object

from ..blender import arrays, shape_keys, space
from ..blender.stage import Stage
from ..core import encoding
from ..core.geometry import Array, dot, length, transform, unit
from ..store.character import Character
from ..store.records import stored
from .fitting import fitting_room

SHRINK, GROW = "Shrink_", "Grow_"
_ALL_UP_TO = 3  # garments. Larger outfits are tried only as unbroken runs of layers
_SLIGHT = 0.0005  # metres

Outfit = tuple[int, ...]  # places among the worn garments, rising


@dataclass
class _Layer:
    """In world space, in metres."""

    place: int  # -1 for the body
    linear: Array
    points: Array
    triangles: Array
    outwards: Array
    fitted: dict[Outfit, Array] = field(default_factory=dict)  # how the fit moves it
    keys: dict[int, Array] = field(default_factory=dict)

    @classmethod
    def of(cls, obj: Object, copy: Object, place: int, metres: float) -> "_Layer":
        matrix, data = space.rest_matrix(obj) * metres, stored(obj)
        normals = arrays.read(data.projection.data, "body_normal")[data.first_point :][: data.vertices]
        points, linear = (
            transform(
                matrix, shape_keys.basis(copy) + shape_keys.mix(shape_keys.deltas(copy), shape_keys.values(copy))
            ),
            matrix[:3, :3].T,
        )
        return cls(place, linear, points, arrays.triangles(copy.data), unit(normals @ linear))

    def others(self, outfit: Outfit) -> Outfit:
        return tuple(place for place in outfit if place != self.place)

    def overshoot(self, outfit: Outfit) -> Array:
        return sum(self.keys[place] for place in self.others(outfit)) - self.fitted[outfit]


def _outfits(count: int) -> Iterator[Outfit]:
    for size in range(1, count + 1):
        runs = (tuple(range(start, start + size)) for start in range(count - size + 1))
        yield from combinations(range(count), size) if size <= _ALL_UP_TO else runs


def _shares(moves: Mapping[Outfit, Array]) -> dict[int, Array]:
    """From a layer's moves (V, 3) with sets of garments on, each in rising order, the move for each garment."""
    keys: dict[int, Array] = {}
    for others in sorted(moves, key=lambda others: (others[-1], len(others))):
        way, last = unit(moves[others]), others[-1]
        key = keys.setdefault(last, np.zeros_like(way))
        key += way * np.maximum(dot(moves[others] - sum(keys[number] for number in others), way), 0)[:, None]
    return keys


def _with_room(stage: Stage, layer: _Layer, outfit: Outfit, above: Sequence[_Layer]) -> Array:
    """The fit's move, and as much more as keeps the layer under those above that their keys move too far."""
    move, more = layer.fitted[outfit], np.zeros(len(layer.points))
    for other in (other for other in above if other.place in outfit):
        far = length(overshoot := other.overshoot(outfit))
        if len(faces := other.triangles[(far[other.triangles] > _SLIGHT).any(1)]):
            with stage.target(other.points + other.fitted[outfit], faces, overshoot) as cloth:
                room, nearer = cloth.probe(layer.points + move, layer.outwards, far.max() + encoding.DEFAULT_GAP)
            more = np.maximum(more, -dot(nearer, layer.outwards) - np.maximum(room - encoding.DEFAULT_GAP, 0))
    return move - layer.outwards * more[:, None]


def _crosses(stage: Stage, layer: _Layer, other: _Layer) -> Array:
    """The vertices of the faces that the other garment's key takes through it, and their neighbours."""
    key, faces = layer.keys[other.place], layer.triangles
    points, moves = (np.concatenate([values, values[faces].mean(1)]) for values in (layer.points, key))
    with stage.target(other.points, other.triangles) as cloth:
        ways = unit(moves)
        hit = cloth.cast(points - ways * encoding.DEFAULT_GAP, ways, 1.0) < length(moves) + encoding.DEFAULT_GAP
    near = np.zeros(len(key), bool)
    near[faces[hit[faces].any(1) | hit[len(key) :]]] = True
    return near


def _give_back(stage: Stage, layer: _Layer, above: Sequence[_Layer], deepest: Array) -> None:
    """Where the keys together go deeper than any outfit asks, shorten those that only ease it towards a hem."""
    excess = sum(length(layer.keys[other.place]) for other in above) - deepest
    if above and excess.max() > _SLIGHT:
        spare = {other.place: layer.keys[other.place] * ~_crosses(stage, layer, other)[:, None] for other in above}
        share = np.clip(excess / np.maximum(sum(map(length, spare.values())), 1e-9), 0, 1)
        for place, move in spare.items():
            layer.keys[place] -= move * share[:, None]


def add_keys(character: Character, copies: Mapping[Object, Object], metres: float) -> None:
    """Give unshrunk copies a key for each garment over them, and for each firm one beneath that lifts them."""
    worn = character.worn
    places = dict.fromkeys(character.parts, -1) | {obj: place for place, obj in enumerate(worn) if obj in copies}
    layers = {obj: _Layer.of(obj, copies[obj], place, metres) for obj, place in places.items()}
    with fitting_room(character) as room:
        for outfit in _outfits(len(worn)):
            present = [obj for obj, place in places.items() if place in (-1, *outfit)]
            # Classic shrinks too little to do without its clip.
            for obj, offsets in zip(present, room.offsets(present, [worn[place] for place in outfit]), strict=True):
                layers[obj].fitted[outfit] = offsets @ layers[obj].linear
        for layer in reversed(layers.values()):
            above = [other for obj, other in layers.items() if other.place > layer.place and stored(obj).covers]
            outfits = [outfit for outfit in layer.fitted if layer.others(outfit)]
            moves = {layer.others(outfit): _with_room(room.stage, layer, outfit, above) for outfit in outfits}
            layer.keys = _shares(moves)
            if layer.place >= 0 and moves:
                _give_back(room.stage, layer, above, np.max([*map(length, moves.values())], axis=0))
    for obj, layer in layers.items():
        for place, move in layer.keys.items():
            is_over, move = place > layer.place, move * (length(move) > 1e-5)[:, None]
            if stored(worn[place]).covers if is_over else move.any():
                name = f"{SHRINK if is_over else GROW}{worn[place].name}"
                shape_keys.add(copies[obj], name, move @ np.linalg.inv(layer.linear))


def switch_on(character: Character, copies: Sequence[Object]) -> None:
    names = {f"{prefix}{garment.name}" for prefix in (SHRINK, GROW) for garment in character.worn}
    for key in (key for copy in copies for key in shape_keys.sliders(copy) if key.name in names):
        key.value = 1.0

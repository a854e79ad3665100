"""Shape keys in place of the shrink, for clothes that come off in the game.

Keys add up, and the fit does not. So each key holds the most that its garment adds to the keys before it, over
the outfits that it can be part of. Where two garments press on one place, that is more than the fit asks for.
A garment then gives back what no crossing needs, and the layers beneath make room for the rest.
Cloth so wide that its keys together would take it through the limb is made narrower, so that each has less to do.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import combinations, count

import numpy as np
from bpy.types import Object

from ..blender import arrays, shape_keys, space
from ..blender.stage import Stage
from ..engine import encoding, fit
from ..errors import DigiFitError
from ..geometry.mesh import Array, dot, length, transform, twins, unit
from ..store import bakes
from ..store.records import stored
from ..wardrobe.fitter import Fitter
from .copies import Copier, named

SHRINK, GROW, WIDEN = "Shrink_", "Grow_", "Widen_"
_EASING = 8  # passes
_ALL_UP_TO = 3  # garments. Larger outfits are tried only as unbroken runs of layers
_SLIGHT, _SHOWS = 0.0005, 0.01  # metres

Outfit = tuple[int, ...]  # places among the worn garments, rising


@dataclass
class _Layer:
    """In world space, in metres."""

    place: int  # -1 for the body
    linear: Array
    points: Array
    triangles: Array
    twin: Array
    outwards: Array
    room: Array  # down to the middle of the limb
    through: Array  # and to its far side
    shown: dict[Outfit, Array] = field(default_factory=dict)
    fitted: dict[Outfit, Array] = field(default_factory=dict)  # how the fit moves it
    keys: dict[int, Array] = field(default_factory=dict)
    narrowed: Array | float = 0.0  # a move with every key off

    @classmethod
    def of(cls, obj: Object, copy: Object, place: int, metres: float) -> "_Layer":
        matrix, data = space.rest_matrix(obj) * metres, stored(obj)
        rows = slice(data.first_point, data.first_point + data.vertices)
        projection = bakes.projection_of(obj)
        normals, height = projection.in_object(projection.skin_normals)[rows], projection.height[rows]
        shape = shape_keys.mix(shape_keys.deltas(copy), shape_keys.values(copy))
        points, linear = transform(matrix, shape_keys.basis(copy) + shape), matrix[:3, :3].T
        room = height + projection.beneath[rows]
        return cls(
            place,
            linear,
            points,
            arrays.triangles(copy.data),
            twins(points),
            unit(normals @ linear),
            room,
            2 * room - height,
        )

    def others(self, outfit: Outfit) -> Outfit:
        return tuple(place for place in outfit if place != self.place)

    def overshoot(self, outfit: Outfit) -> Array:
        return self.narrowed + sum(self.keys[place] for place in self.others(outfit)) - self.fitted[outfit]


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
    """The fit's move, and as much more as keeps the layer under cloth in sight that its keys move too far."""
    start, more, gap = layer.points + layer.fitted[outfit], np.zeros(len(layer.points)), encoding.DEFAULT_GAP
    for other in (other for other in above if other.place in outfit):
        far = length(overshoot := other.overshoot(outfit))
        if len(faces := other.triangles[((far > _SLIGHT) & other.shown[outfit])[other.triangles].any(1)]):
            with stage.target(other.points + other.fitted[outfit] + overshoot, faces, overshoot) as cloth:
                for _ in range(2):  # cloth may have a lining
                    depth, there = cloth.probe(start + layer.outwards * (gap - more)[:, None], -layer.outwards, 1.0)
                    # Cloth that is deeper than it has overshot is the far side of the limb.
                    more += np.where(depth < 2 * length(there) + gap, depth + _SLIGHT, 0)
    # A crease of the cloth may dip between two vertices.
    corners = layer.twin[layer.triangles]
    np.maximum.at(more, corners, more[corners].max(1, keepdims=True))
    more = np.minimum(more[layer.twin], np.maximum(layer.room - length(layer.fitted[outfit]), 0))
    return layer.fitted[outfit] - layer.outwards * more[:, None]


def _spare(stage: Stage, layer: _Layer, other: _Layer) -> Array:
    """The part of the other garment's key that is not needed to take the layer's faces under it."""
    key, faces = layer.keys[other.place], layer.twin[layer.triangles]
    points, moves = (np.concatenate([values, values[faces].mean(1)]) for values in (layer.points, key))
    with stage.target(other.points, other.triangles) as cloth:
        depth = length(moves) + 2 * encoding.DEFAULT_GAP - cloth.cast(points + moves, -unit(moves), 1.0)
    needed = np.zeros(len(key))
    np.maximum.at(needed, faces, np.maximum(depth[faces].max(1), depth[len(key) :])[:, None])
    return unit(key) * np.maximum(length(key) - needed[layer.twin], 0)[:, None]


def _give_back(stage: Stage, layer: _Layer, above: Sequence[_Layer], deepest: Array) -> None:
    """Where the keys together go deeper than any outfit asks, shorten them by what they can spare."""
    excess = sum(length(layer.keys[other.place]) for other in above) - deepest
    if above and excess.max() > _SLIGHT:
        spare = {other.place: _spare(stage, layer, other) for other in above}
        share = np.clip(excess / np.maximum(sum(map(length, spare.values())), 1e-9), 0, 1)
        for place, move in spare.items():
            layer.keys[place] -= move * share[:, None]


def _narrow(layer: _Layer, above: Sequence[_Layer]) -> None:
    """Move a part that the keys have in common into the mesh, where it counts once: the least that is enough."""
    way = unit(np.sum([layer.keys[other.place] for other in above], axis=0))
    depths = np.maximum([dot(layer.keys[other.place], way) for other in above], 0)
    # With this much moved, the deepest n keys go to sum(depths) - (n - 1) * moved.
    sums = np.cumsum(-np.sort(-depths, axis=0), axis=0)
    excess = sums[1:] - np.maximum(layer.through + _SHOWS, sums[0])
    least = (excess / np.arange(1, len(sums))[:, None]).max(0, initial=0)
    if least.max() > _SHOWS:
        moved, corners = least, layer.twin[layer.triangles]
        for _ in range(_EASING):  # so that it leaves no dents
            around = np.bincount(corners.ravel(), moved[corners].mean(1).repeat(3), len(moved))
            moved = np.maximum(least, around / np.maximum(np.bincount(corners.ravel(), minlength=len(moved)), 1))
        moved = np.minimum(moved[layer.twin], sums[0])
        layer.narrowed = way * moved[:, None]
        for other, depth in zip(above, depths, strict=True):
            layer.keys[other.place] -= way * np.minimum(depth, moved)[:, None]


def add_keys(copier: Copier, copies: Mapping[Object, Object]) -> dict[str, Object]:
    """Give unshrunk copies a key for each garment over them, and for each firm one beneath that lifts them.

    Returns each of those keys' garment, by the key's name.
    """
    character, metres, worn = copier.character, copier.metres, copier.worn
    places = dict.fromkeys(character.parts, -1) | {obj: place for place, obj in enumerate(worn) if obj in copies}
    layers = {obj: _Layer.of(obj, copies[obj], place, metres) for obj, place in places.items()}
    # Always Adaptive: Classic shrinks too little to do without its clip.
    fitter = Fitter(copier.stage, character)
    settings = fit.Settings(gap=character.outfit["gap"], margin=character.outfit["margin"])
    for outfit in _outfits(len(worn)):
        for obj, (offsets, clip) in fitter.fit([worn[place] for place in outfit], settings).items():
            if obj in layers:
                layers[obj].fitted[outfit], layers[obj].shown[outfit] = offsets @ layers[obj].linear, clip <= 0
    for layer in reversed(layers.values()):
        above = [other for obj, other in layers.items() if other.place > layer.place and stored(obj).covers]
        outfits = [outfit for outfit in layer.fitted if layer.others(outfit)]
        moves = {layer.others(outfit): _with_room(copier.stage, layer, outfit, above) for outfit in outfits}
        layer.keys = _shares(moves)
        if layer.place >= 0 and moves:
            _give_back(copier.stage, layer, above, np.max([*map(length, moves.values())], axis=0))
        if layer.place >= 0 and len(above) > 1:
            _narrow(layer, above)
    taken = {key.name for copy in copies.values() for key in shape_keys.blocks(copy)}

    @cache
    def name_of(prefix: str, garment: Object) -> str:
        """The same on every mesh, and on none the artist's."""
        wanted = prefix + garment.name
        choices = (named(wanted, f" {number}" * (number > 1)) for number in count(1))
        taken.add(name := next(choice for choice in choices if choice not in taken))
        if name != wanted:
            copier.warnings.append(DigiFitError('The key for "{}" is called "{}".', garment.name, name))
        return name

    names = {}
    for obj, layer in layers.items():
        to_local = np.linalg.inv(layer.linear)
        for place, move in layer.keys.items():
            is_over, move = place > layer.place, move * (length(move) > 1e-5)[:, None]
            if stored(worn[place]).covers if is_over else move.any():
                names[name := name_of(SHRINK if is_over else GROW, worn[place])] = worn[place]
                shape_keys.add(copies[obj], name, move @ to_local)
        if np.any(layer.narrowed):
            shape_keys.displace(copies[obj], layer.narrowed @ to_local)
            key = shape_keys.add(copies[obj], name_of(WIDEN, obj), -layer.narrowed @ to_local)
            warning = DigiFitError(
                '"{}" was narrowed, to fit under several garments at once. With none over it, set "{}" to 1.',
                obj.name,
                key.name,
            )
            copier.warnings.append(warning)
    return names

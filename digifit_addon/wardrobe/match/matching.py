"""Where each point of a standard's skin lies on a character. It is found once, for every garment and hair."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...engine.match.patches import vertex_areas
from ...engine.match.pins import Pins
from ...engine.match.posing import local_maps
from ...geometry.mesh import Array
from ...geometry.sparse import Laplacian
from ...store.digest import digest
from . import record, same_topology, settling
from .bodies import Body, Recent, Surface

_STRAIN_REACH = 0.035  # metres
_SAME_GAPS = 1.5  # bodies within this ratio of size wear cloth equally far from the skin


@dataclass
class Match:
    key: str  # a digest of both shapes and the pins
    standard: Surface
    character: Surface
    points: Array  # (V, 3) for the standard's points

    @cached_property
    def scale(self) -> float:
        own, theirs = (vertex_areas(p, self.standard.triangles).sum() for p in (self.standard.points, self.points))
        return float(np.sqrt(theirs / own))

    @property
    def gap_scale(self) -> float:
        """Cloth is as thick on a tall man as on a small woman, but not on a giant or a doll."""
        return self.scale / float(np.clip(self.scale, 1 / _SAME_GAPS, _SAME_GAPS))

    @cached_property
    def strain(self) -> Array:
        """(V, 3, 3): how the skin around each point is turned and stretched."""
        points, triangles = self.standard.points, self.standard.triangles
        maps = local_maps(points, self.points, triangles, self.scale).reshape(-1, 9)
        pull = vertex_areas(points, triangles) / _STRAIN_REACH**2 + 1e-9
        return (
            Laplacian.of_mesh(points, triangles)
            .solve(pull, pull[:, None] * maps, maps, 0.003 * self.scale)
            .reshape(-1, 3, 3)
        )


_matches = Recent[Match](2)


def pins_of(standard: Body, character: Body) -> Pins:
    pairs = record.pins(standard, character)
    return Pins(standard.surface.skin.welded[pairs[:, 0]], character.points[pairs[:, 1]])


def find(standard: Body, character: Body) -> Match:
    """The match that is kept, or else a new one. Nothing is written: `keep` does that."""
    pins = pins_of(standard, character)
    key = digest([standard.shape, character.shape, record.pins(standard, character), standard.uv, character.uv])

    def make() -> Match:
        points = record.match(character.obj, key)
        if points is None:
            points = _search(standard, character, pins).astype(np.float32)
        return Match(key, standard.surface, character.surface, points.astype(float))

    return _matches.get(key, make)


def keep(character: Body, match: Match) -> None:
    record.keep_match(character.obj, match.key, match.points)


def _search(standard: Body, character: Body, pins: Pins) -> Array:
    points = same_topology.by_topology(standard, character)
    if points is None:
        points = same_topology.by_layout(standard, character)
    if points is None:
        points = settling.by_shape(standard, character, pins)
    for _ in range(3 if len(pins.rows) else 0):
        pulled = pins.pull(points, standard.surface.triangles)
        moved = (pulled != points).any(1)
        points[moved] = character.surface.under(pulled[moved]).places if moved.any() else points[moved]
    return points

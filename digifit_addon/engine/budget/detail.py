"""Where a reduced mesh should keep its vertices. Decimation itself sees only the shape at rest."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ...geometry.mesh import Array, length, spiral, unit
from ...geometry.rays import Target

_WAYS, _OPEN = 24, 0.3  # rays from a vertex, and the share of them that gets away from one in plain sight
_MOST_RAYS = 2_000_000
SEEN, FACE, SEAM, BEND, KEY = 2.0, 12.0, 5.0, 14.0, 20.0  # how hard each holds on to a vertex
MOST = SEEN + FACE + SEAM + BEND + KEY
_FULL_BEND = 15.0  # weight that changes hands in a metre, as at an elbow
_MAGNIFIED = 1.6
_BY_AREA = 0.2
_SAG = 0.03  # how far an edge of a reduced mesh lies from the surface, for its length


class Lens(NamedTuple):
    """Decimate allows the same error everywhere. What it sees larger keeps more: a face its eyelids and lips."""

    centre: Array
    radius: float  # within which all is magnified. The rest is pushed outwards
    scale: float = 1.0  # of the whole

    @classmethod
    def over(cls, face: Array) -> "Lens":
        centre = (face.min(0) + face.max(0)) / 2 if len(face) else np.zeros(3)
        return cls(centre, float(length(face - centre).max(initial=0)))

    def moves(self, points: Array) -> Array:
        far = length(away := points - self.centre)
        return unit(away) * (self.scale * (far + (_MAGNIFIED - 1) * np.minimum(far, self.radius)) - far)[:, None]

    def moves_back(self, points: Array) -> Array:
        far = length(away := points - self.centre)
        plain = far / self.scale
        return unit(away) * (plain - (_MAGNIFIED - 1) * np.minimum(plain / _MAGNIFIED, self.radius) - far)[:, None]


def scales(areas: Array, counts: Array) -> Array:
    """For meshes with so much in sight, and so many triangles.

    Decimate counts each face alike, whatever its size, and so would spend most on what was dense to begin with.
    """
    each = (areas + 1e-9) / counts
    return np.clip((each / np.average(each, weights=counts)) ** _BY_AREA, 0.5, 2)


def exposure(outfit: Target, points: Array) -> Array:
    """From 0 where a point is shut in, to 1 where it is in plain sight."""
    ways = spiral(max(6, min(_WAYS, _MOST_RAYS // len(points)))).astype(np.float32)
    directions = np.tile(ways, (len(points), 1))
    origins = np.repeat(points.astype(np.float32), len(ways), axis=0) + 5e-4 * directions
    return np.minimum(np.isinf(outfit.cast(origins, directions, 100.0)).reshape(len(points), -1).mean(1) / _OPEN, 1)


def steepness(points: Array, edges: Array, fields: Iterable[Array]) -> Array:
    """At each vertex, the most that any of these fields (V, D) changes in a metre."""
    change, found = np.zeros(len(edges)), np.zeros(len(points))
    for field in fields:
        change = np.maximum(change, length(field[edges[:, 0]] - field[edges[:, 1]]))
    slope = change / np.maximum(length(points[edges[:, 0]] - points[edges[:, 1]]), 1e-3)
    np.maximum.at(found, edges, slope[:, None])
    return found


def hold(seen: Array, face: Array, seam: Array, bend: Array, strain: Array) -> Array:
    """From 0 to MOST. bend is the `steepness` of the weights, and strain that of the shape keys."""
    moving = BEND * np.sqrt(np.minimum(bend / _FULL_BEND, 1)) + KEY * np.minimum(strain, 1) ** 2
    return seen * (SEEN + SEAM * seam) + np.sqrt(seen) * FACE * face + (0.3 + 0.7 * seen) * moving


def price(area: float, before: int, after: int) -> float:
    """What a metre of edge should cost to collapse for each unit of hold, to weigh about as much as its shape does.

    Decimate's cost is a sum of squared distances, with a term for each face that has been merged into a vertex.
    """
    edge = np.sqrt(2.3 * area / after)
    return float(before / after * (_SAG * edge) ** 2 / edge)

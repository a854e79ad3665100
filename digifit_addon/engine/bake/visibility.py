"""Which skin can still be seen past a garment."""

import numpy as np

from ...geometry.graph import SurfaceGraph
from ...geometry.mesh import Array, cells, perpendiculars, spiral
from ...geometry.rays import Caster, Target

# Lengths are metres.
SPACING = 0.012  # of the samples near a hem, and near skin that can be seen
SPARSE = 0.036  # of the others
SIGHT_REACH = 3.0
CREVICE = 0.02  # bare skin this near covered skin may lie between two limbs, as a crotch does
_FAN = spiral(32, 0.0).astype(np.float32)
_BATCHES = _FAN[::8], np.delete(_FAN, np.s_[::8], axis=0)  # most skin that can be seen needs few rays


class Visibility:
    """It is tested once for each patch of the fine skin that faces one way. The triangles are the body's own."""

    def __init__(self, points: Array, normals: Array, graph: SurfaceGraph, triangles: Array, caster: Caster) -> None:
        self.points, self.normals, self.graph, self.triangles, self.caster = points, normals, graph, triangles, caster
        self.samples, self.sample_of = cells(np.hstack([points / SPACING, normals + 0.5]), 1)
        self.is_sparse = np.zeros(len(self.samples), bool)
        self.is_sparse[cells(np.hstack([points / SPARSE, normals + 0.5])[self.samples], 1)[0]] = True

    def hidden(self, points: Array, triangles: Array, candidates: Array, sunk: Array, hem: Array) -> Array:
        """The candidates from which no ray gets past this cloth and the body, once that has sunk so far."""
        if not len(triangles) or not candidates.any():
            return np.zeros(len(self.points), bool)
        count, left = self.triangles.max() + 1, np.bincount(self.sample_of, candidates) > 0
        shrunk = self.points[:count] + self.normals[:count] * (sunk[:count, None] - 0.001)
        seen, asked = np.zeros(len(left), bool), self.is_sparse | (hem[self.samples] < SPARSE / 2)
        with self.caster.target(points, triangles) as cloth, self.caster.target(shrunk, self.triangles) as body:
            while len(rows := np.flatnonzero(left & asked)):
                seen[rows], left[rows] = self._sees_out(self.samples[rows], cloth, body, sunk, hem), False
                found = np.zeros(len(self.points), bool)
                found[self.samples[rows[seen[rows]]]] = True
                asked = self.graph.near(found, SPARSE, hem > 0)[self.samples]
        return candidates & ~seen[self.sample_of]

    def _sees_out(self, points: Array, cloth: Target, body: Target, sunk: Array, hem: Array) -> Array:
        normals, seen = self.normals[points], np.zeros(len(points), bool)
        origins = self.points[points] + normals * (sunk[points, None] + 0.001)
        frames = np.stack([*perpendiculars(normals), normals], axis=1)
        for batch in _BATCHES:
            left = np.flatnonzero(~seen)
            owner, directions = np.repeat(left, len(batch)), (batch @ frames[left]).reshape(-1, 3)
            free = np.isinf(cloth.cast(origins[owner], directions, SIGHT_REACH))
            # The body hides only skin at or near the garment: a closed mouth must survive a hood.
            rows = np.flatnonzero(free & (hem[points] > -CREVICE)[owner])
            free[rows] = np.isinf(body.cast(origins[owner[rows]], directions[rows], SIGHT_REACH))
            seen[owner[free]] = True
        return seen

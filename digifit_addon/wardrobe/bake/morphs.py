"""How far the body's shape keys lift a garment off the skin. Made apart, its keys never follow the skin exactly."""

from collections.abc import Sequence

import numpy as np

from ...blender import resting
from ...blender.stage import Stage
from ...engine.bake.record import Rises
from ...engine.projection import Projection
from ...geometry.mesh import Array, blend, dot
from ..read.reading import Rest

LEAST_RISE = 0.002  # the gap between layers takes up this much


class Morphs:
    """The shape keys of one body."""

    def __init__(self, parts: Sequence[Rest]) -> None:
        self.parts, self.deltas = parts, [part.deltas() for part in parts]

    def _skin(self, name: str) -> Array:
        """What a key does to the body, in character space. Halves that share their data are left at 0."""
        moves = [np.zeros_like(part.points) for part in self.parts]
        for move, part, deltas in zip(moves, self.parts, self.deltas, strict=True):
            if name in deltas:
                move[: part.count] = deltas[name] @ part.matrix[:3, :3].T
        return np.concatenate(moves)

    def rises(self, stage: Stage, rest: Rest, projection: Projection) -> Rises | None:
        """For the keys that a garment shares with the body, if any matters."""
        found = {}
        anchors, weights = projection.anchors[: rest.count], projection.anchor_weights[: rest.count]
        for name, delta in rest.deltas().items():
            if any(name in deltas for deltas in self.deltas):
                gained = delta @ rest.matrix[:3, :3].T - blend(weights, self._skin(name)[anchors])
                rise = dot(gained, projection.skin_normals[: rest.count])
                if np.abs(rise).max() > LEAST_RISE:
                    found[name] = rise
        if not found:
            return None
        baked = resting.key_values(stage, rest.obj)
        return Rises(found, -np.sum([rise * baked[name] for name, rise in found.items()], axis=0))

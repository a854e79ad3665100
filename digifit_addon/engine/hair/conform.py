"""Conform: hair as a linear function of control points on the skin.

    hair' = A hair + W (controls' - A controls)

A is the affine map that best fits the skull. W blends what it misses, more widely the further
a point is from the scalp, so that long hair is not torn by ears, shoulders or arms.
"""

from dataclasses import dataclass

import numpy as np

from ...geometry import neighbours
from ...geometry.mesh import Array, cells, length, smoothstep, sum_by
from .head import Head

SPACINGS = (0.06, 0.2, 0.55, 1.4)  # of each level's controls, in head radii
WIDENING = 0.4  # of the blend, with distance from the skin
HANGING = 0.2  # extra width below the head
HANGING_ROUGH = 0.55
NEIGHBOURS = 10
MOST_WEIGHTS = 2_000_000  # dense curves get fewer neighbours each


@dataclass
class Binding:
    controls: Array  # (C,) rows of the candidate points
    skull: Array  # (C,) bool
    rows: Array  # W as triples
    columns: Array
    weights: Array

    def blend(self, values: Array, count: int) -> Array:
        """W times values (C, D), for count points of hair."""
        return sum_by(self.rows, self.weights[:, None] * values[self.columns], count)


def bind(hair: Array, skin: Array, head: Head, exact: bool = True) -> Binding:
    """hair (N, 3) and candidate control points (M, 3), both on the standard head.

    exact is false if controls are matched by shape, which is rough on the neck and shoulders.
    """
    hair, local = head.local(hair), head.local(skin)
    fine = cells(local, SPACINGS[0])[0]
    fine = fine[((local[fine] > hair.min(0) - 2) & (local[fine] < hair.max(0) + 2)).all(1)]
    foot = neighbours.nearest(hair, local[fine])
    distance, feet = length(hair - local[fine[foot]]), local[fine[np.unique(foot)]]
    # Only skin that the hair lies over: an arm hanging beside it has no say.
    under = length(local[fine] - feet[neighbours.nearest(local[fine], feet)]) < 0.15
    skull = fine[head.cranium(skin[fine])]
    skull = skull[cells(local[skull], 0.15)[0]]
    fine = np.union1d(fine[under], skull)

    below_head = smoothstep(1.3, 2.6, length(hair))
    width = np.maximum(WIDENING * distance, SPACINGS[0]) + (HANGING if exact else HANGING_ROUGH) * below_head
    level = np.interp(np.log(width), np.log(SPACINGS), np.arange(len(SPACINGS)))
    count = int(np.clip(MOST_WEIGHTS // (2 * len(hair)), 4, NEIGHBOURS))
    triples = []
    for number, spacing in enumerate(SPACINGS):
        share = 1 - np.abs(level - number)
        rows = np.flatnonzero(share > 0)
        if not len(rows):
            continue
        controls = fine[cells(local[fine], spacing)[0]]
        index, apart = neighbours.several(hair[rows], local[controls], count + 1)
        # Weights reach zero at the first control left out, so the blend has no steps.
        edge = apart[:, -1:] * (1 if len(controls) > count else 2)
        weights = (1 - (apart / edge) ** 2) ** 2 / (apart**2 + (0.5 * spacing) ** 2) + 1e-12
        weights *= share[rows, None] / weights.sum(1, keepdims=True)
        triples.append((np.repeat(rows, index.shape[1]), controls[index].ravel(), weights.ravel()))
    rows, columns, weights = (np.concatenate(part) for part in zip(*triples, strict=True))
    used = weights > 1e-9
    controls = np.union1d(columns[used], skull)
    return Binding(
        controls, np.isin(controls, skull), rows[used], np.searchsorted(controls, columns[used]), weights[used]
    )


def affine_weights(controls: Array, skull: Array) -> Array:
    """(C, 4): summed against the moved controls, these give the four columns of A."""
    weights = np.zeros((len(controls), 4))
    weights[skull] = np.linalg.pinv(np.c_[controls[skull], np.ones(skull.sum())]).T
    return weights

"""Extra points on large faces. A face can pass through a hem while its corners stay clear."""

from dataclasses import dataclass

import numpy as np

from ...geometry.mesh import Array, cells, length

SPACING = 0.024
MOST_DIVISIONS = 5


@dataclass
class Probes:
    triangle: Array  # (P,)
    weights: Array  # (P, 3)
    corners: Array  # (P, 3) vertices

    @classmethod
    def of(cls, points: Array, triangles: Array) -> "Probes":
        """A grid on each triangle. Points on a shared edge are kept once."""
        corners = points[triangles]
        longest = length(corners - np.roll(corners, 1, axis=1)).max(1)
        divisions = np.ceil(longest / SPACING).clip(1, MOST_DIVISIONS)
        owners, grids = [], []
        for n in range(2, MOST_DIVISIONS + 1):
            grid = np.array([(a, b, n - a - b) for a in range(n) for b in range(n - a + 1)]) / n
            grid = grid[grid.max(1) < 1]
            rows = np.flatnonzero(divisions == n)
            owners.append(np.repeat(rows, len(grid)))
            grids.append(np.tile(grid, (len(rows), 1)))
        triangle, weights = np.concatenate(owners), np.concatenate(grids)
        names = np.where(weights > 0, triangles[triangle] * 64 + np.rint(weights * 60), -1)
        first = np.sort(cells(np.sort(names, axis=1), 1)[0])
        return cls(triangle[first], weights[first], triangles[triangle[first]])


def links(corners: Array, weights: Array) -> tuple[Array, Array, Array]:
    """(vertex, probe, share): the least each corner can move so that the probe moves by 1."""
    probe, corner = np.nonzero(weights)
    order = np.argsort(corners[probe, corner], kind="stable")  # which packs well
    probe, corner = probe[order], corner[order]
    return corners[probe, corner], probe, weights[probe, corner] / (weights**2).sum(1)[probe]

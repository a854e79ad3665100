"""The body as one welded surface, and the frame that garments are described in."""

from dataclasses import dataclass

import numpy as np

from ..geometry.graph import smooth
from ..geometry.mesh import (
    Array,
    area_vectors,
    blend,
    dot,
    has_area,
    is_inside_out,
    length,
    twins,
    unit,
    vertex_normals,
)

NORMAL_SMOOTHING = 0.01


@dataclass
class Skin:
    points: Array  # (V, 3), welded
    triangles: Array  # (T, 3), facing outwards
    uv: Array  # (T, 3, 2) in the atlas
    normals: Array  # (V, 3), lightly smoothed
    tangents: Array  # (T, 3): the direction in which u grows
    handedness: Array  # (T,): -1 where the atlas is mirrored
    source: Array  # (V,): the body vertex that each point stands for
    welded: Array  # (body vertices,): each one's point, or -1 if it is in no triangle

    @classmethod
    def of(cls, points: Array, triangles: Array, uv: Array) -> "Skin":
        twin = twins(points)
        solid = has_area(points, twin[triangles])
        triangles, uv = twin[triangles[solid]], uv[solid]
        source = np.unique(triangles)
        number = np.full(len(points), -1)
        number[source] = np.arange(len(source))
        points, triangles = points[source], number[triangles]
        if is_inside_out(points, triangles):
            triangles, uv = triangles[:, ::-1], uv[:, ::-1]
        normals = unit(smooth(vertex_normals(points, triangles), points, triangles, NORMAL_SMOOTHING))
        normals[length(normals) < 0.5] = (0, 0, 1)
        sides, steps = points[triangles[:, 1:]] - points[triangles[:, :1]], uv[:, 1:] - uv[:, :1]
        mirrored = steps[:, 0, 0] * steps[:, 1, 1] < steps[:, 1, 0] * steps[:, 0, 1]
        handedness = np.where(mirrored, -1.0, 1.0)
        tangents = sides[:, 0] * steps[:, 1, 1:] - sides[:, 1] * steps[:, 0, 1:]
        tangents = np.where(length(tangents)[:, None] > 0, tangents * handedness[:, None], sides[:, 0])
        return cls(points, triangles, uv, normals, unit(tangents), handedness, source, number[twin])

    def at(self, values: Array, triangle: Array, weights: Array) -> Array:
        """Per-point values, interpolated at places on the skin."""
        return blend(weights, values[self.triangles[triangle]])

    def normal(self, triangle: Array, weights: Array) -> Array:
        return unit(self.at(self.normals, triangle, weights))

    def frame(self, triangle: Array, normals: Array) -> Array:
        """M (N, 3, 3): rows of tangent, bitangent and normal."""
        tangents = self.tangents[triangle].astype(normals.dtype)
        tangents = unit(tangents - normals * dot(tangents, normals)[:, None])
        bitangents = np.cross(normals, tangents) * self.handedness[triangle, None].astype(normals.dtype)
        return np.stack([tangents, bitangents, normals], axis=1)

    def corners(self) -> tuple[Array, Array]:
        """Each point as a place (triangle, weights), in the largest triangle that has it."""
        order = np.argsort(length(area_vectors(self.points, self.triangles)), kind="stable")
        corner = np.empty(len(self.points), np.int64)
        corner[self.triangles[order].ravel()] = (3 * order[:, None] + np.arange(3)).ravel()
        return corner // 3, np.eye(3)[corner % 3]

"""Layers as they stand now: posed, in world space, before any face is removed."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core.geometry import Array, transform
from ..nodes import layer
from . import arrays, modifiers
from .stage import Stage


@dataclass
class Displayed:
    points: Array
    triangles: Array  # facing outwards, also under a negative scale
    clip: Array  # per point; positive where hidden
    mesh: Any  # good until the stage next changes


def read(stage: Stage, obj: Any, shrink: bool = True) -> Displayed:
    copy = stage.copy(obj)
    for modifier in copy.modifiers:
        if modifiers.is_preview(modifier):
            modifier.show_viewport = shrink and modifiers.is_group(modifier, layer.SHRINK)
    evaluated = stage.evaluated(copy)
    mesh, matrix = evaluated.data, arrays.matrix(evaluated.matrix_world)
    points, triangles = transform(matrix, arrays.positions(mesh)), arrays.triangles(mesh)
    clipped = layer.CLIP_ATTRIBUTE in mesh.attributes
    clip = arrays.read(mesh, layer.CLIP_ATTRIBUTE) if clipped else np.full(len(points), -1.0)
    return Displayed(points, triangles[:, ::-1] if np.linalg.det(matrix) < 0 else triangles, clip, mesh)

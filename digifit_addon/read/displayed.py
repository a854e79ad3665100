"""Layers as they stand now: posed, in world space, before any face is removed."""

from dataclasses import dataclass

import numpy as np
from bpy.types import Mesh, Object

from ..blender import arrays
from ..blender.stage import Stage
from ..core.encoding import UNCLIPPED
from ..core.geometry import Array, transform
from ..preview import modifiers
from ..preview.nodes import layer


@dataclass
class Displayed:
    points: Array
    triangles: Array  # facing outwards, also under a negative scale
    clip: Array  # per point; positive where hidden
    mesh: Mesh  # good until the stage next changes
    obj: Object  # the evaluated copy, good as long as the mesh


def clip_values(data: Mesh) -> Array:
    """Per point of evaluated data, whether or not it has been shrunk."""
    if layer.CLIP_ATTRIBUTE in data.attributes:
        return arrays.read(data, layer.CLIP_ATTRIBUTE)
    return np.full(len(arrays.positions(data)), UNCLIPPED)


def read(stage: Stage, obj: Object, shrink: bool = True) -> Displayed:
    copy = stage.copy(obj)
    for modifier in copy.modifiers:
        if modifiers.is_preview(modifier):
            modifier.show_viewport = shrink and modifiers.moves(modifier)
    evaluated = stage.evaluated(copy)
    mesh, matrix = evaluated.data, arrays.matrix(evaluated.matrix_world)
    points, triangles = transform(matrix, arrays.positions(mesh)), arrays.triangles(mesh)
    outwards = triangles[:, ::-1] if np.linalg.det(matrix) < 0 else triangles
    return Displayed(points, outwards, clip_values(mesh), mesh, evaluated)

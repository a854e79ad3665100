"""Layers as they stand now: posed, in world space, before any face is removed."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from bpy.types import Mesh, Object

from ...blender import arrays
from ...blender.stage import Stage
from ...engine.encoding import UNCLIPPED
from ...geometry.mesh import Array, transform
from ...preview import modifiers
from ...preview.nodes import layer
from ...store import marks, state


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
    return read_all(stage, [(obj, shrink)])[0]


def with_atlas(stage: Stage, part: Object) -> tuple[Displayed, Array]:
    """A body object without its fit, and the place in the atlas of each corner."""
    if not marks.is_mirrored(part.data):
        shown = read(stage, part, shrink=False)
        return shown, arrays.read(shown.mesh, state.UV_MAP)
    copy, kept = stage.copy(part), {modifier.name for modifier in modifiers.before_fit(part)}
    for modifier in copy.modifiers:
        modifier.show_viewport = modifier.name in kept and modifier.show_render
    return _displayed(stage.evaluated(copy)), marks.read_uv(part.data)


def read_all(stage: Stage, layers: Sequence[tuple[Object, bool]]) -> list[Displayed]:
    """Each object with its shrink or without, and pushed either way. One evaluation for all is much quicker."""
    copies = [stage.copy(obj) for obj, _ in layers]
    for copy, (_, shrink) in zip(copies, layers, strict=True):
        for modifier in filter(modifiers.is_preview, copy.modifiers):
            modifier.show_viewport = modifiers.is_group(modifier, layer.PUSH) or (shrink and modifiers.moves(modifier))
    return [_displayed(stage.evaluated(copy)) for copy in copies]


def _displayed(evaluated: Object) -> Displayed:
    mesh, matrix = evaluated.data, arrays.matrix(evaluated.matrix_world)
    points, triangles = transform(matrix, arrays.positions(mesh)), arrays.triangles(mesh)
    outwards = triangles[:, ::-1] if np.linalg.det(matrix) < 0 else triangles
    return Displayed(points, outwards, clip_values(mesh), mesh, evaluated)

"""What a character costs an engine, before and after an export."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from bpy.types import Object

from ..blender import resting
from ..blender.stage import Stage
from ..errors import DigiFitError
from ..preview import modifiers
from ..wardrobe.read.rig import bone_weights
from ..wardrobe.read.validate import triangle_count


class Counts(NamedTuple):
    meshes: int
    triangles: int  # as rendered, with Subdivision and the like
    materials: int
    bones: int
    influences: int  # the most bones on one vertex


class ExportReport(NamedTuple):
    before: Counts
    after: Counts
    animations: list[str]
    warnings: list[DigiFitError]

    def to_json(self) -> dict[str, object]:
        counts = {"before": self.before._asdict(), "after": self.after._asdict()}
        return {**counts, "animations": self.animations, "warnings": [*map(str, self.warnings)]}


def _triangles(stage: Stage, obj: Object) -> int:
    if not (stack := [m for m in modifiers.artists(obj)[len(modifiers.leading(obj)) :] if modifiers.shapes_rest(m)]):
        return triangle_count(obj.data)
    with resting.copy(stage, obj, {modifier.name for modifier in stack}) as copy:
        for modifier in copy.modifiers:
            if modifier.type in {"SUBSURF", "MULTIRES"}:
                modifier.levels = modifier.render_levels
        return triangle_count(stage.evaluated(copy).data)


def count(stage: Stage, objects: Sequence[Object]) -> Counts:
    meshes = [obj for obj in objects if obj.type == "MESH"]
    rigs = {obj: rig for obj in meshes if (rig := modifiers.rig_of(obj))}
    return Counts(
        len(meshes),
        sum(_triangles(stage, obj) for obj in meshes),
        len({slot.material for obj in meshes for slot in obj.material_slots if slot.material}),
        sum(len(rig.data.bones) for rig in set(rigs.values())),
        max((int(np.bincount(bone_weights(obj, rig).vertex).max(initial=0)) for obj, rig in rigs.items()), default=0),
    )

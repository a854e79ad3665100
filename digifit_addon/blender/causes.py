"""What decides an animated or driven property's value, apart from the pose."""

import re
import zlib
from typing import Any, NamedTuple, TypeAlias

import bpy
import numpy as np
from bpy.types import ID, DriverVariable, FCurve

from . import compat, space

Struct: TypeAlias = "bpy.types.bpy_struct[Any]"

_POSE = re.compile(r'pose\.bones\[".*"\]\.')  # a bone's transform, and not a custom property of it
_PLACE = "matrix_world"


class Varying(NamedTuple):
    """A value that can change with no edit: one that has keyframes, an object's place, or else the frame."""

    block: ID | None = None
    path: str = ""

    def now(self) -> list[float]:
        try:
            if self.block is None:
                return [bpy.context.scene.frame_current]
            if self.path == _PLACE and isinstance(self.block, bpy.types.Object):
                return [*space.rest_matrix(self.block).ravel()]
            return [*np.ravel(self.block.path_resolve(self.path)).astype(float)]  # type: ignore[arg-type]
        except (ValueError, TypeError, ReferenceError):
            return []


class Cause(NamedTuple):
    numbers: list[float]  # they change when the artist edits the value, and are all 0 if nothing raises it
    varying: list[Varying]


class Causes:
    def __init__(self) -> None:
        self._curves: dict[ID, dict[str, FCurve]] = {}
        self._found: dict[tuple[ID, str], Cause] = {}

    def of(self, owner: Struct, name: str) -> Cause:
        if not getattr(owner.id_data, "animation_data", None):
            return Cause([getattr(owner, name)], [])
        return self.at(owner.id_data, owner.path_from_id(name))

    def at(self, block: ID, path: str) -> Cause:
        if path.startswith("shape_keys.") and getattr(block, "shape_keys", None):
            block, path = block.path_resolve("shape_keys"), path.removeprefix("shape_keys.")  # type: ignore[assignment]
        if (block, path) not in self._found:
            self._found[block, path] = Cause([], [])  # drivers may read each other in a circle
            self._found[block, path] = self._follow(block, path)
        return self._found[block, path]

    def _follow(self, block: ID, path: str) -> Cause:
        if _POSE.match(path) or path.startswith("frame_"):
            return Cause([], [Varying()] * path.startswith("frame_"))
        if block not in self._curves:
            curves = compat.curves_of(block) if hasattr(block, "animation_data") else []
            self._curves[block] = {curve.data_path: curve for curve in reversed(curves) if not curve.mute}
        if (curve := self._curves[block].get(path)) is None:
            return Cause(value if len(value := Varying(block, path).now()) == 1 else [], [])
        if not curve.driver:
            return Cause([key.co.y for key in curve.keyframe_points[:1]], [Varying(block, path)])
        read = [*map(self._variable, curve.driver.variables)]
        numbers = [number for cause in read for number in cause.numbers]
        if any(numbers) or not read:
            numbers.append(zlib.crc32(curve.driver.expression.encode()))
        varying = [each for cause in read for each in cause.varying]
        return Cause(numbers, varying + [Varying()] * ("frame" in curve.driver.expression))

    def _variable(self, variable: DriverVariable) -> Cause:
        targets = [target for target in variable.targets if target.id]
        if variable.type == "SINGLE_PROP" and targets:
            return self.at(targets[0].id, targets[0].data_path)
        return Cause([], [Varying(target.id, _PLACE) for target in targets if not target.bone_target])

"""What decides an animated or driven property's value, apart from the frame and the pose."""

import re
import zlib
from typing import Any, TypeAlias

import bpy
from bpy.types import ID, FCurve

from . import compat

Struct: TypeAlias = "bpy.types.bpy_struct[Any]"

_POSE = re.compile(r'pose\.bones\[".*"\]\.')  # a bone's transform, and not a custom property of it


class Causes:
    """Numbers that change when the artist changes a property's value at rest. All are 0 if nothing raises it."""

    def __init__(self) -> None:
        self._curves: dict[ID, dict[str, FCurve]] = {}
        self._found: dict[tuple[ID, str], list[float]] = {}

    def of(self, owner: Struct, name: str) -> list[float]:
        if not getattr(owner.id_data, "animation_data", None):
            return [getattr(owner, name)]
        return self.at(owner.id_data, owner.path_from_id(name))

    def at(self, block: ID, path: str) -> list[float]:
        if path.startswith("shape_keys.") and getattr(block, "shape_keys", None):
            block, path = block.path_resolve("shape_keys"), path.removeprefix("shape_keys.")  # type: ignore[assignment]
        if (block, path) not in self._found:
            self._found[block, path] = []  # drivers may read each other in a circle
            self._found[block, path] = self._follow(block, path)
        return self._found[block, path]

    def _follow(self, block: ID, path: str) -> list[float]:
        if _POSE.match(path) or path.startswith("frame_"):
            return []
        if block not in self._curves:
            curves = compat.curves_of(block) if hasattr(block, "animation_data") else []
            self._curves[block] = {curve.data_path: curve for curve in reversed(curves) if not curve.mute}
        if (curve := self._curves[block].get(path)) is None:
            try:
                return [float(block.path_resolve(path))]  # type: ignore[arg-type]
            except (ValueError, TypeError):
                return []
        if not curve.driver:  # the first alone, so that animating a blink outdates nothing
            return [key.co.y for key in curve.keyframe_points[:1]]
        read = [variable.targets[0] for variable in curve.driver.variables if variable.type == "SINGLE_PROP"]
        found = [cause for target in read if target.id for cause in self.at(target.id, target.data_path)]
        if any(found) or not curve.driver.variables:
            found = [*found, zlib.crc32(curve.driver.expression.encode())]
        return found

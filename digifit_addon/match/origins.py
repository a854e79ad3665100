"""Which object a fit was made from, after any renaming.

A pointer would keep a deleted source in the file, and bring it along whenever the fit is appended.
"""

from collections.abc import Iterable, Mapping

import numpy as np
from bpy.types import Object

from ..blender import arrays
from ..core.digest import digest

Origin = Mapping[str, str]
_EVIDENCE = {"source": 2.0, "data": 1.5, "points": 1.2, "faces": 1.0}
_ENOUGH = 2.0


def of(obj: Object) -> dict[str, str]:
    points = arrays.positions(obj.data)
    faces = arrays.corner_vertices(obj.data) if obj.type == "MESH" else np.array([len(points), len(obj.data.curves)])
    return {"source": obj.name, "data": obj.data.name, "points": digest([points]), "faces": digest([faces])}


def find(origin: Origin, among: Iterable[Object]) -> Object | None:
    """The object that is most like the one described, if any is like enough."""

    def likeness(obj: Object) -> float:
        return sum(_EVIDENCE[key] for key, value in of(obj).items() if origin.get(key) == value)

    best = max(among, key=likeness, default=None)
    return best if best and likeness(best) >= _ENOUGH else None

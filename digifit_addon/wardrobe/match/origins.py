"""Which object a fit was made from, after any renaming.

A pointer would keep a deleted source in the file, and bring it along whenever the fit is appended.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from bpy.types import Object

from ...blender import arrays
from ...store.digest import digest

Origin = Mapping[str, str]
_EVIDENCE = {"source": 2.0, "data": 1.5, "points": 1.2, "faces": 1.0}
_ENOUGH = 2.0


def of(obj: Object) -> dict[str, str]:
    points = arrays.positions(obj.data)
    faces = arrays.corner_vertices(obj.data) if obj.type == "MESH" else np.array([len(points), len(obj.data.curves)])
    return {"source": obj.name, "data": obj.data.name, "points": digest([points]), "faces": digest([faces])}


def find(wanted: Sequence[Origin], among: Iterable[Object]) -> list[Object | None]:
    """For each origin, the object that is most like it, if any is like enough."""
    having = defaultdict(list)
    for obj in among if wanted else ():
        for fact in of(obj).items():
            having[fact].append(obj)
    found: list[Object | None] = []
    for origin in wanted:
        likeness: dict[Object, float] = defaultdict(float)
        for key, evidence in _EVIDENCE.items():
            for obj in having[key, origin[key]]:
                likeness[obj] += evidence
        found.append(max((obj for obj in likeness if likeness[obj] >= _ENOUGH), key=likeness.__getitem__, default=None))
    return found

"""Check: the visible pokes and holes of what a character wears now, by pair of layers."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..blender import space
from ..blender.stage import open_stage
from ..core import inspection
from ..core.geometry import Array, extent, join
from ..read import displayed
from ..store.character import Character
from ..store.records import stored


class Pair(NamedTuple):
    """Faults in pixels per million: inner shows through outer, or is cut where outer does not hide it."""

    inner: str
    outer: str
    poke: int
    holes: int


@dataclass
class CheckResult:
    outfit: list[str]
    poke: int
    holes: int
    threshold: float
    pairs: list[Pair]  # worst first
    poke_points: Array = field(repr=False)  # in world space
    hole_points: Array = field(repr=False)
    picture: Array = field(repr=False)

    @property
    def wrong(self) -> int:
        return self.poke + self.holes

    @property
    def passed(self) -> bool:
        return self.wrong <= self.threshold

    def to_json(self) -> dict[str, object]:
        figures = {name: getattr(self, name) for name in ("outfit", "poke", "holes", "wrong", "threshold", "passed")}
        return {**figures, "pairs": [pair._asdict() for pair in self.pairs]}


def check(character: Character, threshold: float) -> CheckResult:
    with space.object_mode():
        with open_stage(live=True) as stage:
            stage.view_layer.update()
            worn = [garment for garment in character.worn if garment.type == "MESH"]
            skin = join([(d.points, d.triangles) for d in (displayed.read(stage, p, False) for p in character.parts)])
            groups = [
                [displayed.read(stage, obj) for obj in group] for group in (character.parts, *([g] for g in worn))
            ]
        scale, centre = space.metres_per_unit(extent(skin[0])), skin[0].mean(0)
        layers = []
        for group, covers in zip(groups, (False, *(stored(garment).covers for garment in worn)), strict=True):
            points, triangles = join([(d.points, d.triangles) for d in group])
            clip = np.concatenate([d.clip for d in group])
            layers.append(inspection.Layer((points - centre) * scale, triangles, clip, covers))
        with open_stage() as stage:
            found = inspection.inspect(layers, ((skin[0] - centre) * scale, skin[1]), stage)
            pokes, holes = found.poke[:, 0] >= 0, found.hole >= 0
            # A hole is put down to the nearest garment worn over it.
            distances = np.full((len(layers), holes.sum()), np.inf)
            for index, layer in enumerate(layers):
                if layer.covers and holes.any():
                    with stage.target(layer.points, layer.triangles) as garment:
                        distances[index] = np.where(
                            found.hole[holes] < index, garment.distance(found.places[holes]), np.inf
                        )

    names, per_million = [obj.name for obj in (character.body, *worn)], 1e6 / max(len(found.seen), 1)
    poked = Counter(map(tuple, found.poke[pokes].tolist()))
    holed = Counter(zip(found.hole[holes].tolist(), distances.argmin(0).tolist(), strict=True))
    pairs = [
        Pair(names[key[0]], names[key[1]], round(poked[key] * per_million), round(holed[key] * per_million))
        for key, _ in (poked + holed).most_common()
    ]
    totals = (round(int(mask.sum()) * per_million) for mask in (pokes, holes))
    places = found.places / scale + centre
    return CheckResult(
        names[1:], next(totals), next(totals), threshold, pairs, places[pokes], places[holes], found.picture
    )

"""Heads and hair, read from their objects."""

import numpy as np
from bpy.types import Object

from ...blender.bvh import Bvh
from ...blender.stage import Stage
from ...engine.hair import pair
from ...engine.match.match import Match
from ...engine.match.settling import UnmatchedError
from ...geometry.mesh import Array, transform
from ..match import matching
from ..match.bodies import Body
from ..read.reading import Reader
from . import hairline


class Shape(pair.Shape):
    def __init__(self, stage: Stage, obj: Object, is_head: bool = True) -> None:
        reader = Reader(stage, obj)
        rest, to_world = reader.read(obj, as_body=is_head), np.linalg.inv(reader.from_world)
        points, matrix = transform(to_world, rest.points), to_world @ rest.matrix
        super().__init__(obj.name, rest.count, points, rest.triangles, matrix, hairline.marked(obj), Bvh)


class Pair(pair.Pair):
    def __init__(self, stage: Stage, standard: Object, character: Object) -> None:
        self.found: tuple[Body, Match] | None = None

        def match() -> Array | None:
            own, theirs = Body.read(stage, standard), Body.read(stage, character)
            try:
                self.found = theirs, matching.find(own, theirs)
            except UnmatchedError:
                return None
            feet = own.surface.under(transform(own.from_world, self.standard.points))
            return theirs.in_world(feet.of(self.found[1].points))

        super().__init__(Shape(stage, standard), Shape(stage, character), match)

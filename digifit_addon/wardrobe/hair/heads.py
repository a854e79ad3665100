"""Heads and hair, read from their objects."""

import numpy as np
from bpy.types import Object

from ...blender.bvh import Bvh
from ...blender.stage import Stage
from ...engine.hair import finding, pair
from ...engine.match.anatomy import UnmatchedError
from ...engine.match.match import Match
from ...errors import DigiFitError
from ...geometry import neighbours
from ...geometry.mesh import Array, area_vectors, length, transform, unit
from ...store.character import Character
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


def _found_hairline(body: Body, head: Shape, hair: Shape) -> Array:
    """From where the hair sits. Hair that has a hairline of its own may be anywhere, so the crown stands in for it."""
    anatomy, to_world = body.humanoid.anatomy, np.linalg.inv(body.from_world)[:3, :3]
    up = unit(to_world @ (anatomy.axes[2] if anatomy else body.ups[0]))
    front, levels = to_world @ -anatomy.axes[1] if anatomy else None, head.surface.points @ up
    if len(hair.marks) and not anatomy:
        hairline.required(body.obj)
    crown = head.surface.points[levels > levels.max() - 0.06 * np.ptp(body.in_world(body.points) @ up)]
    line = finding.hairline(head.surface, crown if len(hair.marks) else hair.points, up, front)
    if line is None:
        raise DigiFitError(
            '"{}" is not on the head of "{}". Move it there, or mark its own hairline.', hair.name, head.name
        )
    return np.unique(head.surface.skin.source[neighbours.nearest(line, head.surface.points)] % head.count)


def head_of(stage: Stage, obj: Object) -> Object:
    """Of a body in pieces, the one that has a hairline, or else the crown."""
    character = Character.find(obj)
    if hairline.has_marks(obj) or not character or obj not in character.parts or len(character.parts) == 1:
        return obj
    if marked := next(filter(hairline.has_marks, character.parts), None):
        return marked
    body = Body.read(stage, obj)
    levels = [part.points[part.triangles] @ body.ups[0] for part in body.parts]
    top, tall = max(map(np.max, levels)), np.ptp(body.points @ body.ups[0])
    areas = [
        length(area_vectors(p.points, p.triangles)) @ (z.max(1) > top - 0.12 * tall)
        for p, z in zip(body.parts, levels, strict=True)
    ]
    return body.parts[int(np.argmax(areas))].obj


class Pair(pair.Pair):
    def __init__(self, stage: Stage, standard: Object, character: Object, hair: Shape) -> None:
        self.found: tuple[Body, Match] | None = None
        head = Shape(stage, standard)
        if not len(head.marks):
            head.marks = _found_hairline(Body.read(stage, standard), head, hair)

        def match() -> Array | None:
            own, theirs = Body.read(stage, standard), Body.read(stage, character)
            try:
                self.found = theirs, matching.find(own, theirs)
            except UnmatchedError:
                return None
            feet = own.surface.under(transform(own.from_world, self.standard.points))
            return theirs.in_world(feet.of(self.found[1].points))

        super().__init__(head, Shape(stage, character), match)

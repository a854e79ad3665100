"""Reads what a bake needs of the rig: weights, and each layer as its Armature modifier sees it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...blender import arrays, resting
from ...blender.stage import Stage
from ...engine.bake.baker import Garment
from ...engine.bake.proxy import Skinned
from ...geometry.mesh import Array, transform
from ...preview import modifiers
from ...store.records import stored
from ..read.reading import Rest
from ..read.rig import Joints


def garment(stage: Stage, joints: Joints | None, rest: Rest) -> Garment:
    covers = stored(rest.obj).covers
    if joints is None:
        return Garment(rest, covers, None, None)
    carried = joints.carry(len(rest.points), joints.read(rest))
    pushable = covers and modifiers.can_push(rest.obj)
    return Garment(rest, covers, carried, _skinned(stage, joints, rest, carried) if pushable else None)


def body(stage: Stage, joints: Joints, parts: Sequence[Rest]) -> list[Skinned]:
    carried = np.split(joints.body, np.cumsum([len(part.points) for part in parts]))
    return [_skinned(stage, joints, *pair) for pair in zip(parts, carried, strict=False)]


def _skinned(stage: Stage, joints: Joints, rest: Rest, carried: Array) -> Skinned:
    stack = modifiers.rigged(rest.obj)
    if all(modifier in modifiers.before_fit(rest.obj, bool(rest.mirrored)) for modifier in stack):
        return Skinned(
            rest.points[: rest.count], rest.triangles[rest.triangles[:, 0] < rest.count], carried[: rest.count]
        )
    # Solidify or the like comes before the Armature, and makes vertices and weights of its own.
    with resting.copy(stage, rest.obj, {modifier.name for modifier in stack}) as copy:
        made = stage.evaluated(copy)
        points, triangles = transform(rest.matrix, arrays.positions(made.data)), arrays.triangles(made.data)
        outwards = triangles[:, ::-1] if np.linalg.det(rest.matrix) < 0 else triangles
        return Skinned(points, outwards, joints.carry(len(points), joints.read(replace(rest, obj=made, mirrored=None))))

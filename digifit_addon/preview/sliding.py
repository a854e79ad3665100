"""Stores on fitted hair how its Offset slides it over the skin."""

import numpy as np
from bpy.types import Object

from ..blender import arrays, compat, resting, space
from ..blender.stage import Stage, open_stage
from ..engine import raising
from ..geometry.mesh import Array, extent, join, length, transform
from ..store.character import Character
from . import modifiers
from .nodes.hair import HAIR, LOWERING, RAISING, STOPS


def at_rest(stage: Stage, obj: Object, names: set[str]) -> tuple[Array, Array]:
    """Its points in the world and its triangles, with these modifiers."""
    with resting.copy(stage, obj, names) as copy:
        data = stage.evaluated(copy).data
        triangles = arrays.triangles(data) if obj.type == "MESH" else np.zeros((0, 3), int)
        return transform(space.rest_matrix(obj), arrays.positions(data)), triangles


def skin(stage: Stage, parts: list[Object]) -> tuple[Array, Array]:
    shaping = [{m.name for m in modifiers.artists(part) if modifiers.shapes_rest(m)} for part in parts]
    return join([at_rest(stage, part, names) for part, names in zip(parts, shaping, strict=True)])


def measure(fitted: Object) -> None:
    """From where its Offset has it now."""
    modifier, character = modifiers.find(fitted, HAIR), Character.find(fitted.parent)
    linear = space.rest_matrix(fitted)[:3, :3]
    up = linear @ arrays.read(compat.get_input(modifier, "Binding").data, "up")[0]  # for an Offset of 1
    with open_stage() as stage:
        body, faces = skin(stage, character.parts if character else [fitted.parent])
        hair, triangles = at_rest(stage, fitted, {modifier.name})
        metres = space.metres_per_unit(extent(body))
        slides = raising.measure(stage, (hair * metres, triangles), (body * metres, faces), up / length(up))
    for name, slide in zip((LOWERING, RAISING), slides, strict=True):
        arrays.write(fitted.data, name, slide[:, :3] @ np.linalg.inv(linear).T * length(up))
    stops = [slide[:, 3] / (metres * length(up)) for slide in slides]
    arrays.write(fitted.data, STOPS, np.c_[*stops, np.full(len(hair), compat.get_input(modifier, "Offset"))])
    fitted.data.update_tag()

"""What today's fingerprints are made of: stored data alone, without names or anything that a pose changes.

Once released, a recipe cannot change without outdating every user's bakes. See recipe_1.py.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import cast

import bpy
import numpy as np
from bpy.types import Curve, Modifier, Object

from ...blender import arrays, causes, compat, shape_keys, vertex_groups
from ...blender.vertex_groups import Weights
from ...preview import modifiers
from ...store.records import stored
from ..read import shading
from ..read.opacity import colours, uv_layer
from .recipe_1 import COSMETIC, image_stamp, rounded

# These leave the surface where it is.
_SHADING = {"DATA_TRANSFER", "NORMAL_EDIT", "WEIGHTED_NORMAL", "UV_PROJECT", "UV_WARP"}
_FIRST_DEFAULTS = {"use_mirror_merge": False}  # as Blender 4.2 declares them


def _stack(obj: Object) -> list[Modifier]:
    return [m for m in modifiers.artists(obj) if modifiers.shapes_rest(m) and m.type not in _SHADING]


def targets(obj: Object) -> list[Object]:
    """The objects that its modifiers read."""
    found: list[Object] = []
    for modifier in _stack(obj):
        read = [getattr(modifier, name) for name in compat.object_fields(modifier)]
        for value in (*read, getattr(modifier, "collection", None), *compat.inputs_of(modifier).values()):
            if isinstance(value, bpy.types.Collection):
                found += value.all_objects
            elif isinstance(value, bpy.types.Object):
                found.append(value)
    return found


class _Shape:
    def __init__(self, obj: Object) -> None:
        self.obj, self.causes = obj, causes.Causes()

    @cached_property
    def weights(self) -> Weights:
        return vertex_groups.read(self.obj)

    def points(self) -> Iterator[object]:
        data, kind = self.obj.data, self.obj.type
        if kind in {"MESH", "CURVES"}:
            yield from (arrays.positions(data), shape_keys.basis(self.obj))
        if kind == "MESH":
            yield from (arrays.corner_vertices(data), arrays.get(data.polygons, "loop_start", dtype=np.int32))
        elif kind == "LATTICE":
            yield from (arrays.get(data.points, "co_deform", 3), *self.settings(data))
        elif kind in {"CURVE", "SURFACE"}:
            for spline in cast(Curve, data).splines:
                yield from (arrays.get(spline.points, "co", 4), arrays.get(spline.points, "tilt"))
                yield from (arrays.get(spline.bezier_points, name, 3) for name in ("co", "handle_left", "handle_right"))
                yield from (arrays.get(spline.bezier_points, name) for name in ("tilt", "radius"))

    def keys(self) -> Iterator[object]:
        if not (keys := shape_keys.blocks(self.obj)):
            return
        if not self.obj.data.shape_keys.use_relative:
            yield from map(rounded, self.causes.of(self.obj.data.shape_keys, "eval_time"))
            yield from (arrays.get(key.data, "co", 3) for key in keys if self.obj.type == "MESH")
        for key in shape_keys.sliders(self.obj):
            if not key.mute and any(why := self.causes.of(key, "value")):
                yield from (rounded(why), *self.group(key.vertex_group))
                if self.obj.type in {"MESH", "LATTICE"}:
                    yield shape_keys.points(key) - shape_keys.points(key.relative_key)

    def group(self, name: str) -> Iterator[object]:
        if self.obj.type == "MESH" and name in self.obj.vertex_groups:
            yield self.weights.column(name)

    def settings(self, owner: causes.Struct) -> Iterator[object]:
        """Only those changed from their defaults, so that a new Blender's new options do not count."""
        for prop in owner.bl_rna.properties:
            name = prop.identifier
            if prop.is_readonly or name.startswith(COSMETIC) or name in bpy.types.ID.bl_rna.properties:
                continue
            value = getattr(owner, name)
            if prop.type == "STRING" and "vertex_group" in name:
                yield from self.group(value)
            elif prop.type == "ENUM" and not prop.is_enum_flag and value != prop.default and value in prop.enum_items:
                yield name, prop.enum_items[value].value  # Blender renames items, but keeps their numbers
            elif prop.type in {"BOOLEAN", "INT", "FLOAT"} and prop.is_array:
                if not np.array_equal(np.ravel(value), prop.default_array[:]):
                    yield from (name, rounded(value))
            elif prop.type in {"BOOLEAN", "INT", "FLOAT"}:
                if (why := self.causes.of(owner, name)) != [_FIRST_DEFAULTS.get(name, prop.default)]:
                    yield from (name, rounded(why))
            elif isinstance(value, bpy.types.Texture):
                yield from (value.type, *self.settings(value))

    def inputs(self, modifier: Modifier) -> Iterator[object]:
        for socket in compat.input_sockets(modifier):
            value, default = compat.get_input(modifier, socket.name), getattr(socket, "default_value", None)
            if socket.socket_type == "NodeSocketVector" and value[:] != default[:]:
                yield from (socket.identifier, rounded(value[:]))
            elif isinstance(value, int | float) and isinstance(default, int | float):
                why = self.causes.at(self.obj, compat.input_path(modifier, socket.name))
                yield from (socket.identifier, rounded(why)) if why != [default] else ()

    def bones(self) -> Iterator[object]:
        if self.obj.type == "MESH" and (rig := modifiers.rig_of(self.obj)):
            weights = self.weights.only(rig.data.bones.keys())
            order = np.lexsort((weights.group, weights.vertex))
            yield from (np.array([weights.vertex, weights.group], np.int64)[:, order], weights.value[order])


def shape(obj: Object) -> Iterator[object]:
    read = _Shape(obj)
    yield from (*read.points(), *read.keys(), *read.bones())
    for modifier in _stack(obj):
        yield from (modifier.type, *read.settings(modifier), *read.inputs(modifier))


def _formula(formula: shading.Formula, obj: Object) -> Iterator[object]:
    if isinstance(formula, shading.Call):
        yield formula.function
        for argument in formula.arguments:
            yield from _formula(argument, obj)
    elif isinstance(formula, shading.Ramp):
        yield from (rounded(formula.table), *_formula(formula.argument, obj))
    elif isinstance(formula, shading.Texture):
        yield from (formula.channel, rounded(formula.mapping), formula.image.is_dirty, *image_stamp(formula.image))
        if layer := uv_layer(obj.data, formula.uv_map):
            yield arrays.read(obj.data, layer.name)
    elif isinstance(formula, shading.Paint):
        if painted := colours(obj.data, formula):
            yield rounded(arrays.get(painted.data, "color", 4)[:, formula.channel])
    else:
        yield None if formula is None else rounded(formula)


def opacity(obj: Object) -> Iterator[object]:
    yield stored(obj).opacity
    for index, slot in enumerate(obj.material_slots if stored(obj).opacity == "AUTO" else ()):
        if (formula := shading.opacity(slot.material)) != 1.0:
            yield from (index, *_formula(formula, obj))
            if "material_index" in obj.data.attributes:
                yield arrays.read(obj.data, "material_index")

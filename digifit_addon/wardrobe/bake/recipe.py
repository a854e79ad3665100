"""What fingerprints are made of: an object's data, without names or anything that a pose changes.

Once released, this cannot change without outdating users' bakes, unless old_stamps.py learns to judge them.
"""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import NamedTuple, cast

import bpy
import numpy as np
from bpy.types import Curve, Image, Modifier, NodeTree, Object, Property
from numpy.typing import ArrayLike

from ...blender import arrays, builder, causes, compat, images, shape_keys, vertex_groups
from ...blender.causes import Varying
from ...blender.vertex_groups import Weights
from ...geometry.mesh import Array
from ...preview import modifiers
from ...store.digest import digest
from ...store.records import stored
from ..read import reading, shading
from ..read.opacity import colours, uv_layer

COSMETIC = ("name", "show_", "is_", "use_pin", "use_apply_on_spline", "levels", "open_", "bake_", "simulation_")
# Blender 4.2 declares the opposite defaults for these switches.
DEFAULTS = dict.fromkeys(("use_mirror_merge", "use_limit_surface", "use_clamp_overlap", "loop_slide"), True)
DEFAULTS["use_clamp"] = False
# These leave the surface where it is.
_SHADING = {"DATA_TRANSFER", "NORMAL_EDIT", "WEIGHTED_NORMAL", "UV_PROJECT", "UV_WARP"}
_TIMED = {"WAVE", "BUILD", "MESH_SEQUENCE_CACHE", "SCENE_TIME", "INPUT_SCENE_TIME"}  # modifiers and nodes
_CREASES = "crease_edge", "crease_vert"
_ATTRIBUTES = {"SUBSURF": _CREASES, "MULTIRES": _CREASES, "BEVEL": ("bevel_weight_edge", "bevel_weight_vert")}
_NUMBERS = {"BOOLEAN", "INT", "FLOAT"}
_READABLE = {*_NUMBERS, "FLOAT2", "FLOAT_VECTOR", "FLOAT_COLOR", "BYTE_COLOR"}  # kinds of attribute
_CURVES = "CurveMapping", "CurveMap", "ColorRamp", "CurveProfile"


class Animated(NamedTuple):
    value: Varying
    box: Array | None  # (2, 3) round the points that it moves, if it is a shape key's


class Shape(NamedTuple):
    digest: str
    animated: list[Animated]  # what else decides the shape
    targets: list[Object]  # the objects that its modifiers read
    box: Array  # (2, 3) round its points


def rounded(values: ArrayLike) -> Array:
    return np.rint(np.nan_to_num(np.asarray(values, float)) * 1e4 + 0.123).astype(np.int64)


def image_stamp(image: Image) -> Iterator[int]:
    if image.source == "FILE" and images.is_present(image):
        yield image.packed_file.size if image.packed_file else images.file_of(image).stat().st_size


def _box(points: Array) -> Array:
    return np.array([points.min(0), points.max(0)]) if len(points) else np.zeros((2, 3))


def _objects(value: object) -> list[Object]:
    if isinstance(value, bpy.types.Collection):
        return list(value.all_objects)
    return [value] if isinstance(value, bpy.types.Object) else []


def shape(obj: Object) -> Shape:
    read = Reading(obj)
    digested = digest([*read.basics(), *read.details()])
    points = arrays.positions(obj.data) if obj.type in {"MESH", "CURVES"} else np.zeros((0, 3))
    return Shape(digested, read.animated, read.targets, _box(points))


class Reading:
    """Goes through one object, and meanwhile notes what is animated, and the objects that it reads."""

    def __init__(self, obj: Object, defaults: Mapping[str, bool] = DEFAULTS) -> None:
        self.obj, self.defaults, self.causes = obj, defaults, causes.Causes()
        self.stack = [m for m in modifiers.artists(obj) if modifiers.shapes_rest(m) and m.type not in _SHADING]
        self.animated: list[Animated] = []
        self.targets: list[Object] = []
        self._seen: set[NodeTree] = set()

    @cached_property
    def weights(self) -> Weights:
        return vertex_groups.read(self.obj)

    def _why(self, cause: causes.Cause) -> list[float]:
        self.animated += [Animated(value, None) for value in cause.varying]
        return cause.numbers

    def basics(self) -> Iterator[object]:
        """Format 2 took no more than this."""
        yield from (*self._points(), *self._keys(), *self._bones())
        for modifier in self.stack:
            yield from (modifier.type, *self._settings(modifier), *self._inputs(modifier))
            read = [getattr(modifier, name) for name in compat.object_fields(modifier)]
            for value in (*read, getattr(modifier, "collection", None), *compat.inputs_of(modifier).values()):
                self.targets += _objects(value)

    def _points(self) -> Iterator[object]:
        data, kind = self.obj.data, self.obj.type
        if kind in {"MESH", "CURVES"}:
            yield from (arrays.positions(data), shape_keys.basis(self.obj))
        if kind == "MESH":
            yield from (arrays.corner_vertices(data), arrays.get(data.polygons, "loop_start", dtype=np.int32))
        elif kind == "LATTICE":
            yield from (arrays.get(data.points, "co_deform", 3), *self._settings(data))
        elif kind in {"CURVE", "SURFACE"}:
            for spline in cast(Curve, data).splines:
                yield from (arrays.get(spline.points, "co", 4), arrays.get(spline.points, "tilt"))
                yield from (arrays.get(spline.bezier_points, name, 3) for name in ("co", "handle_left", "handle_right"))
                yield from (arrays.get(spline.bezier_points, name) for name in ("tilt", "radius"))

    def _keys(self) -> Iterator[object]:
        if not (keys := shape_keys.blocks(self.obj)):
            return
        if not self.obj.data.shape_keys.use_relative:
            yield from map(rounded, self._why(self.causes.of(self.obj.data.shape_keys, "eval_time")))
            yield from (arrays.get(key.data, "co", 3) for key in keys if self.obj.type == "MESH")
        for key in shape_keys.sliders(self.obj):
            if not key.mute and any(why := self.causes.of(key, "value").numbers):
                yield from (rounded(why), *self._group(key.vertex_group))
                if self.obj.type in {"MESH", "LATTICE"}:
                    yield shape_keys.points(key) - shape_keys.points(key.relative_key)

    def _group(self, name: str) -> Iterator[object]:
        if self.obj.type == "MESH" and name in self.obj.vertex_groups:
            yield self.weights.column(name)

    def _settings(self, owner: causes.Struct) -> Iterator[object]:
        """Only those changed from their defaults, so that a new Blender's new options do not count."""
        for prop in _properties(owner):
            value = getattr(owner, name := prop.identifier)
            if prop.is_readonly:
                continue
            if prop.type == "STRING" and "vertex_group" in name:
                yield from self._group(value)
            elif prop.type == "ENUM" and not prop.is_enum_flag and value != prop.default and value in prop.enum_items:
                yield name, prop.enum_items[value].value  # Blender renames items, but keeps their numbers
            elif prop.type in _NUMBERS and prop.is_array:
                if not np.array_equal(np.ravel(value), prop.default_array[:]):
                    yield from (name, rounded(value))
            elif prop.type in _NUMBERS:
                if (why := self._why(self.causes.of(owner, name))) != [self.defaults.get(name, prop.default)]:
                    yield from (name, rounded(why))
            elif isinstance(value, bpy.types.Texture):
                yield from (value.type, *self._settings(value))

    def _inputs(self, modifier: Modifier) -> Iterator[object]:
        for socket in compat.input_sockets(modifier):
            value, default = compat.get_input(modifier, socket.name), getattr(socket, "default_value", None)
            if socket.socket_type == "NodeSocketVector" and value[:] != default[:]:
                yield from (socket.identifier, rounded(value[:]))
            elif isinstance(value, int | float) and isinstance(default, int | float):
                why = self._why(self.causes.at(self.obj, compat.input_path(modifier, socket.name)))
                yield from (socket.identifier, rounded(why)) if why != [default] else ()

    def _bones(self) -> Iterator[object]:
        if self.obj.type == "MESH" and (rig := modifiers.rig_of(self.obj)):
            weights = self.weights.only(rig.data.bones.keys())
            order = np.lexsort((weights.group, weights.vertex))
            yield from (np.array([weights.vertex, weights.group], np.int64)[:, order], weights.value[order])

    def details(self) -> Iterator[object]:
        """Animated keys, sculpts, node groups, and whatever else modifiers read."""
        for key in shape_keys.sliders(self.obj):
            if varying := self.causes.of(key, "value").varying * (not key.mute) + self.causes.of(key, "mute").varying:
                box = None
                if self.obj.type == "MESH":
                    before, after = shape_keys.points(key.relative_key), shape_keys.points(key)
                    if not (moved := (after != before).any(1)).any():
                        continue
                    box = _box(np.r_[before[moved], after[moved]])
                    yield from (after - before, *self._group(key.vertex_group))
                self.animated += [Animated(value, box) for value in varying]
        if self.obj.type == "CURVE":
            yield from self._settings(self.obj.data)
        for modifier in self.stack:
            yield from self._linked(modifier)
            for name in _ATTRIBUTES.get(modifier.type, ()):
                yield from self._value(name)
            if getattr(modifier, "texture_coords", "") == "UV" and (
                layer := uv_layer(self.obj.data, modifier.uv_layer)
            ):
                yield from self._value(layer.name)
            yield [getattr(modifier, name) for name in ("is_bound", "is_bind") if hasattr(modifier, name)]
            if modifier.type == "HOOK":
                yield np.array(modifier.vertex_indices)
            if modifier.type == "MULTIRES":  # a sum, which the last bits of the positions do not change
                points = reading.sculpted(self.obj, modifier)
                yield rounded(np.sin(np.arange(len(points))) @ points / 10)
            if modifier.type == "NODES" and modifier.node_group and builder.KIND not in modifier.node_group:
                for name, value in compat.inputs_of(modifier).items():
                    keyed = self.causes.at(self.obj, compat.input_path(modifier, name)).varying
                    self.animated += [Animated(each, None) for each in keyed]
                    yield from self._value(compat.input_attribute(modifier, name) or (None if keyed else value))

    def _linked(self, owner: causes.Struct) -> Iterator[object]:
        """What its settings point at."""
        if getattr(owner, "type", "") in _TIMED:
            self.animated.append(Animated(Varying(), None))
        for prop in _properties(owner):
            value = getattr(owner, name := prop.identifier)
            if (
                prop.type == "POINTER"
                or (prop.type == "STRING" and value)
                or (prop.type == "ENUM" and prop.is_enum_flag)
            ):
                yield from self._value(value) if "vertex_group" not in name else ()

    def _value(self, value: object) -> Iterator[object]:
        if isinstance(value, str):  # it may name a group or an attribute
            yield from (value, *self._group(value))
            if (attribute := getattr(self.obj.data, "attributes", {}).get(value)) and attribute.data_type in _READABLE:
                yield (
                    arrays.get(attribute.data, "color", 4)
                    if "COLOR" in attribute.data_type
                    else arrays.read(self.obj.data, value)
                )
        elif isinstance(value, set):
            yield sorted(value)
        elif isinstance(value, bpy.types.Image):
            yield value.is_dirty, *image_stamp(value)
        elif isinstance(value, bpy.types.Texture):
            yield from self._linked(value)
        elif isinstance(value, bpy.types.NodeTree):
            yield from self._tree(value)
        elif isinstance(value, bpy.types.ID):
            self.targets += [obj for obj in _objects(value) if obj not in self.targets]
        elif type(value).__name__ in _CURVES:
            for point in (p for name in ("curves", "points", "elements") for p in getattr(value, name, ())):
                found = [getattr(point, name, 0) for name in ("location", "position", "color")]
                yield from (*map(rounded, found), *self._value(point))
        elif value is not None and not isinstance(value, bpy.types.bpy_struct):
            yield rounded(value if isinstance(value, int | float) else [*value])  # type: ignore[misc]

    def _tree(self, tree: NodeTree) -> Iterator[object]:
        if tree in self._seen or builder.KIND in tree:
            return
        self._seen.add(tree)
        for node in sorted((node for node in tree.nodes if node.type != "FRAME"), key=lambda node: node.name):
            yield from (node.bl_idname, node.mute, *self._settings(node), *self._linked(node))
            for socket in (*node.inputs, *(node.outputs if not node.inputs else ())):
                if hasattr(socket, "default_value") and (socket.is_output or not socket.is_linked):
                    cause = self.causes.of(socket, "default_value")
                    yield from map(rounded, self._why(cause)) if cause.varying else self._value(socket.default_value)
        ends = (
            (k.from_node.name, k.from_socket.identifier, k.to_node.name, k.to_socket.identifier) for k in tree.links
        )
        yield sorted(end for end, link in zip(ends, tree.links, strict=True) if not link.is_muted)


def _properties(owner: causes.Struct) -> Iterator[Property]:
    common = (bpy.types.Node if isinstance(owner, bpy.types.Node) else bpy.types.ID).bl_rna.properties
    for prop in owner.bl_rna.properties:
        if not (name := prop.identifier).startswith(COSMETIC) and name not in common:
            yield prop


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

"""What the artist has changed on a fit or an import, told by a digest of each part as DigiFit made it."""

from collections.abc import Iterator
from contextlib import contextmanager

import bpy
import numpy as np
from bpy.types import Attribute, Material, Modifier, Node, Object

from ...blender import arrays, compat, shape_keys, vertex_groups
from ...geometry.mesh import Array
from ...preview import materials, modifiers
from ...preview.nodes.hair import HAIR
from ...preview.nodes.layer import CULLED_GROUP
from ...store import origins, state
from ...store.digest import digest

Part = tuple[str, str]  # a kind and a name
SHAPE, GROUP, SLOT, FACE_SLOTS, MODIFIERS, SLIDER = "shape", "group", "slot", "face slots", "modifiers", "slider"
_ROUNDING = 5e-5
_NOT_SETTINGS = {"is_active", "show_expanded", "use_pin_to_last", "select", "location", "location_absolute"}


def _plain(value: object) -> object:
    if isinstance(value, bpy.types.bpy_struct):
        return getattr(value, "name", "")
    if isinstance(value, set):
        return sorted(value)
    return value if isinstance(value, str | float | int | None) else np.array(value).tolist()


def _settings(owner: Modifier | Node) -> list[object]:
    names = (p.identifier for p in owner.bl_rna.properties if not p.is_readonly and p.type != "COLLECTION")
    return [_plain(getattr(owner, name)) for name in names if name not in _NOT_SETTINGS and name[:3] != "bl_"]


def _modifier(modifier: Modifier) -> object:
    if modifiers.is_group(modifier, HAIR):
        return HAIR
    return _settings(modifier), [*map(_plain, compat.inputs_of(modifier).values())]


def _material(material: Material | None) -> object:
    nodes = material.node_tree.nodes if material and material.node_tree else ()
    own = [node for node in nodes if not materials.is_clip(node) and state.HELPER not in node]
    inputs = [(_plain(getattr(each, "default_value", None)), each.is_linked) for node in own for each in node.inputs]
    return material and (material.name, material.diffuse_color[:], [*map(_settings, own)], inputs)


def _values(attribute: Attribute) -> Array:
    fields = attribute.data[0].bl_rna.properties
    field = next(fields[name] for name in ("value", "vector", "color") if name in fields)
    kind = {"FLOAT": np.float32, "INT": np.int32, "BOOLEAN": bool}[field.type]
    return arrays.get(attribute.data, field.identifier, field.array_length or 1, kind)


def _parts(obj: Object) -> Iterator[tuple[Part, list[object]]]:
    yield (SHAPE, ""), [arrays.matrix(obj.matrix_basis)]
    for attribute in obj.data.attributes:
        name = attribute.name
        counts = name == ".corner_vert" or not (name.startswith((".", "digifit_")) or attribute.data_type == "STRING")
        if counts and len(attribute.data) and (values := _values(attribute)).any():
            yield ((FACE_SLOTS, "") if name == "material_index" else (SHAPE, f"attribute {name}")), [values]
    for key in shape_keys.blocks(obj):
        yield (SHAPE, f"key {key.name}"), [shape_keys.points(key), key.vertex_group]
    if shape_keys.blocks(obj):
        animation = obj.data.shape_keys.animation_data
        if animation and (animation.action or animation.nla_tracks):
            yield (SHAPE, "action"), [True]
        driven = {curve.data_path for curve in animation.drivers} if animation else set()
        for key in shape_keys.sliders(obj):
            yield (SLIDER, key.name), [key.path_from_id("value") in driven or key.value]
    if obj.type == "MESH":
        weights = vertex_groups.read(obj)
        for number, name in enumerate(weights.names):
            if name != CULLED_GROUP:
                yield (GROUP, name), [weights.vertex[weights.group == number], weights.value[weights.group == number]]
    for number, material in enumerate(obj.data.materials):
        yield (SLOT, str(number)), [_material(material)]
    yield (MODIFIERS, ""), [*map(_modifier, modifiers.artists(obj))]


def digests(obj: Object) -> dict[Part, str]:
    return {part: digest(values)[:12] for part, values in _parts(obj)}


def as_made(obj: Object) -> dict[Part, str] | None:
    """None for what an earlier release made."""
    rows = obj[origins.RECORD].get("parts")
    return None if rows is None else {(row["kind"], row["name"]): row["digest"] for row in rows}


def record(obj: Object, parts: dict[Part, str] | None = None) -> None:
    """Take these digests, or else its present ones, for DigiFit's own work."""
    rows = (digests(obj) if parts is None else parts).items()
    obj[origins.RECORD]["parts"] = [{"kind": kind, "name": name, "digest": value} for (kind, name), value in rows]


def changed(before: dict[Part, str], after: dict[Part, str]) -> set[Part]:
    return {part for part in {*before, *after} if before.get(part) != after.get(part)}


def alike(one: Object, other: Object) -> set[Part]:
    """The parts that differ by rounding at most."""

    def close(a: object, b: object) -> bool:
        if isinstance(a, np.ndarray) and isinstance(b, np.ndarray):
            return a.shape == b.shape and np.allclose(a, b, rtol=0, atol=_ROUNDING)
        return a == b

    theirs = dict(_parts(other))
    both = ((part, values) for part, values in _parts(one) if len(values) == len(theirs.get(part, ())))
    return {part for part, values in both if all(map(close, values, theirs.get(part, ())))}


@contextmanager
def by_digifit(obj: Object) -> Iterator[None]:
    """What changes meanwhile is no edit of the artist's."""
    made = as_made(obj) if origins.kind_of(obj) else None
    theirs = changed(made, digests(obj)) if made else set()
    yield
    if made:
        ours = {part: value for part, value in digests(obj).items() if part not in theirs}
        record(obj, ours | {part: made[part] for part in theirs if part in made})

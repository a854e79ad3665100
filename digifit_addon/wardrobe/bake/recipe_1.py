"""What the fingerprints of format 1 were made of. Bakes in users' files carry them, so this must never change."""

from collections.abc import Iterator
from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import Image, Modifier, NodeSocket, Object
from numpy.typing import ArrayLike

from ...blender import arrays, compat, images, shape_keys, vertex_groups
from ...geometry.mesh import Array
from ...preview import materials, modifiers
from ...preview.nodes.hair import HAIR
from ...store.records import stored
from ..read.opacity import uv_layer

COSMETIC = ("name", "show_", "is_", "use_pin", "use_apply_on_spline", "levels", "open_", "bake_", "simulation_")
_UNREAD = {"ARMATURE", "CLOTH", "SOFT_BODY", "COLLISION", "PARTICLE_SYSTEM", "DYNAMIC_PAINT", "FLUID", "MESH_CACHE"}
_HAIR_INPUTS = "Offset", "Conform", "Binding", "Controls", "Points", "Head", "Head at Rest", "Head Points"


def rounded(values: ArrayLike) -> Array:
    return np.rint(np.nan_to_num(np.asarray(values, float)) * 1e4 + 0.123).astype(np.int64)


def image_stamp(image: Image) -> Iterator[int]:
    if image.source == "FILE" and images.is_present(image):
        yield image.packed_file.size if image.packed_file else images.file_of(image).stat().st_size


def _geometry(obj: Object) -> Iterator[object]:
    yield arrays.positions(obj.data)
    if obj.type == "MESH":
        yield from (arrays.corner_vertices(obj.data), arrays.get(obj.data.polygons, "loop_start", dtype=np.int32))
        for key in shape_keys.blocks(obj)[1:]:
            if key.value and not key.mute:
                yield from (rounded(key.value), bool(key.vertex_group), shape_keys.points(key))


def _settings(modifier: Modifier) -> Iterator[object]:
    yield modifier.type
    for prop in modifier.bl_rna.properties:
        if prop.is_readonly or prop.identifier.startswith(COSMETIC) or prop.type not in {"BOOLEAN", "INT", "FLOAT"}:
            continue
        value = getattr(modifier, prop.identifier)
        if (value[:] != prop.default_array[:]) if prop.is_array else (value != prop.default):
            yield from (prop.identifier, rounded(value))
    names = _HAIR_INPUTS if modifiers.is_group(modifier, HAIR) else [s.name for s in compat.input_sockets(modifier)]
    for value in (compat.get_input(modifier, name) for name in names):
        if isinstance(value, int | float):
            yield rounded(value)
        elif isinstance(value, bpy.types.Object) and value.type == "MESH":
            yield from _geometry(value)


def shape(obj: Object) -> Iterator[object]:
    yield from _geometry(obj)
    for modifier in modifiers.artists(obj):
        if modifier.show_render and modifier.type not in _UNREAD:
            yield from _settings(modifier)
    if obj.type == "MESH" and (rig := modifiers.rig_of(obj)):
        weights = vertex_groups.read(obj)
        weights = weights.under([name for name in weights.names if name in rig.data.bones])
        yield rounded(np.bincount(weights.vertex, weights.value**2, weights.count if weights.names else 1))


def targets(_obj: Object) -> list[Object]:
    return []


class _Texture(NamedTuple):
    image: Image
    alpha: bool
    uv_map: str | None
    inverted: bool


def _origin(socket: NodeSocket) -> NodeSocket | None:
    while socket.links and not socket.links[0].is_muted:
        node = socket.links[0].from_node
        if node.type != "REROUTE" and not materials.is_clip(node):
            return socket.links[0].from_socket
        socket = node.inputs[0]
    return None


def _shader(socket: NodeSocket) -> list[_Texture | float]:
    if (origin := _origin(socket)) is None:
        return []
    node = origin.node
    if node.type in {"BSDF_TRANSPARENT", "BSDF_GLASS", "BSDF_REFRACTION"}:
        return [0.0]
    if node.type == "MIX_SHADER":
        first, second = _shader(node.inputs[1]), _shader(node.inputs[2])
        if first == [0.0] or second == [0.0]:
            return [_value(node.inputs[0], inverted=first != [0.0]), *(second if first == [0.0] else first)]
        return first + second
    found = [_value(s) for s in node.inputs if s.name in {"Alpha", "Opacity"} and s.type == "VALUE"]
    found += [_value(s, inverted=True) for s in node.inputs if s.name == "Transmission Weight"]
    found += [source for s in node.inputs if s.type == "SHADER" for source in _shader(s)]
    return [source for source in found if isinstance(source, _Texture) or source < 0.95]


def _value(socket: NodeSocket, inverted: bool = False) -> _Texture | float:
    origin = _origin(socket)
    if origin is None or origin.node.type == "VALUE":
        value = float((origin or socket).default_value)
        return 1 - value if inverted else value
    node = origin.node
    if node.type != "TEX_IMAGE" or not node.image:
        return 0.0
    place = _origin(node.inputs["Vector"])
    uv_map = getattr(place and place.node, "uv_map", "") if place is None or place.name == "UV" else None
    return _Texture(node.image, origin.name == "Alpha", uv_map, inverted)


def opacity(obj: Object) -> Iterator[object]:
    yield stored(obj).opacity
    for index, slot in enumerate(obj.material_slots if stored(obj).opacity == "AUTO" else ()):
        material = slot.material
        output = material and compat.uses_nodes(material) and material.node_tree.get_output_node("CYCLES")
        for source in _shader(output.inputs["Surface"]) if output else ():
            yield index
            if "material_index" in obj.data.attributes:
                yield arrays.read(obj.data, "material_index")
            if not isinstance(source, _Texture):
                yield rounded(source)
                continue
            yield source.alpha, source.inverted, source.image.is_dirty
            yield from image_stamp(source.image)
            if layer := uv_layer(obj.data, source.uv_map):
                yield arrays.read(obj.data, layer.name)

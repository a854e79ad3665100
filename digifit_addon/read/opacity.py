"""Which of a garment's triangles hide what is under them, read from its materials."""

from typing import NamedTuple

import numpy as np
from bpy.types import Image, Material, Mesh, MeshUVLoopLayer, NodeSocket, Object

from ..blender import arrays, compat, images
from ..core.geometry import Array
from ..core.raster import scan, texel_of
from ..preview import materials
from ..store.records import stored

OPAQUE = 0.95
_SIZE = 512  # textures are reduced to this, keeping the least alpha of each block
_SEE_THROUGH = {"BSDF_TRANSPARENT", "BSDF_GLASS", "BSDF_REFRACTION"}
_OPACITY_INPUTS = ("Alpha", "Opacity")


class Texture(NamedTuple):
    """Opacity from an image."""

    image: Image
    alpha: bool  # from its alpha, not its brightness
    uv_map: str | None  # "" for the render UVs; None if its placement is unknown
    inverted: bool


Source = Texture | float


def sources(material: Material) -> list[Source]:
    """Everything that can make a material see-through. What cannot be followed counts as 0."""
    if material is None or not compat.uses_nodes(material):
        return []
    output = material.node_tree.get_output_node("CYCLES")
    return _shader(output.inputs["Surface"]) if output else []


def _origin(socket: NodeSocket) -> NodeSocket | None:
    """The output that feeds an input, past reroutes and the clip group."""
    while socket.links and not socket.links[0].is_muted:
        node = socket.links[0].from_node
        if node.type != "REROUTE" and not materials.is_clip(node):
            return socket.links[0].from_socket
        socket = node.inputs[0]
    return None


def _shader(socket: NodeSocket) -> list[Source]:
    if (origin := _origin(socket)) is None:
        return []
    node = origin.node
    if node.type in _SEE_THROUGH:
        return [0.0]
    if node.type == "MIX_SHADER":
        first, second = _shader(node.inputs[1]), _shader(node.inputs[2])
        if first == [0.0] or second == [0.0]:
            return [_value(node.inputs[0], inverted=first != [0.0]), *(second if first == [0.0] else first)]
        return first + second
    found = [_value(s) for s in node.inputs if s.name in _OPACITY_INPUTS and s.type == "VALUE"]
    found += [_value(s, inverted=True) for s in node.inputs if s.name == "Transmission Weight"]
    found += [source for s in node.inputs if s.type == "SHADER" for source in _shader(s)]
    return [source for source in found if isinstance(source, Texture) or source < OPAQUE]


def _value(socket: NodeSocket, inverted: bool = False) -> Source:
    origin = _origin(socket)
    if origin is None or origin.node.type == "VALUE":
        value = float((origin or socket).default_value)
        return 1 - value if inverted else value
    node = origin.node
    if node.type != "TEX_IMAGE" or not node.image:
        return 0.0
    place = _origin(node.inputs["Vector"])
    if place is None or place.name == "UV":
        return Texture(node.image, origin.name == "Alpha", getattr(place and place.node, "uv_map", ""), inverted)
    return Texture(node.image, origin.name == "Alpha", None, inverted)


def _solid_texels(texture: Texture) -> Array:
    pixels = images.pixels(texture.image)
    if not pixels.size:
        return np.zeros(_SIZE**2, bool)
    if texture.alpha:
        values = pixels[..., 3] if pixels.shape[2] == 4 else np.ones(pixels.shape[:2])
    else:
        values = pixels[..., :3].mean(2)
    solid = (1 - values if texture.inverted else values) >= OPAQUE
    for axis, count in enumerate(solid.shape):
        solid = np.logical_and.reduceat(solid, np.arange(_SIZE) * count // _SIZE, axis=axis)
    return solid.ravel()


def uv_layer(mesh: Mesh, texture: Texture) -> MeshUVLoopLayer | None:
    if texture.uv_map is None:
        return None
    return mesh.uv_layers.get(texture.uv_map) or next((m for m in mesh.uv_layers if m.active_render), None)


def opaque_triangles(garment: Object, mesh: Mesh) -> Array:
    """For the garment's evaluated mesh: true where no part of a triangle can be seen through."""
    opaque = np.full(len(mesh.loop_triangles), stored(garment).opacity != "SHEER")
    if stored(garment).opacity != "AUTO":
        return opaque
    slot_of = arrays.get(mesh.loop_triangles, "material_index", dtype=np.int32)
    for index, slot in enumerate(garment.material_slots):
        rows = np.flatnonzero(slot_of.clip(max=len(garment.material_slots) - 1) == index)
        for source in sources(slot.material):
            opaque[rows] &= _textured(source, mesh, rows) if isinstance(source, Texture) else source >= OPAQUE
    return opaque


def _textured(texture: Texture, mesh: Mesh, rows: Array) -> Array:
    solid, layer = _solid_texels(texture), uv_layer(mesh, texture)
    if layer is None or solid.all():
        return np.full(len(rows), solid.all())
    uv = arrays.read(mesh, layer.name)[arrays.triangle_corners(mesh)[rows]]
    uv = np.nan_to_num(uv - np.floor(uv.mean(1, keepdims=True)))
    # A triangle that crosses into the next repeat of the texture may show any of it.
    opaque = solid[texel_of(uv.mean(1), _SIZE)] & (np.abs(uv - 0.5) < 0.51).all((1, 2))
    for texel, triangle in scan(uv, _SIZE):
        opaque[triangle[~solid[texel]]] = False
    return opaque

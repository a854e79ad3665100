"""Which of a garment's triangles hide what is under them, read from its materials."""

from itertools import product

import numpy as np
from bpy.types import Attribute, Mesh, MeshUVLoopLayer, Object

from ...blender import arrays, images
from ...geometry.mesh import Array
from ...geometry.raster import scan, texel_of
from ...store.records import stored
from . import shading
from .shading import ALPHA, Call, Formula, Paint, Ramp, Texture

OPAQUE = 0.95
_SIZE = 512  # textures are reduced to this, keeping the least and the most of each block


def opaque_triangles(garment: Object, mesh: Mesh) -> Array:
    """For the garment's evaluated mesh: true where no part of a triangle can be seen through."""
    opaque = np.full(len(mesh.loop_triangles), stored(garment).opacity != "SHEER")
    if stored(garment).opacity != "AUTO":
        return opaque
    slot_of = arrays.get(mesh.loop_triangles, "material_index", dtype=np.int32)
    for index, slot in enumerate(garment.material_slots):
        if len(rows := np.flatnonzero(slot_of.clip(max=len(garment.material_slots) - 1) == index)):
            opaque[rows] = _Ranges(mesh, rows).of(shading.opacity(slot.material))[0] >= OPAQUE
    return opaque


def uv_layer(mesh: Mesh, uv_map: str | None) -> MeshUVLoopLayer | None:
    if uv_map is None:
        return None
    return mesh.uv_layers.get(uv_map) or next((m for m in mesh.uv_layers if m.active_render), None)


def colours(mesh: Mesh, paint: Paint) -> Attribute | None:
    return mesh.color_attributes.get(paint.name or mesh.attributes.default_color_name)


def painted(mesh: Mesh, paint: Paint, corners: Array) -> Array:
    """Its values at these corners."""
    if (layer := colours(mesh, paint)) is None:
        return np.ones(corners.shape)
    places = corners if layer.domain == "CORNER" else arrays.corner_vertices(mesh)[corners]
    return arrays.get(layer.data, "color", 4)[places, paint.channel]


def placed(mesh: Mesh, texture: Texture, corners: Array) -> Array | None:
    """Where in the image these corners lie, if that is known."""
    if (layer := uv_layer(mesh, texture.uv_map)) is None:
        return None
    mapping = np.reshape(texture.mapping, (2, 3))
    return np.nan_to_num(arrays.read(mesh, layer.name)[corners] @ mapping[:, :2].T + mapping[:, 2])


def channel(texture: Texture, pixels: Array) -> Array:
    if texture.channel == ALPHA and (pixels.shape[2] < 4 or texture.image.alpha_mode == "NONE"):
        return np.broadcast_to(1.0, pixels.shape[:2])
    return pixels[..., min(texture.channel, pixels.shape[2] - 1)]


def linear(texture: Texture, values: Array) -> Array:
    """Its stored values as a shader gets them."""
    if texture.channel == ALPHA or texture.image.is_float or texture.image.colorspace_settings.is_data:
        return values
    return np.where(values < 0.04045, values / 12.92, ((values + 0.055) / 1.055) ** 2.4)


class _Ranges:
    """The least and the most (2, T) that a formula comes to anywhere on each of some triangles."""

    def __init__(self, mesh: Mesh, rows: Array) -> None:
        self.mesh, self.corners = mesh, arrays.triangle_corners(mesh)[rows]
        self.known: dict[Formula, Array] = {}

    def of(self, formula: Formula) -> Array:
        if formula not in self.known:
            ends = np.array(self._ends(formula), np.float32).reshape(2, -1)
            self.known[formula] = np.broadcast_to(ends, (2, len(self.corners)))
        return self.known[formula]

    def _ends(self, formula: Formula) -> tuple[Array | float, Array | float]:
        if isinstance(formula, Call):
            function = shading.FUNCTIONS[formula.function]
            found = np.array([function(*ends) for ends in product(*map(self.of, formula.arguments))])
            return found.min(0), found.max(0)
        if isinstance(formula, Ramp):
            table = np.array(formula.table)
            start, end = np.rint(self.of(formula.argument).clip(0, 1) * (len(table) - 1)).astype(int)
            spans = np.where(np.tri(len(table), dtype=bool).T, table, table[:, None])
            return np.minimum.accumulate(spans, 1)[start, end], np.maximum.accumulate(spans, 1)[start, end]
        if isinstance(formula, Texture):
            return self._textured(formula)
        if isinstance(formula, Paint):
            values = painted(self.mesh, formula, self.corners)
            return values.min(1), values.max(1)
        return (0.0, 1.0) if formula is None else (formula, formula)

    def _textured(self, texture: Texture) -> tuple[Array | float, Array | float]:
        (least, most), uv = _blocks(texture), placed(self.mesh, texture, self.corners)
        if uv is None or least.min() == most.max():
            return least.min(), most.max()
        uv = uv - np.floor(uv.mean(1, keepdims=True))
        # A triangle that crosses into the next repeat of the texture may show any of it.
        inside, middle = (np.abs(uv - 0.5) < 0.51).all((1, 2)), texel_of(uv.mean(1), _SIZE)
        low, high = np.where(inside, least[middle], least.min()), np.where(inside, most[middle], most.max())
        rows = np.flatnonzero(inside)
        for texel, triangle in scan(uv[rows], _SIZE):
            np.minimum.at(low, rows[triangle], least[texel])
            np.maximum.at(high, rows[triangle], most[texel])
        return low, high


def _blocks(texture: Texture) -> tuple[Array, Array]:
    if not (pixels := images.pixels(texture.image)).size:
        return np.zeros(_SIZE**2), np.ones(_SIZE**2)
    least = most = channel(texture, pixels)
    for axis, count in enumerate(least.shape):
        starts = np.arange(_SIZE) * count // _SIZE
        least, most = np.minimum.reduceat(least, starts, axis), np.maximum.reduceat(most, starts, axis)
    return linear(texture, least).ravel(), linear(texture, most).ravel()

"""How an avatar's faces look, and copies of its materials with other pictures in them."""

from collections.abc import Mapping

import bpy
import numpy as np
from bpy.types import Image, Material, Mesh

from ...blender import images
from ...geometry import raster
from ...geometry.mesh import Array
from ..read import opacity, shading
from ..read.shading import Call, Formula, Paint, Ramp, Texture

_MIDDLE = np.full((1, 3), 1 / 3)
_SPREAD = np.r_[_MIDDLE, 0.06 + 0.82 * np.eye(3), 0.47 - 0.41 * np.eye(3)]  # also near the corners and the edges


class Sampler:
    """Evaluates materials at places on triangles. Each image is read once."""

    def __init__(self) -> None:
        self._pixels: dict[Image, Array] = {}

    def pixels(self, image: Image) -> Array:
        if image not in self._pixels:
            found = images.pixels(image)
            self._pixels[image] = raster.to_bytes(found) if found.size else np.full((1, 1, 4), 255, np.uint8)
        return self._pixels[image]

    def colours(self, material: Material | None, mesh: Mesh, corners: Array) -> Array:
        """(T, 3) in the middle of the triangles with these corners (T, 3)."""
        formulas = shading.colour(material) if material else [0.8] * 3
        return np.concatenate([self._at(formula, mesh, corners, _MIDDLE) for formula in formulas], axis=1)

    def opacity(self, material: Material | None, mesh: Mesh, corners: Array) -> Array:
        """(T, 2): the least and the most that is found on each."""
        found = self._at(shading.opacity(material), mesh, corners, _SPREAD)
        return np.c_[found.min(1), found.max(1)]

    def texels(self, texture: Texture, mesh: Mesh, corners: Array, shares: Array = _MIDDLE) -> Array:
        """(T, places, channels) as they are stored, from 0 to 1."""
        pixels, uv = (
            self.pixels(texture.image),
            opacity.placed(mesh, texture._replace(uv_map=texture.uv_map or ""), corners),
        )
        places = np.einsum("pk,tkd->tpd", shares, np.zeros((*corners.shape, 2)) if uv is None else uv) % 1
        x, y = np.moveaxis(
            np.minimum(places * pixels.shape[1::-1], np.subtract(pixels.shape[1::-1], 1)).astype(int), 2, 0
        )
        return pixels[y, x] / 255

    def _at(self, formula: Formula, mesh: Mesh, corners: Array, shares: Array) -> Array:
        found: Array | float = 1.0 if formula is None else 0.0
        if isinstance(formula, Call):
            found = shading.FUNCTIONS[formula.function](
                *(self._at(a, mesh, corners, shares) for a in formula.arguments)
            )
        elif isinstance(formula, Ramp):
            found = np.interp(self._at(formula.argument, mesh, corners, shares), np.linspace(0, 1, 256), formula.table)
        elif isinstance(formula, Texture):
            found = opacity.linear(formula, opacity.channel(formula, self.texels(formula, mesh, corners, shares)))
        elif isinstance(formula, Paint):
            found = opacity.painted(mesh, formula, corners) @ shares.T
        elif formula is not None:
            found = formula
        return np.broadcast_to(np.asarray(found, float), (len(corners), len(shares)))


def textures(formulas: list[Formula]) -> list[Texture]:
    return [leaf for formula in formulas for leaf in shading.leaves(formula) if isinstance(leaf, Texture)]


def tint(formula: Formula) -> float:
    """Its value where every texture is white."""
    if isinstance(formula, Call):
        return float(shading.FUNCTIONS[formula.function](*map(tint, formula.arguments)))
    return formula if isinstance(formula, float) else 1.0


def as_stored(material: Material, colours: Array) -> Array:
    """What its colour texture must hold for it to show these linear colours (N, 3)."""
    values = (colours / np.maximum([*map(tint, shading.colour(material))], 0.01)).clip(0, 1)
    return np.where(values < 0.0031308, 12.92 * values, 1.055 * values ** (1 / 2.4) - 0.055)


def new_image(name: str, pixels: Array, is_data: bool = False) -> Image:
    """Packed, from 8-bit pixels (H, W, 3 or 4)."""
    height, width, channels = pixels.shape
    image = bpy.data.images.new(name, width, height, alpha=channels == 4, is_data=is_data)
    opaque = np.pad(pixels, ((0, 0), (0, 0), (0, 4 - channels)), constant_values=255)
    image.pixels.foreach_set(opaque.ravel().astype(np.float32) / 255)
    image.pack()
    return image


def pictures(material: Material) -> list[Image]:
    """The images that lie on its UVs. A toon material's matcap goes by the normal."""
    nodes = material.node_tree.nodes if material.node_tree else ()
    found = (node.image for node in nodes if node.type == "TEX_IMAGE" and "matcap" not in node.name.lower())
    return list(dict.fromkeys(filter(None, found)))


def with_images(material: Material, name: str, new: Mapping[Image, Image]) -> Material:
    copy = material.copy()
    copy.name = name
    for node in copy.node_tree.nodes:
        if node.type == "TEX_IMAGE" and node.image in new:
            node.image = new[node.image]
    return copy

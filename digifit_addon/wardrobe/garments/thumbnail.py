"""A small picture of a garment, drawn from its mesh and materials. It needs no GPU, and touches no scene."""

import numpy as np
from bpy.types import Image, Material, Mesh, Object
from mathutils import Euler

from ...blender import arrays, images, shape_keys, space
from ...geometry.mesh import Array, barycentric, blend, transform, twins, unit, vertex_normals
from ...geometry.raster import scan, texel_of
from ...preview import modifiers
from ..read import opacity, reading, shading

_FINER = 2  # drawn at this many times its size, for smooth edges
_MARGIN = 0.06
_TURN = np.array(Euler(np.radians((-80, 0, 0))).to_matrix() @ Euler(np.radians((0, 0, -24))).to_matrix())
_LIGHT = unit(np.array([-0.45, 0.55, 0.7]))
_DARK, _BRIGHT = 0.28, 0.4  # the mean shades between which a picture needs a glow, and needs none
_GLOW = 0.035  # of its width
_GREY = 0.5  # for what cannot be worked out


def draw(garment: Object, size: int) -> Array:
    """sRGB and alpha (size, size, 4), premultiplied and bottom row first, from the front and a little aside."""
    rest = reading.as_modelled(garment, _mixed(garment), modifiers.artists(garment))
    picture = np.zeros(((fine := size * _FINER) ** 2, 4), np.float32)
    points = np.nan_to_num(transform(space.rest_matrix(garment), rest.points)) @ _TURN.T
    if len(points):
        low, high = points.min(0), points.max(0)
        points = (points - (low + high) / 2) * (1 - 2 * _MARGIN) / max((high - low)[:2].max(), 1e-9) + 0.5
        texel, depth, colour = (_surface if garment.type == "MESH" else _strands)(rest, points, fine)
        order = np.argsort(depth)  # the nearest is written last
        picture[texel[order]] = np.c_[colour.clip(0, 1) ** (1 / 2.2), np.ones(len(texel))][order]
    return picture.reshape(size, _FINER, size, _FINER, 4).mean((1, 3))


def backlit(picture: Array) -> Array:
    """A dark picture brightened, and with a pale glow behind it, so that it shows on a dark panel."""
    alpha = picture[..., 3:]
    shade = float(picture[..., :3].max(2).sum() / max(alpha.sum(), 1e-6)) if picture.size else 1.0
    if not (darkness := float(np.clip((_BRIGHT - shade) / (_BRIGHT - _DARK), 0, 1))):
        return picture
    away = np.subtract.outer(np.arange(len(picture)), np.arange(len(picture))) / (_GLOW * len(picture))
    blur = np.exp(-(away**2) / 2)
    blur /= blur.sum(1).max()
    glow = darkness * 0.8 * np.clip(2.2 * blur @ alpha[..., 0] @ blur, 0, 1)[..., None]
    colour = np.minimum(picture[..., :3] * (1 + 0.4 * darkness), alpha)
    return (np.concatenate([colour, alpha], axis=2) + (1 - alpha) * glow * (0.8, 0.8, 0.8, 1)).astype(np.float32)


def _mixed(garment: Object) -> Array:
    return shape_keys.basis(garment) + shape_keys.mix(shape_keys.deltas(garment), shape_keys.values(garment))


def _strands(rest: reading.Rest, points: Array, size: int) -> tuple[Array, Array, Array]:
    starts = arrays.get(rest.obj.data.curve_offset_data, "value", dtype=np.int32)
    first = np.setdiff1d(np.arange(len(points) - 1), starts - 1)[:: 1 + len(points) // 50_000]
    steps = np.linspace(0, 1, 16)[:, None, None]
    dots = (points[first] * (1 - steps) + points[first + 1] * steps).reshape(-1, 3)
    material = rest.obj.active_material
    colour = np.array(material.diffuse_color[:3] if material else (_GREY,) * 3)
    return texel_of(dots[:, :2], size), dots[:, 2], colour * dots[:, 2:].clip(0.1, 1)


def _surface(rest: reading.Rest, points: Array, size: int) -> tuple[Array, Array, Array]:
    corners, mesh, slots = points[rest.triangles], rest.obj.data, rest.obj.material_slots
    texel, triangle = map(np.concatenate, zip(*scan(corners[..., :2], size), strict=True))
    shares = barycentric((np.c_[texel % size, texel // size] + 0.5) / size, corners[triangle, :, :2])
    slot = arrays.get(mesh.polygons, "material_index", dtype=np.int32)[rest.faces[triangle]].clip(max=len(slots) - 1)
    colour = np.tile([_GREY, _GREY, _GREY, 1], (len(texel), 1))
    for index in np.unique(slot[slot >= 0]).tolist():
        if material := slots[index].material:
            rows = slot == index
            colour[rows] = _Samples(mesh, rest.loops[triangle[rows]], shares[rows]).colour(material)
    twin = twins(points)
    normals = unit(blend(shares, vertex_normals(points, twin[rest.triangles])[twin[rest.triangles[triangle]]]))
    light = 0.22 + 0.85 * (normals * np.sign(normals[:, 2:]) @ _LIGHT).clip(0)[:, None]
    lit = colour[:, :3] * light + 0.03 * light**3  # a sheen, so that black cloth has a shape
    solid = colour[:, 3] >= min(0.5, colour[:, 3].max(initial=0))  # sheer cloth shows all the same
    return texel[solid], blend(shares, corners[triangle, :, 2])[solid], lit[solid]


class _Samples:
    """Formulas at points that lie between a mesh's corners (N, 3) by shares (N, 3)."""

    def __init__(self, mesh: Mesh, corners: Array, shares: Array) -> None:
        self.mesh, self.corners, self.shares = mesh, corners, shares
        self.pixels: dict[Image, Array] = {}

    def colour(self, material: Material) -> Array:
        formulas = (*shading.colour(material), shading.opacity(material))
        return np.stack([np.broadcast_to(self.of(formula), len(self.shares)) for formula in formulas], axis=1)

    def of(self, formula: shading.Formula) -> Array | float:
        if isinstance(formula, shading.Call):
            return np.asarray(shading.FUNCTIONS[formula.function](*map(self.of, formula.arguments)), float)
        if isinstance(formula, shading.Ramp):
            return np.interp(self.of(formula.argument), np.linspace(0, 1, len(formula.table)), formula.table)
        if isinstance(formula, shading.Paint):
            return blend(self.shares, opacity.painted(self.mesh, formula, self.corners))
        if isinstance(formula, shading.Texture):
            return self._textured(formula)
        return _GREY if formula is None else formula

    def _textured(self, texture: shading.Texture) -> Array | float:
        if texture.image not in self.pixels:
            self.pixels[texture.image] = images.pixels(texture.image)
        if not (pixels := self.pixels[texture.image]).size:
            return _GREY
        uv = opacity.placed(self.mesh, texture, self.corners)
        x, y = (np.full((1, 2), 0.5) if uv is None else blend(self.shares, uv) % 1).T
        rows, columns = (y * (len(pixels) - 1)).astype(int), (x * (pixels.shape[1] - 1)).astype(int)
        return opacity.linear(texture, opacity.channel(texture, pixels)[rows, columns])

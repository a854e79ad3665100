"""Filled-in skin: a part of the body of its own, and copies of materials in which masked skin shows again."""

from collections.abc import Sequence

import bpy
import numpy as np
from bpy.types import ID, Image, Material, Object

from ...blender import arrays, shape_keys, vertex_groups
from ...blender.stage import Stage
from ...blender.vertex_groups import Weights
from ...blender.vrm import bindings
from ...engine.avatar import filling
from ...engine.avatar.avatar import CLOTHES, FACE, HAIR, SKIN
from ...engine.avatar.filling import Fill
from ...engine.avatar.sorting import Sorter
from ...engine.match.anatomy import SPARE
from ...engine.match.limbs import Flesh
from ...engine.match.patches import vertex_areas
from ...errors import DigiFitError
from ...geometry import atlas, raster
from ...geometry.mesh import Array, blend, length, sum_by, transform, unit
from ...preview import materials
from ...store import state
from ...store.records import stored
from ..bake.layout import artists_uv_map
from ..match.bodies import Body
from ..read import opacity, shading
from . import looks, reading

FILLED = "digifit_filled"  # custom property of the filled-in part, and of the materials and images made for it
MASKED = "digifit_masked"  # custom property of such a material: the one that it stands in for
SIZE = 512
INFLUENCES = 4
_NOTICEABLE = 1e-4
_SAME_COLOUR = 25  # in 8-bit steps


class Plan:
    """What a body lacks under these garments. Nothing is changed until `carry_out`."""

    def __init__(
        self, stage: Stage, parts: Sequence[Object], garments: Sequence[Object], standard: Object | None
    ) -> None:
        self.body = parts[0]
        dressed = self.dressed = reading.read(stage, [*parts, *garments], self.body.name)
        avatar, sorter = dressed.avatar, Sorter.of(dressed.avatar)
        roles = [
            SKIN if o in parts else CLOTHES if not state.is_layer(o) or stored(o).covers else HAIR
            for o in dressed.objects
        ]
        kinds = np.array(roles)[dressed.owners]
        self.kinds = np.where((kinds == SKIN) & (sorter.kinds[sorter.pieces] == FACE), FACE, kinds)
        whole = _flesh(Body.read(stage, standard)) if standard else None
        self.fill, self.masked = filling.fill(avatar, self.kinds, whole), filling.masked(avatar, self.kinds)
        self.colours, self.tone = filling.skin_colours(avatar, self.kinds == SKIN)

    def carry_out(self) -> Object | None:
        """Returns the new part of the body, if any skin was missing."""
        for number in np.unique(self.dressed.avatar.materials[self.masked]):
            self._unmask(number)
        if not (fill := self.fill):
            return None
        to_local = np.linalg.inv(self.dressed.matrix(self.body))
        triangles = fill.triangles[:, :: int(np.sign(np.linalg.det(to_local)))]
        mesh = arrays.new_mesh("Filled Skin", transform(to_local, fill.points), triangles)
        obj = bpy.data.objects.new(mesh.name, mesh)
        obj[FILLED], obj.parent = True, self.body.parent
        obj.matrix_parent_inverse, obj.matrix_basis = self.body.matrix_parent_inverse, self.body.matrix_basis
        next(filter(state.is_local, self.body.users_collection), bpy.context.scene.collection).objects.link(obj)
        self._paint(obj, fill, triangles)
        self._shade(obj, fill)
        if self.dressed.rig:
            vertex_groups.write(obj, self._weights(fill))
            obj.modifiers.new("Armature", "ARMATURE").object = self.dressed.rig
        self._give_keys(obj, fill, to_local)
        for part in self._parts():
            bindings.carry(self.dressed.rig, {part: [obj]})
        return obj

    def _parts(self) -> list[Object]:
        """The body first."""
        owners = np.unique(self.dressed.owners[self.kinds == SKIN])
        return sorted((self.dressed.objects[owner] for owner in owners), key=lambda part: part != self.body)

    def _unmask(self, number: int) -> None:
        """VRoid, for one, hides skin under clothes by the alpha of its texture."""
        dressed, avatar, material = self.dressed, self.dressed.avatar, self.dressed.materials[number]
        rows = np.flatnonzero((avatar.materials == number) & (self.kinds == SKIN))
        near = np.isin(avatar.twin[avatar.triangles[rows]], avatar.twin[avatar.triangles[self.masked]]).any(1)
        rows, obj, new = rows[near], dressed.objects[dressed.owners[rows[0]]], dict[Image, Image]()
        coloured = [texture.image for texture in looks.textures(shading.colour(material))]
        for texture in looks.textures([shading.opacity(material)]):
            if texture.image in new or (uv := opacity.placed(obj.data, texture, dressed.corners[rows])) is None:
                continue
            pixels = dressed.sampler.pixels(texture.image).copy()
            side = min(max(pixels.shape), 1024)
            texels = raster.Texels.of(uv - np.floor(uv.mean(1, keepdims=True)), side)
            place = np.full(side * side, -1)
            place[texels.index] = np.arange(len(texels.index))
            place = place.reshape(side, side)[np.ix_(*(np.arange(n) * side // n for n in pixels.shape[:2]))]
            clear = (place >= 0) & (pixels[..., texture.channel] < 255)
            if texture.image in coloured:
                colours = blend(texels.weights, self.colours[avatar.triangles[rows[texels.triangle]]])
                shown = (pixels[clear, texture.channel, None] / 255) ** 4
                colours = 255 * looks.as_stored(material, colours)[place[clear]]
                # The mask may have left the skin's own picture, which is better than any guess.
                if clear.any() and np.median(length(pixels[clear, :3] - colours)) > _SAME_COLOUR:
                    pixels[clear, :3] = np.rint(shown * pixels[clear, :3] + (1 - shown) * colours)
            pixels[clear, texture.channel if texture.channel == shading.ALPHA else slice(3)] = 255
            new[texture.image] = _new_image(f"{texture.image.name} Filled", pixels, texture.image)
        if new:
            copy = dressed.materials[number] = _new_material(material, f"{material.name} Filled", new)
            copy[MASKED] = material
            for slot in (slot for slot in obj.material_slots if slot.material == material):
                slot.material = copy
            bindings.carry(dressed.rig, {material: [copy]})

    def _paint(self, obj: Object, fill: Fill, triangles: Array) -> None:
        """With the material of the skin that it borders most, and pictures of its own."""
        dressed, avatar, skin = self.dressed, self.dressed.avatar, self.kinds == SKIN
        beside = skin & np.isin(avatar.twin[avatar.triangles], fill.source[fill.seam]).any(1)
        number = np.bincount(avatar.materials[beside if beside.any() else skin]).argmax()
        material, rows = dressed.materials[number], np.flatnonzero(skin & (avatar.materials == number))
        source, corners = dressed.objects[dressed.owners[rows[0]]].data, dressed.corners[rows]
        colours = filling.faded(fill.points, fill.triangles, self.colours[fill.source], fill.seam, self.tone)
        uv, formulas = (
            atlas.generate(fill.points, triangles, np.arange(len(triangles))),
            shading.colour(material) if material else [],
        )
        textures = looks.textures(formulas)
        if material and (pictures := looks.pictures(material)):
            new = {}
            for image in pictures:
                if image in (texture.image for texture in textures):
                    texels = raster.Texels.of(uv, SIZE)
                    values = looks.as_stored(
                        material, np.r_[blend(texels.weights, colours[triangles[texels.triangle]]), [self.tone]]
                    )
                    pixels = texels.image(np.arange(len(values) - 1), raster.to_bytes(values[:-1]), tuple(values[-1]))
                else:  # roughness, say, or a normal map
                    texture = shading.Texture(image, 0, "", textures[0].mapping if textures else (1, 0, 0, 0, 1, 0))
                    usual = np.median(dressed.sampler.texels(texture, source, corners)[:, 0, :3], axis=0)
                    pixels = np.tile(raster.to_bytes(usual), (4, 4, 1))
                new[image] = _new_image(obj.name, pixels, image)
            material = _new_material(material, obj.name, new)
            bindings.carry(dressed.rig, {dressed.materials[number]: [material]})
        if textures and abs(np.linalg.det((mapping := np.reshape(textures[0].mapping, (2, 3)))[:, :2])) > 1e-9:
            uv = (uv - mapping[:, 2]) @ np.linalg.inv(mapping[:, :2]).T
        obj.data.materials.append(material)
        layout = obj.data.uv_layers.new(name=artists_uv_map(source) or "UVMap")
        arrays.write(obj.data, layout.name, uv.reshape(-1, 2), "CORNER")
        paints = (leaf for formula in formulas for leaf in shading.leaves(formula) if isinstance(leaf, shading.Paint))
        if (paint := next(paints, None)) and (layer := opacity.colours(source, paint)):
            values = np.c_[np.ones_like(colours) if textures else colours, np.ones(len(colours))]
            arrays.write(obj.data, layer.name, values)
            obj.data.attributes.default_color_name = obj.data.attributes.active_color_name = layer.name

    def _shade(self, obj: Object, fill: Fill) -> None:
        """At the seam it has the skin's own normals, so that no edge shows."""
        dressed, avatar, sums = self.dressed, self.dressed.avatar, np.zeros_like(self.dressed.avatar.points)
        for part in self._parts():
            rows = (dressed.owners == dressed.objects.index(part)) & (self.kinds == SKIN)
            normals = arrays.get(part.data.corner_normals, "vector", 3)[dressed.corners[rows].ravel()]
            normals = unit(normals @ np.linalg.inv(dressed.matrix(part)[:3, :3]))
            sums += sum_by(avatar.twin[avatar.triangles[rows]].ravel(), normals, len(sums))
        normals = np.where(fill.seam[:, None], unit(sums[fill.source]), fill.normals)
        obj.data.shade_smooth()
        obj.data.normals_split_custom_set_from_vertices(unit(normals @ dressed.matrix(self.body)[:3, :3]).tolist())

    def _weights(self, fill: Fill) -> Weights:
        """Those of close cloth, on the bones that lie in the flesh. Elsewhere each part goes by its nearest bones."""
        dressed, skeleton = self.dressed, self.dressed.skeleton
        weights, parts, points = dressed.weights.under(skeleton.names), dressed.bone_parts, dressed.avatar.points
        totals = np.bincount(weights.group, weights.value, len(parts))
        centres = sum_by(weights.group, points[weights.vertex] * weights.value[:, None], len(parts))
        centres = np.where(
            totals[:, None] > 0, centres / totals.clip(1e-9)[:, None], (skeleton.heads + skeleton.tails) / 2
        )
        inside = (parts != SPARE) & (fill.build.distance(skeleton.heads, 0) < 0.01) & (totals > 0)
        inside &= fill.build.distance(centres, 0) < 0.03
        prior = np.zeros((len(fill.points), len(parts)))
        for part in np.flatnonzero(fill.parts.max(0) > 0.01):
            bones = np.flatnonzero(inside & (parts == part))
            if not len(bones):  # the bone at its joint; or the forearm, for a rig without hands
                own = np.flatnonzero(parts == (part if (parts == part).any() else part - 1))
                bones = own[[length(skeleton.heads[own] - dressed.avatar.joints[part]).argmin()]]
            near = (length(fill.points[:, None] - centres[bones]) + 1e-3) ** -8
            prior[:, bones] += fill.parts[:, [part]] * near / near.sum(1, keepdims=True)
        found, copied = weights.at(fill.anchors, fill.shares).dense(), fill.source >= 0
        found[~copied] *= inside
        found += prior * (1 - found.sum(1, keepdims=True)).clip(0)
        used = np.flatnonzero(np.maximum(found.max(0), prior.max(0)) > 1e-4)
        found = fill.blended(found[:, used], prior[:, used])
        least = np.maximum(np.sort(found, axis=1)[:, -min(INFLUENCES, len(used)), None], 0.01)
        found[~copied[:, None] & (found < least)] = 0
        return Weights.from_dense(
            [skeleton.names[bone] for bone in used], found / found.sum(1, keepdims=True).clip(1e-9)
        )

    def _give_keys(self, obj: Object, fill: Fill, to_local: Array) -> None:
        sources = {key.name: key for part in reversed(self._parts()) for key in shape_keys.sliders(part)}
        made = {}
        for name, delta in self.dressed.deltas():
            moves = blend(fill.shares, delta[fill.anchors])
            if name in sources and (length(moves) * fill.trust).max() > _NOTICEABLE:
                trust = np.where(fill.source >= 0, 1, 0.002 + 0.1 * fill.trust)
                made[name] = fill.laplacian.fill(moves * (fill.trust[:, None] > 0), trust) @ to_local[:3, :3].T
        values = {name: 0.0 if key.mute else key.value for name, key in sources.items()}
        arrays.set_positions(obj.data, arrays.positions(obj.data) - shape_keys.mix(made, values))
        for name, delta in made.items():
            shape_keys.tie(shape_keys.add(obj, name, delta), sources[name])


def _flesh(standard: Body) -> Flesh:
    if not (found := standard.humanoid.anatomy):
        raise DigiFitError(
            '"{}" holds no humanoid: it has no armature, and no head, arms and legs were found.', standard.name
        )
    points, triangles = standard.surface.points, standard.surface.triangles
    return Flesh(found, points, triangles, vertex_areas(points, triangles), found.shares)


def _new_image(name: str, pixels: Array, like: Image) -> Image:
    image = looks.new_image(name, pixels, like.colorspace_settings.is_data)
    image[FILLED] = True
    return image


def _new_material(like: Material, name: str, images: dict[Image, Image]) -> Material:
    material = looks.with_images(like, name, images)
    if materials.RESTORE in material:
        materials.unpatch(material)
    material.pop(MASKED, None)
    material[FILLED] = True
    return material


def mask_again(parts: Sequence[Object]) -> None:
    for slot in (slot for part in parts for slot in part.material_slots if slot.material):
        slot.material = slot.material.get(MASKED) or slot.material


def sweep(rig: Object | None) -> None:
    """Delete the materials and images of filled-in skin that is gone."""
    used = {slot.material for obj in bpy.data.objects for slot in obj.material_slots}
    spare: list[ID] = [material for material in bpy.data.materials if FILLED in material and material not in used]
    bindings.forget(rig, spare)
    bpy.data.batch_remove(spare)
    bpy.data.batch_remove([image for image in bpy.data.images if FILLED in image and not image.users])

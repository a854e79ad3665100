"""An avatar's meshes as one set of arrays."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from bpy.types import Material, Object

from ...blender import arrays, resting, shape_keys, space, vertex_groups
from ...blender.bvh import Bvh
from ...blender.stage import Stage
from ...blender.vertex_groups import Weights
from ...engine.avatar.avatar import CLOTHES, FACE, HAIR, NO_HINT, SKIN, STATURE, Avatar
from ...engine.match import body
from ...engine.match.anatomy import FOOT, HEAD, SPARE, TRUNK, Anatomy, Rigging
from ...engine.match.humanoid import Humanoid
from ...engine.match.patches import sides
from ...engine.match.skeleton import Skeleton
from ...errors import DigiFitError
from ...geometry.mesh import Array, cells, components, extent, join, length, transform, twins
from ...preview import modifiers
from ..bake.layout import artists_uv_map
from ..match import rigs
from ..read import validate
from .looks import Sampler

# Words in the names of materials and objects. "Body" says nothing: many an atlas is called that.
_HINTS = {
    FACE: r"eyes?|eye(ball|brow|lash|line)\w*|iris|cornea|brows?|lash(es)?|teeth|tongue|mouth|beard",
    CLOTHES: r"cloth(es|ing)?|outfit|tops?|bottoms?|shoes?|boots?|shirt|pants|trousers|skirt|dress|coat|jacket"
    r"|gloves?|hat|helmet|glasses|headwear|footwear|accessory",
    HAIR: r"hair",
    SKIN: r"skin",
}


@dataclass
class Dressed:
    """Its objects' vertices and triangles are numbered on."""

    objects: list[Object]
    avatar: Avatar
    from_world: Array
    owners: Array  # (T,) each triangle's object
    faces: Array  # (T,) its face there
    corners: Array  # (T, 3) its corners there
    firsts: Array  # each object's first vertex
    materials: list[Material | None]  # as the avatar numbers them
    weights: Weights
    rig: Object | None
    skeleton: Skeleton | None  # in the avatar's frame
    bone_parts: Array
    sampler: Sampler

    def deltas(self) -> Iterator[tuple[str, Array]]:
        """How each shape key moves all the vertices, in the avatar's frame."""
        own = [shape_keys.deltas(obj) for obj in self.objects]
        for name in dict.fromkeys(name for deltas in own for name in deltas):
            moves = np.zeros((len(self.avatar.points), 3), np.float32)
            for obj, first, deltas in zip(self.objects, self.firsts, own, strict=True):
                if name in deltas:
                    moves[first : first + len(deltas[name])] = deltas[name] @ self.matrix(obj)[:3, :3].T
            yield name, moves

    def matrix(self, obj: Object) -> Array:
        return self.from_world @ space.rest_matrix(obj)


def rig_of(obj: Object) -> Object | None:
    carried = obj.parent and obj.parent.type == "ARMATURE" and obj.parent_type in {"BONE", "ARMATURE"}
    return modifiers.rig_of(obj) or (obj.parent if carried else None)


def _hint(*names: str) -> int:
    for name in names:
        words = re.sub(r"[\W\d_]+", " ", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)).lower()
        if found := [kind for kind, form in _HINTS.items() if re.search(rf"\b({form})\b", words)]:
            return found[0]
    return NO_HINT


def _weights(obj: Object, rig: Object | None) -> Weights:
    count = len(obj.data.vertices)
    if rig and obj.parent == rig and obj.parent_type == "BONE" and not modifiers.rig_of(obj):
        return Weights.from_dense([obj.parent_bone], np.ones((count, 1)))
    found = vertex_groups.read(obj).only({bone.name for bone in rig.data.bones if bone.use_deform} if rig else ())
    found.value = found.value / found.totals()[found.vertex]
    return found


def _islands(obj: Object, points: Array, corners: Array) -> Array:
    name, vertices = artists_uv_map(obj.data), twins(points)[arrays.corner_vertices(obj.data)]
    uv = np.nan_to_num(arrays.read(obj.data, name)) if name else np.zeros((len(vertices), 2))
    places = cells(np.c_[vertices, np.rint(uv * 1e4)], 1)[1][corners]
    return components(places.max() + 1, sides(places))[places[:, 0]]


def read(stage: Stage, objects: Sequence[Object], name: str) -> Dressed:
    """name is what an error calls the avatar."""
    for obj in objects:
        validate.surface(obj, "avatar")
        if any(modifier.type == "MIRROR" and modifier.show_render for modifier in obj.modifiers):
            raise DigiFitError('"{}" has a Mirror modifier. Apply that first.', obj.name)
    objects = sorted(objects, key=lambda obj: -extent(transform(space.rest_matrix(obj), arrays.positions(obj.data))))
    from_world = space.from_world(objects[0], space.rest_matrix(objects[0]))
    from_world[0] *= np.sign(np.linalg.det(from_world))
    rig, sampler = next(filter(None, map(rig_of, objects)), None), Sampler()
    meshes, columns, materials, hints, morphs = [], [], list[Material | None](), [], []
    for number, obj in enumerate(objects):
        mesh, matrix, deltas = obj.data, from_world @ space.rest_matrix(obj), shape_keys.deltas(obj)
        points = transform(matrix, shape_keys.basis(obj) + shape_keys.mix(deltas, resting.key_values(stage, obj)))
        corners = arrays.triangle_corners(mesh)[:, :: int(np.sign(np.linalg.det(matrix)))]
        meshes.append((points, arrays.corner_vertices(mesh)[corners]))
        own = [slot.material for slot in obj.material_slots] or [None]
        slots = arrays.get(mesh.loop_triangles, "material_index", dtype=np.int32).clip(max=len(own) - 1)
        colours, opacity, numbers = np.zeros((len(slots), 3)), np.zeros((len(slots), 2)), np.zeros(len(slots), int)
        for material in dict.fromkeys(own):
            if len(rows := np.flatnonzero(np.array([each == material for each in own])[slots])):
                colours[rows] = sampler.colours(material, mesh, corners[rows])
                opacity[rows], numbers[rows] = sampler.opacity(material, mesh, corners[rows]), len(materials)
                materials.append(material)
                hints.append(_hint(material.name if material else "", obj.name * (len(own) == 1)))
        faces = arrays.get(mesh.loop_triangle_polygons, "value", dtype=np.int32)
        islands = _islands(obj, points, corners) + sum(len(other.data.loops) for other in objects[:number])
        columns.append((np.full(len(slots), number), faces, corners, islands, numbers, colours, opacity))
        morphs.append([length(delta @ matrix[:3, :3].T) > 2e-4 for delta in deltas.values()])
    owners, faces, corners, islands, numbers, colours, opacity = map(np.concatenate, zip(*columns, strict=True))
    (points, triangles), firsts = join(meshes), np.cumsum([0, *(len(points) for points, _ in meshes[:-1])])
    weights = Weights.joined([_weights(obj, rig) for obj in objects], firsts.tolist(), len(points))
    expressive = np.zeros(len(points), bool)
    for (own_points, _), first, keys in zip(meshes, firsts, morphs, strict=True):
        for moved in (moved for moved in keys if moved.any() and extent(own_points[moved]) < 0.4 * extent(points)):
            expressive[first + np.flatnonzero(moved)] = True

    plain = body.Body(name, from_world, points, triangles, None, body.Surface(points, triangles, Bvh))
    found = _anatomy(plain, rig, weights)
    scale = STATURE / ((found.joints[HEAD] - found.joints[FOOT].mean(0)) @ found.axes[2])
    frame = np.eye(4)
    frame[:3] = scale * np.c_[found.axes, -found.axes @ found.joints[TRUNK]]
    skeleton, shares = rigs.read(rig, frame @ from_world) if rig else None, found.shares[plain.surface.skin.welded]
    parts = np.array([found.bones.get(bone, TRUNK) for bone in skeleton.names] if skeleton else [], int)
    swinging, shares[:, SPARE] = shares[:, SPARE].copy(), 0
    if skeleton:
        hangs_on = np.array(
            [[TRUNK, *(p for p in parts[skeleton.line(b)] if p != SPARE)][-1] for b in range(len(parts))]
        )
        on_bones = weights.under(skeleton.names)
        spare = parts[on_bones.group] == SPARE
        np.add.at(shares, (on_bones.vertex[spare], hangs_on[on_bones.group[spare]]), on_bones.value[spare])
    avatar = Avatar(
        transform(frame, points),
        triangles,
        np.unique(islands, return_inverse=True)[1],
        numbers,
        np.array(hints),
        colours,
        opacity,
        shares,
        swinging,
        expressive,
        transform(frame, np.nan_to_num(found.joints)),
        Bvh,
    )
    described = owners, faces, corners, firsts, materials, weights, rig, skeleton, parts, sampler
    return Dressed(objects, avatar, frame @ from_world, *described)


def _anatomy(plain: body.Body, rig: Object | None, weights: Weights) -> Anatomy:
    rigging, source = None, plain.surface.skin.source
    if rig and len(weights.vertex):
        skeleton = rigs.read(rig, plain.from_world)
        own = weights.under(skeleton.names).at(source[:, None], np.ones((len(source), 1)))
        rigging = Rigging(
            skeleton, own.vertex, own.group, own.value, plain.surface, plain.ups[0], rigs.chosen_roles(rig)
        )
    if found := Humanoid(plain, rigging).anatomy:
        return found
    if rigging:
        try:
            Anatomy.of(rigging, plain.ups)
        except DigiFitError as error:
            raise DigiFitError('"{}" holds no humanoid. {}', plain.name, error) from None
    raise DigiFitError('"{}" holds no humanoid: it has no armature, and no head, arms and legs were found.', plain.name)

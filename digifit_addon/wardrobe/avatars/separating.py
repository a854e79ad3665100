"""Copies of an avatar's pieces as a body and garments. The originals are hidden, and can be brought back."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import ID, Object, ShapeKey
from mathutils import Matrix

from ... import limits
from ...blender import arrays, cutting, drivers, shape_keys, space
from ...blender.vrm import addon, bindings
from ...engine.avatar import layering
from ...engine.avatar.avatar import CLOTHES, FACE, HAIR, KINDS, SKIN, STATURE, Cloud
from ...errors import DigiFitError
from ...geometry.mesh import Array, length, transform
from ...preview.nodes.layer import OUTSIDE_GROUP
from ...store import identity, state
from ..garments import importing
from ..read import validate
from . import pieces as piecing
from .pieces import ORIGINAL, Piece
from .reading import Dressed

RECORD, VERSION = "digifit_avatar", 1  # custom property of each copy: the identifiers of all the originals


class Separated(NamedTuple):
    parts: list[Object]  # those with skin, the largest first
    others: list[Object]  # eyes and teeth that were meshes of their own
    garments: dict[Object, int]  # HAIR or CLOTHES
    garment_of: Array  # (T,) each triangle's place among the garments, or -1
    cut_from: dict[Object, list[Object]]  # for each original


def separate(dressed: Dressed, pieces: Sequence[Piece], made: list[Object]) -> Separated:
    """Every new object is put in made at once, so that the caller can delete them if anything fails."""
    avatar, piece_of = dressed.avatar, piecing.labels(dressed, list(pieces))
    kinds = np.array([*(KINDS.index(validate.choice("kind", piece.kind, KINDS)) for piece in pieces), FACE])[piece_of]
    if not (kinds == SKIN).any():
        raise DigiFitError('No skin was found on "{}". Set one of its pieces to Skin.', dressed.objects[0].name)
    titles = [piece.garment.strip() or piece.name for piece in pieces]
    names = list(dict.fromkeys(titles[number] for number in np.unique(piece_of[kinds >= HAIR])))
    garment_of = np.array([*(names.index(title) if title in names else -1 for title in titles), -1])[piece_of]
    garment_of[kinds < HAIR] = -1
    result = Separated([], [], {}, garment_of, defaultdict(list))

    def cut(rows: Array, name: str) -> Object:
        sources = [dressed.objects[owner] for owner in np.unique(dressed.owners[rows])]
        copies = []
        for source in sources:
            made.append(_copy(source))
            copies.append(made[-1])
            faces = dressed.faces[rows & (dressed.owners == dressed.objects.index(source))]
            cutting.keep_faces(made[-1], np.isin(np.arange(len(source.data.polygons)), faces))
        if len(copies) > 1:
            del made[-len(copies) :]
            made.append(_joined(copies, dressed.rig))
        made[-1].name = made[-1].data.name = name
        for source in sources:
            result.cut_from[source].append(made[-1])
        return made[-1]

    skin = np.bincount(dressed.owners, avatar.areas * (kinds == SKIN), len(dressed.objects))
    for owner in np.argsort(-skin, kind="stable"):
        if (rows := (dressed.owners == owner) & (garment_of < 0)).any():
            name = dressed.objects[owner].name
            name = (
                name.removesuffix(ORIGINAL)
                if name.endswith(ORIGINAL)
                else f"{name} {'Skin' if skin[owner] else 'Part'}"
            )
            (result.parts if skin[owner] else result.others).append(cut(rows, name))
    for number, name in enumerate(names):
        garment = cut(garment_of == number, name)
        result.garments[garment] = int(kinds[garment_of == number].min())
        shape_keys.drop_still(garment)
    for source, copies in result.cut_from.items():
        _tie_keys(source, copies)
    _retarget({source: copies[0] for source, copies in result.cut_from.items()}, made)
    originals = [identity.of(obj) for obj in dressed.objects]
    for obj in made:
        obj[RECORD] = {"version": VERSION, "originals": " ".join(originals)}
    bindings.carry(dressed.rig, {source: copies for source, copies in result.cut_from.items()})  # noqa: C416
    return result


def _copy(source: Object) -> Object:
    copy = source.copy()
    copy.data, copy.hide_viewport, copy.hide_render = source.data.copy(), False, False
    copy.pop(identity.RECORD, None)
    for modifier in [*filter(addon.is_outline, copy.modifiers)]:  # the add-on gives it those that it needs
        copy.modifiers.remove(modifier)
    next(filter(state.is_local, source.users_collection), bpy.context.scene.collection).objects.link(copy)
    return copy


def _joined(copies: list[Object], rig: Object | None) -> Object:
    meshes, joined = [copy.data for copy in copies], importing.joined(copies)
    bpy.data.batch_remove([mesh for mesh in meshes if not mesh.users])
    if rig:
        joined.parent, joined.matrix_parent_inverse = rig, Matrix(space.rest_matrix(rig)).inverted()
    return joined


def _tie_keys(source: Object, copies: Sequence[Object]) -> None:
    """What was one slider stays one."""
    leads, own = dict[str, ShapeKey](), {key.name for key in shape_keys.sliders(source)}
    for key in (key for copy in copies for key in shape_keys.sliders(copy) if key.name in own):
        if leads.setdefault(key.name, key) != key and not drivers.find(key.id_data, key.path_from_id("value")):
            shape_keys.tie(key, leads[key.name])


def _retarget(copies: dict[Object, Object], made: Sequence[Object]) -> None:
    """Keys that followed an original's now follow its copy's."""
    new: dict[ID, ID] = {}
    for original, copy in copies.items():
        new |= {original: copy, original.data: copy.data}
        if original.data.shape_keys and copy.data.shape_keys:
            new[original.data.shape_keys] = copy.data.shape_keys
    for keys in (obj.data.shape_keys for obj in made if obj.data.shape_keys and obj.data.shape_keys.animation_data):
        for target in (target for curve in keys.animation_data.drivers for target in drivers.targets(curve)):
            target.id = new.get(target.id, target.id)


def is_wearable(dressed: Dressed, separated: Separated, garment: Object) -> bool:
    """A sword in mid-air, or a pet, is too far from the skin to be a garment."""
    avatar, own = dressed.avatar, separated.garment_of == list(separated.garments).index(garment)
    points = avatar.centres[own][:: 1 + own.sum() // 100]
    to_skin = length(Cloud(avatar, separated.garment_of < 0).nearest(points)[1] - points)
    to_bones = length(avatar.bones_under(np.flatnonzero(own)[:: 1 + own.sum() // 100]) - points)
    units = 1 / float(length(dressed.from_world[0, :3]))
    metres = units * space.metres_per_unit(STATURE * units)
    return bool(min(to_skin.min(), to_bones.min()) * metres < 0.8 * limits.MAX_DISTANCE)


def as_layered(dressed: Dressed, separated: Separated, usual: Sequence[Object]) -> list[Object]:
    """The author's order of these garments. What showed over a later garment is painted to stay outside it."""
    avatar, garments = dressed.avatar, list(separated.garments)
    numbers = layering.order(avatar, separated.garment_of, [garments.index(garment) for garment in usual])
    layers = np.full(len(garments) + 1, -1)
    for layer, number in enumerate(numbers):
        layers[number] = layer if separated.garments[garments[number]] == CLOTHES else -1
    outside = layering.outside(avatar, layers[separated.garment_of])
    for number in numbers:
        own = separated.garment_of == number
        if outside[avatar.triangles[own]].any():
            garment = garments[number]
            points = transform(dressed.matrix(garment), shape_keys.basis(garment))
            near, _ = Cloud(avatar, own).nearest(points)
            corners = avatar.triangles[near]
            nearest = corners[np.arange(len(near)), length(avatar.points[corners] - points[:, None]).argmin(1)]
            arrays.add_group(garment, OUTSIDE_GROUP, outside[nearest] * 1.0)
    return [garments[number] for number in numbers]


def hide(originals: Sequence[Object]) -> None:
    for obj in originals:
        obj.hide_viewport = obj.hide_render = True


def originals_of(copy: Object) -> list[Object]:
    if RECORD not in copy:
        return []
    state.require_readable(copy.name, copy[RECORD]["version"], VERSION)
    return [obj for obj in identity.objects() if identity.peek(obj) in copy[RECORD]["originals"].split()]


def copies_of(body: Object) -> list[Object]:
    """All that was separated with it, on its own rig: not a duplicate's, nor a fit on another character."""
    same = [o for o in identity.objects() if RECORD in o and o[RECORD]["originals"] == body[RECORD]["originals"]]
    return [obj for obj in same if obj.parent == body.parent or obj == body]


def delete(rig: Object | None, objects: Sequence[Object]) -> None:
    bindings.forget(rig, objects)
    bpy.data.batch_remove([*objects, *(obj.data for obj in objects if obj.data.users == 1)])

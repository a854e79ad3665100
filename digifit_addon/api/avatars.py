"""Avatars that arrive dressed: a body and garments out of them, and the skin that they lack."""

import os
from collections.abc import Iterable, Sequence
from typing import TypeAlias

import bpy
from bpy.types import Object

from .. import progress
from ..blender import space
from ..blender.stage import open_stage
from ..engine.avatar.avatar import HAIR
from ..errors import DigiFitError
from ..progress import Progress, Steps, drained
from ..store import state
from ..store.character import Character
from ..store.records import stored
from ..wardrobe.avatars import loading, pieces, reading, separating, skin
from ..wardrobe.avatars.pieces import Piece
from ..wardrobe.garments import importing
from ..wardrobe.garments.categories import category_of
from ..wardrobe.read import validate
from . import given
from .wardrobe import add_body_parts, add_garments, body_parts, configure, garments, remove, remove_body_part
from .wearing import wear, worn

__all__ = [
    "Piece",
    "avatar_pieces",
    "fill_skin",
    "filled_skin",
    "import_avatar",
    "import_avatar_steps",
    "load_avatar",
    "remove_filled_skin",
    "restore_avatar",
    "separate",
    "separate_steps",
]

_CATEGORIES = {"Top": "Tops", "Outfit": "Tops", "Bottoms": "Bottoms", "Shoes": "Shoes", "Headwear": "Headwear"}

Avatar: TypeAlias = Object | Iterable[Object]


def _meshes(avatar: Avatar) -> list[Object]:
    """An armature stands for the meshes that it moves."""
    found = []
    for obj in avatar if isinstance(avatar, Iterable) and not isinstance(avatar, str) else [avatar]:
        validate.an_object(obj, "avatar", ("MESH", "ARMATURE"))
        shown = (o for o in bpy.context.scene.objects if o.type == "MESH" and o.data.polygons and not o.hide_render)
        found += [obj] if obj.type == "MESH" else [mesh for mesh in shown if reading.rig_of(mesh) == obj]
    if not found:
        raise DigiFitError("Give the avatar's meshes, or the armature that moves them.")
    for obj in found:
        if (character := Character.find(obj)) and character.garments:
            raise DigiFitError('"{}" already belongs to a character. Remove it there first.', obj.name)
    return list(dict.fromkeys(found))


def _name(meshes: Sequence[Object]) -> str:
    return str(meshes[0].get(importing.SOURCE, meshes[0].name))


def avatar_pieces(avatar: Avatar) -> list[Piece]:
    """What `separate` would take each piece for. Change a piece's kind or garment, and hand the list to that."""
    meshes = _meshes(avatar)
    with space.object_mode(), open_stage() as stage:
        return pieces.guess(stage, reading.read(stage, meshes, _name(meshes)))


def separate_steps(
    avatar: Avatar, pieces: Iterable[Piece] | None = None, fill: bool = True, standard: Object | None = None
) -> Steps[tuple[Object, list[Object]]]:
    """A body, wearing the avatar's garments as their author layered them. They are copies: the avatar is hidden.

    avatar is a mesh, several, or their armature. Missing skin is filled in as by `fill_skin`, unless fill is off.
    If it is refused or cancelled, nothing has changed.
    """
    return _separate(_meshes(avatar), None if pieces is None else list(pieces), fill, standard)


separate = drained(separate_steps)


def _separate(
    meshes: list[Object], chosen: list[Piece] | None, fill: bool, standard: Object | None
) -> Steps[tuple[Object, list[Object]]]:
    for obj in meshes:
        state.require_local(obj)
    if standard is not None:
        validate.surface(standard, "standard body")
    for piece in chosen or ():
        if not isinstance(piece, Piece) or piece.source not in meshes:
            raise DigiFitError('The pieces must be those of "{}", as avatar_pieces gives them.', meshes[0].name)
    yield Progress(0.0, "Separating", _name(meshes))
    made: list[Object] = []
    with space.object_mode():
        with open_stage() as stage:
            dressed = reading.read(stage, meshes, _name(meshes))
            chosen = chosen or pieces.guess(stage, dressed)
        try:
            found = separating.separate(dressed, chosen, made)
            body, *others = found.parts
            configure(body)
            add_body_parts(body, others)
            wearable = [garment for garment in found.garments if separating.is_wearable(dressed, found, garment)]
            if fill and wearable:
                yield Progress(0.3, "Filling In Skin", body.name)
                made += _fill(body, wearable, standard)
            yield Progress(0.8, "Layering", body.name)
            for is_hair in (False, True):
                if some := [garment for garment in wearable if (found.garments[garment] == HAIR) == is_hair]:
                    add_garments(body, some, covers=not is_hair)
            for garment in wearable:  # on a cartoon, a skirt can be too small to be taken for one by its shape
                if category_of(garment) == "Accessories":
                    stored(garment).category = _CATEGORIES.get(garment.name.rstrip(" .0123456789"), "")
            if wearable:
                wear(body, separating.as_layered(dressed, found, garments(body)))
        except BaseException:
            _discard(dressed.rig, made)
            raise
        for obj in filter(state.is_layer, meshes):  # it was picked as a body, and is none now
            remove(obj)
        separating.hide(meshes)
    return body, garments(body)


def _discard(rig: Object | None, objects: Sequence[Object]) -> None:
    for obj in objects:
        if state.is_layer(obj) and stored(obj).is_body:
            remove(obj)
    separating.delete(rig, objects)
    skin.sweep(rig)


def restore_avatar(body: Object) -> list[Object]:
    """Undo `separate`: delete the body and the garments that it made, and show the avatar's own meshes again.

    Garments that were added since are left, as plain objects.
    """
    given.find(body)
    if not (originals := separating.originals_of(body)):
        raise DigiFitError('"{}" was not separated from an avatar that is still in this file.', body.name)
    with space.object_mode():
        _discard(reading.rig_of(body), [*dict.fromkeys([*separating.copies_of(body), *filled_skin(body)])])
    for obj in originals:
        obj.hide_viewport = obj.hide_render = False
    return originals


def _fill(body: Object, over: Sequence[Object], standard: Object | None) -> list[Object]:
    with open_stage() as stage:
        plan = skin.Plan(stage, body_parts(body), [obj for obj in over if obj.type == "MESH"], standard)
    made = [*filter(None, [plan.carry_out()])]
    add_body_parts(body, made)
    return made


def fill_skin(body: Object, standard: Object | None = None) -> Object | None:
    """Give a body the skin that it lacks under what it wears. Returns that, as a new part of the body, if any.

    It is shaped like the standard, which may be any whole body, or else like one that DigiFit generates.
    It replaces skin that was filled in before. All garments need a new bake.
    """
    character = given.character(body)
    state.require_local(body)
    if standard is not None:
        validate.surface(standard, "standard body")
    if not character.worn:
        raise DigiFitError('"{}" wears nothing. Put on the clothes that its skin is missing under.', body.name)
    with space.object_mode():
        earlier = filled_skin(body)
        for part in earlier:
            remove_body_part(body, part)
        try:
            made = _fill(body, worn(body), standard)
        except BaseException:
            add_body_parts(body, earlier)
            raise
        name = earlier[0].name if earlier else ""
        _discard(reading.rig_of(body), earlier)
        for part in made if name else ():
            part.name = name
    return next(iter(made), None)


def filled_skin(body: Object) -> list[Object]:
    """The parts of the body that `fill_skin` made."""
    return [part for part in body_parts(body) if skin.FILLED in part]


def remove_filled_skin(body: Object) -> None:
    """Leave the body with the skin that it came with."""
    given.character(body)
    state.require_local(body)
    with space.object_mode():
        for part in (filled := filled_skin(body)):
            remove_body_part(body, part)
        skin.mask_again(body_parts(body))
        _discard(reading.rig_of(body), filled)


def load_avatar(file: str | os.PathLike[str]) -> list[Object]:
    """Import a VRM, glTF or FBX file, and return its avatar's meshes, for `avatar_pieces` and `separate`."""
    path = given.path(file)
    with space.object_mode(), loading.loaded(path) as meshes, open_stage() as stage:
        reading.read(stage, meshes, str(path))
    return meshes


def import_avatar_steps(
    file: str | os.PathLike[str], fill: bool = True, standard: Object | None = None
) -> Steps[tuple[Object, list[Object]]]:
    """Import a VRM, glTF or FBX file, and `separate` it. `import_warnings(body)` says what its licence forbids.

    If it is refused or cancelled, nothing has changed.
    """
    path = given.path(file)
    yield Progress(0.0, "Importing", path.name)
    with space.object_mode(), loading.loaded(path) as meshes:
        return (yield from progress.part(_separate(meshes, None, fill, standard), 0.4, 1.0))


import_avatar = drained(import_avatar_steps)

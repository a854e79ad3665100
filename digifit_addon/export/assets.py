"""Garments as assets: each in a .blend file of its own, with its picture, settings, bake and standard."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import bpy
import numpy as np
from bpy.types import ID, Object
from mathutils import Matrix

from ..blender import compat, drivers, space
from ..blender.stage import Stage, open_stage
from ..engine.bake.projecting import joined
from ..errors import DigiFitError
from ..geometry.mesh import Array
from ..preview import modifiers, stand_ins, upkeep
from ..store import blend_files, files, identity, origins, state
from ..store.character import Character, copy_settings
from ..store.records import stored
from ..wardrobe.garments import follow, thumbnail
from ..wardrobe.garments.categories import category_of
from ..wardrobe.hair import hair, hairline
from ..wardrobe.read.reading import Reader
from .copies import Copier

RECORD, VERSION = "digifit_asset", 1  # custom property: the standard's objects, and the settings of the bake
_STANDARD = " Standard"
_PICTURE = 256
_SAME = 0.0005  # metres


def save(character: Character, garment: Object, path: Path) -> None:
    if path.is_file() and not is_asset_file(path):
        raise DigiFitError('"{}" holds other work than a DigiFit asset. Choose another file name.', path)
    with space.object_mode(), open_stage() as stage, files.replacing(path, blend_files.backups()) as draft:
        rigs = [*filter(None, map(modifiers.rig_of, (*character.parts, garment)))]
        copies = {obj: _plain_copy(stage, obj) for obj in dict.fromkeys((*rigs, *character.parts))}
        for original, copy in copies.items():
            compat.unset(copy, "digifit")
            copy.name = original.name.encode()[:48].decode(errors="ignore") + _STANDARD  # 4.2 cuts at 63 bytes
            copy.hide_viewport = copy.hide_render = True
            if copy.type == "MESH":
                copy.data.materials.clear()
        asset = copies[garment] = _garment_copy(stage, character, garment)
        if hair.is_fitted(garment) and garment.parent in copies:
            hairline.mark(copies[garment.parent], garment[hair.RECORD]["hairline"])
        for copy in copies.values():
            copy.pop(origins.RECORD, None)
            identity.give(copy)  # two assets may be saved from one garment, in two colours
            if copy.parent and copy.parent not in copies:
                copy.matrix_basis, copy.parent = Matrix(space.rest_matrix(copy)), None
            _point_at(copy, copies)
        asset[RECORD] = {
            "version": VERSION,
            "standard": {str(number): copies[part] for number, part in enumerate(character.parts)},
            "rigs": {str(number): copies[rig] for number, rig in enumerate(rigs)},  # a parent alone has no user
            "resolution": character.settings.resolution,
            "slope": character.settings.slope,
        }
        asset.asset_mark()
        asset.asset_data.tags.new(category_of(garment))
        preview = asset.preview_ensure()
        preview.image_size = _PICTURE, _PICTURE
        preview.image_pixels_float.foreach_set(thumbnail.draw(asset, _PICTURE).ravel())
        with _named_as(asset, garment):
            try:
                bpy.data.libraries.write(str(draft), {asset}, path_remap="ABSOLUTE", compress=True)
            except RuntimeError as error:
                raise DigiFitError('"{}" cannot be written: {}', path, str(error).strip()) from None
    upkeep.tidy()


@contextmanager
def peeking() -> Iterator[None]:
    """Whatever is linked meanwhile goes again. Blender 4.5 crashes at the second use of temp_data for this."""
    before = set(bpy.data.libraries)
    try:
        yield
    finally:
        for library in set(bpy.data.libraries) - before:
            bpy.data.libraries.remove(library)


def is_asset_file(path: Path) -> bool:
    """Ours have a standard body, and no scene until someone has opened and saved them."""
    try:
        with peeking(), bpy.data.libraries.load(str(path), link=True) as (found, _):  # type: ignore[func-returns-value, attr-defined]
            return not found.scenes and any(_STANDARD in name for name in found.objects)
    except (OSError, ValueError):  # the open file cannot be looked into
        return False


def _plain_copy(stage: Stage, obj: Object) -> Object:
    """With data of its own, unanimated and unposed. It keeps what DigiFit stores on the object."""
    copy = stage.adopt(obj.copy())
    copy.data = stage.adopt(obj.data.copy())
    copy.animation_data_clear()
    modifiers.uninstall(copy)
    stand_ins.restore_on(copy)
    for bone in copy.pose.bones if copy.pose else ():
        bone.matrix_basis = Matrix()
    return copy


def _garment_copy(stage: Stage, character: Character, garment: Object) -> Object:
    if hair.is_fitted(garment):  # its live fit belongs to this head
        copy = Copier(stage, character).copy(garment, shrunk=False)[0]
        stored(copy).version, stored(copy).covers = state.FORMAT, stored(garment).covers
        stored(copy).looseness = stored(garment).looseness
        copy_settings(garment, copy)
    else:
        copy = _plain_copy(stage, garment)
    stored(copy).outfit, stored(copy).was_hidden = None, (False, False)
    copy.hide_viewport = copy.hide_render = False
    return copy


def _point_at(obj: Object, others: Mapping[Object, Object]) -> None:
    """Have its parent, modifiers, constraints and shape key drivers read these objects in place of their keys."""
    if obj.parent in others:
        kept = obj.parent_type, obj.parent_bone, obj.matrix_parent_inverse.copy()
        obj.parent = others[obj.parent]
        obj.parent_type, obj.parent_bone, obj.matrix_parent_inverse = kept
    bones = obj.pose.bones if obj.pose else ()
    for user in (*obj.modifiers, *obj.constraints, *(tie for bone in bones for tie in bone.constraints)):
        compat.replace_objects(user, lambda read: others.get(read, read))
    blocks: dict[ID, ID] = {**others, **{old.data: new.data for old, new in others.items()}}  # type: ignore[dict-item]
    for animated in filter(None, (obj.data, getattr(obj.data, "shape_keys", None))):
        for curve in animated.animation_data.drivers if animated.animation_data else ():
            for target in (target for target in drivers.targets(curve) if target.id in blocks):
                target.id = blocks[target.id]


@contextmanager
def _named_as(copy: Object, original: Object) -> Iterator[None]:
    name, original.name = original.name, state.UNNAMED
    try:
        copy.name = name
        yield
    finally:
        copy.name, original.name = state.UNNAMED, name


def standard_of(asset: Object) -> list[Object]:
    if RECORD not in asset:
        raise DigiFitError('"{}" was not saved as an asset by DigiFit. Use Add Selected or Fit to Body.', asset.name)
    state.require_readable(asset.name, asset[RECORD]["version"], VERSION)
    parts = list(asset[RECORD]["standard"].values())
    if not all(parts):
        raise DigiFitError('The body that "{}" was made on has been deleted. Bring the asset in again.', asset.name)
    return parts


def load(path: Path, name: str | None) -> Object:
    """Append the asset of this name, or else the file's first, without putting anything in a scene."""
    try:
        with bpy.data.libraries.load(str(path), assets_only=True) as (found, wanted):  # type: ignore[func-returns-value, attr-defined]
            wanted.objects = [each for each in found.objects if name in (None, each)][:1]
    except OSError as error:
        raise DigiFitError('"{}" cannot be opened as a .blend file: {}', path, str(error).strip()) from None
    if not wanted.objects:
        raise DigiFitError('"{}" has no such asset in it.', path)
    return wanted.objects[0]


def is_same_body(standard: Sequence[Object], parts: Sequence[Object]) -> bool:
    if [len(obj.data.vertices) for obj in standard] != [len(obj.data.vertices) for obj in parts]:
        return False
    with open_stage() as stage:
        old, new = (joined([*map(Reader(stage, body[0]).read, body)])[0] for body in (standard, parts))
    return old.shape == new.shape and np.allclose(old, new, atol=_SAME)


def placed_copy(asset: Object, standard: Sequence[Object], parts: Sequence[Object]) -> Object:
    """A copy that sits on this body as the asset does on its twin, bake and all."""
    old, new = (space.from_world(body[0], space.rest_matrix(body[0])) for body in (standard, parts))
    move = np.linalg.inv(new) @ old
    place, copy = move @ space.rest_matrix(asset), asset.copy()
    copy.data = asset.data.copy()
    if (rig := modifiers.rig_of(parts[0])) and modifiers.rig_of(standard[0]) in (modifiers.rig_of(copy), copy.parent):
        follow.put_on_rig(copy, rig, lambda points: points @ move[:3, :3].T + move[:3, 3])
    _point_at(copy, dict(zip(standard, parts, strict=True)))
    if copy.parent and copy.parent not in (rig, *parts):
        copy.parent = None
    copy.matrix_parent_inverse = copy.matrix_basis = Matrix()
    copy.matrix_basis = Matrix(np.linalg.inv(space.rest_matrix(copy)) @ place)
    next(filter(state.is_local, parts[0].users_collection), bpy.context.scene.collection).objects.link(copy)
    _bring_along(copy, move, rig or parts[0], {*parts, rig})
    return copy


def _bring_along(garment: Object, move: Array, holder: Object, placed: set[Object | None]) -> None:
    """The lattices, hooks and other objects that its modifiers read go to the new character too."""

    def brought(obj: Object) -> Object:
        if obj not in placed:
            placed.add(obj)
            place, bone = move @ space.rest_matrix(obj), obj.parent_bone if obj.parent_type == "BONE" else ""
            on_bone = holder.type == "ARMATURE" and bone in holder.data.bones
            obj.parent, obj.parent_type, obj.parent_bone = holder, "BONE" if on_bone else "OBJECT", bone * on_bone
            obj.matrix_parent_inverse = obj.matrix_basis = Matrix()
            obj.matrix_basis = Matrix(np.linalg.inv(space.rest_matrix(obj)) @ place)
            if not obj.users_collection:
                garment.users_collection[0].objects.link(obj)
        return obj

    for modifier in garment.modifiers:
        if modifier.type != "ARMATURE":
            compat.replace_objects(modifier, brought)


def delete(objects: Sequence[Object]) -> None:
    """With their meshes and armatures, unless something else uses those."""
    data = {obj.data for obj in objects}
    bpy.data.batch_remove(list(dict.fromkeys(objects)))
    bpy.data.batch_remove([block for block in data if not block.users])

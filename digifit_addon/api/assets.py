"""Blender's Asset Browser as the garment library."""

import os
from pathlib import Path

import bpy
from bpy.types import ID, Object

from ..blender import space
from ..engine.kinds import Kind
from ..errors import DigiFitError
from ..export import assets
from ..preview.upkeep import tidy
from ..progress import Progress, Steps, drain
from ..store import identity, origins, state
from ..store.character import copy_settings
from ..store.records import stored
from ..wardrobe.garments import refitting
from ..wardrobe.read import validate
from . import given
from .baking import bake, bake_steps
from .hairs import fit_hair, has_hairline
from .wardrobe import add_body_parts, add_garment, body_parts, configure, garments, remove
from .wearing import set_worn

__all__ = ["save_asset", "wear_asset", "wear_asset_steps"]

Asset = Object | str | os.PathLike[str]


def save_asset(body: Object, garment: Object, file: str | os.PathLike[str]) -> Path:
    """Write a garment or hair to a .blend file, as an asset with its picture, settings, bake and this body."""
    character, path = given.character(body), given.path(file)
    given.garments(character, [garment])
    if path.suffix.lower() != ".blend":
        raise DigiFitError('"{}" must end in .blend.', path)
    if bpy.data.filepath and path.resolve() == Path(bpy.data.filepath).resolve():
        raise DigiFitError('"{}" is the open file. An asset needs a file of its own.', path)
    bake(body, [garment])
    assets.save(character, garment, path)
    return path


def wear_asset(body: Object, asset: Asset, name: str | None = None) -> Object:
    """Put on an asset: an object brought into this file, which is used up, or the one of this name in a file.

    On the body that it was made on it needs no bake. On another it is refitted and baked.
    """
    return drain(wear_asset_steps(body, asset, name))


def wear_asset_steps(body: Object, asset: Asset, name: str | None = None) -> Steps[Object]:
    """`wear_asset` as a generator of progress reports. Closing it early leaves the wardrobe as it was."""
    was_dressed, before = given.find(body) is not None, _blocks()
    validate.layer(body, "body")
    with space.object_mode():
        try:
            source = asset if isinstance(asset, Object) else assets.load(given.path(asset), name)
            standard, title = assets.standard_of(source), source.name
            yield Progress(0.0, "Reading", title)
            worn = yield from _fitted(source, standard, body)
            if not was_dressed:
                configure(body, **{key: source[assets.RECORD][key] for key in ("resolution", "slope")})
            worn.pop(assets.RECORD, None)
            worn.asset_clear()
            identity.give(worn)
            if origins.kind_of(worn):
                worn[origins.RECORD]["source"] = ""  # which is used up
            copy_settings(source, worn)
            add_garment(body, worn, stored(source).covers)
            set_worn(body, worn, True)
            yield from bake_steps(body, [worn])
        except BaseException:
            if not was_dressed:
                remove(body)
            bpy.data.batch_remove([block for block in _blocks() - before if state.HELPER not in block])
            tidy()
            raise
        props = [*standard, *filter(None, source[assets.RECORD]["rigs"].values())]
        assets.delete([source] if garments(standard[0]) else [source, *props])  # unless the artist dresses it
        worn.name = title
        tidy()
    return worn


def _blocks() -> set[ID]:
    data = bpy.data
    return {*data.objects, *data.meshes, *data.hair_curves, *data.armatures, *data.materials, *data.images}


def _fitted(source: Object, standard: list[Object], body: Object) -> Steps[Object]:
    head = max(standard, key=_top)
    was_live = has_hairline(head) and not stored(source).projection  # only fitted hair is saved with no bake
    if source.type == "MESH" and not was_live and assets.is_same_body(standard, body_parts(body)):
        return assets.placed_copy(source, standard, body_parts(body))
    if source.type != "MESH" or was_live or (Kind.of(stored(source).looseness) is Kind.HAIR and has_hairline(head)):
        return fit_hair(source, head, max(body_parts(body), key=_top))
    add_body_parts(standard[0], standard[1:])
    return (yield from refitting.fit_all([source], standard[0], body))[0]


def _top(obj: Object) -> float:
    return max(float((space.rest_matrix(obj) @ (*corner, 1))[2]) for corner in obj.bound_box)

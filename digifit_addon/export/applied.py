"""Apply Outfit: the shrink in the vertices, and the hidden parts cut away."""

from pathlib import Path

import bpy
from bpy.types import Object

from ..blender import cutting, space
from ..blender.stage import open_stage
from ..store.character import Character
from . import models
from .copies import Copier, loose_hair, to_world


def _copies(copier: Copier) -> dict[Object, Object]:
    character, copies = copier.character, {}
    copier.stage.view_layer.update()
    character.require_baked(character.worn)
    for obj in (*character.parts, *character.worn, *loose_hair(character)):
        copy, clip = copier.copy(obj, shrunk=True)
        if copy.type == "MESH":
            cutting.cut(copy.data, clip)
        copy.name = copy.data.name = f"{obj.name} Applied"
        copies[obj] = copy
    return copies


def apply(character: Character) -> list[Object]:
    with space.object_mode(), open_stage(live=True) as stage:
        copier = Copier(stage, character)
        copies = _copies(copier)
        collection = bpy.data.collections.new(f"{character.body.name} Applied")
        bpy.context.scene.collection.children.link(collection)
        for copy in copies.values():
            models.reparent(copy, copies.get(copy.parent, copy.parent))
            collection.objects.link(copy)
        copier.keep()
    return list(copies.values())


def export(character: Character, path: Path, kind: str) -> None:
    """The applied outfit as one model file. The open file is left as it was."""
    with space.object_mode(), open_stage(live=True) as stage:
        copier = Copier(stage, character)
        copies = _copies(copier)
        for obj, copy in list(copies.items()):
            models.require_mesh(obj, kind)
            if not copy.data.polygons:  # wholly hidden
                stage.remove(copies.pop(obj))
                continue
            copier.realise(copy)
            to_world(copy)
        models.write(stage, list(copies.values()), [*copies.items(), *copier.materials.items()], path, kind)

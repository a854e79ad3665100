"""An avatar's file, imported as it is."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import bpy
from bpy.types import Object

from ...blender import unkeyed
from ...blender.vrm import files as vrm
from ...errors import DigiFitError
from ...store import files
from ..garments import importing
from .pieces import ORIGINAL
from .reading import rig_of

ENDINGS = (".vrm", ".glb", ".gltf", ".fbx")
_KINDS = (
    "objects",
    "meshes",
    "armatures",
    "actions",
    "materials",
    "images",
    "collections",
    "node_groups",
    "cameras",
    "lights",
)


@contextmanager
def loaded(path: Path) -> Iterator[list[Object]]:
    """The meshes of the file's avatar. If the block fails, all that the file brought is deleted again."""
    if path.suffix.lower() not in ENDINGS:
        raise DigiFitError('"{}" is not a VRM, glTF or FBX file.', path)
    if not path.is_file():
        raise DigiFitError('"{}" does not exist.', path)
    scene, moved = bpy.context.scene, unkeyed.values()
    before = {block for kind in _KINDS for block in getattr(bpy.data, kind)}
    timing, selected = (scene.render.fps, scene.render.fps_base), list(bpy.context.view_layer.objects.selected)
    active = bpy.context.view_layer.objects.active
    try:
        importing.run_importer(path, animated=True)
        objects = [obj for obj in bpy.data.objects if obj not in before]
        meshes = [obj for obj in objects if obj.type == "MESH" and obj.data.polygons]
        if not meshes:
            raise DigiFitError('"{}" has no mesh with faces in it.', path)
        rig = max(
            map(rig_of, meshes),
            key=lambda rig: bool(rig) * sum(len(o.data.polygons) for o in meshes if rig_of(o) == rig),
        )
        meshes = [obj for obj in meshes if rig_of(obj) == rig]
        for obj in meshes:
            obj.name = obj.name.encode()[:50].decode(errors="ignore") + ORIGINAL
            obj[importing.SOURCE] = files.as_text(path.name)
        importing.note_licence(meshes, vrm.meta_of(rig) if rig else {})
        yield meshes
    except BaseException:
        bpy.data.batch_remove([block for kind in _KINDS for block in getattr(bpy.data, kind) if block not in before])
        bpy.context.view_layer.update()
        bpy.context.view_layer.objects.active = active
        for obj in selected:
            obj.select_set(True)
        raise
    finally:
        if before.intersection(bpy.data.actions):  # or the file's own rate is the better one
            scene.render.fps, scene.render.fps_base = timing
        unkeyed.restore(moved)

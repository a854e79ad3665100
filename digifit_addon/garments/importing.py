"""Garments from glTF, FBX and OBJ files."""

import codecs
import os
import re
from collections.abc import Iterator
from pathlib import Path

import bpy
from bpy.types import Object
from mathutils import Matrix

from ..blender import space
from ..blender.addons import enable
from ..core.errors import DigiFitError
from ..preview import modifiers

ENDINGS = (".glb", ".gltf", ".fbx", ".obj")
SOURCE = "digifit_source"  # custom property: the name of the file that a garment came from


def files_in(path: Path) -> list[Path]:
    if path.is_file():
        return [path]
    found = sorted(p for p in path.iterdir() if p.suffix.lower() in ENDINGS and not p.name.startswith("."))
    if not found:
        raise DigiFitError('The folder "{}" has no glTF, FBX or OBJ files.', path)
    return found


def earlier_copies(path: Path) -> Iterator[Object]:
    return (obj for obj in bpy.data.objects if obj.get(SOURCE) == path.name)


def _refuse_misread_obj(path: Path) -> None:
    """Blender garbles UTF-16 and skips a line that begins with a byte order mark, without a word about either."""
    names = re.findall(rb"^mtllib[ \t]+(.+?)\s*$", path.read_bytes(), re.MULTILINE)
    for file in filter(Path.is_file, [path, *(path.parent / os.fsdecode(name) for name in names)]):
        with file.open("rb") as stream:
            first = stream.readline()
        line_lost = first.startswith(codecs.BOM_UTF8) and first.removeprefix(codecs.BOM_UTF8).partition(b"#")[0].strip()
        if line_lost or first.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise DigiFitError(
                '"{}" begins with a byte order mark, which Blender misreads. Save it as UTF-8 without one.', file
            )


def _run_importer(path: Path) -> None:
    ending, filepath = path.suffix.lower(), str(path.absolute())
    if ending == ".obj":
        _refuse_misread_obj(path)
        bpy.ops.wm.obj_import(filepath=filepath)
    elif ending == ".fbx":
        enable("io_scene_fbx")
        bpy.ops.import_scene.fbx(filepath=filepath, use_anim=False)
    else:
        enable("io_scene_gltf2")
        bpy.ops.import_scene.gltf(filepath=filepath, disable_bone_shape=True)


def load(path: Path, body: Object) -> Object:
    """The file's meshes as one object, named after the file and moved onto the body's rig."""
    if path.suffix.lower() not in ENDINGS:
        raise DigiFitError('"{}" is not a glTF, FBX or OBJ file.', path)
    before, scene = set(bpy.data.objects), bpy.context.scene
    timing, garment = (scene.render.fps, scene.render.fps_base), None
    try:
        try:
            _run_importer(path)
        except (RuntimeError, OSError) as error:
            raise DigiFitError('"{}" cannot be imported: {}', path, str(error).strip().splitlines()[-1]) from None
        meshes = [obj for obj in bpy.data.objects if obj not in before and obj.type == "MESH" and obj.data.polygons]
        if not meshes:
            raise DigiFitError('"{}" has no mesh with faces in it.', path)
        garment = _joined(meshes)
    finally:
        scene.render.fps, scene.render.fps_base = timing
        bpy.data.batch_remove([obj for obj in bpy.data.objects if obj not in before and obj != garment])
    garment.name, garment[SOURCE] = path.stem, path.name
    rig = modifiers.rig_of(body)
    for modifier in [modifier for modifier in garment.modifiers if modifier.type == "ARMATURE"]:
        if rig and garment.vertex_groups and all(group.name in rig.data.bones for group in garment.vertex_groups):
            modifier.object = rig
        else:
            garment.modifiers.remove(modifier)
            garment.vertex_groups.clear()
    if rig:
        garment.parent, garment.matrix_parent_inverse = rig, Matrix(space.rest_matrix(rig)).inverted()
    return garment


def _joined(meshes: list[Object]) -> Object:
    for obj, matrix in [(obj, space.rest_matrix(obj)) for obj in meshes]:
        obj.animation_data_clear()
        obj.parent, obj.matrix_basis = None, Matrix(matrix)
    bpy.context.view_layer.update()
    if len(meshes) > 1:
        meshes[0].data = meshes[0].data.copy()
        with bpy.context.temp_override(active_object=meshes[0], selected_editable_objects=meshes):
            bpy.ops.object.join()
    return meshes[0]

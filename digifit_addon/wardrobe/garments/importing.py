"""Garments from glTF, FBX, OBJ and VRM files."""

import codecs
import json
import logging
import os
import re
from collections.abc import Callable, Sequence
from itertools import count
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ... import limits
from ...blender import arrays, cutting, shape_keys, space, unkeyed
from ...blender.addons import cause, enable
from ...blender.stage import open_stage
from ...blender.vrm import files as vrm
from ...engine.avatar.sorting import Sorter
from ...errors import DigiFitError
from ...geometry.mesh import extent, transform
from ...preview import modifiers
from ...store import files, origins, state
from ..avatars import pieces, reading
from . import edits
from .follow import put_on_rig

ENDINGS = (".glb", ".gltf", ".fbx", ".obj", ".vrm")
SOURCE = "digifit_source"  # custom property: the name of the file that a garment came from
_UNUSED = "digifit_unused_vertices"
_LICENCE = "digifit_licence"  # the licence data of its VRM file, as JSON
_LONGEST_NAME = 59  # bytes, which leaves room for a number


def files_in(path: Path) -> list[Path]:
    if path.is_file():
        return [path]
    found = sorted(p for p in path.iterdir() if p.suffix.lower() in ENDINGS and not p.name.startswith("."))
    if not found:
        raise DigiFitError('The folder "{}" has no glTF, FBX, OBJ or VRM files.', path)
    return found


def name_after(garment: Object, path: Path) -> None:
    """Blender 4.2 would take the name from an object that has it."""
    stem = files.as_text(path.stem).encode()[:_LONGEST_NAME].decode(errors="ignore")
    taken = {obj.name for obj in bpy.data.objects if obj != garment}
    garment.name = next(name for n in count() if (name := f"{stem}.{n:03}" if n else stem) not in taken)


def warnings(garment: Object) -> list[DigiFitError]:
    if unused := garment.get(_UNUSED):
        return [DigiFitError('"{}" has {} vertices that no face uses. Was it cut short?', garment[SOURCE], unused)]
    return vrm.licence_warnings(garment[SOURCE], json.loads(garment[_LICENCE])) if _LICENCE in garment else []


def note_licence(objects: Sequence[Object], meta: vrm.Json) -> None:
    """Keep it for `warnings`, and tell scripts at once."""
    for obj in objects if meta else ():
        obj[_LICENCE] = json.dumps(meta)
    for warning in warnings(objects[0]):
        logging.getLogger("digifit").warning("%s", warning)


def _refuse_misread_obj(path: Path, text: bytes) -> None:
    """Blender garbles UTF-16, decimal commas and a line that begins with a byte order mark, all without a word."""
    if comma := re.search(rb"^[ \t]*v[tn]?[ \t][^#\n]*?(\S*\d,\d\S*)", text, re.MULTILINE):
        line, number = text.count(b"\n", 0, comma.start()) + 1, comma[1].decode(errors="replace")
        raise DigiFitError('"{}" has a decimal comma in line {} ({}). Save it with decimal points.', path, line, number)
    names = re.findall(rb"^mtllib[ \t]+(.+?)\s*$", text, re.MULTILINE)
    for file in filter(Path.is_file, [path, *(path.parent / os.fsdecode(name) for name in names)]):
        with file.open("rb") as stream:
            first = stream.readline()
        line_lost = first.startswith(codecs.BOM_UTF8) and first.removeprefix(codecs.BOM_UTF8).partition(b"#")[0].strip()
        if line_lost or first.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise DigiFitError(
                '"{}" begins with a byte order mark, which Blender misreads. Save it as UTF-8 without one.', file
            )


def run_importer(path: Path, animated: bool = False) -> int:
    """Returns how many vertices an OBJ file lists, since Blender drops those that no face uses."""
    try:
        return _run_importer(path, animated)
    except (RuntimeError, OSError) as error:
        raise DigiFitError('"{}" cannot be imported: {}', path, cause(error)) from None


def _run_importer(path: Path, animated: bool) -> int:
    ending, filepath = path.suffix.lower(), str(path.absolute())
    if ending == ".obj":
        _refuse_misread_obj(path, text := path.read_bytes())
        bpy.ops.wm.obj_import(filepath=filepath)
        return len(re.findall(rb"^[ \t]*v[ \t]", text, re.MULTILINE))
    if ending == ".fbx":
        enable("io_scene_fbx")
        bpy.ops.import_scene.fbx(filepath=filepath, use_anim=animated)
    elif ending == ".vrm":
        enable("io_scene_gltf2")
        vrm.load(path.absolute())
    else:
        enable("io_scene_gltf2")
        bpy.ops.import_scene.gltf(filepath=filepath, disable_bone_shape=True)
    return 0


def _gltf_scale(meshes: list[Object], body: Object) -> float:
    """glTF is in metres. The importer trusts the scene's unit, which may not be the one that the body is in."""
    size, own = (
        max(extent(transform(space.rest_matrix(o), arrays.positions(o.data))) for o in objects)
        for objects in ([body], meshes)
    )
    unit = bpy.context.scene.unit_settings.scale_length
    scale = unit / space.metres_per_unit(size)
    # Blender's own exporter writes a scene's units as if they were metres.
    return float(unit if own * scale > limits.MAX_SIZE_RATIO * size else scale)


def load(
    path: Path,
    body: Object,
    accept: Callable[[Object], None] = lambda _: None,
    remake: Callable[[Object], Object] = lambda garment: garment,
) -> Object:
    """The file's meshes as one object, named after the file and moved onto the body's rig.

    remake may put another object in its place. accept may refuse it by raising, before the rig gains any bone.
    """
    if path.suffix.lower() not in ENDINGS:
        raise DigiFitError('"{}" is not a glTF, FBX, OBJ or VRM file.', path)
    kinds = bpy.data.objects, bpy.data.meshes, bpy.data.armatures, bpy.data.actions, bpy.data.materials, bpy.data.images
    before, scene = {block for kind in (*kinds, bpy.data.collections) for block in kind}, bpy.context.scene
    timing, moved = (scene.render.fps, scene.render.fps_base), unkeyed.values()
    try:
        listed = run_importer(path)
        garment = _garment(path, body, [obj for obj in bpy.data.objects if obj not in before])
        if (unused := listed - len(np.unique(arrays.corner_vertices(garment.data)))) > 0:
            garment[_UNUSED] = unused
        accept(garment := remake(garment))
        _move_to_rig(garment, modifiers.rig_of(body))
        origins.write(garment, origins.kind_of(garment) or origins.IMPORT, origins.of_file(path), body)
        edits.record(garment)
        before.add(garment)
    finally:
        scene.render.fps, scene.render.fps_base = timing
        bpy.data.batch_remove(
            [
                obj
                for obj in bpy.data.objects
                if obj not in before and not state.is_outfit(obj) and state.HELPER not in obj
            ]
        )
        bpy.data.batch_remove([each for each in bpy.data.collections if each not in before and not each.all_objects])
        for kind in kinds[1:]:
            bpy.data.batch_remove(
                [block for block in kind if block not in before and block.users <= block.use_fake_user]
            )
        unkeyed.restore(moved)
    return garment


def _garment(path: Path, body: Object, objects: list[Object]) -> Object:
    meshes = [obj for obj in objects if obj.type == "MESH" and obj.data.polygons]
    if not meshes:
        raise DigiFitError('"{}" has no mesh with faces in it.', path)
    for block in (*objects, *(obj.data.shape_keys for obj in meshes if obj.data.shape_keys)):
        block.animation_data_clear()
    if path.suffix.lower() in (".glb", ".gltf", ".vrm"):
        scale = Matrix.Scale(_gltf_scale(meshes, body), 4)
        for root in [obj for obj in objects if not obj.parent]:
            root.matrix_basis = scale @ root.matrix_basis
    metas = [vrm.meta_of(obj) for obj in objects if obj.type == "ARMATURE"]
    garment = joined(_clothes(path, meshes) if path.suffix.lower() == ".vrm" else meshes)
    name_after(garment, path)
    for key in [key for key in garment.keys() if key.startswith("digifit_")]:  # noqa: SIM118
        del garment[key]  # exported with the file
    garment[SOURCE] = files.as_text(path.name)
    note_licence([garment], next(filter(None, metas), {}))
    return garment


def _clothes(path: Path, meshes: list[Object]) -> list[Object]:
    """A VRM file is mostly a whole avatar, of which only the clothes are wanted."""
    with open_stage() as stage:
        try:
            dressed = reading.read(stage, meshes, str(path))
        except DigiFitError:  # a garment by itself, which says little of a body
            return meshes
        if not (sorter := Sorter.of(dressed.avatar)).face:
            return meshes
        found = [piece for piece in pieces.guess(stage, dressed, sorter) if piece.kind == "CLOTHES"]
    if not found:
        raise DigiFitError('The avatar in "{}" wears no clothes that can be taken off.', path)
    for obj in (clothed := list(dict.fromkeys(piece.source for piece in found))):
        faces = np.concatenate([piece.faces for piece in found if piece.source == obj])
        cutting.keep_faces(obj, np.isin(np.arange(len(obj.data.polygons)), faces))
        shape_keys.drop_still(obj)
    return clothed


def hang_on(obj: Object, rig: Object, bone: str) -> None:
    """Have one bone move the whole mesh, by weights."""
    obj.vertex_groups.clear()
    arrays.add_group(obj, bone, np.ones(len(obj.data.vertices)))
    obj.modifiers.new("Armature", "ARMATURE").object = rig


def joined(meshes: list[Object]) -> Object:
    for obj, matrix in [(obj, space.rest_matrix(obj)) for obj in meshes]:
        if obj.parent_type == "BONE" and not modifiers.rig_of(obj):
            hang_on(obj, obj.parent, obj.parent_bone)
        obj.parent, obj.parent_type, obj.matrix_basis = None, "OBJECT", Matrix(matrix)
    bpy.context.view_layer.update()
    first = next(filter(modifiers.rig_of, meshes), meshes[0])  # only its modifiers are kept
    if len(meshes) > 1:
        first.data = first.data.copy()
        with bpy.context.temp_override(active_object=first, selected_editable_objects=meshes):
            bpy.ops.object.join()
    return first


def _move_to_rig(garment: Object, rig: Object | None) -> None:
    """Weights on bones that the rig neither has nor gains are dropped, for Follow Body to fill in."""
    if modifiers.rig_of(garment):
        if rig:
            put_on_rig(garment, rig)
        for group in [group for group in garment.vertex_groups if not (rig and group.name in rig.data.bones)]:
            garment.vertex_groups.remove(group)
        for modifier in [m for m in garment.modifiers if m.type == "ARMATURE" and not garment.vertex_groups]:
            garment.modifiers.remove(modifier)
    if rig:
        garment.parent, garment.matrix_parent_inverse = rig, Matrix(space.rest_matrix(rig)).inverted()

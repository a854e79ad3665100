"""Writing objects as GLB or FBX with Blender's own exporters."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import bpy
from bpy.types import ID, Object

from ..blender import shape_keys, space
from ..blender.addons import cause, enable
from ..blender.stage import Stage
from ..core import files
from ..core.errors import DigiFitError
from ..preview import modifiers

FORMATS = ("GLB", "FBX")


def require_mesh(obj: Object, kind: str) -> None:
    if obj.type != "MESH":
        raise DigiFitError('"{}" is hair curves, which {} cannot hold. Convert it to a mesh.', obj.name, kind)


@contextmanager
def _borrowed_names(copies: Sequence[tuple[ID, ID]]) -> Iterator[None]:
    """Copies take their originals' names for a while, since engines match things by name."""
    names = [(original, original.name, copy, copy.name) for original, copy in copies]
    try:
        for original, name, copy, _ in names:
            if not original.library:
                original.name = ".DigiFit Lent"
            copy.name = name
        yield
    finally:
        for original, name, copy, own in names:
            copy.name = own
            if not original.library:
                original.name = name


def _copy_parents(stage: Stage, objects: Sequence[Object]) -> dict[Object, Object]:
    """Exporters pose and reset the rigs they are given, so they get copies."""
    copies: dict[Object, Object] = {}

    def copy_of(original: Object) -> Object:
        if original is None or original in objects:
            return original
        if original not in copies:
            copy = copies[original] = stage.add(original.copy())
            copy.hide_viewport = False
            reparent(copy, copy_of(original.parent))
        return copies[original]

    for obj in objects:
        rig = modifiers.rig_of(obj)
        if rig and obj.parent is None:
            obj.parent, obj.matrix_parent_inverse = rig, rig.matrix_world.inverted()
        reparent(obj, copy_of(obj.parent))
        for modifier in obj.modifiers:
            if modifier.type == "ARMATURE":
                modifier.object = copy_of(modifier.object)
    return copies


def reparent(obj: Object, parent: Object) -> None:
    kept = obj.parent_type, obj.parent_bone, obj.matrix_parent_inverse.copy()
    obj.parent = parent
    obj.parent_type, obj.parent_bone, obj.matrix_parent_inverse = kept


def write(stage: Stage, objects: Sequence[Object], names: Sequence[tuple[ID, ID]], path: Path, kind: str) -> None:
    """Export the objects, which must be all that a live stage holds. names pairs originals with copies."""
    for obj in objects:
        if keys := shape_keys.blocks(obj):  # drivers would tie them to objects that stay behind
            values = [key.value for key in keys]
            obj.data.shape_keys.animation_data_clear()
            for key, value in zip(keys, values, strict=True):
                key.value = value
    parents = _copy_parents(stage, objects)
    stage.view_layer.update()
    with files.replacing(path) as draft, _borrowed_names([*names, *parents.items()]), space.same_selection():
        options: dict[str, Any] = {"filepath": str(draft), "collection": stage.collection.name}
        try:
            if kind == "GLB":
                enable("io_scene_gltf2")
                bpy.ops.export_scene.gltf(
                    **options, export_format="GLB", use_active_scene=True, export_attributes=True, export_extras=True
                )
            else:
                enable("io_scene_fbx")
                bpy.ops.export_scene.fbx(
                    **options,
                    colors_type="LINEAR",
                    use_mesh_modifiers=False,
                    add_leaf_bones=False,
                    bake_anim=False,
                    path_mode="COPY",
                    embed_textures=True,
                )
        except RuntimeError as error:
            raise DigiFitError('"{}" could not be exported: {}', path, cause(error)) from error

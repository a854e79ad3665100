"""What Unreal's FBX importer needs: centimetres, no scale on the skeleton, and groups of levels of detail."""

from collections.abc import Sequence

import bpy
import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ..blender import space
from ..blender.stage import NAME, Stage
from .clips import Clip

UNITS = 100.0  # in a metre. Its importer converts none by default
RIG = "Armature"  # an armature of any other name becomes an extra root bone


def in_centimetres(stage: Stage, meshes: Sequence[Object]) -> None:
    stage.scene.unit_settings.scale_length = 1 / UNITS
    for mesh in meshes:
        mesh.data.transform(Matrix.Scale(UNITS, 4), shape_keys=True)


def scale_into_bones(rig: Object, clips: Sequence[Clip]) -> float:
    """Give the bones and the clips the size that the rig's own scale gave them. Returns that scale."""
    scale = float(abs(np.linalg.det(space.rest_matrix(rig)[:3, :3])) ** (1 / 3))
    rig.data.transform(Matrix.Scale(scale, 4))
    for matrices in (matrices for clip in clips for matrices in clip.poses.get(rig, ())):
        matrices[..., :3, 3] *= scale
    return scale


def lod_group(stage: Stage, levels: Sequence[Object]) -> Object:
    group = stage.add(bpy.data.objects.new(NAME, None))
    group["fbx_type"] = "LodGroup"
    for mesh in levels:
        mesh.parent, mesh.matrix_parent_inverse = group, Matrix()
    return group

"""Hidden objects that work for the preview."""

import bpy
from bpy.types import Mesh, Object

from . import state


def new_helper(name: str, mesh: Mesh) -> Object:
    """An object in no scene: Blender evaluates it for the modifiers that read it."""
    obj = bpy.data.objects.new(name, mesh)
    mesh[state.HELPER] = obj[state.HELPER] = obj.hide_viewport = obj.hide_render = True
    return obj

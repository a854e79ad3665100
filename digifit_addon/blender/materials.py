"""Plain materials, and which are metal."""

import bpy
import numpy as np
from bpy.types import Material, Node, Object

from ..geometry.mesh import Array
from . import arrays, compat


def new_plain(name: str, colour: tuple[float, ...], roughness: float = 0.5) -> Material:
    material = bpy.data.materials.new(name)
    compat.set_uses_nodes(material, True)
    material.diffuse_color, material.roughness = colour, roughness
    match_viewport(next(n for n in material.node_tree.nodes if n.type == "BSDF_PRINCIPLED"), material)
    return material


def match_viewport(shader: Node, material: Material) -> None:
    shader.inputs["Base Color"].default_value = material.diffuse_color
    shader.inputs["Roughness"].default_value = material.roughness
    shader.inputs["Metallic"].default_value = material.metallic


def _is_metal(material: Material | None) -> bool:
    if material is None or not compat.uses_nodes(material):
        return bool(material and material.metallic > 0.5)
    sockets = [node.inputs["Metallic"] for node in material.node_tree.nodes if node.type == "BSDF_PRINCIPLED"]
    return bool(sockets) and all(not socket.is_linked and socket.default_value > 0.5 for socket in sockets)


def metal_vertices(obj: Object) -> Array:
    mesh, slots = obj.data, np.array([*(_is_metal(slot.material) for slot in obj.material_slots)] or [False])
    slot_of = arrays.get(mesh.loop_triangles, "material_index", dtype=np.int32).clip(max=len(slots) - 1)
    return np.isin(np.arange(len(mesh.vertices)), arrays.triangles(mesh)[slots[slot_of]])

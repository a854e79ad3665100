"""Plain materials."""

import bpy
from bpy.types import Material, Node

from . import compat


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

"""The clip group in the artist's materials, and its removal."""

from collections.abc import Iterable

import bpy
from bpy.types import Material, Node, NodeTree, Object

from ..blender import builder, compat
from ..blender.materials import match_viewport, new_plain
from ..store import state
from .nodes import layer

RESTORE = "digifit_restore"  # custom property: the settings that the material had


def is_clip(node: Node) -> bool:
    return bool(node.type == "GROUP" and builder.is_a(node.node_tree, layer.CLIP))


def of(obj: Object) -> list[Material]:
    return [slot.material for slot in obj.material_slots if slot.material]


def blank_for(obj: Object) -> Material | None:
    """A clipping look-alike of Blender's default material, if the object has faces with none."""
    if obj.material_slots and all(slot.material for slot in obj.material_slots):
        return None
    blank = next((m for m in bpy.data.materials if state.HELPER in m and not m.library), None)
    if blank is None:
        blank = new_plain("DigiFit Blank", (0.8, 0.8, 0.8, 1.0))
        blank[state.HELPER] = True
        patch(blank)
    return blank


def all_patched(obj: Object) -> bool:
    return not any(map(needs_patch, of(obj)))


def needs_patch(material: Material) -> bool:
    if not state.is_local(material):
        return False
    return RESTORE not in material or (compat.uses_nodes(material) and bool(_unclipped(material.node_tree)))


def _unclipped(tree: NodeTree) -> list[Node]:
    """The outputs that a shader reaches without passing the clip group last."""
    outputs = [node for node in tree.nodes if node.type == "OUTPUT_MATERIAL"]
    return [node for node in outputs if (links := node.inputs["Surface"].links) and not is_clip(links[0].from_node)]


def _bypass(tree: NodeTree, clip: Node) -> None:
    for source in [link.from_socket for link in clip.inputs[0].links]:
        for target in [link.to_socket for link in clip.outputs[0].links]:
            tree.links.new(source, target)


def patch(material: Material) -> None:
    """Put the clip group before each output. A material that has it is not touched."""
    if not needs_patch(material):
        return
    if RESTORE not in material:
        material[RESTORE] = {"nodes": compat.uses_nodes(material), "shadow": material.use_transparent_shadow}
        material.use_transparent_shadow = True
    if not compat.uses_nodes(material):
        compat.set_uses_nodes(material, True)
        shader, output = map(material.node_tree.nodes.new, ("ShaderNodeBsdfPrincipled", "ShaderNodeOutputMaterial"))
        match_viewport(shader, material)
        material.node_tree.links.new(shader.outputs[0], output.inputs["Surface"])
        shader[state.HELPER] = output[state.HELPER] = output.is_active_output = True
    tree = material.node_tree
    # The artist may have plugged another shader in after ours, or in its place.
    clips = [node for node in tree.nodes if is_clip(node)]
    spare = [n for n in clips if not any(link.to_node.type == "OUTPUT_MATERIAL" for link in n.outputs[0].links)]
    for node in spare:
        _bypass(tree, node)
    for output in _unclipped(tree):
        surface = output.inputs["Surface"]
        node = spare.pop() if spare else tree.nodes.new("ShaderNodeGroup")
        node.node_tree, node.label, node.hide, node.select = layer.clip(), layer.CLIP, True, False
        node.parent, node.location = output.parent, (output.location.x, output.location.y + 50)
        tree.links.new(surface.links[0].from_socket, node.inputs[0])
        tree.links.new(node.outputs[0], surface)
    for node in spare:
        tree.nodes.remove(node)


def unpatch(material: Material) -> None:
    tree = material.node_tree
    for node in [node for node in tree.nodes if is_clip(node)]:
        _bypass(tree, node)
        tree.nodes.remove(node)
    for node in [node for node in tree.nodes if state.HELPER in node]:
        tree.nodes.remove(node)
    was = material[RESTORE].to_dict()
    material.use_transparent_shadow = bool(was["shadow"])
    compat.set_uses_nodes(material, bool(was["nodes"]))
    del material[RESTORE]


def unpatch_unused(layers: Iterable[Object]) -> None:
    """Restore every material that none of these objects uses."""
    used = {material for obj in layers for material in of(obj)}
    for material in bpy.data.materials:
        if RESTORE in material and material not in used and state.HELPER not in material and state.is_local(material):
            unpatch(material)

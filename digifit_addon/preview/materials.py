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
    return RESTORE not in material or (compat.uses_nodes(material) and any(map(_unclipped, _trees(material))))


def _trees(material: Material) -> list[NodeTree]:
    """Its own, then the groups that have a material output inside them, as the VRM add-on's MToon has."""
    groups = {node.node_tree for node in material.node_tree.nodes if node.type == "GROUP" and node.node_tree}
    rendered = (group for group in groups if group.get_output_node("EEVEE") or group.get_output_node("CYCLES"))
    return [material.node_tree, *filter(state.is_local, rendered)]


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
    for tree in _trees(material):
        _patch_tree(tree)


def _patch_tree(tree: NodeTree) -> None:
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


def _unpatch_tree(tree: NodeTree) -> None:
    for node in [node for node in tree.nodes if is_clip(node)]:
        _bypass(tree, node)
        tree.nodes.remove(node)


def unpatch(material: Material) -> None:
    """Its groups are left, as other materials share them."""
    _unpatch_tree(tree := material.node_tree)
    for node in [node for node in tree.nodes if state.HELPER in node]:
        tree.nodes.remove(node)
    was = material[RESTORE].to_dict()
    material.use_transparent_shadow = bool(was["shadow"])
    compat.set_uses_nodes(material, bool(was["nodes"]))
    del material[RESTORE]


def unpatch_unused(layers: Iterable[Object]) -> None:
    """Restore every material that none of these objects uses."""
    used = {material for obj in layers for material in of(obj)}
    patched = [m for m in bpy.data.materials if RESTORE in m and state.HELPER not in m and state.is_local(m)]
    if unused := [material for material in patched if material not in used]:
        kept = {tree for material in patched if material in used for tree in _trees(material)}
        for material in unused:
            for group in set(_trees(material)[1:]) - kept:
                _unpatch_tree(group)
            unpatch(material)

"""Materials taken apart into the channels of one atlas: which can be, and copies of them that emit one channel."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeAlias

import bpy
import numpy as np
from bpy.types import Material, Node, NodeSocket, NodeTree

from ...blender import compat, images, materials
from ...blender.stage import NAME, Stage
from ...engine.budget.charts import MAPPED, PLAIN, SPATIAL
from ...errors import DigiFitError
from ...geometry.mesh import Array
from ...wardrobe.read import shading
from .. import toon

COLOUR, SURFACE, EMISSION, NORMAL = "COLOUR", "SURFACE", "EMISSION", "NORMAL"  # SURFACE is alpha, roughness and metal
_MATTE = {"BSDF_DIFFUSE", "BSDF_TOON", "BSDF_TRANSLUCENT", "BSDF_SHEEN", "SUBSURFACE_SCATTERING"}
_METAL, _GLOWING = {"BSDF_GLOSSY", "BSDF_ANISOTROPIC", "BSDF_METALLIC"}, {"EMISSION", "BACKGROUND"}
_SURFACES = {"BSDF_PRINCIPLED", *_MATTE, *_METAL, *_GLOWING}
_KNOWN = {"MIX_SHADER", "ADD_SHADER", "BSDF_TRANSPARENT", *_SURFACES}
_BY_VIEW = {"FRESNEL", "LAYER_WEIGHT", "CAMERA", "SHADERTORGB", "VECT_TRANSFORM"}
_VIEW_OUTPUTS = {"Camera", "Window", "Reflection", "Incoming"}
_BY_PLACE = {"VERTEX_COLOR", "ATTRIBUTE", "BUMP", "OBJECT_INFO", "AMBIENT_OCCLUSION", "BEVEL", "WIREFRAME", "TANGENT"}
_SPECULAR = "Specular IOR Level"
_THRESHOLDS = {"ROUND", "LESS_THAN", "GREATER_THAN"}
_ROUND_THE_UVS = 1024  # texels, for a pattern that has no image
_WHITE, _BLACK = (1.0, 1.0, 1.0, 1.0), (0.0, 0.0, 0.0, 1.0)

Input: TypeAlias = NodeSocket | float | tuple[float, ...]  # an input stands for what feeds it


@dataclass
class Source:
    """What a material needs of an atlas."""

    plain: Material  # a copy that Cycles can bake
    kind: int
    to_texels: Array  # (2, 2), from UVs
    unlit: bool
    glows: bool
    bumpy: bool
    specular: float
    cut_out: bool  # its alpha is 0 or 1


def _feed(tree: NodeTree, socket: NodeSocket, value: Input) -> None:
    if not isinstance(value, bpy.types.NodeSocket):
        socket.default_value = value
    elif value.is_output or value.links:
        tree.links.new(value if value.is_output else value.links[0].from_socket, socket)
    elif not value.hide_value:
        default = value.default_value
        socket.default_value = default if isinstance(default, float) else default[: len(socket.default_value)]


def _node(tree: NodeTree, kind: str, *inputs: Input, operation: str = "") -> NodeSocket:
    node = tree.nodes.new(f"ShaderNode{kind}")
    if operation:
        node.operation = operation
    for socket, value in zip(node.inputs, inputs, strict=False):
        _feed(tree, socket, value)
    return node.outputs[0]


def _upstream(socket: NodeSocket) -> Iterator[tuple[NodeSocket, shading.Groups]]:
    """Every output that it depends on, through groups."""
    waiting: list[tuple[NodeSocket, shading.Groups]] = [(socket, ())]
    met = set()
    while waiting:
        source, groups = shading.origin(*waiting.pop())
        if source.is_output and (source, groups) not in met:
            met.add((source, groups))
            yield source, groups
            waiting += [(each, groups) for each in source.node.inputs if each.enabled]


def _is_set(socket: NodeSocket, groups: shading.Groups) -> bool:
    source = shading.origin(socket, groups)[0]
    return bool(source.is_output or np.array(source.default_value).ravel()[:3].any())


def _obstacle(source: NodeSocket, groups: shading.Groups) -> DigiFitError | None:
    node = source.node
    glass = node.type == "BSDF_PRINCIPLED" and _is_set(node.inputs["Transmission Weight"], groups)
    if glass or node.type in {"BSDF_GLASS", "BSDF_REFRACTION"}:
        return DigiFitError("it bends light, as glass does")
    if source.type == "SHADER" and node.type not in _KNOWN:
        return DigiFitError('an atlas cannot hold its node "{}"', node.name)
    if node.type in _BY_VIEW or (node.type in {"TEX_COORD", "NEW_GEOMETRY"} and source.name in _VIEW_OUTPUTS):
        return DigiFitError('its node "{}" changes with the view or the light', node.name)
    if image := getattr(node, "image", None):
        if image.source in {"MOVIE", "SEQUENCE"}:
            return DigiFitError("it is animated")
        if image.source != "TILED" and not images.is_present(image):
            return DigiFitError('its image "{}" is missing', image.name)
    return None


def _kind(source: NodeSocket, groups: shading.Groups, uv_map: str) -> int:
    node = source.node
    if node.type in _BY_PLACE or getattr(node, "uv_map", "") not in ("", uv_map):
        return SPATIAL
    if node.type in {"TEX_COORD", "NEW_GEOMETRY", "UVMAP"}:
        return {"UV": MAPPED, "Backfacing": PLAIN}.get(source.name, SPATIAL)
    if node.type == "TEX_IMAGE":
        return MAPPED if node.image else PLAIN
    if node.type == "NORMAL_MAP":
        return MAPPED if node.space == "TANGENT" else SPATIAL
    by_place = node.type.startswith("TEX_") and not shading.origin(node.inputs[0], groups)[0].is_output
    return SPATIAL if by_place else PLAIN


def _has_threshold(formula: shading.Formula) -> bool:
    return isinstance(formula, shading.Call) and (
        formula.function in _THRESHOLDS or any(map(_has_threshold, formula.arguments))
    )


def read(stage: Stage, material: Material | None, uv_map: str) -> Source | DigiFitError:
    """For a mesh that renders with this UV map. An error says why the material must stay apart."""
    if material is None or not compat.uses_nodes(material):
        plain = stage.adopt(materials.new_plain(NAME, (0.8, 0.8, 0.8, 1)))
        if material:
            materials.match_viewport(next(n for n in plain.node_tree.nodes if n.type == "BSDF_PRINCIPLED"), material)
    else:
        plain = stage.adopt(material.copy())
    toon.make_plain(plain)
    tree = plain.node_tree
    if not (output := tree.get_output_node("CYCLES")):
        return DigiFitError("nothing reaches its Material Output")
    if compat.curves_of(tree):
        return DigiFitError("it is animated")
    if output.mute or not output.inputs["Surface"].links:
        return DigiFitError("nothing reaches its Material Output")
    tree.animation_data_clear()
    found = list(_upstream(output.inputs["Surface"]))
    if reason := next(filter(None, (_obstacle(*each) for each in found)), None):
        return reason
    for socket in output.inputs[1:]:  # no model file has volumes or displacement
        for link in socket.links:
            tree.links.remove(link)
    surfaces = [(source.node, groups) for source, groups in found if source.node.type in _SURFACES]
    mappings = [
        np.reshape(shading.placement(source.node.inputs[0], groups)[1], (2, 3))[:, :2] * np.array(image.size)[:, None]
        for source, groups in found
        if (image := getattr(source.node, "image", None))
    ]
    mappings = [mapping for mapping in mappings if abs(np.linalg.det(mapping)) > 1e-6]
    if not mappings or any(source.node.type.startswith("TEX_") and "Fac" in source.node.outputs for source, _ in found):
        mappings.append(_ROUND_THE_UVS * np.eye(2))
    sharpest = max(mappings, key=lambda mapping: abs(np.linalg.det(mapping)))
    return Source(
        plain,
        max((_kind(*each, uv_map) for each in found), default=PLAIN),
        np.diag(np.linalg.norm(sharpest, axis=0)),
        unlit=all(node.type in _GLOWING for node, _ in surfaces),
        glows=not surfaces or any(_glows(*each) for each in surfaces),
        bumpy=any("Normal" in n.inputs and shading.origin(n.inputs["Normal"], g)[0].is_output for n, g in surfaces),
        specular=max((_specular(*each) for each in surfaces), default=0.0),
        cut_out=_has_threshold(shading.opacity(plain)),
    )


def _specular(node: Node, groups: shading.Groups) -> float:
    if node.type != "BSDF_PRINCIPLED":
        return 0.5 * (node.type in _METAL)
    source = shading.origin(node.inputs[_SPECULAR], groups)[0]
    return 0.5 if source.is_output else float(source.default_value)


def _glows(node: Node, groups: shading.Groups) -> bool:
    if node.type != "BSDF_PRINCIPLED":
        return node.type in _GLOWING
    return all(_is_set(node.inputs[name], groups) for name in ("Emission Color", "Emission Strength"))


def showing(stage: Stage, source: Source, channel: str, unlit_as_colour: bool) -> Material:
    """A copy that emits the channel times its alpha. Mix Shaders then blend the channel as they blended the light."""
    material = stage.adopt(source.plain.copy())
    _convert(stage, material.node_tree, channel, unlit_as_colour and source.unlit)
    return material


def _convert(stage: Stage, tree: NodeTree, channel: str, as_matte: bool) -> None:
    for link in [k for k in tree.links if k.to_socket.type == "SHADER" != k.from_socket.type]:
        tree.links.new(_node(tree, "Emission", link.from_socket, 1.0), link.to_socket)  # as Blender takes a bare colour
    for node in [node for node in tree.nodes if not node.mute]:
        if node.type == "GROUP" and node.node_tree and any(socket.type == "SHADER" for socket in node.outputs):
            node.node_tree = stage.adopt(node.node_tree.copy())
            _convert(stage, node.node_tree, channel, as_matte)
        elif node.type in _SURFACES:
            shader = _stand_in(tree, node, channel, as_matte)
            for socket in [link.to_socket for link in node.outputs[0].links]:
                tree.links.new(shader, socket)
        elif node.type == "BSDF_TRANSPARENT":
            tree.nodes.remove(node)


def _stand_in(tree: NodeTree, node: Node, channel: str, as_matte: bool) -> NodeSocket:
    inputs, glowing = node.inputs, node.type in _GLOWING and not as_matte
    added = glowing and any(link.to_node.type == "ADD_SHADER" for link in node.outputs[0].links)
    alpha = inputs.get("Alpha") or float(not added)
    if channel == NORMAL:
        shader = _node(tree, "BsdfDiffuse", _WHITE)
        if "Normal" in inputs:
            _feed(tree, shader.node.inputs["Normal"], inputs["Normal"])
        return shader
    if channel == COLOUR:
        return _node(tree, "Emission", _BLACK if glowing else inputs[0], alpha)
    if channel == SURFACE:
        roughness = 1.0 if node.type in _MATTE | _GLOWING else inputs["Roughness"]
        metal = inputs.get("Metallic") or float(node.type in _METAL)
        return _node(tree, "Emission", _node(tree, "CombineXYZ", 1.0, roughness, metal), alpha)
    if node.type != "BSDF_PRINCIPLED":
        return _node(tree, "Emission", *(inputs[:2] if glowing else (_BLACK, 0.0)))
    strength = _node(tree, "Math", inputs["Emission Strength"], alpha, operation="MULTIPLY")
    return _node(tree, "Emission", inputs["Emission Color"], strength)

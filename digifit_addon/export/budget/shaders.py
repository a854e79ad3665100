"""An atlas's images and materials, wired in the ways that the glTF and FBX exporters recognise."""

from dataclasses import dataclass, field

import numpy as np
from bpy.types import Image, Material, NodeSocket, NodeTree

from ...blender import images, materials
from ...blender.stage import Stage
from ...geometry import png
from ...geometry.mesh import Array
from ..copies import named

OPAQUE, CUT_OUT, BLENDED = "Atlas", "Atlas Cutout", "Atlas Alpha"


@dataclass
class Maps:
    """8-bit pixels (N, N, channels). What is the same everywhere is a number."""

    colour: Array
    roughness: Array | float
    metal: Array | float
    normal: Array | None = None
    emission: Array | None = None
    strength: float = 1.0  # of the emission
    unlit: bool = False
    specular: float = 0.5


@dataclass
class Shaders:
    stage: Stage
    name: str
    maps: Maps
    packed: bool  # roughness and metal in one image, as glTF has them. FBX has an image for each
    images: dict[str, Image] = field(default_factory=dict)

    def _texture(self, tree: NodeTree, label: str, pixels: Array, is_colour: bool = False) -> list[NodeSocket]:
        if label not in self.images:
            image = self.stage.adopt(images.pack(named(self.name, f" {label}"), png.encode(pixels)))
            if is_colour:
                image.colorspace_settings.name = "sRGB"  # type: ignore[assignment]
            self.images[label] = image
        node = tree.nodes.new("ShaderNodeTexImage")
        node.image, node.location = self.images[label], (-700, 400 - 300 * list(self.images).index(label))
        return list(node.outputs)

    def material(self, mode: str, culled: bool) -> Material:
        material = self.stage.adopt(materials.new_plain(named(self.name, f" {mode}"), (0.8, 0.8, 0.8, 1)))
        material.use_backface_culling, tree = culled, material.node_tree
        shader = next(node for node in tree.nodes if node.type == "BSDF_PRINCIPLED")
        colour, alpha = self._texture(tree, "Color", self.maps.colour, is_colour=True)
        if mode == CUT_OUT:
            alpha = _through(tree, "Math", alpha)[0]
            alpha.node.operation = "ROUND"
        if self.maps.unlit:
            surface = _through(tree, "Background", colour)[0] if mode == OPAQUE else _unlit(tree, colour, alpha)
            tree.links.new(surface, shader.outputs[0].links[0].to_socket)
            tree.nodes.remove(shader)
        else:
            wired = self._lit(tree) | {"Base Color": colour} | ({} if mode == OPAQUE else {"Alpha": alpha})
            for name, value in wired.items():
                if isinstance(value, float):
                    shader.inputs[name].default_value = value
                else:
                    tree.links.new(value, shader.inputs[name])
        tree.nodes.active = colour.node  # the one that Solid view shows
        return material

    def _lit(self, tree: NodeTree) -> dict[str, NodeSocket | float]:
        maps = self.maps
        wired: dict[str, NodeSocket | float] = {"Specular IOR Level": maps.specular}
        both = {"Roughness": maps.roughness, "Metallic": maps.metal}
        varied = {name: values for name, values in both.items() if not isinstance(values, float)}
        wired |= {name: values for name, values in both.items() if isinstance(values, float)}
        if varied and self.packed:
            white = np.full_like(next(iter(varied.values())), 255)
            pixels = np.dstack([white, *(varied.get(name, white) for name in both)])
            parts = _through(tree, "SeparateColor", self._texture(tree, "Roughness Metal", pixels)[0])[1:]
            wired |= {name: part for name, part in zip(both, parts, strict=True) if name in varied}
        else:
            wired |= {name: self._texture(tree, name, values)[0] for name, values in varied.items()}
        if maps.normal is not None:
            wired["Normal"] = _through(tree, "NormalMap", self._texture(tree, "Normal", maps.normal)[0], 1)[0]
        if maps.emission is not None:
            wired["Emission Color"] = self._texture(tree, "Emission", maps.emission, is_colour=True)[0]
            wired["Emission Strength"] = maps.strength
        return wired


def _through(tree: NodeTree, kind: str, source: NodeSocket, place: int = 0) -> list[NodeSocket]:
    node = tree.nodes.new(f"ShaderNode{kind}")
    node.location = source.node.location.x + 300, source.node.location.y
    tree.links.new(source, node.inputs[place])
    return list(node.outputs)


def _unlit(tree: NodeTree, colour: NodeSocket, alpha: NodeSocket) -> NodeSocket:
    mixed = _through(tree, "MixShader", _through(tree, "Background", colour)[0], 2)[0]
    tree.links.new(alpha, mixed.node.inputs[0])
    tree.links.new(tree.nodes.new("ShaderNodeBsdfTransparent").outputs[0], mixed.node.inputs[1])
    return mixed

"""MToon materials as plain ones, for the formats that have no toon shading."""

from bpy.types import Material, Node

from ..wardrobe.avatars import looks
from ..wardrobe.read import shading

_NODE = "Mtoon1{}Texture.Image"  # as the VRM add-on names its image nodes


def make_plain(copy: Material) -> None:
    """Blender's exporters would take it for a metal, and lose its tint and its cut-outs."""
    if not (copy.node_tree and _NODE.format("BaseColor") in copy.node_tree.nodes):
        return
    tree, colour, opacity = copy.node_tree, shading.colour(copy), shading.opacity(copy)
    base, normal = (tree.nodes[_NODE.format(name)].image for name in ("BaseColor", "Normal"))
    tint, textures = [*map(looks.tint, colour)], looks.textures(colour)
    group = next(each for each in tree.nodes if "Emissive Factor" in each.inputs)
    glow, strength = group.inputs["Emissive Factor"].default_value[:], group.inputs["Emissive Strength"].default_value
    glowing = tree.nodes[_NODE.format("Emissive")].image
    tree.animation_data_clear()
    tree.nodes.clear()

    def node(kind: str, *inputs: object, **settings: object) -> Node:
        made = tree.nodes.new(f"ShaderNode{kind}")
        for name, value in settings.items():
            setattr(made, name, value)
        for socket, value in zip([each for each in made.inputs if each.enabled], inputs, strict=False):
            if hasattr(value, "is_output"):
                tree.links.new(value, socket)  # type: ignore[arg-type]
            else:
                socket.default_value = value
        return made

    shader = node("BsdfPrincipled", (*tint, 1), 0.0, 0.9)
    node("OutputMaterial", shader.outputs[0])
    shader.inputs["Alpha"].default_value = looks.tint(opacity)
    if textures:
        u, _, left, _, v, bottom = textures[0].mapping
        picture = node("TexImage", image=base)
        if (u, v, left, bottom) != (1, 1, 0, 0):
            placed = node("Mapping", node("TexCoord").outputs["UV"], (left, bottom, 0), (0, 0, 0), (u, v, 1))
            tree.links.new(placed.outputs[0], picture.inputs[0])
        tinted = node("Mix", 1.0, picture.outputs[0], (*tint, 1), data_type="RGBA", blend_type="MULTIPLY").outputs[2]
        tree.links.new(picture.outputs[0] if tint == [1, 1, 1] else tinted, shader.inputs["Base Color"])
        if looks.textures([opacity]):
            alpha = picture.outputs["Alpha"]
            if (cutoff := _cutoff(opacity)) is not None:
                clear = node("Math", alpha, cutoff, operation="LESS_THAN")
                alpha = node("Math", 1.0, clear.outputs[0], operation="SUBTRACT").outputs[0]
            tree.links.new(alpha, shader.inputs["Alpha"])
    if any(glow[:3]):
        shader.inputs["Emission Color"].default_value, shader.inputs["Emission Strength"].default_value = glow, strength
        if glowing:
            light = node(
                "Mix", 1.0, node("TexImage", image=glowing).outputs[0], glow, data_type="RGBA", blend_type="MULTIPLY"
            )
            tree.links.new(light.outputs[2], shader.inputs["Emission Color"])
    if normal:
        bumps = node("NormalMap", 1.0, node("TexImage", image=normal).outputs[0])
        tree.links.new(bumps.outputs[0], shader.inputs["Normal"])


def _cutoff(formula: shading.Formula) -> float | None:
    if not isinstance(formula, shading.Call):
        return None
    if formula.function == "LESS_THAN":
        return looks.tint(formula.arguments[1])
    return next((found for found in map(_cutoff, formula.arguments) if found is not None), None)

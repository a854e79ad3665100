"""A material's opacity and colour as formulas, followed through node groups, mixes and maths."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias, cast

import numpy as np
from bpy.types import Image, Material, Node, NodeSocket
from mathutils import Euler, Matrix

from ...blender import compat
from ...preview import materials

RED, GREEN, BLUE, ALPHA = range(4)
_LUMINANCE = 0.2126, 0.7152, 0.0722
_SEE_THROUGH = {"BSDF_TRANSPARENT", "BSDF_GLASS", "BSDF_REFRACTION"}
_MTOON_UV = ("UV Offset X", "UV Offset Y", "UV Scale X", "UV Scale Y")  # inputs of the VRM add-on's mapping group
# Each only rises or only falls with each argument, so its range follows from the ends of theirs.
FUNCTIONS: dict[str, Callable[..., Any]] = {
    "ADD": np.add,
    "SUBTRACT": np.subtract,
    "MULTIPLY": np.multiply,
    "DIVIDE": lambda a, b: np.where(b == 0, 0, a / np.where(b == 0, 1, b)),
    "POWER": lambda a, b: np.maximum(a, 1e-12) ** b,
    "MINIMUM": np.minimum,
    "MAXIMUM": np.maximum,
    "LESS_THAN": np.less,
    "GREATER_THAN": np.greater,
    "MULTIPLY_ADD": lambda a, b, c: a * b + c,
    "ROUND": lambda a: np.floor(a + 0.5),
    "FLOOR": np.floor,
    "CEIL": np.ceil,
    "CLAMP": lambda a: np.clip(a, 0, 1),
    "MIX": lambda share, a, b: a + np.clip(share, 0, 1) * (b - a),
}


class Texture(NamedTuple):
    image: Image
    channel: int
    uv_map: str | None  # "" for the render UVs; None if its placement is unknown
    mapping: tuple[float, ...]  # two rows that take (u, v, 1) into the image


class Paint(NamedTuple):
    """A colour attribute."""

    name: str  # "" for the one that renders
    channel: int


class Call(NamedTuple):
    function: str  # of FUNCTIONS
    arguments: tuple["Formula", ...]


class Ramp(NamedTuple):
    table: tuple[float, ...]  # at even steps from 0 to 1
    argument: "Formula"


Formula: TypeAlias = float | Texture | Paint | Call | Ramp | None  # None is anything from 0 to 1
Groups: TypeAlias = tuple[Node, ...]  # the group nodes that lead to a socket, outermost first


def opacity(material: Material | None) -> Formula:
    if material is None or not compat.uses_nodes(material):
        return 1.0
    if toon := _toon(material):
        mode, alpha = _value(toon.inputs["Alpha Mode"], ()), _lit(toon, ALPHA)
        cut = _call("SUBTRACT", 1.0, _call("LESS_THAN", alpha, _value(toon.inputs["Alpha Cutoff"], ())))
        return 1.0 if mode == 0 else cut if mode == 1 else alpha
    output = material.node_tree.get_output_node("CYCLES")
    return _shader(output.inputs["Surface"], ()) if output else 1.0


def colour(material: Material) -> list[Formula]:
    """Red, green and blue of its first shader that has a colour, or else as the Solid view shows it."""
    if toon := _toon(material):
        return [_lit(toon, channel) for channel in (RED, GREEN, BLUE)]
    output = material.node_tree.get_output_node("CYCLES") if compat.uses_nodes(material) else None
    reached: list[tuple[NodeSocket, Groups]] = [(output.inputs["Surface"], ())] if output else []
    for socket, outer in reached:
        source, groups = origin(socket, outer)
        if source.is_output and source.node.type not in _SEE_THROUGH:
            if tint := source.node.inputs.get("Base Color") or source.node.inputs.get("Color"):
                return [_value(tint, groups, channel) for channel in (RED, GREEN, BLUE)]
            reached += [(each, groups) for each in source.node.inputs if each.type == "SHADER"]
    return list(material.diffuse_color[:3])


def _toon(material: Material) -> Node | None:
    """The VRM add-on's MToon shader. It has the outputs that render inside it, and its inputs say all."""
    node = material.node_tree.nodes.get("Mtoon1Material.Mtoon1Output") if compat.uses_nodes(material) else None
    return node if node and "Alpha Mode" in node.inputs else None


def _lit(toon: Node, channel: int) -> Formula:
    tint, texture = ("Lit Color Alpha", "Alpha") if channel == ALPHA else ("Lit Color", "Color")
    found = _value(toon.inputs[f"Lit Color Texture {texture}"], (), channel)
    return _call("MULTIPLY", _value(toon.inputs[tint], (), channel), 1.0 if found is None else found)


def leaves(formula: Formula) -> list[Formula]:
    if isinstance(formula, Call):
        return [leaf for argument in formula.arguments for leaf in leaves(argument)]
    return leaves(formula.argument) if isinstance(formula, Ramp) else [formula]


def _call(function: str, *arguments: Formula) -> Formula:
    """With what is constant worked out, so that a switch that is off hides what is behind it."""
    if all(isinstance(argument, float) for argument in arguments):
        return float(FUNCTIONS[function](*arguments))
    if function == "MIX" and (arguments[0] in (0.0, 1.0) or arguments[1] == arguments[2]):
        return arguments[2 if arguments[0] == 1.0 else 1]
    if function == "MULTIPLY" and (1.0 in arguments or 0.0 in arguments):
        return 0.0 if 0.0 in arguments else arguments[arguments[0] == 1.0]
    return Call(function, arguments)


def _twin(sockets: list[NodeSocket], socket: NodeSocket) -> NodeSocket | None:
    return next((other for other in sockets if other.identifier == socket.identifier), None)


def origin(socket: NodeSocket, groups: Groups) -> tuple[NodeSocket, Groups]:
    """The output that feeds an input, past reroutes, groups and muted nodes; or the input that nothing feeds."""
    while socket.links and socket.links[0].is_valid and not socket.links[0].is_muted:
        source, node = socket.links[0].from_socket, socket.links[0].from_node
        if node.mute:
            earlier = next((link.from_socket for link in node.internal_links if link.to_socket == source), None)
        elif node.type == "REROUTE" or materials.is_clip(node):
            earlier = node.inputs[0]
        elif node.type == "GROUP_INPUT" and groups:
            earlier, groups = _twin([*groups[-1].inputs], source), groups[:-1]
        elif node.type == "GROUP" and node.node_tree:
            ends = (end for end in node.node_tree.nodes if end.type == "GROUP_OUTPUT" and end.is_active_output)
            earlier, groups = _twin([s for end in ends for s in end.inputs], source), (*groups, node)
        else:
            return source, groups
        if earlier is None:
            break
        socket = earlier
    return socket, groups


def _shader(socket: NodeSocket, outer: Groups) -> Formula:
    source, groups = origin(socket, outer)
    node = source.node
    if not source.is_output or source.type != "SHADER":
        return 1.0
    if node.type in _SEE_THROUGH:
        return 0.0
    if node.type == "MIX_SHADER":
        found = _call("MIX", _value(node.inputs[0], groups), *(_shader(s, groups) for s in node.inputs[1:]))
    elif node.type == "ADD_SHADER":
        found = _call("MINIMUM", *(_shader(s, groups) for s in node.inputs))
    else:
        found = _by_name(node, groups)
    if len(groups) > len(outer) and None in leaves(found) and _named(groups[len(outer)]):
        return _by_name(groups[len(outer)], outer)  # too intricate inside, as toon shaders are, but it has the input
    return found


def _named(node: Node) -> list[NodeSocket]:
    names = {"Alpha", "Opacity", "Cutout Opacity", "Transmission Weight"}
    return [socket for socket in node.inputs if socket.name in names and socket.type == "VALUE"]


def _by_name(node: Node, groups: Groups) -> Formula:
    found: Formula = 1.0
    for socket in _named(node):
        value = _value(socket, groups)
        found = _call("MULTIPLY", found, _call("SUBTRACT", 1.0, value) if "Transmission" in socket.name else value)
    return found


def _value(socket: NodeSocket, groups: Groups, channel: int | None = None) -> Formula:
    """One channel of what reaches an input, or else its brightness."""
    source, inner = origin(socket, groups)
    if source.type not in {"RGBA", "VECTOR"}:
        return _output(source, inner, RED)
    if channel is not None:
        return _output(source, inner, channel)
    total: Formula = 0.0
    for channel, share in enumerate(_LUMINANCE):
        total = _call("MULTIPLY_ADD", _output(source, inner, channel), share, total)
    return total


def _output(source: NodeSocket, groups: Groups, channel: int) -> Formula:
    node = source.node
    if not source.is_output or node.type in {"VALUE", "RGB"}:
        value = getattr(source, "default_value", 0.0)
        return float(value if isinstance(value, int | float) else value[channel])
    inputs, channel = [s for s in node.inputs if s.enabled], ALPHA if source.name == "Alpha" else channel

    def read(place: int) -> Formula:
        return _value(inputs[place], groups, channel if inputs[place].type == "RGBA" else None)

    match node.type:
        case "TEX_IMAGE" if node.image:
            return Texture(node.image, channel, *placement(node.inputs["Vector"], groups))
        case "VERTEX_COLOR":
            return Paint(node.layer_name, channel)
        case "MATH" if node.operation in FUNCTIONS:
            result = _call(node.operation, *map(read, range(len(inputs))))
            return _call("CLAMP", result) if node.use_clamp else result
        case "CLAMP":
            return _call("MINIMUM", _call("MAXIMUM", read(0), read(1)), read(2))
        case "MAP_RANGE" if node.data_type == "FLOAT" and (node.clamp or node.interpolation_type != "LINEAR"):
            share = _call("DIVIDE", _call("SUBTRACT", read(0), read(1)), _call("SUBTRACT", read(2), read(1)))
            return _call("MIX", share, read(3), read(4))
        case "INVERT":
            return _call("MIX", read(0), read(1), _call("SUBTRACT", 1.0, read(1)))
        case "MIX" | "MIX_RGB":
            blend = node.blend_type if source.type == "RGBA" else "MIX"
            if blend in {"MIX", "ADD", "SUBTRACT", "MULTIPLY"}:
                return _call("MIX", read(0), read(1), read(2) if blend == "MIX" else _call(blend, read(1), read(2)))
        case "SEPARATE_COLOR" | "SEPXYZ" if getattr(node, "mode", "RGB") == "RGB":
            return _value(inputs[0], groups, [*node.outputs].index(source))
        case "RGBTOBW":
            return _value(inputs[0], groups)
        case "VALTORGB":
            return Ramp(tuple(round(node.color_ramp.evaluate(x / 255)[channel], 4) for x in range(256)), read(0))
        case "LIGHT_PATH" | "NEW_GEOMETRY" if source.name.startswith(("Is ", "Backfacing")):
            return float(source.name == "Is Camera Ray")  # as a camera sees the front of the cloth
    return None


def placement(socket: NodeSocket, groups: Groups) -> tuple[str | None, tuple[float, ...]]:
    """The UV map behind an image's Vector input, and what Mapping nodes do to it."""
    if socket.links and all(name in socket.links[0].from_node.inputs for name in _MTOON_UV):
        u, v, wide, tall = (socket.links[0].from_node.inputs[name].default_value for name in _MTOON_UV)
        return "", (wide, 0.0, u, 0.0, tall, 1 - tall - v)  # glTF counts from the top
    matrix, (source, groups) = Matrix(), origin(socket, groups)
    while source.node.type == "MAPPING" and source.node.vector_type == "POINT" and source.is_output:
        ends = [origin(each, groups)[0] for each in source.node.inputs[1:]]
        if any(end.is_output or end.type != "VECTOR" for end in ends):
            break
        place, turn, scale = (cast(tuple[float, ...], end.default_value) for end in ends)
        matrix = matrix @ Matrix.LocRotScale(place, Euler(turn), scale)
        source, groups = origin(source.node.inputs[0], groups)
    known = source == socket or (source.is_output and source.name == "UV")
    mapping = tuple(round(matrix[row][column], 5) for row in range(2) for column in (0, 1, 3))
    return (getattr(source.node, "uv_map", "") if known else None), mapping

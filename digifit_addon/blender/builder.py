"""A small builder, so that a node group reads like the formula it computes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import wraps
from typing import Literal, TypeAlias

import bpy
from bpy.types import (
    ID,
    NodeSocket,
    NodeTree,
    NodeTreeInterfaceItem,
)

KIND = "digifit_group"  # custom property on every generated group: what it is, and its version
VERSION = 3  # raise it in a release that changes any recipe: preview/renewing.py then rebuilds users' groups

_DATA_TYPES = {
    "VALUE": "FLOAT",
    "INT": "INT",
    "BOOLEAN": "BOOLEAN",
    "VECTOR": "FLOAT_VECTOR",
    "RGBA": "FLOAT_COLOR",
    "MATRIX": "FLOAT4X4",
}
_MENU_INPUTS = {
    "mapping": "Interpolation",
    "mode": "Mode",
    "pattern_mode": "Pattern Mode",
}  # options that 5.0 made into inputs

TreeKind = Literal["GeometryNodeTree", "ShaderNodeTree"]
Operand: TypeAlias = "Value | ID | str | float | tuple[float, ...] | None"  # what an input takes


class Value:
    """An output socket. Arithmetic on it adds nodes."""

    def __init__(self, tree: Tree, socket: NodeSocket) -> None:
        self.tree, self.socket = tree, socket

    def __add__(self, other: Operand) -> Value:
        return self.tree.math("ADD", self, other)

    def __sub__(self, other: Operand) -> Value:
        return self.tree.math("SUBTRACT", self, other)

    def __rsub__(self, other: Operand) -> Value:
        return self.tree.math("SUBTRACT", other, self)

    def __mul__(self, other: Operand) -> Value:
        return self.tree.math("MULTIPLY", self, other)

    def __truediv__(self, other: Operand) -> Value:
        return self.tree.math("DIVIDE", self, other)

    def __neg__(self) -> Value:
        return self * -1.0

    def __gt__(self, other: Operand) -> Value:
        return self.tree.math("GREATER_THAN", self, other)

    def __lt__(self, other: Operand) -> Value:
        return self.tree.math("LESS_THAN", self, other)

    def min(self, other: Operand) -> Value:
        return self.tree.math("MINIMUM", self, other)

    def max(self, other: Operand) -> Value:
        return self.tree.math("MAXIMUM", self, other)

    def dot(self, other: Operand) -> Value:
        return self.tree.math("DOT_PRODUCT", self, other)

    def cross(self, other: Operand) -> Value:
        return self.tree.math("CROSS_PRODUCT", self, other)

    def unit(self) -> Value:
        return self.tree.math("NORMALIZE", self)

    def scale_add(self, factor: Operand, addend: Operand) -> Value:
        return self.tree.math("MULTIPLY_ADD", self, factor, addend)

    def ramp(self, low: float, high: float) -> Value:
        """0 up to low, rising evenly to 1 at high."""
        return self.tree.node("ShaderNodeMapRange", self, low, high, clamp=True)[0]

    def xyz(self) -> tuple[Value, Value, Value]:
        node = self.tree.node("ShaderNodeSeparateXYZ", self)
        return node[0], node[1], node[2]


class Node:
    """A node whose outputs are found by name, or by place among those in use."""

    def __init__(self, tree: Tree, node: bpy.types.Node) -> None:
        self.tree, self.node = tree, node

    def __getitem__(self, key: str | int) -> Value:
        return Value(self.tree, _find(self.node.outputs, key))

    def __setitem__(self, key: str | int, value: Operand) -> None:
        socket = _find(self.node.inputs, key)
        if isinstance(value, Value):
            self.tree.group.links.new(value.socket, socket)
        elif value is not None:
            spread = socket.type == "VECTOR" and isinstance(value, int | float)
            socket.default_value = (value,) * 3 if spread else value


def _find(sockets: Iterable[NodeSocket], key: str | int) -> NodeSocket:
    usable = [socket for socket in sockets if socket.enabled]
    return usable[key] if isinstance(key, int) else next(s for s in usable if s.name == key)


class Tree:
    def __init__(self, group: NodeTree) -> None:
        self.group = group
        self._sources: dict[tuple[str, ...], Value] = {}
        self.inputs = self.node("NodeGroupInput")
        self.outputs = self.node("NodeGroupOutput")

    def _socket(self, name: str, kind: str, side: Literal["INPUT", "OUTPUT"]) -> NodeTreeInterfaceItem:
        """Declare a socket, or find it: a rebuilt group keeps what modifiers set on it."""
        for item in self.group.interface.items_tree:
            if item.name == name and item.in_out == side:
                return item
        return self.group.interface.new_socket(name, in_out=side, socket_type=f"NodeSocket{kind}")

    def input(self, name: str, kind: str, **settings: Operand) -> Value:
        item = self._socket(name, kind, "INPUT")
        for key, value in settings.items():
            setattr(item, key, value)
        return self.inputs[name]

    def output(self, name: str, kind: str, value: Value) -> None:
        self._socket(name, kind, "OUTPUT")
        self.outputs[name] = value

    def node(self, kind: str, *inputs: Operand, **settings: Operand) -> Node:
        """Add a node. Lower-case keywords are its options; capitalised ones name inputs."""
        node = Node(self, self.group.nodes.new(kind))
        for key, value in settings.items():
            if key[0].isupper():
                continue
            if not hasattr(node.node, key):
                node[_MENU_INPUTS[key]] = str(value).replace("_", " ").title()
            elif getattr(node.node, key) != value:
                setattr(node.node, key, value)
        for place, value in enumerate(inputs):
            node[place] = value
        for key, value in settings.items():
            if key[0].isupper():
                node[key.replace("_", " ")] = value
        return node

    def call(self, group: NodeTree, *inputs: Operand, **named: Operand) -> Node:
        return self.node("GeometryNodeGroup", *inputs, node_tree=group, **named)

    def math(self, operation: str, *inputs: Operand) -> Value:
        vector = any(isinstance(v, tuple) or (isinstance(v, Value) and v.socket.type == "VECTOR") for v in inputs)
        return self.node("ShaderNodeVectorMath" if vector else "ShaderNodeMath", *inputs, operation=operation)[0]

    def switch(self, kind: str, condition: Value, off: Operand, on: Operand) -> Value:
        return self.node("GeometryNodeSwitch", condition, off, on, input_type=kind)[0]

    def pick(self, kind: str, index: Value, items: Sequence[Operand], **settings: Operand) -> Value:
        node = self.node("GeometryNodeIndexSwitch", index, data_type=kind, **settings)
        while len(node.node.index_switch_items) < len(items):
            node.node.index_switch_items.new()
        for socket, item in zip(list(node.node.inputs)[1:], items, strict=False):
            if isinstance(item, Value):
                self.group.links.new(item.socket, socket)
            elif item is not None:
                socket.default_value = item
        return node[0]

    def _source(self, kind: str, **settings: str) -> Value:
        """One node serves all its users: Blender goes through the whole tree for each that is added."""
        if (key := (kind, *settings.values())) not in self._sources:
            self._sources[key] = self.node(kind, **settings)[0]
        return self._sources[key]

    def index(self) -> Value:
        return self._source("GeometryNodeInputIndex")

    def position(self) -> Value:
        return self._source("GeometryNodeInputPosition")

    def attribute(self, name: str, kind: str = "FLOAT") -> Value:
        return self._source("GeometryNodeInputNamedAttribute", data_type=kind, label=name, Name=name)

    def vector(self, name: str) -> Value:
        return self.attribute(name, "FLOAT_VECTOR")

    def store(self, geometry: Value, name: str, value: Value, where: Value | None = None) -> Value:
        kind = _DATA_TYPES[value.socket.type]
        return self.node("GeometryNodeStoreNamedAttribute", geometry, where, name, value, data_type=kind, label=name)[0]

    def capture(self, geometry: Value, **values: Value) -> tuple[Value, list[Value]]:
        """Work out values on the points together, and keep them through later changes to the geometry."""
        capture = self.node("GeometryNodeCaptureAttribute", geometry)
        for name, value in values.items():
            capture.node.capture_items.new("VECTOR" if value.socket.type == "VECTOR" else "FLOAT", name)
            capture[name] = value
        return capture[0], [capture[name] for name in values]

    def store_together(self, geometry: Value, **values: Value) -> Value:
        """Store values that share work, which is then done once."""
        geometry, captured = self.capture(geometry, **values)
        for name, value in zip(values, captured, strict=True):
            geometry = self.store(geometry, name, value)
        return geometry

    def sample(self, geometry: Value, value: Value, index: Operand) -> Value:
        """A value on the points of another geometry."""
        kind = _DATA_TYPES[value.socket.type]
        return self.node("GeometryNodeSampleIndex", geometry, value, index, data_type=kind, domain="POINT")[0]

    def at(self, value: Value, index: Value, domain: str = "POINT") -> Value:
        """A value on another element of the same geometry."""
        kind = _DATA_TYPES[value.socket.type]
        return self.node("GeometryNodeFieldAtIndex", data_type=kind, domain=domain, Value=value, Index=index)[0]

    def count(self, geometry: Value, component: str = "MESH") -> Value:
        return self.node("GeometryNodeAttributeDomainSize", geometry, component=component)["Point Count"]

    def geometry_of(self, obj: Operand, space: str = "ORIGINAL") -> Value:
        return self.node("GeometryNodeObjectInfo", obj, transform_space=space)["Geometry"]

    def repeat(self, times: Value, geometry: Value, body: Callable[[Value, Value], Value]) -> Value:
        """Pass the geometry through body(geometry, pass number), so many times."""
        return self.repeat_all(times, [geometry], lambda now, number: [body(now[0], number)])[0]

    def repeat_all(
        self, times: Value, geometries: Sequence[Operand], body: Callable[[list[Value], Value], Sequence[Value]]
    ) -> list[Value]:
        """The same for several geometries at once."""
        start, end = self.node("GeometryNodeRepeatInput"), self.node("GeometryNodeRepeatOutput")
        start.node.pair_with_output(end.node)
        names = ["Geometry", *(f"Geometry {number}" for number in range(2, len(geometries) + 1))]
        end.node.repeat_items[0].name = names[0]  # Blender names it in the artist's language
        for name in names[1:]:
            end.node.repeat_items.new("GEOMETRY", name)
        end.node.repeat_items.new("INT", "Pass")  # 4.2 has no Iteration output
        start["Iterations"], end["Pass"] = times, start["Pass"] + 1
        results = body([start[name] for name in names], start["Pass"])
        for name, first, result in zip(names, geometries, results, strict=True):
            start[name], end[name] = first, result
        return [end[name] for name in names]

    def join(self, *geometries: Value) -> Value:
        """Their elements, in this order."""
        node = self.node("GeometryNodeJoinGeometry")
        for geometry in reversed(geometries):  # the last link comes first
            node[0] = geometry
        return node[0]

    def lay_out(self) -> None:
        """Columns from inputs to outputs, each node just left of the first one to use it."""
        feeds = defaultdict(list)
        for link in self.group.links:
            feeds[link.to_node.name].append(link.from_node.name)
        column: dict[str, int] = {}
        reached, depth = [self.outputs.node.name], 0
        while reached:
            column |= dict.fromkeys(reached, depth)
            reached, depth = [*dict.fromkeys(name for later in reached for name in feeds[later])], depth + 1
        filled: dict[int, float] = defaultdict(float)
        locations: list[float] = []
        for node in self.group.nodes:
            place = column.get(node.name, depth)
            locations += -210 * place, -filled[place]
            filled[place] += 110 + 24 * sum(socket.enabled for socket in (*node.inputs, *node.outputs))
        self.group.nodes.foreach_set("location", locations)


def build(group: NodeTree, recipe: Callable[[Tree], None]) -> None:
    """Replace a group's nodes."""
    group.nodes.clear()
    tree = Tree(group)
    recipe(tree)
    tree.lay_out()


def new_group(name: str, kind: TreeKind = "GeometryNodeTree") -> NodeTree:
    group = bpy.data.node_groups.new(name, kind)
    group[KIND] = f"{name} {VERSION}"
    return group


def is_a(group: NodeTree, name: str) -> bool:
    """Whether this is a generated group of that name, whatever it has been renamed to."""
    return group is not None and str(group.get(KIND, "")).rpartition(" ")[0] == name


def is_outdated(group: NodeTree | None) -> bool:
    return group is not None and KIND in group and int(group[KIND].rpartition(" ")[2]) < VERSION


_recipes: dict[str, Callable[[Tree], None]] = {}


def renew(group: NodeTree) -> None:
    """Rebuild a shared group by today's recipe."""
    name = group[KIND].rpartition(" ")[0]
    if name in _recipes:
        build(group, _recipes[name])
        group[KIND] = f"{name} {VERSION}"


def shared(
    name: str, kind: TreeKind = "GeometryNodeTree"
) -> Callable[[Callable[[Tree], None]], Callable[[], NodeTree]]:
    """Turn a recipe into a function that gives the file's one copy of the group."""

    def decorate(recipe: Callable[[Tree], None]) -> Callable[[], NodeTree]:
        _recipes[name] = recipe

        @wraps(recipe)
        def get() -> NodeTree:
            for group in bpy.data.node_groups:
                if group.get(KIND) == f"{name} {VERSION}" and not group.library:
                    return group
            group = new_group(name, kind)
            build(group, recipe)
            return group

        return get

    return decorate


def remove_unused() -> None:
    """Delete generated groups that nothing uses any more."""
    while unused := [g for g in bpy.data.node_groups if KIND in g and not g.users and not g.library]:
        for group in unused:
            bpy.data.node_groups.remove(group)

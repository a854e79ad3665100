"""The fit of a whole outfit: each layer's offsets and clip values, from its projection and the others' maps.

It runs on the character's hidden switches object, which depends on the outfit but not on the
pose. Blender therefore keeps the result from frame to frame.
"""

from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

from bpy.types import Image, NodeTree, Object

from ...blender.builder import Tree, Value, build, new_group, shared
from ...engine import encoding
from . import adaptive
from .adaptive import in_object, texel

OUTFIT_GROUP = "DigiFit Outfit"
SETTINGS = ("shrink", "clip", "classic", "gap", "margin")
BODY = 0  # the body's row; garments follow


class Row(NamedTuple):
    """One layer's data-blocks. Without maps it covers nothing."""

    projection: Object | None
    mask: Image | None = None
    normal: Image | None = None
    drape: Image | None = None


class Numbers(NamedTuple):
    """The rest of a row. These are attributes of the switches mesh, so they change without new nodes."""

    vertices: float = 0.0
    covers: float = 0.0
    rigid: float = 0.0
    pushed: float = 0.0
    firmness: float = 0.0
    gap: float = 0.0
    low: Sequence[float] = (1.0, 1.0, 1.0)  # bounds that hold nothing
    high: Sequence[float] = (0.0, 0.0, 0.0)


@shared("DigiFit Classic Step")
def classic_step(t: Tree) -> None:
    """position -= c4 * m * 0.01, where c4 = inverse(M) (c2 * 2 - 1)."""
    points = t.input("Geometry", "Geometry")
    m = texel(t, t.input("Mask", "Image"))[0].xyz()[0]
    x, y, z = (channel.scale_add(2.0, -1.0) for channel in texel(t, t.input("Normal Map", "Image"))[0].xyz())
    tangent, normal = t.vector("tangent"), t.vector("normal")
    c4 = tangent * x + normal.cross(tangent) * (t.attribute("handedness") * y) + normal * z
    offset, coverage = t.vector("offset") - c4 * (m * encoding.CLASSIC_DEPTH), t.attribute("coverage").max(m)
    t.output("Geometry", "Geometry", t.store_together(points, offset=offset, coverage=coverage))


class Outfit:
    """What is worn, as points in order from the body outwards, read from the switches mesh.

    There, x of vertex i is the layer of row i (0: not worn), and y of the first few are SETTINGS.
    """

    def __init__(self, t: Tree, switches: Value) -> None:
        self.t, self.rows, (x, y, _) = t, t.count(switches), t.position().xyz()
        settings = (t.sample(switches, y, number) for number in range(len(SETTINGS)))
        self.shrink, self.clip, self.classic, self.gap, self.margin = settings
        worn = t.node("GeometryNodeDeleteGeometry", t.store(switches, "row", t.index()), x < 0.25)[0]
        worn = t.node("GeometryNodeSortElements", worn, Sort_Weight=x)[0]
        self.worn = t.store(worn, "covering", t.node("GeometryNodeAccumulateField", t.attribute("covers"))["Leading"])
        self.count = t.count(worn)
        self.last_pushed = t.node("GeometryNodeAttributeStatistic", worn, t.attribute("pushed"), t.index())["Max"]
        firm = t.switch("FLOAT", t.attribute("firmness") > 0.0, self.count, t.index())
        self.first_firm = t.node("GeometryNodeAttributeStatistic", worn, None, firm)["Min"]

    def number(self, name: str, place: Value) -> Value:
        kind = "FLOAT_VECTOR" if name in ("low", "high") else "FLOAT"
        return self.t.sample(self.worn, self.t.attribute(name, kind), place)

    def block(self, name: str, place: Value) -> Value:
        """A row's data-block, from a list that `set_rows` fills."""
        kind = "OBJECT" if name == "projection" else "IMAGE"
        return self.t.pick(kind, self.number("row", place), [], label=name.title())

    def adapt(self, points: Value, place: Value, first: Value, is_hair: Value) -> Value:
        """Pass the points of the layer at this place under the maps of the garments from `first` outwards."""
        t, is_cloth = self.t, self.number("covers", place)

        def step(geometry: Value, number: Value) -> Value:
            other = number + first
            maps = [self.block("mask", other), self.block("drape", other)]
            inputs = *maps, self.number("low", other), self.number("high", other), self.gap + self.number("gap", other)
            firm = self.number("firmness", other), 1.0 - self.number("rigid", other)
            grown = t.call(adaptive.grow_step(), geometry, *inputs, *firm)[0]
            grown = t.switch("GEOMETRY", (other > place) * (other < self.first_firm), grown, geometry)
            lifted = t.call(adaptive.own_lift(), grown, is_hair)[0]
            pressed = t.call(adaptive.press_step(), grown, *inputs, is_cloth)[0]
            return t.pick("GEOMETRY", t.math("SIGN", other - place) + 1.0, [grown, lifted, pressed])

        return t.repeat(self.count - first, points, step)

    def shrink_classic(self, points: Value, place: Value) -> Value:
        def step(geometry: Value, number: Value) -> Value:
            other = number + place + 1.0
            return self.t.call(classic_step(), geometry, self.block("mask", other), self.block("normal", other))[0]

        return self.t.repeat(self.count - place - 1.0, points, step)

    def fit_layer(self, so_far: list[Value], number: Value) -> list[Value]:
        """Add one layer to the table, the results, the moved faces and those under loose cloth. Outermost first."""
        t, (table, results, moved, beneath) = self.t, so_far
        place = self.count - number - 1.0
        covers = self.number("covers", place)
        is_body, movable = place < 0.5, self.shrink * (1.0 - self.number("rigid", place))
        is_hair = 1.0 - covers - is_body
        covered = self.number("covering", self.count - 1.0) > self.number("covering", place)
        first = t.switch("FLOAT", is_hair, self.first_firm, 1.0).min(place + 1.0)
        points = t.geometry_of(self.block("projection", place))

        found = t.call(
            adaptive.result(), self.adapt(points, place, first, is_hair), moved, self.gap, self.margin, is_body, is_hair
        )
        fitted = t.switch("GEOMETRY", self.classic, found["Geometry"], self.shrink_classic(points, place))
        clip = t.switch(
            "FLOAT", self.classic, t.attribute("clip"), t.attribute("coverage") - encoding.CLASSIC_THRESHOLD
        )
        values = {
            "offset": in_object(t, t.switch("VECTOR", self.classic, found["Offset"], t.vector("offset")) * movable),
            "outside": in_object(t, t.switch("VECTOR", self.classic, found["Outside"], 0.0) * movable),
            "clip": t.switch("FLOAT", self.clip * covered, encoding.UNCLIPPED, clip),
            "headroom": t.switch("FLOAT", movable * (1.0 - self.classic), 1.0, found["Headroom"]),
            "hem": found["Hem"],
        }
        own = t.node("GeometryNodePoints", self.number("vertices", place))[0]
        for name, value in values.items():
            own = t.store(own, name, t.sample(fitted, value, t.index()))

        start = t.count(results, "POINTCLOUD") + self.rows
        is_own = t.math("COMPARE", t.index(), self.number("row", place), 0.5)
        marked = t.store(table, "start", start, is_own)
        faces = t.call(adaptive.faces(), found["Geometry"], movable)
        pressing = covers * movable * (1.0 - self.classic)
        after = marked, t.join(results, own), t.switch("GEOMETRY", pressing, moved, t.join(moved, faces["Moved"]))
        active = covered.max((first < place) * (1.0 - self.classic)) * self.shrink.max(self.clip)
        table, results, moved = (t.switch("GEOMETRY", active, *pair) for pair in zip(so_far, after, strict=False))

        seen = t.store(faces["Seen"], "order", place)
        beneath = t.switch("GEOMETRY", covers * (place < self.last_pushed), beneath, t.join(beneath, seen))
        return [t.store(table, "order", place, is_own), results, moved, beneath]


def new_outfit() -> NodeTree:
    """A character's own group. It gives a point for each row, then one for each vertex of each fitted layer.

    A row's point has `start`, where its vertices begin, or 0 if it is left as it is, and `order`.
    For the push, an instance holds the faces that lie under loose garments, with their layer's `order`.
    """

    def recipe(t: Tree) -> None:
        outfit = Outfit(t, t.input("Geometry", "Geometry"))
        table, results, _, beneath = t.repeat_all(
            outfit.count, [t.node("GeometryNodePoints", outfit.rows)[0], None, None, None], outfit.fit_layer
        )
        t.output("Geometry", "Geometry", t.join(table, results, t.node("GeometryNodeGeometryToInstance", beneath)[0]))

    build(group := new_group(OUTFIT_GROUP), recipe)
    return group


def set_rows(group: NodeTree, rows: Sequence[Row]) -> None:
    """Change only the data-blocks that differ. The nodes are the record, as copies and appends remap them."""
    for node in (node for node in group.nodes if node.bl_idname == "GeometryNodeIndexSwitch" and node.label):
        while len(node.index_switch_items) < len(rows):
            node.index_switch_items.new()
        blocks = (getattr(row, node.label.lower()) for row in rows)
        for socket, block in zip_longest(list(node.inputs)[1:-1], blocks):
            if socket.default_value != block:
                socket.default_value = block

"""The fit: from a layer's projected points and the maps worn over it, its shrink and clip.

It runs on the layer's hidden projection object, which depends on the outfit but not on the
pose. Blender therefore keeps the result from frame to frame.
"""

from collections.abc import Sequence
from typing import NamedTuple

from bpy.types import Image, NodeTree

from ...blender.builder import Node, Operand, Tree, Value, build, shared
from ...core import encoding
from ...core.encoding import UNCLIPPED

OUTFIT_GROUP = "DigiFit Outfit"
SETTINGS = ("shrink", "clip", "classic", "gap", "margin")
BODY = -1  # the Place input of the body; garments count from 0


class Row(NamedTuple):
    """One garment. Without maps it covers nothing."""

    mask: Image
    normal: Image
    gap: float
    sag: float
    low: tuple[float, ...]
    high: tuple[float, ...]


def _texel(t: Tree, image: Value) -> Node:
    return t.node("GeometryNodeImageTexture", image, t.vector("uv"), extension="EXTEND")


def _state(t: Tree) -> list[Value]:
    """So far: the layers that cover a point, its clip, the headroom lost, and the room they need."""
    channels = t.node("FunctionNodeSeparateColor", t.attribute("state", "FLOAT_COLOR"))
    return [channels[channel] for channel in range(4)]


def _decode(channel: Value, span: tuple[float, float]) -> Value:
    return channel.scale_add(span[1] - span[0], span[0])


@shared("DigiFit Adaptive Step")
def adaptive_step(t: Tree) -> None:
    """Take one more garment into account, on the points within its bounds."""
    points, mask, gap = t.input("Geometry", "Geometry"), t.input("Mask", "Image"), t.input("Gap", "Float")
    thickness = t.input("Sag", "Float") + encoding.LAYER_SPACING
    outside = (t.input("Low", "Vector") - t.position()).max(t.position() - t.input("High", "Vector")).max(0.0)
    texel = _texel(t, mask)
    coverage, clip, ceiling = texel["Color"].xyz()
    layers, clipped, lowest, spacing = _state(t)
    present = (coverage * 2.0).min(1.0)
    # A ceiling at the top of its range is no ceiling, so gaps fade out towards it.
    fade = ((1.0 - ceiling) * encoding.GAP_FADE).min(1.0)
    room = _decode(ceiling, encoding.CEILING_RANGE) - (spacing + gap) * fade
    state = t.node(
        "FunctionNodeCombineColor",
        layers + present,
        clipped.max(clip),
        lowest.max((encoding.CEILING_RANGE[1] - room) * texel["Alpha"]),  # a missing image has no alpha
        present.scale_add(thickness, spacing),
    )
    t.output("Geometry", "Geometry", t.store(points, "state", state[0], outside.dot(outside) < 1e-12))


@shared("DigiFit Adaptive Result")
def adaptive_result(t: Tree) -> None:
    points, margin = t.input("Geometry", "Geometry"), t.input("Margin", "Float")
    is_body, is_hair = t.input("Is Body", "Bool"), t.input("Is Hair", "Bool")
    layers, clipped, lowest, _ = _state(t)
    top = encoding.CEILING_RANGE[1]
    excess = (t.attribute("height").min(top) + lowest - top).max(0.0) * (1 - encoding.KEPT_EXCESS)
    points = t.store(points, "depth", excess)

    # What each probe still lacks once its face's corners have moved goes to those corners.
    depth = t.attribute("depth")
    corners = [t.at(depth, t.attribute(f"corner{k}", "INT")) for k in range(3)]
    carried = t.vector("weights").dot(t.node("ShaderNodeCombineXYZ", *corners)[0])
    points = t.store(points, "lack", (depth - carried).max(0.0))
    lack = t.at(t.attribute("lack"), t.attribute("probe", "INT"))
    request = t.node("GeometryNodeFieldOnDomain", lack * t.attribute("share"), domain="EDGE")[0]
    largest = t.node("GeometryNodeEdgesOfVertex", Weights=-request)
    extra = t.at(request, largest["Edge Index"], "EDGE") * (largest["Total"] > 0.0)
    total = t.at(depth + extra, t.attribute("twin", "INT"))

    # Skin sinks further where it is out of sight or under a garment that is itself being pushed.
    hidden = _decode(clipped, encoding.CLIP_RANGE)
    buried = (layers - 1.0).max(hidden / encoding.SINK_RAMP).max(0.0).min(1.0)
    total += total.min(buried * is_body * encoding.SKIN_SINK)
    # Skin makes no room for hair, so hair that is in the open must stay above it.
    clearance = (t.attribute("height") - encoding.HAIR_CLEARANCE).max(0.0)
    total = t.switch("FLOAT", is_hair, total, total.min(hidden.max(0.0) + clearance))

    points = t.store(points, "offset", t.vector("body_normal") * -total)
    t.output("Geometry", "Geometry", t.store(points, "clip", hidden - margin))


@shared("DigiFit Classic Step")
def classic_step(t: Tree) -> None:
    """position -= c4 * m * 0.01, where c4 = inverse(M) (c2 * 2 - 1)."""
    points = t.input("Geometry", "Geometry")
    m = _texel(t, t.input("Mask", "Image"))[0].xyz()[0]
    x, y, z = (channel.scale_add(2.0, -1.0) for channel in _texel(t, t.input("Normal Map", "Image"))[0].xyz())
    c4 = t.vector("tangent") * x + t.vector("bitangent") * y + t.vector("body_normal") * z
    offset, coverage = t.vector("offset") - c4 * (m * encoding.CLASSIC_DEPTH), t.attribute("coverage").max(m)
    t.output("Geometry", "Geometry", t.store_together(points, offset=offset, coverage=coverage))


def build_outfit(group: NodeTree, rows: Sequence[Row]) -> None:
    """Fill a character's own group. It reads what is worn from the vertices of the switches mesh.

    There, x of vertex i is the layer of row i (0: not worn), and y of the first few are SETTINGS.
    """

    def recipe(t: Tree) -> None:
        points = t.input("Geometry", "Geometry")
        place = t.input("Place", "Int", default_value=BODY)
        rigid = t.input("Rigid", "Bool")
        switches, (x, y, _) = t.geometry_of(t.input("Switches", "Object")), t.position().xyz()
        shrink, clip, classic, gap, margin = (t.sample(switches, y, number) for number in range(len(SETTINGS)))

        wardrobe = t.node("GeometryNodeMeshLine", len(rows))[0]
        wardrobe = t.store(t.store(wardrobe, "layer", t.sample(switches, x, t.index())), "place", t.index())
        layer = t.attribute("layer")
        covers = t.pick("FLOAT", t.index(), [float(row.mask is not None) for row in rows], label="Covers")
        passed = layer * covers < t.sample(wardrobe, layer, place) + 0.5
        over = t.node("GeometryNodeDeleteGeometry", wardrobe, passed)[0]
        over = t.node("GeometryNodeSortElements", over, Sort_Weight=layer)[0]
        count = t.count(over)

        def column(number: Value, kind: str, items: Sequence[Operand], label: str) -> Value:
            return t.pick(kind, t.sample(over, t.attribute("place", "INT"), number), items, label=label)

        def adapt(geometry: Value, number: Value) -> Value:
            mask = column(number, "IMAGE", [row.mask for row in rows], "Masks")
            extra = column(number, "FLOAT", [row.gap for row in rows], "Gaps")
            sag = column(number, "FLOAT", [row.sag for row in rows], "Sags")
            low = column(number, "VECTOR", [row.low for row in rows], "Bounds")
            high = column(number, "VECTOR", [row.high for row in rows], "Bounds")
            return t.call(adaptive_step(), geometry, mask, gap + extra, sag, low, high)[0]

        def shrink_classic(geometry: Value, number: Value) -> Value:
            mask = column(number, "IMAGE", [row.mask for row in rows], "Masks")
            normal = column(number, "IMAGE", [row.normal for row in rows], "Normal Maps")
            return t.call(classic_step(), geometry, mask, normal)[0]

        is_hair = 1.0 - t.sample(wardrobe, covers, place)
        is_body = place < 0.0
        stepped = t.repeat(count, t.store(points, "state", t.node("FunctionNodeCombineColor", Alpha=0.0)[0]), adapt)
        adaptive = t.call(adaptive_result(), stepped, margin, is_body, is_hair - is_body)[0]
        threshold = t.attribute("coverage") - encoding.CLASSIC_THRESHOLD
        plain = t.store(t.repeat(count, points, shrink_classic), "clip", threshold)
        fitted = t.switch("GEOMETRY", classic, adaptive, plain)
        still = t.store(fitted, "offset", t.vector("offset") * 0.0)
        fitted = t.switch("GEOMETRY", shrink * (1.0 - rigid), still, fitted)
        whole = t.store(fitted, "clip", t.attribute("clip").scale_add(0.0, UNCLIPPED))
        fitted = t.switch("GEOMETRY", clip, whole, fitted)
        t.output("Geometry", "Geometry", t.switch("GEOMETRY", count * shrink.max(clip), None, fitted))

    build(group, recipe)

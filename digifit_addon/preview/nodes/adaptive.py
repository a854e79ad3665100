"""Adaptive, for one layer: engine/fit.py as nodes."""

from typing import NamedTuple

from ...blender.builder import Node, Tree, Value, shared
from ...engine import encoding as k

_HIGHEST = k.CEILING_RANGE[1]
_SLOTS = (1, 2, 3, 4, 6, 7, 8, 9, 11)  # of a matrix: off its diagonal, so that they start at 0


class State(NamedTuple):
    """What the garments so far say at a point. It is one attribute, so that each map is sampled once."""

    floor: Value  # the top of the firm ones
    under: Value  # the top of those under this layer
    surface: Value  # and of those over it
    lift: Value
    lost: Value  # of the room, from the highest ceiling down
    hidden: Value  # from the bottom of its range, as is hem
    hem: Value
    covered: Value
    spacing: Value

    @classmethod
    def read(cls, t: Tree) -> "State":
        matrix = t.node("FunctionNodeSeparateMatrix", t.attribute("state", "FLOAT4X4"))
        return cls(*(matrix[slot] for slot in _SLOTS))

    def packed(self, t: Tree) -> Value:
        matrix = t.node("FunctionNodeCombineMatrix")
        for slot, value in zip(_SLOTS, self, strict=True):
            matrix[slot] = value
        return matrix[0]


def texel(t: Tree, image: Value) -> Node:
    return t.node("GeometryNodeImageTexture", image, t.vector("uv"), extension="EXTEND")


def in_object(t: Tree, vector: Value) -> Value:
    """From character space to that of a projection point's own object."""
    x, y, z = vector.xyz()
    return t.vector("to_object0").scale_add(x, t.vector("to_object1").scale_add(y, t.vector("to_object2") * z))


def _decode(channel: Value, span: tuple[float, float]) -> Value:
    return channel.scale_add(span[1] - span[0], span[0])


def _lift(floor: Value, height: Value) -> Value:
    return (floor - height).min(floor * k.LIFT_RAMP).max(0.0).min(k.MOST_LIFT)


def _laid_over(surface: Value, height: Value) -> Value:
    return _lift(surface, height.max(0.0).scale_add(-k.KEPT_RELIEF, height))


@shared("DigiFit Adaptive Step")
def step(t: Tree) -> None:
    """Take one more garment into account, on the points within its bounds. Innermost first."""
    points, mask = t.input("Geometry", "Geometry"), texel(t, t.input("Mask", "Image"))
    top, base, hem = texel(t, t.input("Drape Map", "Image"))["Color"].xyz()
    gap, sag, firmness, grows = (t.input(name, "Float") for name in ("Gap", "Sag", "Firmness", "Grows"))
    beyond = (t.input("Low", "Vector") - t.position()).max(t.position() - t.input("High", "Vector")).max(0.0)
    apart = t.input("Layers Apart", "Float", description="Negative if it is under the layer being fitted")
    is_cloth, was = t.input("Is Cloth", "Float"), State.read(t)

    coverage, clip, level = mask["Color"].xyz()
    ceiling, present = _decode(level, k.CEILING_RANGE), coverage.ramp(0, 0.5)
    drop, thickness = (_decode(base, k.BASE_RANGE) - ceiling).min(0.0), present * (sag + k.LAYER_SPACING)
    raised = was.floor.ramp(0, k.TOP_FADE)
    lift = _lift(raised.scale_add(gap + k.CLEARANCE, was.floor), drop.scale_add(1 - k.LIFT_FROM, ceiling)) * grows
    top = top.scale_add(k.TOP_RANGE[1], lift)
    hem = hem * (k.HEM_RANGE[1] - k.HEM_RANGE[0])
    surface = (top + k.HAIR_CLEARANCE) * hem.ramp(*(reach - k.HEM_RANGE[0] for reach in k.SURFACE_REACH))

    over = (apart > 0.5) * mask["Alpha"]  # a missing image has no alpha
    loose = t.attribute("height").ramp(*k.LOOSE_RANGE).max(k.LEAST_LOOSE) * is_cloth
    ceiling = drop.scale_add(loose.max(level.scale_add(-k.DEEP_FADE, 1.0)), ceiling + lift)
    lost = (was.spacing + gap).scale_add(level.ramp(1, 1 - 1 / k.GAP_FADE), _HIGHEST - ceiling)
    hidden = clip.scale_add(k.CLIP_RANGE[1] - k.CLIP_RANGE[0], lift * -k.LIFT_OPENING)
    state = State(
        floor=raised.scale_add(thickness, was.floor).max(top * firmness),
        under=was.under.max(surface * (apart < -0.5)),
        surface=was.surface.max(surface * over),
        lift=lift.scale_add(t.math("COMPARE", apart, 0.0, 0.5), was.lift),
        lost=was.lost.max(lost * over),
        hidden=was.hidden.max(hidden * over),
        hem=was.hem.max(hem * over),
        covered=present.scale_add(over, was.covered),
        spacing=thickness.scale_add(over, was.spacing),
    )
    t.output("Geometry", "Geometry", t.store(points, "state", state.packed(t), beyond.dot(beyond) < 1e-12))


def _between(t: Tree, value: Value) -> Value:
    """A vertex's own value, and at a probe the blend of its corners'."""
    weights = t.vector("weights")
    total = value * (1.0 - weights.dot((1.0, 1.0, 1.0)))
    for number, weight in enumerate(weights.xyz()):
        total = t.at(value, t.attribute(f"corner{number}", "INT")).scale_add(weight, total)
    return total


def _under_moved(t: Tree, points: Value, moved: Value, gap: Value, asking: Value) -> Value:
    lift, wanted, way = t.attribute("lift"), t.attribute("wanted"), t.vector("way")
    points = t.store(points, "now", way.scale_add(lift - wanted, t.vector("rest")))
    way = _between(t, way)
    depth, size = _between(t, wanted), t.node("ShaderNodeVectorMath", way, operation="LENGTH")[0]
    below = (t.attribute("height") + lift - depth + t.attribute("beneath").min(k.RAY_START)).max(0.0)
    origin = _between(t, t.vector("now")) - way * below
    reach = below + gap
    hit = t.node("GeometryNodeRaycast", moved, Source_Position=origin, Ray_Direction=way, Ray_Length=reach * size)
    needed = (depth + reach - hit["Hit Distance"] / size) * hit["Is Hit"]
    return t.store(points, "wanted", wanted.max(needed), asking * (size > 0.01))


def _with_probes(t: Tree, points: Value) -> tuple[Value, Value]:
    """What each probe still lacks once its face's corners have moved goes to those corners."""
    wanted = t.attribute("wanted")
    points = t.store(points, "lack", (wanted - _between(t, wanted)).max(0.0))
    ends = t.node("GeometryNodeInputMeshEdgeVertices")
    lack = t.at(t.attribute("lack"), ends[0].max(ends[1]))  # probes come after vertices
    points = t.node(
        "GeometryNodeStoreNamedAttribute", points, None, "request", lack * t.attribute("share"), domain="EDGE"
    )[0]
    request = t.attribute("request")
    largest = t.node("GeometryNodeEdgesOfVertex", Weights=-request)["Edge Index"]
    is_vertex = t.vector("weights").dot((1.0, 1.0, 1.0)) < 0.5
    points = t.store(points, "extra", t.at(request, largest, "EDGE"), (request > 0.0) * is_vertex)
    return points, t.at(wanted + t.attribute("extra"), t.attribute("twin", "INT"))


@shared("DigiFit Adaptive Result")
def result(t: Tree) -> None:
    """From the state to offsets and clip values. Also gives this layer's faces that have moved."""
    points, moved = t.input("Geometry", "Geometry"), t.input("Moved", "Geometry")
    gap, margin = t.input("Gap", "Float"), t.input("Margin", "Float")
    is_body, is_hair = t.input("Is Body", "Bool"), t.input("Is Hair", "Bool")
    state, height, lift = State.read(t), t.attribute("height"), t.attribute("lift")
    points = t.store(points, "lift", t.switch("FLOAT", is_hair, state.lift, _laid_over(state.under, height)))
    excess = (height + lift).min(_HIGHEST) + state.lost - _HIGHEST
    points = t.store(points, "wanted", excess.max(0.0) * (1 - k.KEPT_EXCESS))

    hidden, hem, web = state.hidden + k.CLIP_RANGE[0], state.hem + k.HEM_RANGE[0], t.attribute("web", "INT")
    points = t.store(t.store(points, "hem", hem), "clip", hidden - margin)
    torn = (web > 0.0) * (t.at(t.attribute("wanted"), web) > k.TEAR)
    points = t.store(points, "clip", t.attribute("clip").max(hem.min(t.at(t.attribute("hem"), web))), torn)

    in_sight = hidden < k.IN_SIGHT
    tucked = _under_moved(t, points, moved, gap, in_sight * (hem > k.NEAR_HEM))
    points, depth = _with_probes(t, t.switch("GEOMETRY", t.count(moved), points, tucked))
    buried = (state.covered - 1.0).max(hidden / k.SINK_RAMP).ramp(0, 1)
    depth += depth.min(buried * (is_body * k.SKIN_SINK))
    clearance = (height + lift - k.HAIR_CLEARANCE).max(0.0)
    inside = (hem.max(hidden).max(state.lost - (_HIGHEST + k.DIVE_ROOM)) + k.DIVE_REACH).max(0.0)
    most = t.switch("FLOAT", is_hair, inside.scale_add(k.DIVE_SLOPE, height + lift), hidden.max(0.0) + clearance)
    depth = t.switch("FLOAT", (hem > k.NEAR_HEM).max(is_hair) > is_body, depth, depth.min(most.max(0.0)))
    points, depth = t.store(points, "depth", depth), t.attribute("depth")
    unmet = (depth - (height + lift + t.attribute("beneath")).max(0.0)).max(0.0)
    points = t.store(points, "rise", lift - depth + unmet)

    rise, way = t.attribute("rise"), t.vector("way")
    t.output("Geometry", "Geometry", points)
    t.output("Offset", "Vector", t.vector("retreat").scale_add(unmet.ramp(*k.RETREAT_RANGE), way * rise))
    t.output("Outside", "Vector", way * _laid_over(state.surface, height).max(lift))
    t.output("Headroom", "Float", -excess)

    def anywhere(condition: Value) -> Value:
        return t.node("GeometryNodeFieldOnDomain", condition, domain="POINT")[0] > 0.0

    faces = anywhere(t.math("ABSOLUTE", rise) > k.STILL) * anywhere(in_sight)
    faces = t.node("GeometryNodeSeparateGeometry", points, faces, domain="FACE")[0]
    t.output(
        "Moved",
        "Geometry",
        t.node("GeometryNodeSetPosition", faces, Position=t.vector("way").scale_add(rise, t.vector("rest")))[0],
    )

"""Adaptive, for one layer: engine/fit.py as nodes."""

from typing import NamedTuple

from ...blender.builder import Node, Tree, Value, shared
from ...engine import encoding as k

_HIGHEST = k.CEILING_RANGE[1]


class _Maps(NamedTuple):
    """One garment's, at each point. Distances count from the low ends of their ranges, where they say nothing."""

    present: Value  # twice the coverage
    sight: Value
    ceiling: Value
    top: Value
    drop: Value  # from the ceiling to the base
    hem: Value
    found: Value  # 0 if the mask is missing
    within: Value  # the points that the maps can say anything about

    @classmethod
    def of(cls, t: Tree) -> "_Maps":
        mask, drape = texel(t, t.input("Mask", "Image")), texel(t, t.input("Drape Map", "Image"))
        present, sight, ceiling = _decoded(t, mask[0], (0.0, 2.0), (0.0, _span(k.CLIP_RANGE)), k.CEILING_RANGE)
        top, base, hem = _decoded(t, drape[0], k.TOP_RANGE, k.BASE_RANGE, (0.0, _span(k.HEM_RANGE)))
        nearest = t.position().max(t.input("Low", "Vector")).min(t.input("High", "Vector"))
        within = t.math("DISTANCE", nearest, t.position()) < 1e-6
        return cls(present, sight, ceiling, top, (base - ceiling).min(0.0), hem, mask["Alpha"], within)

    def surface(self, lift: Value) -> Value:
        return (self.top + lift + k.HAIR_CLEARANCE) * self.hem.ramp(*(end - k.HEM_RANGE[0] for end in k.SURFACE_REACH))


def _span(ends: tuple[float, float]) -> float:
    return ends[1] - ends[0]


def _decoded(t: Tree, colour: Value, *ranges: tuple[float, float]) -> tuple[Value, Value, Value]:
    return t.math("MULTIPLY_ADD", colour, tuple(map(_span, ranges)), tuple(low for low, _ in ranges)).xyz()


def _pressed(t: Tree) -> list[Value]:
    """What the garments over a point say: the room lost, how far it is hidden, its hem distance, and their surface."""
    channels = t.node("FunctionNodeSeparateColor", t.attribute("pressed", "FLOAT_COLOR"))
    return [channels[number] for number in range(4)]


def texel(t: Tree, image: Value) -> Node:
    return t.node("GeometryNodeImageTexture", image, t.vector("uv"), extension="EXTEND")


def in_object(t: Tree, vector: Value) -> Value:
    """From character space to that of a projection point's own object."""
    x, y, z = vector.xyz()
    return t.vector("to_object0").scale_add(x, t.vector("to_object1").scale_add(y, t.vector("to_object2") * z))


def _lift(floor: Value, height: Value) -> Value:
    return (floor - height).min(floor * k.LIFT_RAMP).max(0.0).min(k.MOST_LIFT)


def _laid_over(surface: Value, height: Value) -> Value:
    return _lift(surface, height.max(0.0).scale_add(-k.KEPT_RELIEF, height))


@shared("DigiFit Grow Step")
def grow_step(t: Tree) -> None:
    """Lift one more garment over the firm ones under it. Stores their top, its lift, and the top of all so far."""
    points, maps = t.input("Geometry", "Geometry"), _Maps.of(t)
    gap, firmness, grows = (t.input(name, "Float") for name in ("Gap", "Firmness", "Grows"))
    floor, _, under = t.vector("grown").xyz()
    lift = _lift(floor, maps.ceiling + maps.drop - gap) * grows
    floor = maps.present.min(1.0).scale_add(floor.min(gap), floor).max((maps.top + lift) * firmness)
    grown = t.node("ShaderNodeCombineXYZ", floor, lift, under.max(maps.surface(lift)))[0]
    t.output("Geometry", "Geometry", t.store(points, "grown", grown, maps.within))


@shared("DigiFit Lift")
def own_lift(t: Tree) -> None:
    """After the steps up to this layer's own."""
    points, (_, lift, under) = t.input("Geometry", "Geometry"), t.vector("grown").xyz()
    lift = t.switch("FLOAT", t.input("Is Hair", "Bool"), lift, _laid_over(under, t.attribute("height")))
    t.output("Geometry", "Geometry", t.store(points, "lift", lift))


@shared("DigiFit Press Step")
def press_step(t: Tree) -> None:
    """Take one more garment over this layer into account. It is one attribute, so each map is sampled once."""
    points, maps, height = t.input("Geometry", "Geometry"), _Maps.of(t), t.attribute("height")
    gap, is_cloth, lift = t.input("Gap", "Float"), t.input("Is Cloth", "Bool"), t.vector("grown").dot((0.0, 1.0, 0.0))
    beyond = (1.0 - (maps.hem.max(maps.sight) / -k.HEM_RANGE[0]).max(maps.present)).max(0.0)
    deep = maps.ceiling.ramp(k.CEILING_RANGE[0] + _span(k.CEILING_RANGE) / k.DEEP_FADE, k.CEILING_RANGE[0])
    eased = (beyond * beyond).scale_add(
        (height + t.attribute("lift")).max(0.0), maps.drop * deep.max(height.ramp(*k.LOOSE_RANGE))
    )
    limit = t.switch("FLOAT", is_cloth, maps.drop * deep, eased) + maps.ceiling + lift
    fade = maps.ceiling.ramp(_HIGHEST, _HIGHEST - _span(k.CEILING_RANGE) / k.GAP_FADE)
    lost = fade.scale_add(gap, _HIGHEST - limit) * maps.found
    now = lost, lift.scale_add(-k.LIFT_OPENING, maps.sight), maps.hem, maps.surface(lift)
    most = t.node("FunctionNodeCombineColor", *(a.max(b) for a, b in zip(now, _pressed(t), strict=True)))[0]
    t.output("Geometry", "Geometry", t.store(points, "pressed", most, maps.within))


def _between(t: Tree, value: Value) -> Value:
    """A vertex's own value, and at a probe the blend of its corners'."""
    weights = t.vector("weights")
    total = value * (1.0 - weights.dot((1.0, 1.0, 1.0)))
    for number, weight in enumerate(weights.xyz()):
        total = t.at(value, t.attribute(f"corner{number}", "INT")).scale_add(weight, total)
    return total


@shared("DigiFit Tuck")
def _tuck(t: Tree) -> None:
    """Go under the faces that have moved, as well."""
    points, moved, gap = t.input("Geometry", "Geometry"), t.input("Moved", "Geometry"), t.input("Gap", "Float")
    lift, wanted, (_, hidden, hem, _) = t.attribute("lift"), t.attribute("wanted"), _pressed(t)
    points = t.store(points, "now", t.vector("way").scale_add(lift - wanted, t.vector("rest")))
    depth, way = _between(t, wanted), _between(t, t.vector("way"))
    size = t.math("LENGTH", way)
    below = (t.attribute("height") + lift - depth + t.attribute("beneath").min(k.RAY_START)).max(0.0)
    origin, reach = _between(t, t.vector("now")) - way * below, below + gap
    hit = t.node("GeometryNodeRaycast", moved, Source_Position=origin, Ray_Direction=way, Ray_Length=reach * size)
    needed = (depth + reach - hit["Hit Distance"] / size.max(0.01)) * hit["Is Hit"] * (size > 0.01)
    asking = (hidden < k.IN_SIGHT - k.CLIP_RANGE[0]) * (hem > k.NEAR_HEM - k.HEM_RANGE[0])
    t.output("Geometry", "Geometry", t.store(points, "wanted", wanted.max(needed), asking))


@shared("DigiFit Probes")
def _probes(t: Tree) -> None:
    """What each probe still lacks once its face's corners have moved goes to those corners."""
    points, wanted = t.input("Geometry", "Geometry"), t.attribute("wanted")
    points = t.store(points, "lack", wanted - _between(t, wanted), wanted > 0.0)
    ends = t.node("GeometryNodeInputMeshEdgeVertices")
    lack = t.at(t.attribute("lack"), ends[0].max(ends[1])).max(0.0)  # probes come after vertices
    points = t.node(
        "GeometryNodeStoreNamedAttribute", points, None, "request", lack * t.attribute("share"), domain="EDGE"
    )[0]
    request = t.attribute("request")
    largest = t.node("GeometryNodeEdgesOfVertex", Weights=-request)["Edge Index"]
    is_vertex = t.vector("weights").dot((1.0, 1.0, 1.0)) < 0.5
    asked = wanted + t.at(request, largest, "EDGE")
    t.output("Geometry", "Geometry", t.store(points, "wanted", asked, (request > 0.0) * is_vertex))


@shared("DigiFit Faces")
def faces(t: Tree) -> None:
    """A fitted layer's faces that may be in sight, in character space, and those of them that have moved."""
    points, rise = t.input("Geometry", "Geometry"), t.attribute("rise") * t.input("Movable", "Float")
    place = t.vector("way").scale_add(rise, t.vector("rest"))
    shown, stirred = _pressed(t)[1] < k.IN_SIGHT - k.CLIP_RANGE[0], t.math("ABSOLUTE", rise) > k.STILL
    points, (place, shown, stirred) = t.capture(points, place=place, shown=shown, stirred=stirred)
    bare = t.node("GeometryNodeRemoveAttribute", points, pattern_mode="WILDCARD", Name="*")[0]  # slow to copy
    seen = t.node("GeometryNodeSeparateGeometry", bare, shown > 0.0, domain="FACE")[0]
    seen = t.node("GeometryNodeSetPosition", seen, Position=place)[0]
    t.output("Seen", "Geometry", seen)
    t.output("Moved", "Geometry", t.node("GeometryNodeSeparateGeometry", seen, stirred > 0.0, domain="FACE")[0])


@shared("DigiFit Adaptive Result")
def result(t: Tree) -> None:
    """From what the steps stored to offsets and clip values."""
    points, moved = t.input("Geometry", "Geometry"), t.input("Moved", "Geometry")
    gap, margin = t.input("Gap", "Float"), t.input("Margin", "Float")
    is_body, is_hair = t.input("Is Body", "Bool"), t.input("Is Hair", "Bool")
    (lost, hidden, hem, surface), lift, web = _pressed(t), t.attribute("lift"), t.attribute("web", "INT")
    hidden, hem, height = hidden + k.CLIP_RANGE[0], hem + k.HEM_RANGE[0], t.attribute("height") + lift
    headroom = _HIGHEST - lost - height.min(_HIGHEST)
    points = t.store(points, "wanted", headroom.min(0.0) * (k.KEPT_EXCESS - 1))
    points = t.store(points, "clip", hidden - margin)
    torn = (web > 0.0) * (t.at(t.attribute("wanted"), web) > k.TEAR)
    cut = t.store(points, "clip", t.attribute("clip").max((hem + t.at(hem, web)) / 2), torn)
    points = t.switch("GEOMETRY", is_body, cut, points)

    points = t.call(_probes(), t.switch("GEOMETRY", t.count(moved), points, t.call(_tuck(), points, moved, gap)[0]))[0]
    depth = t.at(t.attribute("wanted"), t.attribute("twin", "INT"))
    inside = (hem.max(hidden).max(lost - (_HIGHEST + k.DIVE_ROOM)) + k.DIVE_REACH).max(0.0)
    cloth = t.switch("FLOAT", hem > k.NEAR_HEM, depth, depth.min(inside.scale_add(k.DIVE_SLOPE, height).max(0.0)))
    hair = depth.min(hidden.max(0.0) + (height - k.HAIR_CLEARANCE).max(0.0))
    depth = t.switch("FLOAT", is_body, t.switch("FLOAT", is_hair, cloth, hair), depth + depth.min(k.SKIN_SINK))
    unmet = (depth - (height + t.attribute("beneath")).max(0.0)).max(0.0)
    points = t.store_together(points, rise=lift - depth + unmet, unmet=unmet)

    rise, way = t.attribute("rise"), t.vector("way")
    t.output("Geometry", "Geometry", points)
    t.output("Offset", "Vector", t.vector("retreat").scale_add(t.attribute("unmet").ramp(*k.RETREAT_RANGE), way * rise))
    t.output("Outside", "Vector", way * _laid_over(surface, t.attribute("height")).max(lift))
    t.output("Headroom", "Float", headroom)
    t.output("Hem", "Float", hem)

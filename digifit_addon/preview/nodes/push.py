"""The push: loose cloth gives way to the posed body. It must give what engine/push.py gives.

Three objects share the work. On the first, which depends on the outfit alone, `settle` measures the proxy
at rest. On the second, `gather` poses it. On the garment, `push` solves it and moves the cloth.
"""

import math
from typing import NamedTuple

from ...blender.builder import Operand, Tree, Value, shared
from ...engine.push import CLEARANCE, FOLD, HAND_REACH, OVERSHOOT, PASSES, ROUNDS, SETTLED, SPREAD, STRIDE, YIELD
from ...engine.squeeze import BALL, DENT
from ...store.proxies import CLOTH, FALL_UNIT, HAND, LIMB, VERTEX
from .layer import KEEP_GROUP, PUSH

SETTLE, FETCH, GATHER = "DigiFit Settle", "DigiFit Fetch", "DigiFit Gather"

ROOM, PAST_HEM = (0.0, 0.03), (0.0, -0.02)  # cloth comes free with this much room under an outer garment, or past it


class _Parts(NamedTuple):
    cloth: Value
    limbs: Value
    hands: Value


def _blur(t: Tree, value: Value, passes: int, weight: float = 1.0) -> Value:
    kind = {"VALUE": "FLOAT", "VECTOR": "FLOAT_VECTOR", "RGBA": "FLOAT_COLOR"}[value.socket.type]
    return t.node("GeometryNodeBlurAttribute", value, passes, weight, data_type=kind)[0]


def _pack(t: Tree, vector: Value, number: Value) -> Value:
    """Four values as a colour, so that one look-up or one blur serves them all."""
    return t.node("FunctionNodeCombineColor", *vector.xyz(), number)[0]


def _unpack(t: Tree, colour: Value) -> tuple[Value, Value]:
    channels = t.node("FunctionNodeSeparateColor", colour)
    return t.node("ShaderNodeCombineXYZ", channels[0], channels[1], channels[2])[0], channels[3]


def _place(t: Tree, geometry: Value, **inputs: Operand) -> Value:
    return t.node("GeometryNodeSetPosition", geometry, **inputs)[0]


def _between(t: Tree, value: Value) -> Value:
    """A node's own value, and at a probe the blend of those at the ends of its edge."""
    first, second = (t.at(value, t.attribute(name, "INT")) for name in ("first", "second"))
    return (second - first).scale_add(t.attribute("along"), first)


def _straight(t: Tree, cloth: Value) -> Value:
    return _place(t, cloth, Position=_between(t, t.position()))


def _only(t: Tree, proxy: Value, role: int) -> Value:
    return t.node("GeometryNodeSeparateGeometry", proxy, t.math("COMPARE", t.attribute("role"), role, 0.5))[0]


@shared("DigiFit Push Parts")
def _parts(t: Tree) -> None:
    """Split a proxy, in metres, and find on the cloth the limb below each point and how far it has folded."""
    proxy = t.input("Proxy", "Geometry")
    cloth, limbs, hands = (
        _place(t, _only(t, proxy, role), Position=t.position() * t.vector("scale")) for role in (CLOTH, LIMB, HAND)
    )
    limbs = t.store(limbs, "facing", _blur(t, t.node("GeometryNodeInputNormal")[0], 1, SPREAD).unit())
    normal, strength = t.vector("facing"), t.attribute("strength")
    limbs = _place(t, limbs, Offset=normal * t.attribute("beneath"))
    limbs = t.store(limbs, "plane", _pack(t, normal * strength, (normal.dot(t.position()) + CLEARANCE) * strength))

    def at(anchor: str, value: Value) -> Value:
        return t.sample(limbs, value, t.attribute(anchor, "INT"))

    cloth = t.store(_straight(t, cloth), "outwards", _blur(t, at("under", normal), 3).unit())
    cloth = t.store(cloth, "stop", _blur(t, at("below", normal), 2).unit())
    upwards = (t.at(t.position(), t.attribute("above", "INT")) - t.position()).unit()
    rising = _blur(t, upwards.dot(t.vector("stop")), 2)
    cloth = t.store(cloth, "fold", t.math("ARCTAN2", rising, t.vector("outwards").dot(t.vector("stop"))))
    cloth = t.store(cloth, "level", at("below", t.position()).dot(t.vector("stop")) + CLEARANCE)
    t.output("Cloth", "Geometry", t.store(cloth, "firm", at("below", strength)))
    t.output("Limbs", "Geometry", limbs)
    t.output("Hands", "Geometry", hands)


def _split(t: Tree, proxy: Value) -> _Parts:
    call = t.call(_parts(), proxy)
    return _Parts(call[0], call[1], call[2])


def _in_limb(t: Tree, limbs: Value) -> tuple[Value, Value]:
    """The way out of the nearest limb, and how deep a point is in it and in what it wears."""
    plane = t.attribute("plane", "FLOAT_COLOR")
    normal, level = _unpack(t, t.node("GeometryNodeSampleNearestSurface", limbs, plane, data_type="FLOAT_COLOR")[0])
    return normal, level - normal.dot(t.position()) + t.attribute("sunk")


def _in_hand(t: Tree, hands: Value) -> Value:
    nearest = t.node("GeometryNodeProximity", hands, target_element="POINTS")
    return (HAND_REACH - nearest["Distance"]) * nearest["Is Valid"]


def _past_stop(t: Tree) -> Value:
    return t.attribute("level") - t.vector("stop").dot(t.position())


def _beneath(t: Tree, fit: Value, row: Value) -> Value:
    """On the proxy in character space: how far the layers under this row stand off the skin, as they are dressed."""
    order, faces = t.attribute("order"), t.node("GeometryNodeSeparateComponents", fit)["Instances"]
    faces = t.node("GeometryNodeRealizeInstances", faces)[0]
    under = t.node("GeometryNodeSeparateGeometry", faces, order < t.sample(fit, order, row))[0]
    normal, room = t.vector("skin_normal"), t.attribute("room")
    ray = {"Source_Position": normal.scale_add(room, t.position()), "Ray_Direction": -normal, "Ray_Length": room}
    hit = t.node("GeometryNodeRaycast", under, **ray)
    return (room - hit["Hit Distance"]) * hit["Is Hit"]


def _fitted(t: Tree, proxy: Value, fit: Value, row: Value, vertices: Value) -> Value:
    """Note how far the fit has pressed the cloth in, or grown it. What an outer garment holds is not free to move."""
    start, vertex, free = t.sample(fit, t.attribute("start"), row), t.attribute("vertex", "INT"), t.attribute("free")
    fitted = t.vector("offset"), t.attribute("headroom"), t.attribute("hem")
    offset, headroom, hem = (t.sample(fit, value, vertex + start) for value in fitted)
    known = (start > 0.0) * (vertex < vertices) * (free > 0.0)
    sunk = t.math("DISTANCE", offset * t.vector("scale"), 0.0) * -t.math("SIGN", headroom)
    proxy = t.store(proxy, "sunk", _between(t, sunk * known), free > 0.0)
    return t.store(proxy, "free", free * _blur(t, headroom.ramp(*ROOM).max(hem.ramp(*PAST_HEM)), 1), known)


@shared(SETTLE)
def settle(t: Tree) -> None:
    """Whatever overlaps at rest is allowed in every pose."""
    proxy, fit = t.input("Geometry", "Geometry"), t.geometry_of(t.input("Fit", "Object"))
    row, vertices = t.input("Row", "Int"), t.input("Vertices", "Int", description="Of the garment's own mesh")
    proxy = t.store(proxy, "beneath", _beneath(t, fit, row), t.attribute("room") > 0.0)
    proxy = t.store(proxy, "beneath", _blur(t, t.attribute("beneath"), 2))
    proxy = _fitted(t, proxy, fit, row, vertices)
    proxy = _place(t, proxy, Position=t.vector("rest"))
    cloth, limbs, hands = _split(t, proxy)
    overlaps = {"in_limb": _in_limb(t, limbs)[1], "in_hand": _in_hand(t, hands), "past_stop": _past_stop(t)}
    for name, depth in overlaps.items():
        proxy = t.store(proxy, name, t.sample(cloth, depth.max(0.0), t.index()))
    t.output("Geometry", "Geometry", t.store(proxy, "rest_fold", t.sample(cloth, t.attribute("fold"), t.index())))


@shared(FETCH)
def fetch(t: Tree) -> None:
    """The settled proxy, or nothing while a driver holds this object's one vertex at x = 0."""
    on = t.sample(t.input("Geometry", "Geometry"), t.position().xyz()[0], 0)
    t.output("Geometry", "Geometry", t.switch("GEOMETRY", on, None, t.geometry_of(t.input("Proxy", "Object"))))


@shared(GATHER)
def gather(t: Tree) -> None:
    """Pose the points that belong to one object."""
    proxy = t.input("Geometry", "Geometry")
    source = t.geometry_of(t.input("Source", "Object"), "RELATIVE")
    own = t.math("COMPARE", t.attribute("source"), t.input("Number", "Int"), 0.5)
    posed = _place(t, proxy, Selection=own, Position=t.sample(source, t.position(), t.attribute("vertex", "INT")))
    # An edited mesh no longer lines up with the proxy, and then nothing is pushed.
    baked = t.node("GeometryNodeAttributeStatistic", proxy, own, t.attribute("vertices"))["Max"]
    matches = t.math("COMPARE", t.count(source), baked, 0.5).max(baked < 0.5)
    t.output("Geometry", "Geometry", t.switch("GEOMETRY", matches, None, posed))


def _swept(t: Tree, cloth: Value) -> Value:
    """A limb that folds up, as a calf does under a hem, sweeps the cloth before it, however far it has gone."""
    fold = t.attribute("fold")
    # It lets go before the angle wraps round to the other side.
    folded = (fold - t.attribute("rest_fold")).ramp(*FOLD) * fold.ramp(math.pi, math.pi - FOLD[0])
    depth = (_past_stop(t) - t.attribute("past_stop")).max(0.0) * folded * t.attribute("firm")
    return _straight(t, _place(t, cloth, Offset=_blur(t, t.vector("stop") * depth, 1) * t.attribute("free")))


@shared("DigiFit Push Round")
def _round(t: Tree) -> None:
    """Out of the nearest limb, and away from a hand as far as there is room."""
    cloth, limbs, hands = (t.input(name, "Geometry") for name in ("Cloth", "Limbs", "Hands"))
    normal, depth = _in_limb(t, limbs)
    touch = _in_hand(t, hands) - t.attribute("in_hand")
    depth -= t.attribute("in_limb") + touch.max(0.0).min(YIELD)
    pressed = touch.min(-depth).max(0.0) / 2  # hands do not overshoot
    contact = _pack(t, normal * depth.max(0.0).min(STRIDE) - t.vector("outwards") * pressed, SETTLED - depth.max(touch))
    # Look-ups are most of the cost, so a point asks again only once it may have reached something.
    move, clear = _unpack(t, t.attribute("contact", "FLOAT_COLOR"))
    cloth = t.store(cloth, "due", t.math("DISTANCE", t.position(), t.vector("asked")) > clear)
    due = t.attribute("due", "BOOLEAN")
    cloth = t.store(t.store(cloth, "contact", contact, due), "asked", t.position(), due)
    move = _blur(t, move, PASSES, SPREAD) * OVERSHOOT
    t.output("Cloth", "Geometry", _straight(t, _place(t, cloth, Offset=move * t.attribute("free"))))


@shared("DigiFit Push Loose")
def _loose(t: Tree) -> None:
    cloth, limbs, hands = _split(t, t.input("Proxy", "Geometry"))
    solved = _swept(t, cloth)
    for _ in range(ROUNDS):
        solved = t.call(_round(), solved, limbs, hands)[0]
    move = t.position() - t.sample(cloth, t.position(), t.index())
    t.output("Moves", "Geometry", t.store(solved, "move", move / t.vector("scale")))


@shared("DigiFit Squeeze")
def _squeeze(t: Tree) -> None:
    """engine/squeeze.py as nodes."""
    skin = _place(t, _only(t, t.input("Proxy", "Geometry"), LIMB), Position=t.position() * t.vector("scale"))
    normal, room = t.node("GeometryNodeInputNormal")[0], t.attribute("rest_room")
    middle = normal.scale_add(BALL, t.position())
    nearest = t.node("GeometryNodeProximity", skin, Sample_Position=middle, target_element="POINTS")["Distance"]
    move = normal * ((room - nearest).ramp(0.0, DENT) * -FALL_UNIT)
    t.output("Moves", "Geometry", t.store(skin, "move", move / t.vector("scale"), room > 0.0))


@shared(PUSH)
def push(t: Tree) -> None:
    mesh, proxy = t.input("Geometry", "Geometry"), t.geometry_of(t.input("Proxy", "Object"))
    role, first = t.attribute("role"), t.count(proxy) - t.count(mesh)
    moves = t.switch("GEOMETRY", t.sample(proxy, role, 0), t.call(_loose(), proxy)[0], t.call(_squeeze(), proxy)[0])
    index = t.index() + first
    nodes = [t.sample(proxy, t.attribute(f"node{k}", "INT"), index) for k in range(3)]
    a, b, c = (t.sample(moves, t.vector("move"), node) for node in nodes)
    x, y, z = (t.sample(proxy, t.vector("shares"), index) * (1.0 - t.attribute(KEEP_GROUP))).xyz()
    pushed = _place(t, mesh, Offset=a.scale_add(x, b.scale_add(y, c * z)))
    before, at = (t.sample(proxy, role, row) > VERTEX - 0.5 for row in (first - 1.0, first))
    t.output("Geometry", "Geometry", t.switch("GEOMETRY", at > before, mesh, pushed))  # unless it has other vertices

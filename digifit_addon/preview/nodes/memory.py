"""Groups that keep a result from one frame to the next, for as long as the outfit stays the same.

Blender runs whatever a keyframed value feeds on every frame, even while the value holds still.
"""

from collections.abc import Callable

from bpy.types import NodeTree

from ...blender.builder import Tree, Value, build, new_group, shared
from . import push

KEPT_FIT, KEPT_SETTLE = "DigiFit Kept Outfit", "DigiFit Kept Settle"
STAMP = "stamp"  # an attribute of the switches mesh: another for each row, and after each bake or setting


def _kept(t: Tree, key: Value, compute: Callable[[], Value]) -> Value:
    """What compute gives, which must depend on the key alone. A simulation zone is the only memory that nodes have."""
    start, end = t.node("GeometryNodeSimulationInput"), t.node("GeometryNodeSimulationOutput")
    start.node.pair_with_output(end.node)
    end.node.state_items[0].name = "Geometry"  # Blender names it in the artist's language
    end.node.state_items.new("VECTOR", "Key")

    def unless_stale(result: Value, its_key: Value) -> Value:
        return t.switch("GEOMETRY", t.math("DISTANCE", its_key, key) > 0.0, result, compute())

    start["Key"] = -1.0
    end["Geometry"], end["Key"] = unless_stale(start["Geometry"], start["Key"]), key
    return unless_stale(end["Geometry"], end["Key"])  # the zone does not run twice on one frame


def kept_fit(fit: NodeTree) -> NodeTree:
    """A new group round a character's own. It passes its key on with the result."""

    def recipe(t: Tree) -> None:
        switches = t.input("Geometry", "Geometry")
        noise = t.node("ShaderNodeTexWhiteNoise", t.position(), noise_dimensions="4D", W=t.attribute(STAMP))["Color"]
        key = t.node("GeometryNodeAttributeStatistic", switches, None, noise, data_type="FLOAT_VECTOR")["Sum"]
        t.output("Geometry", "Geometry", _kept(t, key, lambda: t.store(t.call(fit, switches)[0], "key", key)))

    build(group := new_group(KEPT_FIT), recipe)
    return group


@shared(KEPT_SETTLE)
def kept_settle(t: Tree) -> None:
    proxy, fit = t.input("Geometry", "Geometry"), t.input("Fit", "Object")
    inputs = proxy, fit, t.input("Row", "Int"), t.input("Vertices", "Int")
    key = t.sample(t.geometry_of(fit), t.vector("key"), 0)
    t.output("Geometry", "Geometry", _kept(t, key, lambda: t.call(push.settle(), *inputs)[0]))

"""The fit, amended for one garment that shape keys have lifted off the skin."""

from ...blender.builder import Tree, shared
from .adaptive import in_object

MORPH = "DigiFit Morph"


@shared(MORPH)
def morph(t: Tree) -> None:
    """The x of each of this mesh's vertices is its rise. What exceeds the room under outer layers is taken back."""
    rises, fit = t.input("Geometry", "Geometry"), t.geometry_of(t.input("Fit", "Object"))
    projection = t.geometry_of(t.input("Projection", "Object"))
    fit = t.node("GeometryNodeSeparateComponents", fit)["Point Cloud"]
    start = t.sample(fit, t.attribute("start"), t.input("Row", "Int"))
    vertex = t.index() - start
    # Other layers' points sample nothing, and so keep their offsets.
    excess = (t.sample(rises, t.position().xyz()[0], vertex) - t.attribute("headroom").max(0.0)).max(0.0)
    way = t.sample(projection, in_object(t, t.vector("way")), vertex)
    lifted = t.node("GeometryNodeAttributeStatistic", rises, None, t.position().xyz()[0] > 0.0)["Sum"]
    amended = t.store(fit, "offset", t.vector("offset") - way * excess)
    t.output("Geometry", "Geometry", t.switch("GEOMETRY", lifted, fit, amended))

"""Takes hidden garments off before the fit runs: other ones in the viewport than in renders."""

from ...blender.builder import Tree, shared

SEEN = "DigiFit Seen"
IN_VIEWPORT, IN_RENDERS = 1, 2  # bits that say where a garment is hidden
STEPS = 16  # they are added to its layer number in sixteenths


@shared(SEEN)
def seen(t: Tree) -> None:
    """On the switches mesh, where x is a row's layer number, and 0 takes it off."""
    x, y, z = t.position().xyz()
    bit = t.switch("FLOAT", t.node("GeometryNodeIsViewport")[0], IN_RENDERS, IN_VIEWPORT)
    shown = t.math("MODULO", t.math("ROUND", x * STEPS) / bit, 2.0) < 0.9
    place = t.node("ShaderNodeCombineXYZ", x * shown, y, z)[0]
    t.output("Geometry", "Geometry", t.node("GeometryNodeSetPosition", t.input("Geometry", "Geometry"), None, place)[0])

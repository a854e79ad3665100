"""Groups that answer bulk queries about a surface, one for each point of a mesh."""

from .builder import Tree, shared


@shared("DigiFit Cast")
def cast(t: Tree) -> None:
    points, target = t.input("Geometry", "Geometry"), t.geometry_of(t.input("Target", "Object"))
    hit = t.node(
        "GeometryNodeRaycast",
        target,
        data_type="FLOAT_VECTOR",
        Attribute=t.vector("vector"),
        Ray_Direction=t.vector("direction"),
        Ray_Length=t.input("Reach", "Float"),
    )
    distance = t.switch("FLOAT", hit["Is Hit"], -1.0, hit["Hit Distance"])
    full = t.store_together(points, distance=distance, vector=hit["Attribute"])
    plain = t.store(points, "distance", distance)
    t.output("Geometry", "Geometry", t.switch("GEOMETRY", t.input("Vectors", "Bool"), plain, full))


@shared("DigiFit Nearest")
def nearest(t: Tree) -> None:
    points, target = t.input("Geometry", "Geometry"), t.geometry_of(t.input("Target", "Object"))
    found = t.node("GeometryNodeProximity", target, target_element="FACES")
    t.output("Geometry", "Geometry", t.store(points, "vector", found["Position"]))


def _nearest_index(t: Tree, domain: str) -> None:
    points, target = t.input("Geometry", "Geometry"), t.geometry_of(t.input("Target", "Object"))
    found = t.node("GeometryNodeSampleNearest", target, domain=domain)
    t.output("Geometry", "Geometry", t.store(points, "index", found[0]))


@shared("DigiFit Nearest Vertex")
def nearest_vertex(t: Tree) -> None:
    _nearest_index(t, "POINT")


@shared("DigiFit Nearest Face")
def nearest_face(t: Tree) -> None:
    _nearest_index(t, "FACE")

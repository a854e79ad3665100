"""A group that answers bulk questions about a surface, one for each point of a mesh."""

from enum import IntEnum

from .builder import Tree, shared


class Question(IntEnum):
    NONE = 0
    CAST = 1
    PROBE = 2
    NEAREST = 3
    NEAREST_VERTEX = 4
    NEAREST_FACE = 5


@shared("DigiFit Ask")
def ask(t: Tree) -> None:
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
    nearest = t.node("GeometryNodeProximity", target, target_element="FACES")["Position"]
    vertex, face = (t.node("GeometryNodeSampleNearest", target, domain=domain)[0] for domain in ("POINT", "FACE"))
    answers = {
        Question.NONE: None,
        Question.CAST: t.store(points, "distance", distance),
        Question.PROBE: t.store_together(points, distance=distance, vector=hit["Attribute"]),
        Question.NEAREST: t.store(points, "vector", nearest),
        Question.NEAREST_VERTEX: t.store(points, "index", vertex),
        Question.NEAREST_FACE: t.store(points, "index", face),
    }
    t.output("Geometry", "Geometry", t.pick("GEOMETRY", t.input("Question", "Int"), [*map(answers.get, Question)]))

"""The live hair fit. The binding mesh holds the control points first, then the hair's points."""

from ...blender.builder import Tree, Value, shared

HAIR = "DigiFit Hair"
HEADS = ("Head", "Head at Rest")
# On the hair's points: the moves for an Offset of -1 and 1. Then where each stops, and the Offset that they count from.
LOWERING, RAISING, STOPS = "digifit_lowering", "digifit_raising", "digifit_stops"


def _on_head(t: Tree, head: Value) -> Value:
    """Each control point's place on a head."""
    corners = [t.sample(head, t.position(), t.attribute(f"anchor{k}", "INT")) for k in range(3)]
    a, b, c = t.vector("anchor_weights").xyz()
    return corners[0] * a + corners[1] * b + corners[2] * c


def _total(t: Tree, points: Value, values: Value) -> Value:
    return t.node("GeometryNodeAttributeStatistic", points, None, values, data_type="FLOAT_VECTOR")["Sum"]


def _skull_matrix(t: Tree, controls: Value) -> Value:
    """The affine map that takes the skull, as bound, to these controls."""
    matrix = t.node("FunctionNodeCombineMatrix")
    for column, weight in enumerate((*t.vector("linear").xyz(), t.attribute("shift"))):
        for row, value in enumerate(_total(t, controls, t.position() * weight).xyz()):
            matrix[4 * column + row] = value
    return matrix[0]


def _apply(t: Tree, matrix: Value, points: Value) -> Value:
    return t.node("FunctionNodeTransformPoint", points, matrix)[0]


def raised(t: Tree, up: Value, offset: Value) -> Value:
    """As engine/raising.py. Hair that has not been measured moves straight."""
    (fall, climb, start), down, rise = t.vector(STOPS).xyz(), t.vector(LOWERING), t.vector(RAISING)
    slid = up * start + down * (start - offset).max(0.0).min(fall) + rise * (offset - start).max(0.0).min(climb)
    return t.switch("VECTOR", down.dot(down) + rise.dot(rise) > 0.0, up * offset, slid)


@shared(HAIR)
def hair(t: Tree) -> None:
    strands = t.input("Geometry", "Geometry")
    offset = t.input("Offset", "Float", subtype="DISTANCE", description="Move the hair up or down")
    conform = t.input("Conform", "Bool", description="Follow the scalp's shape")
    binding = t.geometry_of(t.input("Binding", "Object"))
    count, points = t.input("Controls", "Int"), t.input("Points", "Int")
    heads = [t.geometry_of(t.input(name, "Object"), "RELATIVE") for name in HEADS]

    def first(value: Value) -> Value:
        return t.sample(binding, value, t.index())

    controls = t.node("GeometryNodePoints", count)[0]
    for name in ("anchor_weights", "linear"):
        controls = t.store(controls, name, first(t.vector(name)))
    for name, kind in (("shift", "FLOAT"), ("hairline", "FLOAT"), *((f"anchor{k}", "INT") for k in range(3))):
        controls = t.store(controls, name, first(t.attribute(name, kind)))
    posed, rest = (t.node("GeometryNodeSetPosition", controls, Position=_on_head(t, head))[0] for head in heads)
    skull = _skull_matrix(t, posed)
    up = t.sample(binding, t.vector("up"), 0)
    moved = t.position() + raised(t, up, offset)

    # Conform. Edges join each hair point to its controls, and a point takes the mean of its edges.
    missed = t.store(posed, "missed", t.position() - _apply(t, skull, first(t.position())))
    share = t.sample(missed, t.vector("missed"), t.attribute("control", "INT")) * t.attribute("weight")
    blended = t.node("GeometryNodeFieldOnDomain", share, data_type="FLOAT_VECTOR", domain="EDGE")[0]
    gap = t.sample(binding, t.vector("gap"), t.index() + count)
    conformed = _apply(t, skull, moved + gap) + t.sample(binding, blended, t.index() + count)

    # Offset: shape keys only raise or lower the hair, while a pose carries it along.
    gained = _total(t, rest, (t.position() - first(t.position())) * t.attribute("hairline"))
    moved += up * gained.dot(t.sample(binding, t.vector("height"), 0))
    unshaped = t.node("FunctionNodeInvertMatrix", _skull_matrix(t, rest))[0]
    carried = _apply(t, t.node("FunctionNodeMatrixMultiply", skull, unshaped)[0], moved)

    fitted = t.node("GeometryNodeSetPosition", strands, Position=t.switch("VECTOR", conform, carried, conformed))[0]
    # If either mesh has gained or lost vertices, the binding no longer lines up.
    same_hair = t.math("COMPARE", t.count(strands) + t.count(strands, "CURVE"), points, 0.5)
    same_head = t.math("COMPARE", t.count(heads[0]), t.input("Head Points", "Int"), 0.5)
    t.output("Geometry", "Geometry", t.switch("GEOMETRY", same_hair * same_head, strands, fitted))

"""What runs on the artist's own objects and materials. It only applies what the fit found."""

from ...blender.builder import Tree, Value, shared
from ...engine.encoding import PAINT_REACH, UNCLIPPED

SHRINK, PUSH, CULL, CLIP = "DigiFit Shrink", "DigiFit Push", "DigiFit Cull", "DigiFit Clip"
CLIP_ATTRIBUTE = "digifit_clip"  # positive where the surface is hidden
KEEP_GROUP, HIDE_GROUP, OUTSIDE_GROUP = "DigiFit Keep", "DigiFit Hide", "DigiFit Outside"
CULLED_GROUP = "DigiFit Culled"


_FOUND = ("offset", "FLOAT_VECTOR"), ("outside", "FLOAT_VECTOR"), ("clip", "FLOAT")


@shared(SHRINK)
def shrink(t: Tree) -> None:
    mesh, projection = t.input("Geometry", "Geometry"), t.input("Projection", "Object")
    first = t.input("First Point", "Int", description="Where this object starts in the projection")
    vertices = t.input("Vertices", "Int", description="The vertex count that the projection was made for")
    posed = t.input("After Deform", "Bool", description="Turn the shrink with the surface")
    fit = t.geometry_of(t.input("Fit", "Object"))
    start = t.sample(fit, t.attribute("start"), t.input("Row", "Int", description="This layer's row in the fit"))
    cage = t.input("Cage", "Object", description="The posed mesh that Multiresolution has divided")
    index = t.index() + (first + start)
    found = [t.sample(fit, t.attribute(*attribute), index) for attribute in _FOUND]
    # Every node costs time in every frame, so what is rare is in a group that seldom runs.
    is_plain = t.math("COMPARE", t.count(mesh), vertices, 0.5) > posed
    other = t.call(_shrink_other(), mesh, projection, first, vertices, posed, cage, *found)[0]
    fitted = t.switch("GEOMETRY", is_plain, other, _fitted(t, mesh, *found))
    t.output("Geometry", "Geometry", t.switch("GEOMETRY", start, mesh, fitted))


@shared("DigiFit Shrink Other")
def _shrink_other(t: Tree) -> None:
    """For curves, and for meshes that are already deformed or divided."""
    mesh, projection = t.input("Geometry", "Geometry"), t.geometry_of(t.input("Projection", "Object"))
    index, vertices = t.index() + t.input("First Point", "Int"), t.input("Vertices", "Int")
    posed, cage = t.input("After Deform", "Bool"), t.geometry_of(t.input("Cage", "Object"))
    offset, lifted, clip = t.input("Offset", "Vector"), t.input("Outside", "Vector"), t.input("Clip", "Float")

    def turned(offset: Value) -> Value:
        rest, now = t.sample(projection, t.vector("own_normal"), index), t.node("GeometryNodeInputNormal")[0]
        axis = rest.unit().cross(now)
        swing = axis.cross(offset)
        swung = offset + swing + axis.cross(swing) / (rest.unit().dot(now) + 1.0).max(0.01)
        return t.switch("VECTOR", posed, offset, swung)

    def lines_up(geometry: Value) -> Value:
        """An edited mesh no longer does, so it is left as it is."""
        return t.math("COMPARE", t.count(geometry) + t.count(geometry, "CURVE"), vertices, 0.5)

    # Nothing but a deformation may precede Multiresolution. So the fit is divided too, which numbers vertices alike.
    corners = [t.node("GeometryNodeAttributeDomainSize", each)["Face Corner Count"] for each in (mesh, cage)]
    level = t.math("ROUND", t.math("LOGARITHM", corners[0] / corners[1], 4.0))
    offset, lifted = turned(offset), turned(lifted)
    fine = t.node("GeometryNodeSubdivideMesh", t.store_together(cage, offset=offset, outside=lifted, clip=clip), level)
    divided = _fitted(t, mesh, *(t.sample(fine[0], t.attribute(*attribute), t.index()) for attribute in _FOUND))
    divided = t.switch("GEOMETRY", lines_up(cage), mesh, divided)
    t.output(
        "Geometry", "Geometry", t.switch("GEOMETRY", lines_up(mesh), divided, _fitted(t, mesh, offset, lifted, clip))
    )


def _fitted(t: Tree, mesh: Value, offset: Value, lifted: Value, clip: Value) -> Value:
    """The mesh, moved and marked as far as its painted groups allow."""
    keep, outside = t.attribute(KEEP_GROUP), t.attribute(OUTSIDE_GROUP)
    offset = (lifted - offset).scale_add(outside, offset) * (1.0 - keep)
    clipping = clip > UNCLIPPED
    clip = (t.attribute(HIDE_GROUP) * clipping).scale_add(PAINT_REACH - clip, clip)
    clip = (keep.max(outside) * clipping).scale_add(-PAINT_REACH - clip, clip)
    return t.node("GeometryNodeSetPosition", t.store(mesh, CLIP_ATTRIBUTE, clip), Offset=offset)[0]


@shared(CULL)
def cull(t: Tree) -> None:
    """Remove wholly clipped faces, for Solid view and to spare Cycles transparent bounces."""
    mesh = t.input("Geometry", "Geometry")
    mark = t.input("Mark Only", "Bool", description="Leave the removal to a Mask modifier")
    hidden = t.node("FunctionNodeCompare", t.attribute(CLIP_ATTRIBUTE), 0.0, operation="GREATER_THAN")[0]
    # Booleans reach a face only if all its vertices have them.
    hidden = t.node("GeometryNodeFieldOnDomain", hidden, data_type="BOOLEAN", domain="POINT")[0]
    # Vertices go too. Keeping them turns every vertex group into an attribute, at four times the cost.
    culled = t.node("GeometryNodeDeleteGeometry", mesh, hidden, domain="FACE")[0]
    whole = t.node("GeometryNodeFieldOnDomain", hidden, data_type="BOOLEAN", domain="FACE")[0]
    surrounded = t.node("GeometryNodeFieldOnDomain", whole * 1.0, domain="FACE")[0] > 0.999
    result = t.switch("GEOMETRY", mark, culled, t.store(mesh, CULLED_GROUP, surrounded))

    keep = t.input("Keep Faces", "Bool", description="Remove nothing, for things that are tied to vertex numbers")
    result = t.switch("GEOMETRY", keep, result, mesh)

    blank = t.input("Blank", "Material", description="Clips the faces that have no material")
    bare = t.node("GeometryNodeMaterialSelection")[0].max(t.input("No Slots", "Bool"))
    dressed = t.node("GeometryNodeSetMaterial", result, bare, blank)[0]
    result = t.switch("GEOMETRY", t.input("Use Blank", "Bool"), result, dressed)
    t.output("Geometry", "Geometry", result)


@shared(CLIP, "ShaderNodeTree")
def clip(t: Tree) -> None:
    """Objects without the attribute read 0 and are left alone."""
    hidden = t.node("ShaderNodeAttribute", attribute_name=CLIP_ATTRIBUTE)[2] > 0.0
    mix = t.node("ShaderNodeMixShader", hidden, t.input("Shader", "Shader"), t.node("ShaderNodeBsdfTransparent")[0])
    t.output("Shader", "Shader", mix[0])

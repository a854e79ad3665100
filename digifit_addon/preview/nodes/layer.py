"""What runs on the artist's own objects and materials. It only applies what the fit found."""

from ...blender.builder import Tree, shared
from ...core.encoding import PAINT_REACH, UNCLIPPED

SHRINK, PUSH, CULL, CLIP = "DigiFit Shrink", "DigiFit Push", "DigiFit Cull", "DigiFit Clip"
CLIP_ATTRIBUTE = "digifit_clip"  # positive where the surface is hidden
KEEP_GROUP, HIDE_GROUP = "DigiFit Keep", "DigiFit Hide"
CULLED_GROUP = "DigiFit Culled"


@shared(SHRINK)
def shrink(t: Tree) -> None:
    mesh = t.input("Geometry", "Geometry")
    fit = t.geometry_of(t.input("Projection", "Object"))
    index = t.index() + t.input("First Point", "Int", description="Where this object starts in the projection")
    vertices = t.input("Vertices", "Int", description="The vertex count that the projection was made for")
    posed = t.input("After Deform", "Bool", description="Turn the shrink with the surface")
    offset, clip = t.sample(fit, t.vector("offset"), index), t.sample(fit, t.attribute("clip"), index)

    rest, now = t.sample(fit, t.vector("own_normal"), index), t.node("GeometryNodeInputNormal")[0]
    axis = rest.cross(now)
    swing = axis.cross(offset)
    turned = offset + swing + axis.cross(swing) / (rest.dot(now) + 1.0).max(0.01)
    offset = t.switch("VECTOR", posed, offset, turned)

    keep, hide = t.attribute(KEEP_GROUP), t.attribute(HIDE_GROUP) * (clip > UNCLIPPED)
    free = 1.0 - keep
    offset *= free
    clip = hide.scale_add(PAINT_REACH - clip, clip).scale_add(free, keep * -PAINT_REACH)

    fitted = t.node("GeometryNodeSetPosition", t.store(mesh, CLIP_ATTRIBUTE, clip), Offset=offset)[0]
    # An edited mesh no longer lines up with its projection, so it is left as it is.
    matches = t.math("COMPARE", t.count(mesh) + t.count(mesh, "CURVE"), vertices, 0.5)
    t.output("Geometry", "Geometry", t.switch("GEOMETRY", matches * t.count(fit), mesh, fitted))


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

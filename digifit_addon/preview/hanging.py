"""What hangs on a garment, such as a coat's buttons, is shown only while that garment is worn."""

import bpy
from bpy.types import Object

from ..blender import compat, drivers
from ..store import state
from ..store.character import worn_key
from ..store.records import stored
from . import stand_ins

_FIELDS = "hide_render", "hide_viewport"
_BOUND = {"SURFACE_DEFORM", "MESH_DEFORM"}
_CARRYING = {"CHILD_OF", "COPY_TRANSFORMS", "COPY_LOCATION"}


def _garment_under(obj: Object, seen: tuple[Object, ...] = ()) -> Object | None:
    """The garment that carries it: as its parent, by a constraint or by a binding, perhaps by way of other objects."""
    carriers = [constraint.target for constraint in obj.constraints if constraint.type in _CARRYING]
    carriers += [getattr(m, name) for m in obj.modifiers if m.type in _BOUND for name in compat.object_fields(m)]
    for carrier in (each for each in (*carriers, obj.parent) if each and each not in seen):
        carrier = carrier.parent if stand_ins.KIND in carrier and carrier.parent else carrier
        if not state.is_layer(carrier):
            if garment := _garment_under(carrier, (*seen, obj)):
                return garment
        elif stored(carrier).outfit and not stored(carrier).is_body:
            return carrier
    return None


def wire(obj: Object) -> None:
    """Objects that the artist has hidden, or whose visibility is animated, are left alone."""
    if not state.is_local(obj) or state.HELPER in obj or state.is_layer(obj) or state.is_outfit(obj):
        return
    garment, curve = _garment_under(obj), drivers.find(obj, _FIELDS[0])
    now = drivers.target_of(curve) if curve and drivers.target_of(curve)[1].startswith('["worn_') else None
    wanted = (stored(garment).outfit, drivers.custom(worn_key(garment))) if garment else None
    if now == wanted:
        return
    if not now and (obj.hide_render or obj.hide_viewport or any(c.data_path in _FIELDS for c in compat.curves_of(obj))):
        return
    for field in _FIELDS:
        if wanted:
            drivers.drive(obj, field, wanted[0], "not worn", worn=wanted[1])
        else:
            drivers.remove(obj, field)
        setattr(obj, field, bool(wanted and not wanted[0].path_resolve(wanted[1])))


def wire_all() -> None:
    for obj in bpy.data.objects:
        wire(obj)

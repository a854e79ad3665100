"""Hidden, unshrunk doubles of a layer, for whatever takes its shape from that layer."""

from collections.abc import Iterator, Sequence

import bpy
from bpy.types import Modifier, Object
from mathutils import Matrix

from ..blender import compat
from ..store import state
from ..store.records import stored
from . import modifiers
from .nodes.hair import HAIR, HEADS

KIND = "digifit_stand_in"
# Which of the layer's modifiers the double has: all, those up to the rig, those that keep its vertices, or
# those less the rig.
WHOLE, RIGGED, POSED, REST = "WHOLE", "RIGGED", "POSED", "REST"
_AIMS = {"SHRINKWRAP": "target", "SURFACE_DEFORM": "target", "MESH_DEFORM": "object", "DATA_TRANSFER": "object"}


def _stack(source: Object, kind: str) -> list[str]:
    stack = {WHOLE: modifiers.artists, RIGGED: modifiers.rigged}.get(kind, modifiers.leading)(source)
    if kind in (POSED, REST) and not modifiers.is_sculpted(source):
        stack = modifiers.before_fit(source)
    left_out = modifiers.SIMULATIONS | ({"ARMATURE"} if kind == REST else set())
    return [modifier.name for modifier in stack if modifier.type not in left_out]


def of(source: Object, kind: str) -> Object:
    """The double shares the source's mesh, so it follows edits and shape keys, and is its child."""
    old = next((o for o in bpy.data.objects if o.get(KIND) == kind and o.parent == source and not o.library), None)
    names = _stack(source, kind)
    if old and old.data == source.data and [modifier.name for modifier in old.modifiers] == names:
        return old
    double = source.copy()
    double.animation_data_clear()
    double.constraints.clear()
    compat.unset(double, "digifit")
    for modifier in [modifier for modifier in double.modifiers if modifier.name not in names]:
        double.modifiers.remove(modifier)
    for modifier in double.modifiers if kind in (POSED, REST) else ():
        if modifier.type == "MIRROR":  # whole copies, so that each vertex has its number whatever the shape
            modifier.use_mirror_merge, modifier.use_bisect_axis = False, (False,) * 3
            modifier.show_viewport = modifier.show_render
    double.parent, double.parent_type = source, "OBJECT"
    double.matrix_parent_inverse = double.matrix_basis = Matrix()
    double.hide_viewport = double.hide_render = True
    double.use_fake_user = False
    double[KIND], double[state.HELPER] = kind, True
    if old:
        old.user_remap(double)
        del old[KIND]  # upkeep.tidy deletes it
    double.name = f".{source.name} Stand-in"
    return double


def refresh() -> None:
    """Follow changes to the sources' meshes and modifier stacks."""
    for double in [obj for obj in bpy.data.objects if KIND in obj and obj.parent and state.is_local(obj)]:
        of(double.parent, double[KIND])
    for obj in [obj for obj in bpy.data.objects if obj.parent and state.is_local(obj) and modifiers.find(obj, HAIR)]:
        fit = modifiers.find(obj, HAIR)
        for name in HEADS:  # hair that was duplicated with its character still reads the original's head
            double = compat.get_input(fit, name)
            if double and KIND in double and double.parent != obj.parent and obj.parent.type == "MESH":
                compat.set_inputs(fit, {name: of(obj.parent, double[KIND])})


def _aimed() -> Iterator[tuple[Modifier, str]]:
    for obj in bpy.data.objects:
        if state.is_local(obj) and state.HELPER not in obj:
            for modifier in obj.modifiers:
                if modifier.type in _AIMS and getattr(modifier, _AIMS[modifier.type]):
                    yield modifier, _AIMS[modifier.type]


def _source(target: Object) -> Object:
    return target.parent if KIND in target else target


def aims_at_layer(obj: Object) -> bool:
    targets = (getattr(modifier, _AIMS[modifier.type]) for modifier in obj.modifiers if modifier.type in _AIMS)
    return any(target and state.is_layer(target) and stored(target).projection for target in targets)


def redirect(layers: Sequence[Object]) -> None:
    """Aim Shrinkwrap, Surface Deform and the like at doubles of these layers."""
    for modifier, field in list(_aimed()):
        if (source := _source(getattr(modifier, field))) in layers:
            double = of(source, WHOLE)
            if getattr(modifier, field) != double:
                setattr(modifier, field, double)


def restore_on(obj: Object) -> None:
    for modifier in obj.modifiers:
        if modifier.type in _AIMS and (target := getattr(modifier, _AIMS[modifier.type])):
            setattr(modifier, _AIMS[modifier.type], _source(target))


def restore(layers: Sequence[Object]) -> None:
    for modifier, field in list(_aimed()):
        target = getattr(modifier, field)
        if KIND in target and target.parent in layers:
            setattr(modifier, field, target.parent)

"""DigiFit's modifiers, and where they go in the artist's stack."""

from collections.abc import Container
from itertools import takewhile

from bpy.types import Material, Modifier, NodeTree, Object

from ..blender import builder, compat
from ..blender.vrm.addon import is_outline
from ..store import state
from ..store.records import stored
from .nodes import layer
from .nodes.hair import HAIR

SIMULATIONS = {"CLOTH", "SOFT_BODY", "COLLISION", "PARTICLE_SYSTEM", "DYNAMIC_PAINT", "FLUID", "MESH_CACHE"}
_SIMULATING = {"CLOTH", "SOFT_BODY", "MESH_CACHE", "MESH_SEQUENCE_CACHE"}  # the mesh's own motion
_SUBDIVIDING = {"SUBSURF", "MULTIRES"}
# These set positions outright, and would undo a shrink that came before them.
_PLACING = {"SHRINKWRAP", "SURFACE_DEFORM", "MESH_DEFORM", "CLOTH", "SOFT_BODY", "MESH_CACHE"}
_PLACING |= {"CORRECTIVE_SMOOTH", "SMOOTH", "LAPLACIANSMOOTH"}  # and these would smooth it away
_KEEP_VERTICES = (
    _PLACING
    | SIMULATIONS
    | {"ARMATURE", "CAST", "CORRECTIVE_SMOOTH", "CURVE", "DISPLACE", "HOOK", "LAPLACIANDEFORM", "LAPLACIANSMOOTH"}
    | {"LATTICE", "SIMPLE_DEFORM", "SMOOTH", "WARP", "WAVE", "DATA_TRANSFER", "WEIGHTED_NORMAL", "NORMAL_EDIT"}
    | {"UV_PROJECT", "UV_WARP", "VERTEX_WEIGHT_EDIT", "VERTEX_WEIGHT_MIX", "VERTEX_WEIGHT_PROXIMITY"}
)


def is_group(modifier: Modifier, name: str) -> bool:
    return bool(modifier.type == "NODES" and builder.is_a(modifier.node_group, name))


def find(obj: Object, name: str) -> Modifier | None:
    return next((modifier for modifier in obj.modifiers if is_group(modifier, name)), None)


def moves(modifier: Modifier) -> bool:
    """Whether it is one of DigiFit's that move vertices, and remove none."""
    return is_group(modifier, layer.SHRINK) or is_group(modifier, layer.PUSH)


def is_preview(modifier: Modifier) -> bool:
    if modifier.type == "MASK":
        return bool(modifier.vertex_group == layer.CULLED_GROUP)
    return moves(modifier) or is_group(modifier, layer.CULL)


def artists(obj: Object) -> list[Modifier]:
    return [modifier for modifier in obj.modifiers if not is_preview(modifier)]


def leading(obj: Object) -> list[Modifier]:
    """The modifiers that run while the mesh still has its own vertices."""
    return before_fit(obj, mirrored=False)


def mirroring(obj: Object) -> list[Modifier]:
    """The modifiers up to the last Mirror. A mesh is fitted after them, so that each half is fitted by itself.

    None if they subdivide it, as it then has other vertices in renders than in the viewport.
    """
    stack = artists(obj)
    last = max((place + 1 for place, m in enumerate(stack) if m.type == "MIRROR" and m.show_render), default=0)
    return [] if any(modifier.type in _SUBDIVIDING for modifier in stack[:last]) else stack[:last]


def has_mirror(obj: Object) -> bool:
    return any(modifier.type == "MIRROR" and modifier.show_render for modifier in obj.modifiers)


def before_fit(obj: Object, mirrored: bool = True) -> list[Modifier]:
    """The modifiers that run until it has the vertices that are fitted, and while it keeps them."""
    ahead = mirroring(obj) if mirrored else []
    return [*ahead, *takewhile(lambda m: m.type in _KEEP_VERTICES or is_group(m, HAIR), artists(obj)[len(ahead) :])]


def rigged(obj: Object) -> list[Modifier]:
    """The modifiers that pose it: up to the last Armature or fitted Mirror, then those that only move vertices."""
    stack = artists(obj)
    last = max((place + 1 for place, modifier in enumerate(stack) if modifier.type == "ARMATURE"), default=0)
    last = max(last, len(mirroring(obj)) if state.is_layer(obj) and stored(obj).mirrored else 0)
    stack[last:] = takewhile(lambda m: m.type in _KEEP_VERTICES - SIMULATIONS or is_group(m, HAIR), stack[last:])
    return [modifier for modifier in stack if modifier.type not in _SUBDIVIDING | SIMULATIONS]


def is_sculpted(obj: Object) -> bool:
    """Whether it has Multiresolution, which only deformations may precede."""
    return any(modifier.type == "MULTIRES" for modifier in obj.modifiers)


def can_push(obj: Object) -> bool:
    """Simulated cloth is left alone, and a subdivided mesh has other vertices in renders than in the viewport."""
    if obj.type != "MESH" or not rig_of(obj) or any(modifier.type in _SIMULATING for modifier in obj.modifiers):
        return False
    return not (is_sculpted(obj) or any(m.type in _SUBDIVIDING for m in obj.modifiers[: push_place(obj)]))


def push_place(obj: Object) -> int:
    """Right after the pose and the shrink."""
    others = [modifier for modifier in obj.modifiers if not is_group(modifier, layer.PUSH)]
    return max(map(others.index, filter(None, (rigged(obj)[-1], find(obj, layer.SHRINK))))) + 1


def is_push_misplaced(obj: Object) -> bool:
    """Whether the artist's modifiers have changed around it."""
    push = find(obj, layer.PUSH)
    return bool(push and not (can_push(obj) and obj.modifiers.find(push.name) == push_place(obj)))


def shapes_rest(modifier: Modifier) -> bool:
    """Whether it helps to make the rest shape, as rendered."""
    later = modifier.type == "ARMATURE" or modifier.type in SIMULATIONS or is_outline(modifier)
    return bool(modifier.show_render and not later)


def rig_of(obj: Object) -> Object | None:
    return next((m.object for m in obj.modifiers if m.type == "ARMATURE" and m.object), None)


def add(obj: Object, name: str, group: NodeTree) -> Modifier:
    active = obj.modifiers.active
    modifier = obj.modifiers.new(name, "NODES")
    modifier.node_group, modifier.show_expanded, modifier.show_group_selector = group, False, False
    obj.modifiers.active = active
    return modifier


def move(obj: Object, modifier: Modifier, place: int) -> None:
    if (now := obj.modifiers.find(modifier.name)) != place:
        obj.modifiers.move(now, place)


def install(obj: Object, blank: Material, vertex_parents: Container[Object]) -> None:
    """Shrink first and cull last. blank is the material for faces that have none, if any."""
    data = stored(obj)
    shrink = find(obj, layer.SHRINK) or add(obj, layer.SHRINK, layer.shrink())
    placing = [i + 1 for i, m in enumerate(before_fit(obj, data.mirrored)) if m.type in _PLACING]
    first_only = [i + 1 for i, m in enumerate(artists(obj)) if m.type in {"MULTIRES", "SOFT_BODY"}]
    mirrors = mirroring(obj) if data.mirrored else []
    after = max(len(mirrors), *placing, *first_only, 0)
    others = [modifier for modifier in obj.modifiers if modifier != shrink]
    move(obj, shrink, others.index(artists(obj)[after - 1]) + 1 if after else 0)
    inputs = {"Projection": data.projection, "First Point": data.first_point, "Vertices": data.vertices}
    posed = any(modifier.type == "ARMATURE" for modifier in (leading(obj) if is_sculpted(obj) else mirrors))
    compat.set_inputs(shrink, {**inputs, "After Deform": bool(placing) or posed})

    cull = find(obj, layer.CULL) or add(obj, layer.CULL, layer.cull())
    mask = next((m for m in obj.modifiers if m.type == "MASK" and is_preview(m)), None)
    if not mask and obj.type == "MESH" and obj.data.has_custom_normals and not compat.DELETE_KEEPS_CUSTOM_NORMALS:
        if layer.CULLED_GROUP not in obj.vertex_groups:
            active = obj.vertex_groups.active_index
            obj.vertex_groups.new(name=layer.CULLED_GROUP)
            obj.vertex_groups.active_index = max(active, 0)
        mask = obj.modifiers.new(layer.CULLED_GROUP, "MASK")
        mask.vertex_group, mask.invert_vertex_group, mask.threshold = layer.CULLED_GROUP, True, 0.5
        mask.show_expanded = False
    for last in filter(None, (mask, cull)):
        if not last.use_pin_to_last:
            last.use_pin_to_last = True
    if mask and obj.modifiers.find(mask.name) < obj.modifiers.find(cull.name):
        move(obj, mask, len(obj.modifiers) - 1)
    if obj.particle_systems or obj in vertex_parents:
        compat.set_inputs(cull, {"Keep Faces": True})
    compat.set_inputs(cull, {"No Slots": not obj.material_slots})
    compat.set_inputs(cull, {"Mark Only": bool(mask), "Use Blank": bool(blank), **({"Blank": blank} if blank else {})})


def uninstall(obj: Object) -> None:
    for modifier in [m for m in obj.modifiers if is_preview(m)]:
        obj.modifiers.remove(modifier)

"""Spares a keyframed outfit a new fit on the frames where it does not change."""

from bpy.types import NodeTree, Object

from ..blender import builder, compat
from ..store import state
from ..store.character import Character
from . import modifiers, pushing
from .nodes import memory, push
from .nodes.layer import PUSH


def wire(character: Character) -> None:
    """Other outfits do without: the memory makes Blender visit these objects on every frame."""
    settings = character.settings
    if not (character.parts and settings.switches and settings.nodes and settings.version <= state.FORMAT):
        return
    if not all(map(state.is_local, (character.outfit, settings.switches))):
        return
    keyed = any(len(curve.keyframe_points) for curve in compat.curves_of(character.outfit))
    now = settings.switches.modifiers[-1].node_group
    if keyed != builder.is_a(now, memory.KEPT_FIT):
        _run(settings.switches, memory.kept_fit(settings.nodes) if keyed else settings.nodes)
    for garment in filter(state.is_local, character.members):
        modifier = modifiers.find(garment, PUSH)
        if modifier and compat.get_input(modifier, "Proxy") and pushing.has_loose_cloth(garment):
            _run(pushing.settled_of(garment), memory.kept_settle() if keyed else push.settle())


def _run(helper: Object, group: NodeTree) -> None:
    modifier = helper.modifiers[-1]
    if modifier.node_group != group:
        inputs = compat.inputs_of(modifier)
        modifier.node_group, helper.use_simulation_cache = group, False  # one frame back is enough
        compat.set_inputs(modifier, inputs)

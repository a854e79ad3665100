"""Replaces node groups that an earlier release generated."""

import bpy
from bpy.types import NodeTree

from ..blender import builder, compat
from ..store import state
from ..store.character import all_outfits
from ..store.records import settings_of
from . import modifiers, sliding
from .nodes import fit, hair


def renew_groups() -> None:
    """Groups on modifiers and materials are rebuilt in place, so their inputs, keys and overrides stay.

    Groups inside those are left to go unused, as recipes ask for today's. Linked data keeps its own.
    """
    if not any(map(builder.is_outdated, bpy.data.node_groups)):
        return
    for outfit in filter(state.is_local, all_outfits()):
        if builder.is_outdated(settings_of(outfit).nodes):
            settings_of(outfit).nodes = None  # wiring makes a new one, and new switches
    users = [m for obj in bpy.data.objects if state.is_local(obj) for m in obj.modifiers if m.type == "NODES"]
    inputs = [(modifier, compat.inputs_of(modifier)) for modifier in users if _is_due(modifier.node_group)]
    for modifier, _ in inputs:
        if _is_due(group := modifier.node_group):
            modifier.node_group = _rebuilt(group)
    for modifier, before in inputs:
        new = (s for s in compat.input_sockets(modifier) if s.name not in before and hasattr(s, "default_value"))
        compat.set_inputs(modifier, {socket.name: socket.default_value for socket in new})
    for material in filter(state.is_local, bpy.data.materials):
        for node in material.node_tree.nodes if material.node_tree else ():
            if node.type == "GROUP" and _is_due(node.node_tree):
                node.node_tree = _rebuilt(node.node_tree)
    for obj in [obj for obj in bpy.data.objects if modifiers.find(obj, hair.HAIR) and obj.parent]:
        if state.is_local(obj) and state.is_local(obj.data) and hair.STOPS not in obj.data.attributes:
            sliding.measure(obj)


def _is_due(group: NodeTree | None) -> bool:
    return builder.is_outdated(group) and not builder.is_a(group, fit.OUTFIT_GROUP)


def _rebuilt(group: NodeTree) -> NodeTree:
    own = group.copy() if group.library else group
    builder.renew(own)
    return own

"""Every difference between Blender 4.2 and 5.3 that DigiFit meets, node options aside."""

from collections.abc import Callable, Mapping
from typing import Any

import bpy
from bpy.types import (
    ID,
    AnimData,
    Constraint,
    FCurve,
    Material,
    Modifier,
    NlaStrip,
    NodeTreeInterfaceSocket,
    Object,
    World,
)

EEVEE = "BLENDER_EEVEE" if bpy.app.version >= (5, 0) else "BLENDER_EEVEE_NEXT"
DELETE_KEEPS_CUSTOM_NORMALS = bpy.app.version >= (4, 5)
ACTIONS_HAVE_SLOTS = bpy.app.version >= (4, 4)
_INPUTS_ARE_PROPERTIES = bpy.app.version >= (5, 2)


def input_sockets(modifier: Modifier) -> list[NodeTreeInterfaceSocket]:
    """Those of a Geometry Nodes modifier. Other modifiers have none."""
    items = modifier.node_group.interface.items_tree if modifier.type == "NODES" and modifier.node_group else ()
    return [item for item in items if getattr(item, "in_out", "") == "INPUT"]


def _identifier(modifier: Modifier, name: str) -> str:
    return str(next(socket.identifier for socket in input_sockets(modifier) if socket.name == name))


def get_input(modifier: Modifier, name: str) -> Any:
    """A Geometry Nodes modifier's input, by its label."""
    identifier = _identifier(modifier, name)
    if _INPUTS_ARE_PROPERTIES:
        return getattr(getattr(modifier.properties.inputs, identifier, None), "value", None)
    return modifier.get(identifier)


def set_inputs(modifier: Modifier, values: Mapping[str, object]) -> None:
    """Set inputs by label. Those that already match are left, so nothing is re-evaluated."""
    for name, value in values.items():
        if get_input(modifier, name) == value:
            continue
        if _INPUTS_ARE_PROPERTIES:
            getattr(modifier.properties.inputs, _identifier(modifier, name)).value = value
        else:
            modifier[_identifier(modifier, name)] = value
        modifier.id_data.update_tag()
        if isinstance(value, bpy.types.ID):
            modifier.node_group = modifier.node_group  # makes Blender notice the new dependency


def input_property(modifier: Modifier, name: str) -> tuple[object, str]:
    """The owner and the name of an input's property, as `layout.prop` takes them."""
    identifier = _identifier(modifier, name)
    if _INPUTS_ARE_PROPERTIES:
        return getattr(modifier.properties.inputs, identifier), "value"
    return modifier, f'["{identifier}"]'


def input_path(modifier: Modifier, name: str) -> str:
    """From its object, as keyframes and drivers name it."""
    identifier = _identifier(modifier, name)
    tail = f".properties.inputs.{identifier}.value" if _INPUTS_ARE_PROPERTIES else f'["{identifier}"]'
    return modifier.path_from_id() + tail


def input_attribute(modifier: Modifier, name: str) -> str:
    """The attribute that an input reads in place of its value, if any."""
    identifier = _identifier(modifier, name)
    if _INPUTS_ARE_PROPERTIES:
        held = getattr(modifier.properties.inputs, identifier, None)
        return str(held.attribute_name) if getattr(held, "type", "") == "ATTRIBUTE" else ""
    return str(modifier[f"{identifier}_attribute_name"]) if modifier.get(f"{identifier}_use_attribute") else ""


def inputs_of(modifier: Modifier) -> dict[str, object]:
    return {socket.name: get_input(modifier, socket.name) for socket in input_sockets(modifier)}


def object_fields(user: Modifier | Constraint) -> list[str]:
    """The properties through which it reads an object now."""
    pointers = (prop.identifier for prop in user.bl_rna.properties if prop.type == "POINTER" and not prop.is_readonly)
    return [name for name in pointers if isinstance(getattr(user, name), bpy.types.Object)]


def replace_objects(user: Modifier | Constraint, replacement: Callable[[Object], Object]) -> None:
    for name in object_fields(user):
        setattr(user, name, replacement(getattr(user, name)))
    if isinstance(user, bpy.types.Modifier):
        read = {name: value for name, value in inputs_of(user).items() if isinstance(value, bpy.types.Object)}
        set_inputs(user, {name: replacement(obj) for name, obj in read.items()})
    for item in getattr(user, "targets", ()):  # of an Armature constraint
        item.target = item.target and replacement(item.target)


def uses_nodes(material: Material) -> bool:
    return bool(bpy.app.version >= (5, 0) or material.use_nodes)


def set_uses_nodes(material_or_world: Material | World, value: bool) -> None:
    if bpy.app.version < (5, 0):
        material_or_world.use_nodes = value


def curves_of(owner: ID) -> list[FCurve]:
    """The F-curves that animate a data-block: in its action, its NLA strips and its drivers."""
    data = owner.animation_data
    if data is None:
        return []
    curves = list(data.drivers)
    users: list[AnimData | NlaStrip] = [data, *(strip for track in data.nla_tracks for strip in track.strips)]
    for user in users:
        if user.action is None:
            continue
        if not ACTIONS_HAVE_SLOTS:
            curves += user.action.fcurves
        elif user.action_slot:
            bags = (strip.channelbag(user.action_slot) for layer in user.action.layers for strip in layer.strips)
            curves += [curve for bag in bags if bag for curve in bag.fcurves]
    return curves


def drop_keyframes(data: AnimData) -> None:
    data.use_tweak_mode = False
    data.action = None
    for track in list(data.nla_tracks):
        data.nla_tracks.remove(track)


def unset(owner: ID, name: str) -> None:
    """Forget a property group."""
    owner.property_unset(name)
    owner.pop(name, None)


def drop_old_copy(owner: ID, name: str) -> None:
    """Blender 5 copies an older file's property groups into custom properties, which keep what they point at alive."""
    if bpy.app.version >= (5, 0):
        owner.pop(name, None)

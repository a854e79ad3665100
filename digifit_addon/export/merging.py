"""What makes copies cheap to draw: one mesh, and few bones on a vertex."""

from collections.abc import Container, Mapping, Sequence

import bpy
import numpy as np
from bpy.types import Object

from ..blender import arrays, drivers, shape_keys, vertex_groups
from ..blender.stage import Stage
from ..errors import DigiFitError
from ..preview import modifiers
from ..wardrobe.bake.layout import artists_uv_map
from ..wardrobe.garments.importing import hang_on


def limit_influences(copy: Object, most: int) -> None:
    keep_strongest(copy, deforming(copy), most)


def deforming(copy: Object) -> frozenset[str]:
    rig = modifiers.rig_of(copy)
    return frozenset(bone.name for bone in rig.data.bones if bone.use_deform) if rig else frozenset()


def keep_strongest(copy: Object, bones: Container[str], most: int) -> None:
    """Of these bones on each vertex, with weights that add up to 1."""
    weights = vertex_groups.read(copy).only(bones)
    if not weights.names:
        return
    order = np.lexsort((-weights.value, weights.vertex))
    rank = np.empty(len(order), int)
    rank[order] = np.arange(len(order)) - np.searchsorted(weights.vertex, weights.vertex)
    weights.value[rank >= most] = 0
    weights.value /= weights.totals()[weights.vertex]
    everything = list(range(weights.count))
    for group in copy.vertex_groups:
        if group.name in bones:
            group.remove(everything)
    vertex_groups.write(copy, weights)


def share_rig(copies: Mapping[Object, Object]) -> None:
    """One mesh has one rig. What stood still goes with its root bone."""
    rig = next(filter(None, map(modifiers.rig_of, copies.values())), None)
    for obj, copy in copies.items() if rig else ():
        if not (own := modifiers.rig_of(copy)):
            root = next((bone for bone in rig.data.bones if bone.use_deform), rig.data.bones[0])
            hang_on(copy, rig, root.name)
        elif own != rig:
            raise DigiFitError('"{}" is on an armature of its own, so it cannot be merged. Use Follow Body.', obj.name)


def merge(stage: Stage, copies: Sequence[Object]) -> Object:
    """Join copies that `to_world` has placed into the first. The others stay as they are."""
    first, others = copies[0], [stage.copy(copy) for copy in copies[1:] if copy.data.polygons]
    for other in others:
        other.data = stage.adopt(other.data.copy())
    parts = [first, *others]
    for part in parts:
        _own_materials(part)
    _share_layers(parts)
    keys = _share_keys(parts)
    if others:
        # Joining deletes the objects, though not their meshes.
        stage.owned = [block for block in stage.owned if block not in others]
        with bpy.context.temp_override(
            scene=stage.scene, view_layer=stage.view_layer, active_object=first, selected_editable_objects=parts
        ):
            bpy.ops.object.join()
    for key in shape_keys.sliders(first):
        if (source := keys[key.name]).id_data != key.id_data:
            key.slider_min, key.slider_max, key.value, key.mute = (
                source.slider_min,
                source.slider_max,
                source.value,
                source.mute,
            )
            if curve := drivers.find(source.id_data, source.path_from_id("value")):
                owner = key.id_data
                (owner.animation_data or owner.animation_data_create()).drivers.from_existing(src_driver=curve)
    return first


def _own_materials(part: Object) -> None:
    """On the mesh, and at least one slot, or its faces would take another part's."""
    if not part.material_slots:
        part.data.materials.append(None)
    for slot in part.material_slots:
        material, slot.link = slot.material, "DATA"
        slot.material = material


def _share_layers(parts: Sequence[Object]) -> None:
    """Blender joins UV maps and colours by name. Textures must find theirs, and colours must not darken."""
    name = next(filter(None, (artists_uv_map(part.data) for part in parts)), "")
    colours = {layer.name: layer.domain for part in parts for layer in part.data.color_attributes}
    for part in parts:
        mesh = part.data
        if (own := artists_uv_map(mesh)) and own != name:
            if name in mesh.uv_layers:
                mesh.uv_layers[name].name = f"{name} Other"
            mesh.uv_layers[own].name = name
            _unname_uv_map(part, own)
        for colour, domain in colours.items():
            if colour not in mesh.attributes:
                arrays.write(
                    mesh, colour, np.ones((len(mesh.vertices if domain == "POINT" else mesh.loops), 4)), domain
                )


def _unname_uv_map(part: Object, name: str) -> None:
    """A node that names no map reads the one that renders. The materials are the Copier's."""
    for material in filter(None, part.data.materials):
        for node in material.node_tree.nodes if material.node_tree else ():
            if getattr(node, "uv_map", None) == name:
                node.uv_map = ""


def _share_keys(parts: Sequence[Object]) -> dict[str, bpy.types.ShapeKey]:
    """Keys of one name become one, set as the first of them is. Where another was not, its shape makes up for it."""
    keyed = [part for part in parts if shape_keys.sliders(part)]
    keys = {key.name: key for part in reversed(keyed) for key in shape_keys.sliders(part)}
    shown = {name: value for part in reversed(keyed) for name, value in shape_keys.values(part).items()}
    if keyed and not shape_keys.blocks(parts[0]):
        parts[0].shape_key_add(name="Basis")
    for part in keyed:
        lack = {name: value - shown[name] for name, value in shape_keys.values(part).items()}
        shape_keys.displace(part, shape_keys.mix(shape_keys.deltas(part), lack))
        shape_keys.blocks(part)[0].name = shape_keys.blocks(parts[0])[0].name
        arrays.set_positions(part.data, shape_keys.basis(part))  # which stands in for the keys that it lacks
    return keys

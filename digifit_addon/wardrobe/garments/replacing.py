"""A fit or an import that is made again takes the earlier one's place, and what the artist added to that."""

from collections.abc import Callable

import bpy
import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ...blender import arrays, compat, shape_keys, space, unkeyed, vertex_groups
from ...errors import DigiFitError
from ...geometry import neighbours
from ...geometry.mesh import transform
from ...preview import modifiers, upkeep
from ...preview.nodes.hair import HAIR
from ...store import identity, origins, state
from ...store.character import Character
from ...store.records import stored
from . import edits
from .edits import FACE_SLOTS, GROUP, MODIFIERS, SHAPE, SLIDER, SLOT, Part


def delete(obj: Object) -> None:
    bpy.data.batch_remove([obj, obj.data] if obj.data.users == 1 else [obj])


def replace(old: Object | None, fresh: Object, remove: Callable[[Object], None] = delete) -> Object:
    """An object like old, with the mesh of fresh, which is used up. Old is removed, unless its mesh was edited."""
    if old is None:
        return fresh
    with space.object_mode():
        wanted = edits.digests(fresh)
        made = edits.as_made(old) or wanted
        changed = edits.changed(made, edits.digests(old))
        same_faces = old.type == "MESH" and np.array_equal(
            arrays.corner_vertices(old.data), arrays.corner_vertices(fresh.data)
        )
        if edits.as_made(old) is None:  # then only the new one tells how it was, up to rounding
            changed -= edits.alike(old, fresh)
        kinds = {kind for kind, _ in changed}
        edited = SHAPE in kinds or (FACE_SLOTS in kinds and not same_faces)

        new, name = _combined(old, fresh), fresh.name
        if MODIFIERS not in kinds and made[MODIFIERS, ""] != wanted[MODIFIERS, ""]:
            _take_modifiers(new, fresh)
        _take_hair_fit(new, old, fresh)
        _keep_edits(new, old, changed, same_faces)
        edits.record(new, wanted)
        bpy.data.objects.remove(fresh)
        _take_place(new, old)
        identifier = identity.peek(old)
        if edited:
            identity.give(old, identity.of_duplicate(identifier))
            new[origins.RECORD]["kept"] = identity.peek(old)
            if not state.is_layer(old):
                old.hide_viewport = old.hide_render = True
        else:
            name = old.name
            for collection in old.users_collection:
                collection.objects.unlink(old)
            old.user_remap(new)
            remove(old)
        new.name = new.data.name = name
        identity.give(new, identifier)
        upkeep.tidy()
        if state.is_layer(new):
            unkeyed.settle(stored(new).outfit)
    return new


def warnings(obj: Object) -> list[DigiFitError]:
    kept = obj[origins.RECORD].get("kept") if origins.kind_of(obj) else None
    return [
        DigiFitError('"{}" may have been edited by hand, so it was kept. "{}" takes its place.', old.name, obj.name)
        for old in (identity.objects() if kept else ())
        if identity.peek(old) == kept
    ]


def _combined(old: Object, fresh: Object) -> Object:
    """Starting from a copy keeps all that an object can have: constraints, animation, properties and settings."""
    new = old.copy()
    if state.is_layer(new):
        upkeep.release([new])
    new.data, new.parent, new.parent_type, new.parent_bone = (
        fresh.data,
        fresh.parent,
        fresh.parent_type,
        fresh.parent_bone,
    )
    new.matrix_parent_inverse, new.rotation_mode = fresh.matrix_parent_inverse, fresh.rotation_mode
    for field in ("location", "rotation_euler", "rotation_quaternion", "rotation_axis_angle", "scale"):
        setattr(new, field, getattr(fresh, field))
    for key in {*old.keys(), *fresh.keys()} - {origins.RECORD}:
        if key.startswith("digifit_"):
            new.pop(key, None)
            if key in fresh:
                new[key] = fresh[key]
    new[origins.RECORD]["kind"] = origins.kind_of(fresh)
    new[origins.RECORD].pop("kept", None)
    for collection in old.users_collection:
        collection.objects.link(new)
    return new


def _take_modifiers(new: Object, fresh: Object) -> None:
    new.modifiers.clear()
    with bpy.context.temp_override(object=fresh, active_object=fresh, selected_objects=[fresh, new]):
        for modifier in modifiers.artists(fresh):
            bpy.ops.object.modifier_copy_to_selected(modifier=modifier.name)


def _take_hair_fit(new: Object, old: Object, fresh: Object) -> None:
    """It stays raised by as much as the artist raised it."""
    if fit := modifiers.find(fresh, HAIR):
        now = compat.get_input(modifiers.find(old, HAIR), "Offset")
        offset = compat.get_input(fit, "Offset") + now - old["digifit_hair"].get("offset", now)
        inputs = {name: value for name, value in compat.inputs_of(fit).items() if name != "Geometry"}
        compat.set_inputs(modifiers.find(new, HAIR), {**inputs, "Offset": offset})


def _keep_edits(new: Object, old: Object, changed: set[Part], same_faces: bool) -> None:
    if groups := [name for kind, name in changed if kind == GROUP]:
        _keep_groups(new, old, sorted(groups), same_faces)
    for number in sorted(int(name) for kind, name in changed if kind == SLOT):
        while len(new.data.materials) <= number:
            new.data.materials.append(None)
        new.data.materials[number] = old.data.materials[number] if number < len(old.data.materials) else None
    if (FACE_SLOTS, "") in changed and same_faces:
        slots = arrays.get(old.data.polygons, "material_index", dtype=np.int32)
        arrays.put(new.data.polygons, "material_index", slots, np.int32)
    values = {key.name: key.value for key in shape_keys.sliders(old) if (SLIDER, key.name) in changed}
    for key in shape_keys.sliders(new):
        key.value = values.get(key.name, key.value)


def _keep_groups(new: Object, old: Object, names: list[str], same_faces: bool) -> None:
    for name in names:
        if name in new.vertex_groups:
            new.vertex_groups.remove(new.vertex_groups[name])
        if name in old.vertex_groups:
            new.vertex_groups.new(name=name)
    weights = vertex_groups.read(old).under(names)
    if not same_faces or len(old.data.vertices) != len(new.data.vertices):
        nearest = neighbours.nearest(*(transform(space.rest_matrix(o), arrays.positions(o.data)) for o in (new, old)))
        weights = weights.at(nearest[:, None], np.ones((len(nearest), 1)))
    vertex_groups.write(new, weights)


def _take_place(new: Object, old: Object) -> None:
    """In its wardrobe, and under its children."""
    if wearer := Character.find(old):
        wearer.hand_over(old, new)
    shift = Matrix(np.linalg.inv(space.rest_matrix(new)) @ space.rest_matrix(old))
    for child in [child for child in old.children if child.parent_type == "OBJECT" and state.HELPER not in child]:
        inverse = shift @ child.matrix_parent_inverse
        child.parent, child.matrix_parent_inverse = new, inverse

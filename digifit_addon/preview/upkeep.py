"""Keeps characters whole when their objects are duplicated, deleted or appended, and removes them."""

from collections import defaultdict
from collections.abc import Sequence

import bpy
from bpy.types import ID, Object

from ..blender import builder, compat, stage, unkeyed
from ..store import marks, migrations, state
from ..store.character import Character, all_layers, all_outfits, layer_key, worn_key
from ..store.records import settings_of, stored
from . import hanging, heels, materials, modifiers, renewing, stand_ins, visibility, wiring
from .nodes import layer


def repair() -> None:
    """Deletes no data-block: it runs from handlers, where the dependency graph still points at them."""
    migrations.migrate()
    renewing.renew_groups()
    renumbered = []
    for outfit in _editable_outfits():
        if _separate_duplicates(Character(outfit)):
            renumbered.append(outfit)
    _separate_projections()
    _claim_strays()
    stand_ins.refresh()
    for outfit in all_outfits():
        if not outfit.library and settings_of(outfit).version <= state.FORMAT:
            wiring.wire(Character(outfit))
    for obj in all_layers():
        if not stored(obj).outfit and state.is_local(obj):  # its outfit object was deleted
            modifiers.uninstall(obj)
    hanging.wire_all()
    heels.wire_all()
    for outfit in renumbered:
        unkeyed.settle(outfit)


def _editable_outfits() -> list[Object]:
    return [o for o in all_outfits() if state.is_local(o) and settings_of(o).version <= state.FORMAT]


def _oldest_first(objects: Sequence[Object]) -> list[Object]:
    return sorted(objects, key=lambda obj: obj.session_uid)


def _separate_duplicates(character: Character) -> bool:
    """Copies that include a body become a character of their own; other copies, new garments. False if none."""
    seen: dict[tuple[bool, int], int] = defaultdict(int)
    generations = defaultdict(list)
    for obj in _oldest_first(character.members):
        key = stored(obj).is_body, stored(obj).slot
        if seen[key]:
            generations[seen[key]].append(obj)
        seen[key] += 1
    for copies in generations.values():
        body = next((obj for obj in copies if stored(obj).is_body), None)
        if body is None:
            for obj in copies:
                source = next(o for o in _oldest_first(character.garments) if stored(o).slot == stored(obj).slot)
                character.add_garments({obj: character.wears(obj)}, over=source)
            continue
        outfit = character.outfit.copy()
        outfit.name = f"{body.name} Outfit"
        if outfit.animation_data and outfit.animation_data.action:
            outfit.animation_data.action = outfit.animation_data.action.copy()
        for collection in filter(state.is_local, body.users_collection):
            collection.objects.link(outfit)
        for obj in copies:
            stored(obj).outfit = outfit
    return bool(generations)


def _separate_projections() -> None:
    """Each garment, and each body, has a projection object to itself. Their meshes may be shared."""
    owners: dict[Object, Object] = {}
    copies: dict[tuple[Object, Object], Object] = {}
    for obj in _oldest_first(all_layers()):
        data = stored(obj)
        if not (data.projection and state.is_local(obj)):
            continue
        owner = data.outfit if data.is_body else obj
        if owners.setdefault(data.projection, owner) != owner:
            key = data.projection, owner
            data.projection = copies[key] = copies.get(key) or data.projection.copy()


def _claim_strays() -> None:
    """Appending gives an object of its own to each mesh that has none, ours among them."""
    for obj in bpy.data.objects:
        if obj.type == "MESH" and state.HELPER in obj.data and state.HELPER not in obj and state.is_local(obj):
            obj[state.HELPER] = obj.hide_viewport = obj.hide_render = True


def forget_maps(obj: Object) -> None:
    stored(obj).mask = stored(obj).normal_map = stored(obj).drape_map = None
    stored(obj).baked = ""


def forget(obj: Object) -> None:
    stored(obj).outfit = stored(obj).projection = None
    forget_maps(obj)
    obj.pop(heels.RECORD, None)
    compat.unset(obj, "digifit")


def release(objects: Sequence[Object]) -> None:
    """Leave these bodies and garments as they were before DigiFit."""
    migrations.migrate()
    stand_ins.restore(objects)
    for obj in objects:
        modifiers.uninstall(obj)
        if not stored(obj).is_body:
            visibility.release_visibility(obj)
        forget(obj)
    still_used = {obj.data for obj in all_layers()}
    for obj in objects:
        if obj.type == "MESH" and obj.data not in still_used:
            marks.clear(obj.data)
            if group := obj.vertex_groups.get(layer.CULLED_GROUP):
                obj.vertex_groups.remove(group)


def tidy() -> None:
    """Repair, then delete whatever DigiFit made that nothing needs any more."""
    stage.sweep()
    for outfit in _editable_outfits():
        character = Character(outfit)
        if not character.members:
            action = outfit.animation_data and outfit.animation_data.action
            bpy.data.objects.remove(outfit)
            if action and not action.users:
                bpy.data.actions.remove(action)
            continue
        kept = {key(garment) for garment in character.garments for key in (worn_key, layer_key, visibility.hidden_key)}
        for key in set(outfit.keys()) - kept:
            if key.startswith(("worn_", "layer_", "hidden_")):
                del outfit[key]
    repair()
    _delete_unused_objects()
    materials.unpatch_unused(all_layers())
    for _ in range(2):  # groups hold images, and materials hold groups
        builder.remove_unused()
        # Not by their user counts, which Blender 5.2 leaves too high when a modifier is removed.
        blanks = [m for m in bpy.data.materials if state.HELPER in m and state.is_local(m)]
        bpy.data.batch_remove(
            [m for m, users in bpy.data.user_map(subset=blanks).items() if not users] if blanks else []
        )
        for kind in (bpy.data.meshes, bpy.data.images):
            bpy.data.batch_remove([b for b in kind if state.HELPER in b and not b.users and state.is_local(b)])
    for obj in filter(state.is_local, all_layers()):  # new data takes the names that the old has freed
        data = stored(obj)
        _name(data.mask, f"{obj.name} Mask")
        _name(data.normal_map, f"{obj.name} Normal")
        _name(data.drape_map, f"{obj.name} Drape")
        for block in (data.projection, data.projection.data) if data.projection else ():
            _name(block, f".{obj.name} Projection")


def _name(block: ID, name: str) -> None:
    if block and block.name.startswith(state.UNNAMED):
        block.name = name


def _delete_unused_objects() -> None:
    helpers = [obj for obj in bpy.data.objects if state.HELPER in obj and state.is_local(obj)]
    if not helpers:
        return
    for collection in (*bpy.data.collections, *(scene.collection for scene in bpy.data.scenes)):
        if state.is_local(collection):  # appending puts them there
            for obj in [obj for obj in collection.objects if state.HELPER in obj]:
                collection.objects.unlink(obj)
    users = bpy.data.user_map(subset=helpers, value_types={"OBJECT"})
    unused: set[Object] = set()
    while freed := {obj for obj in set(helpers) - unused if not users[obj] - unused - {obj}}:  # helpers read helpers
        unused |= freed
    bpy.data.batch_remove(list(unused))

"""Notices changes made outside DigiFit. The preview itself needs none of this."""

import bpy
import numpy as np
from bpy.app.handlers import persistent
from bpy.types import Depsgraph, Object, Scene

from .blender import arrays, stage
from .preview import cache, hanging, materials, modifiers, stand_ins, upkeep, visibility
from .preview.nodes.layer import SHRINK
from .store import state
from .store.character import Character, all_outfits
from .wardrobe.bake.fingerprint import Fingerprints, has_old_stamp
from .wardrobe.garments import status

_census: list[bytes] = []


def repair_if_needed() -> None:
    """Cheap unless objects came or went."""
    if stage.is_open():
        return
    kinds = bpy.data.objects, bpy.context.scene.objects, bpy.data.images
    census = [arrays.get(kind, "session_uid", dtype=np.int32).tobytes() for kind in kinds]
    if census != _census:
        _census[:] = census
        upkeep.repair()
        status.forget()


@persistent
def _updated(_scene: Scene, depsgraph: Depsgraph) -> None:
    changed = [update.id.original for update in depsgraph.updates]
    status.forget(changed)
    if stage.is_open():
        return
    repair_if_needed()
    for material in changed:
        if isinstance(material, bpy.types.Material) and materials.RESTORE in material:
            materials.patch(material)
    objects = [block for block in changed if isinstance(block, bpy.types.Object) and not block.library]
    for character in map(Character, outfits := [*filter(state.is_outfit, objects)]):
        visibility.show(character)
        cache.wire(character)
    if any(isinstance(block, bpy.types.Scene | bpy.types.Collection) for block in changed) or any(
        map(visibility.has_own_driver, objects)
    ):
        for outfit in set(all_outfits()).difference(outfits):
            visibility.note_hidden(Character(outfit))
    for obj in objects:
        hanging.wire(obj)
    if any(map(_needs_wiring, objects)):
        upkeep.repair()


def _needs_wiring(obj: Object) -> bool:
    """A modifier has been aimed at a layer, or a layer has been given a new material."""
    if not state.is_local(obj) or state.HELPER in obj:
        return False
    if modifiers.is_push_misplaced(obj):
        return True
    return stand_ins.aims_at_layer(obj) or bool(modifiers.find(obj, SHRINK) and not materials.all_patched(obj))


@persistent
def _replaced(*_: object) -> None:
    _census.clear()
    repair_if_needed()


@persistent
def _loaded(*_: object) -> None:
    stage.sweep(loaded=True)
    _replaced()
    for character in map(Character, all_outfits()):
        readable = character.parts and not any(obj.mode == "EDIT" for obj in character.members)
        if readable and character.settings.version <= state.FORMAT and any(map(has_old_stamp, character.members)):
            Fingerprints(character)  # which judges the bakes of an earlier release, before anything is edited


@persistent
def _before_saving(*_: object) -> None:
    upkeep.repair()


@persistent
def _before_frame(*_: object) -> None:
    status.note_new_frame()
    # A script may delete a garment and render with no update in between. In the window, these
    # calls come from the render thread, and _updated has already run.
    if bpy.app.background:
        repair_if_needed()


@persistent
def _before_render(scene: Scene, *_: object) -> None:
    if bpy.app.background:
        upkeep.repair()
        for outfit in all_outfits():
            visibility.note_hidden(Character(outfit), scene)


HANDLERS = {
    "depsgraph_update_post": _updated,
    "load_post": _loaded,
    "undo_post": _replaced,
    "redo_post": _replaced,
    "save_pre": _before_saving,
    "frame_change_pre": _before_frame,
    "render_init": _before_render,
}

"""Notices changes made outside DigiFit. The preview itself needs none of this."""

import bpy
from bpy.app.handlers import persistent
from bpy.types import Depsgraph, Object, Scene

from .blender import stage
from .garments import status
from .preview import materials, modifiers, stand_ins, upkeep, visibility
from .preview.nodes.layer import SHRINK
from .store import state
from .store.character import Character

_census: tuple[int, ...] = ()


def repair_if_needed() -> None:
    """Cheap unless objects came or went."""
    global _census
    census = (len(bpy.data.objects), len(bpy.context.scene.objects), len(bpy.data.images))
    if census != _census and not stage.is_open():
        _census = census
        upkeep.repair()
        status.forget()


@persistent
def _updated(_scene: Scene, depsgraph: Depsgraph) -> None:
    if stage.is_open():
        return
    repair_if_needed()
    changed = [update.id.original for update in depsgraph.updates]
    status.forget(changed)
    objects = [block for block in changed if isinstance(block, bpy.types.Object) and not block.library]
    for outfit in filter(state.is_outfit, objects):
        visibility.show(Character(outfit))
    if any(map(_needs_wiring, objects)):
        upkeep.repair()


def _needs_wiring(obj: Object) -> bool:
    """A modifier has been aimed at a layer, or a layer has been given a new material."""
    if not state.is_local(obj) or state.HELPER in obj:
        return False
    return stand_ins.aims_at_layer(obj) or bool(modifiers.find(obj, SHRINK) and not materials.all_patched(obj))


@persistent
def _replaced(*_: object) -> None:
    global _census
    _census = ()
    repair_if_needed()


@persistent
def _before_saving(*_: object) -> None:
    upkeep.repair()


@persistent
def _before_frame(*_: object) -> None:
    # A script may delete a garment and render with no update in between. In the window, these
    # calls come from the render thread, and _updated has already run.
    if bpy.app.background:
        repair_if_needed()


@persistent
def _before_render(*_: object) -> None:
    if bpy.app.background:
        upkeep.repair()


HANDLERS = {
    "depsgraph_update_post": _updated,
    "load_post": _replaced,
    "undo_post": _replaced,
    "redo_post": _replaced,
    "save_pre": _before_saving,
    "frame_change_pre": _before_frame,
    "render_init": _before_render,
}

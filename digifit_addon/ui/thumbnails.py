"""Garments' icons. A timer draws those that the panel has asked for, one at a time, and nothing is saved."""

import bpy
import bpy.utils.previews
import numpy as np
from bpy.app.handlers import persistent
from bpy.types import Depsgraph, Object, Scene

from .. import api, services
from .base import redraw_panel
from .widgets import is_occupied

_SIZE, _SMALL = 128, 32
_PAUSE = 0.02  # seconds between two

_icons: list[bpy.utils.previews.ImagePreviewCollection] = []
_drawn: dict[int, set[int]] = {}  # by the garment's session_uid: those of its mesh and materials
_wanted: dict[int, None] = {}


def _sources(garment: Object) -> set[int]:
    return {block.session_uid for block in (garment.data, *(slot.material for slot in garment.material_slots)) if block}


def icon(garment: Object) -> int:
    """0 until it has been drawn."""
    if _drawn.get(garment.session_uid) != _sources(garment):
        _wanted[garment.session_uid] = None
        if not bpy.app.timers.is_registered(draw_next):
            bpy.app.timers.register(draw_next)
    preview = _icons[0].get(str(garment.session_uid)) if _icons else None
    return preview.icon_id if preview else 0


def draw_next() -> float | None:
    if is_occupied() or bpy.context.mode.startswith("EDIT"):
        return 0.5
    asked = {obj.session_uid: obj for obj in bpy.data.objects if obj.session_uid in _wanted}
    garment = next((asked[uid] for uid in _wanted if uid in asked), None)
    _wanted.clear()  # the redraw asks again for what is still in sight
    if garment is None:
        return None
    _drawn[garment.session_uid] = _sources(garment)
    _keep(str(garment.session_uid), api.thumbnail(garment, _SIZE))
    redraw_panel()
    return _PAUSE


def asset_icon(asset: services.Shelved) -> int:
    name, (height, width, _) = f"{asset.file} {asset.stamp}", asset.picture.shape
    if not (height and width):
        return 0
    if not (_icons and name in _icons[0]):
        rows, columns = (np.arange(2 * _SIZE) * size // (2 * _SIZE) for size in (height, width))
        _keep(name, _smaller(asset.picture[rows][:, columns] / np.float32(255), 2))
    return int(_icons[0][name].icon_id)


def _smaller(pixels: services.Array, step: int) -> services.Array:
    return pixels.reshape(len(pixels) // step, step, -1, step, 4).mean((1, 3))


def _keep(name: str, pixels: services.Array) -> None:
    if not _icons:
        _icons.append(bpy.utils.previews.new())
    if name in _icons[0]:
        del _icons[0][name]
    preview, pixels = _icons[0].new(name), services.backlit(pixels)
    preview.image_size, preview.icon_size = (_SIZE, _SIZE), (_SMALL, _SMALL)
    preview.image_pixels_float.foreach_set(pixels.ravel())
    preview.icon_pixels_float.foreach_set(_smaller(pixels, _SIZE // _SMALL).ravel())


@persistent
def _updated(_scene: Scene, depsgraph: Depsgraph) -> None:
    kinds = bpy.types.Mesh, bpy.types.Curves, bpy.types.Material
    if edited := {update.id.original.session_uid for update in depsgraph.updates if isinstance(update.id, kinds)}:
        for uid in [uid for uid, sources in _drawn.items() if sources & edited]:
            del _drawn[uid]


@persistent
def _forget(*_: object) -> None:
    _drawn.clear()
    _wanted.clear()
    if _icons:
        bpy.utils.previews.remove(_icons.pop())


HANDLERS = {"depsgraph_update_post": _updated, "load_post": _forget}


def unregister() -> None:
    if bpy.app.timers.is_registered(draw_next):
        bpy.app.timers.unregister(draw_next)
    _forget()

"""The sidebar with a large wardrobe."""

from collections.abc import Iterator

import bpy

from digifit_addon import api, registration
from digifit_addon.ui import browser
from digifit_addon.ui.properties import character_of, picks

from . import scenes
from .timing import Row, median_ms, once

_FRAME_MS = 1e3 / 60


def panel() -> Iterator[Row]:
    """What Python does for a redraw, short of making the buttons, which are as many for any wardrobe."""
    body, garments = scenes.character()
    api.add_garments(body, scenes.copies([garments[name] for name in scenes.OTHER], 500))
    context, wardrobe = bpy.context, api.garments(body)
    picks(context).body = body
    toggle = bpy.ops.digifit.toggle_garment  # type: ignore[attr-defined]
    classes = [cls for module in registration._MODULES for cls in module.CLASSES]
    polled = [cls for cls in classes if hasattr(cls, "poll") and issubclass(cls, bpy.types.Panel)]

    def redraw(_: int) -> None:
        for cls in polled:
            cls.poll(context)
        for _ in range(15):  # the buttons in sight
            toggle.poll()
        browser.shown(context, character_of(context))

    def click(number: int) -> None:
        toggle(garment=wardrobe[number // 2].name)
        context.view_layer.update()

    yield Row("Redraw the panel with 500 garments, against a frame", median_ms(redraw, 20), _FRAME_MS, "ms", 1)
    yield Row("Put on one of 500, against a frame", median_ms(click, 10), _FRAME_MS, "ms", 12)
    yield Row("Draw a thumbnail, against a frame", 1e3 * once(lambda: api.thumbnail(wardrobe[0])), _FRAME_MS, "ms", 6)


WORKS = (panel,)

"""Playback with loose cloth and shape keys."""

from collections.abc import Iterator

from digifit_addon import api
from digifit_addon.blender import compat
from digifit_addon.preview import modifiers
from digifit_addon.preview.nodes.layer import SHRINK
from digifit_addon.store.records import settings_of, stored

from . import scenes
from .timing import Row, bake_seconds, frame_ms, unfitted_ms

LOOSE = scenes.FIVE if scenes.REAL else [*scenes.FIVE[:-1], "Skirt"]
CLOSE = scenes.OTHER if scenes.REAL else ["Trousers", "T-Shirt"]


def motion() -> Iterator[Row]:
    bare = unfitted_ms()
    body, garments = scenes.character()
    bake_seconds(body, [garments[name] for name in dict.fromkeys(LOOSE + CLOSE)])
    api.wear(body, [garments[name] for name in LOOSE])
    yield Row("Play five layers with loose cloth pushed, against unfitted", frame_ms(), bare, "ms", 25)

    api.wear(body, [garments[name] for name in CLOSE])
    close = frame_ms()
    for name in LOOSE:
        if name not in CLOSE:
            api.remove_garment(body, garments[name])
            garments[name].hide_viewport = True
    for name in CLOSE:  # the fit as it is, not amended for shape keys
        shrink = modifiers.find(garments[name], SHRINK)
        compat.set_inputs(shrink, {"Fit": settings_of(stored(body).outfit).switches})
    yield Row("Play nothing loose, against the fit at rest alone", close, frame_ms(), "ms", 1.1)  # 10% is timing noise


WORKS = (motion,)

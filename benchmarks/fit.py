"""Baking, playing and switching."""

import resource
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import bpy

from digifit_addon import api

from . import scenes
from .timing import Row, bake_seconds, cycles_seconds, eight, frame_ms, median_ms, switch_ms, unfitted_ms


def bake() -> Iterator[Row]:
    yield Row("Bake eight garments, against Cycles", bake_seconds(*eight()), cycles_seconds(), "s", 0.4)


def preview() -> Iterator[Row]:
    bare = unfitted_ms()
    body, garments = scenes.character()
    bake_seconds(body, list(garments.values()))
    api.wear(body, [garments[name] for name in scenes.FIVE])
    pushed = [garment for garment in api.worn(body) if api.stored(garment).push]
    for garment in pushed:
        api.configure_garment(body, garment, push=False)
    yield Row("Play five layers with no push, against unfitted", frame_ms(), bare, "ms", 3)
    for garment in pushed:
        api.configure_garment(body, garment, push=True)
    yield Row("Switch to five layers, against an unfitted frame", switch_ms(body, garments), bare, "ms", 35)
    unkeyed = frame_ms()
    api.keyframe_outfit(body, 1)
    api.wear(body, [garments[name] for name in scenes.OTHER])
    api.keyframe_outfit(body, 100)
    yield Row("Play a keyed outfit between changes, against unkeyed", frame_ms(), unkeyed, "ms", 1.2)


def size() -> Iterator[Row]:
    body, garments = scenes.character()
    before = _megabytes()
    api.add_garments(body, garments.values(), covers=None)
    api.bake(body)
    yield Row("What baking everything adds to a compressed file", _megabytes() - before, 9, "MB", 1)


def _megabytes() -> float:
    with tempfile.TemporaryDirectory() as folder:
        bpy.ops.wm.save_as_mainfile(filepath=str(path := Path(folder, "saved.blend")), compress=True, copy=True)
        return path.stat().st_size / 1e6


def hair() -> Iterator[Row]:
    bare, key = unfitted_ms(), scenes.hair_on_a_shape_key()

    def drag(number: int) -> None:
        key.value = number % 10 / 10
        bpy.context.view_layer.update()

    yield Row("Refit hair, against an unfitted frame", median_ms(drag, 200), bare, "ms", 15)


def dense() -> Iterator[Row]:
    plain = bake_seconds(*eight())
    yield Row("Bake ten times the triangles", bake_seconds(*eight(scenes.tenfold)), plain, "s", 12)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)
    yield Row("Peak memory so far, against 3 GB", peak, 3, "GB", 1)


def many() -> Iterator[Row]:
    seconds, frames = [], []
    for count in (20, 200):
        body, garments = scenes.character()
        wardrobe = scenes.copies([garments[name] for name in scenes.FIVE], count)
        seconds.append(bake_seconds(body, wardrobe))
        api.wear(body, wardrobe[:5])
        frames.append(frame_ms())
    yield Row("Bake 200 garments, against 20", seconds[1], seconds[0], "s", 11)
    yield Row("Play five of 200, against five of 20", frames[1], frames[0], "ms", 1.15)


WORKS = (dense, bake, preview, size, hair, many)

"""An outfit cut down for a phone."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import bpy

from digifit_addon import api

from . import scenes
from .timing import Row, bake_seconds, once

TEXTURED = ("Jeans", "Boots", "Tank", "Coat", "Gloves", "Ponytail", "Hat")


def budget() -> Iterator[Row]:
    if scenes.REAL:
        bpy.ops.wm.open_mainfile(filepath=str(scenes.ASSETS / "strangers.blend"))
        _, body, *worn = kept = [bpy.data.objects[name] for name in ("Standard Rig", "Standard", *TEXTURED)]
        bpy.data.batch_remove([obj for obj in bpy.data.objects if obj not in kept])
        api.add_garments(body, worn, covers=None)
        api.bake(body)
    else:
        body, garments = scenes.character()
        bake_seconds(body, worn := [garments[name] for name in scenes.FIVE])
    api.wear(body, worn)
    with tempfile.TemporaryDirectory() as folder:
        seconds = once(lambda: api.export_applied(body, Path(folder, "a.glb"), merge=True, triangles=10000, atlas=2048))
    yield Row("Export with 10,000 triangles and an atlas of 2,048, against a minute", seconds, 60, "s", 1)


WORKS = (budget,)

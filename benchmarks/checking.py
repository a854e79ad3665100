"""Checking an animation, and adding garments."""

from collections.abc import Iterator

import bpy

from digifit_addon import api

from . import scenes
from .timing import Row, bake_seconds, median_ms, once


def animation() -> Iterator[Row]:
    body, garments = scenes.character()
    worn = [garments[name] for name in scenes.FIVE]
    bake_seconds(body, worn)
    api.wear(body, worn)
    one = median_ms(lambda _: api.check(body), 3) / 1e3
    render = bpy.context.scene.render
    render.frame_map_old, render.frame_map_new = 30, 100  # spreads the keyed poses, so that no two frames are alike
    yield Row(
        "Check 100 frames, against one Check", once(lambda: api.check_animation(body, range(1, 101))), one, "s", 40
    )


def adding() -> Iterator[Row]:
    def seconds(count: int) -> float:
        body, garments = scenes.character()
        wardrobe = scenes.copies([garments[name] for name in scenes.FIVE], count)
        return once(lambda: api.add_garments(body, wardrobe))

    yield Row("Add 2,000 garments, against 200", seconds(2000), seconds(200), "s", 12)


WORKS = (animation, adding)

"""Clocks, and the baselines that work is measured against."""

import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import bpy
from bpy.types import Object

from digifit_addon import api

from . import scenes


class Row(NamedTuple):
    work: str
    measured: float
    against: float
    unit: str
    limit: float  # on measured / against


def once(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def median_ms(work: Callable[[int], object], runs: int) -> float:
    def run(number: int) -> float:
        return once(lambda: work(number))

    return 1e3 * statistics.median([run(number) for number in range(runs + 4)][4:])


def frame_ms() -> float:
    """The quickest of 30 passes through frames 2 to 30: other work on the machine can only add to a pass."""
    scene = bpy.context.scene

    def play() -> float:
        scene.frame_set(1)
        return statistics.mean(once(partial(scene.frame_set, frame)) for frame in range(2, 31))

    return 1e3 * min(play() for _ in range(30))


def unfitted_ms() -> float:
    _, garments = scenes.character()
    for name in scenes.FIVE:
        garments[name].hide_viewport = False
    return frame_ms()


def switch_ms(body: Object, garments: dict[str, Object]) -> float:
    """To five layers, from another outfit."""

    def switch(names: list[str]) -> None:
        api.wear(body, [garments[name] for name in names])
        bpy.context.view_layer.update()

    times = []
    for _ in range(30):
        switch(scenes.OTHER)
        times.append(1e3 * once(lambda: switch(scenes.FIVE)))
    return statistics.median(times)


def bake_seconds(body: Object, garments: list[Object]) -> float:
    api.add_garments(body, garments)
    return once(lambda: api.bake(body))


def eight(prepare: Callable[[Object], None] = lambda _: None) -> tuple[Object, list[Object]]:
    body, garments = scenes.character()
    chosen = [garments[name] for name in scenes.FIVE + scenes.OTHER]
    for obj in (body, *chosen):
        prepare(obj)
    return body, chosen


def cycles_seconds() -> float:
    """A mask and a normal map for each garment, selected to active."""
    body, garments = eight()
    scene, total = bpy.context.scene, 0.0
    scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 1, False
    nodes = body.data.materials[0].node_tree.nodes
    nodes.active = nodes.new("ShaderNodeTexImage")
    nodes.active.image = bpy.data.images.new("Target", 1024, 1024)
    bpy.context.view_layer.objects.active = body
    for garment in garments:
        for obj in scene.objects:
            obj.hide_viewport = obj.hide_render = obj not in (body, garment)
            obj.select_set(not obj.hide_render)
        start = time.perf_counter()
        for kind in ("EMIT", "NORMAL"):
            bpy.ops.object.bake(type=kind, use_selected_to_active=True, cage_extrusion=0.03, margin=4)
        total += time.perf_counter() - start
    return total

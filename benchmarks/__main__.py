"""make bench [ARGS="bake preview hair dense many"]. Exits 1 if a target is missed."""

import resource
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import bpy

import digifit_addon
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
    return median_ms(lambda number: bpy.context.scene.frame_set(1 + number % 30), 900)


def unfitted_ms() -> float:
    _, garments = scenes.character()
    for name in scenes.FIVE:
        garments[name].hide_viewport = False
    return frame_ms()


def bake_seconds(body: Any, garments: list[Any]) -> float:
    api.add_garments(body, garments)
    return once(lambda: api.bake(body))


def eight(prepare: Callable[[Any], None] = lambda _: None) -> tuple[Any, list[Any]]:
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


def bake() -> Iterator[Row]:
    yield Row("Bake eight garments, against Cycles", bake_seconds(*eight()), cycles_seconds(), "s", 0.7)


def preview() -> Iterator[Row]:
    bare = unfitted_ms()
    body, garments = scenes.character()
    bake_seconds(body, list(garments.values()))
    outfits = [[garments[name] for name in names] for names in (scenes.FIVE, scenes.OTHER)]
    api.wear(body, outfits[0])
    yield Row("Play five layers, against unfitted", frame_ms(), bare, "ms", 10)

    def switch(outfit: list[Any]) -> None:
        api.wear(body, outfit)
        bpy.context.view_layer.update()

    times = []
    for _ in range(30):
        switch(outfits[1])
        times.append(1e3 * once(lambda: switch(outfits[0])))
    yield Row("Switch to five layers, against an unfitted frame", statistics.median(times), bare, "ms", 50)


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
    yield Row("Play five of 200, against five of 20", frames[1], frames[0], "ms", 1.1)  # 10% is timing noise


def main(names: list[str]) -> int:
    digifit_addon.register()
    works = {work.__name__: work for work in (dense, bake, preview, hair, many)}
    if unknown := set(names) - set(works):
        sys.exit(f"No benchmark {', '.join(unknown)}. Choose from {', '.join(works)}.")
    rows = [row for name, work in works.items() if name in names or not names for row in work()]
    print(f"\nBlender {bpy.app.version_string}, on {'the shared assets' if scenes.REAL else 'the demo mannequin'}")
    print("| Work | Measured | Against | Ratio | Limit |\n|---|---|---|---|---|")
    for work, measured, against, unit, limit in rows:
        missed = " MISSED" if measured > limit * against else ""
        print(f"| {work} | {measured:.3g} {unit} | {against:.3g} {unit} | {measured / against:.3g} | {limit}{missed} |")
    return int(any(row.measured > row.limit * row.against for row in rows))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

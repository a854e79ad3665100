"""Fitting and baking a wardrobe on several bodies through the command line, with one worker and with two."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import bpy

from . import scenes
from .timing import Row, once

BODIES = ("Athlete", "Heavy", "TPose", "Statue")
HAIR = ("Bob", "Ponytail")


def _digifit(folder: Path, workers: int, *words: str | Path) -> float:
    """Seconds. The whole run is held to one core for each worker."""
    command = [sys.executable, "-c", "from digifit_addon.cli import script; script()", *words, "--jobs", str(workers)]
    # As after an install, modules are compiled once and not by every process.
    env = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(folder)}
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(cores)[:workers])
    try:
        return once(lambda: subprocess.run(command, env=env, check=True, capture_output=True))
    finally:
        os.sched_setaffinity(0, cores)


def _dress(studio: Path, garments: Sequence[str], body: str, workers: int) -> float:
    fitted, baked = (studio.with_name(f"{body} {len(garments)} {workers} {step}.blend") for step in ("fit", "bake"))
    fit = "--garments", *garments, "--standard", "Body", "--character", body
    bake = "--body", body, "--garments", *(f"{name} on {body}" for name in garments)
    times = (
        _digifit(studio.parent, workers, "fit-garment", studio, *fit, "-o", fitted),
        _digifit(studio.parent, workers, "bake", fitted, *bake, "-o", baked),
    )
    print(f"{body}, --jobs {workers}: {times[0]:.1f} s to fit, {times[1]:.1f} s to bake", file=sys.stderr)
    return sum(times)


def farm() -> Iterator[Row]:
    if not (scenes.REAL and hasattr(os, "sched_setaffinity") and len(os.sched_getaffinity(0)) > 1):
        print("The farm needs the shared assets, Linux and two cores: skipped.", file=sys.stderr)
        return
    garments = [name for name in scenes.character()[1] if name not in HAIR]
    with bpy.data.libraries.load(str(scenes.ASSETS / "bodies.blend")) as (offered, taken):  # type: ignore[func-returns-value, attr-defined]
        taken.objects = offered.objects
    for obj in taken.objects:
        bpy.context.scene.collection.objects.link(obj)
    with tempfile.TemporaryDirectory() as folder:
        bpy.ops.wm.save_as_mainfile(filepath=str(studio := Path(folder, "studio.blend")), copy=True)
        _dress(studio, garments[:1], BODIES[0], 1)  # compiles them
        times = [[_dress(studio, garments, body, workers) for workers in (1, 2)] for body in BODIES]
    one, two = zip(*times, strict=True)
    yield Row("Fit and bake on four bodies: two workers, against one", sum(two), sum(one), "s", 1 / 1.6)


WORKS = (farm,)

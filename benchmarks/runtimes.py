"""Changing outfits in the runtimes, against the same change in Blender, and the size of a package."""

import statistics
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from digifit_addon import api
from tools import engines

from . import scenes
from .timing import Row, bake_seconds, switch_ms

RUNS = 30
OUTFITS = [scenes.FIVE, scenes.OTHER]


def _javascript(folder: Path) -> list[float]:
    job = {"folders": [folder], "module": "/web/in-three.js", "call": "time", "outfits": OUTFITS, "runs": RUNS}
    return engines.ask(engines.browser("page.mjs"), job)


def _gdscript(folder: Path) -> list[float]:
    return engines.ask(engines.godot(folder, "time.gd"), {"outfits": OUTFITS, "runs": RUNS})


def _csharp(folder: Path) -> list[float]:
    command = engines.dotnet(folder, [*engines.CORE_SOURCES, engines.HARNESS / "dotnet" / "Dress.cs"])
    steps = [{"wear": outfit, "classic": False, "timed": True} for outfit in OUTFITS[::-1]] * RUNS
    case = engines.case(folder, engines.surfaces(folder / "wardrobe.glb"), steps, mirrored=False)
    return [state["ms"] for state in engines.ask(command, {"cases": [case]})[0][2::2]]


def _megabytes(folder: Path) -> float:
    """Without the viewer, which no game ships."""
    paths = [path for path in folder.rglob("*") if not path.relative_to(folder).parts[0].startswith("viewer")]
    return sum(path.stat().st_size for path in paths if path.is_file()) / 1e6


def runtimes() -> Iterator[Row]:
    body, garments = scenes.character()
    bake_seconds(body, list(garments.values()))
    api.configure(body, push=False)  # no runtime has it
    blender = switch_ms(body, garments)
    api.wear(body, [])
    with tempfile.TemporaryDirectory() as name:
        folders = {engine: Path(name, str(engine)) for engine in (None, "WEB", "GODOT")}
        for engine, folder in folders.items():
            api.export_wardrobe(body, folder, engine=engine)
        model = (folders["WEB"] / "wardrobe.glb").stat().st_size / 1e6
        own = [_megabytes(folders[engine]) - model for engine in ("WEB", None)]
        yield Row("A package less its plain model, against version 1", own[0], own[1], "MB", 0.5)
        for language, found, measure, engine, limit in (
            ("JavaScript", engines.CHROMIUM, _javascript, "WEB", 1),
            ("C#", engines.DOTNET, _csharp, "WEB", 1),
            ("GDScript", engines.GODOT, _gdscript, "GODOT", 5),
        ):
            if not found:
                print(f"No engine for {language}: skipped. See `make engines`.", file=sys.stderr)
                continue
            times = measure(folders[engine])
            print(f"{language}: the first change took {times[0]:.0f} ms", file=sys.stderr)
            yield Row(
                f"Switch to five layers in {language}, against Blender", statistics.median(times), blender, "ms", limit
            )


WORKS = (runtimes,)

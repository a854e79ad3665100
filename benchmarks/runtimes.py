"""Changing outfits in the runtimes, against the same change in Blender, and the size of a package."""

import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from digifit_addon import api
from tools import engines

from . import scenes
from .timing import Row, bake_seconds, switch_ms

ROOT, RELEASE = Path(__file__).resolve().parent.parent, "a0b2689"
_EXPORT = """
import os, sys, bpy, digifit_addon
from digifit_addon import api
digifit_addon.register()
bpy.ops.wm.open_mainfile(filepath=sys.argv[1])
body = bpy.data.objects["Body"]
api.add_garments(body, [obj for obj in bpy.data.objects if obj.type == "MESH" and obj != body])
api.bake(body)
api.wear(body, [])
api.export_wardrobe(body, "released")
os._exit(0)
"""
RUNS = 30
OUTFITS = [scenes.FIVE, scenes.OTHER]
SLOTS = (
    [["Trainers", "Boots"], ["Jeans", "Slacks", "Shorts"], ["TShirt", "Blouse", "Sweater", "VNeck", "TankTop"]]
    if scenes.REAL
    else [["Boots"], ["Trousers", "Skirt"], ["T-Shirt", "Sweater", "Vest"]]
)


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


def _crowds(folders: dict[str, Path]) -> Iterator[Row]:
    """Thirty characters in thirty outfits. Each row is against what a game can afford."""
    job = {"outfits": [[slot[number % len(slot)] for slot in SLOTS] for number in range(30)]}
    found = {}
    if engines.CHROMIUM:
        found["three.js"] = engines.ask(engines.browser("crowd.mjs"), job | {"folder": folders["WEB"]})
    if engines.GODOT:
        engines.run(engines.GODOT, "--headless", "--path", folders["GODOT"], "--import")
        found["Godot"] = engines.ask(engines.godot(folders["GODOT"], "crowd.gd"), job)
    for name, cost in found.items():
        for which, stall in (("Median", statistics.median(cost["stalls"])), ("Worst", max(cost["stalls"]))):
            yield Row(f"{which} stall of a background change in {name}, against 4 ms", stall, 4, "ms", 1)
        yield Row(f"Memory for each of 30 characters in {name}, against 7 MB", cost["fitted"]["megabytes"], 7, "MB", 1)
        yield Row(f"Dress 30 characters in {name}, against 10 s", cost["fitted"]["ms"] / 1e3, 10, "s", 1)
    if engines.CHROMIUM:
        far = {"folders": [folders["WEB"]], "module": "/web/far.js", "call": "crowd"}
        drawn = engines.ask(engines.browser("page.mjs"), job | far)
        yield Row("A crowd at 40 m in three.js, against plain meshes", drawn["far"], drawn["plain"], "triangles", 1.5)
    if engines.GODOT and shutil.which("xvfb-run"):
        drawn = engines.ask(engines.godot(folders["GODOT"], "crowd.gd", window=True), job)
        ours, plain = (drawn[kind]["triangles"] for kind in ("fitted", "plain"))
        yield Row("A crowd at 40 m in Godot, against plain meshes", ours, plain, "triangles", 1.5)


def _megabytes(folder: Path) -> float:
    """Without the viewer, which no game ships."""
    paths = [path for path in folder.rglob("*") if not path.relative_to(folder).parts[0].startswith("viewer")]
    return sum(path.stat().st_size for path in paths if path.is_file()) / 1e6


def _released(folder: Path) -> Path:
    """The same wardrobe, baked and exported by the release that wrote version 1."""
    subprocess.run(["git", "archive", "-o", folder / "code.zip", RELEASE, "digifit_addon"], cwd=ROOT, check=True)
    shutil.unpack_archive(folder / "code.zip", folder)
    command = [sys.executable, "-c", _EXPORT, str(scenes.ASSETS / "wardrobe.blend")]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return folder / "released"


def runtimes() -> Iterator[Row]:
    body, garments = scenes.character()
    bake_seconds(body, list(garments.values()))
    api.configure(body, push=False)  # no runtime has it
    blender = switch_ms(body, garments)
    api.wear(body, [])
    with tempfile.TemporaryDirectory() as name:
        folders = {engine: Path(name, engine) for engine in ("WEB", "GODOT")}
        for engine, folder in folders.items():
            api.export_wardrobe(body, folder, engine=engine)
        model = (folders["WEB"] / "wardrobe.glb").stat().st_size / 1e6
        if scenes.REAL and (ROOT / ".git").exists():
            own = [_megabytes(folder) - model for folder in (folders["WEB"], _released(Path(name)))]
            yield Row("A package less its plain model, against DigiFit 1.0's", own[0], own[1], "MB", 0.5)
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
        yield from _crowds(folders)


WORKS = (runtimes,)

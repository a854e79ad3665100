"""make bench [ARGS="bake preview"] runs the WORKS of each module here. Exits 1 if a target is missed."""

import importlib
import os
import pkgutil
import sys
from pathlib import Path

import bpy

import digifit_addon

from . import scenes


def main(names: list[str]) -> int:
    digifit_addon.register()
    found = (module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)]) if module.name != "__main__")
    modules = [importlib.import_module(f".{name}", __package__) for name in found]
    works = {work.__name__: work for module in modules for work in getattr(module, "WORKS", ())}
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
    code = main(sys.argv[1:])
    sys.stdout.flush()
    os._exit(code)  # the bpy wheel can hang while it shuts down

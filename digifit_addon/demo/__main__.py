"""python -m digifit_addon.demo FOLDER writes demo.blend, before-after.png and tour.png."""

import os
import sys
from pathlib import Path

import bpy

from .. import api, register
from ..progress import drain
from . import scene, tour


def main(folder: Path) -> None:
    register()
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    mannequin = scene.build()
    second = tour.second_body(mannequin)
    drain(scene.dress(mannequin))
    bpy.context.scene.digifit.body = mannequin.body  # type: ignore[attr-defined]
    scene.stage_lights(bpy.context.scene)
    folder.mkdir(parents=True, exist_ok=True)
    scene.before_and_after(mannequin.body, folder / "before-after.png")
    tour.show(mannequin, second, folder / "tour.png")
    api.wear_outfit(mannequin.body, "Autumn")
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "demo.blend"), compress=True)
    print(f"Wrote demo.blend, before-after.png and tour.png in {folder}")


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "out").absolute())
    sys.stdout.flush()
    os._exit(0)  # the bpy wheel can hang while Python shuts down

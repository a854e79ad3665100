"""python -m digifit_addon.demo FOLDER writes demo.blend and before-after.png."""

import sys
from pathlib import Path

import bpy

from .. import register
from ..core.progress import drain
from . import scene


def main(folder: Path) -> None:
    register()
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    mannequin = drain(scene.create())
    bpy.context.scene.digifit.body = mannequin.body  # type: ignore[attr-defined]
    scene.stage_lights(bpy.context.scene)
    folder.mkdir(parents=True, exist_ok=True)
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "demo.blend"), compress=True)
    scene.before_and_after(mannequin.body, folder / "before-after.png")
    print(f"Wrote {folder / 'demo.blend'} and {folder / 'before-after.png'}")


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "out").absolute())

"""What `--version` prints. It needs no bpy, which is slow to load."""

import sys
import tomllib
from contextlib import suppress
from importlib import metadata

from .jobs import PACKAGE


def _digifit() -> str:
    """An extension and a clone have the manifest. A pip package does not."""
    for folder in (PACKAGE, PACKAGE.parent):
        with suppress(FileNotFoundError):
            manifest = tomllib.loads((folder / "blender_manifest.toml").read_text(encoding="utf-8"))
            if manifest["id"] == "digifit":
                return str(manifest["version"])
    return metadata.version("digifit")


def text() -> str:
    blender = sys.modules["bpy"].app.version_string if "bpy" in sys.modules else metadata.version("bpy")
    return f"DigiFit {_digifit()}, Blender {blender}"

"""The command line for any Blender, with or without the add-on installed.

blender -b -P digifit_addon/run.py -- bake in.blend --body Body --garments Jeans --output out.blend
"""

import importlib
import importlib.util
import sys
from pathlib import Path

import bpy


def package_name() -> str:
    """That of the enabled add-on, or else of the package round this file, which is loaded."""
    if panel := getattr(bpy.types, "DIGIFIT_PT_main", None):
        return str(panel.__module__.rpartition(".ui.")[0])
    spec = importlib.util.spec_from_file_location("digifit_addon", Path(__file__).resolve().with_name("__init__.py"))
    assert spec and spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return spec.name


if __name__ == "__main__":
    arguments = sys.argv[sys.argv.index("--") + 1 :] if "--" in sys.argv else []
    sys.exit(importlib.import_module(f"{package_name()}.cli").main(arguments))

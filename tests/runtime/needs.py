"""Marks for the tests that run an outside program."""

import shutil
from importlib.util import find_spec

import pytest

from tools import engines


def _needs(found, what):
    return pytest.mark.skipif(not found, reason=f"needs {what}")


node = _needs(engines.NODE, "Node.js and npm")
browser = _needs(engines.CHROMIUM, "Chromium, Node.js and npm")
godot = _needs(engines.GODOT, "Godot 4: make engines")
godot_window = _needs(engines.GODOT and shutil.which("xvfb-run"), "Godot 4 (make engines) and Xvfb")
dotnet = _needs(engines.DOTNET, "the .NET SDK: make engines")
hlsl = _needs(
    shutil.which("glslangValidator") and shutil.which("spirv-cross") and find_spec("moderngl"),
    "glslangValidator, spirv-cross and moderngl",
)

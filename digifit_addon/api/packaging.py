"""Wardrobe packages for engines."""

import os
from pathlib import Path

from bpy.types import Object

from ..errors import DigiFitError
from ..export import companions, engines, models, package
from ..progress import Steps, drain
from ..wardrobe.read import validate
from . import given

__all__ = ["export_wardrobe", "export_wardrobe_steps", "wardrobe_warnings"]


def export_wardrobe_steps(
    body: Object,
    folder: str | os.PathLike[str],
    file_format: str = "GLB",
    engine: str | None = None,
    viewer: bool = True,
) -> Steps[Path]:
    options = package.Options(
        validate.choice("format", file_format, models.FORMATS),
        validate.choice("engine", "WEB" if engine is None else engine, engines.ENGINES),
        bool(viewer),
    )
    return package.export(given.character(body), given.path(folder), options)


def export_wardrobe(
    body: Object,
    folder: str | os.PathLike[str],
    file_format: str = "GLB",
    engine: str | None = None,
    viewer: bool = True,
) -> Path:
    """Write a package for an engine that swaps clothes at run time. Returns the manifest's path.

    engine is "WEB", "GODOT" or "UNITY", whose runtime goes with it. With none, it is for the web.
    A GLB for the web comes with a viewer, unless that is turned off.
    """
    return drain(export_wardrobe_steps(body, folder, file_format, engine, viewer))


def wardrobe_warnings(body: Object) -> list[DigiFitError]:
    """One for each thing that a package leaves out."""
    return companions.of_wardrobe(given.character(body)).warnings

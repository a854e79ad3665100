"""Wardrobe packages for engines."""

import os
from pathlib import Path

from bpy.types import Object

from ..core.progress import Steps, drain
from ..export import models, package
from ..read import validate
from . import given

__all__ = ["export_wardrobe", "export_wardrobe_steps"]


def export_wardrobe_steps(body: Object, folder: str | os.PathLike[str], file_format: str = "GLB") -> Steps[Path]:
    return package.export(
        given.character(body), given.path(folder), validate.choice("format", file_format, models.FORMATS)
    )


def export_wardrobe(body: Object, folder: str | os.PathLike[str], file_format: str = "GLB") -> Path:
    """Write a package for engines that swap clothes at run time. Returns the manifest's path."""
    return drain(export_wardrobe_steps(body, folder, file_format))

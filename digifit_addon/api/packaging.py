"""Wardrobe packages for engines."""

import os
from collections.abc import Iterable
from pathlib import Path

from bpy.types import Object

from ..errors import DigiFitError
from ..export import companions, engines, loose, models, package
from ..progress import Steps, drained
from ..wardrobe.read import validate
from . import given
from .exporting import Actions, _actions, _helpers

__all__ = ["export_garments", "export_garments_steps", "export_wardrobe", "export_wardrobe_steps", "wardrobe_warnings"]


def _options(
    file_format: str | None, engine: str | None, helper_bones: int, swing: bool, at_origin: bool
) -> package.Options:
    engine = validate.choice("engine", "WEB" if engine is None else engine, engines.ENGINES)
    usual = "FBX" if engine == "UNITY" else "GLB"  # Unity cannot open a GLB unaided
    kind = validate.choice("format", usual if file_format is None else file_format, models.FORMATS)
    return package.Options(kind, engine, helpers=_helpers(helper_bones, swing), at_origin=bool(at_origin))


def export_wardrobe_steps(
    body: Object,
    folder: str | os.PathLike[str],
    file_format: str | None = None,
    engine: str | None = None,
    viewer: bool = True,
    separate: bool = False,
    outfit: Iterable[Object] | None = None,
    actions: Actions = (),
    helper_bones: int = loose.DEFAULT.most,
    swing: bool = False,
    at_origin: bool = False,
) -> Steps[Path]:
    """Write a package for an engine that swaps clothes at run time. Returns the manifest's path.

    engine is "WEB", "GODOT" or "UNITY", whose runtime goes with it. With none, it is for the web. The format is FBX for
    Unity and otherwise GLB. A GLB for the web comes with a viewer, unless that is turned off. separate gives each
    garment a file of its own, and outfit lists the garments to start in. The rest are as for `export_applied`.
    """
    options, character = _options(file_format, engine, helper_bones, swing, at_origin), given.character(body)
    first = None if outfit is None else given.garments(character, given.listed(outfit))
    options = options._replace(viewer=bool(viewer), separate=bool(separate), outfit=first, actions=_actions(actions))
    return package.export(character, given.path(folder), options)


export_wardrobe = drained(export_wardrobe_steps)


def export_garments_steps(
    body: Object,
    garments: Iterable[Object],
    folder: str | os.PathLike[str],
    file_format: str | None = None,
    engine: str | None = None,
    helper_bones: int = loose.DEFAULT.most,
    swing: bool = False,
    at_origin: bool = False,
) -> Steps[list[Path]]:
    """Write one file for each garment, which a running game adds to a package of the same body. Returns their paths."""
    options = _options(file_format, engine, helper_bones, swing, at_origin)
    return package.export_garments(given.character(body), given.listed(garments), given.path(folder), options)


export_garments = drained(export_garments_steps)


def wardrobe_warnings(body: Object) -> list[DigiFitError]:
    """One for each thing that a package leaves out."""
    return companions.of_wardrobe(given.character(body)).warnings

"""Applied copies of an outfit."""

import os

from bpy.types import Object

from ..export import applied, models
from ..read import validate
from . import given

__all__ = ["apply", "export_applied"]


def apply(body: Object) -> list[Object]:
    """Plain copies of the outfit, body first, in a new collection. The originals stay as they are."""
    return applied.apply(given.character(body))


def export_applied(body: Object, path: str | os.PathLike[str]) -> None:
    """Write the applied outfit as a .glb or .fbx file."""
    target = given.path(path)
    kind = validate.choice(f'The ending of "{target.name}"', target.suffix[1:], models.FORMATS)
    applied.export(given.character(body), target, kind)

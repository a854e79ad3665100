"""Applied copies of an outfit, in the file or as a model for a game."""

import os
from collections.abc import Iterable

from bpy.types import Action, Object

from ..export import applied, models
from ..export.report import ExportReport
from ..wardrobe.read import validate
from . import given
from .checking import _action
from .wearing import undress

__all__ = [
    "ExportReport",
    "apply",
    "apply_in_place",
    "apply_with_report",
    "export_applied",
]


Actions = Iterable[Action | str]


def _options(merge: bool, influences: int | None, toggles: bool, actions: Actions) -> applied.Options:
    if influences is not None:
        validate.number("influences", influences, 1, 32)
    listed = [actions] if isinstance(actions, str | Action) else actions or ()
    return applied.Options(bool(merge), influences and int(influences), bool(toggles), [*map(_action, listed)])


def apply(
    body: Object, merge: bool = False, influences: int | None = None, toggles: bool = False, actions: Actions = ()
) -> list[Object]:
    """Plain copies of the outfit, body first, in a new collection. The originals stay as they are.

    merge gives one mesh, and influences limits the bones on a vertex. toggles keeps the layers whole, with shape
    keys in place of the shrink.
    """
    return applied.apply(given.character(body), _options(merge, influences, toggles, actions), stand_alone=False).copies


def apply_in_place(
    body: Object, merge: bool = False, influences: int | None = None, toggles: bool = False, actions: Actions = ()
) -> list[Object]:
    """`apply`, and then take the outfit off and hide the other originals."""
    return apply_with_report(body, merge, influences, toggles, actions)[0]


def apply_with_report(
    body: Object, merge: bool = False, influences: int | None = None, toggles: bool = False, actions: Actions = ()
) -> tuple[list[Object], ExportReport]:
    """`apply_in_place`, with the counts and the warnings."""
    character = given.character(body)
    given.require_switchable(character)
    made = applied.apply(character, _options(merge, influences, toggles, actions), stand_alone=True)
    applied.hide(character, made.originals)
    undress(body)
    return made.copies, made.report


def export_applied(
    body: Object,
    path: str | os.PathLike[str],
    merge: bool = False,
    influences: int | None = None,
    toggles: bool = False,
    actions: Actions = (),
) -> ExportReport:
    """Write the applied outfit as a .glb or .fbx file. The options are those of `apply`."""
    target = given.path(path)
    kind = validate.choice(f'The ending of "{target.name}"', target.suffix[1:], models.FORMATS)
    return applied.export(given.character(body), target, kind, _options(merge, influences, toggles, actions))

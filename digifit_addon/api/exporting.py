"""Applied copies of an outfit, in the file or as a model for a game."""

import os
from collections.abc import Iterable
from dataclasses import replace

from bpy.types import Action, Object

from ..export import applied, loose, models
from ..export.report import ExportReport
from ..preview import heels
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


def _actions(actions: Actions) -> list[Action]:
    return [*map(_action, [actions] if isinstance(actions, str | Action) else actions or ())]


def _helpers(helper_bones: int, swing: bool) -> loose.Options:
    validate.number("helper_bones", helper_bones, 0, loose.DEFAULT.most)
    return loose.Options(int(helper_bones), bool(swing))


def _options(merge: bool, influences: int | None, toggles: bool, actions: Actions) -> applied.Options:
    if influences is not None:
        validate.number("influences", influences, 1, 32)
    return applied.Options(bool(merge), influences and int(influences), bool(toggles), _actions(actions))


def apply(
    body: Object, merge: bool = False, influences: int | None = None, toggles: bool = False, actions: Actions = ()
) -> list[Object]:
    """Plain copies of the outfit, body first, in a new collection. The originals stay as they are.

    merge gives one mesh, and influences limits the bones on a vertex. toggles keeps the layers whole, with shape
    keys in place of the shrink. The copies play whatever the rig does, so actions matter to model files alone.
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
    heels.keep(character, made.copies[0])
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
    helper_bones: int = loose.DEFAULT.most,
    swing: bool = False,
    fold_sliders: bool = False,
) -> ExportReport:
    """Write the applied outfit as a .glb, .fbx or .vrm file. The first options are those of `apply`.

    actions names more clips to export. Each loose garment gets at most so many helper bones, in chains if they are
    to swing. fold_sliders puts shape keys that are set, and that no clip moves, into the vertices.
    """
    target = given.path(path)
    kind = validate.choice(f'The ending of "{target.name}"', target.suffix[1:], models.OUTFIT_FORMATS)
    options = _options(merge, influences, toggles, actions)
    options = replace(options, helpers=_helpers(helper_bones, swing), fold_sliders=bool(fold_sliders))
    return applied.export(given.character(body), target, kind, options)

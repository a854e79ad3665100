"""Applied copies of an outfit, in the file or as a model for a game."""

import os
from collections.abc import Iterable
from dataclasses import replace

from bpy.types import Action, Object

from .. import limits
from ..errors import DigiFitError
from ..export import applied, loose, models
from ..export.budget import levels
from ..export.budget.spending import Budget
from ..export.budget.targets import TARGETS
from ..export.report import ExportReport
from ..preview import heels
from ..progress import Steps, drain, drained
from ..wardrobe.read import validate
from . import given
from .checking import _action
from .wearing import undress

__all__ = [
    "TARGETS",
    "ExportReport",
    "apply",
    "apply_in_place",
    "apply_steps",
    "apply_with_report",
    "export_applied",
    "export_applied_steps",
]


Actions = Iterable[Action | str]


def _actions(actions: Actions) -> list[Action]:
    return [*map(_action, [actions] if isinstance(actions, str | Action) else actions or ())]


def _helpers(helper_bones: int, swing: bool) -> loose.Options:
    validate.number("helper_bones", helper_bones, 0, loose.DEFAULT.most)
    return loose.Options(int(helper_bones), bool(swing))


def _budget(target: str | None, atlas: int | None, triangles: int | None, lods: int | None) -> Budget:
    def whole(name: str, value: int | None, low: int, high: int) -> int | None:
        if value is not None and value != 0:
            validate.number(name, value, low, high)
        return None if value is None else int(value)

    return Budget(
        None if target is None else validate.choice("target", target, tuple(TARGETS)),
        whole("atlas", atlas, limits.MIN_RESOLUTION, limits.MAX_RESOLUTION),
        whole("triangles", triangles, 1, limits.MAX_TRIANGLES),
        whole("lods", lods, 0, levels.MOST),
    )


def _options(merge: bool, influences: int | None, toggles: bool, actions: Actions, budget: Budget) -> applied.Options:
    if influences is not None:
        validate.number("influences", influences, 1, 32)
    elif budget.target:
        influences = models.GLTF_INFLUENCES
    merge = bool(merge or (budget.target and not toggles))
    return applied.Options(merge, influences and int(influences), bool(toggles), _actions(actions), budget=budget)


def _bone_names(names: Iterable[str]) -> list[str]:
    found = [*names] if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    if not all(isinstance(name, str) for name in found):
        raise DigiFitError("keep_bones must be names of bones, not {}.", repr(names))
    return found


def apply(
    body: Object,
    merge: bool = False,
    influences: int | None = None,
    toggles: bool = False,
    actions: Actions = (),
    target: str | None = None,
    atlas: int | None = None,
    triangles: int | None = None,
    lods: int | None = None,
) -> list[Object]:
    """Plain copies of the outfit, body first, in a new collection. The originals stay as they are.

    merge gives one mesh, and influences limits the bones on a vertex. toggles keeps the layers whole, with shape
    keys in place of the shrink. The copies play whatever the rig does, so actions matter to model files alone.

    atlas packs the textures into one set of so many pixels, triangles reduces the character to that count, and lods
    adds so many levels of detail. target, one of TARGETS, chooses those that are not given. 0 turns one off.
    """
    options = _options(merge, influences, toggles, actions, _budget(target, atlas, triangles, lods))
    return drain(applied.apply(given.character(body), options, stand_alone=False)).copies


def apply_in_place(
    body: Object,
    merge: bool = False,
    influences: int | None = None,
    toggles: bool = False,
    actions: Actions = (),
    target: str | None = None,
    atlas: int | None = None,
    triangles: int | None = None,
    lods: int | None = None,
) -> list[Object]:
    """`apply`, and then take the outfit off and hide the other originals."""
    return apply_with_report(body, merge, influences, toggles, actions, target, atlas, triangles, lods)[0]


def apply_steps(
    body: Object,
    merge: bool = False,
    influences: int | None = None,
    toggles: bool = False,
    actions: Actions = (),
    target: str | None = None,
    atlas: int | None = None,
    triangles: int | None = None,
    lods: int | None = None,
) -> Steps[tuple[list[Object], ExportReport]]:
    """`apply_in_place`, with the counts and the warnings."""
    character = given.character(body)
    given.require_switchable(character)
    options = _options(merge, influences, toggles, actions, _budget(target, atlas, triangles, lods))
    made = yield from applied.apply(character, options, stand_alone=True)
    heels.keep(character, made.copies[0])
    applied.hide(character, made.originals)
    undress(body)
    return made.copies, made.report


apply_with_report = drained(apply_steps)


def export_applied_steps(
    body: Object,
    path: str | os.PathLike[str],
    merge: bool = False,
    influences: int | None = None,
    toggles: bool = False,
    actions: Actions = (),
    helper_bones: int = loose.DEFAULT.most,
    swing: bool = False,
    fold_sliders: bool = False,
    target: str | None = None,
    atlas: int | None = None,
    triangles: int | None = None,
    lods: int | None = None,
    keep_bones: Iterable[str] = (),
    at_origin: bool | None = None,
) -> Steps[ExportReport]:
    """Write the applied outfit as a .glb, .fbx or .vrm file. Options that `apply` has are the same here.

    actions names more clips to export. Each loose garment gets at most so many helper bones, in chains if they are
    to swing. fold_sliders puts shape keys that are set, and that no clip moves, into the vertices. Bones that move
    nothing are left out, but for keep_bones, in which * stands for any letters. at_origin moves the character there,
    and is on with a target.
    """
    file, budget = given.path(path), _budget(target, atlas, triangles, lods)
    kind = validate.choice(f'The ending of "{file.name}"', file.suffix[1:], models.OUTFIT_FORMATS)
    options = replace(
        _options(merge, influences, toggles, actions, budget),
        helpers=_helpers(helper_bones, swing),
        fold_sliders=bool(fold_sliders or (budget.target and TARGETS[budget.target].fold_sliders)),
        keep_bones=_bone_names(keep_bones),
        at_origin=bool(budget.target if at_origin is None else at_origin),
    )
    return applied.export(given.character(body), file, kind, options)


export_applied = drained(export_applied_steps)

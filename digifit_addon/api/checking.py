"""Checking outfits, and pictures that explain them."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import combinations

import bpy
from bpy.types import Action, Object

from .. import limits
from ..engine.check.inspection import DEFAULT_THRESHOLD
from ..engine.check.results import AnimationResult, CheckResult, Result
from ..errors import DigiFitError
from ..preview import visibility
from ..progress import Progress, Steps, drain, drained
from ..store import files
from ..wardrobe.check import animation, checking, contact_sheet
from ..wardrobe.read import validate
from . import given
from .wardrobe import garments

__all__ = [
    "AnimationResult",
    "CheckResult",
    "check",
    "check_animation",
    "check_animation_steps",
    "check_outfits",
    "check_outfits_steps",
    "check_steps",
    "pairs",
    "write_contact_sheet",
]


def check(body: Object, threshold: float = DEFAULT_THRESHOLD) -> CheckResult:
    """Measure the pokes and holes that can be seen on the outfit as it stands, in pixels per million.

    A garment that is not where the body is fails whatever the count.
    """
    return drain(check_steps(body, threshold))


def check_steps(body: Object, threshold: float = DEFAULT_THRESHOLD) -> Steps[CheckResult]:
    validate.number("threshold", threshold, 0, 1e6)
    return checking.check(given.character(body), threshold)


def pairs(body: Object) -> dict[str, list[Object]]:
    """Every two garments as an outfit, in wardrobe order."""
    return {f"{inner.name} + {outer.name}": [inner, outer] for inner, outer in combinations(garments(body), 2)}


@contextmanager
def _dressing(body: Object) -> Iterator[Callable[[Iterable[Object]], None]]:
    """Gives a way to wear other outfits, and then dresses as before."""
    character = given.character(body)
    given.require_switchable(character)
    order, was_worn = character.garments, character.worn

    def put_on(outfit: Iterable[Object]) -> None:
        character.wear(given.garments(character, outfit))
        visibility.show(character)

    try:
        yield put_on
    finally:
        character.set_order(order)
        put_on(was_worn)


def check_outfits_steps(
    body: Object, named: Mapping[str, Iterable[Object]], threshold: float = DEFAULT_THRESHOLD
) -> Steps[dict[str, CheckResult]]:
    """Check each of these outfits, such as `outfits(body)` or `pairs(body)`, then dress as before."""
    results = {}
    with _dressing(body) as put_on:
        for number, (title, outfit) in enumerate(named.items()):
            yield Progress(number / len(named), "Checking", title)
            put_on(outfit)
            results[title] = check(body, threshold)
    return results


check_outfits = drained(check_outfits_steps)


def check_animation_steps(
    body: Object,
    frames: Iterable[int] | None = None,
    action: Action | str | None = None,
    threshold: float = DEFAULT_THRESHOLD,
    *,
    step: int = 1,
    outfit: Iterable[Object] | None = None,
    share: tuple[int, int] | None = None,
    found: Mapping[int, CheckResult] | None = None,
) -> Steps[AnimationResult]:
    """Check every step-th of these frames, by default all. The frame, action and pose are left as they were.

    An action is played on the body's rig in place of its own animation, and an outfit is worn whatever is keyframed.
    To divide the work, share=(k, n) looks at block k of n, from 0; the frames of all blocks are then given as found.
    """
    character, played = given.character(body), None if action is None else _action(action)
    validate.number("threshold", threshold, 0, 1e6)
    validate.number("step", step, 1, limits.MAX_FRAME)
    chosen = animation.chosen_frames(frames, played, int(step))
    if outfit is None:
        return (yield from animation.check(character, chosen, played, threshold, lambda: None, share, found or {}))
    worn = given.garments(character, outfit)
    with _dressing(body) as put_on:
        return (
            yield from animation.check(character, chosen, played, threshold, lambda: put_on(worn), share, found or {})
        )


def check_animation(
    body: Object,
    frames: Iterable[int] | None = None,
    action: Action | str | None = None,
    threshold: float = DEFAULT_THRESHOLD,
    *,
    step: int = 1,
    outfit: Iterable[Object] | None = None,
) -> AnimationResult:
    return drain(check_animation_steps(body, frames, action, threshold, step=step, outfit=outfit))


def _action(action: Action | str) -> Action:
    if isinstance(action, Action):
        return action
    for found in bpy.data.actions:
        if found.name == action:
            return found
    raise DigiFitError("There is no action {}.", f'"{action}"' if isinstance(action, str) else repr(action))


def write_contact_sheet(body: Object, results: Result | Mapping[str, Result], path: str | os.PathLike[str]) -> None:
    """One page that shows a check of an outfit or an animation, or several by title."""
    titled = results if isinstance(results, Mapping) else {" + ".join(results.outfit) or body.name: results}
    files.write(given.path(path), contact_sheet.render(body.name, titled).encode())

"""Check, frame by frame."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from itertools import chain, islice
from math import ceil, floor

import bpy
import numpy as np
from bpy.types import Action

from ... import limits
from ...blender import posing
from ...engine.check.results import AnimationResult, CheckResult
from ...errors import DigiFitError
from ...progress import Progress, Steps
from ...store.character import Character
from ...store.digest import digest
from . import checking

PICTURED = 3  # the worst frames, which are checked again with every pixel
APART = 3  # checked frames between them, so that they show different faults
MOST_RECHECKS = 4


def frame_number(value: object) -> int:
    most = limits.MAX_FRAME
    if isinstance(value, int | float | np.integer) and -most <= value <= most and value == int(value):
        return int(value)
    raise DigiFitError("A frame must be a whole number from {} to {}, not {}.", -most, most, repr(value))


def chosen_frames(frames: Iterable[int] | None, action: Action | None, step: int) -> list[int]:
    """By default the action's frames, or else those that the scene plays."""
    scene = bpy.context.scene
    if frames is None and action:
        frames = range(floor(action.frame_range[0]), ceil(action.frame_range[1]) + 1)
    elif frames is None and scene.use_preview_range:
        frames = range(scene.frame_preview_start, scene.frame_preview_end + 1)
    elif frames is None:
        frames = range(scene.frame_start, scene.frame_end + 1)
    if isinstance(frames, str) or not isinstance(frames, Iterable):
        raise DigiFitError("Frames must be given as a list or range of numbers, not {}.", repr(frames))
    chosen = list(islice(frames, 0, limits.MAX_CHECKED_FRAMES * step + 1, step))
    if not chosen:
        raise DigiFitError("There are no frames to check.")
    if len(chosen) > limits.MAX_CHECKED_FRAMES:
        raise DigiFitError(
            "Over {} frames cannot be checked at once. Take fewer, or a larger step.",
            format(limits.MAX_CHECKED_FRAMES, ","),
        )
    return sorted(set(map(frame_number, chosen)))


def check(
    character: Character,
    frames: list[int],
    action: Action | None,
    threshold: float,
    dress: Callable[[], None],
    share: tuple[int, int] | None,
    found: Mapping[int, CheckResult],
) -> Steps[AnimationResult]:
    """dress is called in each frame, after the outfit's own keyframes have had their say."""
    rig = checking.rig_of(character)
    if action and not rig:
        raise DigiFitError('"{}" has no armature, so it cannot play "{}".', character.body.name, action.name)
    result = AnimationResult({})
    known: dict[str, CheckResult] = {}  # a pose that is held, or comes round again, is judged once

    def look(frame: int, estimate: bool) -> CheckResult:
        bpy.context.scene.frame_set(frame)
        dress()
        sight = checking.see(character)
        key = digest([estimate, sight.objects, sight.centre, *chain(*sight.layers)])
        if key not in known:
            known[key] = checking.judge(character, sight, threshold, estimate)
        return replace(known[key], pose=sight.pose)

    with posing.playing(rig, action) if rig and action else posing.same_frame():
        own = np.array_split(frames, share[1])[share[0]].tolist() if share else frames
        for number, frame in enumerate(own):
            yield Progress(0.9 * number / len(own), "Checking frame", str(frame))
            result.frames[frame] = found.get(frame) or look(frame, estimate=len(frames) > PICTURED)
        for number in range(0 if share else MOST_RECHECKS):
            if not (left := _unpictured(result)):
                break
            yield Progress(0.9 + 0.1 * number / MOST_RECHECKS, "Checking frame", str(left[0]))
            result.frames[left[0]] = look(left[0], estimate=False)
    return result


def _unpictured(result: AnimationResult) -> list[int]:
    """Those of the worst frames that have no picture yet."""
    frames = list(result.frames.items())
    worst: list[int] = []
    for index in sorted(range(len(frames)), key=lambda index: frames[index][1].severity, reverse=True):
        if len(worst) < PICTURED and all(abs(index - other) >= APART for other in worst):
            worst.append(index)
    return [frames[index][0] for index in worst if frames[index][1].picture is None]

"""`digifit work JOB`, which --jobs and --scheduler start. See jobs.py."""

from argparse import Namespace
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, starmap
from typing import Any

import bpy

from .. import api, services
from ..api import DigiFitError, drain
from .common import named
from .jobs import MOST_TRIES, Job, tries_of
from .outcome import SUCCESS, Outcome


def _bake(options: Namespace, names: Sequence[str]) -> list[object]:
    made = services.bake_apart(named(options.body), [*map(named, names)], options.maps)
    return [made[name] for name in names]


def _check(options: Namespace, outfits: Sequence[list[str]]) -> list[object]:
    numbered = {str(number): [*map(named, outfit)] for number, outfit in enumerate(outfits)}
    return [*drain(api.check_outfits_steps(named(options.body), numbered, options.threshold)).values()]


def _frames(options: Namespace, shares: Sequence[list[int]]) -> list[object]:
    body, outfit = named(options.body), options.outfit and [*map(named, options.outfit)]

    def frames() -> Iterable[int] | None:
        return chain(*starmap(range, options.spans)) if options.spans else None

    what = {"step": options.step, "outfit": outfit}
    return [
        drain(api.check_animation_steps(body, frames(), options.action, options.threshold, **what, share=(k, n))).frames
        for k, n in shares
    ]


def _fit(options: Namespace, names: Sequence[str]) -> list[object]:
    standard = named(options.standard) if options.standard else None
    return [*api.garment_cuts([*map(named, names)], standard, named(options.character))]


# Each gives a result for each item. A text says why there is none.
KINDS: dict[str, Callable[[Namespace, Sequence[Any]], list[object]]] = {
    "bake": _bake,
    "check": _check,
    "frames": _frames,
    "fit": _fit,
}


def run(args: Namespace) -> Outcome:
    job, folder = Job.load(args.file), args.file.parent
    if job.blender != bpy.app.version_string:
        raise DigiFitError("It has Blender {}, not {}.", bpy.app.version_string, job.blender)
    api.open_blend(folder / job.file)
    left = job.left(folder)
    # Together, items share the work on the body. One that was under way in a crash goes alone, and last.
    groups = [[key for key in left if not left[key]], *([key] for key in left if 0 < left[key] < MOST_TRIES)]
    for keys in filter(None, groups):
        for key in keys:
            tries_of(folder, key).write_bytes(b"." * (left[key] + 1))
        try:
            results = KINDS[job.kind](Namespace(**job.options), [job.items[key] for key in keys])
        except DigiFitError as error:
            if len(keys) > 1:
                break  # the next process tries them one by one
            results = [str(error)]
        for key, result in zip(keys, results, strict=True):
            services.save_result(folder / key, result)
    return Outcome(SUCCESS)

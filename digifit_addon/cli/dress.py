"""`digifit dress`."""

from argparse import Namespace
from collections.abc import Callable, Sequence
from pathlib import Path

import bpy
from bpy.types import Object

from .. import api, services
from ..api import DigiFitError, Progress, drain
from . import apply, check
from .common import located, report
from .outcome import FAILED_CHECK, Outcome


def _within(start: float, end: float) -> Callable[[Progress], None]:
    return lambda step: report(step._replace(fraction=start + step.fraction * (end - start)))


def _files(args: Namespace) -> list[Path]:
    """Refused now, and not after a minute of work."""
    if args.output.suffix[1:].upper() not in (*services.MODEL_FORMATS, "BLEND"):
        raise DigiFitError('The output "{}" must be a .vrm, .glb, .fbx or .blend file.', args.output)
    places = [located(args, name) for name in args.wear]
    for place in (args.file, *places, *([located(args, args.made_on)] if args.made_on else ())):
        if not place.exists():
            raise DigiFitError('"{}" does not exist.', place)
        if args.output.exists() and args.output.samefile(place):
            raise DigiFitError('"{}" is one of the files to read. Give the output another name.', args.output)
    return list(dict.fromkeys(file for place in places for file in services.garment_files(place)))


def _taken_off(args: Namespace, garments: Sequence[Object]) -> list[Object]:
    found = []
    for name in args.take_off:
        named = [g for g in garments if name.casefold() in (g.name.casefold(), api.category_of(g).casefold())]
        if name.casefold() == "all":
            named = [garment for garment in garments if api.stored(garment).covers]
        elif not named:
            worn = ", ".join(f"{garment.name} ({api.category_of(garment)})" for garment in garments) or "nothing"
            raise DigiFitError('"{}" wears no "{}". It wears: {}.', args.file, name, worn)
        found += named
    return list(dict.fromkeys(found))


def run(args: Namespace) -> Outcome:
    files = _files(args)
    bpy.ops.wm.read_homefile(use_empty=True)
    body, own = drain(api.import_avatar_steps(args.file, args.fill), _within(0, 0.3))
    warnings, taken_off, standard, added = api.import_warnings(body), _taken_off(args, own), None, []
    api.configure(body, resolution=args.resolution)
    for garment in taken_off:
        api.set_worn(body, garment, False)
    if args.made_on:
        standard = drain(api.import_avatar_steps(located(args, args.made_on)), _within(0.3, 0.35))[0]
        api.undress(standard)
    for number, file in enumerate(files):
        report(Progress(0.35 + 0.2 * number / len(files), "Fitting", file.name))
        added.append(api.refit_garment_file(file, standard, body))
        warnings += [*api.import_warnings(added[-1]), *api.refit_warnings(added[-1])]
    if added:
        api.add_garments(body, added, covers=None)
    for part in api.body_parts(standard) if standard else ():
        part.hide_viewport = part.hide_render = True
    drain(api.bake_steps(body, api.worn(body)), _within(0.55, 0.75))
    threshold = services.DEFAULT_THRESHOLD if args.threshold is None else args.threshold
    result = drain(api.check_steps(body, threshold), _within(0.75, 0.85))

    worn, off = ([garment.name for garment in garments] for garments in (api.worn(body), taken_off))
    lines = [f"Took off: {', '.join(off)}"] * bool(off) + [
        f"Warning: {warning}" for warning in dict.fromkeys(map(str, warnings))
    ]
    lines += check.described(" + ".join(worn) or body.name, result)
    if args.output.suffix.lower() == ".blend":
        api.save_blend(args.output)
        written = Outcome(lines=[f"Wrote {args.output}"], data={"output": str(args.output)})
    else:
        written = apply.export(body, args, _within(0.85, 1))
    data = written.data | {"worn": worn, "taken_off": off, "passed": result.passed, "check": result.to_json()}
    data["warnings"] = [*dict.fromkeys(map(str, warnings)), *written.data.get("warnings", ())]
    return Outcome(written.code if result.passed else FAILED_CHECK, lines + written.lines, data)

"""`digifit bake`."""

import hashlib
import os
import time
from argparse import Namespace
from contextlib import suppress
from pathlib import Path

import bpy
from bpy.types import Object

from .. import api, services
from ..api import DigiFitError, Progress, drain
from .common import (
    body_named,
    find,
    located,
    named,
    noting,
    open_character,
    report,
    require_blend,
    save_outfits,
    sources,
)
from .farm import Farm, open_farm, state_of
from .outcome import BAD_INPUT, SUCCESS, Outcome

_MADE_FROM = "digifit_made_from"  # custom property of the scene


def _add_sources(body: Object, args: Namespace, failed: dict[str, str]) -> list[Object]:
    """Add the garments and hair. Returns those that came from files."""
    imported: dict[Path, Object] = {}
    refit, standard = args.standard is not None, named(args.standard) if args.standard else None
    for names, covers in ((args.garments, True), (args.hair, False)):
        if not refit and (objects := [*filter(None, map(find, names))]):
            with suppress(DigiFitError):  # together they share the work on the body; alone, the bad one is found
                api.add_garments(body, objects, covers)
                names = [name for name in names if not find(name)]
        for name, source in sources(args, names, failed):
            with noting(failed, name):
                if not isinstance(source, Path):
                    api.add_garment(body, api.refit_garment(source, standard, body) if refit else source, covers)
                    continue
                report(Progress(0, "Importing", name))
                if refit:
                    api.add_garment(body, garment := api.refit_garment_file(source, standard, body), covers)
                imported[source.resolve()] = garment if refit else api.import_garment(body, source, covers)
    return list(imported.values())


def _add_all(body: Object, failed: dict[str, str]) -> None:
    """Those of other bodies start out off, or they would be a heap."""
    if not api.garments(body):
        api.add_body_parts(body, services.pieces_of(body))
    own = list(services.found_on(body))
    try:
        api.add_garments(body, own, covers=None)
    except DigiFitError:  # one by one, the bad one is found
        for garment in own:
            with noting(failed, garment.name):
                api.add_garments(body, [garment], covers=None)
    others = [garment for garment in api.find_garments(body) if garment not in own]
    for garment, is_elsewhere in zip(others, services.is_elsewhere(body, others), strict=True):
        with noting(failed, garment.name):
            (fit,) = drain(api.put_on_steps(body, [garment]), report)
            api.set_worn(body, fit, not is_elsewhere)


def _bake(body: Object, farm: Farm | None, maps: bool = True, force: bool = False) -> api.BakeResult:
    if farm is None:
        return drain(api.bake_steps(body, maps=maps, force=force, keep_going=True), report)
    items = {
        garment.name: (garment.name, digest) for garment, digest in services.pending_bakes(body, maps, force).items()
    }
    result = api.BakeResult(unchanged=[garment.name for garment in api.garments(body) if garment.name not in items])
    made = farm.run("bake", {"body": body.name, "maps": maps}, items, result.failed)
    services.take_bakes(body, [*made.values()])
    result.baked = [*made]
    return result


def run(args: Namespace) -> Outcome:
    require_blend(args.output)
    with open_farm(args, args.output) as farm:
        return _run(args, farm)


def _inputs(args: Namespace) -> str:
    """A digest of what the output is made from. Garment files may draw on the other files in their folder."""
    places = [located(args, name) for name in (*args.garments, *args.hair)]
    near: list[object] = []
    with suppress(OSError):
        for folder in dict.fromkeys(place if place.is_dir() else place.parent for place in places if place.exists()):
            others = (p for p in sorted(folder.iterdir()) if p.is_file() and not p.suffix.startswith(".blend"))
            near += [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in others]
    return hashlib.sha256(ascii([state_of(args), near]).encode()).hexdigest()


def _stamp(inputs: str, time: float) -> str:
    """Kept in the output with the time that the file is given, which any later save of it changes."""
    return f"{inputs} {round(time)}"


def _run(args: Namespace, farm: Farm | None) -> Outcome:
    kept: dict[str, services.Maps] = {}
    inputs = _inputs(args) if args.file.is_file() else ""
    is_ours = False  # and unchanged, so that it needs no backup
    if args.output.is_file():
        with suppress(DigiFitError):  # then it has nothing to offer
            api.open_blend(args.output)
            stamp, saved = bpy.context.scene.get(_MADE_FROM, ""), args.output.stat().st_mtime
            is_ours = stamp.endswith(_stamp("", saved)) and not (inputs and args.output.samefile(args.file))
            if stamp == _stamp(inputs, saved) and not args.force:  # its bakes notice a changed texture
                return _finish(args, body_named(args.body), farm, {}, inputs, backup=False)
            kept = services.kept_maps()
    body = open_character(args)
    kept |= services.kept_maps()
    api.configure(body, gap=args.gap, slope=args.slope, margin=args.margin, resolution=args.resolution)
    api.add_body_parts(body, [named(name) for name in args.parts])
    failed: dict[str, str] = {}
    imported = _add_sources(body, args, failed)
    if args.all_garments:
        _add_all(body, failed)
    if not api.garments(body):
        advice = "Name some garments with --garments" + (
            ": none were found." if args.all_garments else ", or use --all-garments."
        )
        return Outcome(BAD_INPUT, errors=[*failed.values()] or [advice], data={"failed": failed})

    projected = _bake(body, farm, maps=False) if kept or imported else api.BakeResult()
    for garment in imported:
        if garment.name not in projected.failed:
            api.follow_body(body, garment)
    if kept and not args.force:
        services.reuse_maps(body, kept)
    return _finish(args, body, farm, failed, inputs, backup=not is_ours)


def _finish(
    args: Namespace, body: Object, farm: Farm | None, failed: dict[str, str], inputs: str, backup: bool
) -> Outcome:
    result = _bake(body, farm, force=args.force)
    failed |= result.failed
    with noting(failed, "outfits"):  # a mistyped name must not cost the bakes
        save_outfits(body, args)
    warnings = [str(warning) for garment in api.garments(body) for warning in api.import_warnings(garment)]
    warnings += map(str, api.status(body).warnings)
    now = time.time() // 2 * 2 - 2  # some disks count in twos
    bpy.context.scene[_MADE_FROM] = _stamp("" if failed else inputs, now)
    api.save_blend(args.output, backup)
    with suppress(OSError):
        os.utime(args.output, (now, now))
    data = {"baked": result.baked, "unchanged": result.unchanged, "failed": failed, "warnings": warnings}
    lines = [
        f"{label}: {', '.join(data[label.lower()])}"
        for label in ("Baked", "Unchanged", "Failed")
        if data[label.lower()]
    ]
    lines += [*(f"Warning: {warning}" for warning in warnings), f"Wrote {args.output}"]
    return Outcome(BAD_INPUT if failed else SUCCESS, lines, {**data, "output": str(args.output)}, [*failed.values()])

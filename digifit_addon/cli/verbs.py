"""What each verb does, in terms of the API."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from .. import api, register
from ..core.errors import DigiFitError
from ..core.maps import Maps
from ..core.progress import Progress, drain
from ..scene import arrays, baking, state
from ..scene.character import Character
from . import importing
from .blend_files import body_named, named, open_file, require_blend, save
from .outcome import BAD_INPUT, FAILED_CHECK, SUCCESS, Outcome


def run(args: Namespace) -> Outcome:
    register()
    return {"bake": _bake, "check": _check, "apply": _apply, "export": _export, "fit-hair": _fit_hair}[args.verb](args)


def _report(step: Progress) -> None:
    print(f"[{step.fraction:4.0%}] {step.verb} {step.subject}", file=sys.stderr, flush=True)


@contextmanager
def _noting(failed: dict[str, str], name: str) -> Iterator[None]:
    """One bad item does not stop the rest."""
    try:
        yield
    except DigiFitError as error:
        failed[name] = str(error)


def _open_character(args: Namespace) -> Any:
    open_file(args.file)
    body = body_named(args.body)
    if args.method:
        api.configure(body, method=args.method)
    return body


def _dress(body: Any, args: Namespace, fitted: bool = True) -> None:
    if args.saved is not None:
        api.wear_outfit(body, args.saved)
    outfit = api.worn(body) if args.outfit is None else [named(name) for name in args.outfit]
    api.wear(body, outfit, shrink=fitted, clip=fitted)


def _add_file(body: Any, path: Path, covers: bool) -> Any:
    earlier = list(importing.earlier_copies(path))
    garment = importing.load(path, body)
    try:
        api.add_garment(body, garment, covers)
    except DigiFitError as error:
        bpy.data.objects.remove(garment)
        raise DigiFitError(f'"{path}": {error}') from None
    for old in earlier:
        if old in api.garments(body):
            Character(old.digifit.outfit).hand_over(old, garment)
        bpy.data.objects.remove(old)
    garment.name = path.stem
    return garment


def _add_sources(body: Any, args: Namespace, failed: dict[str, str]) -> list[Any]:
    """Add the garments and hair. Returns those that came from files."""
    imported: dict[str, Any] = {}
    for sources, covers in ((args.garments, True), (args.hair, False)):
        for source in sources:
            with _noting(failed, source):
                if source in bpy.data.objects or not Path(source).exists():
                    if source not in bpy.data.objects and Path(source).suffix.lower() in importing.ENDINGS:
                        raise DigiFitError(f'"{source}" does not exist.')
                    api.add_garment(body, named(source), covers)
                    continue
                for path in importing.files_in(Path(source)):
                    with _noting(failed, str(path)):
                        if path.name in imported:
                            raise DigiFitError(f'"{path}" has the same name as another garment file. Rename one.')
                        _report(Progress(0, "Importing", str(path)))
                        imported[path.name] = _add_file(body, path, covers)
    return list(imported.values())


def _bake(args: Namespace) -> Outcome:
    require_blend(args.output)
    kept: dict[str, Maps] = {}
    if args.output.is_file() and not args.force:
        with suppress(DigiFitError):  # then it has nothing to offer, and is replaced
            open_file(args.output)
            kept = baking.kept_maps()
    body = _open_character(args)
    kept |= baking.kept_maps()
    api.configure(body, gap=args.gap, slope=args.slope, margin=args.margin, resolution=args.resolution)
    api.add_body_parts(body, [named(name) for name in args.parts])
    failed: dict[str, str] = {}
    imported = _add_sources(body, args, failed)
    if not api.garments(body):
        return Outcome(
            BAD_INPUT, errors=[*failed.values()] or ["Name some garments with --garments."], data={"failed": failed}
        )

    projected = (
        drain(api.bake_steps(body, maps=False, keep_going=True), _report) if kept or imported else baking.BakeResult()
    )
    for garment in imported:
        if garment.name not in projected.failed:
            api.follow_body(body, garment)
    if kept and not args.force:
        baking.reuse_maps(Character(body.digifit.outfit), api.garments(body), kept)
    result = drain(api.bake_steps(body, force=args.force, keep_going=True), _report)
    failed |= result.failed
    warnings = [str(warning) for warning in api.status(body).warnings]
    save(args.output)
    data = {"baked": result.baked, "unchanged": result.unchanged, "failed": failed, "warnings": warnings}
    lines = [
        f"{label}: {', '.join(data[label.lower()])}"
        for label in ("Baked", "Unchanged", "Failed")
        if data[label.lower()]
    ]
    lines += [*(f"Warning: {warning}" for warning in warnings), f"Wrote {args.output}"]
    return Outcome(BAD_INPUT if failed else SUCCESS, lines, {**data, "output": str(args.output)}, [*failed.values()])


def _check(args: Namespace) -> Outcome:
    sheet = args.output or (args.file.with_name(f"{args.file.stem}-check.html") if args.all else None)
    if sheet and sheet.suffix.lower() not in (".html", ".htm"):
        raise DigiFitError(f'The contact sheet "{sheet}" must be an .html file.')
    body = _open_character(args)
    if args.frame is not None:
        bpy.context.scene.frame_set(args.frame)
    _dress(body, args, fitted=not args.unfitted)
    outfits = {" + ".join(garment.name for garment in api.worn(body)) or body.name: api.worn(body)}
    if args.all and not (outfits := api.pairs(body) if args.all == "pairs" else api.outfits(body)):
        raise DigiFitError(
            f'"{body.name}" has no {"saved outfits" if args.all == "outfits" else "two garments"} to check.'
        )
    threshold = {} if args.threshold is None else {"threshold": args.threshold}
    results = drain(api.check_outfits_steps(body, outfits, **threshold), _report)
    ranked = sorted(results.items(), key=lambda item: -item[1].wrong)
    lines = []
    for title, result in ranked:
        lines.append(f"{'passed' if result.passed else 'FAILED'}  {title}: {result.wrong} wrong pixels per million")
        lines += [f"    {p.inner} under {p.outer}: poke {p.poke}, holes {p.holes}" for p in result.pairs]
    if sheet:
        api.write_contact_sheet(body, results, sheet)
        lines.append(f"Wrote {sheet}")
    passed = all(result.passed for result in results.values())
    checks = [{"title": title, **result.to_json()} for title, result in ranked]
    return Outcome(
        SUCCESS if passed else FAILED_CHECK, lines, {"passed": passed, "checks": checks, "output": sheet and str(sheet)}
    )


def _apply(args: Namespace) -> Outcome:
    body = _open_character(args)
    _dress(body, args)
    objects = []
    if args.output.suffix.lower() == ".blend":
        objects = [copy.name for copy in api.apply(body)]
        api.wear(body, [])
        for part in api.body_parts(body):
            if not part.library:
                part.hide_viewport = part.hide_render = True
        save(args.output)
    else:
        api.export_applied(body, args.output)
    return Outcome(SUCCESS, [f"Wrote {args.output}"], {"objects": objects, "output": str(args.output)})


def _export(args: Namespace) -> Outcome:
    body, failed = _open_character(args), {}
    if api.garments(body) and state.is_local(body):
        failed = drain(api.bake_steps(body, keep_going=True), _report).failed
        for name in failed:
            api.remove_garment(body, named(name))
    manifest = drain(api.export_wardrobe_steps(body, args.output, args.format), _report)
    data = {"failed": failed, "output": str(manifest)}
    return Outcome(BAD_INPUT if failed else SUCCESS, [f"Wrote {manifest}"], data, [*failed.values()])


def _fit_hair(args: Namespace) -> Outcome:
    require_blend(args.output)
    open_file(args.file)
    standard, fitted = named(args.standard), []
    failed: dict[str, str] = {}
    if args.hairline:
        api.load_hairline(standard, args.hairline)
    elif args.hairline_group:
        if args.hairline_group not in standard.vertex_groups:
            raise DigiFitError(f'"{standard.name}" has no vertex group "{args.hairline_group}".')
        api.mark_hairline(standard, np.flatnonzero(arrays.group(standard, args.hairline_group)))
    jobs = [(hair, character) for character in args.character for hair in args.hair]
    for number, (hair, character) in enumerate(jobs):
        _report(Progress(number / len(jobs), "Fitting", f"{hair} on {character}"))
        with _noting(failed, f"{hair} on {character}"):
            if args.character_hairline:
                api.load_hairline(named(character), args.character_hairline)
            fitted.append(api.refit_hair(named(hair), standard, named(character), args.mode).name)
    lines = [f"Fitted {name}" for name in fitted]
    if fitted:
        save(args.output)
        lines.append(f"Wrote {args.output}")
    data = {"fitted": fitted, "failed": failed, "output": str(args.output) if fitted else None}
    return Outcome(BAD_INPUT if failed else SUCCESS, lines, data, list(dict.fromkeys(failed.values())))

"""`digifit bake`."""

from argparse import Namespace
from contextlib import suppress
from pathlib import Path

from bpy.types import Object

from .. import api
from ..api import DigiFitError, Progress, drain
from .common import named, noting, open_character, report, require_blend, sources
from .outcome import BAD_INPUT, SUCCESS, Outcome


def _add_sources(body: Object, args: Namespace, failed: dict[str, str]) -> list[Object]:
    """Add the garments and hair. Returns those that came from files."""
    imported: dict[str, Object] = {}
    refit, standard = args.standard is not None, named(args.standard) if args.standard else None
    for names, covers in ((args.garments, True), (args.hair, False)):
        for name, source in sources(args, names, failed):
            with noting(failed, name):
                if not isinstance(source, Path):
                    api.add_garment(body, api.refit_garment(source, standard, body) if refit else source, covers)
                    continue
                if source.name in imported:
                    raise DigiFitError('"{}" has the same name as another garment file. Rename one.', source)
                report(Progress(0, "Importing", name))
                if refit:
                    api.add_garment(body, garment := api.refit_garment_file(source, standard, body), covers)
                imported[source.name] = garment if refit else api.import_garment(body, source, covers)
    return list(imported.values())


def run(args: Namespace) -> Outcome:
    require_blend(args.output)
    kept: dict[str, api.Maps] = {}
    if args.output.is_file() and not args.force:
        with suppress(DigiFitError):  # then it has nothing to offer, and is replaced
            api.open_blend(args.output)
            kept = api.kept_maps()
    body = open_character(args)
    kept |= api.kept_maps()
    api.configure(body, gap=args.gap, slope=args.slope, margin=args.margin, resolution=args.resolution)
    api.add_body_parts(body, [named(name) for name in args.parts])
    failed: dict[str, str] = {}
    imported = _add_sources(body, args, failed)
    if not api.garments(body):
        return Outcome(
            BAD_INPUT, errors=[*failed.values()] or ["Name some garments with --garments."], data={"failed": failed}
        )

    projected = (
        drain(api.bake_steps(body, maps=False, keep_going=True), report) if kept or imported else api.BakeResult()
    )
    for garment in imported:
        if garment.name not in projected.failed:
            api.follow_body(body, garment)
    if kept and not args.force:
        api.reuse_maps(body, kept)
    result = drain(api.bake_steps(body, force=args.force, keep_going=True), report)
    failed |= result.failed
    warnings = [str(warning) for garment in imported for warning in api.import_warnings(garment)]
    warnings += map(str, api.status(body).warnings)
    api.save_blend(args.output)
    data = {"baked": result.baked, "unchanged": result.unchanged, "failed": failed, "warnings": warnings}
    lines = [
        f"{label}: {', '.join(data[label.lower()])}"
        for label in ("Baked", "Unchanged", "Failed")
        if data[label.lower()]
    ]
    lines += [*(f"Warning: {warning}" for warning in warnings), f"Wrote {args.output}"]
    return Outcome(BAD_INPUT if failed else SUCCESS, lines, {**data, "output": str(args.output)}, [*failed.values()])

"""`digifit check`."""

from argparse import Namespace

import bpy

from .. import api
from ..api import DigiFitError, drain
from .common import dress, open_character, report
from .outcome import FAILED_CHECK, SUCCESS, Outcome


def run(args: Namespace) -> Outcome:
    sheet = args.output or (args.file.with_name(f"{args.file.stem}-check.html") if args.all else None)
    if sheet and sheet.suffix.lower() not in (".html", ".htm"):
        raise DigiFitError('The contact sheet "{}" must be an .html file.', sheet)
    body = open_character(args)
    if args.frame is not None:
        bpy.context.scene.frame_set(args.frame)
    dress(body, args, fitted=not args.unfitted)
    outfits = {" + ".join(garment.name for garment in api.worn(body)) or body.name: api.worn(body)}
    if args.all and not (outfits := api.pairs(body) if args.all == "pairs" else api.outfits(body)):
        raise DigiFitError(
            '"{}" has no {} to check.', body.name, "saved outfits" if args.all == "outfits" else "two garments"
        )
    threshold = {} if args.threshold is None else {"threshold": args.threshold}
    results = drain(api.check_outfits_steps(body, outfits, **threshold), report)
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

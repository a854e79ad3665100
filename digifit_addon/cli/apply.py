"""`digifit apply`."""

from argparse import Namespace

from .. import api
from .common import dress, open_character
from .outcome import SUCCESS, Outcome


def run(args: Namespace) -> Outcome:
    body = open_character(args)
    dress(body, args)
    options, objects = (args.merge, args.influences, args.toggles, args.actions), []
    if args.output.suffix.lower() == ".blend":
        copies, report = api.apply_with_report(body, *options)
        objects = [copy.name for copy in copies]
        api.save_blend(args.output)
    else:
        report = api.export_applied(body, args.output, *options, args.helper_bones, args.swing, args.fold_sliders)
    counts = zip(report.before._fields, report.before, report.after, strict=True)
    lines = [f"{name.title()}: {before:,} -> {after:,}" for name, before, after in counts]
    lines += [*(f"Warning: {warning}" for warning in report.warnings), f"Wrote {args.output}"]
    return Outcome(SUCCESS, lines, {"objects": objects, **report.to_json(), "output": str(args.output)})

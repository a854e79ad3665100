"""`digifit export`."""

from argparse import Namespace

from .. import api, services
from ..api import drain
from .common import named, open_character, report, save_outfits
from .outcome import BAD_INPUT, SUCCESS, Outcome


def run(args: Namespace) -> Outcome:
    body, failed = open_character(args), {}
    if api.garments(body) and services.is_local(body):
        failed = drain(api.bake_steps(body, keep_going=True), report).failed
        for name in failed:
            api.remove_garment(body, named(name))
    outfit = api.worn(body) if save_outfits(body, args) else None
    helpers = args.helper_bones, args.swing, args.at_origin
    if args.only:
        steps = api.export_garments_steps(
            body, [*map(named, args.only)], args.output, args.format, args.engine, *helpers
        )
        paths = drain(steps, report)
    else:
        options = args.format, args.engine, args.viewer, args.separate, outfit, args.actions, *helpers
        paths = [drain(api.export_wardrobe_steps(body, args.output, *options), report)]
    warnings = [] if args.only else [str(warning) for warning in api.wardrobe_warnings(body)]
    lines = [*(f"Warning: {warning}" for warning in warnings), *(f"Wrote {path}" for path in paths)]
    data = {"failed": failed, "warnings": warnings, "output": [*map(str, paths)] if args.only else str(paths[0])}
    return Outcome(BAD_INPUT if failed else SUCCESS, lines, data, [*failed.values()])

"""`digifit export`."""

from argparse import Namespace

from .. import api, services
from ..api import drain
from .common import named, open_character, report
from .outcome import BAD_INPUT, SUCCESS, Outcome


def run(args: Namespace) -> Outcome:
    body, failed = open_character(args), {}
    if api.garments(body) and services.is_local(body):
        failed = drain(api.bake_steps(body, keep_going=True), report).failed
        for name in failed:
            api.remove_garment(body, named(name))
    manifest = drain(api.export_wardrobe_steps(body, args.output, args.format, args.engine, args.viewer), report)
    warnings = [str(warning) for warning in api.wardrobe_warnings(body)]
    lines = [*(f"Warning: {warning}" for warning in warnings), f"Wrote {manifest}"]
    data = {"failed": failed, "warnings": warnings, "output": str(manifest)}
    return Outcome(BAD_INPUT if failed else SUCCESS, lines, data, [*failed.values()])

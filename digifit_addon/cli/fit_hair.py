"""`digifit fit-hair`."""

from argparse import Namespace

from .. import api
from ..api import Progress
from .common import named, noting, report, require_blend
from .outcome import BAD_INPUT, SUCCESS, Outcome


def run(args: Namespace) -> Outcome:
    require_blend(args.output)
    api.open_blend(args.file)
    standard, fitted = named(args.standard), []
    failed: dict[str, str] = {}
    if args.hairline:
        api.load_hairline(standard, args.hairline)
    elif args.hairline_group:
        api.mark_hairline_group(standard, args.hairline_group)
    jobs = [(hair, character) for character in args.character for hair in args.hair]
    for number, (hair, character) in enumerate(jobs):
        report(Progress(number / len(jobs), "Fitting", f"{hair} on {character}"))
        with noting(failed, f"{hair} on {character}"):
            if args.character_hairline:
                api.load_hairline(named(character), args.character_hairline)
            fitted.append(api.refit_hair(named(hair), standard, named(character), args.mode).name)
    return saved(args, fitted, failed)


def saved(args: Namespace, fitted: list[str], failed: dict[str, str]) -> Outcome:
    """Write the file, if anything was fitted."""
    warnings = [str(warning) for name in fitted for warning in api.refit_warnings(named(name))]
    lines = [*(f"Fitted {name}" for name in fitted), *(f"Warning: {warning}" for warning in warnings)]
    if fitted:
        api.save_blend(args.output)
        lines.append(f"Wrote {args.output}")
    data = {"fitted": fitted, "failed": failed, "warnings": warnings, "output": str(args.output) if fitted else None}
    return Outcome(BAD_INPUT if failed else SUCCESS, lines, data, list(dict.fromkeys(failed.values())))

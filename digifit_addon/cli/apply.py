"""`digifit apply`."""

from argparse import Namespace
from collections.abc import Callable

from bpy.types import Object

from .. import api
from ..api import Progress, drain
from .common import dress, open_character, report
from .outcome import SUCCESS, Outcome

_COSTS = ("Triangles", "Meshes", "Material slots", "Bones", "Texture memory (MB)")


def run(args: Namespace) -> Outcome:
    body = open_character(args)
    dress(body, args)
    return export(body, args)


def export(body: Object, args: Namespace, report: Callable[[Progress], None] = report) -> Outcome:
    options, objects = (args.merge, args.influences, args.toggles, args.actions), []
    budget = args.target, args.atlas, args.triangles, args.lods
    if args.output.suffix.lower() == ".blend":
        copies, result = drain(api.apply_steps(body, *options, *budget), report)
        objects = [copy.name for copy in copies]
        api.save_blend(args.output)
    else:
        model = args.helper_bones, args.swing, args.fold_sliders, *budget, args.keep_bones, args.at_origin or None
        result = drain(api.export_applied_steps(body, args.output, *options, *model), report)
    lines = [*_figures(result), *(f"Warning: {warning}" for warning in result.warnings), f"Wrote {args.output}"]
    lines += [f"Open {result.file}"] if result.file and result.file.suffix != args.output.suffix else []
    return Outcome(SUCCESS, lines, {"objects": objects, **result.to_json(), "output": str(args.output)})


def _figures(result: api.ExportReport) -> list[str]:
    counts = zip(result.before._fields, result.before, result.after, strict=True)
    lines = [f"{name.title()}: {before:,} -> {after:,}" for name, before, after in counts]
    lines += [f"Triangles in level {number}: {count:,}" for number, count in enumerate(result.lods, start=1)]
    if result.target and result.limits:
        lines.append(f"Against the limits for {api.TARGETS[result.target].label}:")
        lines += [
            f"  {n}: {used:,} of {most:,}" for n, used, most in zip(_COSTS, result.cost, result.limits, strict=True)
        ]
    else:
        lines.append(f"{_COSTS[-1]}: {result.cost.texture_mb}")
    return [*lines, "VRChat rank: {PC} on PC, {Mobile} on mobile".format(**result.vrchat_ranks)]

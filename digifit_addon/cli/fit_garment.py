"""`digifit fit-garment`."""

from argparse import Namespace
from pathlib import Path

from .. import api
from ..api import Progress
from .common import named, noting, report, require_blend, sources
from .fit_hair import saved
from .outcome import Outcome


def run(args: Namespace) -> Outcome:
    require_blend(args.output)
    api.open_blend(args.file)
    standard, fitted = named(args.standard) if args.standard else None, []
    failed: dict[str, str] = {}
    garments = list(sources(args, args.garments, failed))
    jobs = [(*garment, character) for character in args.character for garment in garments]
    for number, (name, source, character) in enumerate(jobs):
        report(Progress(number / len(jobs), "Fitting", f"{name} on {character}"))
        with noting(failed, f"{name} on {character}"):
            if isinstance(source, Path):
                fitted.append(api.refit_garment_file(source, standard, named(character)).name)
            else:
                fitted.append(api.refit_garment(source, standard, named(character)).name)
    return saved(args, fitted, failed)

"""`digifit fit-garment`."""

from argparse import Namespace
from pathlib import Path

from bpy.types import Object

from .. import api, services
from ..api import DigiFitError, Progress, drain
from .common import named, noting, report, require_blend, sources
from .farm import Farm, open_farm, state_of
from .fit_hair import saved
from .outcome import Outcome


def _shared(args: Namespace, farm: Farm, garments: list[Object], character: str, failed: dict[str, str]) -> list[str]:
    """Workers cut the garments, and this process makes the objects."""
    standard, body, state = named(args.standard) if args.standard else None, named(character), state_of(args)
    if standard:
        api.match_bodies(standard, body)  # kept in the file, for every worker
    titled = {f"{garment.name} on {character}": garment for garment in garments}
    items = {title: (garment.name, state) for title, garment in titled.items()}
    made = farm.run("fit", {"standard": args.standard, "character": character}, items, failed)
    cuts = {titled[title]: cut for title, cut in made.items()}
    return [obj.name for obj in drain(api.refit_steps(cuts, standard, body, cuts), report)] if cuts else []


def _choose_all(args: Namespace) -> None:
    """Hair is left to fit-hair."""
    characters = [*map(named, args.character)]
    bodies = [named(args.standard)] if args.standard else [b for b in api.find_bodies() if b not in characters]
    worn = {}
    for body in bodies:
        filed = services.found_on(body) | {garment: api.category_of(garment) for garment in api.garments(body)}
        worn[body.name] = [garment for garment, category in filed.items() if category != "Hair"]
    if len(dressed := [name for name, some in worn.items() if some]) != 1:
        found = ", ".join(f'"{name}"' for name in dressed) or "none"
        raise DigiFitError("Name a body that has garments with --standard. Such bodies: {}.", found)
    args.standard, args.garments = dressed[0], [garment.name for garment in worn[dressed[0]]]


def run(args: Namespace) -> Outcome:
    require_blend(args.output)
    with open_farm(args, args.output) as farm:
        return _run(args, farm)


def _run(args: Namespace, farm: Farm | None) -> Outcome:
    api.open_blend(args.file)
    if args.all_garments:
        _choose_all(args)
    standard, fitted = named(args.standard) if args.standard else None, []
    failed: dict[str, str] = {}
    garments = list(sources(args, args.garments, failed))
    if farm and (objects := [source for _, source in garments if not isinstance(source, Path)]):
        for character in args.character:
            with noting(failed, character):
                fitted += _shared(args, farm, objects, character, failed)
        garments = [(name, source) for name, source in garments if isinstance(source, Path)]
    jobs = [(*garment, character) for character in args.character for garment in garments]
    for number, (name, source, character) in enumerate(jobs):
        report(Progress(number / len(jobs), "Fitting", f"{name} on {character}"))
        with noting(failed, f"{name} on {character}"):
            if isinstance(source, Path):
                fitted.append(api.refit_garment_file(source, standard, named(character)).name)
            else:
                fitted.append(api.refit_garment(source, standard, named(character)).name)
    return saved(args, fitted, failed)

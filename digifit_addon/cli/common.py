"""What the verbs share: finding objects by name, dressing, and reporting."""

import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path

import bpy
from bpy.types import Object

from .. import api, services
from ..api import DigiFitError, Progress


def require_blend(path: Path) -> None:
    if path.suffix.lower() != ".blend" or path.is_dir():
        raise DigiFitError('The output "{}" must be a .blend file.', path)


def located(args: Namespace, path: str | Path) -> Path:
    """As in Blender, // stands for the folder of the .blend file."""
    return args.file.absolute().parent / str(path)[2:] if str(path).startswith("//") else Path(path)


def locate(args: Namespace) -> None:
    """Spell every path as it will be used, so that messages say where files really are."""
    if str(args.file).startswith("//"):  # no file is open yet, so this one is the system's
        args.file = args.file.resolve()
    for name, value in vars(args).items():
        if isinstance(value, Path):
            setattr(args, name, located(args, value))


def find(name: str) -> Object | None:
    """A local object before a linked one. Blender's own look-up fails on text that is not UTF-8."""
    return min((obj for obj in bpy.data.objects if obj.name == name), key=lambda obj: bool(obj.library), default=None)


def named(name: str) -> Object:
    if obj := find(name):
        return obj
    by_fold = {obj.name.casefold(): obj.name for obj in bpy.context.scene.objects}
    close = get_close_matches(name.casefold(), by_fold, 1)
    hint = f' Did you mean "{by_fold[close[0]]}"?' if close else ""
    raise DigiFitError('"{}" has no object "{}".{}', Path(bpy.data.filepath).name, name, hint)


def body_named(name: str | None) -> Object:
    if name is not None:
        return named(name)
    bodies = api.bodies() or api.find_bodies()
    if len(bodies) != 1:
        found = ", ".join(f'"{body.name}"' for body in bodies) or "none"
        raise DigiFitError('Name the body with --body. Characters in "{}": {}.', Path(bpy.data.filepath).name, found)
    return bodies[0]


def report(step: Progress) -> None:
    print(f"[{step.fraction:4.0%}] {step.verb} {step.subject}", file=sys.stderr, flush=True)


@contextmanager
def noting(failed: dict[str, str], name: str) -> Iterator[None]:
    """One bad item does not stop the rest."""
    try:
        yield
    except DigiFitError as error:
        failed[name] = str(error)
    except OSError as error:
        if error.filename is None:
            raise
        failed[name] = f'"{error.filename}": {error.strerror}.'


def sources(args: Namespace, names: Iterable[str], failed: dict[str, str]) -> Iterator[tuple[str, Object | Path]]:
    """The objects and garment files that these object names, files and folders stand for, each with its name."""
    for name in names:
        found: list[tuple[str, Object | Path]] = []
        with noting(failed, name):
            place = located(args, name)
            if not find(name) and place.exists():
                found += [(str(path), path) for path in services.garment_files(place)]
            elif not find(name) and place.suffix.lower() in services.GARMENT_ENDINGS:
                raise DigiFitError('"{}" does not exist.', name)
            else:
                found.append((name, named(name)))
        yield from found


def open_character(args: Namespace) -> Object:
    api.open_blend(args.file)
    body = body_named(args.body)
    if args.method:
        api.configure(body, method=args.method)
    return body


def save_outfits(body: Object, args: Namespace) -> bool:
    """Save those of --save-outfit, and put on the chosen one. False if there is no choice."""
    outfits = [(name.encode(errors="replace").decode(), [*map(named, worn)]) for name, *worn in args.save_outfit]
    for name, garments in outfits:
        api.wear(body, garments)
        api.save_outfit(body, name)
    if outfits:
        api.wear_outfit(body, outfits[0][0])
    if chosen := args.saved is not None or args.outfit is not None:
        dress(body, args)
    return chosen or bool(outfits)


def dress(body: Object, args: Namespace, fitted: bool = True) -> None:
    if args.saved is not None:
        api.wear_outfit(body, args.saved.encode(errors="replace").decode())
    outfit = api.worn(body) if args.outfit is None else [named(name) for name in args.outfit]
    api.wear(body, outfit, shrink=fitted, clip=fitted)

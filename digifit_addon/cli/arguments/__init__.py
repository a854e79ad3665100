"""The verbs and their options. Nothing here needs bpy, so --help is quick."""

import argparse

from .. import version
from . import apply, bake, check, dress, export, fit_garment, fit_hair


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        print(version.text())
        parser.exit()


def parser() -> argparse.ArgumentParser:
    root = argparse.ArgumentParser(
        prog="digifit",
        description="Fit layered garments and hair to characters in .blend files.",
        epilog="Exit codes: 0 success, 1 failed check, 2 bad input, 3 internal error.",
    )
    root.add_argument("--version", action=_Version, nargs=0, help="print the versions of DigiFit and Blender")
    verbs = root.add_subparsers(dest="verb", required=True)
    for verb in (bake, check, apply, export, fit_garment, fit_hair, dress):
        verb.add(verbs)
    return root

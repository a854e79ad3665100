"""The verbs and their options. Nothing here needs bpy, so --help is quick."""

import argparse

from . import apply, bake, check, export, fit_garment, fit_hair


def parser() -> argparse.ArgumentParser:
    root = argparse.ArgumentParser(
        prog="digifit",
        description="Fit layered garments and hair to characters in .blend files.",
        epilog="Exit codes: 0 success, 1 failed check, 2 bad input, 3 internal error.",
    )
    verbs = root.add_subparsers(dest="verb", required=True)
    for verb in (bake, check, apply, export, fit_garment, fit_hair):
        verb.add(verbs)
    return root

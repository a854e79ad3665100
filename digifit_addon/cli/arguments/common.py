"""Options that several verbs take."""

import argparse
from pathlib import Path
from typing import TypeAlias

Verbs: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"


def verb(
    verbs: Verbs,
    name: str,
    text: str,
    output: str,
    required: bool = True,
    dressed: bool = True,
    source: str = "the .blend file to read",
) -> argparse.ArgumentParser:
    sub = verbs.add_parser(name, help=text, description=text)
    sub.add_argument("file", type=Path, help=source)
    sub.add_argument("--output", "-o", type=Path, required=required, help=output)
    sub.add_argument("--json", action="store_true", help="print the result as one line of JSON")
    sub.add_argument("--verbose", "-v", action="store_true", help="also print the log of Blender's exporters")
    if dressed:
        sub.add_argument("--body", help="the body object (default: the file's only character)")
        sub.add_argument("--method", type=str.upper, choices=("ADAPTIVE", "CLASSIC"))
    return sub


def outfit(sub: argparse.ArgumentParser) -> "argparse._MutuallyExclusiveGroup":
    group = sub.add_mutually_exclusive_group()
    group.add_argument("--outfit", nargs="*", metavar="GARMENT", help="innermost first (default: what is worn)")
    group.add_argument("--saved", metavar="NAME", help="a saved outfit")
    return group


def outfits(sub: argparse.ArgumentParser) -> None:
    """For verbs that keep the whole wardrobe."""
    text = (
        "save an outfit: its name, then its garments, innermost first. The first one is worn, unless another is chosen"
    )
    sub.add_argument("--save-outfit", action="append", nargs="+", default=[], metavar=("NAME", "GARMENT"), help=text)
    outfit(sub)


def workers(sub: argparse.ArgumentParser) -> None:
    group = sub.add_mutually_exclusive_group()
    group.add_argument("--jobs", "-j", type=int, metavar="N", help="share the work among this many processes")
    group.add_argument("--scheduler", metavar="ADDRESS", help="share it among the workers of this Dask scheduler")

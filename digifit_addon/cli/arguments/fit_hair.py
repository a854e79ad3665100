"""The options of `digifit fit-hair`."""

from pathlib import Path

from .common import Verbs, verb


def add(verbs: Verbs) -> None:
    hair = verb(verbs, "fit-hair", "Fit hair to characters", "the .blend file to write", dressed=False)
    hair.add_argument("--hair", nargs="+", required=True, metavar="OBJECT")
    hair.add_argument("--standard", required=True, metavar="OBJECT", help="the head that the hair was made on")
    hair.add_argument("--character", nargs="+", required=True, metavar="OBJECT")
    hair.add_argument("--mode", type=str.upper, choices=("CONFORM", "OFFSET", "SCALP"), default="CONFORM")
    marks = hair.add_mutually_exclusive_group()
    marks.add_argument("--hairline", type=Path, metavar="FILE", help="the standard's hairline, if it is not marked")
    marks.add_argument("--hairline-group", metavar="NAME", help="the same, from a vertex group")
    hair.add_argument(
        "--character-hairline",
        type=Path,
        metavar="FILE",
        help="the characters' own hairline, which wins over the match",
    )

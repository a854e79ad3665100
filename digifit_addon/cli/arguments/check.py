"""The options of `digifit check`."""

import re
from argparse import ArgumentTypeError

from .common import Verbs, outfit, verb, workers


def _spans(text: str) -> list[range]:
    spans = []
    for part in text.split(","):
        match = re.fullmatch(r"\s*(-?\d+)\s*(?:-\s*(-?\d+)\s*)?", part)
        if not match or not (span := range(int(match[1]), int(match[2] or match[1]) + 1)):
            raise ArgumentTypeError(f"{part!r} is neither a frame nor a rising range of frames, such as 1-120")
        spans.append(span)
    return spans


def add(verbs: Verbs) -> None:
    check = verb(
        verbs, "check", "Measure visible poke-through and holes", "the HTML contact sheet to write", required=False
    )
    outfit(check).add_argument(
        "--all",
        nargs="?",
        const="pairs",
        choices=("pairs", "outfits"),
        help="every pair of garments, or every saved outfit",
    )
    check.add_argument("--threshold", type=float, help="the most wrong pixels per million that pass")
    when = check.add_mutually_exclusive_group()
    when.add_argument("--frame", type=int, help="the frame to check")
    when.add_argument(
        "--frames", type=_spans, metavar="1-120", help="check each of these: ranges and frames, with commas"
    )
    check.add_argument("--step", type=int, metavar="N", help="check every Nth frame")
    check.add_argument("--action", metavar="NAME", help="an action for the rig to play (default: its own animation)")
    check.add_argument("--unfitted", action="store_true", help="switch shrink and clip off")
    workers(check)

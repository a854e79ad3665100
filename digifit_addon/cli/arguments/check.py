"""The options of `digifit check`."""

from .common import Verbs, outfit, verb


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
    check.add_argument("--frame", type=int, help="the frame to check")
    check.add_argument("--unfitted", action="store_true", help="switch shrink and clip off")

"""The options of `digifit export`."""

from .apply import motion
from .common import Verbs, outfits, verb


def add(verbs: Verbs) -> None:
    export = verb(verbs, "export", "Write the wardrobe as a package for an engine", "the folder to write")
    export.add_argument(
        "--format", type=str.upper, choices=("GLB", "FBX"), help="default: FBX for Unity, and otherwise GLB"
    )
    export.add_argument(
        "--engine",
        type=str.upper,
        choices=("WEB", "GODOT", "UNITY"),
        default="WEB",
        help="whose runtime goes with it (default: WEB)",
    )
    export.add_argument("--no-viewer", dest="viewer", action="store_false", help="leave out the web viewer")
    files = export.add_mutually_exclusive_group()
    files.add_argument("--separate", action="store_true", help="give each garment a file of its own")
    files.add_argument(
        "--only", nargs="+", metavar="GARMENT", help="write just these garments' files, for an earlier package"
    )
    outfits(export)
    motion(export)

"""The options of `digifit export`."""

from .common import Verbs, verb


def add(verbs: Verbs) -> None:
    export = verb(verbs, "export", "Write the wardrobe as a package for an engine", "the folder to write")
    export.add_argument("--format", type=str.upper, choices=("GLB", "FBX"), default="GLB")

"""The options of `digifit fit-garment`."""

from .common import Verbs, verb, workers


def add(verbs: Verbs) -> None:
    fit = verb(verbs, "fit-garment", "Fit garments to other bodies", "the .blend file to write", dressed=False)
    fit.add_argument(
        "--garments",
        nargs="+",
        required=True,
        metavar="SOURCE",
        help="object names, glTF, FBX or OBJ files, or folders of them",
    )
    fit.add_argument(
        "--standard", metavar="OBJECT", help="the body that they were made on (default: fit each by its own armature)"
    )
    fit.add_argument("--character", nargs="+", required=True, metavar="OBJECT")
    workers(fit)

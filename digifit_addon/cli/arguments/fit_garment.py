"""The options of `digifit fit-garment`."""

from .common import Verbs, verb, workers


def add(verbs: Verbs) -> None:
    fit = verb(verbs, "fit-garment", "Fit garments to other bodies", "the .blend file to write", dressed=False)
    chosen = fit.add_mutually_exclusive_group(required=True)
    chosen.add_argument(
        "--garments", nargs="+", metavar="SOURCE", help="object names, glTF, FBX or OBJ files, or folders of them"
    )
    chosen.add_argument(
        "--all-garments", action="store_true", help="all that sit on the standard, which is found if it is not named"
    )
    fit.add_argument(
        "--standard", metavar="OBJECT", help="the body that they were made on (default: fit each by its own armature)"
    )
    fit.add_argument("--character", nargs="+", required=True, metavar="OBJECT")
    workers(fit)

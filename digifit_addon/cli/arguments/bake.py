"""The options of `digifit bake`."""

from .common import Verbs, outfits, verb, workers


def add(verbs: Verbs) -> None:
    bake = verb(verbs, "bake", "Add garments to a body and bake what is out of date", "the .blend file to write")
    sources = {"nargs": "+", "default": [], "metavar": "SOURCE"}
    bake.add_argument("--garments", **sources, help="object names, glTF, FBX or OBJ files, or folders of them")  # type: ignore[arg-type]
    bake.add_argument("--hair", **sources, help="the same, for things that cover nothing")  # type: ignore[arg-type]
    bake.add_argument(
        "--all-garments",
        action="store_true",
        help="every garment and hair in the file, refitting those of other bodies",
    )
    bake.add_argument("--parts", nargs="+", default=[], metavar="OBJECT", help="more objects of the body")
    text = "the body that the garments were made on: fit them to this one first. With no name, fit each by its armature"
    bake.add_argument("--standard", nargs="?", const="", metavar="OBJECT", help=text)
    bake.add_argument("--resolution", type=int, help="map size in pixels")
    for name, text in (("gap", "in metres"), ("margin", "clip margin in metres"), ("slope", "rise beyond a hem")):
        bake.add_argument(f"--{name}", type=float, help=text)
    bake.add_argument("--force", action="store_true", help="bake even what is up to date")
    outfits(bake)
    workers(bake)

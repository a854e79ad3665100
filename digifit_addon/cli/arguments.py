"""The verbs and their options."""

import argparse
from pathlib import Path


def parser() -> argparse.ArgumentParser:
    root = argparse.ArgumentParser(
        prog="digifit",
        description="Fit layered garments and hair to characters in .blend files.",
        epilog="Exit codes: 0 success, 1 failed check, 2 bad input, 3 internal error.",
    )
    verbs = root.add_subparsers(dest="verb", required=True)

    def verb(name: str, text: str, output: str, required: bool = True, dressed: bool = True) -> argparse.ArgumentParser:
        sub = verbs.add_parser(name, help=text, description=text)
        sub.add_argument("file", type=Path, help="the .blend file to read")
        sub.add_argument("--output", "-o", type=Path, required=required, help=output)
        sub.add_argument("--json", action="store_true", help="print the result as one line of JSON")
        if dressed:
            sub.add_argument("--body", help="the body object (default: the file's only DigiFit character)")
            sub.add_argument("--method", type=str.upper, choices=("ADAPTIVE", "CLASSIC"))
        return sub

    def outfit(sub: argparse.ArgumentParser) -> "argparse._MutuallyExclusiveGroup":
        group = sub.add_mutually_exclusive_group()
        group.add_argument("--outfit", nargs="*", metavar="GARMENT", help="innermost first (default: what is worn)")
        group.add_argument("--saved", metavar="NAME", help="a saved outfit")
        return group

    bake = verb("bake", "Add garments to a body and bake what is out of date", "the .blend file to write")
    sources = {"nargs": "+", "default": [], "metavar": "SOURCE"}
    bake.add_argument("--garments", **sources, help="object names, glTF, FBX or OBJ files, or folders of them")  # type: ignore[arg-type]
    bake.add_argument("--hair", **sources, help="the same, for things that cover nothing")  # type: ignore[arg-type]
    bake.add_argument("--parts", nargs="+", default=[], metavar="OBJECT", help="more objects of the body")
    bake.add_argument("--resolution", type=int, help="map size in pixels")
    for name, text in (("gap", "in metres"), ("margin", "clip margin in metres"), ("slope", "rise beyond a hem")):
        bake.add_argument(f"--{name}", type=float, help=text)
    bake.add_argument("--force", action="store_true", help="bake even what is up to date")

    check = verb("check", "Measure visible poke-through and holes", "the HTML contact sheet to write", required=False)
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

    outfit(verb("apply", "Make plain meshes of an outfit", "a .blend, .glb or .fbx file"))

    export = verb("export", "Write the wardrobe as a package for an engine", "the folder to write")
    export.add_argument("--format", type=str.upper, choices=("GLB", "FBX"), default="GLB")

    hair = verb("fit-hair", "Fit hair to characters", "the .blend file to write", dressed=False)
    hair.add_argument("--hair", nargs="+", required=True, metavar="OBJECT")
    hair.add_argument("--standard", required=True, metavar="OBJECT", help="the head that the hair was made on")
    hair.add_argument("--character", nargs="+", required=True, metavar="OBJECT")
    hair.add_argument("--mode", type=str.upper, choices=("CONFORM", "OFFSET", "SCALP"), default="CONFORM")
    marks = hair.add_mutually_exclusive_group()
    marks.add_argument("--hairline", type=Path, metavar="FILE", help="the standard's hairline, if it is not marked")
    marks.add_argument("--hairline-group", metavar="NAME", help="the same, from a vertex group")
    hair.add_argument("--character-hairline", type=Path, metavar="FILE", help="for characters of another topology")
    return root

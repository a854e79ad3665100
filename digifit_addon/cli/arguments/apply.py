"""The options of `digifit apply`."""

from argparse import ArgumentParser

from .common import Verbs, outfit, verb

TARGETS = ("VRCHAT_PC", "VRCHAT_MOBILE", "GODOT", "UNITY", "UNREAL", "WEB")  # api's, which would bring in bpy


def add(verbs: Verbs) -> None:
    apply = verb(verbs, "apply", "Make plain meshes of an outfit", "a .blend, .glb, .fbx or .vrm file")
    outfit(apply)
    model_options(apply)


def model_options(sub: ArgumentParser) -> None:
    """All that `cli.apply.export` reads."""
    sub.add_argument(
        "--target",
        type=lambda name: name.upper().replace("-", "_"),
        choices=TARGETS,
        help="choose the options below for this platform, and report against its limits",
    )
    sub.add_argument("--atlas", type=int, metavar="PIXELS", help="pack all textures into one set of this size")
    sub.add_argument("--triangles", type=int, metavar="COUNT", help="reduce the character to so many")
    sub.add_argument("--lods", type=int, metavar="N", help="add so many levels of detail")
    sub.add_argument("--merge", action="store_true", help="make one mesh, with a slot for each material")
    sub.add_argument("--influences", type=int, metavar="N", help="the most bones on one vertex")
    sub.add_argument("--toggles", action="store_true", help="keep the layers whole, with a shape key per garment")
    sub.add_argument("--fold-sliders", action="store_true", help="put set shape keys into a model file's vertices")
    sub.add_argument(
        "--keep-bones",
        metavar="NAME",
        nargs="+",
        action="extend",
        default=[],
        help="bones to export though they move nothing; * stands for any letters",
    )
    motion(sub)


def motion(sub: ArgumentParser) -> None:
    """What goes into a model file for its place and its animation."""
    sub.add_argument(
        "--actions", "--action", metavar="NAME", nargs="+", action="extend", default=[], help="more actions to export"
    )
    sub.add_argument(
        "--helper-bones", type=int, default=32, metavar="N", help="the most for a loose garment (default: 32)"
    )
    sub.add_argument("--swing", action="store_true", help="make chains of the helper bones, for spring systems")
    sub.add_argument("--at-origin", action="store_true", help="move the character to the origin, as a target does")

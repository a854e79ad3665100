"""The options of `digifit apply`."""

from argparse import ArgumentParser

from .common import Verbs, outfit, verb


def add(verbs: Verbs) -> None:
    apply = verb(verbs, "apply", "Make plain meshes of an outfit", "a .blend, .glb, .fbx or .vrm file")
    outfit(apply)
    apply.add_argument("--merge", action="store_true", help="make one mesh, with a slot for each material")
    apply.add_argument("--influences", type=int, metavar="N", help="the most bones on one vertex")
    apply.add_argument("--toggles", action="store_true", help="keep the layers whole, with a shape key per garment")
    apply.add_argument("--fold-sliders", action="store_true", help="put set shape keys into a model file's vertices")
    motion(apply)


def motion(sub: ArgumentParser) -> None:
    """What goes into a model file for its animation."""
    sub.add_argument(
        "--actions", "--action", metavar="NAME", nargs="+", action="extend", default=[], help="more actions to export"
    )
    sub.add_argument(
        "--helper-bones", type=int, default=32, metavar="N", help="the most for a loose garment (default: 32)"
    )
    sub.add_argument("--swing", action="store_true", help="make chains of the helper bones, for spring systems")

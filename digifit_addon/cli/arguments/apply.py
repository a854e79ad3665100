"""The options of `digifit apply`."""

from .common import Verbs, outfit, verb


def add(verbs: Verbs) -> None:
    apply = verb(verbs, "apply", "Make plain meshes of an outfit", "a .blend, .glb or .fbx file")
    outfit(apply)
    apply.add_argument("--merge", action="store_true", help="make one mesh, with a slot for each material")
    apply.add_argument("--influences", type=int, metavar="N", help="the most bones on one vertex")
    apply.add_argument("--toggles", action="store_true", help="keep the layers whole, with a shape key per garment")
    names = {"dest": "actions", "metavar": "NAME", "nargs": "+", "action": "extend", "default": []}
    apply.add_argument("--actions", "--action", **names, help="actions to fit the cloth to, and to export")  # type: ignore[arg-type]

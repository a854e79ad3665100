"""The options of `digifit dress`."""

from .apply import model_options
from .common import Verbs, verb


def add(verbs: Verbs) -> None:
    text, output = "Change an avatar's clothes, from file to file", "a .vrm, .glb, .fbx or .blend file"
    dress = verb(verbs, "dress", text, output, dressed=False, source="the avatar: a .vrm, .glb, .gltf or .fbx file")
    for option, name, text in (
        ("--take-off", "NAME", "garments or categories, or all, which leaves the hair"),
        ("--wear", "FILE", "glTF, FBX, OBJ or VRM files, or folders of them"),
    ):
        dress.add_argument(option, metavar=name, nargs="+", action="extend", default=[], help=text)
    dress.add_argument(
        "--made-on", metavar="FILE", help="the body that those were made on (default: by their armatures)"
    )
    dress.add_argument("--no-fill", dest="fill", action="store_false", help="leave missing skin missing")
    dress.add_argument("--resolution", type=int, metavar="PIXELS", help="of the maps that are baked")
    dress.add_argument("--threshold", type=float, help="the most wrong pixels per million that pass the check")
    model_options(dress)

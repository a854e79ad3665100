"""The options of `digifit apply`."""

from .common import Verbs, outfit, verb


def add(verbs: Verbs) -> None:
    outfit(verb(verbs, "apply", "Make plain meshes of an outfit", "a .blend, .glb or .fbx file"))

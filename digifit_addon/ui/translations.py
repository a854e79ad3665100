"""Other languages, through bpy.app.translations."""

import bpy

from . import zh_hans

_CONTEXTS = ("*", "Operator", "DigiFit")
_NAME = __name__.rpartition(".ui.")[0]


def register() -> None:
    catalogue = {(context, english): chinese for english, chinese in zh_hans.TEXTS.items() for context in _CONTEXTS}
    bpy.app.translations.register(_NAME, {"zh_HANS": catalogue})


def unregister() -> None:
    bpy.app.translations.unregister(_NAME)

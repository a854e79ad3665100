"""Other languages, through bpy.app.translations."""

import re

import bpy

from . import zh_hans

_CONTEXTS = ("*", "Operator", "DigiFit")
_NAME = __name__.rpartition(".ui.")[0]


def message(text: str) -> str:
    """An error in the user's language. The catalogue has its wording, with {} for each name or number."""
    for wording in zh_hans.ERRORS:
        if found := re.fullmatch("(.*?)".join(map(re.escape, wording.split("{}"))), text, re.DOTALL):
            return str(bpy.app.translations.pgettext_tip(wording).format(*found.groups()))
    return text


def register() -> None:
    texts = {**zh_hans.INTERFACE, **zh_hans.ERRORS}
    catalogue = {(context, english): chinese for english, chinese in texts.items() for context in _CONTEXTS}
    bpy.app.translations.register(_NAME, {"zh_HANS": catalogue})


def unregister() -> None:
    bpy.app.translations.unregister(_NAME)

"""An identifier that stays with an object through renaming and appending, and that its duplicates do not share.

A pointer would keep a deleted object in the file, and bring it along whenever its user is appended.
A duplicate's identifier is its original's, a slash and a token. Objects that are duplicated together share the token.
"""

import secrets
from collections import defaultdict

import bpy
from bpy.types import Object

from . import state
from .digest import digest

RECORD = "digifit_id"  # custom property: the identifier, and the name and session_uid of the object that owns it


def peek(obj: Object) -> str:
    """Its identifier, or "" if it has needed none yet."""
    if state.is_local(obj):
        return str(obj[RECORD]["id"]) if RECORD in obj else ""
    linked = obj if obj.library else obj.override_library.reference  # it cannot be written to, nor renamed here
    return digest([linked.library.name, linked.name])


def of(obj: Object) -> str:
    if not peek(obj):
        give(obj)
    return peek(obj)


def give(obj: Object, identifier: str = "") -> None:
    """This one, or else a new one."""
    obj[RECORD] = {"id": identifier or secrets.token_hex(12), "name": obj.name, "session": str(obj.session_uid)}


def of_duplicate(identifier: str, token: str = "") -> str:
    return f"{identifier}/{token or secrets.token_hex(4)}"


def generation(identifier: str) -> int:
    """0 for an original, 1 for its duplicate, 2 for a duplicate of that."""
    return identifier.count("/")


def objects() -> list[Object]:
    """The artist's, as against DigiFit's helpers and drafts."""
    return [obj for obj in bpy.data.objects if state.HELPER not in obj and not obj.name.startswith(".DigiFit ")]


def _claim(obj: Object) -> tuple[bool, bool, int]:
    """The owner sorts first. The name tells in a file where the duplicate was made without the add-on."""
    return obj[RECORD]["session"] != str(obj.session_uid), obj[RECORD]["name"] != obj.name, obj.session_uid


def separate() -> None:
    """Blender copies custom properties, so give each duplicate an identifier of its own."""
    holders, tokens = defaultdict(list), defaultdict[int, str](lambda: secrets.token_hex(4))
    for obj in bpy.data.objects:
        if RECORD in obj and state.is_local(obj) and state.HELPER not in obj:
            holders[peek(obj)].append(obj)
    for identifier, found in holders.items():
        owner, *duplicates = sorted(found, key=_claim)
        if any(_claim(owner)[:2]):
            give(owner, identifier)
        for number, duplicate in enumerate(duplicates):
            give(duplicate, of_duplicate(identifier, tokens[number]))

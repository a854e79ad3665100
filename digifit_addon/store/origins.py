"""What a fit or an import was made from, and for which body. docs/formats.md describes it."""

import os
from collections import defaultdict
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Object

from ..blender import arrays
from . import identity, state
from .character import Character
from .digest import digest

RECORD, VERSION = "digifit_origin", 1  # custom property
FIT, HAIR, IMPORT = "FIT", "HAIR", "IMPORT"


def of_file(path: Path) -> str:
    """What stands for a file as a source. A digest, so that nothing carries a path of the user's machine."""
    return digest([os.path.normcase(path.resolve())])


def write(obj: Object, kind: str, source: str, body: Object) -> None:
    identity.give(obj)
    lead = -identity.generation(identity.of(body))
    obj[RECORD] = {"version": VERSION, "kind": kind, "source": source, "body": identity.of(body), "lead": lead}


def kind_of(obj: Object) -> str:
    if RECORD not in obj:
        return ""
    state.require_readable(obj.name, obj[RECORD]["version"], VERSION)
    return str(obj[RECORD]["kind"])


def _bodies_near(obj: Object) -> list[Object]:
    """Those of its wardrobe, or else its parent and the meshes that this deforms."""
    if character := Character.find(obj):
        return character.parts
    if not obj.parent or obj.parent.type != "ARMATURE":
        return [obj.parent] if obj.parent else []
    return [o for o in identity.objects() if any(m.type == "ARMATURE" and m.object == obj.parent for m in o.modifiers)]


def body_of(obj: Object) -> Object | None:
    """The body that it was made for, or the duplicate of that body which it is now with."""
    found = [body for body in _bodies_near(obj) if identity.peek(body).startswith(obj[RECORD]["body"])]
    return min(found, key=lambda body: identity.generation(identity.peek(body)), default=None)


def source_of(obj: Object) -> Object | None:
    """If that is still there. One that was duplicated along with the body takes its original's place."""
    body, wanted = body_of(obj), obj[RECORD]["source"]
    along = wanted + (identity.peek(body).removeprefix(obj[RECORD]["body"]) if body else "")
    known = {identity.peek(each): each for each in identity.objects()}
    while along and along not in known and along != wanted:
        along = along.rpartition("/")[0]
    return known.get(along) if wanted else None


def made_for(body: Object, *kinds: str) -> list[Object]:
    identity.separate()
    character = Character.find(body)
    parts = character.parts if character and body in character.parts else [body]
    return [obj for obj in identity.objects() if kind_of(obj) in kinds and body_of(obj) in parts]


def earlier(body: Object, source: Object | Path, *kinds: str, besides: Object | None = None) -> Object | None:
    """What DigiFit made for this body from that source. The artist's duplicates of it are their own."""

    def is_it(obj: Object) -> bool:
        lead = identity.generation(identity.peek(obj)) - identity.generation(identity.peek(body_of(obj)))
        same = obj[RECORD]["source"] == of_file(source) if isinstance(source, Path) else source_of(obj) == source
        return same and lead == obj[RECORD]["lead"] and state.is_local(obj) and obj != besides

    return next(filter(is_it, made_for(body, *kinds)), None)


def _faces(obj: Object) -> str:
    data = obj.data
    return digest(
        [arrays.corner_vertices(data) if obj.type == "MESH" else np.array([len(data.points), len(data.curves)])]
    )


def _described(facts: dict[str, str], among: list[Object]) -> Object | None:
    """The one object that has these faces, and this name or else this mesh's name."""
    named = [obj for obj in among if obj.name == facts["source"]]
    found = [obj for obj in named or among if named or obj.data.name == facts.get("data")]
    return found[0] if len(found) == 1 and _faces(found[0]) == facts["faces"] else None


def migrate() -> None:
    """Before format 3, a fit described its source and its body by their names and by digests of their meshes."""
    old = [
        obj
        for obj in bpy.data.objects
        if ("digifit_fit" in obj or "source" in obj.get("digifit_hair", ())) and state.is_local(obj)
    ]
    things = [obj for obj in identity.objects() if obj.type in {"MESH", "CURVES"}] if old else []
    alike, firsts = defaultdict(list), set()
    for obj in [obj for obj in old if obj in things and obj.mode != "EDIT"]:
        others = [each for each in things if each != obj]
        if "digifit_fit" in obj:
            facts = obj["digifit_fit"].to_dict()
            del obj["digifit_fit"]
            near = [each for each in _bodies_near(obj) if each in others and _faces(each) == facts["body"]["faces"]]
            body = near[0] if len(near) == 1 else _described(facts["body"], near)
            kind, source = FIT, _described(facts["garment"], others)
        else:
            facts = {"faces": _faces(obj), **obj["digifit_hair"].to_dict()}
            obj["digifit_hair"] = {"version": 3, "mode": facts["mode"], "hairline": facts["hairline"]}
            kind, source, body = HAIR, _described(facts, others), obj.parent
        if body:
            write(obj, kind, identity.of(source) if source else "", body)
            alike[source, body].append(obj)
            if obj.name == f"{facts.get('garment', facts)['source']} on {body.name}":
                firsts.add(obj)
    for (source, _), fits in alike.items():
        for obj in fits if source and len(fits) > 1 else ():  # all but the one that still has its first name
            if obj not in firsts:
                identity.give(obj, identity.of_duplicate(identity.of(obj)))

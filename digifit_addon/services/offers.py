"""What the panel offers a body: the file's other garments, and ways to tuck. Worked out between redraws."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

import bpy
from bpy.types import Object

from ..api import borrowing
from ..blender import space
from ..progress import Steps, drain
from ..store import origins, state
from ..store.character import Character
from ..store.records import stored
from ..wardrobe.garments import finding, tucking
from ..wardrobe.garments.categories import OF_KIND

__all__ = [
    "Offer",
    "Offers",
    "found_on",
    "is_elsewhere",
    "next_touching",
    "offers_steps",
    "pieces_of",
    "short_name",
    "standards",
]


class Offer(NamedTuple):
    category: str
    host: str  # the name of the body that it is on
    is_here: bool  # whether that is this body
    made_on: bool  # or it only overlaps it, and must be fitted by its own armature


@dataclass
class Offers:
    """Objects are given by session_uid, since this outlasts their deletion."""

    bodies: list[int] = field(default_factory=list)
    garments: dict[int, Offer] = field(default_factory=dict)
    partners: dict[int, list[int]] = field(default_factory=dict)  # of the highlighted garment


def offers_steps(body: Object | None, highlighted: Object | None) -> Steps[Offers]:
    cast = yield from borrowing.cast_steps(body)
    found = Offers([obj.session_uid for obj in borrowing.figures(cast)])
    places = finding.offered(cast, body) if body and state.is_local(body) else {}
    for obj, kind in (yield from finding.kinds_steps(places)).items():
        category, place = (state.is_layer(obj) and stored(obj).category) or OF_KIND[kind], places[obj]
        found.garments[obj.session_uid] = Offer(category, place.body[0].name, body in place.body, place.made_on)
    character = Character.find(body) if body else None
    if character and highlighted and character.wears(highlighted):
        found.partners[highlighted.session_uid] = [g.session_uid for g in tucking.partners(character, highlighted)]
    return found


def found_on(body: Object, made_on: bool = True) -> dict[Object, str]:
    """What was made on this body, or else all that is on it, and is not in its wardrobe. Each has its category."""
    with space.object_mode():
        offers = drain(offers_steps(body, None)).garments
    found = ((obj, offers.get(obj.session_uid)) for obj in bpy.data.objects)
    return {obj: offer.category for obj, offer in found if offer and offer.is_here and offer.made_on >= made_on}


def pieces_of(body: Object) -> list[Object]:
    with space.object_mode():
        return drain(borrowing.cast_steps(body)).pieces_of(body)


def standards(body: Object, garments: list[Object]) -> dict[Object, Object | None]:
    """For each garment, the other body that it or its source was made on. None if there is none."""
    with space.object_mode():
        cast = drain(borrowing.cast_steps(body))
    made_from = finding.sources(cast)

    def standard(garment: Object) -> Object | None:
        place = cast.places.get(garment)
        if place and body in place.body and garment in made_from:
            place = cast.places[made_from[garment]]
        return place.body[0] if place and place.made_on and body not in place.body else None

    return {garment: standard(garment) for garment in garments}


def is_elsewhere(body: Object, garments: list[Object]) -> list[bool]:
    """Whether each is another character's, or sits on another body and not on this one."""
    character = Character.find(body)
    return [
        bool(host and (state.is_layer(obj) or not finding.lies_on(obj, character.parts if character else [body])))
        for obj, host in standards(body, garments).items()
    ]


def next_touching(character: Character, garment: Object, outwards: bool, worn: bool) -> Object | None:
    """The first garment beyond it in the order that lies over the same skin."""
    return tucking.next_touching(character, garment, outwards, worn)


def short_name(obj: Object) -> str:
    """A fit's name without its body's: "Suit" for "Suit on Brawler"."""
    is_fit = origins.RECORD in obj and obj[origins.RECORD].get("kind") != origins.IMPORT
    return re.sub(r"(.+?) on .+?(\.\d{3})?$", r"\1\2", obj.name) if is_fit else str(obj.name)

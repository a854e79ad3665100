"""Moving one garment under or over another, so that the rest of the outfit still makes sense."""

from bpy.types import Object

from ...engine.kinds import Kind
from ...store.character import Character
from ...store.records import stored
from . import finding


def _kind(garment: Object) -> Kind:
    return Kind.of(stored(garment).looseness)


def passed(character: Character, garment: Object, other: Object, outwards: bool) -> list[Object]:
    """The order with the garment just beyond the other. A shirt that is under a sweater is tucked in with it."""
    order = character.garments[:: 1 if outwards else -1]
    start, end = order.index(garment), order.index(other)
    if start > end:
        return character.garments
    carried = [garment]
    if _kind(garment) is not _kind(other):
        carried += [g for g in order[start + 1 : end] if _kind(g) is _kind(garment)]
    left = [g for g in order[: end + 1] if g not in carried]
    return [*left, *carried, *order[end + 1 :]][:: 1 if outwards else -1]


def next_touching(character: Character, garment: Object, outwards: bool, worn: bool) -> Object | None:
    order = character.garments[:: 1 if outwards else -1]
    ahead = (other for other in order[order.index(garment) + 1 :] if not worn or character.wears(other))
    return next((other for other in ahead if finding.touch(character, garment, other)), None)


def partners(character: Character, garment: Object) -> list[Object]:
    """The worn garments that it could be tucked into or worn over, likeliest first."""

    def is_partner(other: Object) -> bool:
        is_under = order.index(other) < order.index(garment)
        if Kind.UNDERWEAR is _kind(other) is not _kind(garment) and is_under:
            return False
        return other != garment and finding.touch(character, garment, other)

    order = character.garments
    return sorted(
        filter(is_partner, character.worn),
        key=lambda other: (_kind(other) in (_kind(garment), Kind.HAIR), abs(order.index(other) - order.index(garment))),
    )

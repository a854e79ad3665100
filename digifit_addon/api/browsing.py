"""Finding garments in a large wardrobe."""

from bpy.types import Object

from ..errors import DigiFitError
from ..geometry.mesh import Array
from ..store import state
from ..store.character import Character
from ..store.records import stored
from ..wardrobe.garments import thumbnail as _thumbnail
from ..wardrobe.garments.categories import GUESSED as CATEGORIES
from ..wardrobe.garments.categories import category_of
from ..wardrobe.read import validate
from . import given

__all__ = ["CATEGORIES", "by_category", "category_of", "matches", "set_category", "thumbnail"]


def by_category(character: Character) -> dict[str, list[Object]]:
    """Its garments by name, under each category that has any."""
    found: dict[str, list[Object]] = {name: [] for name in CATEGORIES}
    for garment in character.members:  # as Blender keeps objects, which is by name
        if not stored(garment).is_body:
            found.setdefault(category_of(garment), []).append(garment)
    return {name: garments for name, garments in found.items() if garments}


def set_category(body: Object, garment: Object, category: str) -> None:
    """File a garment under any name. With "", DigiFit guesses again."""
    given.garments(given.character(body), [garment])
    state.require_local(garment)
    if not isinstance(category, str):
        raise DigiFitError("A category must be text, not {}.", repr(category))
    known = (*CATEGORIES, *by_category(given.character(body)))
    stored(garment).category = next((n for n in known if n.casefold() == category.strip().casefold()), category.strip())


def matches(search: str, *texts: str) -> bool:
    """Whether each word of a search is somewhere in these texts, in any letter case."""
    joined = " ".join(texts).casefold()
    return all(word in joined for word in search.casefold().split())


def thumbnail(garment: Object, size: int = 128) -> Array:
    """A picture of it as modelled: premultiplied sRGB and alpha (size, size, 4) from 0 to 1, bottom row first."""
    given.listed([garment])
    validate.number("size", size, 8, 1024)
    return _thumbnail.draw(garment, int(size))

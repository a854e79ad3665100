"""Finding garments in a large wardrobe."""

from bpy.types import Object

from ..errors import DigiFitError
from ..geometry.mesh import Array
from ..store import state
from ..store.records import stored
from ..wardrobe.garments import thumbnail as _thumbnail
from ..wardrobe.garments.categories import GUESSED as CATEGORIES
from ..wardrobe.garments.categories import category_of
from ..wardrobe.read import validate
from . import given

__all__ = ["category_of", "set_category", "thumbnail"]


def set_category(body: Object, garment: Object, category: str) -> None:
    """File a garment under any name. With "", DigiFit guesses again."""
    given.garments(given.character(body), [garment])
    state.require_local(garment)
    if not isinstance(category, str):
        raise DigiFitError("A category must be text, not {}.", repr(category))
    known = (*CATEGORIES, *map(category_of, given.character(body).garments))
    stored(garment).category = next((n for n in known if n.casefold() == category.strip().casefold()), category.strip())


def thumbnail(garment: Object, size: int = 128) -> Array:
    """A picture of it as modelled: premultiplied sRGB and alpha (size, size, 4) from 0 to 1, bottom row first."""
    given.listed([garment])
    validate.number("size", size, 8, 1024)
    return _thumbnail.draw(garment, int(size))

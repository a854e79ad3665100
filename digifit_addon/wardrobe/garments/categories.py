"""Where a garment is filed in the wardrobe: as the artist chose, or else by its kind."""

from bpy.types import Object

from ...engine.kinds import Kind
from ...store.records import stored

OF_KIND = {
    Kind.TOP: "Tops",
    Kind.TROUSERS: "Bottoms",
    Kind.SKIRT: "Bottoms",
    Kind.SHOES: "Shoes",
    Kind.BOOTS: "Shoes",
    Kind.UNDERWEAR: "Underwear",
    Kind.HAIR: "Hair",
    Kind.HEADWEAR: "Headwear",
    Kind.CLINGING: "Accessories",
    Kind.TRIM: "Accessories",
}
GUESSED = tuple(dict.fromkeys(OF_KIND.values()))


def category_of(garment: Object) -> str:
    data = stored(garment)
    return data.category or OF_KIND[Kind.of(data.looseness)]

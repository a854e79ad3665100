"""What a package tells a game about its garments: names, numbers, categories, their order and the first outfit."""

import re
import zlib
from collections import Counter
from collections.abc import Sequence

import numpy as np
from bpy.types import Object

from ..engine.kinds import Kind
from ..store import origins
from ..store.character import Character
from ..store.records import stored
from ..wardrobe.garments.categories import category_of

_LAYERED = {"Underwear": 3, "Tops": 3, "Accessories": 99}  # how many may be worn at once. Of any other category, one
_EXTRAS = ("Headwear", "Accessories")


def number_of(name: str) -> int:
    """From the name alone, so that no other garment and no later export changes it. The body is 0."""
    return zlib.crc32(name.encode()) % (2**31 - 1) + 1


def _source_name(obj: Object) -> str:
    """Without the " on Woman" of a fit, or the ".001" of a second character in the file."""
    name = obj.name
    if origins.kind_of(obj) in (origins.FIT, origins.HAIR) and " on " in name:
        source = origins.source_of(obj)
        if source and name.startswith(f"{source.name} on "):
            return _source_name(source)
        name = name.rpartition(" on ")[0]
    return re.sub(r"\.\d{3}$", "", name) or obj.name


class Catalogue:
    """listed holds the wardrobe, innermost first, and then fitted hair that is not in it."""

    def __init__(self, character: Character, listed: Sequence[Object]) -> None:
        self.character, self.listed = character, listed
        short = {obj: _source_name(obj) for obj in listed}
        uses = Counter(name for obj in listed for name in {obj.name, short[obj]})
        self.names = {obj: short[obj] if uses[short[obj]] == 1 else obj.name for obj in listed}
        members = set(character.members)
        self.categories = {obj: category_of(obj) if obj in members else "Hair" for obj in listed}
        # Ranks compare across files. Raised like this, they also keep the order that the artist chose.
        ranks = [stored(obj).looseness if obj in members else Kind.HAIR.rank(0) for obj in listed]
        self.orders = dict(zip(listed, np.maximum.accumulate(ranks).round(6).tolist(), strict=True))

    def entry(self, obj: Object) -> dict[str, object]:
        name, category = self.names[obj], self.categories[obj]
        exclusive, order = category not in _LAYERED, self.orders[obj]
        return {"id": number_of(name), "name": name, "category": category, "exclusive": exclusive, "order": order}

    def outfits(self) -> dict[str, list[Object]]:
        character = self.character
        found = {saved.name: character.saved_garments(saved) for saved in character.settings.saved}
        return {name: [obj for obj in outfit if obj in self.names] for name, outfit in found.items()}

    def numbers(self, outfit: Sequence[Object]) -> list[int]:
        return [number_of(self.names[obj]) for obj in outfit]

    def first_outfit(self, shown: Sequence[Object]) -> list[Object]:
        """What is shown, unless that is a heap, as it is after adding a whole wardrobe."""
        saved, chosen = list(self.outfits().values()), len(shown) < len(self.listed)
        counts = Counter(self.categories[obj] for obj in shown)
        # Someone who has taken a garment off may well mean to wear a skirt over trousers.
        if [*shown] in saved or all(count <= _LAYERED.get(name, 1) + chosen for name, count in counts.items()):
            return [*shown]
        innermost = {self.categories[obj]: obj for obj in reversed(shown) if self.categories[obj] not in _EXTRAS}
        return saved[0] if saved else [obj for obj in shown if obj in innermost.values()]

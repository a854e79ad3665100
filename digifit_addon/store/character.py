"""A character: its body, its garments, and which of them are worn in what order."""

from collections.abc import Sequence
from typing import Any

import bpy

from ..blender import images
from ..core.errors import DigiFitError
from . import state


def worn_key(garment: Any) -> str:
    return f"worn_{garment.digifit.slot}"


def layer_key(garment: Any) -> str:
    return f"layer_{garment.digifit.slot}"


def all_layers() -> list[Any]:
    return [obj for obj in bpy.data.objects if state.is_layer(obj)]


def all_outfits() -> list[Any]:
    return [obj for obj in bpy.data.objects if state.is_outfit(obj)]


class Character:
    """A view of the stored data, good until objects are added, removed or undone."""

    def __init__(self, outfit: Any) -> None:
        self.outfit, self.settings = outfit, outfit.digifit_outfit
        self.members = [obj for obj in all_layers() if obj.digifit.outfit == outfit]
        self.parts = sorted((o for o in self.members if o.digifit.is_body), key=lambda o: o.digifit.slot)

    @classmethod
    def find(cls, obj: Any) -> "Character | None":
        """The character that a body, garment or outfit object belongs to."""
        if state.is_outfit(obj):
            return cls(obj)
        return cls(obj.digifit.outfit) if state.is_layer(obj) and obj.digifit.outfit else None

    @classmethod
    def create(cls, body: Any) -> "Character":
        outfit = bpy.data.objects.new(f"{body.name} Outfit", None)
        outfit.empty_display_size = 0.001
        outfit.digifit_outfit.version = state.FORMAT
        for key, value in state.LIVE_DEFAULTS.items():
            state.set_live(outfit, key, value)
        next(filter(state.is_local, body.users_collection), bpy.context.scene.collection).objects.link(outfit)
        cls(outfit).add_part(body)
        return cls(outfit)

    @property
    def body(self) -> Any:
        return self.parts[0]

    @property
    def garments(self) -> list[Any]:
        """Innermost first."""
        garments = (obj for obj in self.members if not obj.digifit.is_body)
        return sorted(garments, key=lambda obj: (self.outfit.get(layer_key(obj), 0), obj.digifit.slot))

    @property
    def worn(self) -> list[Any]:
        return [garment for garment in self.garments if self.wears(garment)]

    def wears(self, garment: Any) -> bool:
        return bool(self.outfit.get(worn_key(garment)) and garment.users)

    def is_projected(self, layer: Any) -> bool:
        """Whether it has a projection, however old, into this body's atlas."""
        data = layer.digifit
        return bool(self.parts and data.projection and data.atlas and data.atlas == self.body.digifit.atlas)

    def has_maps(self, garment: Any) -> bool:
        data = garment.digifit
        return bool(data.covers and data.mask and data.normal_map) and self.is_projected(garment)

    def require_garments(self, objects: Sequence[Any]) -> None:
        for place, obj in enumerate(objects):
            if obj not in self.members or obj.digifit.is_body:
                raise DigiFitError('"{}" is not a garment of "{}". Add it first.', obj.name, self.body.name)
            if obj in objects[:place]:
                raise DigiFitError('"{}" is listed twice.', obj.name)

    def require_baked(self, garments: Sequence[Any]) -> None:
        """Their bakes may be old, but must be there and line up with the meshes."""
        for obj in (*self.parts, *garments):
            data = obj.digifit
            needs_maps = data.covers and not data.is_body
            if not self.is_projected(obj) or (
                needs_maps and not all(map(images.is_present, (data.mask, data.normal_map)))
            ):
                raise DigiFitError('"{}" is not baked. Bake first.', obj.name)
            if len(obj.data.attributes["position"].data) != data.vertices:
                raise DigiFitError('"{}" has been edited since it was baked. Bake again.', obj.name)

    def _join(self, obj: Any, slot: int, is_body: bool) -> None:
        data = obj.digifit
        data.version, data.outfit, data.slot, data.is_body = state.FORMAT, self.outfit, slot, is_body
        if obj not in self.members:
            self.members.append(obj)

    def add_part(self, obj: Any) -> None:
        self._join(obj, max((part.digifit.slot + 1 for part in self.parts), default=0), True)
        self.parts.append(obj)

    def add_garment(self, obj: Any, worn: bool) -> None:
        """Give it a slot, and a place before the first garment that is looser."""
        order = [garment for garment in self.garments if garment != obj]
        self._join(obj, self.settings.next_slot, False)
        self.settings.next_slot += 1
        looser = (i for i, other in enumerate(order) if other.digifit.looseness > obj.digifit.looseness)
        order.insert(next(looser, len(order)), obj)
        state.set_live(self.outfit, worn_key(obj), worn)
        self.outfit.id_properties_ui(worn_key(obj)).update(description="Wear this garment")
        self.set_order(order)

    def hand_over(self, old: Any, new: Any) -> None:
        """Give a garment the place, keyframes and settings of one that is about to be deleted."""
        old.digifit.slot, new.digifit.slot = new.digifit.slot, old.digifit.slot
        for setting in ("rigid", "gap_mm", "opacity"):
            setattr(new.digifit, setting, getattr(old.digifit, setting))

    def set_order(self, garments: Sequence[Any]) -> None:
        """Order these garments among themselves; the others keep their places."""
        chosen, queue = set(garments), iter(garments)
        for layer, garment in enumerate(self.garments, start=1):
            state.set_live(self.outfit, layer_key(next(queue) if garment in chosen else garment), layer)

    def wear(self, garments: Sequence[Any]) -> None:
        self.set_order(garments)
        chosen = set(garments)
        for garment in self.garments:
            state.set_live(self.outfit, worn_key(garment), garment in chosen)

    def saved_garments(self, saved: Any) -> list[Any]:
        by_slot = {str(garment.digifit.slot): garment for garment in self.garments}
        return [by_slot[slot] for slot in saved.slots.split() if slot in by_slot]

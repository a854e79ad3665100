"""A character: its body, its garments, and which of them are worn in what order."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import count

import bpy
import numpy as np
from bpy.types import Object

from ..blender import compat, drivers, images
from ..errors import DigiFitError
from . import state
from .records import SavedOutfit, settings_of, stored


def worn_key(garment: Object) -> str:
    return f"worn_{stored(garment).slot}"


def layer_key(garment: Object) -> str:
    return f"layer_{stored(garment).slot}"


def copy_settings(old: Object, new: Object) -> None:
    """What the artist chose for a garment."""
    for setting in ("rigid", "firmness", "push_choice", "gap_mm", "opacity", "category", "heel_choice", "heel_degrees"):
        setattr(stored(new), setting, getattr(stored(old), setting))


def all_layers() -> list[Object]:
    return [obj for obj in bpy.data.objects if state.is_layer(obj)]


def all_outfits() -> list[Object]:
    return [obj for obj in bpy.data.objects if state.is_outfit(obj)]


class Character:
    """A view of the stored data, good until objects are added, removed or undone."""

    def __init__(self, outfit: Object) -> None:
        self.outfit, self.settings = outfit, settings_of(outfit)
        self.members = [obj for obj in all_layers() if stored(obj).outfit == outfit]
        self.parts = sorted((o for o in self.members if stored(o).is_body), key=lambda o: stored(o).slot)

    @classmethod
    def find(cls, obj: Object) -> "Character | None":
        """The character that a body, garment or outfit object belongs to."""
        if state.is_outfit(obj):
            return cls(obj)
        return cls(stored(obj).outfit) if state.is_layer(obj) and stored(obj).outfit else None

    @classmethod
    def create(cls, body: Object) -> "Character":
        outfit = bpy.data.objects.new(f"{body.name} Outfit", None)
        outfit.empty_display_size = 0.001
        settings_of(outfit).version = state.FORMAT
        for key, value in state.LIVE_DEFAULTS.items():
            state.set_live(outfit, key, value)
        next(filter(state.is_local, body.users_collection), bpy.context.scene.collection).objects.link(outfit)
        cls(outfit).add_part(body)
        return cls(outfit)

    @property
    def body(self) -> Object:
        return self.parts[0]

    @property
    def garments(self) -> list[Object]:
        """Innermost first."""
        garments = (obj for obj in self.members if not stored(obj).is_body)
        return sorted(garments, key=lambda obj: (self.outfit.get(layer_key(obj), 0), stored(obj).slot))

    @property
    def worn(self) -> list[Object]:
        return [garment for garment in self.garments if self.wears(garment)]

    def wears(self, garment: Object) -> bool:
        return bool(self.outfit.get(worn_key(garment)) and garment.users)

    def is_projected(self, layer: Object) -> bool:
        """Whether it has a projection, however old, into this body's atlas."""
        data = stored(layer)
        return bool(self.parts and data.projection and data.atlas and data.atlas == stored(self.body).atlas)

    def has_maps(self, garment: Object) -> bool:
        data = stored(garment)
        return bool(data.covers and data.mask and data.normal_map) and self.is_projected(garment)

    def require_garments(self, objects: Sequence[Object]) -> None:
        members, counts = set(self.members), Counter(objects)
        for obj in objects:
            if obj not in members or stored(obj).is_body:
                raise DigiFitError('"{}" is not a garment of "{}". Add it first.', obj.name, self.body.name)
            if counts[obj] > 1:
                raise DigiFitError('"{}" is listed twice.', obj.name)

    def require_baked(self, garments: Sequence[Object]) -> None:
        """Their bakes may be old, but must be there and line up with the meshes."""
        for obj in (*self.parts, *garments):
            data = stored(obj)
            needs_maps = data.covers and not data.is_body
            if not self.is_projected(obj) or (
                needs_maps and not all(map(images.is_present, (data.mask, data.normal_map)))
            ):
                raise DigiFitError('"{}" is not baked. Bake first.', obj.name)
            if len(obj.data.attributes["position"].data) != data.vertices and not data.mirrored:
                raise DigiFitError('"{}" has been edited since it was baked. Bake again.', obj.name)

    def _join(self, obj: Object, slot: int, is_body: bool) -> None:
        data = stored(obj)
        data.version = data.version or state.FORMAT
        data.outfit, data.slot, data.is_body = self.outfit, slot, is_body

    def add_part(self, obj: Object) -> None:
        self._join(obj, max((stored(part).slot + 1 for part in self.parts), default=0), True)
        self.parts.append(obj)
        self.members = [*dict.fromkeys([*self.members, obj])]

    def add_garments(self, worn: Mapping[Object, bool], over: Object | None = None) -> None:
        """Give each a slot, and a place just over another garment, or else before the first that is looser."""
        order = [garment for garment in self.garments if garment not in worn]
        numbers = [self.outfit.get(layer_key(garment), 0) for garment in order]
        loosest = np.maximum.accumulate([stored(garment).looseness for garment in order])
        wanted: dict[Object, float] = {}
        for obj in sorted(worn, key=lambda obj: stored(obj).looseness):
            place = order.index(over) + 1 if over else np.searchsorted(loosest, stored(obj).looseness, "right")
            wanted[obj] = (numbers[place - 1] if place else -1) + (len(wanted) + 1) / (len(worn) + 1)
        for obj, on in worn.items():
            self._join(obj, self.settings.next_slot, False)
            self.settings.next_slot += 1
            state.set_live(self.outfit, worn_key(obj), on)
            self.outfit.id_properties_ui(worn_key(obj)).update(description="Wear this garment")
        self.members = [*dict.fromkeys([*self.members, *worn])]
        self._insert(wanted, dict(zip(map(layer_key, order), numbers, strict=True)))

    def _insert(self, wanted: Mapping[Object, float], numbers: Mapping[str, int]) -> None:
        """Make these fractions whole, in the keyframes too: no frame's order changes, or has a number twice."""
        curves = [curve for curve in compat.curves_of(self.outfit) if curve.data_path[2:-2] in numbers]
        keyframes = [(point, round(point.co.y)) for curve in curves for point in curve.keyframe_points]
        used = sorted({*numbers.values(), *(number for _, number in keyframes), *wanted.values()})
        new = {number: rank for rank, number in enumerate(used, start=1)}
        for key, number in numbers.items():
            state.set_live(self.outfit, key, new[number])
        for point, number in keyframes:
            point.co_ui.y = new[number]
        frames = {point.co.x for point, _ in keyframes}
        for obj, fraction in wanted.items():
            state.set_live(self.outfit, layer_key(obj), new[fraction])
            for frame in frames:
                self.outfit.keyframe_insert(drivers.custom(layer_key(obj)), frame=frame, group=obj.name)

    def hand_over(self, old: Object, new: Object) -> None:
        """Give an object that is no garment yet the place, keyframes and settings of one, which is taken off."""
        copy_settings(old, new)  # first: once it is a garment, each setting would rewire the character
        for setting in ("was_hidden", "looseness", "covers"):
            setattr(stored(new), setting, getattr(stored(old), setting))
        self.add_garments({new: False}, over=old)
        stored(old).slot, stored(new).slot = stored(new).slot, stored(old).slot

    def set_order(self, garments: Sequence[Object]) -> None:
        """Order these garments among themselves; the others keep their places."""
        chosen, queue, order = set(garments), iter(garments), self.garments
        numbers = sorted({self.outfit.get(layer_key(garment), 0) for garment in order} - {0})  # as keyframes have them
        for layer, garment in zip(numbers if len(numbers) == len(order) else count(1), order, strict=False):
            state.set_live(self.outfit, layer_key(next(queue) if garment in chosen else garment), layer)

    def wear(self, garments: Sequence[Object]) -> None:
        self.set_order(garments)
        chosen = set(garments)
        for garment in self.garments:
            state.set_live(self.outfit, worn_key(garment), garment in chosen)

    def saved_garments(self, saved: SavedOutfit) -> list[Object]:
        by_slot = {str(stored(garment).slot): garment for garment in self.garments}
        return [by_slot[slot] for slot in saved.slots.split() if slot in by_slot]

"""What DigiFit stores on objects. docs/formats.md describes it.

Garments point at their character's outfit object, never the other way round. So deleting a
garment really deletes it, and appending one does not bring the whole wardrobe along.
"""

from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    BoolVectorProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)

from ..core import encoding, limits
from ..core.errors import DigiFitError

FORMAT = 1
UV_MAP, NORMAL_ATTRIBUTE = "digifit_uv1", "digifit_normal"
HELPER = "digifit_helper"  # custom property on data that DigiFit made and may delete
UNNAMED = ".DigiFit New"
METHODS = ("ADAPTIVE", "CLASSIC")
OVERRIDABLE = {"LIBRARY_OVERRIDABLE"}
# Custom properties of the outfit object. Drivers carry them to the nodes, with or without the add-on.
LIVE_DEFAULTS = {
    "shrink": True,
    "clip": True,
    "classic": False,
    "gap": encoding.DEFAULT_GAP,
    "margin": encoding.DEFAULT_MARGIN,
}


def set_live(outfit: Any, key: str, value: Any) -> None:
    if key not in outfit:
        outfit[key] = value
        outfit.property_overridable_library_set(f'["{key}"]', True)
    elif outfit[key] == value:
        return
    outfit[key] = value
    outfit.update_tag()


def _rewire(layer: Any, _context: Any) -> None:
    from . import wiring
    from .character import Character

    if layer.outfit:
        wiring.wire(Character(layer.outfit))


def _millimetres(key: str, name: str, description: str) -> Any:
    return FloatProperty(
        name=name,
        description=description,
        min=0,
        max=50,
        step=10,
        precision=1,
        options=set(),
        override=OVERRIDABLE,
        get=lambda self: self.id_data.get(key, 0.0) * 1e3,
        set=lambda self, value: set_live(self.id_data, key, value / 1e3),
    )


class DigiFitLayer(bpy.types.PropertyGroup):
    """On each garment, and on each object of a body."""

    version: IntProperty()
    outfit: PointerProperty(type=bpy.types.Object, override=OVERRIDABLE)
    is_body: BoolProperty()
    slot: IntProperty()  # a garment's number for good; a body object's place in the body
    looseness: FloatProperty()
    was_hidden: BoolVectorProperty(size=2)  # in the viewport and in renders, before it was added
    atlas: StringProperty()
    projection: PointerProperty(type=bpy.types.Object, override=OVERRIDABLE)
    first_point: IntProperty()
    vertices: IntProperty()
    sag: FloatProperty()  # how far its faces dip below its vertices when it is pressed to the skin
    projected: StringProperty()  # fingerprint of the projection
    baked: StringProperty()  # fingerprint of the maps
    bounds: FloatVectorProperty(size=6)  # of the skin that the mask touches; no point outside samples it
    mask: PointerProperty(type=bpy.types.Image)
    normal_map: PointerProperty(type=bpy.types.Image)

    covers: BoolProperty(
        name="Covers",
        description="Shrink and hide what is under this garment. Turn off for hair",
        default=True,
        options=set(),
        update=_rewire,
    )
    rigid: BoolProperty(
        name="Rigid",
        description="Never shrink this garment: for buckles, armour and glasses",
        options=set(),
        update=_rewire,
    )
    gap_mm: FloatProperty(
        name="Extra Gap (mm)",
        description="Keep what is under this garment further from it",
        min=-50,
        max=50,
        step=10,
        precision=1,
        options=set(),
        update=_rewire,
    )
    opacity: EnumProperty(
        name="Opacity",
        description="Choose where skin stays visible through this garment",
        items=[
            ("AUTO", "From Materials", "Keep skin visible where the materials are see-through"),
            ("OPAQUE", "Opaque", "Hide the skin whatever the materials say"),
            ("SHEER", "Sheer", "Keep all skin visible"),
        ],
        options=set(),
    )


class DigiFitSavedOutfit(bpy.types.PropertyGroup):
    name: StringProperty(name="Name", override=OVERRIDABLE)
    slots: StringProperty(override=OVERRIDABLE)  # innermost first, separated by spaces


class DigiFitOutfit(bpy.types.PropertyGroup):
    """On the empty that holds what a character wears."""

    version: IntProperty()
    next_slot: IntProperty()
    nodes: PointerProperty(type=bpy.types.NodeTree, override=OVERRIDABLE)
    switches: PointerProperty(type=bpy.types.Object, override=OVERRIDABLE)
    atlas_faults: FloatProperty()  # share of the skin without a place of its own, at the last bake
    saved: CollectionProperty(type=DigiFitSavedOutfit, override=OVERRIDABLE | {"USE_INSERTION"})

    method: EnumProperty(
        name="Method",
        description="Choose how inner layers make room",
        items=[
            ("ADAPTIVE", "Adaptive", "Shrink only as far as needed, and clip only what cannot be seen"),
            ("CLASSIC", "Classic", "Shrink by 1 cm and clip everything that is covered"),
        ],
        options=set(),
        override=OVERRIDABLE,
        get=lambda self: int(self.id_data.get("classic", False)),
        set=lambda self, value: set_live(self.id_data, "classic", bool(value)),
    )
    gap_mm: _millimetres("gap", "Gap (mm)", "Keep this much room under each garment")
    margin_mm: _millimetres("margin", "Clip Margin (mm)", "Start clipping this far past what can be seen")
    slope: FloatProperty(
        name="Slope",
        description="Set how steeply inner layers come back out beyond a hem. Needs a new bake",
        default=encoding.DEFAULT_SLOPE,
        min=0.1,
        max=5,
        options=set(),
    )
    resolution: IntProperty(
        name="Map Size",
        description="Set the width of each garment's maps. Needs a new bake",
        subtype="PIXEL",
        default=encoding.DEFAULT_RESOLUTION,
        min=limits.MIN_RESOLUTION,
        max=limits.MAX_RESOLUTION,
        options=set(),
    )


def is_layer(obj: Any) -> bool:
    # Asked first, since merely reading a property group leaves it on the object.
    return bool(obj.is_property_set("digifit") and obj.digifit.version)


def is_outfit(obj: Any) -> bool:
    return bool(obj.is_property_set("digifit_outfit") and obj.digifit_outfit.version)


def is_local(block: Any) -> bool:
    return not (block.library or block.override_library)


def require_local(obj: Any) -> None:
    if not all(is_local(block) for block in (obj, obj.data) if block):
        raise DigiFitError(f'"{obj.name}" is linked from another file. Do this in that file, or make it local.')


def require_readable(name: str, version: int, known: int = FORMAT) -> None:
    if version > known:
        raise DigiFitError(
            f'"{name}" was made by a newer DigiFit (format {version}; this one reads up to {known}). Update the add-on.'
        )


CLASSES = (DigiFitLayer, DigiFitSavedOutfit, DigiFitOutfit)
POINTERS = (("Object", "digifit", DigiFitLayer), ("Object", "digifit_outfit", DigiFitOutfit))

"""The property groups that hold what DigiFit stores on objects. docs/formats.md describes them."""

from math import degrees, radians
from typing import Literal, cast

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
from bpy.types import Context, Object

from . import limits
from .engine import encoding
from .engine.heels import STEEPEST
from .preview import heels, pushing, wiring
from .store.character import Character
from .store.records import LayerRecord
from .store.state import live, set_live
from .wardrobe.garments import status
from .wardrobe.garments.heels import measure as measure_heel

OVERRIDABLE: set[Literal["LIBRARY_OVERRIDABLE"]] = {"LIBRARY_OVERRIDABLE"}


def _rewire(layer: LayerRecord, _context: Context) -> None:
    if layer.outfit:
        wiring.wire(Character(layer.outfit))


def _outdate(_owner: object, _context: Context) -> None:
    """Without this, the panel would not hear of a change made by a script, or to a garment that is off."""
    status.forget([])


def _set_heel(layer: LayerRecord, on: bool, angle: float = -1.0) -> None:
    layer.heel_choice, layer.heel_degrees = 1 if on else -1, angle
    if on and layer.outfit and not heels.is_measured(layer.id_data):
        measure_heel(Character(layer.outfit), layer.id_data)
    heels.wire_all()


def _millimetres(key: str, name: str, description: str) -> object:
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
        set=lambda self, value: set_live(cast(Object, self.id_data), key, value / 1e3),
    )


class DigiFitLayer(bpy.types.PropertyGroup):
    """On each garment, and on each object of a body."""

    version: IntProperty()
    outfit: PointerProperty(type=bpy.types.Object, override=OVERRIDABLE)
    is_body: BoolProperty()
    slot: IntProperty()  # a garment's number for good; a body object's place in the body
    looseness: FloatProperty()  # its rank in a first order
    category: StringProperty()  # "" to guess it
    misfit: StringProperty()  # why the last bake found that it is not where the body is, if it did
    was_hidden: BoolVectorProperty(size=2)  # in the viewport and in renders, before it was added
    atlas: StringProperty()
    projection: PointerProperty(type=bpy.types.Object, override=OVERRIDABLE)
    first_point: IntProperty()
    vertices: IntProperty()
    mirrored: BoolProperty()  # whether those are the vertices after its Mirror modifiers
    projected: StringProperty()  # fingerprint of the projection
    baked: StringProperty()  # fingerprint of the maps
    bounds: FloatVectorProperty(size=6)  # of the skin that the mask touches; no point outside samples it
    mask: PointerProperty(type=bpy.types.Image)
    normal_map: PointerProperty(type=bpy.types.Image)
    drape_map: PointerProperty(type=bpy.types.Image)

    covers: BoolProperty(
        name="Hide What Is Under",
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
    firmness: FloatProperty(
        name="Firmness",
        description="Keep this garment's shape, and let what is worn over it grow instead",
        subtype="FACTOR",
        min=0,
        max=1,
        options=set(),
        update=_rewire,
    )
    push_choice: IntProperty()  # 1 on, -1 off, 0 as the bake advises
    push: BoolProperty(
        name="Push Aside in Poses",
        description="Let the body and the layers beneath push this garment's loose cloth aside in poses",
        options=set(),
        get=lambda self: pushing.is_wanted(self.id_data),
        set=lambda self, value: setattr(self, "push_choice", 1 if value else -1),
        update=_rewire,
    )
    heel_choice: IntProperty()  # 1 on, -1 off, 0 as the bake advises
    heel: BoolProperty(
        name="Heel",
        description="Lift the foot and raise the character while this shoe is worn, so that it stands on the floor",
        options=set(),
        get=lambda self: heels.is_wanted(self.id_data),
        set=lambda self, value: _set_heel(self, value),
    )
    heel_degrees: FloatProperty(default=-1)  # negative for the shoe's own
    heel_angle: FloatProperty(
        name="Angle",
        description="Set how far the shoe tips the foot. Turn Heel off and on to go back to the shoe's own angle",
        subtype="ANGLE",
        min=0,
        max=radians(STEEPEST),
        options=set(),
        get=lambda self: radians(heels.angle(self.id_data)),
        set=lambda self, value: _set_heel(self, True, degrees(value)),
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
        update=_outdate,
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
    push: BoolProperty(
        name="Push Loose Cloth Aside",
        description="Push skirts, dresses and coats out of the posed body",
        options=set(),
        override=OVERRIDABLE,
        get=lambda self: bool(live(self.id_data, "push")),
        set=lambda self, value: set_live(self.id_data, "push", value),
    )
    push_in_viewport: BoolProperty(
        name="In Viewport",
        description="Push loose cloth in the viewport as well as in renders. Turn off for faster playback",
        default=True,
        options=set(),
        update=lambda self, _: wiring.wire(Character(self.id_data)),
    )
    slope: FloatProperty(
        name="Slope",
        description="Set how steeply inner layers come back out beyond a hem. Needs a new bake",
        default=encoding.DEFAULT_SLOPE,
        min=0.1,
        max=5,
        update=_outdate,
        options=set(),
    )
    resolution: IntProperty(
        name="Map Size",
        description="Set the width of each garment's maps. Needs a new bake",
        subtype="PIXEL",
        default=encoding.DEFAULT_RESOLUTION,
        min=limits.MIN_RESOLUTION,
        max=limits.MAX_RESOLUTION,
        update=_outdate,
        options=set(),
    )


CLASSES = (DigiFitLayer, DigiFitSavedOutfit, DigiFitOutfit)


POINTERS = (("Object", "digifit", DigiFitLayer), ("Object", "digifit_outfit", DigiFitOutfit))

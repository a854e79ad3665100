"""The property groups as plain types. properties.py declares them to Blender, and says what each field means."""

from collections.abc import Iterator, Sequence
from typing import Protocol, cast

from bpy.types import Image, NodeTree, Object


class LayerRecord(Protocol):
    id_data: Object
    version: int
    outfit: Object | None
    is_body: bool
    slot: int
    looseness: float
    category: str
    misfit: str
    was_hidden: Sequence[bool]
    atlas: str
    projection: Object | None
    first_point: int
    vertices: int
    mirrored: bool
    projected: str
    baked: str
    bounds: Sequence[float]
    mask: Image | None
    normal_map: Image | None
    drape_map: Image | None
    covers: bool
    rigid: bool
    firmness: float
    gap_mm: float
    opacity: str
    push: bool
    push_choice: int
    heel: bool
    heel_choice: int
    heel_angle: float
    heel_degrees: float


class SavedOutfit(Protocol):
    name: str
    slots: str


class SavedOutfits(Protocol):
    def __iter__(self) -> Iterator[SavedOutfit]: ...
    def __len__(self) -> int: ...
    def __getitem__(self, index: int) -> SavedOutfit: ...
    def get(self, name: str) -> SavedOutfit | None: ...
    def find(self, name: str) -> int: ...
    def add(self) -> SavedOutfit: ...
    def remove(self, index: int) -> None: ...


class OutfitRecord(Protocol):
    version: int
    next_slot: int
    nodes: NodeTree | None
    switches: Object | None
    atlas_faults: float
    saved: SavedOutfits
    method: str
    push: bool
    push_in_viewport: bool
    slope: float
    resolution: int


class _Owner(Protocol):
    digifit: LayerRecord
    digifit_outfit: OutfitRecord


def stored(layer: Object) -> LayerRecord:
    """What is kept on a garment, or on an object of a body."""
    return cast(_Owner, layer).digifit


def settings_of(outfit: Object) -> OutfitRecord:
    return cast(_Owner, outfit).digifit_outfit

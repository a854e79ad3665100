"""Each garment's bake state, and warnings. The panel reads a cached copy and computes nothing."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import bpy
from bpy.types import ID, Object

from ...preview import materials, modifiers, visibility
from ...store import state
from ...store.character import Character
from ...store.records import stored
from ..bake.fingerprint import MISSING, Fingerprints, Shapes, lacks_data
from . import faults
from .follow import Follower, Known

WORN_ATLAS = 0.01  # share of the skin without its own place, past which an artist is told

TEXTS = {
    "MISSING": "{name}: its mask is missing",
    "OLD_BAKE": "{name} was baked by an older DigiFit, without what these settings need",
    "WEIGHTS": "{name} lacks the body's weights",
    "KEYS": "{name} lacks the body's shape keys",
    "FLOATS": "{name} floats off the body. Move it onto the body",
    "MISSES": "{name} misses a limb: it was made for another pose. Refit it",
    "DEEP": "{name} lies over 8 cm under the skin: it was made for another body. Refit it",
    "ASTRAY": "{name} landed on the wrong part of the body when it was fitted",
    "CRUMPLED": "{name} was crumpled when it was fitted",
    "TANGLED": "{name} was tangled when it was fitted",
    "MIRROR": "{name} is mirrored: both halves fit alike",
    "ATLAS": "{name} no longer fits its atlas",
    "LINKED_MATERIAL": "{name} has a linked material, which cannot clip",
    "EXCLUDED": "{name} is worn, but hidden in the viewport or in renders",
    "BOUNCES": "Cycles needs more transparent bounces",
}


class Problem(NamedTuple):
    kind: str  # a key of TEXTS
    name: str  # the object at fault

    def __str__(self) -> str:
        return TEXTS[self.kind].format(name=self.name)


@dataclass
class Status:
    states: dict[str, str]  # by garment name: UNBAKED, STALE, MISSING or BAKED
    warnings: list[Problem]


def bounces_needed(worn: Sequence[Object]) -> int:
    """Each garment clips a layer, and a ray may cross that going in and coming out."""
    return 2 * len(worn)


def compute(character: Character, shapes: Shapes | None = None, known: Known | None = None) -> Status:
    visibility.note_hidden(character)
    prints = Fingerprints(character, shapes)
    states = {garment.name: prints.state(garment) for garment in character.garments}
    return Status(states, list(_problems(character, prints, states, _follower(character, prints, known))))


def _follower(character: Character, prints: Fingerprints, known: Known | None) -> Follower | None:
    return Follower(character, known) if all(map(prints.is_projected, character.parts)) else None


def _lack(garment: Object, prints: Fingerprints, follower: Follower | None) -> str:
    if not (prints.is_projected(garment) and follower):
        return ""
    return "WEIGHTS" if follower.lacks_weights(garment) else "KEYS" if follower.lacks_keys(garment) else ""


def _problems(
    character: Character, prints: Fingerprints, states: dict[str, str], follower: Follower | None
) -> Iterator[Problem]:
    scene = bpy.context.scene
    if scene.render.engine == "CYCLES" and scene.cycles.transparent_max_bounces < bounces_needed(character.worn):
        yield Problem("BOUNCES", scene.name)
    lost = any(stored(part).atlas and state.UV_MAP not in part.data.uv_layers for part in character.parts)
    if lost or character.settings.atlas_faults > WORN_ATLAS:
        yield Problem("ATLAS", character.body.name)
    for obj in character.members:
        if lacks_data(character, obj) and (obj == character.body or not lacks_data(character, character.body)):
            yield Problem("OLD_BAKE", obj.name)
        if (
            stored(obj).projection
            and not stored(obj).mirrored
            and modifiers.has_mirror(obj)
            and not lacks_data(character, obj)
        ):
            yield Problem("MIRROR", obj.name)
        if any(not state.is_local(m) and materials.RESTORE not in m for m in materials.of(obj)):
            yield Problem("LINKED_MATERIAL", obj.name)
    for garment in character.garments:
        if states[garment.name] == MISSING:
            yield Problem("MISSING", garment.name)
        if visibility.is_hidden(character, garment):
            yield Problem("EXCLUDED", garment.name)
        judged = stored(garment).covers and prints.is_projected(garment)
        if kind := faults.of(garment, stored(garment).misfit if judged else ""):
            yield Problem(kind, garment.name)
        if kind := _lack(garment, prints, follower):
            yield Problem(kind, garment.name)


_shapes: Shapes = {}
_known: Known = {}
_last: dict[int, Status] = {}
_current: set[int] = set()


def forget(changed: Sequence[ID] | None = None) -> None:
    """These data-blocks, or any, may have changed."""
    _current.clear()
    if changed is None:
        _shapes.clear()
        _known.clear()
    for block in changed or ():
        _shapes.pop(block.session_uid, None)


def note_new_frame() -> None:
    """Animated values are read anew by the next `refresh`, so this costs a frame nothing."""
    if _current and any(shape.animated for shape in _shapes.values()):
        _current.clear()


def cached(outfit: Object) -> tuple[Status | None, bool]:
    """The last status computed, and whether it still holds."""
    return _last.get(outfit.session_uid), outfit.session_uid in _current


def refresh(character: Character, seconds: float = float("inf")) -> bool:
    """False if reading a large wardrobe took this long. The next call goes on from there."""
    if not bpy.context.mode.startswith(("EDIT", "SCULPT")):  # its meshes cannot be read, so the last status stands
        bpy.context.view_layer.update()
        shapes = dict(_shapes)
        done = _read(character, shapes, time.monotonic() + seconds)
        bpy.context.view_layer.update()  # reading a sculpt takes a stage, which Blender reports as a change
        _shapes.update(shapes)
        if not done:
            return False
    _current.add(character.outfit.session_uid)
    return True


def _read(character: Character, shapes: Shapes, deadline: float) -> bool:
    prints = Fingerprints(character, shapes)
    follower = _follower(character, prints, _known)
    for garment in character.garments:
        if garment.session_uid not in shapes:
            _lack(garment, prints, follower)
            if time.monotonic() > deadline and garment.session_uid in shapes:
                return False
    _last[character.outfit.session_uid] = compute(character, shapes, _known)
    return True

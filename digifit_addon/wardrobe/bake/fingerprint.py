"""Digests of everything a bake depends on. A stamp is such a digest, after the format that the bake is in."""

from collections.abc import Iterator
from typing import TypeAlias

import numpy as np
from bpy.types import Object

from ...blender import images, space
from ...geometry.mesh import Array, transform
from ...preview import modifiers
from ...preview.nodes.layer import OUTSIDE_GROUP
from ...store import marks, state
from ...store.character import Character
from ...store.digest import digest
from ...store.records import stored
from . import old_stamps, recipe
from .recipe import Shape, rounded

UNBAKED, STALE, MISSING, BAKED = "UNBAKED", "STALE", "MISSING", "BAKED"
BAKE_FORMAT = 2  # 1 has no drape map, no proxy, and less in its projection
NEAR = 0.03  # metres: an animated shape key of the body outdates the garments this near to what it moves

Shapes: TypeAlias = dict[int, Shape]  # by session_uid


def _format_of(stamp: str) -> int:
    return int(stamp.partition("/")[0]) if "/" in stamp else old_stamps.format_of(stamp)


def bake_format(layer: Object) -> int:
    """The format that a layer's projection and maps are in. Migration leaves it: only a bake raises it."""
    stamps = filter(None, (stored(layer).projected, stored(layer).baked))
    return min(map(_format_of, stamps), default=BAKE_FORMAT)


def has_old_stamp(layer: Object) -> bool:
    return any(stamp and "/" not in stamp for stamp in (stored(layer).projected, stored(layer).baked))


def lacks_data(character: Character, layer: Object) -> bool:
    """Whether its bake is from before a feature that it uses."""
    if any(
        stored(part).projection and not stored(part).mirrored and modifiers.mirroring(part) for part in character.parts
    ):
        return True
    if stored(layer).is_body or not stored(layer).covers or bake_format(layer) > 1:
        return False
    # An outside part lies on the tops of the others.
    outside = any(OUTSIDE_GROUP in getattr(other, "vertex_groups", ()) for other in character.members if other != layer)
    return bool(stored(layer).firmness or outside)


class Fingerprints:
    """For one character as it is now. `layout` is an atlas that the body is about to be given."""

    def __init__(self, character: Character, shapes: Shapes | None = None, layout: list[Array] | None = None) -> None:
        self.character, self.shapes = character, {} if shapes is None else shapes
        self.from_world = space.from_world(character.body, space.rest_matrix(character.body))
        meshes = [part.data for part in character.parts if state.UV_MAP in part.data.uv_layers]
        atlas = digest(layout) if layout else stored(character.body).atlas
        self._body = digest([atlas, *(layout or map(marks.read_uv, meshes)), *map(self._placed, character.parts)])
        if atlas and not layout:
            self._restamp()

    def _restamp(self) -> None:
        """Bakes of earlier releases are judged once, as those releases did, and get today's stamps if they hold."""
        judge = old_stamps.Judge(self.character, self.from_world)
        for layer in self.character.members:
            for name, now in (("projected", self.projection), ("baked", self.maps)):
                if (old := getattr(stored(layer), name)) and "/" not in old and layer.mode != "EDIT":
                    digested = now(layer).partition("/")[2] if judge.holds(layer, old, name == "baked") else ""
                    setattr(stored(layer), name, f"{_format_of(old)}/{digested}")

    def shape(self, obj: Object) -> Shape:
        if obj.session_uid not in self.shapes or not _exist(self.shapes[obj.session_uid].targets):
            self.shapes[obj.session_uid] = recipe.shape(obj)
        return self.shapes[obj.session_uid]

    def _read(self, obj: Object, readers: tuple[Object, ...] = ()) -> Iterator[Object]:
        """The object, and all that it reads."""
        yield obj
        for target in self.shape(obj).targets:
            yield from self._read(target, (obj, *readers)) if target not in (obj, *readers) else ()

    def _placed(self, obj: Object) -> str:
        return digest(item for each in self._read(obj) for item in (self.shape(each).digest, self._place(each)))

    def _place(self, obj: Object) -> Array | None:
        nowhere = state.HELPER in obj and not obj.parent  # such as hair's binding
        return None if nowhere else rounded(self.from_world @ space.rest_matrix(obj))

    def _bounds(self, obj: Object, box: Array) -> Array:
        corners = transform(self.from_world @ space.rest_matrix(obj), box[np.argwhere(np.ones((2, 2, 2))), range(3)])
        return np.array([corners.min(0), corners.max(0)])

    def _moment(self, layer: Object) -> Iterator[Array]:
        """The animated values that shape it, or the skin near it. So a blink outdates no shoe."""
        is_body = stored(layer).is_body
        for obj in (each for start in (*self.character.parts, *[layer] * (not is_body)) for each in self._read(start)):
            for value, box in self.shape(obj).animated:
                if box is not None and not is_body and obj in self.character.parts and not self._nears(layer, obj, box):
                    continue
                yield rounded(value.now())

    def _nears(self, garment: Object, part: Object, box: Array) -> bool:
        own, moved = self._bounds(garment, self.shape(garment).box), self._bounds(part, box)
        apart = (own[0] > moved[1] + NEAR).any() or (moved[0] > own[1] + NEAR).any()
        return not apart or modifiers.has_mirror(garment) or modifiers.has_mirror(part)

    def projection(self, layer: Object) -> str:
        own = "" if stored(layer).is_body else self._placed(layer)
        return f"{BAKE_FORMAT}/{digest([self._body, own, *self._moment(layer)])}"

    def maps(self, garment: Object) -> str:
        settings, projected = self.character.settings, self.projection(garment).partition("/")[2]
        items = [projected, settings.resolution, rounded(settings.slope), *recipe.opacity(garment)]
        return f"{BAKE_FORMAT}/{digest(items)}"

    def is_projected(self, layer: Object) -> bool:
        marked = layer.type != "MESH" or state.UV_MAP in layer.data.uv_layers
        usable = marked and stored(layer).projection and not lacks_data(self.character, layer)
        return bool(usable) and _holds(stored(layer).projected, self.projection(layer))

    def state(self, garment: Object) -> str:
        data = stored(garment)
        if not data.projected or (data.covers and not data.baked):
            return UNBAKED
        maps = (data.mask, data.normal_map, data.drape_map)[: 3 if _format_of(data.baked) > 1 else 2]
        if data.covers and not all(map(images.is_present, maps)):
            return MISSING
        current = self.is_projected(garment) and (not data.covers or _holds(data.baked, self.maps(garment)))
        return BAKED if current else STALE


def _holds(stamp: str, now: str) -> bool:
    return stamp.partition("/")[2] == now.partition("/")[2]


def _exist(objects: list[Object]) -> bool:
    try:
        return all(obj.session_uid for obj in objects)
    except ReferenceError:
        return False

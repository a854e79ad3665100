"""The engine's fit of any outfit of a character, from its bakes. Nothing in the file changes."""

from collections.abc import Sequence

import numpy as np
from bpy.types import Image, Object

from ..blender import images, vertex_groups
from ..blender.stage import Stage
from ..engine import fit
from ..geometry.mesh import Array
from ..preview.nodes.layer import HIDE_GROUP, KEEP_GROUP, OUTSIDE_GROUP
from ..store import bakes
from ..store.character import Character
from ..store.records import stored
from .read.reading import as_fitted


def _rows(obj: Object) -> slice:
    return slice(stored(obj).first_point, stored(obj).first_point + stored(obj).vertices)


def _colours(image: Image | None) -> Array | None:
    return images.pixels(image)[..., :3] if image else None


def layer_of(character: Character, objects: Sequence[Object]) -> fit.Layer:
    """A garment, or all the body's parts."""
    data, projection = stored(objects[0]), bakes.projection_of(objects[0])
    painted = np.zeros((projection.count, 3))
    groups = [KEEP_GROUP, HIDE_GROUP, OUTSIDE_GROUP]
    for obj in objects:
        if obj.type == "MESH" and any(name in obj.vertex_groups for name in groups):
            weights = as_fitted(obj).weights() if stored(obj).mirrored else vertex_groups.read(obj)
            painted[_rows(obj)] = weights.under(groups).dense()
    keep, hide, outside = painted.T
    layer = fit.Layer("BODY" if data.is_body else "HAIR", projection, keep, hide, outside, rigid=data.rigid)
    if not data.is_body and character.has_maps(objects[0]):
        layer.mask, layer.normal_map, layer.drape = map(_colours, (data.mask, data.normal_map, data.drape_map))
        layer.role, layer.gap, layer.firmness = "GARMENT", data.gap_mm / 1e3, data.firmness
    return layer


class Fitter:
    def __init__(self, stage: Stage, character: Character) -> None:
        self.stage, self.character = stage, character
        self._layers = {character.body: layer_of(character, character.parts)}

    def fit(self, outfit: Sequence[Object], settings: fit.Settings) -> dict[Object, fit.Fitted]:
        """For each of the body's objects and each garment, in the object's own space."""
        self._layers |= {obj: layer_of(self.character, [obj]) for obj in outfit if obj not in self._layers}
        layers = [self._layers[obj] for obj in (self.character.body, *outfit)]
        fitted, found = fit.fit(layers, settings, self.stage.first_hits), dict[Object, fit.Fitted]()
        groups = self.character.parts, *([obj] for obj in outfit)
        for objects, layer, (offsets, clip) in zip(groups, layers, fitted, strict=True):
            own = layer.projection.in_object(offsets)
            found |= {obj: fit.Fitted(own[_rows(obj)], clip[_rows(obj)]) for obj in objects}
        return found

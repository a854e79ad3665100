"""The fit of outfits other than the one that is worn, as the preview would show it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from bpy.types import Object

from ..blender import arrays, compat
from ..blender.stage import Stage, open_stage
from ..engine.fit import Fitted
from ..preview import modifiers
from ..preview.nodes.layer import SHRINK
from ..store import state
from ..store.character import Character, layer_key, worn_key
from ..wardrobe.read import displayed


class FittingRoom:
    """Holds a bare copy of each layer, with nothing but its shrink."""

    def __init__(self, stage: Stage, character: Character) -> None:
        self.stage, self.character = stage, character
        self._copies: dict[Object, Object] = {}

    def _bare(self, layer: Object) -> Object:
        if layer not in self._copies:
            copy = self._copies[layer] = self.stage.copy(layer)
            copy.data, copy.parent = self.stage.adopt(layer.data.copy()), None
            copy.shape_key_clear()
            for modifier in [modifier for modifier in copy.modifiers if not modifiers.is_group(modifier, SHRINK)]:
                copy.modifiers.remove(modifier)
            for shrink in copy.modifiers:  # not as amended for the shape keys of the moment
                compat.set_inputs(shrink, {"Fit": self.character.settings.switches})
            self.stage.view_layer.update()  # a new graph plays the outfit's keyframes once
        return self._copies[layer]

    def fit(self, layers: Sequence[Object], outfit: Sequence[Object]) -> list[Fitted]:
        """The Adaptive fit of these meshes, in their own space, when the outfit is worn."""
        copies = [*map(self._bare, layers)]
        self.character.wear(outfit)
        for name, value in (("shrink", True), ("clip", True), ("classic", False)):
            state.set_live(self.character.outfit, name, value)
        shown = [(self.stage.evaluated(copy).data, arrays.positions(copy.data)) for copy in copies]
        return [Fitted(arrays.positions(data) - rest, displayed.clip_values(data)) for data, rest in shown]


@contextmanager
def fitting_room(character: Character) -> Iterator[FittingRoom]:
    """Afterwards the character is dressed as before."""
    names = [*state.LIVE_DEFAULTS, *(key(garment) for garment in character.garments for key in (worn_key, layer_key))]
    before = {name: character.outfit[name] for name in names if name in character.outfit}
    try:
        with open_stage() as stage:
            yield FittingRoom(stage, character)
    finally:
        for name, value in before.items():
            state.set_live(character.outfit, name, value)

"""A budget, and the steps that bring copies within it."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from bpy.types import ID, Object

from ...blender.stage import open_stage
from ...errors import DigiFitError
from ...progress import Progress, Steps, part
from .. import merging
from ..copies import Copier, to_world
from . import atlas, levels, pieces, reducing
from .pieces import Piece
from .targets import TARGETS


class Budget(NamedTuple):
    """None leaves the choice to the target, and 0 turns a step off."""

    target: str | None = None
    atlas: int | None = None
    triangles: int | None = None
    lods: int | None = None


class Spending:
    """For the copies of one export, which are given by their originals."""

    def __init__(
        self, copier: Copier, budget: Budget, copies: Mapping[Object, Object], toggles: Mapping[str, Object]
    ) -> None:
        self.copier, self.budget, self.copies, self.toggles = copier, budget, copies, toggles
        self.target = target = TARGETS[budget.target] if budget.target else None
        self.size = target.atlas if target and budget.atlas is None else budget.atlas or 0
        self.triangles = target.limits.triangles if target and budget.triangles is None else budget.triangles or 0
        self.lods = target.lods if target and budget.lods is None else budget.lods or 0
        self.gap: float = copier.character.outfit["gap"]
        self.made: list[ID] = []  # the atlas's materials and images
        self._pieces: Sequence[Piece] = []

    def paint(self, for_fbx: bool = False) -> Steps[None]:
        """The atlas, if any. Leaves the copies in the file's space."""
        copier = self.copier
        if self.size or self.triangles or self.lods:
            yield Progress(0.0, "Finding what is in sight")
            self._pieces = pieces.find(copier, self.copies, bool(self.toggles))
        if self.size:
            one_material = bool(self.target and self.target.limits.materials == 1)
            options = atlas.Options(self.size, self.budget.atlas is not None, for_fbx, one_material)
            self.made = yield from part(atlas.build(copier, self._pieces, options), 0.1, 1.0)
        for copy in self.copies.values():
            to_world(copy, copier.metres, copier.shift)

    def reduce(self, helpers: Iterable[str] = ()) -> Steps[list[levels.Level]]:
        """Returns the further levels of detail. helpers names the bones that the rig does not have yet."""
        copier, more = self.copier, frozenset(helpers)
        self._pieces = [piece._replace(bones=merging.deforming(piece.copy) | more) for piece in self._pieces]
        if self.triangles:
            with open_stage() as stage:
                yield from part(reducing.reduce(stage, self._pieces, self.triangles, self.gap, self.toggles), 0.0, 0.6)
            if (reached := reducing.count(self._pieces)) > self.triangles:
                warning = DigiFitError(
                    "{} triangles is the nearest to {} that these meshes allow. Small pieces cannot be reduced.",
                    f"{reached:,}",
                    f"{self.triangles:,}",
                )
                copier.warnings.append(warning)
        found = yield from part(levels.make(copier.stage, self._pieces, self.lods, self.gap, self.toggles), 0.6, 1.0)
        for copy in (*self.copies.values(), *(copy for level in found for copy in level.values())):
            pieces.unmark(copy)
        return found

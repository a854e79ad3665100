"""A body with what its rig says of it, or else its skin."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...geometry.mesh import Array
from ..hair.head import squared_distances
from . import eyes
from .anatomy import LABELS, SPARE, Anatomy, Rigging, UnmatchedError
from .body import Body, Surface
from .settling import Standing


@dataclass
class Humanoid:
    body: Body
    rigging: Rigging | None

    @cached_property
    def _by_rig(self) -> Anatomy | UnmatchedError | None:
        if not self.rigging:
            return None
        try:
            found = Anatomy.of(self.rigging, self.body.ups)
            return replace(found, eyes=eyes.find(self.rigging, found))
        except UnmatchedError as error:
            return error.with_traceback(None)

    @property
    def rigged(self) -> Anatomy | None:
        return self._by_rig if isinstance(self._by_rig, Anatomy) else None

    @cached_property
    def anatomy(self) -> Anatomy | None:
        """None for a bust or a prop."""
        try:
            return self.rigged or Standing(self.body).anatomy()
        except UnmatchedError:
            return None

    @cached_property
    def skin(self) -> Surface:
        """What cloth lies on: not what is buried, nor a tail or ears, which pass through it."""
        surface = self.body.surface
        outer = surface.outer
        if not (self.rigged and (spare := self.rigged.shares[:, SPARE]).max() > 0.5):
            return outer
        spare = spare if outer is surface else surface.under(outer.points).of(spare)
        return Surface(outer.points, outer.triangles[(spare[outer.triangles] < 0.5).all(1)], outer.new_tree)

    @cached_property
    def labels(self) -> Array | None:
        """For the points of that skin: they differ by 1 or more from part to part."""
        if not self.rigged:
            return None
        labels, surface = self.rigged.shares @ LABELS, self.body.surface
        return labels if self.skin is surface else surface.under(self.skin.points).of(labels)

    def reweighted(self, points: Array, names: list[str], weights: Array, known: Array) -> tuple[list[str], Array]:
        """weights (V, names), with the shares that are known (V, parts) given to the bones of those parts."""
        if not (self.rigged and self.rigging):
            return names, weights
        skeleton, (areas, centres) = self.rigging.skeleton, self.rigging.moved
        parts, shared = np.array([*self.rigged.bones.values()]), []
        for part in np.flatnonzero(known.any(0)):
            bones = np.flatnonzero((parts == part) & (areas > 0))
            if not len(bones):  # its skin was deleted
                bones = np.flatnonzero((parts == part) & (skeleton.heads == self.rigged.joints[part]).all(1))[:1]
            shared += [(part, bones)] if len(bones) else []
        every = list(dict.fromkeys([*names, *(skeleton.names[bone] for _, bones in shared for bone in bones)]))
        weights = np.pad(weights, ((0, 0), (0, len(every) - len(names))))
        result = weights * (1 - known[:, [part for part, _ in shared]].sum(1, keepdims=True)).clip(0)
        for part, bones in shared:
            # As the skin shares them out, or else to the bones that are near.
            rows, columns = (
                np.flatnonzero(known[:, part]),
                np.array([every.index(skeleton.names[bone]) for bone in bones]),
            )
            near = (areas[bones] + 1e-9) / (squared_distances(points[rows], centres[bones]) + 1e-6) ** 3
            shares = weights[np.ix_(rows, columns)] + 0.02 * near / near.sum(1, keepdims=True)
            result[np.ix_(rows, columns)] += shares * (known[rows, part] / shares.sum(1))[:, None]
        return every, result

    def required(self, otherwise: UnmatchedError) -> Anatomy:
        if self.anatomy:
            return self.anatomy
        if isinstance(self._by_rig, UnmatchedError):
            raise UnmatchedError('"{}" cannot be matched. {}', self.body.name, self._by_rig)
        raise otherwise

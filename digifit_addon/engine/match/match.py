"""Where each point of a standard's skin lies on a character."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...geometry.mesh import Array, smoothstep
from ...geometry.sparse import Laplacian
from . import same_topology, settling
from .anatomy import Anatomy, UnmatchedError
from .body import Surface
from .humanoid import Humanoid
from .patches import vertex_areas
from .pins import Pins
from .posing import local_maps

_STRAIN_REACH = 0.035  # metres
_SAME_GAPS = 1.5  # bodies within this ratio of size wear cloth equally far from the skin


@dataclass
class Match:
    key: str  # a digest of both shapes and the pins
    standard: Surface
    points: Array  # (V, 3) for the standard's points

    @cached_property
    def scale(self) -> float:
        own, theirs = (vertex_areas(p, self.standard.triangles).sum() for p in (self.standard.points, self.points))
        return float(np.sqrt(theirs / own))

    @property
    def gap_scale(self) -> float:
        """Cloth is as thick on a tall man as on a small woman, but not on a giant or a doll."""
        return self.scale / float(np.clip(self.scale, 1 / _SAME_GAPS, _SAME_GAPS))

    @cached_property
    def unlikeness(self) -> float:
        """0 for two bodies of one build, up to 1 for a man and a cartoon: how unevenly the skin is stretched."""
        sizes = np.linalg.svd(self.strain, compute_uv=False) + 1e-9
        areas = vertex_areas(self.standard.points, self.standard.triangles)
        return float(smoothstep(0.4, 0.75, np.average(np.log(sizes[:, 0] / sizes[:, 2]), weights=areas)))

    @cached_property
    def strain(self) -> Array:
        """(V, 3, 3): how the skin around each point is turned and stretched."""
        points, triangles = self.standard.points, self.standard.triangles
        maps = local_maps(points, self.points, triangles, self.scale).reshape(-1, 9)
        pull = vertex_areas(points, triangles) / _STRAIN_REACH**2 + 1e-9
        return (
            Laplacian.of_mesh(points, triangles)
            .solve(pull, pull[:, None] * maps, maps, 0.003 * self.scale)
            .reshape(-1, 3, 3)
        )


def _by_anatomy(own: Humanoid, theirs: Humanoid, pins: Pins) -> Array:
    """By both rigs. If one says too little, by both skins, as those agree on where a joint is; or else by any."""
    if own.rigged and theirs.rigged and ((own.rigged.whole and theirs.rigged.whole) or theirs.skin.has_gaps):
        mine, other = own.rigged, theirs.rigged
    else:
        try:
            return settling.by_shape(own.body, theirs.body, pins)
        except UnmatchedError as error:
            mine, other = own.required(error), theirs.required(error)
            if not (own.rigged or theirs.rigged):
                raise
    here, there = (
        (points - found.joints[0]) @ found.axes[:2].T
        for points, found in ((own.body.surface.points[pins.rows], mine), (pins.places, other))
    )
    if theirs.rigged and theirs.rigging and (here * there).sum() < -0.005:  # the pins say that it faces the other way
        other = Anatomy.of(theirs.rigging, theirs.body.ups, turned=True)
    return settling.by_parts(own.body.surface, mine, theirs.body.surface, theirs.skin, other, pins)


def search(own: Humanoid, theirs: Humanoid, pins: Pins) -> Array:
    standard, character = own.body, theirs.body
    points = same_topology.by_topology(standard, character)
    if points is None:
        points = same_topology.by_layout(standard, character)
    if points is None:
        points = same_topology.by_faces(standard, character)
    if points is None:
        points = _by_anatomy(own, theirs, pins)
    for _ in range(3 if len(pins.rows) else 0):
        pulled = pins.pull(points, standard.surface.triangles)
        moved = (pulled != points).any(1)
        points[moved] = character.surface.under(pulled[moved]).places if moved.any() else points[moved]
    return points

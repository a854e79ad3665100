"""The bake: a garment's height and visibility, found from the body outwards."""

from dataclasses import dataclass

import numpy as np

from . import encoding
from .geometry import Array, area_vectors, cells, length, perpendiculars, spiral, unit
from .graph import SurfaceGraph
from .rays import Caster, Target
from .refine import refine
from .skin import Skin

LONGEST_EDGE = 0.009  # of the refined body, whose edges then average about 5 mm
MOST_POINTS = 600_000  # beyond this a large body is refined less
BENEATH, ABOVE = 0.03, 0.12  # how far under and over the skin a garment is looked for
NEARER = 0.7  # a hit this much nearer another part of the body belongs to that part
EROSION = 0.008
FLARE_START, FLARE = 0.02, 0.025  # past this distance from the hem, the ceiling rises as distance² / FLARE
FLARE_END = 0.091  # where that alone spans the ceiling's range
BARE_START, BARE_SLOPE = 0.002, 1.0  # extra slope where the ceiling is under the skin beyond the hem
EDGE_WIDTH = 0.01  # of coverage's transition
SIGHT_RAYS = 32
SIGHT_SPACING = 0.012
SIGHT_REACH = 3.0
FREE_DRIFT = 0.02  # the ordinary fit copes with this much
DRIFT_FLOOR = 0.004  # room made for poses presses cloth to the skin, but does not thin the skin


@dataclass
class Cloth:
    """A garment as the bake sees it."""

    points: Array
    triangles: Array
    opaque: Array  # (T,) bool
    body_normals: Array  # (V, 3): c1, the body's normal where each vertex projects
    drift: Array  # (V,): how far poses may move the skin beneath relative to each vertex


@dataclass
class Fields:
    """Per point of the fine skin."""

    covered: Array
    coverage: Array
    clip: Array
    ceiling: Array
    body_normals: Array


class FineSkin:
    """Everything about the body that bakes share. It never holds anything of a garment."""

    def __init__(self, skin: Skin, caster: Caster, body: Target) -> None:
        self.skin, self.caster, self.body = skin, caster, body
        area = length(area_vectors(skin.points, skin.triangles)).sum()
        longest = max(LONGEST_EDGE, 2 * np.sqrt(area / MOST_POINTS))
        values, uv = np.hstack([skin.points, skin.normals]).astype(np.float32), skin.uv.astype(np.float32)
        values, self.triangles, self.uv, self.parent = refine(values, skin.triangles, uv, longest)
        self.points, self.normals = values[:, :3].copy(), unit(values[:, 3:])
        self.graph = SurfaceGraph(self.points, self.triangles)
        thickness = body.cast(self.points - 1e-3 * self.normals, -self.normals, 2 * BENEATH)
        self.beneath = np.minimum(BENEATH, thickness / 2)
        # Visibility is tested once for each patch of skin that faces one way.
        self.lookouts, self.lookout_of = cells(np.hstack([self.points / SIGHT_SPACING, self.normals + 0.5]), 1)

    def measure(self, cloth: Cloth, slope: float) -> Fields:
        height, body_normals, opaque = self._heights(cloth)
        covered = np.isfinite(height)
        height = np.minimum(height, np.maximum(height - self._drift(cloth, covered), DRIFT_FLOOR))
        inside = self.graph.signed_distance(covered, EDGE_WIDTH, FLARE_END)
        top = encoding.CEILING_RANGE[1]
        ceiling = self.graph.spread(self.graph.erode(height, EROSION), slope, top, inside > -FLARE_END)
        # Skin that the garment leaves bare comes straight back, or necks and wrists look pinched.
        bare = np.minimum(ceiling + np.maximum(-inside - BARE_START, 0) * BARE_SLOPE, encoding.DEFAULT_GAP)
        ceiling = np.maximum(ceiling, bare)
        ceiling += np.maximum(-inside - FLARE_START, 0) ** 2 / FLARE  # so that a ponytail hangs free
        coverage = _coverage(inside)
        if (covered != opaque).any():
            solid = _coverage(self.graph.signed_distance(opaque, EDGE_WIDTH, EDGE_WIDTH))
            coverage = np.maximum(solid, coverage * encoding.SHEER_COVERAGE)
        reach = encoding.CLIP_RANGE[1]
        clip = self.graph.signed_distance(self._hidden(cloth, ceiling, covered, opaque), reach, reach)
        return Fields(covered, coverage, clip, ceiling, body_normals)

    def _heights(self, cloth: Cloth) -> tuple[Array, Array, Array]:
        """Per point: the garment's height (infinite if absent), c1, and whether it is opaque."""
        low, high = cloth.points.min(0) - ABOVE, cloth.points.max(0) + ABOVE
        near = np.flatnonzero(((self.points > low) & (self.points < high)).all(1))
        normals = self.normals[near]
        origins = self.points[near] - normals * self.beneath[near, None]
        with self.caster.target(cloth.points, cloth.triangles, cloth.body_normals) as garment:
            distance, found = garment.probe(origins, normals, BENEATH + ABOVE)
        height = np.full(len(self.points), np.inf, np.float32)
        height[near] = distance - self.beneath[near]
        height[height > ABOVE] = np.inf
        loose = np.flatnonzero(np.isfinite(height) & (height > 0.005))
        nearest = self.body.distance(self.points[loose] + self.normals[loose] * height[loose, None])
        height[loose[nearest < NEARER * height[loose]]] = np.inf
        opaque = np.isfinite(height)
        body_normals = self.normals.copy()
        body_normals[near[opaque[near]]] = found[opaque[near]]
        if not cloth.opaque.all():
            with self.caster.target(cloth.points, cloth.triangles[cloth.opaque]) as solid:
                opaque[near] &= np.isfinite(solid.cast(origins, normals, BENEATH + ABOVE))
        return height, body_normals, opaque

    def _drift(self, cloth: Cloth, covered: Array) -> Array:
        """Per point: how much of the garment's height poses may take away."""
        result = np.zeros(len(self.points), np.float32)
        if cloth.drift.max() > FREE_DRIFT:
            origins = self.points[covered] - self.normals[covered] * self.beneath[covered, None]
            with self.caster.target(cloth.points, cloth.triangles, np.repeat(cloth.drift[:, None], 3, 1)) as garment:
                result[covered] = garment.probe(origins, self.normals[covered], BENEATH + ABOVE)[1][:, 0]
        return np.maximum(result - FREE_DRIFT, 0)

    def _hidden(self, cloth: Cloth, ceiling: Array, covered: Array, opaque: Array) -> Array:
        """Points from which no ray gets past the garment and the shrunk body."""
        candidates = opaque | (~covered & (ceiling < ABOVE / 2))
        asked = np.unique(self.lookout_of[candidates])
        seen = np.ones(len(self.lookouts), bool)
        if not len(asked) or not cloth.opaque.any():
            return np.zeros(len(self.points), bool)
        points = self.lookouts[asked]
        sunk = np.minimum(ceiling - encoding.DEFAULT_GAP, 0)
        count = len(self.skin.points)
        shrunk = self.points[:count] + self.normals[:count] * (sunk[:count, None] - 0.001)
        normals = self.normals[points]
        origins = self.points[points] + normals * (sunk[points, None] + 0.001)
        frames = np.stack([*perpendiculars(normals), normals], axis=1)
        left = np.arange(len(points))
        with (
            self.caster.target(cloth.points, cloth.triangles[cloth.opaque]) as garment,
            self.caster.target(shrunk, self.skin.triangles) as body,
        ):
            fan = spiral(SIGHT_RAYS, 0.0).astype(np.float32)
            for part in (fan[::4], np.delete(fan, np.s_[::4], axis=0)):
                directions = (part @ frames[left]).reshape(-1, 3)
                owner = np.repeat(left, len(part))
                free = np.flatnonzero(np.isinf(garment.cast(origins.take(owner, axis=0), directions, SIGHT_REACH)))
                # The body hides only covered skin: a closed mouth must survive a hood.
                escaped = ~covered[points[owner[free]]]
                rest = free[~escaped]
                escaped[~escaped] = np.isinf(body.cast(origins[owner[rest]], directions[rest], SIGHT_REACH))
                left = np.setdiff1d(left, owner[free[escaped]])
        seen[asked[left]] = False
        return candidates & ~seen[self.lookout_of]


def _coverage(inside: Array) -> Array:
    return np.clip(0.5 + inside / EDGE_WIDTH, 0, 1)

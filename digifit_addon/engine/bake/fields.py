"""The bake: a garment's height and visibility, found from the body outwards."""

from dataclasses import dataclass

import numpy as np

from ...geometry.graph import SurfaceGraph
from ...geometry.mesh import Array, area_vectors, components, dot, length, unit
from ...geometry.rays import Caster, Target
from ...geometry.refine import refine
from .. import encoding
from ..skin import Skin
from .drape import Drape
from .visibility import Visibility

# Lengths are metres.
LONGEST_EDGE = 0.009  # of the refined body, whose edges then average about 5 mm
MOST_POINTS = 600_000  # beyond this a large body is refined less

# Finding the garment.
BENEATH, ABOVE = 0.08, 0.12  # how far under and over the skin it is looked for
SHALLOW = 0.03  # rays start this deep; only a garment that is sunk is looked for further down
FACE_ON = 0.5  # cosine: deep cloth that lies more steeply is a lid or a rim
NEARER, NEARER_SUNK = 0.7, 0.15  # ratios: a hit this much nearer another part of the body belongs to that part
LUMP = 0.035  # the radius of the largest island of skin that is taken for poke-through
STUB = 0.06  # a limb that ends this near the cloth that it went through, as toes do outside a shoe, is hidden
SPECK = 0.008  # the radius of the largest island in sight beside such an end that is hidden all the same

# The ceiling.
EROSION = 0.008
SUNK, SUNK_STEEPNESS = -0.01, 8  # from under this it comes back faster, or it would crush the whole limb
FLARE_START, FLARE = 0.02, 0.025  # past this distance from the hem, it rises as distance² / FLARE
FLARE_END = 0.091  # where that alone spans its range
TIGHT, OPENING = 0.008, 0.016  # room above TIGHT gains its own size again in each OPENING past the hem
BARE_START, BARE_SLOPE = 0.002, 1.0  # extra slope where it is under the skin beyond the hem
FREE_DRIFT = 0.02  # the ordinary fit copes with this much
DRIFT_FLOOR = 0.004  # room made for poses presses cloth to the skin, but does not thin the skin
RIDE_UP = 0.03  # a hem that limbs push may lay this much more bare

EDGE_WIDTH = 0.01  # of coverage's transition


@dataclass
class Cloth:
    """A garment as the bake sees it."""

    points: Array
    triangles: Array
    opaque: Array  # (T,) bool
    body_normals: Array  # (V, 3): c1, the body's normal where each vertex projects
    drift: Array  # (V,): how far poses may move the skin beneath relative to each vertex
    pushed: Array  # (V,): how much of the push each takes
    feet: Array  # (N, 3): where its vertices and probes project
    heights: Array  # (N,): and how high over the skin they are


@dataclass
class Fields:
    """Per point of the fine skin."""

    covered: Array
    coverage: Array
    clip: Array
    ceiling: Array
    top: Array
    base: Array
    hem: Array
    body_normals: Array


class FineSkin:
    """Everything about the body that bakes share. It never holds anything of a garment."""

    def __init__(self, skin: Skin, caster: Caster, body: Target) -> None:
        self.skin, self.caster, self.body = skin, caster, body
        area = length(area_vectors(skin.points, skin.triangles)).sum()
        longest = max(LONGEST_EDGE, 2 * np.sqrt(area / MOST_POINTS))
        values, uv = np.hstack([skin.points, skin.normals]).astype(np.float32), skin.uv.astype(np.float32)
        coarse, faces, uv, parent = refine(values, skin.triangles, uv, 2 * longest)
        values, self.triangles, self.uv, within = refine(coarse, faces, uv, longest)
        self.points, self.normals, self.parent = values[:, :3].copy(), unit(values[:, 3:]), parent[within]
        self.drape = Drape(coarse[:, :3], faces, self.points, self.triangles, within)
        self.graph = SurfaceGraph(self.points, self.triangles)
        self.thickness = body.cast(self.points - 1e-3 * self.normals, -self.normals, 2 * BENEATH)
        self.beneath = np.minimum(SHALLOW, self.thickness / 2)
        self.visibility = Visibility(self.points, self.normals, self.graph, skin.triangles, caster)

    def measure(self, cloth: Cloth, slope: float) -> Fields:
        height, body_normals, opaque = self._heights(cloth)
        stubs = self._stubs(cloth, height) if opaque.any() else np.zeros_like(opaque)
        height[stubs], opaque[stubs] = np.minimum(height[stubs], encoding.CEILING_RANGE[0]), True
        covered = np.isfinite(height)
        drift, rides = self._in_poses(cloth, covered)
        height = np.minimum(height, np.maximum(height - drift, DRIFT_FLOOR))
        inside = self.graph.signed_distance(covered, encoding.HEM_RANGE[1], FLARE_END)
        top = encoding.CEILING_RANGE[1]
        eroded = self.graph.erode(height, EROSION)
        eased = np.maximum(eroded, SUNK + (eroded - SUNK) / SUNK_STEEPNESS)
        ceiling = self.graph.spread(eased, slope, top, inside > -FLARE_END)
        ceiling = np.minimum(ceiling, SUNK + (ceiling - SUNK) * SUNK_STEEPNESS)
        # Skin that the garment leaves bare comes straight back, or necks and wrists look pinched.
        bare = np.minimum(ceiling + np.maximum(-inside - BARE_START, 0) * BARE_SLOPE, encoding.DEFAULT_GAP)
        ceiling = np.maximum(ceiling, bare)
        ceiling += np.maximum(-inside - FLARE_START, 0) ** 2 / FLARE  # so that a ponytail hangs free
        coverage = _coverage(inside)
        if (covered != opaque).any():
            solid = _coverage(self.graph.signed_distance(opaque, EDGE_WIDTH, EDGE_WIDTH))
            coverage = np.maximum(solid, coverage * encoding.SHEER_COVERAGE)
        reach = encoding.CLIP_RANGE[1]
        # Skin far outside the cloth is hidden even if shrinking cannot bring it in.
        hidden = np.where(covered, opaque & (ceiling < 1.5 * SUNK), opaque.any() & (ceiling < SUNK / 2))
        candidates, sunk = opaque | (~covered & (ceiling < ABOVE / 2)), np.minimum(ceiling - encoding.DEFAULT_GAP, 0)
        hidden |= self.visibility.hidden(cloth.points, cloth.triangles[cloth.opaque], candidates, sunk, inside)
        specks = ~hidden & (ceiling < 0) & (opaque | ~covered) & self.graph.near(stubs, STUB)
        if specks.any():
            hidden |= specks & ~self.graph.near(
                ~self.graph.near(hidden, SPECK), 2 * SPECK, ~hidden & (ceiling < ABOVE / 4)
            )
        clip = np.minimum(self.graph.signed_distance(hidden, reach + rides.max(), reach) - rides * hidden, reach)
        with self.caster.target(self.drape.points, self.triangles[:0]) as samples:
            outermost = self.drape.top(samples.nearest_vertex(cloth.feet), cloth.heights)
        base = self.drape.base(np.flatnonzero(covered), np.maximum(height[covered], SUNK), slope)
        base = np.where(ceiling < SUNK, ceiling, base)
        # Skin falls away under a hem that hangs free, and cloth that comes out there must not follow it.
        opened = np.maximum(-inside, 0) / OPENING
        ceiling, base = (room + np.maximum(room - TIGHT, 0) * opened for room in (ceiling, base))
        return Fields(covered, coverage, clip, ceiling, outermost, base, inside, body_normals)

    def _heights(self, cloth: Cloth) -> tuple[Array, Array, Array]:
        """Per point: the garment's height (infinite if absent), c1, and whether it is opaque."""
        low, high = cloth.points.min(0) - ABOVE, cloth.points.max(0) + ABOVE
        near = np.flatnonzero(((self.points > low) & (self.points < high)).all(1))
        normals = self.normals[near]
        origins = self.points[near] - normals * self.beneath[near, None]
        with self.caster.target(cloth.points, cloth.triangles, cloth.body_normals) as garment:
            distance, found = garment.probe(origins, normals, SHALLOW + ABOVE)
        height = np.full(len(self.points), np.inf, np.float32)
        height[near] = distance - self.beneath[near]
        height[height > ABOVE] = np.inf
        loose = np.flatnonzero(np.isfinite(height) & (height > 0.005))
        height[loose[self._is_elsewhere(loose, height[loose], NEARER)]] = np.inf
        body_normals = self.normals.copy()
        body_normals[near] = np.where(np.isfinite(height[near, None]), found, normals)
        if cloth.heights.min() < SUNK:
            rows, depth = self._sunken(cloth, near[height[near] > 0])
            height[rows] = -depth
        opaque = np.isfinite(height)
        if not cloth.opaque.all():
            origins = self.points[near] - normals * np.maximum(self.beneath[near], 1e-3 - height[near])[:, None]
            with self.caster.target(cloth.points, cloth.triangles[cloth.opaque]) as solid:
                opaque[near] &= np.isfinite(solid.cast(origins, normals, SHALLOW + ABOVE))
        if height.min() < 2 * SUNK:
            lumps = self._lumps(height)
            height[lumps] = np.minimum(self.graph.spread(height, 0.2, 0.0, lumps | (height < 0))[lumps], 2 * SUNK)
            opaque |= lumps & cloth.opaque.all()
        return height, body_normals, opaque

    def _sunken(self, cloth: Cloth, rows: Array) -> tuple[Array, Array]:
        """Those of the points that have cloth deep under them, and its depth."""
        corners = cloth.points[cloth.triangles].reshape(-1, 3)
        sides = np.repeat(unit(area_vectors(cloth.points, cloth.triangles)), 3, axis=0)
        normals, start = self.normals[rows], self.beneath[rows]
        with self.caster.target(corners, np.arange(len(corners)).reshape(-1, 3), sides) as garment:
            distance, side = garment.probe(self.points[rows] - normals * start[:, None], -normals, BENEATH)
        depth = start + distance
        # Neither the far side of a sleeve, nor the lid that closes a boot.
        found = (depth < np.minimum(BENEATH, self.thickness[rows] / 2)) & (np.abs(dot(side, normals)) > FACE_ON)
        found[found] = ~self._is_elsewhere(rows[found], -depth[found], NEARER_SUNK)
        return rows[found], depth[found]

    def _is_elsewhere(self, rows: Array, heights: Array, nearer: float) -> Array:
        """Whether cloth at these heights over these points belongs to other skin."""
        return self.body.distance(self.points[rows] + self.normals[rows] * heights[:, None]) < nearer * np.abs(heights)

    def _lumps(self, height: Array) -> Array:
        """Small islands of bare skin amid sunken cloth. They stick out so far that no ray finds it."""
        bare = np.isinf(height)
        inland = self.graph.near(~self.graph.near(~bare, LUMP), 1.5 * LUMP, bare)
        return bare & self.graph.near(height < 2 * SUNK, LUMP) & ~inland

    def _stubs(self, cloth: Cloth, height: Array) -> Array:
        """The ends of limbs that went out through closed cloth, not through an opening: it cuts their middle."""
        count, edges = len(self.drape.points), self.drape.edges
        middles = (
            self.points[:count] - self.normals[:count] * np.minimum(0.4 * self.thickness[:count], SHALLOW)[:, None]
        )
        under = np.isfinite(height[:count]) & (height[:count] > 0)
        near = np.ones(count, bool)  # to where cloth stops lying over the skin
        for side in (np.isfinite(height[:count]), ~under):
            near &= self.drape.graph.near(side, STUB)
        rows = np.flatnonzero(near[edges].any(1))
        ways, cut = middles[edges[rows, 1]] - middles[edges[rows, 0]], np.zeros(len(edges), bool)
        with self.caster.target(cloth.points, cloth.triangles[cloth.opaque]) as garment:
            cut[rows] = garment.cast(middles[edges[rows, 0]], unit(ways), BENEATH) < length(ways)
            if not cut.any():
                return np.zeros(len(height), bool)
            piece = components(count, edges[~cut])
            ends = np.unique(piece[edges[cut]])
            sizes = np.bincount(piece)[ends]
            # Neither the part inside the cloth, nor more than the cloth covers, as a finger is to a ring.
            ends = ends[(np.bincount(piece, under)[ends] < sizes / 2) & (sizes < np.isfinite(height[:count]).sum())]
            rows = np.flatnonzero(np.isin(piece, ends))
            ends = np.setdiff1d(ends, piece[rows[garment.distance(self.points[rows]) > STUB]])
        return np.isin(piece, ends)[self.drape.nearest]

    def _in_poses(self, cloth: Cloth, covered: Array) -> tuple[Array, Array]:
        """Per point: how much of the garment's height poses may take away, and how far they may slide it."""
        found = np.zeros((len(self.points), 3), np.float32)
        if cloth.drift.max() > FREE_DRIFT or cloth.pushed.any():
            values = np.c_[cloth.drift, cloth.pushed, cloth.pushed]
            origins = self.points[covered] - self.normals[covered] * self.beneath[covered, None]
            with self.caster.target(cloth.points, cloth.triangles, values) as garment:
                found[covered] = garment.probe(origins, self.normals[covered], SHALLOW + ABOVE)[1]
        return np.maximum(found[:, 0] - FREE_DRIFT, 0), RIDE_UP * found[:, 1]


def _coverage(inside: Array) -> Array:
    return np.clip(0.5 + inside / EDGE_WIDTH, 0, 1)

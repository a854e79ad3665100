"""What kind of thing a garment is, told from where and how it lies on the body. In metres; no bpy."""

from enum import Enum
from typing import NamedTuple

import numpy as np

from ..geometry.mesh import Array, area_vectors, edges_of, length, twins
from ..geometry.rays import Target
from .bake.fields import ABOVE, BENEATH
from .survey import Survey

CROTCH, NECK = 0.47, 0.86  # levels on an adult, from the soles at 0 to the crown at 1. Other builds are mapped to these
HEAD = 0.22  # the least height of a head and neck
CLINGS = 0.009  # most of a sock or a sports top is nearer the skin than this
SMALL = 0.12  # the share of the skin under the largest belt, bracer or bag
STRANDS = 18  # open edges over the root of the area: 30 to 70 for hair cards, up to 12 for cloth
FLAT_RIM = 0.07  # the share of a hat's footprint that may lie across the plane of its rim


class Kind(Enum):
    """Each value starts a band of ranks, innermost first. Ranks are stored, so the values must stay."""

    UNDERWEAR = -0.8
    CLINGING = -0.6  # small, tight and on a limb, such as a glove
    SHOES = -0.4
    TROUSERS = -0.1
    BOOTS = 0.2
    SKIRT = 0.4
    TOP = 0.9
    TRIM = 1.4  # other small things, such as a belt
    HAIR = 1.9
    HEADWEAR = 2.9

    @classmethod
    def of(cls, rank: float) -> "Kind":
        return next((kind for kind in reversed(cls) if rank >= kind.value), cls.UNDERWEAR)

    def rank(self, bulk: float) -> float:
        return self.value + float(np.clip(0.1 + bulk, 0.01, 0.19))


class Lie(NamedTuple):
    """Per spot of the body: the heights of a garment's two sides. NaN where it is absent."""

    inner: Array
    outer: Array
    gusset: bool  # whether it passes between the legs

    @property
    def covered(self) -> Array:
        return ~np.isnan(self.inner)

    def share(self, region: Array) -> float:
        return float((self.covered & region).sum() / max(region.sum(), 1))

    def bulk(self, region: Array | bool = True) -> float:
        """The height that three quarters of it stay under."""
        heights = self.outer[self.covered & region]
        return float(np.percentile(heights, 75)) if len(heights) else 0.0


class Figure:
    """The regions of a body, as masks over its spots."""

    def __init__(self, survey: Survey, up: Array) -> None:
        self.survey = survey
        points = survey.points - survey.points.mean(0)
        rise = points @ up
        flat = points - rise[:, None] * up
        across = np.linalg.eigh(flat.T @ flat)[1][:, -1]
        side, tall = np.abs(points @ across), max(np.ptp(rise), 1e-3)  # a body may be flat
        level = (rise - rise.min()) / tall
        middle = (side < 0.008 * tall) & (np.abs(survey.normals @ across) < 0.6)  # not thighs that touch
        crotch = np.clip(level[middle & (level > 0.25)].min(initial=1), 0.3, 0.55)
        neck = min(np.arange(0.6, 0.9, 0.01), key=lambda at: side[np.abs(level - at) < 0.012].max(initial=0))
        side *= (NECK - CROTCH) / (neck - crotch) / tall
        level = np.interp(level, (0, crotch, neck, 1), (0, CROTCH, NECK, 1))
        self.head = (level > NECK) | (rise > rise.max() - HEAD)
        self.crown = self.head & (rise > np.percentile(rise[self.head], 85))
        self.scalp = self.head & (rise > np.percentile(rise[self.head], 70))
        self.arms = ~self.head & (level > 0.4) & (side > np.where(level > 0.62, 0.125, 0.16))

        def band(low: float, high: float) -> Array:
            return (level >= low) & (level < high) & ~self.arms

        self.feet, self.shins, self.thighs = band(0, 0.035), band(0.1, 0.2), band(0.33, 0.42)
        self.hips, self.belly, self.chest = band(0.48, 0.54), band(0.58, 0.66), band(0.7, 0.78)
        self.trunk, self.neck = band(0.58, 0.82), band(NECK - 0.015, NECK + 0.015)
        self.limbs = self.arms | (level < CROTCH)
        fork = band(CROTCH - 0.01, CROTCH + 0.02) & (side < 0.03)
        self.fork, self.up = survey.points[fork] - np.outer(points[fork] @ across, across), up

    def lie(self, garment: Target) -> Lie:
        inner = self.survey.heights(garment, np.arange(len(self.head)))
        outer, rows = inner.copy(), np.flatnonzero(~np.isnan(inner))
        above, normals = inner[rows] + ABOVE / 3, self.survey.normals[rows]
        down = garment.cast(self.survey.points[rows] + normals * above[:, None], -normals, ABOVE)
        outer[rows] = np.maximum(above - down, inner[rows])
        falls = garment.cast(self.fork + BENEATH * self.up, np.tile(-self.up, (len(self.fork), 1)), 0.3)
        return Lie(inner, outer, bool(2 * np.isfinite(falls).sum() > len(falls)))

    def is_hair(self, lie: Lie, points: Array, triangles: Array) -> bool:
        """Strands on the head, or a shell that has a hairline where a hat has a rim and a hood goes round the neck."""
        on_head = lie.covered[self.head]
        if on_head.sum() <= 0.2 * lie.covered.sum():
            return False
        if _openness(points, triangles) > STRANDS:
            return True
        if lie.share(self.crown) < 0.5 or lie.share(self.neck) > 0.6 or lie.bulk(self.head) > 0.045:
            return False
        return _across_a_plane(self.survey.points[self.head], on_head) > FLAT_RIM

    def rank(self, lie: Lie, covers: bool) -> float:
        """Garments are first worn in the order of this number, which depends on no other garment."""
        kind = self._kind(lie) if covers else Kind.HAIR
        if kind is Kind.TOP:  # sleeves and tails go over what has none, though it be a little looser
            return kind.rank(lie.bulk(self.trunk) + 0.02 * lie.share(self.arms) + 0.03 * lie.share(self.thighs))
        if kind is Kind.UNDERWEAR:
            return kind.rank(0.1 * lie.covered.mean())
        return kind.rank(lie.bulk())

    def _kind(self, lie: Lie) -> Kind:
        share, covered = lie.share, lie.covered
        if share(self.crown) > 0.5 or (share(self.scalp) > 0.1 and covered.mean() < SMALL):
            return Kind.HEADWEAR
        if share(self.feet) > 0.4 and share(self.chest) < 0.3:
            if share(self.shins) < 0.5:
                return Kind.SHOES  # and ankle socks, which have less bulk
            if lie.bulk() < CLINGS:
                return Kind.UNDERWEAR
            if not lie.gusset:
                return Kind.BOOTS
        clings = np.median(lie.outer[covered]) < CLINGS if covered.any() else False
        if share(self.chest) > 0.3 and share(self.belly) < 0.3 and share(self.arms) < 0.4 and clings:
            return Kind.UNDERWEAR
        if share(self.trunk) > 0.4 or (share(self.chest) > 0.3 and covered.mean() > SMALL):
            return Kind.TOP
        if lie.gusset:
            brief = share(self.thighs) < 0.3 and (share(self.hips) < 0.7 or lie.bulk() < CLINGS / 2)
            return Kind.UNDERWEAR if brief else Kind.TROUSERS
        if share(self.hips) > 0.6:
            return Kind.SKIRT
        on_limbs = (covered & self.limbs).sum() > 0.6 * covered.sum()
        return Kind.CLINGING if clings and on_limbs else Kind.TRIM


def _openness(points: Array, triangles: Array) -> float:
    edges, edge_index = edges_of(twins(points)[triangles])
    ends = points[edges[np.bincount(edge_index.ravel()) == 1]]
    return float(length(ends[:, 0] - ends[:, 1]).sum() / np.sqrt(length(area_vectors(points, triangles)).sum()))


def _across_a_plane(points: Array, chosen: Array) -> float:
    """How many points the best plane fails to part into the chosen and the rest, as a share of the chosen."""
    terms = np.c_[(points - points.mean(0)) / points.std(0).max(), np.ones(len(points))]
    plane = np.zeros(4)
    for _ in range(12):  # logistic regression, by Newton's method
        belief = 0.5 + 0.5 * np.tanh(terms @ plane / 2)
        curvature = terms.T * (belief * (1 - belief)) @ terms + 1e-3 * np.eye(4)
        plane += np.linalg.solve(curvature, terms.T @ (chosen - belief) - 1e-3 * plane)
    return float(((terms @ plane > 0) != chosen).sum() / chosen.sum())

"""The skin that an avatar lacks under its clothes: a whole body laid on what is left, cut to the holes and sewn in."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...geometry import neighbours, stitching
from ...geometry.mesh import (
    Array,
    area_vectors,
    barycentric,
    components,
    dot,
    edges_of,
    expand,
    length,
    smoothstep,
    spiral,
    sum_by,
    unit,
    vertex_normals,
)
from ...geometry.sparse import Laplacian
from ..match import limbs
from ..match.anatomy import HAND, HANDS, HEAD, LABELS, TRUNK, Anatomy
from ..match.patches import sides, vertex_areas
from .avatar import CLOTHES, HAIR, SKIN, SOLID, Avatar, Cloud, unlikeness
from .build import EASE, Build
from .sorting import pieces_of

SPACING = 0.016  # of the generated body's vertices
USUAL_AREA = 2.4  # square metres. A stouter body gets no more of them
REACHES = (0.06, 0.04, 0.03, 0.02)  # how widely each round spreads a move
CLOSE = 0.02  # cloth up to about this far from the body shows its shape
IN_GLOVE = 0.0015
FADE = 0.06  # the colour at a seam gives way to the skin's usual one over about this
WHOLE = 0.95  # the opacity of skin that is not masked


@dataclass
class Fill:
    points: Array
    triangles: Array
    source: Array  # (V,) the avatar's vertex that each is a copy of, or -1
    seam: Array  # (V,) whether that is one of the skin
    parts: Array  # (V, parts)
    normals: Array  # (V, 3), with the skin round it
    anchors: Array  # (V, 3) vertices of the avatar that it moves like...
    shares: Array  # (V, 3)
    trust: Array  # (V,) ...and how far they can be believed
    build: Build

    @cached_property
    def laplacian(self) -> Laplacian:
        return Laplacian.of_mesh(self.points, self.triangles)

    def blended(self, values: Array, otherwise: Array) -> Array:
        """Values (V, D) of its anchors where those are believed, smoothed, and exact at the seam."""
        mixed = otherwise + self.trust[:, None] * (values - otherwise)
        return self.laplacian.fill(mixed, np.where(self.source >= 0, 1, 0.1))


def fill(avatar: Avatar, kinds: Array, standard: limbs.Flesh | None = None) -> Fill | None:
    """kinds is (T,). standard is a whole body to take the shape from, in place of the generated one."""
    gloves = _gloves(avatar, kinds)
    skin, cloth = Cloud(avatar, (kinds == SKIN) | gloves), Cloud(avatar, (kinds >= HAIR) & avatar.solid & ~gloves)
    if not (len(cloth.rows) and len(skin.rows)):
        return None
    build, own = Build.of(avatar, skin, cloth), avatar.twin[avatar.triangles]
    rims = stitching.open_edges(own[skin.rows])
    if not gloves.any() and _is_whole(avatar, skin, cloth, build, rims):
        return None
    spacing = SPACING * max(1.0, np.sqrt(build.area / USUAL_AREA))
    points, triangles = build.surface(spacing)
    if standard:  # too little skin may be left to match it with, so it is laid over the generated body
        shares = build.shares(points)
        plain = Anatomy(np.eye(3), avatar.joints, shares)
        points = limbs.posed(standard, limbs.Flesh(plain, points, triangles, vertex_areas(points, triangles), shares))
        triangles = standard.triangles
    layer = _Layer(avatar, skin, cloth, rims, triangles, build.shares(points))
    # Close cloth shows a bust or a belly. It says little of a limb, which its bones and its ends describe well.
    draw = 0.0 if standard else 0.04 + 0.4 * layer.parts[:, TRUNK] * smoothstep(0, 0.08, points[:, 2])
    for number, reach in enumerate(REACHES):
        points = layer.drawn(points, reach, draw * (number < 2), relax=standard is None)
    kept = triangles[layer.missing(points)]
    if not len(kept) and not gloves.any():
        return None

    first, places = len(avatar.points), np.r_[avatar.points, points]
    normals = vertex_normals(places, np.r_[own[skin.rows], triangles + first])
    made = np.r_[kept + first, own[gloves]]
    rims = layer.hidden_rims(normals, points[np.unique(kept)])
    made = np.r_[made, stitching.stitch(places, normals, rims, stitching.open_edges(kept + first), 5 * spacing)]
    left = stitching.open_edges(np.r_[made, own[kinds == SKIN]])
    made = np.r_[made, stitching.stitch(places, normals, left[np.isin(left, made).any(1)], left[:0], 0)]
    whole, seam = np.r_[made, own[kinds == SKIN]], np.isin(np.arange(len(places)), own[kinds == SKIN])
    in_glove = np.isin(np.arange(len(places)), own[gloves]) & ~seam
    places[in_glove] -= IN_GLOVE * normals[in_glove]
    places = _faired(places, whole, made, first)

    used, made = np.unique(made, return_inverse=True)
    places, normals, source = places[used], vertex_normals(places, whole)[used], np.where(used < first, used, -1)
    parts = build.shares(places)
    near, on = Cloud(avatar, (kinds == SKIN) | ((kinds == CLOTHES) & avatar.solid)).nearest(places)
    anchors = avatar.triangles[near]
    shares = barycentric(on, avatar.points[anchors])
    apart = length((np.einsum("nk,nkp->np", shares, avatar.shares[anchors]) - parts) @ LABELS)
    trust = smoothstep(0.06, 0.025, length(on - places)) * smoothstep(1.3, 0.7, apart)
    trust *= 1 - avatar.swinging[anchors].max(1)
    copied = source >= 0
    anchors[copied], trust[copied] = source[copied, None], 1
    return Fill(places, made.reshape(-1, 3), source, seam[used], parts, normals, anchors, shares, trust, build)


def _buried(avatar: Avatar, skin: Cloud, points: Array, normals: Array) -> Array:
    """Whether each point is inside some skin, as an arm's end is in a cartoon's trunk."""
    rows = np.arange(len(points))
    for lean in (0, *0.9 * spiral(4)):
        ways = unit(normals[rows] + lean)
        hit = skin.cast(points[rows] + 0.002 * ways, ways, 2.0)[0]
        rows = rows[(hit >= 0) & (dot(avatar.normals[hit], ways) > 0)]
    return np.isin(np.arange(len(points)), rows)


def _is_whole(avatar: Avatar, skin: Cloud, cloth: Cloud, build: Build, rims: Array) -> bool:
    """Whether there is skin round all its bones, and the clothes hide no edge of it."""
    ends = rims[:, 0]
    normals = vertex_normals(avatar.points, avatar.twin[avatar.triangles[skin.rows]])[ends]
    hidden = cloth.cast(avatar.points[ends] - 0.005 * normals, normals, 0.2)[0] >= 0
    hidden &= (normals[:, 1] > -0.3) | (avatar.shares[ends, HEAD] < 0.5)
    if not _buried(avatar, skin, avatar.points[ends][hidden], normals[hidden]).all():
        return False
    middles = np.concatenate(
        [loft.middles[1:-1] for loft in (build.core[0], *(each for limb in build.limbs for each in limb[:2]))]
    )
    return bool(_buried(avatar, skin, middles, 0 * middles + (0, -0.01, 0)).mean() > 0.9)


def _gloves(avatar: Avatar, kinds: Array) -> Array:
    """(T,) the gloves that have no hand in them. Their shape is the best there is for one."""
    found = np.zeros(len(kinds), bool)
    for hand in HAND:
        there = avatar.parts == hand
        worn = there & (kinds == CLOTHES) & avatar.solid
        if avatar.areas[there & (kinds == SKIN)].sum() < 0.1 * avatar.areas[worn].sum():
            patches = pieces_of(avatar, 2 * avatar.materials + worn)  # a cuff may reach the hand too
            beyond = (avatar.centres - avatar.joints[hand]) @ unit(avatar.joints[hand] - avatar.joints[hand - 1])
            glove = patches == np.bincount(patches, avatar.areas * worn * beyond.clip(0)).argmax()
            found |= glove & (beyond > 0.015)
    return found


@dataclass
class _Layer:
    """A whole body, to be laid on the avatar's skin and under its clothes."""

    avatar: Avatar
    skin: Cloud
    cloth: Cloud
    rims: Array  # (E, 2) the skin's open edges
    triangles: Array
    parts: Array

    @cached_property
    def _rim_points(self) -> Array:
        starts, ends = self.avatar.points[self.rims.T]
        counts = 2 + (length(ends - starts) / 0.005).astype(int)
        edge, step = expand(counts)
        return np.r_[starts[edge] + (ends - starts)[edge] * (step / (counts[edge] - 1))[:, None], [(9, 9, 9)]]

    def _beside(self, points: Array, normals: Array) -> tuple[Array, Array, Array]:
        """The way to the nearest skin, whether that is this point's own skin, and the distance to a rim."""
        triangle, places = self.skin.nearest(points)
        labels = self.avatar.shares[self.avatar.triangles[triangle]].mean(1) @ LABELS
        away, facing = length(places - points), dot(self.avatar.normals[triangle], normals)
        own = (length(labels - self.parts @ LABELS) < 1.6) | (away < 0.004)
        own &= np.where(away < 0.02, facing > -0.2, (facing > 0.3) & (away < 0.12))
        return places - points, own, length(self._rim_points[neighbours.nearest(points, self._rim_points)] - points)

    def drawn(self, points: Array, reach: float, draw: Array | float, relax: bool) -> Array:
        """Moved along their normals: onto the skin, and to just under close cloth."""
        normals, areas = vertex_normals(points, self.triangles), vertex_areas(points, self.triangles)
        ways, own, _ = self._beside(points, normals)
        rises = dot(ways, normals)
        on_skin = own * np.exp(-(dot(ways, ways) - rises**2) / 0.012**2)
        depth = np.minimum(self._thickness(points, normals) / 2, 0.04)
        hit, distance = self.cloth.cast(points - normals * depth[:, None], normals, 0.15)
        square = (hit >= 0) & (np.abs(dot(self.avatar.normals[hit], normals)) > 0.5)
        room = np.where(square, distance - depth, 1)
        under = np.where(room < EASE / 2, 3.0, draw * np.exp(-((room / CLOSE) ** 2))) * (1 - on_skin)
        wishes = np.where(room < EASE / 2, room - EASE / 2, (room - EASE).clip(0))
        pull = (20 * on_skin + under + 0.1) * areas / reach**2 + 1e-9
        right = (20 * on_skin * rises + under * wishes) * areas / reach**2
        laplacian = Laplacian.of_mesh(points, self.triangles)
        if not relax:  # a smooth warp keeps its fine features, which would swell along their own normals
            return points + laplacian.solve(pull, right[:, None] * normals, 0 * points)
        points = points + normals * laplacian.solve(pull, right[:, None], np.zeros((len(points), 1)))
        for _ in range(3):  # even triangles, and no creases
            step = _to_neighbours(points, laplacian.pairs)
            rise = dot(step, normals)
            bump = -_to_neighbours(rise[:, None], laplacian.pairs)
            points = points + 0.5 * (step - normals * rise[:, None]) + 0.6 * normals * bump
        return points

    def _thickness(self, points: Array, normals: Array) -> Array:
        rows, _, places = self.avatar.new_tree(points, self.triangles).cast(points - 1e-3 * normals, -normals, 0.08)
        found = np.full(len(points), 0.08)
        found[rows] = length(places - points[rows])
        return found

    def missing(self, points: Array) -> Array:
        """(T,) its triangles that have no skin, and that clothes hid."""
        avatar, normals = self.avatar, vertex_normals(points, self.triangles)
        ways, own, to_rim = self._beside(points, normals)
        covered = (own | (self.parts[:, HEAD] > 0.5)) & (to_rim > length(ways) + 0.003)  # ears face all ways
        covered[~covered] = _buried(avatar, self.skin, points[~covered], normals[~covered])
        bare = avatar.parts[self.skin.rows]
        for hand, parts in zip(HAND, HANDS, strict=True):  # these are only stubs
            beyond = (points - avatar.joints[hand]) @ unit(avatar.joints[hand] - avatar.joints[hand - 1]) > 0.035
            covered |= (bare == hand).any() & (self.parts[:, parts].sum(1) > 0.5) & beyond
        facing = unit(points - avatar.skull)
        face = (facing[:, 1] < 0.1) & (facing[:, 2] < 0.75) & (points[:, 2] > avatar.joints[HEAD, 2] - 0.03)
        covered |= (self.parts[:, HEAD] > 0.5) & (face | ~avatar.on_head[self.skin.rows].any())
        spacing = np.median(length(points[self.triangles[:, 0]] - points[self.triangles[:, 1]]))
        kept = ~(covered | (own & (to_rim < 0.55 * spacing)))[self.triangles].any(1)
        # Skin that ends in a lid has no edge to be sewn to, so the new skin runs on into it.
        kept |= ~covered[self.triangles].all(1) & (to_rim[self.triangles] > 4 * SPACING).all(1)

        hidden = self.cloth.cast(points - 0.01 * normals, normals, 0.5)[0] >= 0
        patch = components(len(points), sides(self.triangles[kept]))[self.triangles[:, 0]]
        areas = length(area_vectors(points, self.triangles)) * kept
        total = np.bincount(patch, areas)
        return kept & (np.bincount(patch, areas * hidden[self.triangles].mean(1)) > 0.5 * total + 0.0003)[patch]

    def hidden_rims(self, normals: Array, new: Array) -> Array:
        """The open edges that may be sewn: not those of an eye or a mouth."""
        avatar, ends = self.avatar, self.avatar.points[self.rims]
        middles, up = ends.mean(1), unit(normals[self.rims].sum(1))
        loop = components(len(avatar.points), self.rims)[self.rims[:, 0]]

        def share(chosen: Array) -> Array:
            return np.bincount(loop, chosen)[loop] / np.bincount(loop)[loop]

        hidden = self.cloth.cast(middles - 0.005 * up, up, 0.2)[0] >= 0
        hidden |= share(hidden) > 0.6
        if len(new) and len(middles):
            away = length(new[neighbours.nearest(middles, new)] - middles)
            hidden |= away < 4 * SPACING + length(ends[:, 0] - ends[:, 1])
        in_face = share((avatar.shares[self.rims[:, 0], HEAD] > 0.5) & (middles[:, 1] < avatar.skull[1])) > 0.8
        under_chin = share((up[:, 2] < -0.3) & (self.skin.cast(middles + 0.002 * up, up, 0.05)[0] < 0)) > 0.7
        return self.rims[hidden & (~in_face | under_chin)]


def _to_neighbours(values: Array, pairs: Array) -> Array:
    """From each vertex's values to the mean of its neighbours'."""
    source, target = np.r_[pairs, pairs[:, ::-1]].T
    counts = np.bincount(source, minlength=len(values)).clip(1)[:, None]
    return sum_by(source, values[target] - values[source], len(values)) / counts


def _faired(points: Array, whole: Array, made: Array, first: int) -> Array:
    """With the new points near the seam moved so that the skin bends evenly across it."""
    pairs, free = edges_of(made)[0], np.zeros(len(points), bool)
    free[made[made < first]] = True
    for _ in range(3):
        free[pairs[free[pairs].any(1)]] = True
    around = free.copy()
    around[whole[free[whole].any(1)]] = True
    free[:first] = False
    used, near = np.unique(whole[around[whole].any(1)], return_inverse=True)
    near, local, free = near.reshape(-1, 3), points[used], free[used, None]
    for _ in range(12 if free.any() else 0):
        laplacian, normals = Laplacian.of_mesh(local, near), vertex_normals(local, near)
        areas = vertex_areas(local, near).clip(1e-8)
        bend = dot(laplacian(local), normals) / areas
        excess = laplacian(bend[:, None])[:, 0] / laplacian.diagonal.clip(1e-9)
        step = (-0.3 * excess * areas / laplacian.diagonal.clip(1e-9)).clip(-0.0005, 0.0005)
        slide = _to_neighbours(local, laplacian.pairs)
        local = local + free * (normals * (step - 0.2 * dot(slide, normals))[:, None] + 0.2 * slide)
    points = points.copy()
    points[used] = local
    return points


def skin_colours(avatar: Avatar, skin: Array) -> tuple[Array, Array]:
    """The colour (V, 3) at the vertices of these triangles (T,), also where they are masked; and the usual one."""
    shown = skin & (avatar.opacity[:, 0] >= WHOLE)
    shown = shown if shown.any() else skin
    areas, hands = avatar.areas * shown, shown & np.isin(avatar.parts, HAND)
    tone = np.median(avatar.colours[hands if hands.any() else shown], axis=0)
    if (alike := areas * (unlikeness(avatar.colours, tone) < 1.5)).any():
        tone = np.average(avatar.colours, 0, alike)
    used, triangles = np.unique(avatar.twin[avatar.triangles[skin]], return_inverse=True)
    triangles, weights = triangles.reshape(-1, 3), np.repeat(areas[skin], 3)
    totals = np.bincount(triangles.ravel(), weights, len(used))
    sums = sum_by(triangles.ravel(), np.repeat(avatar.colours[skin], 3, axis=0) * weights[:, None], len(used))
    colours = np.tile(tone, (len(avatar.points), 1))
    colours[used] = faded(avatar.points[used], triangles, sums / totals.clip(1e-20)[:, None], totals > 0, tone)
    return colours[avatar.twin], tone


def faded(points: Array, triangles: Array, colours: Array, known: Array, tone: Array) -> Array:
    """Colours (V, 3) that go on from the known ones, and turn into the tone."""
    pull = np.where(known, 1e3, vertex_areas(points, triangles) / FADE**2 + 1e-9)
    wanted = np.where(known[:, None], colours, tone)
    return Laplacian.of_mesh(points, triangles).solve(pull, pull[:, None] * wanted, wanted, 0.001)


def masked(avatar: Avatar, kinds: Array) -> Array:
    """(T,) the skin that was made transparent, if that is because clothes cover it."""
    clear = (kinds == SKIN) & (avatar.opacity[:, 0] < WHOLE)
    cloth = Cloud(avatar, (kinds >= HAIR) & (avatar.opacity[:, 1] >= SOLID))
    for material in np.unique(avatar.materials[clear]):
        rows = np.flatnonzero(clear & (avatar.materials == material))
        hidden = cloth.cast(avatar.centres[rows] - 0.01 * avatar.normals[rows], avatar.normals[rows], 0.3)[0] >= 0
        facial = avatar.on_head[avatar.materials == material].all()  # lashes and brows, under a fringe
        clear[rows] = not facial and avatar.areas[rows] @ hidden > 0.5 * avatar.areas[rows].sum()
    return clear

"""A head found from its hairline, and how one head maps onto another."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...geometry.mesh import Array, area_vectors, cells, length, smoothstep, transform, unit

SEAM = 0.55  # its width, in head radii
RESTING = 0.04  # how far over the scalp hair from elsewhere is set, in head radii
NAPE = (-1.5, -0.4)  # the heights between which the scalp gives way to the neck
_LIKE_A_HEAD = 0.07  # the mean distance between two heads, in radii

Nearest = Callable[[Array], Array]  # points to their nearest points on a surface


def fit_affine(source: Array, target: Array, weights: Array | None = None) -> Array:
    """The 4 x 4 matrix that best takes source to target."""
    root = np.sqrt(np.ones(len(source)) if weights is None else weights)[:, None]
    matrix = np.eye(4)
    matrix[:3] = np.linalg.lstsq(np.c_[source, np.ones(len(source))] * root, target * root, rcond=None)[0].T
    return matrix


def fit_similarity(source: Array, target: Array) -> Array:
    """As fit_affine, with only rotation, uniform scale and translation."""
    a, b = source - source.mean(0), target - target.mean(0)
    left, spread, right = np.linalg.svd(b.T @ a)
    signs = np.array([1, 1, np.sign(np.linalg.det(left @ right))])
    matrix = np.eye(4)
    matrix[:3, :3] = (left * signs) @ right * (spread @ signs) / (a**2).sum()
    matrix[:3, 3] = target.mean(0) - matrix[:3, :3] @ source.mean(0)
    return matrix


def squared_distances(a: Array, b: Array) -> Array:
    return np.maximum((a**2).sum(1)[:, None] + (b**2).sum(1) - 2 * a @ b.T, 0)


def fit_sphere(points: Array, weights: Array) -> tuple[Array, float]:
    root, mean = np.sqrt(weights), points.mean(0)
    rows = np.c_[2 * (points - mean), np.ones(len(points))]
    solved = np.linalg.lstsq(rows * root[:, None], ((points - mean) ** 2).sum(1) * root, rcond=None)[0]
    return solved[:3] + mean, float(np.sqrt(max(solved[3] + solved[:3] @ solved[:3], 1e-12)))


def _axes(front: Array, up: Array) -> Array:
    back = -unit(front - up * (front @ up))
    return np.stack([np.cross(back, up), back, up])


@dataclass
class Head:
    """The cranium as a sphere, with axes: x across, y from the face backwards, z up."""

    centre: Array
    radius: float
    axes: Array  # (3, 3) rows
    hairline: Array  # (N, 3)

    @classmethod
    def find(cls, points: Array, triangles: Array, hairline: Array, up: Array) -> "Head":
        middles, areas = points[triangles].mean(1), length(area_vectors(points, triangles))
        mean = hairline.mean(0)
        # The crown is the highest skin close to the hairline's vertical; raised hands are not.
        width = max(float(length(hairline - mean).max()), 0.02 * float(np.ptp(points @ up)))
        away = middles - mean
        near = length(away) < 6 * width
        rise = max(float((away[near & (length(away - np.outer(away @ up, up)) < 2 * width)] @ up).max()), width / 2)
        chosen = near & (away @ up > -0.7 * rise)
        for _ in range(4):
            centre, radius = fit_sphere(middles[chosen], areas[chosen])
            again = (np.abs(length(middles - centre) / radius - 1) < 0.4) & ((middles - centre) @ up > 0)
            chosen = again if again.sum() >= 12 else chosen
        # An arc lies before the centre; a whole loop is highest over the brow.
        heights = hairline @ up
        front = np.average(hairline, 0, heights - heights.min() + 0.05 * radius) - centre
        return cls(centre, radius, _axes(front, up), hairline)

    @property
    def matrix(self) -> Array:
        """From the unit head to this one."""
        matrix = np.eye(4)
        matrix[:3, :3], matrix[:3, 3] = self.axes.T * self.radius, self.centre
        return matrix

    def local(self, points: Array) -> Array:
        return (points - self.centre) @ self.axes.T / self.radius

    def angles(self, points: Array) -> tuple[Array, Array]:
        """Azimuth, 0 at the face, and elevation."""
        x, y, z = self.local(points).T
        return np.arctan2(x, -y), np.arctan2(z, np.hypot(x, y))

    def scalp(self, points: Array) -> Array:
        """True over the hairline and down to the nape; false on the face and ears."""
        turns = np.linspace(-np.pi, np.pi, 73)
        usual = np.interp(np.abs(turns), np.radians([0, 45, 75, 100, 140, 180]), [0.35, 0.3, -0.1, -0.25, -1.5, -1.7])
        marked_turn, marked_rise = self.angles(self.hairline)
        apart = np.abs((turns[:, None] - marked_turn + np.pi) % (2 * np.pi) - np.pi)
        highest = np.where(apart <= apart.min(1, keepdims=True) + 0.2, marked_rise, -np.inf).max(1)
        border = usual + (highest - usual) * (1 - smoothstep(0.2, 0.7, apart.min(1)))
        turn, rise = self.angles(points)
        return (rise > np.interp(turn, turns, border)) & (length(self.local(points)) < 1.9)

    def scalp_weights(self, skin: Array) -> Array:
        """0 off the scalp, rising smoothly to 1 across a seam inside its border."""
        inside, local, weights = self.scalp(skin), self.local(skin), np.zeros(len(skin))
        border = np.concatenate([local[~inside & (length(local) < 2.5)], self.local(self.hairline)])
        for rows in np.array_split(np.flatnonzero(inside), 1 + inside.sum() // 500):
            weights[rows] = smoothstep(0, SEAM, np.sqrt(squared_distances(local[rows], border).min(1)))
        return weights * smoothstep(*NAPE, local[:, 2])

    def cranium(self, points: Array) -> Array:
        """True for the part that moves as one with the skull."""
        local = self.local(points)
        return (length(local) < 1.5) & (local[:, 2] > -0.25 - 0.35 * (local[:, 1] > 0.3))


def hairline_pairs(source: Head, target: Head) -> tuple[Array, Array]:
    """Hairline points of the two heads that face the same way. Marks may differ in extent."""
    source_turn, target_turn = source.angles(source.hairline)[0], target.angles(target.hairline)[0]
    turns = np.linspace(-np.pi, np.pi, 24, endpoint=False)
    shares = [
        np.exp(-((((turns[:, None] - t + np.pi) % (2 * np.pi) - np.pi) / 0.2) ** 2)) for t in (source_turn, target_turn)
    ]
    both = (shares[0].max(1) > 0.6) & (shares[1].max(1) > 0.6)
    if not both.any():
        return source.hairline.mean(0, keepdims=True), target.hairline.mean(0, keepdims=True)
    a, b = (
        s[both] @ head.hairline / s[both].sum(1, keepdims=True)
        for s, head in zip(shares, (source, target), strict=True)
    )
    return a, b


def register(source: Head, target: Head, points: Array, skull: Array, nearest: Nearest) -> Array:
    """Where points of the source's skin lie on a target of another topology.

    skull (N,) marks the points that set the overall shape. The rest settle under ever finer warps.
    """
    own_line, their_line = hairline_pairs(source, target)
    start = target.matrix @ np.linalg.inv(source.matrix)
    anchors = np.concatenate([points[skull], own_line])
    weights = np.r_[np.ones(skull.sum()), np.full(len(own_line), 0.1 * skull.sum() / len(own_line))]
    matrix = start
    for _ in range(12):
        # A little of the first guess stays, or the map could slide round a ball-like skull.
        wanted = np.concatenate([nearest(transform(matrix, points[skull])), their_line])
        matrix = fit_affine(anchors, 0.9 * wanted + 0.1 * transform(start, anchors), weights)

    moved = transform(matrix, np.concatenate([points, own_line]))
    distances = squared_distances(moved, moved).astype(np.float32)
    crowding = np.exp(-distances / (0.15 * target.radius) ** 2).sum(1)
    trust = np.r_[np.ones(len(points)), np.full(len(own_line), 6.0)] / crowding
    for width in (1.2, 0.8, 0.8, 0.5, 0.5, 0.3, 0.3):
        kernel = np.exp(-distances / (width * target.radius) ** 2) * trust.astype(np.float32)
        wanted = np.concatenate([nearest(moved[: len(points)]), their_line])
        moved = moved + kernel @ (wanted - moved) / kernel.sum(1, keepdims=True)
    return nearest(moved[: len(points)])


def find_like(source: Head, skin: Array, points: Array, triangles: Array, nearest: Nearest) -> Array | None:
    """The similarity that takes a head, with these points of skin, onto an upright bust. Its face tells the heading."""
    local = source.local(skin)
    rows = np.flatnonzero((length(local) < 1.7) & (local[:, 2] > -1.2))
    sample, middles = skin[rows[cells(local[rows], 0.25)[0]]], points[triangles].mean(1)
    areas, top = length(area_vectors(points, triangles)), middles[:, 2].max()
    cap = middles[:, 2] >= min(top - 0.15 * np.ptp(points[:, 2]), np.sort(middles[:, 2])[-12:][0])
    centre, radius = fit_sphere(middles[cap], areas[cap])

    def settled(matrix: Array, rounds: int) -> tuple[float, Array]:
        for _ in range(rounds):
            matrix = fit_similarity(sample, nearest(transform(matrix, sample)))
        moved, size = transform(matrix, sample), np.cbrt(np.linalg.det(matrix)) * source.radius
        return float(length(nearest(moved) - moved).mean() / size) if size > 0.6 * radius else np.inf, matrix

    fronts = (np.array([np.sin(turn), -np.cos(turn), 0]) for turn in np.arange(8) * np.pi / 4)
    starts = (Head(centre, radius, _axes(front, np.eye(3)[2]), points).matrix for front in fronts)
    best = min((settled(start @ np.linalg.inv(source.matrix), 10) for start in starts), key=lambda trial: trial[0])[1]
    miss, best = settled(best, 60)
    return best if miss < _LIKE_A_HEAD else None


def place_by_hairline(hair: Array, marks: Array, head: Head, nearest: Nearest) -> Array:
    """The matrix that sets upright hair, with these hairline points, on the head."""
    up, marked = head.axes[2], marks.mean(0)
    cap = hair[(hair - marked) @ up > -0.5 * ((hair - marked) @ up).max()]
    centre, radius = fit_sphere(cap, np.ones(len(cap)))
    own = Head(centre, radius, _axes(marked - centre, up), marks)
    matrix = head.matrix @ np.linalg.inv(own.matrix)
    own_line, their_line = hairline_pairs(own, head)
    sample = hair[:: max(1, len(hair) // 4000)]
    for _ in range(20):
        # The hair's inner side, direction by direction, should rest just over the scalp.
        moved = transform(matrix, sample)
        rows = np.flatnonzero(head.scalp(moved))
        feet = nearest(moved[rows])
        outward = unit(feet - head.centre)
        order = np.argsort(((moved[rows] - feet) * outward).sum(1))
        _, first = np.unique(np.round(outward[order] * 3), axis=0, return_index=True)
        inner = order[first]
        copies = max(1, len(inner) // (2 * len(own_line)))
        resting = feet[inner] + outward[inner] * RESTING * head.radius
        lifted = their_line + unit(their_line - head.centre) * RESTING * head.radius
        matrix = fit_similarity(
            np.concatenate([sample[rows[inner]], *[own_line] * copies]), np.concatenate([resting, *[lifted] * copies])
        )
    return matrix

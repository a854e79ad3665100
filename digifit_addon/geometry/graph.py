"""Distances and filters along a surface."""

import numpy as np

from .mesh import Array, edge_neighbours, edges_of, length, sum_by

_BLUR_PASSES = 6


class SurfaceGraph:
    """A mesh's vertices, joined along edges and across each pair of neighbouring triangles.

    Edges alone overestimate distances by up to 40%, depending on direction.
    """

    def __init__(self, points: Array, triangles: Array) -> None:
        edges, edge_index = edges_of(triangles)
        across = np.roll(triangles, 1, axis=1).ravel()[edge_neighbours(edge_index)]
        pairs = np.concatenate([edges, across])
        lengths = length(points[pairs[:, 0]] - points[pairs[:, 1]]).astype(np.float32)
        source = np.concatenate([pairs[:, 0], pairs[:, 1]])
        order = np.argsort(source, kind="stable")
        self.target = np.concatenate([pairs[:, 1], pairs[:, 0]])[order]
        self.length = np.tile(lengths, 2)[order]
        self.degree = np.bincount(source, minlength=len(points))
        self.start = np.cumsum(self.degree) - self.degree

    def links(self, vertices: Array) -> tuple[Array, Array]:
        """Every link that leaves the vertices: its place in `vertices`, and its number."""
        degree = self.degree[vertices]
        group = np.repeat(np.arange(len(vertices)), degree)
        return group, np.arange(len(group)) + (self.start[vertices] - np.cumsum(degree) + degree)[group]

    def spread(self, values: Array, slope: float, top: float, within: Array | None = None) -> Array:
        """At each vertex, the least of value + slope * distance over all vertices, up to top."""
        result = np.minimum(values, top).astype(np.float32)
        front = np.flatnonzero(result < top if within is None else (result < top) & within)
        if within is not None:
            result[~within] = -np.inf  # no offer can better this, so the front stops here
        while len(front):
            group, link = self.links(front)
            offer, target = result[front][group] + slope * self.length[link], self.target[link]
            better = offer < result[target] - 1e-5
            target = target[better]
            np.minimum.at(result, target, offer[better])
            front = self._distinct(target)
        return np.where(result == -np.inf, top, result)

    def near(self, sources: Array, reach: float, within: Array | None = None) -> Array:
        """Whether each vertex is less than reach from one of the sources, along the surface."""
        return self.spread(np.where(sources, 0, np.inf), 1.0, reach, within) < np.float32(reach)

    def erode(self, values: Array, radius: float) -> Array:
        """At each vertex, the least value within about radius. Infinite values are absent."""
        result = values.astype(np.float32)
        travelled = np.zeros(len(values), np.float32)
        front = np.flatnonzero(np.isfinite(result))
        while len(front):
            group, link = self.links(front)
            offer, target = result[front][group], self.target[link]
            distance = travelled[front][group] + self.length[link]
            better = (offer < result[target] - 1e-4) & (distance <= radius)
            offer, target, distance = offer[better], target[better], distance[better]
            np.minimum.at(result, target, offer)
            won = offer == result[target]
            travelled[target[won]] = distance[won]
            front = self._distinct(target)
        return result

    def signed_distance(self, inside: Array, inwards: float, outwards: float) -> Array:
        """Distance to the border of a region: positive inside, clamped to these reaches."""
        group, link = self.links(rows := np.flatnonzero(inside))
        crossing = ~inside[self.target[link]]
        start, link = np.full(len(inside), np.inf, np.float32), link[crossing]
        for ends in (rows[group[crossing]], self.target[link]):
            np.minimum.at(start, ends, self.length[link] / 2)
        near, far = (
            self.spread(np.where(side, start, np.inf), 1.0, reach, side)
            for side, reach in ((inside, inwards), (~inside, outwards))
        )
        return np.where(inside, near, -far)

    def blur(self, values: Array, where: Array, radius: float, highest: Array) -> Array:
        """Smooth the chosen values over about radius, keeping each at or under its highest."""
        rows, result = np.flatnonzero(where), values.copy()
        group, link = self.links(rows)
        weight = np.minimum(radius**2 / (3 * _BLUR_PASSES * np.maximum(self.length[link], 1e-6) ** 2), 1.0)
        total, target = 1 + np.bincount(group, weight, len(rows)), self.target[link]
        for _ in range(_BLUR_PASSES):
            mean = (result[rows] + np.bincount(group, weight * result[target], len(rows))) / total
            result[rows] = np.minimum(mean, highest[rows])
        return result

    def _distinct(self, vertices: Array) -> Array:
        seen = np.zeros(len(self.degree), bool)
        seen[vertices] = True
        return np.flatnonzero(seen)


def smooth(values: Array, points: Array, triangles: Array, radius: float) -> Array:
    """Blur values (V, D) over about radius, however fine or coarse the mesh is."""
    edges, _ = edges_of(triangles)
    source, target = np.concatenate([edges, edges[:, ::-1]]).T
    lengths = np.maximum(length(points[source] - points[target]), 1e-6)
    passes = int(np.clip(np.ceil((radius / np.median(lengths)) ** 2), 3, 24))
    # Each pass diffuses for the same time, so long edges carry little.
    weight = np.minimum(radius**2 / (3 * passes * lengths**2), 1.0)
    total = 1 + np.bincount(source, weight, len(points))[:, None]
    for _ in range(passes):
        values = (values + sum_by(source, weight[:, None] * values[target], len(points))) / total
    return values

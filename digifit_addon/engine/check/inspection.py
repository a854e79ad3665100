"""The product's own measure of an outfit: what parallel rays from all round it meet. In metres, Z up.

A poke is a layer in sight although a garment worn over it lies between it and the bone. A hole
is a surface that would be in sight, and not poking, had it not been clipped.
"""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import NamedTuple

import numpy as np

from ...geometry.mesh import Array, dot, extent, join
from ...geometry.rays import Caster, Target
from ..bake.fields import BENEATH
from ..survey import Survey
from . import dents

# (azimuth, elevation) in degrees; the character faces azimuth 0.
VIEWS = ((0, 5), (72, 5), (144, 5), (216, 5), (288, 5), (36, 40), (216, 40), (108, -25), (324, -25))
PIXELS = 720  # along the character's longest side
# Pixels fall into this many square lattices. Each crosses every row, column and diagonal, so it misses no hem.
LATTICES, _SHEAR = 29, 12
HOLE_DEPTH = 0.005
MOST_CLIPPED = 24  # surfaces that one ray may pass
DEFAULT_THRESHOLD = 1000  # wrong pixels per million


class Layer(NamedTuple):
    """The body comes first."""

    points: Array
    triangles: Array
    clip: Array
    covers: bool
    kept: Array  # per point: 1 where it may pass through anything
    outside: Array  # per point: 1 where it lies over the garments worn above it
    unfitted: Array  # its points without the shrink


class Findings(NamedTuple):
    """Per pixel of the character."""

    pixel: Array  # its flat index in (views, rows, columns)
    depth: Array
    seen: Array  # the layer in sight, or missing
    blamed: Array  # the garment that it comes through, or that has cut it; -1 where nothing is wrong
    hole: Array
    places: Array  # (N, 3)
    dent: Array

    def __add__(self, other: "Findings") -> "Findings":  # type: ignore[override]
        return Findings(*map(np.concatenate, zip(self, other, strict=True)))


class Cameras:
    def __init__(self, points: Array) -> None:
        self.centre, self.reach = (points.min(0) + points.max(0)) / 2, 2 * extent(points)
        self.step = extent(points) / PIXELS
        azimuth, elevation = np.radians(VIEWS).T
        right = np.stack([np.cos(azimuth), np.sin(azimuth), 0 * azimuth], axis=1)
        back = np.stack([np.sin(azimuth), -np.cos(azimuth), np.tan(elevation)], axis=1) * np.cos(elevation)[:, None]
        self.axes, self.ways = np.stack([np.cross(back, right), right], axis=1), -back
        flat = (points - self.centre) @ self.axes.reshape(-1, 3).T / self.step
        self.corner = np.floor(flat.min(0).reshape(-1, 2)) - 1
        self.sizes = (flat.max(0).reshape(-1, 2) - self.corner).astype(int) + 2  # each view's rows and columns
        self.shape = (len(VIEWS), *self.sizes.max(0).tolist())

    def rays(self, lattices: range) -> tuple[Array, Array, Array]:
        """The pixels of these lattices, with their rays' origins and directions."""
        found = []
        for view, (rows, columns) in enumerate(self.sizes):
            lattice = (
                np.arange(rows, dtype=np.int16)[:, None] * _SHEAR + np.arange(columns, dtype=np.int16)
            ) % LATTICES
            at = np.argwhere((lattice >= lattices.start) & (lattice < lattices.stop))
            eye = self.centre - self.ways[view] * self.reach / 2
            origins = ((at + self.corner[view]) @ (self.axes[view] * self.step) + eye).astype(np.float32)
            pixel = (view * self.shape[1] + at[:, 0]) * self.shape[2] + at[:, 1]
            found.append((pixel, origins, np.broadcast_to(self.ways[view].astype(np.float32), origins.shape)))
        pixels, origins, ways = map(np.concatenate, zip(*found, strict=True))
        return pixels, origins, ways

    def project(self, view: int, places: Array) -> Array:
        """Rows and columns (N, 2)."""
        at = np.rint((places - self.centre) @ self.axes[view].T / self.step - self.corner[view])
        return np.clip(at.astype(int), 0, self.sizes[view] - 1)


class Inspector:
    """Looks at one outfit in one pose, a few lattices at a time."""

    def __init__(self, layers: Sequence[Layer], survey: Survey, caster: Caster, stack: ExitStack) -> None:
        self.survey, self.covers = survey, np.array([layer.covers for layer in layers])
        self.garments: dict[int, Target] = {}
        self.outsides: dict[int, Target] = {}
        for index, layer in enumerate(layers[1:], start=1):
            self.garments[index] = stack.enter_context(caster.target(layer.points, layer.triangles))
            if (outside := (layer.outside[layer.triangles] > 0.99).all(1)).any():
                self.outsides[index] = stack.enter_context(caster.target(layer.points, layer.triangles[outside]))
        # For each point: its layer, its clip value, and 1 where it may come through or -1 in a dent.
        labels = [np.c_[np.full(len(s.clip), i), s.clip, np.maximum(s.kept, s.outside)] for i, s in enumerate(layers)]
        for index, layer in enumerate(layers):
            outer = [target for above, target in self.garments.items() if above > index and self.covers[above]]
            if layer.covers and outer:
                rows = dents.find(layer.points, layer.unfitted, layer.triangles, outer)
                labels[index][rows[labels[index][rows, 2] == 0], 2] = -1
        points, triangles = join([(layer.points, layer.triangles) for layer in layers])
        self.cameras = Cameras(points)
        self.outfit = stack.enter_context(caster.target(points, triangles, np.concatenate(labels)))

    def look(self, lattices: range) -> Findings:
        pixel, origins, ways = self.cameras.rays(lattices)
        depth, label = self.outfit.probe(origins, ways, self.cameras.reach)
        pixel, origins, ways, depth, label = (a[np.isfinite(depth)] for a in (pixel, origins, ways, depth, label))
        first_depth, first = depth.copy(), label.copy()
        for _ in range(MOST_CLIPPED):
            rows = np.flatnonzero((label[:, 1] > 0) & np.isfinite(depth))
            if not len(rows):
                break
            depth[rows] += 2e-5
            start = origins[rows] + ways[rows] * depth[rows, None]
            further, label[rows] = self.outfit.probe(start, ways[rows], self.cameras.reach)
            depth[rows] += further
        opened = np.flatnonzero(depth - first_depth > HOLE_DEPTH)
        label[np.isinf(depth)] = len(self.covers), 0, 1
        places = origins + ways * np.nan_to_num(depth, posinf=0)[:, None]
        cut = origins[opened] + ways[opened] * first_depth[opened, None]
        blamed, was_poke = np.split(self._crossed(np.r_[places, cut], np.r_[label, first[opened]]), [len(label)])
        holed, hole = (was_poke < 0) & (blamed[opened] < 0), np.zeros(len(pixel), bool)
        opened = opened[holed]
        hole[opened], places[opened] = True, cut[holed]
        seen = np.rint(np.where(hole | np.isinf(depth), first[:, 0], label[:, 0])).astype(int)
        blamed[opened] = self.nearest_above(places[opened], seen[opened])
        return Findings(pixel, first_depth, seen, blamed, hole, places, (label[:, 2] < -0.5) & (blamed < 0))

    def _crossed(self, places: Array, labels: Array) -> Array:
        """For places on layers: a garment that should lie over the place but is beneath it, or -1."""
        result, owner = np.full(len(places), -1), np.rint(labels[:, 0]).astype(int)
        asked = np.flatnonzero((labels[:, 2] <= 1e-3) & ((owner < len(self.covers) - 1) | bool(self.outsides)))
        places, owner = places[asked], owner[asked]
        feet, _ = self.survey.beneath(places)
        inward = -self.survey.normals[feet]
        height = dot(self.survey.points[feet] - places, inward)
        cloth = self.covers[owner]
        # Hair covers nothing, so skin may show through it. Cloth may not.
        crossings = [(i, t, (owner < i) & (cloth | self.covers[i])) for i, t in self.garments.items()]
        crossings += [(index, target, (owner > index) & cloth) for index, target in self.outsides.items()]
        for index, target, under in crossings:
            if not len(rows := np.flatnonzero(under)):
                continue
            sunk = target.cast(places[rows], inward[rows], max(float(height[rows].max()), 0) + BENEATH) - height[rows]
            rows, sunk = rows[sunk < BENEATH], sunk[sunk < BENEATH]
            if self.covers[index] and (deep := sunk > 0).any():
                sunk[deep] -= self.survey.depth[feet[rows[deep]]]
            result[asked[rows[sunk <= 0]]] = index
        return result

    def nearest_above(self, places: Array, owner: Array) -> Array:
        """A hole or a dent is put down to the nearest garment worn over it."""
        distances = np.full((len(self.covers), len(places)), np.inf)
        for index, garment in self.garments.items():
            if self.covers[index] and len(rows := np.flatnonzero(owner < index)):
                distances[index, rows] = garment.distance(places[rows])
        return distances.argmin(0)

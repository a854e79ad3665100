"""The product's own measure of an outfit: what parallel rays from all round it meet.

A poke is a layer in sight although a garment worn over it lies between it and the bone. A hole
is a surface that would be in sight, and not poking, had it not been clipped.
"""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .geometry import Array, cells, dot, extent, is_inside_out, join, length, twins, unit, vertex_normals
from .rays import Caster
from .refine import refine

# (azimuth, elevation) in degrees; the character faces azimuth 0.
VIEWS = ((0, 5), (72, 5), (144, 5), (216, 5), (288, 5), (36, 40), (216, 40), (108, -25), (324, -25))
PIXELS = 420  # along the character's longest side
SUNK = 0.03  # a garment this far beneath the skin still counts
HOLE_DEPTH = 0.005
MOST_CLIPPED = 24  # surfaces that one ray may pass
DEFAULT_THRESHOLD = 1000  # wrong pixels per million
POKE_COLOUR, HOLE_COLOUR = (1.0, 0.1, 0.1), (1.0, 0.1, 1.0)
_COLOURS = np.array(
    [(0.86, 0.72, 0.62), (0.35, 0.55, 0.85), (0.4, 0.72, 0.5), (0.9, 0.8, 0.4), (0.45, 0.8, 0.8), (0.7,) * 3]
)


class Layer(NamedTuple):
    """In metres, Z up. The body comes first."""

    points: Array
    triangles: Array
    clip: Array
    covers: bool


@dataclass
class Findings:
    """Per pixel of the character, over all views."""

    seen: Array  # the layer in sight, had nothing been clipped
    poke: Array  # (N, 2): the layer that pokes and the garment it comes through, or -1
    hole: Array  # the layer that is missing, or -1
    places: Array  # (N, 3): where the fault is
    picture: Array  # bytes: the views side by side


def _cameras(points: Array) -> tuple[Array, Array, float]:
    """Ray origins (views, rows, columns, 3), each view's direction, and the pixel size."""
    size, centre = extent(points) * 1.06, (points.min(0) + points.max(0)) / 2
    step = size / PIXELS
    columns = int(min(size, 2.06 * length((points - centre)[:, :2]).max()) / step) + 2
    azimuth, elevation = np.radians(VIEWS).T
    right = np.stack([np.cos(azimuth), np.sin(azimuth), 0 * azimuth], axis=1)
    towards = np.stack(
        [np.sin(azimuth) * np.cos(elevation), -np.cos(azimuth) * np.cos(elevation), np.sin(elevation)], 1
    )
    y, x = np.meshgrid(
        (np.arange(PIXELS) - PIXELS / 2) * step, (np.arange(columns) - columns / 2) * step, indexing="ij"
    )
    plane = x[..., None] * right[:, None, None] + y[..., None] * np.cross(towards, right)[:, None, None]
    return (centre + size * towards[:, None, None] + plane).astype(np.float32), -towards.astype(np.float32), step


def inspect(layers: Sequence[Layer], skin: tuple[Array, Array], caster: Caster) -> Findings:
    """skin is the whole body, unshrunk, in the same pose."""
    points, triangles = join([(layer.points, layer.triangles) for layer in layers])
    labels = np.concatenate([np.c_[np.full(len(s.clip), i), s.clip, s.clip] for i, s in enumerate(layers)])
    grid, ways, step = _cameras(points)
    origins, directions = grid.reshape(-1, 3), np.repeat(ways, grid[0, ..., 0].size, axis=0)
    reach = 3 * PIXELS * step
    with caster.target(points, triangles, labels) as outfit:
        depth, label = outfit.probe(origins, directions, reach)
        pixels = np.flatnonzero(np.isfinite(depth))
        origins, directions, depth, label = origins[pixels], directions[pixels], depth[pixels], label[pixels]
        first_depth, first = depth.copy(), np.rint(label[:, 0]).astype(int)
        for _ in range(MOST_CLIPPED):
            rows = np.flatnonzero((label[:, 1] > 0) & np.isfinite(depth))
            if not len(rows):
                break
            depth[rows] += 2e-5
            further, label[rows] = outfit.probe(
                origins[rows] + directions[rows] * depth[rows, None], directions[rows], reach
            )
            depth[rows] += further
    last = np.where(np.isfinite(depth), np.rint(label[:, 0]), -1).astype(int)
    opened = np.flatnonzero(depth - first_depth > HOLE_DEPTH)
    first_places = origins + directions * first_depth[:, None]
    places = origins + directions * np.nan_to_num(depth, posinf=0)[:, None]
    crossed = _crossed(layers, skin, caster, np.r_[places, first_places[opened]], np.r_[last, first[opened]])
    through, hole = crossed[: len(last)], np.full(len(last), -1)
    opened = opened[(crossed[len(last) :] < 0) & (through[opened] < 0)]
    hole[opened], places[opened] = first[opened], first_places[opened]
    poke = np.stack([np.where(through < 0, -1, last), through], axis=1)
    return Findings(
        first, poke, hole, places, _picture(grid.shape[:3], pixels, first_depth / step, last, through, hole)
    )


def _crossed(layers: Sequence[Layer], skin: tuple[Array, Array], caster: Caster, places: Array, owner: Array) -> Array:
    """For places on layers: a garment worn over that layer but lying beneath the place, or -1."""
    result = np.full(len(places), -1)
    covering = [index for index, layer in enumerate(layers) if index and layer.covers]
    rows = np.flatnonzero((owner >= 0) & (owner < max(covering, default=0)))
    if not len(rows):
        return result
    welded = twins(skin[0])[skin[1][:, ::-1] if is_inside_out(*skin) else skin[1]]
    values, faces, *_ = refine(
        np.c_[skin[0], vertex_normals(skin[0], welded)], welded, np.empty((len(welded), 3, 0)), 0.012
    )
    used = np.unique(faces)
    with ExitStack() as stack:
        first, cell = cells(places[rows], 0.006)
        samples = stack.enter_context(caster.target(values[used, :3], faces[:0]))
        feet, back = np.unique(used[samples.nearest_vertex(places[rows[first]])], return_inverse=True)
        foot, inward = values[feet, :3], -unit(values[feet, 3:])
        thickness = stack.enter_context(caster.target(*skin)).cast(foot + inward * 1e-3, inward, 2 * SUNK)
    pick = back[cell]
    inward = inward[pick]
    reach = dot(foot[pick] - places[rows], inward) + np.minimum(SUNK, thickness / 2)[pick]
    for index in covering:
        under = np.flatnonzero(owner[rows] < index)
        with caster.target(layers[index].points, layers[index].triangles) as garment:
            distance = garment.cast(places[rows[under]], inward[under], float(max(reach.max(), 1e-3)))
        result[rows[under[distance < reach[under]]]] = index
    return result


def _picture(shape: tuple[int, ...], pixels: Array, depth: Array, seen: Array, through: Array, hole: Array) -> Array:
    heights = np.full(shape, 1e4)
    heights.flat[pixels] = depth
    steepness = np.hypot(*np.gradient(heights, axis=(1, 2))).flat[pixels]
    colours = _COLOURS[seen % len(_COLOURS)] * (0.35 + 0.65 / np.hypot(1, steepness))[:, None]
    colours[through >= 0], colours[hole >= 0] = POKE_COLOUR, HOLE_COLOUR
    picture = np.full((*shape, 3), 255, np.uint8)
    picture.reshape(-1, 3)[pixels] = colours * 255
    faults = np.bincount(pixels[(through >= 0) | (hole >= 0)] // heights[0].size, minlength=shape[0])
    return np.concatenate(picture[[0, *(1 + np.argsort(-faults[1:], kind="stable")[:2])]], axis=1)

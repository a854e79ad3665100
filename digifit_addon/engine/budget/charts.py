"""The pieces of a texture atlas, and how many texels each one gets.

A chart is one of the artist's UV islands, or several that read the same texels, as mirrored halves and hair cards do.
"""

from typing import NamedTuple

import numpy as np

from ...geometry import atlas, raster
from ...geometry.mesh import Array, area_vectors, components, length
from . import seams

PLAIN, MAPPED, SPATIAL = range(3)  # a material is one colour; depends on its UVs alone; or differs from place to place
SQUARE = np.array([(0.0, 0), (1, 0), (1, 1), (0, 1)])
_FACE_WEIGHT, _FACE_LEAST, _UNSEEN_WEIGHT = 2.2, 1.6, 0.35  # texel densities, against the rest's
_OVERSAMPLING = 2.0  # more texels than this for one of the source's add nothing
_SPATIAL_DENSITY, _SMOOTH_DENSITY = 1500.0, 150.0  # texels a metre: where no image says, and for gradients
_SWATCH, _SMALLEST = 12, 4  # texels across
_STACK_GRID, _STACKED = 256, 0.3
_ASLANT = np.array([(1, 0), (0.37, 0.61), (0, 1)])  # no common face is edge-on to this view


class Surface(NamedTuple):
    """All that goes into an atlas, in metres. All but the points have a row for each triangle."""

    points: Array
    triangles: Array
    polygons: Array
    material: Array
    kind: Array
    texels: Array  # (T, 3, 2): UVs in the pixels of the material's sharpest image
    face: Array  # true on the character's face
    seen: Array  # from 0 to 1


class Charts(NamedTuple):
    chart: Array  # (T,)
    flat: Array  # (T, 3, 2) in metres, or within SQUARE for a swatch. The rest have a row for each chart
    swatch: Array  # true where it is all one colour
    face: Array
    weight: Array
    most: Array  # texels a metre
    area: Array  # square metres of the surface


def _signed_areas(uv: Array) -> Array:
    u, v = uv[:, 1] - uv[:, 0], uv[:, 2] - uv[:, 0]
    return (u[:, 0] * v[:, 1] - u[:, 1] * v[:, 0]) / 2


def _boxes(group: Array, uv: Array) -> tuple[Array, Array]:
    """For each triangle, the lower corner and the size of its group's box."""
    low, high = np.full((group.max() + 1, 2), np.inf), np.full((group.max() + 1, 2), -np.inf)
    np.minimum.at(low, group, uv.min(1))
    np.maximum.at(high, group, uv.max(1))
    return low[group], (high - low)[group]


def _stacks(island: Array, uv: Array) -> Array:
    """Pairs of islands that lie on one another."""
    low, size = uv.min((0, 1)), np.maximum(np.ptp(uv, axis=(0, 1)), 1e-9)
    texel, row = map(np.concatenate, zip(*raster.scan((uv - low) / size, _STACK_GRID), strict=True))
    count = island.max() + 1
    texel, own = np.divmod(np.unique(texel * count + island[row]), count)
    top, sizes = np.zeros(_STACK_GRID**2, np.int64), np.bincount(own, minlength=count)
    top[texel] = own
    keys, shared = np.unique(top[texel] * count + own, return_counts=True)
    pairs = np.stack(np.divmod(keys, count), axis=1)
    return pairs[shared > _STACKED * sizes[pairs].min(1)]


def cut(surface: Surface) -> Charts:
    points, triangles, polygons, material, kind, texels, face, seen = surface
    part, area = 2 * material + face, length(area_vectors(points, triangles))
    island = seams.islands(seams.wedges(triangles, texels / 1024, part))
    signed, span = _signed_areas(texels), _boxes(island, texels)[1].max(1)
    covered = np.bincount(island, np.abs(signed))[island]
    squeezed = covered <= 1e-4 * span**2 + 1e-6
    folded = np.abs(np.bincount(island, signed))[island] < 0.98 * covered
    swatch = np.where(kind == PLAIN, ~face, (kind == MAPPED) & (span < 0.5))
    fresh = ~swatch & (squeezed | (folded & (kind != MAPPED)))
    flat = texels.astype(float)
    if fresh.any():
        flat[fresh] = 1024 * atlas.generate(points, triangles[fresh], seams.numbered(polygons[fresh]))
        island = seams.islands(seams.wedges(triangles, flat / 1024, 2 * part + fresh))
    shared = (kind == MAPPED) & ~fresh & ~swatch
    pairs = [
        _stacks(island[rows], flat[rows]) for each in np.unique(part[shared]) for rows in [shared & (part == each)]
    ]
    chart = components(island.max() + 1, np.concatenate([np.empty((0, 2), int), *pairs]))[island]
    colour = np.rint(_boxes(island, texels)[0]).astype(int) * (kind == MAPPED)[:, None]
    chart = seams.numbered(np.where(swatch, -1 - seams.numbered(material, *colour.T), chart))

    def of_charts(values: Array) -> Array:
        return np.bincount(chart, values)

    first, areas = np.unique(chart, return_index=True)[1], np.maximum(of_charts(area), 1e-12)
    density = np.sqrt(np.maximum(of_charts(np.abs(_signed_areas(flat))), 1e-12) / areas)
    flat[swatch] = points[triangles[swatch]] @ _ASLANT
    low, size = _boxes(chart, flat)
    flat = (flat - low[:, None]) / np.where(swatch[:, None], np.maximum(size, 1e-9), density[chart, None])[:, None]
    most = np.select(
        [kind[first] == SPATIAL, fresh[first] | (kind[first] == PLAIN)],
        [np.maximum(_SPATIAL_DENSITY, density * ~fresh[first]), _SMOOTH_DENSITY],
        density,
    )
    weight = _UNSEEN_WEIGHT + (1 - _UNSEEN_WEIGHT) * np.sqrt(of_charts(area * seen) / areas)
    return Charts(chart, flat, swatch[first], face[first], np.where(face[first], _FACE_WEIGHT, weight), most, areas)


def _densities(charts: Charts, footprints: Array, wanted: Array) -> Array:
    rest = ~charts.face & ~charts.swatch
    usual = np.average(wanted[rest], weights=charts.area[rest]) if rest.any() else 0.0
    wanted = np.where(charts.face, np.maximum(wanted, _FACE_LEAST * usual), wanted)
    inked = np.maximum(np.minimum(footprints, charts.area), 1e-12)
    return np.where(charts.swatch, _SWATCH, np.maximum(wanted, _SMALLEST / np.sqrt(inked)))


def needed(charts: Charts, footprints: Array) -> float:
    """The texels that would hold all of the sources' detail. footprints are the charts' areas as they lie flat."""
    return float(footprints @ _densities(charts, footprints, charts.most) ** 2)


def scales(charts: Charts, footprints: Array, room: float) -> Array:
    """Texels for each unit of `flat`, so that the charts take about so many texels."""
    low, high = 1e-2, 1e6
    for _ in range(40):
        middle = np.sqrt(low * high)
        found = _densities(charts, footprints, np.minimum(middle * charts.weight, _OVERSAMPLING * charts.most))
        low, high = (middle, high) if footprints @ found**2 < room else (low, middle)
    return found * np.sqrt(room / (footprints @ found**2))

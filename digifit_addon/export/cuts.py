"""Cutting the hidden parts out of copies, leaving neither slivers nor scraps."""

from collections.abc import Mapping

import numpy as np
from bpy.types import Object

from ..blender import arrays, cutting, shape_keys, space
from ..blender.stage import open_stage
from ..geometry.mesh import Array, area_vectors, components, join, length, spiral, transform, twins
from ..store.records import stored
from ..wardrobe.read import opacity
from .copies import Copier
from .meshing import CLIP

# How far a cut may move to reach a vertex. Adaptive cuts lie out of sight, and Classic ones at the hem.
_SNAP_OF_MARGIN, _LEAST_SNAP = 0.4, 0.0003
_LARGEST_SCRAP = 0.01  # square metres. A pose may uncover part of anything larger
_WAYS, _SAMPLES = 128, 48  # rays from each of at most so many points of an island


def mark(copy: Object, clip: Array) -> None:
    """Note where to cut, in a way that modifiers carry along as they do in the preview."""
    if (clip > 0).any():
        arrays.write(copy.data, CLIP, clip.astype(np.float32))


def _in_metres(copier: Copier, copy: Object, points: Array) -> Array:
    return transform(space.rest_matrix(copy), points) * copier.metres


def cut(copier: Copier, copies: Mapping[Object, Object]) -> None:
    """copies holds the meshes of the whole outfit, by their originals."""
    outfit = copier.character.outfit
    reach = max(0 if outfit["classic"] else outfit["margin"] * _SNAP_OF_MARGIN, _LEAST_SNAP)
    marked = [copy for copy in copies.values() if CLIP in copy.data.attributes]
    for copy in marked:
        points, mesh = _in_metres(copier, copy, arrays.positions(copy.data)), copy.data
        values = cutting.snapped(points, arrays.triangles(mesh), arrays.read(mesh, CLIP), reach)
        arrays.write(mesh, CLIP, values.astype(np.float32))
        cutting.cut(mesh, values)
    _drop_scraps(copier, copies, [copy for copy in marked if copy.data.polygons])
    for copy in marked:
        arrays.discard(copy.data, CLIP)


def _drop_scraps(copier: Copier, copies: Mapping[Object, Object], marked: list[Object]) -> None:
    """Small islands that the cut has left, from which no ray gets past the skin and the opaque cloth."""
    if not marked:
        return
    shapes, walls, character = {}, [], copier.character
    for obj, copy in copies.items():
        if obj in character.members and copy.data.polygons:
            shaped = shape_keys.basis(copy) + shape_keys.mix(shape_keys.deltas(copy), shape_keys.values(copy))
            points, triangles = shapes[copy] = _in_metres(copier, copy, shaped), arrays.triangles(copy.data)
            if stored(obj).is_body or stored(obj).covers:
                walls.append((points, triangles[opacity.opaque_triangles(obj, copy.data)]))
    with open_stage() as stage, stage.target(*join(walls)) as outfit:
        for copy in marked:
            points, triangles = shapes[copy]
            twin = twins(points)
            island = components(len(points), twin[triangles[:, [0, 1, 1, 2]]].reshape(-1, 2))[twin]
            areas = np.bincount(island[triangles[:, 0]], length(area_vectors(points, triangles)), len(points))
            at_cut = np.unique(island[arrays.read(copy.data, CLIP) > -1e-4])
            if not len(scraps := at_cut[areas[at_cut] < _LARGEST_SCRAP]):
                continue
            samples = [_spread(points, triangles[island[triangles[:, 0]] == scrap]) for scrap in scraps]
            origins = np.repeat(np.concatenate(samples), _WAYS, axis=0)
            ways = np.tile(spiral(_WAYS), (len(origins) // _WAYS, 1))
            free = np.isinf(outfit.cast(origins + 2e-4 * ways, ways, 100.0)).reshape(-1, _WAYS).any(1)
            seen = np.repeat(scraps, [*map(len, samples)])[free]
            cutting.cut(copy.data, np.where(np.isin(island, np.setdiff1d(scraps, seen)), 1.0, -1.0))


def _spread(points: Array, triangles: Array) -> Array:
    """Some places on these triangles, close to their corners."""
    corners = points[triangles]
    places = (0.8 * corners + 0.2 * corners.mean(1, keepdims=True)).reshape(-1, 3)
    return places[np.random.default_rng(0).permutation(len(places))[:_SAMPLES]]

"""Meshes at rest, in character space, whatever their pose, mode, transform or visibility."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from bpy.types import Mesh, Modifier, Object

from ... import limits
from ...blender import arrays, resting, shape_keys, space, vertex_groups
from ...blender.stage import Stage, open_stage
from ...blender.vertex_groups import Weights
from ...errors import DigiFitError
from ...geometry.mesh import Array, components, extent, has_area, length, transform, twins
from ...preview import modifiers
from ...store import state
from ...store.records import stored
from . import opacity, validate

_SUBDIVIDED_TRIANGLES = 400_000  # no further level is read past this


class Mirrored(NamedTuple):
    """What a mesh's Mirror modifiers have made of it."""

    corners: int
    weights: Weights
    source: Array  # for each vertex, the modelled one that it is a copy of
    flips: Array  # (V, 3, 3): how it was turned, in the object's space


@dataclass
class Rest:
    obj: Object
    matrix: Array  # from the object's space to character space
    count: int  # of vertices. Any more points are a Mirror modifier's copies, which share their data
    points: Array
    triangles: Array
    loops: Array  # (T, 3) each triangle's corners in the mesh
    faces: Array  # (T,)
    shown: tuple[Array, Array] | None  # points and triangles as rendered, if modifiers add geometry
    opaque: Array  # for each triangle as rendered
    mirrored: Mirrored | None = None  # if the vertices are those after its Mirror modifiers

    @property
    def corners(self) -> int:
        return self.mirrored.corners if self.mirrored else len(self.obj.data.loops)

    def own_rows(self) -> Array:
        """For each modelled vertex, its row here, or that of its mirror image."""
        rows = np.arange(len(self.obj.data.vertices))
        if self.mirrored:
            rows %= self.count  # for those that were cut away
            found, first = np.unique(self.mirrored.source, return_index=True)
            rows[found] = first
        return rows

    def weights(self) -> Weights:
        return self.mirrored.weights if self.mirrored else vertex_groups.read(self.obj)

    def deltas(self) -> dict[str, Array]:
        """How each shape key moves the vertices, in the object's space."""
        deltas = shape_keys.deltas(self.obj)
        if not (made := self.mirrored):
            return deltas
        return {name: np.einsum("nij,nj->ni", made.flips, delta[made.source]) for name, delta in deltas.items()}


class Reader:
    """Reads the layers of one character."""

    def __init__(self, stage: Stage, body: Object) -> None:
        self.stage = stage
        with resting.copy(stage, body) as copy:
            self.from_world = space.from_world(body, self._matrix(body, copy))

    @property
    def up(self) -> Array:
        return self.from_world[:3, 2] / length(self.from_world[:3, 2])

    def _matrix(self, obj: Object, copy: Object) -> Array:
        evaluated = arrays.matrix(self.stage.evaluated(copy).matrix_world)
        exact = space.rest_matrix(obj)  # in double precision, so that where a character stands leaves no trace
        return exact if np.allclose(evaluated, exact, atol=1e-4) else evaluated

    @contextmanager
    def copy(self, obj: Object, stack: Sequence[Modifier]) -> Iterator[Object]:
        with resting.copy(self.stage, obj, {modifier.name for modifier in stack}) as copy:
            for modifier in copy.modifiers:
                if modifier.type in {"SUBSURF", "MULTIRES"}:
                    room = _SUBDIVIDED_TRIANGLES / validate.triangle_count(obj.data)
                    modifier.levels = min(modifier.render_levels, 2, max(0, int(np.log2(room) / 2)))
            yield copy

    def layer(self, obj: Object) -> Rest:
        """A body object or garment with the vertices that are fitted: those after its Mirror modifiers."""
        return self.read(obj, stored(obj).is_body, whole=bool(modifiers.mirroring(obj)))

    def read(self, obj: Object, as_body: bool = False, whole: bool = False) -> Rest:
        stack = [m for m in modifiers.artists(obj) if modifiers.shapes_rest(m)]
        cage_stack = [m for m in modifiers.before_fit(obj, whole) if modifiers.shapes_rest(m)]
        with self.copy(obj, stack) as copy:
            later = copy.modifiers[len(cage_stack) :]
            for modifier in later:
                modifier.show_viewport = False
            matrix = self.from_world @ self._matrix(obj, copy)
            mesh = self.stage.evaluated(copy).data
            rest = _cage(obj, mesh, matrix)
            if obj.type == "MESH":
                if whole:
                    weights = vertex_groups.read(self.stage.evaluated(copy))
                    rest.mirrored = Mirrored(len(mesh.loops), weights, *self._sources(copy, rest))
                    mesh = self.stage.evaluated(copy).data
                if as_body:
                    _drop_masked_pieces(rest, stack)
                _mirror(rest, stack[len(cage_stack) :])
                if later:
                    for modifier in later:
                        modifier.show_viewport = True
                    mesh = self.stage.evaluated(copy).data
                    validate.size(obj.name, mesh)
                    rest.shown = transform(matrix, arrays.positions(mesh)), arrays.triangles(mesh)
                    validate.finite(obj.name, rest.shown[0])
                if not as_body and state.is_layer(obj) and stored(obj).covers:
                    rest.opaque = opacity.opaque_triangles(obj, mesh)
        validate.finite(obj.name, rest.points)
        if obj.type == "MESH" and not has_area(rest.points, rest.triangles).any():
            raise DigiFitError('"{}" is empty: none of its faces has any area.', obj.name)
        return rest

    def _sources(self, copy: Object, rest: Rest) -> tuple[Array, Array]:
        """By position, as a Mirror may merge vertices and cut faces."""
        mirrors = [modifier for modifier in copy.modifiers[len(modifiers.leading(copy)) :] if modifier.show_viewport]
        for modifier in mirrors:
            modifier.show_viewport = False
        half = arrays.positions(self.stage.evaluated(copy).data)
        for modifier in mirrors:
            modifier.show_viewport = True
        flips = _flips(rest.obj, modifiers.mirroring(rest.obj))
        copies = np.concatenate([transform(rest.matrix @ flip, half) for flip in flips])
        with self.stage.target(copies, rest.triangles[:0]) as cloud:
            number, source = np.divmod(cloud.nearest_vertex(rest.points), len(half))
        return source, flips[number, :3, :3]


def sculpted(obj: Object, multires: Modifier) -> Array:
    """The points that Multiresolution alone gives. Python cannot read a sculpt in any other way."""
    with open_stage() as stage, Reader(stage, obj).copy(obj, [multires]) as copy:
        copy.show_only_shape_key, copy.active_shape_key_index = True, 0
        return arrays.positions(stage.evaluated(copy).data)


def as_fitted(layer: Object) -> Rest:
    """One baked layer, with the vertices that its projection numbers."""
    with open_stage() as stage:
        return Reader(stage, layer).read(layer, whole=stored(layer).mirrored)


def as_modelled(obj: Object, points: Array, stack: Sequence[Modifier]) -> Rest:
    """These points in the object's own space, with its mirrored halves but no other modifier. Evaluates nothing."""
    rest = _cage(obj, obj.data, np.eye(4))
    rest.points = points
    _mirror(rest, stack)
    return rest


def _cage(obj: Object, data: Mesh, matrix: Array) -> Rest:
    points = transform(matrix, arrays.positions(data))
    if obj.type != "MESH":
        none = np.empty((0, 3), np.int32)
        return Rest(obj, matrix, len(points), points, none, none, none[:, 0], None, np.empty(0, bool))
    order = np.s_[:, ::-1] if np.linalg.det(matrix) < 0 else np.s_[:]
    loops = arrays.triangle_corners(data)[order]
    faces = arrays.get(data.loop_triangle_polygons, "value", dtype=np.int32)
    triangles = arrays.corner_vertices(data)[loops]
    return Rest(obj, matrix, len(points), points, triangles, loops, faces, None, np.empty(0, bool))


def _drop_masked_pieces(rest: Rest, stack: Sequence[Modifier]) -> None:
    """Loose pieces that a Mask modifier hides whole, such as MPFB's helpers, are not skin."""
    for mask in stack:
        if mask.type == "MASK" and mask.mode == "VERTEX_GROUP" and mask.vertex_group in rest.obj.vertex_groups:
            weights = rest.weights().column(mask.vertex_group)
            twin = twins(rest.points)
            piece = components(rest.count, twin[rest.triangles[:, [0, 1, 1, 2]]].reshape(-1, 2))[twin]
            kept = np.isin(piece[rest.triangles[:, 0]], piece[(weights > mask.threshold) != mask.invert_vertex_group])
            rest.triangles, rest.loops, rest.faces = rest.triangles[kept], rest.loops[kept], rest.faces[kept]


def _flips(obj: Object, stack: Sequence[Modifier]) -> Array:
    """A matrix in the object's space for each copy that Mirror modifiers make, the original first."""
    flips = np.eye(4)[None]
    for mirror in (modifier for modifier in stack if modifier.type == "MIRROR"):
        plane = np.linalg.inv(space.rest_matrix(obj)) @ space.rest_matrix(mirror.mirror_object or obj)
        for axis in np.flatnonzero(mirror.use_axis[:]):
            flip = plane @ np.diag(np.where(np.arange(4) == axis, -1, 1)) @ np.linalg.inv(plane)
            flips = np.concatenate([flips, flip @ flips])
    return flips


def _mirror(rest: Rest, stack: Sequence[Modifier]) -> None:
    """Add the halves that Mirror modifiers make. They share the corners of the modelled half."""
    if len(flips := _flips(rest.obj, stack)) > 1:
        flips = rest.matrix @ flips @ np.linalg.inv(rest.matrix)
        turns = [np.s_[:, :: int(np.sign(np.linalg.det(flip)))] for flip in flips]
        rest.triangles = np.concatenate([rest.triangles[turn] + n * rest.count for n, turn in enumerate(turns)])
        rest.points = np.concatenate([rest.points, *(transform(flip, rest.points) for flip in flips[1:])])
        rest.loops, rest.faces = np.concatenate([rest.loops[turn] for turn in turns]), np.tile(rest.faces, len(flips))


def nearest_to_body(garment: Rest, body: Array, body_name: str) -> tuple[Array, Array]:
    """For a sample of the garment: the nearest body point, and the way from it. Refuses strays."""
    name, ratio = garment.obj.name, extent(garment.points) / extent(body)
    if ratio > limits.MAX_SIZE_RATIO:
        raise DigiFitError(
            '"{}" is {} times the size of "{}". Scale it to fit the body.', name, format(ratio, ".0f"), body_name
        )
    sample = garment.points[:: max(1, len(garment.points) // 200)]
    step = max(1, len(body) // 8000)
    some = body[::step]
    terms = np.c_[some, (some**2).sum(1)].T  # so that one product gives the squared distances, less a constant
    near = step * (np.c_[-2 * sample, np.ones(len(sample))] @ terms).argmin(1)
    away = sample - body[near]
    if (gap := length(away).min()) > limits.MAX_DISTANCE:
        raise DigiFitError(
            '"{}" is {} m away from "{}". Move and scale it onto the body.', name, format(gap, ".2f"), body_name
        )
    return near, away

"""A layer's projection: how it is made, and the hidden mesh that stores it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from bpy.types import Mesh

from ..blender import arrays
from ..blender.projector import Places, Projector
from ..blender.stage import Stage
from ..core.fields import Cloth
from ..core.geometry import Array, blend, dot, join, twins, unit, vertex_normals
from ..core.probes import Probes
from ..core.skin import Skin
from ..read.reading import Rest
from ..read.rig import Joints

MOST_LIFT = 0.03
SAG_PERCENTILE, MOST_SAG = 95, 0.008


@dataclass
class Projection:
    """The vertices of one or more objects, then their probes."""

    rests: Sequence[Rest]
    points: Array  # where each lands on the skin
    on_points: dict[str, Array]
    edges: Array
    on_edges: dict[str, Array]
    normals: Array  # c1: the body's normal under each point, in character space
    sag: float

    def to_mesh(self, name: str) -> Mesh:
        mesh = arrays.new_mesh(name, self.points, edges=self.edges)
        for domain, attributes in (("POINT", self.on_points), ("EDGE", self.on_edges)):
            for key, values in attributes.items():
                arrays.write(mesh, key, values, domain)
        return mesh


def joined(rests: Sequence[Rest]) -> tuple[Array, Array]:
    """The points and triangles of several objects as one mesh."""
    return join([(rest.points, rest.triangles) for rest in rests])


def of_body(stage: Stage, skin: Skin, parts: Sequence[Rest]) -> Projection:
    points, _ = joined(parts)
    probes = Probes.of(skin.points, skin.triangles)
    places = Places(*skin.corners(), np.zeros(len(skin.points)))[skin.welded]
    places += Places(probes.triangle, probes.weights, np.zeros(len(probes.triangle)))
    probes.corners = skin.source[probes.corners]
    twin = np.where(skin.welded < 0, np.arange(len(points)), skin.source[skin.welded])
    return _assemble(stage, skin, parts, twin, probes, places, skin.normals[skin.welded])


def of_garment(stage: Stage, projector: Projector, rest: Rest) -> Projection:
    twin = twins(rest.points)
    triangles = twin[rest.triangles]
    own_normals = vertex_normals(rest.points, triangles)[twin]
    probes = Probes.of(rest.points, triangles)
    distinct, back = np.unique(twin, return_inverse=True)
    places = projector.project(rest.points[distinct], own_normals[distinct])[back]
    between = blend(probes.weights, rest.points[probes.corners])
    places += projector.project(between, np.zeros_like(between))
    return _assemble(stage, projector.skin, [rest], twin, probes, places, own_normals)


def _assemble(
    stage: Stage, skin: Skin, rests: Sequence[Rest], twin: Array, probes: Probes, places: Places, own_normals: Array
) -> Projection:
    count = len(twin)
    normals = skin.normal(places.triangle, places.weights)
    owner = np.repeat(np.arange(len(rests)), [len(rest.points) for rest in rests])
    lift = np.zeros(count)
    for index, rest in enumerate(rests):
        rows = np.flatnonzero(owner == index)
        np.maximum.at(lift, twin[rows], _lift(stage, rest, normals[rows]))
    lift = lift[twin]

    def padded(values: Array) -> Array:
        return np.concatenate([values, np.zeros((len(probes.triangle), *values.shape[1:]), values.dtype)])

    # Directions are kept in each object's own units per metre, so the nodes need no matrices.
    linear = np.array([rest.matrix[:3, :3] for rest in rests])
    frames = skin.frame(places.triangle[:count], normals[:count]) @ np.linalg.inv(linear).transpose(0, 2, 1)[owner]
    corners = np.concatenate([np.zeros((count, 3), int), probes.corners])
    on_points = {
        "uv": blend(places.weights, skin.uv[places.triangle]),
        "height": places.height + np.concatenate([lift, blend(probes.weights, lift[probes.corners])]),
        **{name: padded(frames[:, row]) for row, name in enumerate(("tangent", "bitangent", "body_normal"))},
        "own_normal": padded(unit(np.einsum("ni,nij->nj", own_normals, linear[owner]))),
        "twin": padded(twin),
        "weights": np.concatenate([np.zeros((count, 3)), probes.weights]),
        **{f"corner{k}": corners[:, k] for k in range(3)},
        "anchor_weights": places.weights,
        **{f"anchor{k}": skin.source[skin.triangles[places.triangle, k]] for k in range(3)},
    }
    vertex, probe, share = probes.links()
    edges = np.stack([vertex, probe + count], axis=1)
    feet = skin.at(skin.points, places.triangle, places.weights)
    dips = dot(feet[count:] - blend(probes.weights, feet[probes.corners]), normals[count:])
    sag = float(np.clip(np.percentile(dips, SAG_PERCENTILE), 0, MOST_SAG)) if len(dips) else 0.0
    return Projection(rests, feet, on_points, edges, {"probe": probe + count, "share": share}, normals, sag)


def _lift(stage: Stage, rest: Rest, normals: Array) -> Array:
    """How far later modifiers, such as Solidify, raise the rendered surface over each vertex."""
    lift = np.zeros(len(rest.points))
    if rest.shown is not None:
        shown = rest.shown[0]
        with stage.target(rest.points, rest.triangles) as cage:
            vertex, above = cage.nearest_vertex(shown), shown - cage.nearest(shown)
        rise = dot(above, normals[vertex])
        np.maximum.at(lift, vertex, np.where(rise < MOST_LIFT, rise, 0))
    return lift


def cloth_of(stage: Stage, rest: Rest, projection: Projection, joints: Joints | None) -> Cloth:
    count, stored = len(rest.points), projection.on_points
    normals, drift = projection.normals[:count], np.zeros(count)
    if joints:
        anchors = np.stack([stored[f"anchor{k}"][:count] for k in range(3)], axis=1)
        drift = joints.drift(rest, anchors, stored["anchor_weights"][:count])
    if rest.shown is None:
        return Cloth(rest.points, rest.triangles, rest.opaque, normals, drift)
    with stage.target(rest.points, rest.triangles) as cage:
        vertex = cage.nearest_vertex(rest.shown[0])
    return Cloth(*rest.shown, rest.opaque, normals[vertex], drift[vertex])

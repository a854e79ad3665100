"""Projecting the body onto its own skin, and a garment onto that."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from ...geometry.mesh import Array, blend, dot, edges_of, has_area, join, twins, unit, vertex_normals
from ...geometry.rays import Caster, Target
from .. import encoding
from ..projection import Projection
from . import placing
from .probes import Probes
from .projector import Places, Projector

THICKEST = 0.03  # m: later modifiers add no more than this to a garment's height
TO_THE_MIDDLE = 0.45  # of a limb's thickness
SKIN_ROOM, LEAST_SHARE = 0.012, 0.35  # m, share: cloth stops this far short of that, or at this share of the way


class RestMesh(Protocol):
    """One object at rest, in character space."""

    matrix: Array  # from the object's space
    points: Array
    triangles: Array
    shown: tuple[Array, Array] | None  # points and triangles as rendered, if modifiers add geometry
    opaque: Array  # for each triangle as rendered


def joined(meshes: Sequence[RestMesh]) -> tuple[Array, Array]:
    """The points and triangles of several objects as one mesh."""
    return join([(mesh.points, mesh.triangles) for mesh in meshes])


class Projecting:
    """`body` holds the projector's skin."""

    def __init__(self, projector: Projector, caster: Caster, body: Target) -> None:
        self.projector, self.caster, self.body = projector, caster, body

    def of_body(self, parts: Sequence[RestMesh]) -> Projection:
        skin = self.projector.skin
        probes = Probes.of(skin.points, skin.triangles)
        places = Places(*skin.corners(), np.zeros(len(skin.points)))[skin.welded]
        places += Places(probes.triangle, probes.weights, np.zeros(len(probes.triangle)))
        probes.corners = skin.source[probes.corners]
        twin = np.where(skin.welded < 0, np.arange(len(skin.welded)), skin.source[skin.welded])
        made = self._assemble(parts, twin, probes, places, skin.normals[skin.welded], is_skin=True)
        made.anchors, made.anchor_weights = 0 * made.anchors, 0 * made.anchor_weights
        made.retreat = placing.retreats(skin, self.body, made.beneath[skin.source])[skin.welded]
        return made

    def of_garment(self, mesh: RestMesh, is_cloth: bool = True, is_skin: bool = False) -> Projection:
        """is_skin is for a divided copy of the body."""
        projector, twin = self.projector, twins(mesh.points)
        distinct, back = np.unique(twin, return_inverse=True)
        points, triangles = mesh.points[distinct], back[mesh.triangles]
        own_normals, edges = vertex_normals(points, triangles), edges_of(triangles)[0]
        places = projector.project(points, own_normals)
        if is_cloth and len(edges):  # hair cards face every way
            placing.hang(projector, places, points, triangles, edges, own_normals)
        feet, probes = projector.feet(places), Probes.of(points, triangles)
        webbed, spans = placing.webs(projector, edges, feet, projector.skin.normal(places.triangle, places.weights))
        places = places[back] + placing.of_probes(projector, probes, points, feet) + spans
        probes.corners = distinct[probes.corners]
        made = self._assemble([mesh], twin, probes, places, own_normals[back], is_skin)
        web = np.zeros(len(points), int)
        web[webbed] = np.arange(len(made.feet) - len(webbed), len(made.feet))
        solid = np.sort(twin[mesh.triangles][has_area(points, triangles)], axis=1)
        made.web, made.triangles = web[back], np.unique(solid, axis=0)  # rays take either side, and order packs well
        return made

    def _assemble(
        self, meshes: Sequence[RestMesh], twin: Array, probes: Probes, places: Places, own: Array, is_skin: bool
    ) -> Projection:
        skin, count, points = self.projector.skin, len(twin), joined(meshes)[0]
        normals, feet = skin.normal(places.triangle, places.weights), self.projector.feet(places)
        owner = np.repeat(np.arange(len(meshes)), [len(mesh.points) for mesh in meshes])
        linear = np.array([mesh.matrix[:3, :3] for mesh in meshes])
        height, webs = places.height[:count, None], ((0, len(feet) - count - len(probes.corners)), (0, 0))
        hanging = (points - feet[:count]) / height.clip(placing.HANGING)
        beneath = TO_THE_MIDDLE * self.body.cast(feet - 1e-3 * normals, -normals, 1.0)
        if not is_skin:
            beneath = np.maximum(beneath - SKIN_ROOM, beneath * LEAST_SHARE)
        made = Projection(
            feet=feet,
            uv=blend(places.weights, skin.uv[places.triangle]),
            height=places.height,
            beneath=np.minimum(beneath, encoding.DEEPEST),
            rest=points,
            way=np.where(height > placing.HANGING, hanging, normals[:count]),
            retreat=np.zeros((count, 3)),
            frames=skin.frame(places.triangle[:count], normals[:count]),
            twin=twin,
            web=np.zeros(count, int),
            anchors=skin.source[skin.triangles[places.triangle[:count]]],
            anchor_weights=places.weights[:count],
            to_object=np.linalg.inv(linear).transpose(0, 2, 1)[owner],
            own_normals=unit(np.einsum("ni,nij->nj", own, linear[owner])),
            corners=np.pad(probes.corners, webs),
            weights=np.pad(probes.weights, webs),
            triangles=np.empty((0, 3), int),
        )
        thickness = np.zeros(count)
        for index, mesh in enumerate(meshes):
            rows = np.flatnonzero(owner == index)
            np.maximum.at(thickness, twin[rows], self._thickness(mesh, normals[rows]))
        made.height = made.height + made.between(thickness[twin])
        return made

    def _thickness(self, mesh: RestMesh, normals: Array) -> Array:
        """How far later modifiers, such as Solidify, raise the rendered surface over each vertex."""
        thickness = np.zeros(len(mesh.points))
        if mesh.shown is not None:
            shown = mesh.shown[0]
            with self.caster.target(mesh.points, mesh.triangles) as cage:
                vertex, above = cage.nearest_vertex(shown), shown - cage.nearest(shown)
            rise = dot(above, normals[vertex])
            np.maximum.at(thickness, vertex, np.where(rise < THICKEST, rise, 0))
        return thickness

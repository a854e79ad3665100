"""Bakes the layers of one body, one at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from ...geometry import neighbours
from ...geometry.mesh import Array, blend
from ...geometry.rays import Caster
from .. import motion
from ..check import misfit
from ..survey import Survey
from .fields import Cloth, Fields, FineSkin
from .maps import Painter
from .projecting import Projecting, RestMesh
from .projector import Projector
from .proxy import Planner, Proxy, Skinned
from .record import Bake

# Close cloth whose weights lag the skin's rises in poses, as at an armpit. It is tucked under as if it had.
DRIFT_SHARE, MOST_DRIFT, CLOSE = 0.3, 0.008, 0.03  # share, m, m


class Rig(NamedTuple):
    joints: Array  # (J, 3)
    carried: Array  # (the body's vertices, J): subtree weights
    up: Array
    parts: Callable[[], Sequence[Skinned]]  # the body's objects, as their Armature modifiers see them


class Garment(NamedTuple):
    mesh: RestMesh
    covers: bool
    carried: Array | None  # (V, J), if the body has a rig
    skinned: Skinned | None  # if it could be pushed


class Baker:
    def __init__(
        self, projector: Projector, caster: Caster, survey: Survey, rig: Rig | None, resolution: int, slope: float
    ) -> None:
        self.skin, self.caster, self.survey, self.rig = projector.skin, caster, survey, rig
        self.projecting, self.resolution, self.slope = Projecting(projector, caster, survey.body), resolution, slope

    @cached_property
    def _painter(self) -> Painter:
        return Painter(FineSkin(self.skin, self.caster, self.survey.body), self.resolution)

    @cached_property
    def planner(self) -> Planner:
        assert self.rig
        return Planner(self.rig.parts(), self.skin.points, self.survey.body, self.caster, self.rig.joints, self.rig.up)

    def body(self, parts: Sequence[RestMesh]) -> Bake:
        return Bake(self.projecting.of_body(parts))

    def garments(self, garments: Iterable[Garment], with_maps: bool) -> Iterator[Bake]:
        """A garment's maps are drawn while the next is measured, so they are there once the iterator has ended.

        The thread ends before each yield, as Blender allows none to outlive a call.
        """
        draw: Callable[[], object] | None = None
        for garment in garments:
            with ThreadPoolExecutor(1) as thread:
                drawn = thread.submit(draw or (self._painter.prepare if with_maps else lambda: None))
                bake, fields = self._measure(garment, with_maps and garment.covers)
                drawn.result()
            draw = partial(self._draw, bake, fields)
            yield bake
        if draw:
            draw()

    def _draw(self, bake: Bake, fields: Fields | None) -> None:
        bake.maps = self._painter.paint(fields) if fields else None

    def _measure(self, garment: Garment, with_maps: bool) -> tuple[Bake, Fields | None]:
        mesh, projection = garment.mesh, self.projecting.of_garment(garment.mesh, garment.covers)
        bake, drift = Bake(projection), np.zeros(projection.count)
        if found := misfit.of(self.survey, self.caster, *(mesh.shown or (mesh.points, mesh.triangles))):
            bake.misfit = found.kind
        if garment.skinned:
            bake.proxy = self.planner.plan(garment.skinned)
        if self.rig and garment.carried is not None:
            under = blend(projection.anchor_weights, self.rig.carried[projection.anchors])
            drift = motion.drift(mesh.points, garment.carried, under, self.rig.joints)
        fields = self._painter.fine.measure(self._cloth(mesh, bake, drift), self.slope) if with_maps else None
        height = projection.height[: projection.count]
        height += np.minimum(drift * DRIFT_SHARE, MOST_DRIFT) * (height < CLOSE)
        return bake, fields

    def _cloth(self, mesh: RestMesh, bake: Bake, drift: Array) -> Cloth:
        projection, pushed = bake.projection, np.zeros(len(drift))
        if isinstance(bake.proxy, Proxy) and bake.proxy.needed:
            pushed = bake.proxy.free[neighbours.nearest(mesh.points, bake.proxy.cloth_rest)]
        on_cloth = np.r_[np.ones(projection.count, bool), projection.weights.any(1)]  # webs are not
        under = projection.feet[on_cloth], projection.height[on_cloth]
        if mesh.shown is None:
            return Cloth(mesh.points, mesh.triangles, mesh.opaque, projection.skin_normals, drift, pushed, *under)
        with self.caster.target(mesh.points, mesh.triangles) as cage:
            vertex = cage.nearest_vertex(mesh.shown[0])
        return Cloth(*mesh.shown, mesh.opaque, projection.skin_normals[vertex], drift[vertex], pushed[vertex], *under)

"""The middle of a bake: arrays in, arrays out. The stage only casts rays."""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import NamedTuple

from ...blender.bvh import Bvh
from ...blender.stage import Stage
from ...engine.bake.fields import FineSkin
from ...engine.bake.maps import Maps, Painter
from ...engine.bake.projector import Projector
from ...engine.check import misfit
from ...engine.skin import Skin
from ...engine.survey import surveyed
from ...geometry.mesh import Array
from ...progress import Progress, Steps
from ..read.reading import Rest
from ..read.rig import Drifts
from . import projection
from .loose import Finder
from .projection import Projection


class Piece(NamedTuple):
    """A garment as it was read."""

    name: str
    rest: Rest
    covers: bool
    needs_maps: bool


class Inputs(NamedTuple):
    parts: Sequence[Rest]
    uv: Array  # (T, 3, 2): the atlas
    needs_body: bool  # whether the body's own projection is out of date
    pieces: Sequence[Piece]
    drifts: Drifts
    loose: Finder
    resolution: int
    slope: float


def compute(stage: Stage, inputs: Inputs, verb: str) -> Steps[list[tuple[Projection, Maps | None]]]:
    """The body's projection, if it is needed, then each piece's with its maps."""
    skin = Skin.of(*projection.joined(inputs.parts), inputs.uv)
    projector, painter = Projector(skin, Bvh), None
    done: list[tuple[Projection, Future[Maps] | None]] = []
    with surveyed(stage, skin.points, skin.triangles) as survey, ThreadPoolExecutor(1) as thread:
        body = survey.body
        if inputs.needs_body:
            done.append((projection.of_body(stage, projector, inputs.parts, body), None))
        for number, piece in enumerate(inputs.pieces):
            yield Progress((number + 1) / (len(inputs.pieces) + 1), verb, piece.name)
            projected, painted = projection.of_garment(stage, projector, piece.rest, body, piece.covers), None
            projected.proxy = inputs.loose.proxy(number, skin, body)
            if found := misfit.of(survey, stage, *(piece.rest.shown or (piece.rest.points, piece.rest.triangles))):
                projected.misfit = found.kind
            drift = inputs.drifts.of(number, *projected.anchors())
            if piece.needs_maps:
                painter = painter or Painter(FineSkin(skin, stage, body), inputs.resolution)
                cloth = projection.cloth_of(stage, projected, drift)
                fields = painter.fine.measure(cloth, inputs.slope)
                wait([maps for _, maps in done[-3:-2] if maps])  # bounds what is waiting to be drawn
                painted = thread.submit(painter.paint, fields)
            projected.allow_for(drift)
            done.append((projected, painted))
    return [(projected, painted.result() if painted else None) for projected, painted in done]

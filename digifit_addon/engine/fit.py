"""The reference fit. The node groups and every runtime must give what this gives.

docs/method.md says why it is so, and tests/conformance.py turns it into test vectors.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from ..geometry.mesh import Array, blend, join, length, unit
from ..geometry.raster import sample
from ..geometry.rays import FirstHits
from . import encoding as k
from .projection import Projection

Role = Literal["BODY", "GARMENT", "HAIR"]
Mesh = tuple[Array, Array]  # points and triangles


class Settings(NamedTuple):
    classic: bool = False
    gap: float = k.DEFAULT_GAP
    margin: float = k.DEFAULT_MARGIN
    shrink: bool = True
    clip: bool = True


@dataclass
class Layer:
    """The body, or a garment as it is worn."""

    role: Role
    projection: Projection
    keep: Array  # (V,), painted
    hide: Array
    outside: Array
    mask: Array | None = None  # (H, W, 3), 0 to 1, bottom row first. None if it covers nothing
    normal_map: Array | None = None
    drape: Array | None = None  # None counts as black
    gap: float = 0.0
    sag: float = 0.0
    rigid: bool = False
    firmness: float = 0.0


class Fitted(NamedTuple):
    offsets: Array  # (V, 3)
    clip: Array  # (V,): positive where hidden


class _Demands(NamedTuple):
    """What the other layers' maps say at each point of one layer."""

    lift: Array  # by the firm garments under it
    room: Array  # how high those over it let it lie
    hidden: Array  # how far it is out of sight
    covered: Array  # by how many of them
    hem: Array  # how far inside their hems it is
    surface: Array  # how high their outsides are


def fit(layers: Sequence[Layer], settings: Settings, first_hits: FirstHits) -> list[Fitted]:
    """layers holds the body, then what it wears, innermost first. The outermost is fitted first."""
    results: list[Fitted] = []
    moved: list[Mesh] = []
    for place, layer in reversed(list(enumerate(layers))):
        over = [other for other in layers[place + 1 :] if other.mask is not None]
        offsets, clip = (
            _classic(layer, over) if settings.classic else _adaptive(layers, place, settings, moved, first_hits)
        )
        if over and settings.clip:
            clip = clip + layer.hide * (k.PAINT_REACH - clip)
            whole = np.maximum(layer.keep, layer.outside)
            clip = clip * (1 - whole) - whole * k.PAINT_REACH
        else:
            clip = np.full(len(clip), k.UNCLIPPED)
        results.append(Fitted(offsets * ((settings.shrink and not layer.rigid) * (1 - layer.keep))[:, None], clip))
    return results[::-1]


def _texels(image: Array | None, uv: Array) -> Array:
    return np.zeros((3, len(uv))) if image is None else sample(image, uv).T


def _decode(channel: Array, span: tuple[float, float]) -> Array:
    return span[0] + channel * (span[1] - span[0])


def _ramp(values: Array, span: tuple[float, float]) -> Array:
    return np.clip((values - span[0]) / (span[1] - span[0]), 0, 1)


def _classic(layer: Layer, over: Sequence[Layer]) -> tuple[Array, Array]:
    """position -= c4 * m * 0.01, where c4 = inverse(M) (c2 * 2 - 1)."""
    uv = layer.projection.uv[: layer.projection.count]
    offsets, coverage = np.zeros((len(uv), 3)), np.zeros(len(uv))
    for garment in over:
        m = _texels(garment.mask, uv)[0]
        c4 = blend(_texels(garment.normal_map, uv).T * 2 - 1, layer.projection.frames)
        offsets -= c4 * m[:, None] * k.CLASSIC_DEPTH
        coverage = np.maximum(coverage, m)
    return offsets * (1 - layer.outside)[:, None], coverage - k.CLASSIC_THRESHOLD


def _lift(floor: Array, height: Array) -> Array:
    """How far cloth rises to clear a floor."""
    return np.clip(np.minimum(floor - height, k.LIFT_RAMP * floor), 0, k.MOST_LIFT)


def _laid_over(surface: Array, height: Array) -> Array:
    """The same for hair and outside parts, which keep some of their relief."""
    return _lift(surface, height - k.KEPT_RELIEF * np.maximum(height, 0))


def _demands(layers: Sequence[Layer], place: int, gap: float) -> _Demands:
    layer, highest = layers[place], k.CEILING_RANGE[1]
    floor, surface, own_lift, covered, spacing = np.zeros((5, len(layer.projection.uv)))
    room, (hidden, inside) = (
        np.full(len(layer.projection.uv), highest),
        np.full((2, len(layer.projection.uv)), k.CLIP_RANGE[0]),
    )
    loose = np.maximum(_ramp(layer.projection.height, k.LOOSE_RANGE), k.LEAST_LOOSE) * (layer.role == "GARMENT")
    for number, garment in enumerate(layers):
        if number == place and layer.role == "HAIR":  # it lies over all that is under it, firm or not
            own_lift, surface = _laid_over(surface, layer.projection.height), surface * 0
        if garment.mask is None:
            continue
        coverage, clip, level = _texels(garment.mask, layer.projection.uv)
        top, base, hem = map(
            _decode, _texels(garment.drape, layer.projection.uv), (k.TOP_RANGE, k.BASE_RANGE, k.HEM_RANGE)
        )
        ceiling, present = _decode(level, k.CEILING_RANGE), np.minimum(2 * coverage, 1)
        base, thickness = np.minimum(base, ceiling), present * (k.LAYER_SPACING + garment.sag)

        raised = np.minimum(floor / k.TOP_FADE, 1)
        wanted = floor + raised * (gap + garment.gap + k.CLEARANCE)
        lift = _lift(wanted, base + k.LIFT_FROM * (ceiling - base)) * (not garment.rigid)
        floor = np.maximum(floor + raised * thickness, (1.0 if garment.rigid else garment.firmness) * (top + lift))
        surface = np.maximum(surface, (top + lift + k.HAIR_CLEARANCE) * _ramp(hem, k.SURFACE_REACH))
        if number == place:
            own_lift, surface = lift, surface * 0
        if number > place:
            ceiling = ceiling + np.maximum(loose, 1 - level * k.DEEP_FADE) * (base - ceiling)
            # A ceiling at the top of its range is no ceiling, so gaps fade out towards it.
            fade = np.minimum((1 - level) * k.GAP_FADE, 1)
            room = np.minimum(room, ceiling + lift - (gap + garment.gap + spacing) * fade)
            hidden = np.maximum(hidden, _decode(clip, k.CLIP_RANGE) - k.LIFT_OPENING * lift)
            covered, spacing, inside = covered + present, spacing + thickness, np.maximum(inside, hem)
    return _Demands(own_lift, room, hidden, covered, inside, surface)


def _adaptive(
    layers: Sequence[Layer], place: int, settings: Settings, moved: list[Mesh], first_hits: FirstHits
) -> tuple[Array, Array]:
    """moved holds the faces over this layer that are not where their maps say. This layer's are added."""
    layer, found = layers[place], _demands(layers, place, settings.gap)
    count = layer.projection.count
    lift, hidden, height = found.lift[:count], found.hidden[:count], layer.projection.height + found.lift
    wanted = np.maximum(np.minimum(height, k.CEILING_RANGE[1]) - found.room, 0) * (1 - k.KEPT_EXCESS)

    # An edge from one limb to another cannot be pressed under a trouser leg, so it is cut at the hem.
    torn = (layer.projection.web > 0) & (wanted[layer.projection.web] > k.TEAR)
    cut = np.where(torn, np.minimum(found.hem[:count], found.hem[layer.projection.web]), k.UNCLIPPED)
    clip = np.maximum(hidden - settings.margin, cut)

    if moved:
        wanted = np.maximum(wanted, _under_moved(layer, found, wanted[:count], join(moved), settings.gap, first_hits))
    depth = _with_probes(layer, wanted)
    if layer.role == "BODY":  # skin sinks further where it is out of sight or under a garment that is pushed
        buried = np.clip(np.maximum(found.covered[:count] - 1, hidden / k.SINK_RAMP), 0, 1)
        depth += np.minimum(depth, buried * k.SKIN_SINK)
    if layer.role == "HAIR":  # skin makes no room for hair, so hair in the open must stay above it
        depth = np.minimum(depth, np.maximum(hidden, 0) + np.maximum(height[:count] - k.HAIR_CLEARANCE, 0))
    if layer.role == "GARMENT":  # nor does bare skin make room for a collar or a cuff
        inside = np.maximum.reduce([found.hem, found.hidden, -found.room - k.DIVE_ROOM])[:count] + k.DIVE_REACH
        most = np.maximum(height[:count] + k.DIVE_SLOPE * np.maximum(inside, 0), 0)
        depth = np.where(found.hem[:count] > k.NEAR_HEM, np.minimum(depth, most), depth)
    unmet = np.maximum(depth - np.maximum(height + layer.projection.beneath, 0)[:count], 0)
    rise = lift - depth + unmet

    if layer.role == "GARMENT" and not layer.rigid:
        faces = (np.abs(rise) > k.STILL)[layer.projection.triangles].any(1) & (hidden < k.IN_SIGHT)[
            layer.projection.triangles
        ].any(1)
        moved.append((layer.projection.rest + layer.projection.way * rise[:, None], layer.projection.triangles[faces]))
    outside = np.maximum(_laid_over(found.surface, layer.projection.height)[:count], lift)
    inside = layer.projection.way * rise[:, None] + layer.projection.retreat * _ramp(unmet, k.RETREAT_RANGE)[:, None]
    return inside + layer.outside[:, None] * (layer.projection.way * outside[:, None] - inside), clip


def _under_moved(layer: Layer, found: _Demands, depth: Array, moved: Mesh, gap: float, first_hits: FirstHits) -> Array:
    """How deep each point must go to lie under the moved faces too: 0 where it meets none."""
    places = layer.projection.between(
        layer.projection.rest + layer.projection.way * (found.lift[: len(depth)] - depth)[:, None]
    )
    ways, depth = layer.projection.between(layer.projection.way), layer.projection.between(depth)
    below = np.maximum(
        layer.projection.height + found.lift - depth + np.minimum(layer.projection.beneath, k.RAY_START), 0
    )
    rows = np.flatnonzero((found.hidden < k.IN_SIGHT) & (found.hem > k.NEAR_HEM) & (length(ways) > 0.01))
    hits = np.full(len(places), np.inf)
    hits[rows] = first_hits((places - ways * below[:, None])[rows], unit(ways[rows]), *moved) / length(ways[rows])
    lack = below + gap - hits
    return np.where(lack > 0, depth + lack, 0)


def _with_probes(layer: Layer, wanted: Array) -> Array:
    """From each point's depth, each vertex's: what a probe lacks once its corners have moved goes to them."""
    count = layer.projection.count
    lack = np.maximum(wanted - layer.projection.between(wanted[:count]), 0)[count:]
    shares = layer.projection.weights / np.maximum((layer.projection.weights**2).sum(1, keepdims=True), 1e-9)
    extra = np.zeros(count)
    np.maximum.at(extra, layer.projection.corners, lack[:, None] * shares)
    return (wanted[:count] + extra)[layer.projection.twin]

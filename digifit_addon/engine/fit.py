"""The fit of an outfit. The node groups and every runtime must give what this gives.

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
    rigid: bool = False
    firmness: float = 0.0


class Fitted(NamedTuple):
    offsets: Array  # (V, 3)
    clip: Array  # (V,): positive where hidden


class _Demands(NamedTuple):
    """What the other layers' maps say at each point of one layer."""

    lift: Array  # by the firm garments under it
    headroom: Array  # how far it could rise
    room: Array  # how high those over it let it lie
    hidden: Array  # how far it is out of sight
    hem: Array  # how far inside their hems it is
    surface: Array  # how high their outsides are


def fit(layers: Sequence[Layer], settings: Settings, first_hits: FirstHits) -> list[Fitted]:
    """layers holds the body, then what it wears, innermost first. The outermost is fitted first."""
    results: list[Fitted] = []
    moved: list[Mesh] = []
    for place, layer in reversed(list(enumerate(layers))):
        over = [other for other in layers[place + 1 :] if other.mask is not None]
        if settings.classic:
            offsets, clip = _classic(layer, over)
        else:
            offsets, clip = _adaptive(layer, _demands(layers, place, settings.gap), settings, moved, first_hits)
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
    role, uv, height = layers[place].role, layers[place].projection.uv, layers[place].projection.height
    floor, surface, own_lift = np.zeros((3, len(uv)))
    room, (hidden, inside) = np.full(len(uv), k.CEILING_RANGE[1]), np.full((2, len(uv)), k.CLIP_RANGE[0])
    for number, garment in enumerate(layers):
        if number == place and role == "HAIR":  # it lies over all that is under it, firm or not
            own_lift, surface = _laid_over(surface, height), surface * 0
        if garment.mask is None:
            continue
        coverage, clip, level = _texels(garment.mask, uv)
        top, base, hem = map(_decode, _texels(garment.drape, uv), (k.TOP_RANGE, k.BASE_RANGE, k.HEM_RANGE))
        ceiling, sight = _decode(level, k.CEILING_RANGE), _decode(clip, k.CLIP_RANGE)
        base, present, space = np.minimum(base, ceiling), np.minimum(2 * coverage, 1), gap + garment.gap

        lift = _lift(floor, base - space) * (not garment.rigid)
        firmness = 1.0 if garment.rigid else garment.firmness
        floor = np.maximum(floor + present * np.minimum(floor, space), firmness * (top + lift))
        surface = np.maximum(surface, (top + lift + k.HAIR_CLEARANCE) * _ramp(hem, k.SURFACE_REACH))
        if number == place:
            own_lift, surface = lift, surface * 0
        if number > place:
            loose = _ramp(height, k.LOOSE_RANGE) * (role == "GARMENT")
            ceiling += np.maximum(loose, 1 - level * k.DEEP_FADE) * (base - ceiling)
            # Past the hem, cloth gets its own height back, or it would follow the skin into every hollow.
            beyond = np.maximum(np.minimum(np.maximum(hem, sight) / k.HEM_RANGE[0], 1 - present), 0)
            ceiling += beyond**2 * np.maximum(height + own_lift, 0) * (role == "GARMENT")
            # A ceiling at the top of its range is no ceiling, so gaps fade out towards it.
            room = np.minimum(room, ceiling + lift - space * np.minimum((1 - level) * k.GAP_FADE, 1))
            hidden, inside = np.maximum(hidden, sight - k.LIFT_OPENING * lift), np.maximum(inside, hem)
    return _Demands(own_lift, room - np.minimum(height + own_lift, k.CEILING_RANGE[1]), room, hidden, inside, surface)


def headroom(layers: Sequence[Layer], place: int, gap: float) -> Array:
    """How far each point of a layer could rise under those over it. Negative where it is pressed."""
    return _demands(layers, place, gap).headroom


def _adaptive(
    layer: Layer, found: _Demands, settings: Settings, moved: list[Mesh], first_hits: FirstHits
) -> tuple[Array, Array]:
    """moved holds the faces over this layer that are not where their maps say. This layer's are added."""
    points, count = layer.projection, layer.projection.count
    lift, hidden, hem = found.lift[:count], found.hidden[:count], found.hem[:count]
    height, wanted = points.height[:count] + lift, np.maximum(-found.headroom, 0) * (1 - k.KEPT_EXCESS)

    # An edge from one limb to another cannot be pressed under a trouser leg, so it is cut at the hem.
    torn = (points.web > 0) & (wanted[points.web] > k.TEAR)
    clip = np.maximum(hidden - settings.margin, np.where(torn, (hem + found.hem[points.web]) / 2, k.UNCLIPPED))

    if moved:
        wanted = np.maximum(wanted, _under_moved(points, found, wanted[:count], join(moved), settings.gap, first_hits))
    depth = _with_probes(points, wanted)
    if layer.role == "BODY":
        depth += np.minimum(depth, k.SKIN_SINK)
    if layer.role == "HAIR":  # skin makes no room for hair, so hair in the open must stay above it
        depth = np.minimum(depth, np.maximum(hidden, 0) + np.maximum(height - k.HAIR_CLEARANCE, 0))
    if layer.role == "GARMENT":  # nor does bare skin make room for a collar or a cuff
        inside = np.maximum.reduce([hem, hidden, -found.room[:count] - k.DIVE_ROOM]) + k.DIVE_REACH
        most = np.maximum(height + k.DIVE_SLOPE * np.maximum(inside, 0), 0)
        depth = np.where(hem > k.NEAR_HEM, np.minimum(depth, most), depth)
    unmet = np.maximum(depth - np.maximum(height + points.beneath[:count], 0), 0)
    rise = lift - depth + unmet

    if layer.role == "GARMENT" and not layer.rigid:
        faces = (np.abs(rise) > k.STILL)[points.triangles].any(1) & (hidden < k.IN_SIGHT)[points.triangles].any(1)
        moved.append((points.rest + points.way * rise[:, None], points.triangles[faces]))
    outside = np.maximum(_laid_over(found.surface, points.height)[:count], lift)
    inside = points.way * rise[:, None] + points.retreat * _ramp(unmet, k.RETREAT_RANGE)[:, None]
    return inside + layer.outside[:, None] * (points.way * outside[:, None] - inside), clip


def _under_moved(
    points: Projection, found: _Demands, depth: Array, moved: Mesh, gap: float, first_hits: FirstHits
) -> Array:
    """How deep each point must go to lie under the moved faces too: 0 where it meets none."""
    places = points.between(points.rest + points.way * (found.lift[: points.count] - depth)[:, None])
    ways, depth = points.between(points.way), points.between(depth)
    below = np.maximum(points.height + found.lift - depth + np.minimum(points.beneath, k.RAY_START), 0)
    rows = np.flatnonzero((found.hidden < k.IN_SIGHT) & (found.hem > k.NEAR_HEM) & (length(ways) > 0.01))
    hits = np.full(len(places), np.inf)
    hits[rows] = first_hits((places - ways * below[:, None])[rows], unit(ways[rows]), *moved) / length(ways[rows])
    lack = below + gap - hits
    return np.where(lack > 0, depth + lack, 0)


def _with_probes(points: Projection, wanted: Array) -> Array:
    """From each point's depth, each vertex's: what a probe lacks once its corners have moved goes to them."""
    lack = np.maximum(wanted - points.between(wanted[: points.count]), 0)[points.count :]
    shares = points.weights / np.maximum((points.weights**2).sum(1, keepdims=True), 1e-9)
    extra = np.zeros(points.count)
    np.maximum.at(extra, points.corners, lack[:, None] * shares)
    return (wanted[: points.count] + extra)[points.twin]

"""The reference fit. The node groups and every runtime must give what this gives.

docs/method.md says why it is so, and tests/conformance.py turns it into test vectors.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from . import encoding
from .geometry import Array, blend
from .raster import sample

Role = Literal["BODY", "GARMENT", "HAIR"]


class Settings(NamedTuple):
    classic: bool = False
    gap: float = encoding.DEFAULT_GAP
    margin: float = encoding.DEFAULT_MARGIN
    shrink: bool = True
    clip: bool = True


@dataclass
class Layer:
    """The body, or a garment as it is worn. Its points are its V vertices, then its P probes."""

    role: Role
    uv: Array  # (V + P, 2) in the atlas
    height: Array  # (V + P,) over the skin
    frames: Array  # (V, 3, 3): the skin's tangent, bitangent and normal under each vertex
    twin: Array  # (V,): the vertex that stands for all those in the same place
    corners: Array  # (P, 3): the vertices round each probe
    weights: Array  # (P, 3)
    keep: Array  # (V,), painted
    hide: Array
    mask: Array | None = None  # (H, W, 3), 0 to 1, bottom row first. None if it covers nothing
    normal_map: Array | None = None
    gap: float = 0.0
    sag: float = 0.0
    rigid: bool = False


class Fitted(NamedTuple):
    offsets: Array  # (V, 3)
    clip: Array  # (V,): positive where hidden


def fit(layers: Sequence[Layer], settings: Settings) -> list[Fitted]:
    """layers holds the body, then what it wears, innermost first."""
    results = []
    for place, layer in enumerate(layers):
        over = [other for other in layers[place + 1 :] if other.mask is not None]
        offsets, clip = np.zeros((len(layer.twin), 3)), np.full(len(layer.twin), encoding.UNCLIPPED)
        if over:
            moved, hidden = _classic(layer, over) if settings.classic else _adaptive(layer, over, settings)
            if settings.shrink and not layer.rigid:
                offsets = moved * (1 - layer.keep)[:, None]
            if settings.clip:
                clip = hidden + layer.hide * (encoding.PAINT_REACH - hidden)
            if settings.shrink or settings.clip:
                clip = clip * (1 - layer.keep) - layer.keep * encoding.PAINT_REACH
        results.append(Fitted(offsets, clip))
    return results


def _texels(image: Array | None, uv: Array) -> Array:
    assert image is not None
    return sample(image, uv).T


def _decode(channel: Array | float, span: tuple[float, float]) -> Array:
    return np.asarray(span[0] + channel * (span[1] - span[0]))


def _classic(layer: Layer, over: Sequence[Layer]) -> tuple[Array, Array]:
    """position -= c4 * m * 0.01, where c4 = inverse(M) (c2 * 2 - 1)."""
    uv = layer.uv[: len(layer.twin)]
    offsets, coverage = np.zeros((len(uv), 3)), np.zeros(len(uv))
    for garment in over:
        m = _texels(garment.mask, uv)[0]
        c4 = blend(_texels(garment.normal_map, uv).T * 2 - 1, layer.frames)
        offsets -= c4 * m[:, None] * encoding.CLASSIC_DEPTH
        coverage = np.maximum(coverage, m)
    return offsets, coverage - encoding.CLASSIC_THRESHOLD


def _adaptive(layer: Layer, over: Sequence[Layer], settings: Settings) -> tuple[Array, Array]:
    count, top = len(layer.twin), encoding.CEILING_RANGE[1]
    covered, spacing = np.zeros((2, len(layer.uv)))
    room, hidden = np.full(len(layer.uv), top), np.full(len(layer.uv), encoding.CLIP_RANGE[0])
    for garment in over:
        coverage, clip, ceiling = _texels(garment.mask, layer.uv)
        # A ceiling at the top of its range is no ceiling, so gaps fade out towards it.
        fade = np.minimum((1 - ceiling) * encoding.GAP_FADE, 1)
        gap = (settings.gap + garment.gap + spacing) * fade
        room = np.minimum(room, _decode(ceiling, encoding.CEILING_RANGE) - gap)
        hidden = np.maximum(hidden, _decode(clip, encoding.CLIP_RANGE))
        present = np.minimum(2 * coverage, 1)
        covered += present
        spacing += present * (encoding.LAYER_SPACING + garment.sag)
    depth = _with_probes(layer, np.maximum(np.minimum(layer.height, top) - room, 0) * (1 - encoding.KEPT_EXCESS))
    hidden, covered = hidden[:count], covered[:count]
    if layer.role == "BODY":  # skin sinks further where it is out of sight or under a garment that is pushed
        buried = np.clip(np.maximum(covered - 1, hidden / encoding.SINK_RAMP), 0, 1)
        depth += np.minimum(depth, buried * encoding.SKIN_SINK)
    if layer.role == "HAIR":  # skin makes no room for hair, so hair in the open must stay above it
        clearance = np.maximum(layer.height[:count] - encoding.HAIR_CLEARANCE, 0)
        depth = np.minimum(depth, np.maximum(hidden, 0) + clearance)
    return layer.frames[:, 2] * -depth[:, None], hidden - settings.margin


def _with_probes(layer: Layer, wanted: Array) -> Array:
    """From each point's move, each vertex's: what a probe lacks once its corners have moved goes to them."""
    count = len(layer.twin)
    lack = np.maximum(wanted[count:] - blend(layer.weights, wanted[layer.corners]), 0)
    extra = np.zeros(count)
    np.maximum.at(extra, layer.corners, lack[:, None] * layer.weights / (layer.weights**2).sum(1, keepdims=True))
    return (wanted[:count] + extra)[layer.twin]

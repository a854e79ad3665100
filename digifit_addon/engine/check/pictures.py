"""What a check saw, as a picture with its faults marked. No bpy."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...geometry.mesh import Array, components
from .inspection import Cameras, Findings

POKE_COLOUR, HOLE_COLOUR, MISFIT_COLOUR = (1.0, 0.1, 0.1), (1.0, 0.1, 1.0), (1.0, 0.5, 0.0)
COLOURS = {"poke": POKE_COLOUR, "hole": HOLE_COLOUR, "misfit": MISFIT_COLOUR}
# Pale and cool, so that faults stand out.
_SKIN = (0.88, 0.82, 0.76)
_CLOTH = (
    (0.5, 0.65, 0.9),
    (0.55, 0.8, 0.6),
    (0.88, 0.86, 0.5),
    (0.5, 0.85, 0.88),
    (0.62,) * 3,
    (0.3, 0.5, 0.55),
    (0.68, 0.62, 0.85),
    (0.55, 0.6, 0.35),
    (0.35, 0.4, 0.7),
    (0.8, 0.9, 0.8),
)
_SHADES = ((1, 1, 1), (0.5, 0.68, 0.72), (0.82, 0.8, 0.55), (0.7, 0.6, 0.9))
MOST_MARKS = 8  # of one kind in one view
_MARGIN, _TILE = 12, 14  # in pixels: round each view, and how near faults must be to share a mark


class Mark(NamedTuple):
    """A box round faults, in pixels from the picture's top left."""

    kind: str  # a key of COLOURS
    pixels: int
    x: int
    y: int
    width: int
    height: int
    layers: tuple[int, ...] = ()  # the one that is most at fault there, and the garment over it


def layer_colour(index: int) -> tuple[float, ...]:
    """By its number in the wardrobe, in which the body is 0. Each time round, the colours have another shade."""
    if not index:
        return _SKIN
    turn, place = divmod(index - 1, len(_CLOTH))
    shade = _SHADES[turn % len(_SHADES)]
    return tuple(value * share for value, share in zip(_CLOTH[place], shade, strict=True))


def draw(cameras: Cameras, found: Findings, misfits: Array) -> tuple[Array, list[Mark]]:
    """The front and the two worst views side by side, bottom row first; and their marks, largest first."""
    view_of, *at = np.unravel_index(found.pixel, cameras.shape)
    wrong = found.blamed >= 0
    faults = np.bincount(view_of[wrong], minlength=cameras.shape[0])
    views = [0, *(1 + np.argsort(-faults[1:], kind="stable")[:2])]
    height, *_ = cameras.sizes[views].max(0) + 2 * _MARGIN
    lefts = np.cumsum([0, *(cameras.sizes[views, 1] + 2 * _MARGIN)])
    palette = np.array([layer_colour(index) for index in range(found.seen.max(initial=0) + 1)])
    depth, colour = np.full((height, lefts[-1]), 1e4), np.ones((height, lefts[-1], 3))
    spots: list[tuple[str, Array, Array]] = []
    for view, left in zip(views, lefts, strict=False):
        own, corner = view_of == view, ((height - cameras.sizes[view, 0]) // 2, left + _MARGIN)
        pixels = np.stack(at, axis=1)[own] + corner
        depth[*pixels.T], colour[*pixels.T] = found.depth[own] / cameras.step, palette[found.seen[own]]
        layers, astray = np.c_[found.seen, found.blamed][own], cameras.project(view, misfits) + corner
        spots.append(("misfit", astray, np.zeros((len(astray), 0), int)))
        for kind, rows in (("poke", (wrong & ~found.hole)[own]), ("hole", found.hole[own])):
            spots.append((kind, pixels[rows], layers[rows]))
    colour *= np.where(depth < 1e4, 0.4 + 0.6 / np.hypot(1, np.hypot(*np.gradient(depth))), 1)[..., None]
    for kind, pixels, _ in spots:
        for offset in np.ndindex((3, 3) if kind == "misfit" else (1, 1)):
            colour[*(pixels + offset).T] = COLOURS[kind]
    marks = [mark for spot in spots for mark in _marks(*spot, height)]
    return (colour * 255).astype(np.uint8), sorted(marks, key=lambda mark: -mark.pixels)


def _marks(kind: str, pixels: Array, layers: Array, height: int) -> Iterator[Mark]:
    tiles, tile_of = np.unique(pixels // _TILE, axis=0, return_inverse=True)
    touching = np.argwhere((np.abs(tiles[:, None] - tiles) <= 1).all(2))
    patch = components(len(tiles), touching)[tile_of.ravel()]
    counts = np.bincount(patch)
    for index in np.argsort(-counts, kind="stable")[: min(MOST_MARKS, np.count_nonzero(counts))]:
        (bottom, left), (top, right) = (bound(pixels[patch == index], axis=0).tolist() for bound in (np.min, np.max))
        ((pair, _),) = Counter(map(tuple, layers[patch == index].tolist())).most_common(1)
        yield Mark(kind, int(counts[index]), left, int(height) - 1 - top, right - left + 1, top - bottom + 1, pair)

"""A garment carried from the standard to a character, along their match."""

import numpy as np

from ...geometry.mesh import Array, smoothstep, unit
from .body import Surface
from .cloth import Cloth
from .match import Match
from .posing import applied, rotations

# Lengths are in metres.
CLOSE, LOOSE = 0.02, 0.05  # cloth keeps its gap up to the first height, and hangs free past the second
DRAPE, LOOSER = 0.03, 2.2  # how far cloth keeps its own shape: on the skin, and more for each metre over it
PASSES = (0.03, 0.018, 0.012, 0.008, 0.006)
SOLE = 0.012
TIPTOE = 0.04  # a foot that tilts a sole by more than this is meant to


def carry(cloth: Cloth, match: Match, skin: Surface) -> Array:
    """The cloth's points on the character."""
    feet, height = cloth.feet, np.abs(cloth.feet.heights) / cloth.size
    reach = DRAPE + LOOSER * height
    maps = cloth.smooth(feet.of(match.strain).reshape(-1, 9), reach, tolerance=0.01 * match.scale).reshape(-1, 3, 3)
    wanted = feet.of(match.points) + match.gap_scale * applied(rotations(maps), cloth.points - feet.places)
    held = 1 - smoothstep(CLOSE, LOOSE, height)
    return _restore_gaps(cloth, cloth.drape(wanted, maps, reach), skin, held, match.gap_scale)


def _restore_gaps(cloth: Cloth, points: Array, skin: Surface, held: Array, scale: float) -> Array:
    """Held cloth goes back to its gap, in ever finer steps. The rest is only kept off the skin."""
    gaps = scale * cloth.feet.heights
    least = np.minimum(gaps, scale * CLOSE * cloth.size)
    for reach in PASSES:
        feet = skin.under(points)
        away = (points - feet.places) * np.sign(feet.heights)[:, None]
        outward = unit(away + 0.002 * scale * cloth.size * feet.normals)
        lacking = held * (gaps - feet.heights) + (1 - held) * (least - feet.heights).clip(0)
        say = 0.05 + np.maximum(held, feet.heights < least) + 3 * (feet.heights < np.minimum(gaps, 0))
        points = points + cloth.smooth(outward * lacking[:, None], reach, say)
    return points


def level_soles(cloth: Cloth, points: Array, skin: Surface, up: Array) -> Array:
    """points, with what stood on the floor flat again."""
    levels, size = points @ up, np.ptp(skin.points @ up) / 1.7
    sole = cloth.levels - cloth.levels.min() < SOLE * size
    drops = levels - cloth.levels
    if levels[sole].min() > (skin.points @ up).min() + SOLE * size or np.ptp(drops[sole]) > TIPTOE * size:
        return points
    change = np.where(sole, np.percentile(drops[sole], 25) - drops, 0)
    return points + cloth.smooth(change[:, None], np.where(sole, 1e-4, 0.015)) * up

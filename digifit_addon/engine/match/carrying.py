"""A garment carried from the standard to a character, along their match."""

from typing import NamedTuple

import numpy as np

from ...geometry.mesh import Array, dot, length, smoothstep, transform
from . import hanging, shells
from .anatomy import HEAD, LABELS, LEGS, UPPER_ARM, Anatomy
from .body import Surface
from .cloth import Cloth
from .humanoid import Humanoid
from .ironing import iron
from .match import Match
from .posing import applied, rotations

# Lengths are in metres.
CLOSE, LOOSE = 0.02, 0.05  # cloth keeps its gap up to the first height, and hangs free past the second
DRAPE, LOOSER = 0.03, 2.2  # how far cloth keeps its own shape: on the skin, and more for each metre over it
PASSES = (0.03, 0.018, 0.012, 0.008, 0.006)
STIFFER = 2.0  # times as far again, on a body of quite another build
SLIDE, BURIED = 0.04, 0.02
SOLE = 0.012
TIPTOE = 0.04  # a foot that tilts a sole by more than this is meant to


class Carried(NamedTuple):
    """For each of the cloth's points."""

    points: Array
    skin: Array  # the place on the character that wears it
    missing: Array  # 1 where the character has no skin there
    hat: Array  # 1 on a shell on the head
    astray: Array  # true deep in the body, or on another part of it than it was made for


def carry(cloth: Cloth, match: Match, wearer: Humanoid, own: Anatomy | None) -> Carried:
    """own is the standard's anatomy."""
    skin, up = wearer.skin, wearer.body.ups[0]
    feet, height, scale = cloth.feet, np.abs(cloth.feet.heights) / cloth.size, match.gap_scale
    matched, unlike = feet.of(match.points), match.unlikeness
    reach = DRAPE * (1 + 0.5 * unlike) + LOOSER * height * (1 - 0.7 * unlike)
    if own:  # a collar stays at the neck, however far that has gone
        neck = smoothstep(0.0, 0.04, (feet.places - own.joints[UPPER_ARM].mean(0)) @ own.axes[2] / cloth.size)
        reach *= 1 - 0.6 * unlike * neck
    maps = cloth.smooth(feet.of(match.strain).reshape(-1, 9), reach, tolerance=0.01 * match.scale).reshape(-1, 3, 3)
    wanted = matched + scale * applied(rotations(maps), cloth.points - feet.places)
    found = skin.under(matched)
    apart = np.abs(found.heights) / (scale * cloth.size)
    missing = np.where(found.of(skin.rims) > 0.99, smoothstep(0.005, 0.02, apart), skin.has_gaps * (apart > SLIDE))
    points, held = cloth.drape(wanted, maps, reach), 1 - smoothstep(CLOSE, LOOSE, height)

    if own and unlike > 0 and (theirs := wearer.anatomy):
        share, hung = hanging.skirt(cloth, points, match, own, wearer.body.surface, theirs)
        points, held = points + unlike * share[:, None] * (hung - points), held * (1 - unlike * share)
        points = hanging.off_the_head(cloth, points, feet.of(own.shares[:, HEAD]), wearer, unlike)

    hat, shoe, walls = np.zeros(len(points)), np.zeros(len(points)), np.zeros((len(points), 4))
    if own:
        parts = feet.of(own.shares)
        if (hat := shells.hat(cloth, parts)).any():
            sized = shells.sized(cloth, hat > 0, points, skin, scale)
            if unlike > 0 and (theirs := wearer.anatomy):
                sized += unlike * (shells.round_skull(cloth, hat > 0, matched, skin, own.axes, theirs.axes) - sized)
            points[hat > 0] = transform(sized, cloth.points[hat > 0])
        for leg, shell in zip(LEGS, shells.shoes(cloth, parts, own.axes[2]), strict=True):
            if (shell > 0.9).sum() > 3:
                wall = walls[parts[:, leg[1:]].sum(1) > 0.5] = shells.between_feet(match.points, own, leg[-1])
                sized = transform(shells.sized(cloth, shell > 0.9, points, skin, scale, wall), cloth.points)
                points, shoe = points + shell[:, None] * (sized - points), shoe + shell
    if not hat.all():
        eased = _restore_gaps(
            cloth, points, skin, held, 1 - missing, scale, np.maximum(unlike, 0.5 * shoe.clip(0, 1)), walls
        )
        # Ironing costs some of the gap, so a fit that is nearly right is left alone.
        left = 0.004 + 0.08 * (1 - unlike) * (cloth.fineness.mean() > 0.8)
        points = iron(
            cloth, np.where(hat[:, None], points, eased), maps, skin, scale, 1 - hat, 1 - missing, walls, left
        )
        points = level_soles(cloth, points, skin, up)

    # Cloth slides a little, so the skin now under it wears it, unless that is another part which merely lies near.
    under, facing = skin.under(points), applied(rotations(maps), feet.normals)
    near = length(under.places - matched) < scale * cloth.size * SLIDE * (1 + unlike)
    same = near & (dot(under.normals, facing) > 0.2)
    astray = (under.heights < -BURIED * scale * cloth.size) & (feet.heights > 0) & (missing < 0.5)
    if (labels := wearer.labels) is not None:
        same &= length(under.of(labels) - found.of(labels)) < 0.8
        if own:
            made = feet.of(own.shares) @ LABELS * (labels.max(0) > 0.5)  # its head may be weighted to its trunk
            wrong = (length(each.of(labels) - made) > 1.9 for each in (under, found))
            astray |= np.logical_or(*wrong) & (missing < 0.5) & (height < CLOSE)
    return Carried(points, np.where(same[:, None], under.places, found.places), missing, hat, astray)


def _restore_gaps(
    cloth: Cloth, points: Array, skin: Surface, held: Array, over_skin: Array, scale: float, unlike: Array, walls: Array
) -> Array:
    """Held cloth goes back to its gap, in ever finer steps. The rest is only kept off the skin.

    Where unlike is 1, as on a body of another build, it bridges the hollows and is not drawn into them.
    It keeps to the side of its wall (normal, level).
    """
    gaps = scale * cloth.feet.heights
    least = np.minimum(gaps, scale * CLOSE * cloth.size)
    for reach in PASSES:
        feet = skin.under(points)
        lacking = (held * (gaps - feet.heights) + (1 - held) * (least - feet.heights).clip(0)) * over_skin
        lacking = np.where(lacking < 0, (1 - unlike) * lacking, lacking)
        say = 0.05 + np.maximum(held, feet.heights < least) + (3 + 8 * unlike) * (feet.heights < np.minimum(gaps, 0))
        over = (walls[:, 3] - dot(points, walls[:, :3])).clip(0)
        moves = feet.outward * lacking[:, None] + walls[:, :3] * over[:, None]
        points = points + cloth.smooth(moves, reach * (1 + STIFFER * unlike), say + 10 * (over > 0))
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

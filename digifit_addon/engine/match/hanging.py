"""Cloth that does not follow the skin of a body of another build: a skirt hangs, and a collar stays under the head."""

import numpy as np

from ...geometry.mesh import Array, smoothstep, unit
from .anatomy import FOOT, HEAD, LABELS, LEGS, SHIN, THIGH, TRUNK, Anatomy
from .body import Surface
from .cloth import Cloth
from .humanoid import Humanoid
from .match import Match
from .patches import sides

# Lengths are in metres, on the standard.
_HEM = 0.2  # under the hips. Trousers join their legs higher than this
_BAND, _BLEND, _SHOE = 0.05, 0.14, 0.025
_ROOM = 1.08  # a round skirt needs more than the width of square hips
_STEP, _STEPS = 0.03, 8


def skirt(
    cloth: Cloth, points: Array, match: Match, own: Anatomy, surface: Surface, theirs: Anatomy
) -> tuple[Array, Array]:
    """Each point's share in a skirt, and where it hangs: as wide as at the hips, and as far down the legs as it was."""
    made, now = ((p - body.joints[TRUNK]) @ body.axes.T for p, body in ((cloth.points, own), (points, theirs)))
    parts, level = cloth.feet.of(own.shares), made[:, 2] / cloth.size
    below = parts[:, [TRUNK, *LEGS.ravel()]].sum(1) > 0.5
    pairs = sides(cloth.triangles)
    across = pairs[(made[pairs, 0].prod(1) <= 0) & below[pairs].all(1), 0]
    band = below & (np.abs(level) < _BAND)
    if band.sum() < 12 or level[across].min(initial=0) > -_HEM or np.ptp(made[band, :2], axis=0).min() == 0:
        return np.zeros(len(points)), points
    # Leggings under it are not as far out.
    turn = (np.arctan2(made[:, 0], made[:, 1]) * 3).round()
    cell, out = np.unique(turn + 100 * (level / 0.04).round(), return_inverse=True)[1], np.hypot(*made[:, :2].T)
    outermost = np.zeros(cell.max() + 1)
    np.maximum.at(outermost, cell, out * below)
    share = below * smoothstep(0.55, 0.75, out / (outermost[cell] + 1e-9))
    share *= (parts[:, FOOT].sum(1) < 0.5) | (cloth.feet.heights > _SHOE * cloth.size)
    share *= level > level[across].min() - _BLEND
    share = cloth.smooth(share[:, None], 0.015, tolerance=0.01)[:, 0].clip(0, 1) * smoothstep(0, _BLEND, -level)

    hem, top = made[across, 2].min(), now[band, 2].mean()
    drop = top - _hem(hem, match, own, theirs)
    # It must also clear what the match leaves out, such as the rim of a pair of shorts.
    skin = (
        surface.points[theirs.shares[:, [TRUNK, *THIGH, *SHIN]].sum(1) > 0.5] - theirs.joints[TRUNK]
    ) @ theirs.axes.T
    skin = skin[(skin[:, 2] < top) & (skin[:, 2] > top - drop), :2]
    hips = made[band, :2], np.r_[now[below & (level < _BAND) & (level > -_HEM), :2], _ROOM * skin]
    lows, highs = (np.array([pick(each, axis=0) for each in hips]) for pick in (np.min, np.max))
    flat = lows[1] + (made[:, :2] - lows[0]) * (highs[1] - lows[1]) / (highs[0] - lows[0])
    return share, theirs.joints[TRUNK] + np.c_[flat, top - drop * made[:, 2] / hem] @ theirs.axes


def _hem(level: float, match: Match, own: Anatomy, theirs: Anatomy) -> float:
    """A level over the hips, on the character. The knee has half the say: a cartoon's may be right at its trunk."""
    skins = [
        (p - body.joints[TRUNK]) @ body.axes.T for p, body in ((match.standard.points, own), (match.points, theirs))
    ]
    crotch = (skins[0][:, 2] + 5 * np.abs(skins[0][:, 0]) + 1e3 * (own.shares[:, TRUNK] < 0.1)).argmin()
    joints = [(body.joints[[FOOT, SHIN, THIGH]].mean(1) - body.joints[TRUNK]) @ body.axes[2] for body in (own, theirs)]
    legs = [(each[0], skin[crotch, 2], 0) for each, skin in zip(joints, skins, strict=True)]
    return float(np.interp(level, *joints) + np.interp(level, legs[0], legs[1])) / 2


def off_the_head(cloth: Cloth, points: Array, made: Array, wearer: Humanoid, strength: float = 1.0) -> Array:
    """Cloth slides down until it lies on no more of the head than it was made to, which is a share for each point."""
    if not wearer.rigged or wearer.labels is None:
        return points
    skin, head, down = wearer.skin, wearer.labels[:, 0] / LABELS[HEAD, 0], -wearer.rigged.axes[2]
    chin = (skin.points[head > 0.3] @ down).max(initial=-np.inf)
    rows = np.flatnonzero((points @ down < chin + _BLEND * cloth.size) & (made < 0.5))
    for _ in range(_STEPS if len(rows) else 0):
        feet, over = skin.under(points[rows]), np.zeros(len(points))
        over[rows] = smoothstep(0.3, 0.6, feet.of(head) - made[rows])
        if cloth.areas @ over < 0.002 * cloth.size**2:
            break
        moves = np.zeros_like(points)
        moves[rows] = unit(down - feet.normals * (feet.normals @ down).clip(None, 0)[:, None] * 0.9)
        points = points + cloth.smooth(
            moves * over[:, None] * strength * _STEP * cloth.size, 0.04, 0.3 + 3 * over, 1e-3
        )
    return points

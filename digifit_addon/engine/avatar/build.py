"""A plain body, generated round an avatar's bones and sized by its skin and its clothes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...geometry import isosurface
from ...geometry.mesh import Array, length, smoothstep, unit
from ..match.anatomy import COUNT, FOOT, FOREARM, HAND, HEAD, SHIN, THIGH, TRUNK, UPPER_ARM
from .avatar import Avatar, Cloud

EASE = 0.008  # between skin and the closest cloth
_RAYS = 12
# A slim adult: the share of the way along each part, and the radii there from side to side and from front to back.
_TRUNK = (
    (-0.03, 0.14, 0.08),
    (0.08, 0.16, 0.108),
    (0.26, 0.142, 0.094),
    (0.42, 0.126, 0.088),
    (0.62, 0.136, 0.1),
    (0.8, 0.146, 0.106),
    (0.94, 0.138, 0.082),
)
_NECK = ((0.0, 0.062, 0.058), (0.5, 0.05, 0.052), (1.0, 0.048, 0.05))
_SKULL = ((0.0, 0.058, 0.07), (0.5, 0.072, 0.09), (1.0, 0.068, 0.086))
_UPPER_ARM = ((0.04, 0.046, 0.048), (0.25, 0.046, 0.047), (0.55, 0.04, 0.043), (0.85, 0.035, 0.036), (1, 0.034, 0.034))
_FOREARM = ((0, 0.034, 0.034), (0.25, 0.036, 0.039), (0.6, 0.027, 0.031), (0.85, 0.021, 0.026), (1, 0.02, 0.025))
_THIGH = ((0.05, 0.076, 0.088), (0.3, 0.076, 0.082), (0.6, 0.064, 0.069), (0.85, 0.051, 0.054), (1, 0.048, 0.051))
_SHIN = ((0, 0.048, 0.051), (0.28, 0.051, 0.056), (0.6, 0.038, 0.042), (0.85, 0.028, 0.032), (1, 0.029, 0.034))
_FOOT = ((0, 0.028, 0.032), (0.3, 0.033, 0.037), (0.7, 0.042, 0.022), (1, 0.036, 0.013))
_PALM = ((0, 0.02, 0.025), (1, 0.014, 0.025))


@dataclass
class Loft:
    """Elliptical sections along a line, with rounded ends."""

    part: int
    start: Array
    frame: Array  # rows: across, from front to back, and along
    stations: Array  # how far along each section is
    radii: Array  # (S, 2)
    shifts: Array  # (S, 2) of the sections' middles
    cap: float = 1.0  # the length of an end, as a share of the lesser radius

    @classmethod
    def of(cls, part: int, start: Array, end: Array, sections: Sequence[Sequence[float]], cap: float = 1.0) -> "Loft":
        table, along = np.array(sections), unit(end - start)
        across = unit(np.cross((0, 1, 0), along)) if abs(along[1]) < 0.7 else np.array([1.0, 0, 0])
        frame = np.array([across, unit(np.cross(along, across)), along])
        return cls(part, start, frame, table[:, 0] * length(end - start), table[:, 1:], 0 * table[:, 1:], cap)

    @property
    def middles(self) -> Array:
        return self.start + np.c_[self.shifts, self.stations] @ self.frame

    def distance(self, points: Array) -> Array:
        """About that to its surface, and 1 for what is far."""
        reach, found = self.radii.max() + 0.08, np.ones(len(points))
        rows = np.flatnonzero(((points > self.middles.min(0) - reach) & (points < self.middles.max(0) + reach)).all(1))
        local = (points[rows] - self.start) @ self.frame.T
        run = np.linspace(self.stations[0], self.stations[-1], 48)
        table = np.stack([np.interp(run, self.stations, column) for column in np.c_[self.radii, self.shifts].T], axis=1)
        for _ in range(12):  # no crease at the sections
            table[1:-1] = (table[:-2] + table[1:-1] + table[2:]) / 3
        a, b, x, y = (np.interp(local[:, 2], run, column) for column in table.T)
        away = local - np.c_[x, y, local[:, 2].clip(run[0], run[-1])]
        scaled = length(away / np.c_[a, b, self.cap * np.minimum(a, b)])
        found[rows] = (scaled - 1) * (length(away) + 1e-9 * a) / (scaled + 1e-9)
        return found


@dataclass
class Build:
    core: list[Loft]  # the trunk, the neck and the head
    limbs: list[list[Loft]]

    @classmethod
    def of(cls, avatar: Avatar, skin: Cloud, cloth: Cloud) -> "Build":
        joints, gauge = avatar.joints, _Gauge(avatar, skin, cloth)
        limbs = []
        for side in range(2):
            arm, leg = (
                [Loft.of(part, joints[part], joints[part + 1], table) for part, table in pairs]
                for pairs in (
                    ((UPPER_ARM[side], _UPPER_ARM), (FOREARM[side], _FOREARM)),
                    ((THIGH[side], _THIGH), (SHIN[side], _SHIN)),
                )
            )
            limbs += [arm, leg]
        known = [scale for limb in limbs if (scale := gauge.bare_scale(limb))]
        usual = float(np.median(known)) if known else None
        limbs = [gauge.sized(limb, usual) for limb in limbs]

        chest, girth = joints[UPPER_ARM].mean(0), float(np.mean([limb[0].radii[1, 0] for limb in limbs[::2]]))
        trunk = Loft.of(TRUNK, joints[TRUNK], chest, _TRUNK, 0.65)
        (trunk,) = gauge.sized([trunk], None, likely=girth / _UPPER_ARM[1][1])
        # Ribs end short of the arms, however wide a shirt is there.
        trunk.radii[-2:, 0] = np.minimum(trunk.radii[-2:, 0], 0.88 * length(joints[UPPER_ARM[0]] - chest))
        (neck,) = gauge.sized([Loft.of(TRUNK, chest, joints[HEAD], _NECK)], usual)
        crown = avatar.centres[skin.rows, 2].max(initial=-np.inf) - joints[HEAD, 2]
        top = joints[HEAD] + (0, 0, max(crown, 0.14) - 0.068)
        (skull,) = gauge.sized([Loft.of(HEAD, joints[HEAD], top, _SKULL)], None)
        nape = neck.middles[0] + 0.3 * (neck.middles[-1] - neck.middles[0])
        yoke = ((0, 0.75 * girth, 0.95 * girth), (1, 0.8 * girth, 0.95 * girth))
        core = [trunk, *(Loft.of(TRUNK, nape, arm[0].middles[0], yoke) for arm in limbs[::2]), neck, skull]
        for side, (arm, leg) in enumerate(zip(limbs[::2], limbs[1::2], strict=True)):
            wrist = arm[1].middles[-1]
            palm = Loft.of(HAND[side], wrist, wrist + 0.07 * arm[1].frame[2], _PALM)
            arm.append(replace(palm, radii=palm.radii * arm[1].radii[-1] / palm.radii[0]))
            leg.append(_foot(avatar, FOOT[side], leg[1].middles[-1]))
        return cls(core, limbs)

    def distance(self, points: Array, gap: float) -> Array:
        """Each limb melts into the trunk at its root alone, and the legs stay this far from the middle."""
        core = self.core[0].distance(points)
        for loft in self.core[1:]:
            core = _melted(core, loft.distance(points), 0.03)
        found, middle = core, self.core[0].start
        for first, *others in self.limbs:
            limb = first.distance(points)
            for loft in others:
                limb = _melted(limb, loft.distance(points), 0.02 if loft.part in FOOT else 0.003)
            if first.part in THIGH:
                limb = np.maximum(limb, gap - (points[:, 0] - middle[0]) * np.sign(first.start[0] - middle[0]))
            found = np.minimum(
                found,
                _melted(
                    core,
                    limb,
                    (0.05 if first.part in THIGH else 0.03) * smoothstep(0.2, 0.08, length(points - first.start)),
                ),
            )
        return found

    @property
    def lofts(self) -> list[Loft]:
        return [*self.core, *(loft for limb in self.limbs for loft in limb)]

    @property
    def area(self) -> float:
        """Roughly."""
        return float(
            sum(np.pi * 2 * loft.radii.mean() * (np.ptp(loft.stations) + loft.radii.mean()) for loft in self.lofts)
        )

    def surface(self, spacing: float) -> tuple[Array, Array]:
        """Points and triangles. One layer of the grid lies between the legs, so that they come out apart."""
        ends = [loft.middles + sign * (loft.radii.max() + 2 * spacing) for loft in self.lofts for sign in (-1, 1)]
        low, high, middle = np.concatenate(ends).min(0), np.concatenate(ends).max(0), self.core[0].start[0]
        half = max(high[0] - middle, middle - low[0])
        low[0], high[0] = middle + spacing / 2 - half, middle + spacing / 2 + half
        points, quads = isosurface.surface(lambda p: self.distance(p, 0.2 * spacing), (*low,), (*high,), spacing)
        shorter = length(points[quads[:, 0]] - points[quads[:, 2]]) < length(points[quads[:, 1]] - points[quads[:, 3]])
        quads = np.where(shorter[:, None], quads, np.roll(quads, 1, axis=1))
        return points, quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)

    def shares(self, points: Array) -> Array:
        """(N, parts): which part each point belongs to."""
        distances = np.full((len(points), COUNT), 9.0)
        for loft in self.lofts:
            distances[:, loft.part] = np.minimum(distances[:, loft.part], loft.distance(points))
        shares = np.exp((distances.min(1, keepdims=True) - distances) / 0.007)
        return shares / shares.sum(1, keepdims=True)


def _melted(one: Array, other: Array, width: Array | float) -> Array:
    blend = np.maximum(width - np.abs(one - other), 0)
    return np.minimum(one, other) - blend**2 / (4 * width + 1e-9)


def _foot(avatar: Avatar, part: int, ankle: Array) -> Loft:
    """From the heel to the toes of the shoe, which may be raised on a heel."""
    shoe = avatar.centres[(avatar.parts == part) & avatar.solid]
    if len(shoe) < 8:
        shoe = ankle + np.array([(0, -0.18, -0.08), (0, 0.05, -0.08)])
    front = shoe[shoe[:, 1] <= np.quantile(shoe[:, 1], 0.2)]
    toe = np.array([front[:, 0].mean(), front[:, 1].min() + 0.03, front[:, 2].min() + 0.025])
    size = float(np.clip(length(toe - ankle) / 0.175, 0.5, 1.1))
    heel = np.array([ankle[0], ankle[1] + 0.015 * size, max(toe[2] + 0.02 * size, ankle[2] - 0.045 * size)])
    foot = Loft.of(part, heel, toe, _FOOT)
    return replace(foot, radii=foot.radii * size)


@dataclass
class _Gauge:
    """Measures sections with a fan of rays from the middle of each."""

    avatar: Avatar
    skin: Cloud
    cloth: Cloud

    def _fans(self, lofts: Sequence[Loft], cloud: Cloud) -> tuple[Array, Array]:
        """(sections, rays): how far the first surface of this part is, or NaN; and the sections' own radii."""
        found, own, parts = [], [], [loft.part for loft in lofts]
        for loft in lofts:
            radii = 1 / length(_FAN / loft.radii[:, None])
            ways = np.tile(_FAN @ loft.frame[:2], (len(radii), 1))
            hit, distance = cloud.cast(np.repeat(loft.middles, _RAYS, axis=0), ways, 0.6)
            mine = np.isin(self.avatar.parts[hit], parts) | (loft.part <= HEAD)
            if cloud is self.skin:  # not the far side of a limb whose near side is missing, nor the next limb
                mine &= (self.avatar.normals[hit] * ways).sum(1) > 0.3
            found.append(np.where((hit >= 0) & mine, distance, np.nan).reshape(radii.shape))
            own.append(radii)
        return np.concatenate(found), np.concatenate(own)

    def _bare(self, lofts: Sequence[Loft]) -> Array:
        """The scale of each section that has its skin, and NaN for the others."""
        distances, radii = self._fans(lofts, self.skin)
        return _quantile(_across(distances) / radii, 0.5, 4)

    def bare_scale(self, lofts: Sequence[Loft]) -> float | None:
        scales = self._bare(lofts)
        return float(np.nanmedian(scales)) if np.isfinite(scales).any() else None

    def sized(self, lofts: Sequence[Loft], usual: float | None, likely: float | None = None) -> list[Loft]:
        """As thick as their skin where that is left. Elsewhere in proportion, and inside the cloth.

        usual is the scale of other bare parts. Without it the cloth decides, or meets the likely scale half-way.
        """
        (skin, radii), (cloth, _), bare = self._fans(lofts, self.skin), self._fans(lofts, self.cloth), self._bare(lofts)
        room, number = _quantile((_across(cloth) - EASE) / radii, 0.35, 4), np.arange(len(radii))
        known, dressed = np.isfinite(bare), np.isfinite(room)
        tightest = float(np.quantile(room[dressed], 0.25)) if dressed.any() else None
        if known.any():
            scales = np.interp(number, number[known], bare[known])
        else:
            dressed_scale = 0.96 * tightest if tightest else likely or 1.0
            scales = np.full(
                len(radii), usual or min(dressed_scale, np.sqrt(dressed_scale * (likely or dressed_scale)))
            )
        if tightest and (known.any() or usual):  # a stout figure may have slim wrists
            scales = np.clip(0.94 * tightest, scales, 1.1 * scales)
        scales = np.where(known, bare, np.fmin(scales, room)).clip(0.2, None)

        # Opposite rays say how far the flesh lies off the bone. Loose cloth says nothing.
        close = np.where(cloth < 1.35 * scales[:, None] * radii + 0.04, cloth, np.nan)
        walls = np.where(np.isfinite(skin), skin, close + 0 * np.roll(close, _RAYS // 2, axis=1))
        off = (walls - np.roll(walls, _RAYS // 2, axis=1)) / 2
        seen, shifts = np.isfinite(off), np.zeros((len(radii), 2))
        for axis, share in enumerate(_FAN.T):
            says = seen @ share**2
            if (rows := says > 1.4).any():
                shifts[:, axis] = np.interp(number, number[rows], (np.nan_to_num(off) @ share)[rows] / says[rows])
        shifts[:, 0] *= lofts[0].part > HEAD
        ends = np.cumsum([len(loft.stations) for loft in lofts])[:-1]
        for values in (scales, shifts):
            values[ends] = values[ends - 1] = (values[ends] + values[ends - 1]) / 2
        return [
            replace(loft, radii=loft.radii * scale[:, None], shifts=shift)
            for loft, scale, shift in zip(lofts, np.split(scales, ends), np.split(shifts, ends), strict=True)
        ]


_FAN = np.stack([wave(np.arange(_RAYS) * 2 * np.pi / _RAYS) for wave in (np.cos, np.sin)], axis=1)


def _across(distances: Array) -> Array:
    """Half the way from side to side, which does not depend on where the bone lies."""
    return (distances + np.roll(distances, _RAYS // 2, axis=1)) / 2


def _quantile(values: Array, share: float, least: int) -> Array:
    """Of each row's numbers, if it has so many."""
    rows = [row[np.isfinite(row)] for row in values]
    return np.array([np.quantile(row, share) if len(row) >= least else np.nan for row in rows])

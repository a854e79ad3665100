"""The mannequin and its clothes, as numbers. No bpy."""

from typing import NamedTuple

import numpy as np

from ..geometry.mesh import Array, length, smoothstep
from .shapes import Field, Limb, Point, union

HIPS = Limb((0, 0, 0.96), (0, 0, 1.1), (0.14, 0.115), 0.72)
CHEST = Limb((0, 0, 1.1), (0, 0, 1.32), (0.11, 0.15), 0.68)
NECK = Limb((0, 0.01, 1.42), (0, 0.005, 1.56), (0.044, 0.04))
HEAD = Limb((0, -0.012, 1.585), (0, 0, 1.665), (0.055, 0.078), 1.16)
NOSE = Limb((0, -0.078, 1.625), (0, -0.088, 1.6), (0.002, 0.004))
SHOULDER = Limb((0.06, 0, 1.4), (0.18, 0, 1.385), (0.04, 0.046))
ARM = Limb((0.19, 0, 1.38), (0.38, 0.01, 1.19), (0.043, 0.032))
FOREARM = Limb((0.38, 0.01, 1.19), (0.54, -0.02, 1.02), (0.033, 0.021))
HAND = Limb((0.565, -0.025, 0.995), (0.62, -0.035, 0.93), (0.022, 0.016), 1.5)
THIGH = Limb((0.08, 0, 0.9), (0.125, -0.005, 0.5), (0.075, 0.047))
SHIN = Limb((0.125, 0, 0.48), (0.15, 0.015, 0.09), (0.048, 0.027))
FOOT = Limb((0.15, 0.015, 0.045), (0.165, -0.12, 0.033), (0.034, 0.027))

# name: (limb, parent)
BONES: dict[str, tuple[Limb, str]] = {
    "Hips": (HIPS, ""),
    "Chest": (CHEST, "Hips"),
    "Neck": (NECK, "Chest"),
    "Head": (HEAD, "Neck"),
}
for _chain, _root in (({"Arm": ARM, "Forearm": FOREARM}, "Chest"), ({"Thigh": THIGH, "Shin": SHIN}, "Hips")):
    for _side in "LR":
        _parent = _root
        for _name, _limb in _chain.items():
            BONES[f"{_name}.{_side}"] = _limb if _side == "L" else _limb.mirrored(), _parent
            _parent = f"{_name}.{_side}"


def both(*limbs: Limb) -> list[Limb]:
    return [*limbs, *(limb.mirrored() for limb in limbs)]


TRUNK = [HIPS, CHEST, NECK, *both(SHOULDER, ARM, FOREARM, THIGH)]
LEGS = [HIPS, CHEST, *both(THIGH, SHIN, FOOT)]
BODY = union([*TRUNK, HEAD, NOSE, *both(HAND, SHIN, FOOT)])
SKIN_COLOUR = (0.8, 0.56, 0.42)
BOUNDS = (-0.72, -0.24, -0.06), (0.72, 0.24, 1.86)


class Piece(NamedTuple):
    field: Field
    trim: Field  # positive where the cloth is cut away
    colour: Point
    heights: tuple[float, float]
    spacing: float = 0.02


def _over(limbs: list[Limb], room: float, folds: float = 0.0, softness: float = 0.012) -> Field:
    inner = union(limbs, softness)
    return lambda p: (
        inner(p) - room - folds * np.sin(31 * np.abs(p[:, 0]) + 23 * p[:, 2]) * np.cos(19 * p[:, 1] + 11 * p[:, 2])
    )


def _band(low: float, high: float) -> Field:
    return lambda p: np.maximum(low - p[:, 2], p[:, 2] - high)


def _top(hem: float, sleeve: float, collar: float) -> Field:
    def trim(p: Array) -> Array:
        x, y, z = np.abs(p[:, 0]), p[:, 1], p[:, 2]
        along_arm = np.where(x > 0.19 + 0.45 * np.maximum(1.27 - z, 0), (x - 0.19 + 1.38 - z) * 0.707 - sleeve, -1)
        neck = collar - length(np.stack([x, y + 0.012, np.minimum(z - 1.5, 0) * 0.8], axis=1))
        return np.maximum.reduce([hem - z, along_arm, neck, z - 1.5])

    return trim


def _vest(p: Array) -> Array:
    armhole = 0.135 - length((np.abs(p) - (0.25, 0, 1.35)) * (1, 0.2, 1))
    return np.maximum.reduce([_top(1.0, 0.05, 0.105)(p), armhole])


def _hat(p: Array) -> Array:
    crown = _over([HEAD], 0.007)(p)
    radius = length(p[:, :2] / (1, 1.16))
    return np.minimum(crown, np.maximum(radius - 0.135, (p[:, 2] - 1.692 + 0.45 * (radius - 0.085)) * 0.9))


def _hair(p: Array) -> Array:
    bob = Limb((0, 0.012, 1.58), (0, 0.002, 1.668), (0.088, 0.098), 1.12)
    return bob.distance(p) - 0.003 * np.cos(14 * np.arctan2(p[:, 0], p[:, 1])) * smoothstep(1.76, 1.68, p[:, 2])


def _fringe(p: Array) -> Array:
    face = 0.078 - length((p - (0, -0.1, 1.6)) * (1, 0.85, 0.82))
    return np.maximum(face, 1.555 - p[:, 2])


_SKIRT = Limb((0, 0, 1.05), (0, 0, 0.55), (0.128, 0.24), 0.72)
PIECES = {
    "Trousers": Piece(
        _over(LEGS[:-4] + both(THIGH, SHIN), 0.02, 0.005), _band(0.13, 1.06), (0.08, 0.16, 0.42), (0.05, 1.15)
    ),
    "Boots": Piece(_over(both(SHIN, FOOT), 0.009), _band(-1, 0.36), (0.22, 0.09, 0.03), (-0.06, 0.45), 0.014),
    "T-Shirt": Piece(_over(TRUNK, 0.004, 0.008), _top(0.93, 0.13, 0.075), (0.85, 0.85, 0.8), (0.85, 1.6)),
    "Sweater": Piece(_over(TRUNK, 0.016, 0.007), _top(0.9, 0.44, 0.078), (0.85, 0.45, 0.05), (0.82, 1.6)),
    "Vest": Piece(_over(TRUNK, 0.013), _vest, (0.03, 0.25, 0.14), (0.92, 1.6), 0.016),
    "Skirt": Piece(_over([HIPS, _SKIRT], 0.002), _band(0.66, 1.08), (0.5, 0.04, 0.1), (0.55, 1.2)),
    "Hat": Piece(_hat, _band(1.675, 2), (0.12, 0.12, 0.14), (1.62, 1.82), 0.008),
}
HAIR = Piece(_hair, _fringe, (0.2, 0.06, 0.02), (1.48, 1.82), 0.008)
OUTFITS = {
    "Autumn": ("Trousers", "Boots", "Sweater", "Vest", "Hair", "Hat"),
    "Summer": ("Boots", "T-Shirt", "Skirt", "Hair"),
}


def weights(points: Array) -> dict[str, Array]:
    distances = np.stack([limb.distance(points) for limb, _ in BONES.values()])
    shares = np.exp((distances.min(0) - distances) / 0.018)
    shares[shares < np.maximum(np.sort(shares, axis=0)[-4], 0.02)] = 0
    return dict(zip(BONES, shares / shares.sum(0), strict=True))


def heavier(points: Array) -> Array:
    """The delta of a shape key that fills out the trunk."""
    amount = np.exp(-(((points[:, 2] - 1.05) / 0.22) ** 2)) * smoothstep(0.32, 0.2, np.abs(points[:, 0]))
    return points * (0.18, 0.3, 0) * amount[:, None]


def rounder_head(points: Array) -> Array:
    """The delta from the mannequin's head to the standard head, which the hair was made on."""
    return (points - (0, 0, 1.6)) * (0.1, -0.06, -0.14) * smoothstep(1.5, 1.6, points[:, 2])[:, None]


def hairline(points: Array) -> Array:
    x, y, z = points.T
    return np.flatnonzero((np.abs(z - 1.7) < 0.009) & (y < -0.03) & (np.abs(x) < 0.06))

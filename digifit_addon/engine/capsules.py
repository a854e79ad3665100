"""What the runtimes do for poses that have no keys: helper bones move out of capsules on the limbs.

They must give what `shifts` gives. Lengths are in metres, and docs/method.md has the method.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..geometry.mesh import Array, blend, dot, length, unit
from .helper_bones import skinned

CLEARANCE = 0.018
DRAPE = 0.08  # the radius with which cloth falls away from a limb that lifts it
SLIDE = 0.5  # how much cloth on the flank of a limb moves aside, rather than outwards
MOST_SHIFT = 0.1
SLENDER = 2.0  # a limb is this many radii long at least. The trunk is not, and moves with the cloth anyway
MOST_CAPSULES, MOST_BONES = 3, 3  # for each helper: the limbs that it looks at, and the bones that carry its cloth
THICKEST = 0.06  # that a garment beneath can count as
HOLD_FADE = 0.2  # cloth comes free over this share of a capsule, about the hem of a garment that holds it
COVERING = 0.15  # cloth this near a limb covers it
ABOVE = 0.3  # a limb lifts cloth up to this share of its length above its start
LEAST_POINTS = 12


class Capsules(NamedTuple):
    bones: Array  # (C,)
    ends: Array  # (C, 2, 3)
    radii: Array  # (C, 2)


class Feelers(NamedTuple):
    """For each helper, the point of the cloth that stands for it."""

    points: Array  # (H, 3)
    ways: Array  # (H, 3): outwards
    weights: Array  # (H, bones)
    near: Array  # (H, C) bool: the capsules that it looks at
    on: Array  # (H,): the nearest capsule...
    along: Array  # (H,): ...and where along it the point lies


class Cover(NamedTuple):
    """A garment on one capsule."""

    thickness: float
    first: float  # where along the capsule it begins...
    last: float  # ...and ends


def on_limbs(skin: Array, weights: Array) -> Capsules:
    """A tapered capsule for each bone that leads a slender piece of skin."""
    found, lead = [], np.c_[np.zeros(len(skin)), weights].argmax(1) - 1
    for bone in np.flatnonzero(np.bincount(lead[lead >= 0]) >= LEAST_POINTS):
        points = skin[lead == bone]
        axis = np.linalg.svd(points - points.mean(0), full_matrices=False)[2][0]
        axis *= -np.sign(axis[np.abs(axis).argmax()])  # the same way in every export
        along = points @ axis
        along = (along - along.min()) / max(np.ptp(along), 1e-9)
        shares = np.c_[1 - along, along]
        ends = np.linalg.lstsq(shares, points, rcond=None)[0]
        radii = np.linalg.lstsq(shares, length(points - shares @ ends), rcond=None)[0]
        if length(ends[1] - ends[0]) > SLENDER * 2 * radii.mean():
            inset = unit(ends[1] - ends[0]) * (radii * (0.5, -0.5))[:, None]
            found.append((bone, ends + inset, radii))
    bones, ends, radii = zip(*found, strict=True) if found else ((), (), ())
    return Capsules(np.array(bones, int), np.reshape(ends, (-1, 2, 3)), np.reshape(radii, (-1, 2)))


def _beside(capsules: Capsules, points: Array) -> tuple[Array, Array]:
    """For each point and capsule (V, C): how far along it the point is, in its lengths, and how far outside."""
    start, axis = capsules.ends[:, 0], capsules.ends[:, 1] - capsules.ends[:, 0]
    along = dot(points[:, None] - start, axis) / dot(axis, axis)
    within = np.clip(along, 0, 1)
    radius = capsules.radii[:, 0] + within * (capsules.radii[:, 1] - capsules.radii[:, 0])
    return along, length(points[:, None] - start - within[..., None] * axis) - radius


def clear_of(capsules: Capsules, points: Array) -> Array:
    """One radius for each, as spring systems take: its mean and the clearance, or less if that would reach a point."""
    distances = _beside(capsules._replace(radii=0 * capsules.radii), points)[1]
    return np.minimum(capsules.radii.mean(1) + CLEARANCE, distances.min(0, initial=np.inf))


def covers(capsules: Capsules, points: Array, weights: Array) -> dict[int, Cover]:
    """What a garment is to the cloth over and under it, for each capsule whose bone moves it."""
    found = {}
    for number, (along, outside) in enumerate(zip(*(each.T for each in _beside(capsules, points)), strict=True)):
        own = weights[:, capsules.bones[number]]
        if (own > 0.1).any():
            thickness = np.clip(np.median(outside[own > 0.8]), 0, THICKEST) if (own > 0.8).sum() >= LEAST_POINTS else 0
            found[number] = Cover(float(thickness), float(along[own > 0.1].min()), float(along[own > 0.1].max()))
    return found


def feelers(capsules: Capsules, points: Array, normals: Array, weights: Array, shares: Array) -> Feelers:
    """From the nodes, with their weights on the bones (N, bones) and on the helpers (N, H)."""
    mass = (shares.T * (1.05 - dot(weights, weights))) ** 2  # limbs come through first where bones share the cloth
    mass /= np.maximum(mass.sum(1, keepdims=True), 1e-20)
    middles, ways, carried = mass @ points, unit(mass @ normals), mass @ weights
    # The middle of a curved patch lies under the cloth.
    middles += ways * (mass * dot(points - middles[:, None], normals)).sum(1, keepdims=True)
    np.put_along_axis(carried, np.argsort(-carried, axis=1)[:, MOST_BONES:], 0, axis=1)
    carried *= carried >= 0.1 * carried.max(1, keepdims=True)
    carried /= np.maximum(carried.sum(1, keepdims=True), 1e-9)
    along, outside = _beside(capsules, middles)
    # Cloth cannot be lifted over a limb that it does not cover, as a short skirt does not a calf.
    down, off = _beside(capsules, points)
    covered = np.count_nonzero((down > 0.1) & (down < 1) & (off < COVERING), axis=0) >= LEAST_POINTS // 2
    near = covered & (along > -ABOVE)
    near &= (np.where(near, outside, np.inf).argsort(1).argsort(1) < MOST_CAPSULES) & (carried[:, capsules.bones] < 1)
    return Feelers(middles, ways, carried, near, outside.argmin(1), along[np.arange(len(along)), outside.argmin(1)])


def _lifts(capsules: Capsules, feelers: Feelers, pose: Array) -> tuple[Array, Array]:
    """How far each capsule would lift each point (H, C), and which way (H, C, 3)."""
    points = skinned(feelers.points, feelers.weights, pose)
    ways = unit(skinned(feelers.points + feelers.ways, feelers.weights, pose) - points)[:, None]
    # Turning halfway with each limb, the way out lets a calf that folds up sweep a hem before it.
    ways = unit(ways + np.einsum("cij,hj->hci", pose[capsules.bones, :3, :3], feelers.ways))
    own = np.eye(len(pose))[capsules.bones]
    start, end = (skinned(capsules.ends[:, k], own, pose) for k in range(2))
    start, axis, taper = start - points[:, None], end - start, capsules.radii[:, 1] - capsules.radii[:, 0]
    # Cloth falls away from each point of the axis in a parabola. The highest of those is found in one step.
    height, rise = dot(start, ways), dot(axis, ways)
    slope = DRAPE * (rise + taper) - dot(start, axis) + height * rise
    along = np.clip(slope / (dot(axis, axis) - rise**2 + 1e-6), 0, 1)
    top, height = start + along[..., None] * axis, height + along * rise
    lifts = height + capsules.radii[:, 0] + along * taper + CLEARANCE - (dot(top, top) - height**2) / (2 * DRAPE)
    return lifts, ways + (ways * height[..., None] - top) * (SLIDE / DRAPE)


def shifts(
    capsules: Capsules,
    feelers: Feelers,
    pose: Array,
    under: Sequence[Mapping[int, Cover]] = (),
    over: Sequence[Mapping[int, Cover]] = (),
) -> Array:
    """Each helper's move (H, 3) in a pose (bones, 4, 4). Whatever overlaps at rest is allowed.

    The garments under it swell the capsules. Those over it that have no helpers hold the cloth that they cover.
    """
    thickness, free = np.zeros(len(capsules.bones)), np.ones(len(feelers.points))
    for number, cover in (item for garment in under for item in garment.items()):
        thickness[number] = max(thickness[number], cover.thickness)
    for number, cover in (item for garment in over for item in garment.items()):
        past = np.maximum(feelers.along - cover.last, cover.first - feelers.along)
        free = np.where(feelers.on == number, np.clip(past / HOLD_FADE + 0.5, 0, free), free)
    capsules = capsules._replace(radii=capsules.radii + thickness[:, None])
    allowed = np.maximum(_lifts(capsules, feelers, np.broadcast_to(np.eye(4), pose.shape))[0], 0)
    lifts, ways = _lifts(capsules, feelers, pose)
    lifts = np.maximum(lifts - allowed, 0) * feelers.near
    return unit(blend(lifts, ways)) * (free * np.minimum(lifts.max(1), MOST_SHIFT))[:, None]

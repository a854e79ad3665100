"""The standard's skin laid over a character part by part: each is turned, stretched and widened to its partner."""

from dataclasses import dataclass

import numpy as np

from ...geometry.mesh import Array, length, smoothstep, transform, unit
from ...geometry.sparse import Laplacian
from .anatomy import COUNT, DIGITS, FOOT, FOREARM, HAND, HEAD, SHIN, THIGH, THUMB, TRUNK, UPPER_ARM, Anatomy
from .patches import sides

_EDGES = (0.04, 0.96)  # the shares of a part's skin that lie before its two sides. A nose or a buckle is left out
_STUB = 0.1  # of its length is left of a finger that the character lacks


@dataclass
class Flesh:
    """A finely divided skin with its anatomy."""

    anatomy: Anatomy
    points: Array
    triangles: Array
    areas: Array
    shares: Array  # (V, COUNT)

    def of(self, *parts: int) -> Array:
        """The area that these parts have at each point."""
        return self.areas * smoothstep(0.3, 0.7, self.shares[:, parts].sum(1))

    def centre(self, parts: Array, otherwise: Array) -> Array:
        areas = self.of(*parts)
        return np.average(self.points, 0, areas) if areas.any() else otherwise


def partners(own: Anatomy, theirs: Anatomy) -> Array:
    """For each part of the standard, the character's. Fingers that are left over belong to the hand."""
    partner = np.arange(COUNT)
    for hand, digits in zip(HAND, DIGITS, strict=True):
        mine, other = ([part for part in digits[1:] if part in body.fingers] for body in (own, theirs))
        partner[digits] = hand
        if digits[0] in own.fingers and digits[0] in theirs.fingers:
            partner[digits[0]] = digits[0]
        if len(other) > 1 and len(mine) > 1:  # one finger is a mitten
            count = min(len(mine), len(other))
            for share in np.linspace(0, 1, count):
                partner[mine[round(share * (len(mine) - 1))]] = other[round(share * (len(other) - 1))]
    return partner


def _frame(along: Array, beside: Array) -> Array:
    along = unit(along)
    beside = unit(beside - along * (beside @ along))
    return np.array([along, beside, np.cross(along, beside)])


def _swung(frame: Array, along: Array) -> Array:
    """The frame, turned the shortest way to point along this."""
    along = unit(along)
    return _frame(along, frame[1] - (frame[1] @ along) * (frame[0] + along) / max(1 + frame[0] @ along, 1e-6))


def _sides(values: Array, weights: Array) -> Array:
    """(2, 3): where weighted points (N, 3) start and end."""
    orders = values.argsort(0).T
    return np.array(
        [np.interp(_EDGES, np.cumsum(weights[o]) / weights.sum(), values[o, k]) for k, o in enumerate(orders)]
    ).T


class _Poser:
    def __init__(self, own: Flesh, theirs: Flesh) -> None:
        self.bodies, self.points, self.total = (own, theirs), np.zeros_like(own.points), np.zeros(len(own.points))

    def box(self, starts: Array, frames: Array, areas: list[Array], scale: float, spans: Array | None = None) -> Array:
        """The matrix that takes the standard's box round a part to the character's.

        Each argument has the standard's, then the character's. spans are the lengths of the bones, if they count.
        A part that lacks its skin is widened by scale.
        """
        boxes = []
        for number, (body, start, frame, area) in enumerate(zip(self.bodies, starts, frames, areas, strict=True)):
            rows = np.flatnonzero(area)
            local = (body.points[rows] - start) @ frame.T
            if spans is not None:
                shaft = (local[:, 0] > 0.15 * spans[number]) & (local[:, 0] < 0.95 * spans[number])
                rows, local = rows[shaft], local[shaft]
            boxes += [_sides(local, area[rows])] if len(rows) > 5 else []
        scales, shift = np.full(3, scale), np.zeros(3)
        if len(boxes) == 2:
            measured = (np.ptp(boxes[1], axis=0) + 1e-9) / (np.ptp(boxes[0], axis=0) + 1e-9)
            if measured[1:].min() > 0.3 * scale and (spans is None or measured[0] > 0.5 * spans[1] / spans[0]):
                scales, shift = measured, boxes[1].mean(0) - measured * boxes[0].mean(0)
        if spans is not None:
            scales[0], shift[0] = spans[1] / spans[0], 0
        matrix = np.eye(4)
        matrix[:3, :3] = frames[1].T @ (scales[:, None] * frames[0])
        matrix[:3, 3] = starts[1] + shift @ frames[1] - matrix[:3, :3] @ starts[0]
        return matrix

    def add(self, matrix: Array, shares: Array) -> None:
        rows = np.flatnonzero(shares)
        self.points[rows] += shares[rows, None] * transform(matrix, self.bodies[0].points[rows])
        self.total += shares

    def areas(self, *parts: int) -> list[Array]:
        return [body.of(*parts) for body in self.bodies]

    def swing(self, frames: Array, alongs: Array) -> Array:
        """Frames for a part that goes on from another. Its twist is that of the other."""
        mine = _swung(frames[0], alongs[0])
        return np.array([mine, _swung(mine @ frames[0].T @ frames[1], alongs[1])])


def posed(own: Flesh, theirs: Flesh) -> Array:
    """The standard's points, roughly on the character."""
    poser, shares = _Poser(own, theirs), own.shares
    joints, axes = (np.array([getattr(body.anatomy, name) for body in (own, theirs)]) for name in ("joints", "axes"))
    upright, chests = axes[:, [2, 0, 1]], joints[:, UPPER_ARM].mean(1)
    spines = chests - joints[:, TRUNK]
    scale = float(length(spines[1]) / length(spines[0]))
    frames = np.array([_frame(spine, left) for spine, left in zip(spines, axes[:, 0], strict=True)])
    trunk = poser.box(joints[:, TRUNK], frames, poser.areas(TRUNK), scale, length(spines))
    poser.add(trunk, shares[:, TRUNK] + shares[:, -1])
    # The neck takes up what is left between the shoulders and the head.
    neck = (joints[0, HEAD] - chests[0]) @ axes[0, 2]
    lacking = ((joints[1, HEAD] - transform(trunk, joints[0, HEAD])) @ axes[1, 2]) * axes[1, 2]
    poser.points += np.outer(shares[:, TRUNK] * ((own.points - chests[0]) @ axes[0, 2] / neck).clip(0, 1), lacking)
    poser.add(poser.box(joints[:, HEAD], upright, poser.areas(HEAD), scale), shares[:, HEAD])

    for side, sign in enumerate((1, -1)):
        legs = axes[:, [2, 1, 0]] * np.array([-1, 1, 1])[:, None]
        arms = np.array([_frame(sign * left - up, back) for left, back, up in axes])
        for frames, parts in ((legs, (THIGH[side], SHIN[side])), (arms, (UPPER_ARM[side], FOREARM[side]))):
            for part in parts:
                alongs = joints[:, part + 1] - joints[:, part]
                frames = poser.swing(frames, alongs)
                poser.add(poser.box(joints[:, part], frames, poser.areas(part), scale, length(alongs)), shares[:, part])
        _hand(poser, side, joints[:, HAND[side]], frames, scale)
        ankles = joints[:, FOOT[side]]
        toes = [body.centre(FOOT[[side]], ankle) - ankle for body, ankle in zip((own, theirs), ankles, strict=True)]
        frames = np.array(
            [_frame(up, toe - (length(toe) + 1e-6) * back) for toe, (_, back, up) in zip(toes, axes, strict=True)]
        )
        poser.add(poser.box(ankles, frames, poser.areas(FOOT[side]), scale), shares[:, FOOT[side]])
    return poser.points / poser.total[:, None]


def to_collar(own: Flesh, points: Array, theirs: Flesh, fine: Laplacian, tall: float) -> Array:
    """The posed points, slid until the head ends where the character's does, be that a jaw down on its chest."""
    axes, rings = theirs.anatomy.axes, []
    for body, places in ((own, points), (theirs, theirs.points)):
        pairs, head = sides(body.triangles), body.shares[:, HEAD] > 0.35
        rows = np.unique(pairs[head[pairs[:, 0]] != head[pairs[:, 1]]])
        if len(rows) < 8:
            return points
        local = places[rows] @ axes[:2].T
        rings.append((rows, np.arctan2(*(local - (local.min(0) + local.max(0)) / 2).T)))
    (rows, turns), (other, their_turns) = rings
    mine, near = (np.exp(12 * (np.cos(turns[:, None] - each) - 1)) for each in (turns, their_turns))
    if near.max(1).min() < 0.3:  # the head is a piece of its own
        return points
    # The lowest border counts, not one inside a mouth.
    for shares, levels in ((mine, points[rows] @ axes[2]), (near, theirs.points[other] @ axes[2])):
        shares *= shares * np.exp((levels.min() - levels) / (0.03 * tall))
    moves = near @ theirs.points[other] / near.sum(1)[:, None] - mine @ points[rows] / mine.sum(1)[:, None]
    pull, right = own.areas * (1.02 - own.shares[:, TRUNK]) / (0.06 * tall) ** 2 + 1e-9, np.zeros_like(points)
    pull[rows], right[rows] = 10, 10 * moves * smoothstep(0.02, 0.06, length(moves).max() / tall)
    return points + fine.solve(pull, right, 0 * points, 2e-4 * tall)


def _hand(poser: _Poser, side: int, wrists: Array, frames: Array, scale: float) -> None:
    (own, theirs), hand, digits = poser.bodies, HAND[side], DIGITS[side]
    partner = partners(own.anatomy, theirs.anatomy)
    paired = [part for part in digits if partner[part] != hand]
    lines = {part: np.array([own.anatomy.fingers[part], theirs.anatomy.fingers[partner[part]]]) for part in paired}
    knuckles = np.array([lines[part][:, 0] for part in paired if part != THUMB[side]])
    if len(knuckles):
        alongs = knuckles.mean(0) - wrists
        frames = np.array([*map(_frame, alongs, knuckles[0] - knuckles[-1])])
        palm = poser.box(wrists, frames, poser.areas(hand), scale, length(alongs))
    else:
        rest = np.array([part for part in (hand, *digits) if part not in paired])
        alongs = np.array([b.centre(rest, w + f[0]) - w for b, w, f in zip(poser.bodies, wrists, frames, strict=True)])
        frames = poser.swing(frames, alongs)
        if paired:
            frames = np.array([*map(_frame, alongs, lines[THUMB[side]][:, 2] - wrists)])
        palm = poser.box(wrists, frames, poser.areas(*rest), scale)
    poser.add(palm, own.shares[:, hand])
    scale = float(np.cbrt(abs(np.linalg.det(palm))))
    for part in digits:
        if part not in paired:
            stub = np.eye(4)
            if len(knuckles) and part in own.anatomy.fingers:
                root, tip = own.anatomy.fingers[part][[1, -1]]
                root = (root + own.anatomy.fingers[part][0]) / 2
                stub[:3, :3] -= (1 - _STUB) * np.outer(unit(tip - root), unit(tip - root))
                stub[:3, 3] = root - stub[:3, :3] @ root
            poser.add(palm @ stub, own.shares[:, part])
            continue
        line, bent = lines[part], frames
        pieces = [_along(body.points, ends) for body, ends in zip(poser.bodies, line, strict=True)]
        for number in range(3):
            alongs = line[:, number + 1] - line[:, number]
            bent = poser.swing(bent, alongs)
            areas = [own.of(part) * pieces[0][number], theirs.of(partner[part]) * pieces[1][number]]
            matrix = poser.box(line[:, number], bent, areas, scale, length(alongs))
            poser.add(matrix, own.shares[:, part] * pieces[0][number])


def _along(points: Array, line: Array) -> list[Array]:
    """Each point's shares in the three pieces of a finger."""
    soft = 0.08 * float(length(line[-1] - line[0]))
    a, b = (smoothstep(-soft, soft, (points - line[k]) @ unit(line[k + 1] - line[k - 1])) for k in (1, 2))
    return [1 - a, a * (1 - b), a * b]

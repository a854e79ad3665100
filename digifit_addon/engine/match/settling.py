"""The match by shape: the standard posed onto a character's joints, then drawn onto its skin ever more closely."""

from typing import NamedTuple, TypeAlias

import numpy as np

from ...geometry import neighbours
from ...geometry.mesh import (
    Array,
    cells,
    dot,
    edges_of,
    extent,
    length,
    smoothstep,
    sum_by,
    transform,
    unit,
    vertex_normals,
)
from ...geometry.refine import refine
from ...geometry.sparse import Laplacian
from . import anatomy, eyes, figure, limbs, posing
from .anatomy import Anatomy, UnmatchedError
from .body import Body, Surface
from .figure import PARENTS, PATCH, Figure, NoFigureError
from .patches import Patches, finer, vertex_areas
from .pins import Pins

# Lengths are shares of the character's height. The reach of a round is how widely each move is spread.
ROUNDS = ((0.026, np.geomspace(0.12, 0.025, 14)), (0.014, np.geomspace(0.035, 0.012, 6)))  # patch size, reaches
FINISH = (0.008, 0.005, 0.004)
FACING = 0.035  # how far a point will go for a normal that differs by one radian
JOINT_BLEND = 0.02
_BEYOND, _ELSEWHERE = 0.02, 0.22  # skin is missing so far past an open edge, or so far from any of its part
MOST_UNLIKE = 0.3  # of the skin may be left without a counterpart

Rounds: TypeAlias = tuple[tuple[float, Array], ...]


class Standing:
    """A body with its joints found from its skin, and its large faces split."""

    def __init__(self, body: Body) -> None:
        self.body, size = body, _size(body.surface)
        self.points, self.triangles = finer(body.surface.points, body.surface.triangles, 2 * PATCH * size)
        self.patches = Patches.of(self.points, self.triangles, PATCH * size)
        self.figure = self.find()

    def find(self, turned: bool = False) -> Figure:
        try:
            return Figure.find(self.patches, self.body.ups, turned)
        except NoFigureError:
            raise UnmatchedError(
                '"{}" cannot be matched: no head, two arms and two legs were found in its shape. Rig it as a humanoid.',
                self.body.name,
            ) from None

    def weights(self) -> Array:
        """(V, joints): smooth shares of the bones."""
        bones, patches = self.figure.bones, self.patches
        pull, weights = np.full(len(bones), 0.6 * (PATCH / JOINT_BLEND) ** 2), np.eye(len(PARENTS))[bones]
        weights = patches.laplacian.solve(pull, pull[:, None] * weights, weights, 0.01).clip(0)
        return (weights / weights.sum(1, keepdims=True))[patches.patch]

    def anatomy(self) -> Anatomy:
        parts, joints = np.zeros(len(PARENTS), int), np.zeros((anatomy.COUNT, 3))
        bones = figure.BONES[3:]
        parts[figure.NECK], parts[bones] = anatomy.HEAD, anatomy.LIMBS.ravel()
        for bone in (figure.PELVIS, figure.NECK, *bones):
            joints[parts[bone]] = self.figure.joints[bone]
        shares = self.weights()[: len(self.body.surface.points)] @ np.eye(anatomy.COUNT)[parts]
        return Anatomy(unit(self.figure.frame[:3, :3].T), joints, shares.astype(np.float32))


def _size(surface: Surface) -> float:
    """A crate gets no more patches than a man."""
    return max(extent(surface.points), 1.25 * vertex_areas(surface.points, surface.triangles).sum() ** 0.5)


def by_shape(standard: Body, character: Body, pins: Pins) -> Array:
    """Where the points of the standard's skin lie on the character, going by their skins alone."""
    own, theirs = Standing(standard), Standing(character)
    here = transform(np.linalg.inv(own.figure.frame), own.points[pins.rows])
    there = transform(np.linalg.inv(theirs.figure.frame), pins.places)
    if (here * there)[:, :2].sum() < -0.002:  # the pins say that it faces the other way
        theirs.figure = theirs.find(turned=True)
    a, b = own.figure, theirs.figure
    matrices = posing.bone_matrices(PARENTS, a.joints, b.joints, b.frame @ np.linalg.inv(a.frame), b.girths / a.girths)
    start, tall = (
        pins.pull(posing.skinned(own.points, own.weights(), matrices), own.triangles),
        float(length(b.frame[:3, 2])),
    )
    fine = Laplacian.of_mesh(own.points, own.triangles)
    mine, goal = (
        _Sheet(p, t, np.empty((len(p), 0))) for p, t in ((start, own.triangles), (theirs.points, theirs.triangles))
    )
    points, unlike = _settle(mine, goal, fine, ROUNDS, tall)
    if unlike > MOST_UNLIKE:
        raise UnmatchedError(
            '"{}" cannot be matched: its shape is too unlike that of "{}". Rig both as humanoids.',
            character.name,
            standard.name,
        )
    return _finish(points, own.triangles, fine, character.surface, tall)[: len(standard.surface.points)]


def by_parts(standard: Surface, own: Anatomy, character: Surface, skin: Surface, other: Anatomy, pins: Pins) -> Array:
    """The same, where skin only goes to skin of its own part. skin is what counts of the character's."""
    mine = _flesh(standard, own, own.shares)
    theirs = _flesh(skin, other, other.shares if skin is character else character.under(skin.points).of(other.shares))
    start = limbs.posed(mine, theirs)
    tall, fine = float(np.ptp(start @ other.axes[2])), Laplacian.of_mesh(mine.points, mine.triangles)
    start = pins.pull(limbs.to_collar(mine, start, theirs, fine, tall), mine.triangles)
    goal = _Sheet(theirs.points, theirs.triangles, theirs.shares @ anatomy.LABELS)
    sheet = _Sheet(start, mine.triangles, mine.shares @ anatomy.LABELS)
    present = _present(sheet, goal, tall) if skin.has_gaps else None
    points = _settle(sheet, goal, fine, ROUNDS, tall, present)[0]
    points = _finish(eyes.levelled(mine, points, other), mine.triangles, fine, skin, tall, present)

    partner = limbs.partners(own, other)
    for parts in anatomy.HANDS:  # they are too fine for the rounds of the whole body
        shares, near = mine.shares[:, parts].sum(1), theirs.shares[:, parts].sum(1)
        own_faces, faces = (t[(s[t] > 0.05).all(1)] for t, s in ((mine.triangles, shares), (theirs.triangles, near)))
        if not (len(own_faces) and len(faces) and np.isin(partner[parts], parts[2:]).any()):
            continue
        rows, own_faces = np.unique(own_faces, return_inverse=True)
        own_faces, codes = own_faces.reshape(-1, 3), 2 * np.eye(anatomy.COUNT)[:, parts[1:]]
        hand, size = Laplacian.of_mesh(mine.points[rows], own_faces), 2 * extent(start[rows])
        paired = np.isin(np.arange(anatomy.COUNT), partner[parts])[:, None]
        goal = _Sheet(theirs.points, faces, theirs.shares @ (codes * paired))
        found = _settle(_Sheet(start[rows], own_faces, mine.shares[rows] @ codes[partner]), goal, hand, ROUNDS, size)[0]
        points[rows] += smoothstep(0.1, 0.9, shares[rows, None]) * (
            _finish(found, own_faces, hand, skin, 2 * size) - points[rows]
        )
    return points[: len(standard.points)]


def _flesh(surface: Surface, found: Anatomy, shares: Array) -> limbs.Flesh:
    no_data = np.empty((len(surface.triangles), 3, 0))
    values, triangles = refine(np.c_[surface.points, shares], surface.triangles, no_data, 2 * PATCH * _size(surface))[
        :2
    ]
    points = values[:, :3].copy()
    return limbs.Flesh(found, points, triangles, vertex_areas(points, triangles), values[:, 3:])


class _Sheet(NamedTuple):
    points: Array
    triangles: Array
    labels: Array  # (V, D): skin that differs by 1 in these is as far as skin that faces another way by a radian

    def patches(self, size: float) -> tuple[Patches, Array]:
        """With the labels of each, and lastly whether it is at an open edge."""
        rows, triangles = np.unique(self.triangles, return_inverse=True)
        patches = Patches.of(self.points[rows], triangles.reshape(-1, 3), size)
        edges, index = edges_of(self.triangles)
        rims = np.isin(rows, edges[np.bincount(index.ravel()) == 1])
        return patches, patches.mean(np.c_[self.labels[rows], rims])


def _present(own: _Sheet, goal: _Sheet, tall: float) -> Array:
    """For each point, 0 if the skin of its part was deleted there. It must not go to whatever other skin is near."""
    (mine, labels), (theirs, their_labels) = own.patches(PATCH * tall), goal.patches(PATCH * tall)
    keys, their_keys = (
        np.c_[p.points / tall, 0.3 * each[:, :-1]] for p, each in ((mine, labels), (theirs, their_labels))
    )
    near = neighbours.nearest(keys, their_keys)
    beyond = (their_labels[near, -1] > 0) & (length(mine.points - theirs.points[near]) > _BEYOND * tall)
    return 1.0 - (beyond | (length(keys - their_keys[near]) > _ELSEWHERE))[mine.patch]


def _settle(
    own: _Sheet, goal: _Sheet, fine: Laplacian, rounds: Rounds, tall: float, present: Array | None = None
) -> tuple[Array, float]:
    """The points drawn onto the goal, and the share of the skin that found nothing like itself."""
    present = np.ones(len(own.points)) if present is None else present
    areas, moves = vertex_areas(own.points, own.triangles) + 1e-12, np.zeros_like(own.points)
    for size, reaches in rounds:
        mine, theirs = own.patches(size * tall), goal.patches(size * tall)
        before = mine[0].mean(moves)
        say = mine[0].mean(present[:, None])[:, 0]
        after, unlike = _draw(*mine, say, before, *theirs, reaches * tall, FACING * tall)
        pull = areas / (0.4 * size * tall) ** 2
        moves += fine.solve(pull, pull[:, None] * (after - before)[mine[0].patch], 0 * moves, 2e-4 * tall)
    return own.points + moves, unlike


def _finish(
    points: Array, triangles: Array, fine: Laplacian, skin: Surface, tall: float, present: Array | None = None
) -> Array:
    areas = vertex_areas(points, triangles) + 1e-12
    rows, cell = cells(points, FINISH[-1] * tall)  # on a dense mesh, one point speaks for its neighbours
    for reach in FINISH:
        feet, pull, steps = skin.under(points[rows]), 1e-3 * areas / (reach * tall) ** 2, 0 * points
        agree = dot(feet.normals, vertex_normals(points, triangles)[rows]).clip(0) ** 2
        trust = (agree / (1 + (feet.heights / (0.006 * tall)) ** 2) + 0.02) * (feet.of(skin.rims) < 0.99) + 1e-3
        trust = trust if present is None else np.where(present[rows], trust, 1e-3)
        pull[rows] = trust * np.bincount(cell, areas) / (reach * tall) ** 2
        steps[rows] = (feet.places - points[rows]) * (trust > 0.01)[:, None]
        points = points + fine.solve(pull, pull[:, None] * steps, 0 * points, 1e-4 * tall)
    return points


def _draw(
    own: Patches,
    labels: Array,
    present: Array,
    moves: Array,
    theirs: Patches,
    their_labels: Array,
    reaches: Array,
    facing: float,
) -> tuple[Array, float]:
    """Non-rigid ICP, with matches both ways between patches that are near and face alike.

    Returns the moves, and the share of the skin that found nothing like itself.
    """
    count, areas = len(own.points), np.r_[own.areas, theirs.areas]
    their_keys = np.c_[theirs.points, facing * theirs.normals(theirs.points), facing * their_labels[:, :-1]]
    for reach in reaches:
        points = own.points + moves
        keys = np.c_[points, facing * own.normals(points), facing * labels[:, :-1]]
        mine = np.r_[np.arange(count), neighbours.nearest(their_keys, keys)]
        other = np.r_[neighbours.nearest(keys, their_keys), np.arange(len(their_keys))]
        # What has no counterpart, such as a horn or a tail, has little say.
        apart = length(keys[mine] - their_keys[other])
        usual = np.median(np.r_[apart[:count][present > 0.5], apart[count:]])
        weights = areas / (reach * (1 + (apart / (3 * usual + 0.01 * facing)) ** 2)) ** 2
        weights[:count] *= present * np.where(their_labels[other[:count], -1] > 0, 0.01, 1)
        pull = np.bincount(mine, weights, count) + 1e-6
        right = sum_by(mine, (theirs.points[other] - points[mine]) * weights[:, None], count) + pull[:, None] * moves
        pull += (1 - present) * own.areas / (2 * facing) ** 2  # where skin is missing, it stays as it was posed
        moves = own.laplacian.solve(pull, right, moves, 0.005 * facing)
    return moves, float(np.average(apart > 0.7 * facing, weights=areas))

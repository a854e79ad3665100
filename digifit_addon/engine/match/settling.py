"""The match by shape: the standard posed onto a character's joints, then drawn onto its skin ever more closely."""

import numpy as np

from ...errors import DigiFitError
from ...geometry import neighbours
from ...geometry.mesh import Array, cells, dot, extent, length, sum_by, transform, vertex_normals
from ...geometry.sparse import Laplacian
from . import posing
from .body import Body
from .figure import PARENTS, PATCH, Figure, NoFigureError
from .patches import Patches, finer, vertex_areas
from .pins import Pins

# Lengths are shares of the character's height. The reach of a round is how widely each move is spread.
ROUNDS = ((0.026, np.geomspace(0.12, 0.025, 14)), (0.014, np.geomspace(0.035, 0.012, 6)))  # patch size, reaches
FINISH = (0.008, 0.005, 0.004)
FACING = 0.035  # how far a point will go for a normal that differs by one radian
JOINT_BLEND = 0.02
MOST_UNLIKE = 0.3  # of the skin may be left without a counterpart


class UnmatchedError(DigiFitError):
    """The bodies are sound, but are not two figures."""


class Standing:
    """A body with its joints found, and its large faces split."""

    def __init__(self, body: Body) -> None:
        area = vertex_areas(body.surface.points, body.surface.triangles).sum()
        self.body, size = (
            body,
            max(extent(body.surface.points), 1.25 * area**0.5),
        )  # a crate gets no more patches than a man
        self.points, self.triangles = finer(body.surface.points, body.surface.triangles, 2 * PATCH * size)
        self.patches = Patches.of(self.points, self.triangles, PATCH * size)
        self.figure = self.find()

    def find(self, turned: bool = False) -> Figure:
        try:
            return Figure.find(self.patches, self.body.ups, turned)
        except NoFigureError:
            raise UnmatchedError(
                '"{}" cannot be matched: it is not a standing figure with a head, two arms and two legs.',
                self.body.name,
            ) from None


def by_shape(standard: Body, character: Body, pins: Pins) -> Array:
    """Where the points of the standard's skin lie on the character."""
    own, theirs = Standing(standard), Standing(character)
    here = transform(np.linalg.inv(own.figure.frame), own.points[pins.rows])
    there = transform(np.linalg.inv(theirs.figure.frame), pins.places)
    if (here * there)[:, :2].sum() < -0.002:  # the pins say that it faces the other way
        theirs.figure = theirs.find(turned=True)
    tall = float(length(theirs.figure.frame[:3, 2]))
    start = pins.pull(_posed(own, theirs.figure), own.triangles)

    fine, areas = Laplacian.of_mesh(own.points, own.triangles), vertex_areas(start, own.triangles) + 1e-12
    moves = np.zeros_like(start)
    for size, reaches in ROUNDS:
        patches, goal = (
            Patches.of(start, own.triangles, size * tall),
            Patches.of(theirs.points, theirs.triangles, size * tall),
        )
        before = patches.mean(moves)
        after, unlike = _draw(patches, before, goal, reaches * tall, FACING * tall)
        pull = areas / (0.4 * size * tall) ** 2
        moves += fine.solve(pull, pull[:, None] * (after - before)[patches.patch], 0 * moves, 2e-4 * tall)
    if unlike > MOST_UNLIKE:
        raise UnmatchedError(
            '"{}" cannot be matched: its shape is too unlike that of "{}".', character.name, standard.name
        )

    points = start + moves
    rows, cell = cells(points, FINISH[-1] * tall)  # on a dense mesh, one point speaks for its neighbours
    for reach in FINISH:
        feet, pull, steps = character.surface.under(points[rows]), 1e-3 * areas / (reach * tall) ** 2, 0 * points
        agree = dot(feet.normals, vertex_normals(points, own.triangles)[rows]).clip(0) ** 2
        trust = agree / (1 + (feet.heights / (0.006 * tall)) ** 2) + 0.02
        pull[rows], steps[rows] = trust * np.bincount(cell, areas) / (reach * tall) ** 2, feet.places - points[rows]
        points += fine.solve(pull, pull[:, None] * steps, 0 * points, 1e-4 * tall)
    return points[: len(standard.surface.points)]


def _posed(standard: Standing, theirs: Figure) -> Array:
    own, patches = standard.figure, standard.patches
    start = theirs.frame @ np.linalg.inv(own.frame)
    matrices = posing.bone_matrices(PARENTS, own.joints, theirs.joints, start, theirs.girths / own.girths)
    pull, weights = np.full(len(own.bones), 0.6 * (PATCH / JOINT_BLEND) ** 2), np.eye(len(PARENTS))[own.bones]
    weights = patches.laplacian.solve(pull, pull[:, None] * weights, weights, 0.01).clip(0)
    return posing.skinned(standard.points, (weights / weights.sum(1, keepdims=True))[patches.patch], matrices)


def _draw(own: Patches, moves: Array, theirs: Patches, reaches: Array, facing: float) -> tuple[Array, float]:
    """Non-rigid ICP, with matches both ways between patches that are near and face alike.

    Returns the moves, and the share of the skin that found nothing like itself.
    """
    count, areas = len(own.points), np.r_[own.areas, theirs.areas]
    their_keys = np.c_[theirs.points, facing * theirs.normals(theirs.points)]
    for reach in reaches:
        points = own.points + moves
        keys = np.c_[points, facing * own.normals(points)]
        mine = np.r_[np.arange(count), neighbours.nearest(their_keys, keys)]
        other = np.r_[neighbours.nearest(keys, their_keys), np.arange(len(their_keys))]
        # What has no counterpart, such as a horn or a tail, has little say.
        apart = length(keys[mine] - their_keys[other])
        weights = areas / (reach * (1 + (apart / (3 * np.median(apart) + 0.01 * facing)) ** 2)) ** 2
        pull = np.bincount(mine, weights, count) + 1e-6
        right = sum_by(mine, (theirs.points[other] - points[mine]) * weights[:, None], count) + pull[:, None] * moves
        moves = own.laplacian.solve(pull, right, moves, 0.005 * facing)
    return moves, float(np.average(apart > 0.7 * facing, weights=areas))

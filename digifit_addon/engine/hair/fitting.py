"""Hair seated on the standard head, and bound to a character's."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ...errors import DigiFitError
from ...geometry.mesh import Array, cells, length, transform
from . import conform, roots
from . import head as heads
from .pair import Anchors, Pair, Shape


class Bound(NamedTuple):
    """The binding mesh, in the hair's own space: the controls come first, then the hair's points."""

    points: Array
    edges: Array
    on_points: dict[str, Array]
    on_edges: dict[str, Array]
    inputs: dict[str, float]  # of the node group
    placement: Array  # the matrix from standard to character


def seat(hair: Shape, standard: Shape) -> Array:
    """The matrix that puts the hair on the standard head: none, unless it has a hairline of its own."""
    if len(hair.marks):
        return heads.place_by_hairline(hair.points, hair.hairline_points(), standard.head, standard.nearest)
    away = length(standard.head.local(hair.points))
    if away.min() > 2 or np.median(away) > 40:
        raise DigiFitError(
            '"{}" is not on the head of "{}". Move it there, or mark its own hairline.',
            hair.name,
            standard.name,
        )
    return np.eye(4)


def _controls(
    hair: Array, match: Pair, deltas: Sequence[Array]
) -> tuple[conform.Binding, Array, Anchors, Callable[[Array], Array]]:
    """The binding, its controls on both heads, and which skin has a say: not features that the standard lacks."""
    head, character, samples = match.standard.head, match.character, match.standard.samples()

    def bind_to(skin: Array) -> tuple[conform.Binding, Array, Anchors]:
        bound = conform.bind(hair, skin, head, exact=match.same)
        return bound, skin[bound.controls], match.anchors(skin[bound.controls])

    bound, controls, anchors = bind_to(samples)
    keys = [anchors.on(delta) @ character.matrix[:3, :3].T for delta in deltas]
    odd = controls[roots.features(head, controls, bound.skull, anchors.on(character.points), keys)]
    if not len(odd) or len(odd) > len(controls) / 2:
        return bound, controls, anchors, lambda points: np.ones(len(points), bool)
    return *bind_to(samples[roots.clear_of(head, samples, odd)]), lambda points: roots.clear_of(head, points, odd)


def bind(hair: Array, faces: Array, match: Pair, mode: str, own_space: Array, deltas: Sequence[Array]) -> Bound:
    """deltas are the character's shape keys."""
    standard, character = match.standard, match.character
    bound, controls, anchors, counts = _controls(hair, match, deltas)
    moves = np.zeros((0, 3))
    if mode == "CONFORM":
        moved = anchors.on(character.points)
        placement = heads.fit_affine(controls[bound.skull], moved[bound.skull])
        fitted = transform(placement, hair) + bound.blend(moved - transform(placement, controls), len(hair))
        # With the middles of its faces, or a brow would show between the vertices of a fringe.
        before, after = (np.r_[points, points[faces].mean(1)] for points in (hair, fitted))
        moves = roots.gap_moves(
            before, after, standard.surface, character.surface, standard.head, match.gap_scale, counts
        )
        if not match.same:
            moves += roots.over_bumps(
                before, after + moves, standard.surface, character.surface, standard.head, character.head
            )
        moves = moves[: len(hair)]
        marks, offset, skull = np.zeros(len(controls)), 0.0, bound.skull
    else:
        placement, line = match.plain_placement(), match.line
        anchors = anchors[bound.skull]
        anchors = Anchors(np.r_[anchors.vertices, line.vertices], np.r_[anchors.weights, line.weights])
        controls = transform(np.linalg.inv(placement), anchors.on(character.points))
        skull = np.arange(len(controls)) < bound.skull.sum()
        marks = ~skull / len(line.weights)
        offset = float((marks @ controls - standard.hairline_points().mean(0)) @ standard.up)
        hair, bound.rows, bound.columns, bound.weights = hair[:0], *(np.empty(0, kind) for kind in (int, int, float))

    # The fitted object's space is the source's, so its own shape keys and modifiers still apply.
    to_own = np.linalg.inv(own_space)
    count, affine = len(controls), conform.affine_weights(transform(to_own, controls), skull)
    on_points = {
        **{f"anchor{k}": anchors.vertices[:, k] for k in range(3)},
        "anchor_weights": anchors.weights,
        "linear": affine[:, :3],
        "shift": affine[:, 3],
        "hairline": marks,
        "gap": np.r_[np.zeros((count, 3)), moves @ np.linalg.inv(placement[:3, :3] @ own_space[:3, :3]).T],
        "up": (to_own[:3, :3] @ standard.up)[None],
        "height": (standard.up @ own_space[:3, :3])[None],
    }
    points, edges = transform(to_own, np.r_[controls, hair]), np.c_[bound.rows + count, bound.columns]
    on_edges = {"control": bound.columns, "weight": bound.weights * np.bincount(bound.rows)[bound.rows]}
    inputs = {"Offset": offset, "Conform": mode == "CONFORM", "Controls": count, "Head Points": len(character.points)}
    return Bound(points, edges, on_points, on_edges, inputs, placement)


def scalp_delta(match: Pair, placement: Array, offset: float) -> Array:
    """What takes the character's scalp to the standard's, raised by the offset, in its own space."""
    standard, character = match.standard, match.character
    if match.same:
        weights, wanted = standard.head.scalp_weights(standard.points), standard.points
    else:
        weights, wanted = character.head.scalp_weights(character.points), character.points.copy()
        near = np.flatnonzero(character.head.cranium(character.points) | (weights > 0))
        first, cell = cells(character.head.local(character.points[near]), 0.06)
        found = match.back(character.points[near[first]])
        placed = transform(np.linalg.inv(placement), character.points[near])
        step = placed - placed[first][cell]
        wanted[near] = standard.nearest(found[cell] + step)
    weights[character.marks] = 0
    wanted = transform(placement, wanted + standard.up * offset)
    delta = roots.around_features(character.head, character.surface, wanted, weights)
    return delta @ np.linalg.inv(character.matrix[:3, :3]).T

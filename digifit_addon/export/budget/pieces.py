"""The copies as a budget sees them: their order, and which of their vertices people look at."""

from collections.abc import Mapping, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
from bpy.types import Object

from ...blender import arrays, shape_keys, space
from ...blender.stage import open_stage
from ...engine.budget import detail
from ...engine.match import roles
from ...geometry.mesh import Array, join, sum_by, transform, unit
from ...preview import modifiers
from ...store.records import stored
from ...wardrobe.hair import hair
from ...wardrobe.match import rigs
from ...wardrobe.read import opacity
from ...wardrobe.read.rig import bone_weights
from ..copies import Copier

SEEN, FACE = "digifit_seen", "digifit_face"  # attributes, so that reducing carries them along
_UP, _FORWARD = np.array([0.0, 0, 1]), np.array([0.0, -1, 0])
_BACK = 0.45
_HEAD_SHARE = 0.14  # of the height, where no rig says


class Piece(NamedTuple):
    original: Object
    copy: Object
    is_skin: bool
    covers: bool
    bones: frozenset[str] = frozenset()  # those that may move it


def shape(copy: Object, values: Mapping[str, float] | None = None) -> tuple[Array, Array]:
    """Its own points as its keys are set, or as these are, and its triangles."""
    shown = shape_keys.values(copy) | dict(values or {})
    moves = (
        value * (shape_keys.points(key) - shape_keys.basis(copy))
        for key in shape_keys.sliders(copy)
        if (value := shown[key.name])
    )
    return sum(moves, shape_keys.basis(copy)), arrays.triangles(copy.data)


def in_metres(copier: Copier, copy: Object) -> tuple[Array, Array]:
    points, triangles = shape(copy)
    return transform(space.rest_matrix(copy), points) * copier.metres, triangles


def find(copier: Copier, copies: Mapping[Object, Object], toggles: bool) -> list[Piece]:
    """Innermost first. They are marked until `unmark`."""
    character = copier.character
    pieces = [
        Piece(obj, copy, obj in character.parts, obj in copier.worn and stored(obj).covers)
        for obj, copy in copies.items()
        if copy.data.polygons
    ]
    shapes = [in_metres(copier, piece.copy) for piece in pieces]
    walls = {
        piece: (points, triangles[opacity.opaque_triangles(piece.original, piece.copy.data)])
        for piece, (points, triangles) in zip(pieces, shapes, strict=True)
        if piece.is_skin or piece.covers
    }
    with open_stage() as stage:
        for piece, own in zip(pieces, shapes, strict=True):
            # What a toggle covers can come into sight.
            around = [wall for other, wall in walls.items() if not toggles or other.is_skin or other == piece]
            with stage.target(*join(around or [own])) as outfit:
                arrays.write(piece.copy.data, SEEN, detail.exposure(outfit, own[0]))
    for piece, face in zip(pieces, _faces(copier, pieces, [points for points, _ in shapes]), strict=True):
        arrays.write(piece.copy.data, FACE, face)
    return pieces


def unmark(copy: Object) -> None:
    for name in (SEEN, FACE):
        arrays.discard(copy.data, name)


def _faces(copier: Copier, pieces: Sequence[Piece], points: Sequence[Array]) -> list[Array]:
    """1 on the front of the head, with the eyes, lashes and teeth that lie there, and less on the ears and the back."""
    bare = [piece.original not in copier.worn and not hair.is_fitted(piece.original) for piece in pieces]
    head, forward = np.empty((0, 3)), _FORWARD
    for chosen in ([piece.is_skin for piece in pieces], bare):  # the head may be a mesh that is no part of the body
        if not len(head) and any(chosen):
            head, forward = _head(copier, [*compress(zip((p.copy for p in pieces), points, strict=True), chosen)])
    if not len(head):
        return [np.zeros(len(own)) for own in points]
    low, high = head.min(0), head.max(0)
    middle, reach = (low + high) / 2, 0.55 * (high - low)
    return [
        (np.abs(own - middle) < reach).all(1)
        * shows
        * np.where((own - middle) @ forward > -0.1 * reach.min(), 1, _BACK)
        for own, shows in zip(points, bare, strict=True)
    ]


def _head(copier: Copier, skin: Sequence[tuple[Object, Array]]) -> tuple[Array, Array]:
    """The points of the head, and the way that it looks."""
    points = np.concatenate([own for _, own in skin])
    if not (rig := next(filter(None, (modifiers.rig_of(copy) for copy, _ in skin)), None)):
        return points[points[:, 2] > points[:, 2].max() - _HEAD_SHARE * np.ptp(points[:, 2])], _FORWARD
    skeleton = rigs.read(rig, np.diag([copier.metres] * 3 + [1]))
    weights = [(bone_weights(copy, rig).under(skeleton.names), own) for copy, own in skin]
    count = len(skeleton.names)
    moved = sum(
        (sum_by(w.group, w.value[:, None] * np.c_[own, np.ones(len(own))][w.vertex], count) for w, own in weights),
        np.zeros((count, 4)),
    )
    centres = moved[:, :3] / np.maximum(moved[:, 3:], 1e-9)
    on_head = roles.find(skeleton, moved[:, 3], centres, _UP, rigs.chosen_roles(rig))[0] == roles.HEAD
    shares = np.concatenate([np.bincount(w.vertex, w.value * on_head[w.group], w.count) for w, _ in weights])
    sides = np.array([*map(roles.leftness, skeleton.names)])
    forward = unit(np.cross(sides @ (skeleton.heads - skeleton.heads.mean(0)), _UP))
    return points[shares > 0.5], forward if forward.any() else _FORWARD

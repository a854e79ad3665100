"""Where a garment's vertices go on a character: by the body that it was made on, or by its own armature."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from bpy.types import Object

from ... import limits
from ...blender import arrays, bones, materials, resting
from ...blender.stage import Stage
from ...blender.vertex_groups import Weights
from ...engine.hair.head import fit_similarity
from ...engine.match import carrying, easing, posing
from ...engine.match.cloth import Cloth
from ...engine.match.match import Match
from ...engine.match.skeleton import Skeleton
from ...engine.rigid import keep_rigid, rigid_parts
from ...errors import DigiFitError
from ...geometry import neighbours
from ...geometry.mesh import Array, extent, join, length, transform
from ...preview import modifiers
from ...store import state
from ...store.digest import digest
from ...store.records import stored
from ..match import skeletons
from ..match.bodies import Body, Recent
from ..read import validate
from ..read.rig import bone_weights
from .weighting import Ties

# Modifiers that shape a garment by other objects, which stay behind. Their work is kept in the vertices.
ATTACHING = {"SHRINKWRAP", "SURFACE_DEFORM", "MESH_DEFORM", "LATTICE", "HOOK", "CURVE", "WARP", "DATA_TRANSFER"}
_TALL = 1.7  # metres: the body that the lengths in match/ are meant for
_LEAST_SIZE = 0.15  # metres. Smaller things on an outfit's armature, such as eyes, have no say in its fit

_outfits = Recent[Array](1)


@dataclass
class Garment:
    """A garment at rest, in world space."""

    obj: Object
    points: Array
    triangles: Array
    weights: Weights  # on its armature's bones
    metal: Array

    @classmethod
    def read(cls, stage: Stage, obj: Object) -> "Garment":
        shaping = [m.name for m in modifiers.leading(obj) if m.type in ATTACHING and m.show_render]
        with resting.copy(stage, obj, [*shaping, *(m.name for m in obj.modifiers if m.type == "MIRROR")]) as copy:
            shown, rig = stage.evaluated(copy), armature_of(obj)
            points = transform(arrays.matrix(shown.matrix_world), arrays.positions(shown.data))
            validate.finite(obj.name, points)
            weights = bone_weights(shown, rig) if rig else Weights.from_dense([], np.empty((len(points), 0)))
            if rig and obj.parent_type == "BONE" and not weights.names:
                weights = Weights.from_dense([obj.parent_bone], np.ones((len(points), 1)))
            return cls(obj, points, arrays.triangles(shown.data), weights, materials.metal_vertices(shown))


def armature_of(obj: Object) -> Object | None:
    carried = obj.parent and obj.parent_type in {"BONE", "ARMATURE"}
    return modifiers.rig_of(obj) or (obj.parent if carried else None)


@dataclass
class Cut:
    """A garment on the character, in the character's space."""

    ties: Ties  # with its points
    extra: list[str]  # its weighted bones that stand for no part of a body, such as a skirt's
    turn: Array  # (4, 4) in world space: takes the garment to about the character's place and heading


def from_standard(stage: Stage, source: Garment, standard: Body, character: Body, match: Match) -> Cut:
    before, size = transform(standard.from_world, source.points), _size(standard)
    _require_near(source, before, standard)
    with standard.surface.in_bulk(stage):
        cloth = Cloth(before, before @ standard.ups[0] * match.gap_scale, source.triangles, standard.surface, size)
    with character.surface.in_bulk(stage):
        after = carrying.carry(cloth, match, character.surface)
        after = carrying.level_soles(cloth, after, character.surface, character.ups[0])[cloth.rows]
        ties = _hardened(source, before * match.gap_scale, after, character, match.gap_scale * size)
    extra = []
    if (own := armature_of(source.obj)) and source.weights.names:
        skeleton, (rig, weighted) = skeletons.read(own, standard.from_world), skeletons.skin_bones(standard)
        same = bones.counterparts(own, rig) if rig else {}
        known = skeleton.above(np.array([same.get(name) in weighted for name in skeleton.names]))
        extra = _extra(source, skeleton, known if known.any() else _within(skeleton, skeleton.heads, standard))
    turn = np.linalg.inv(character.from_world) @ standard.from_world
    return Cut(ties, extra, turn)


def from_armature(stage: Stage, source: Garment, outfit: Sequence[Garment], character: Body) -> Cut:
    """The outfit holds the source, and all else that was made with it."""
    own, (rig, weighted) = armature_of(source.obj), skeletons.skin_bones(character)
    placed = [transform(character.from_world, one.points) for one in outfit]
    place = next(number for number, one in enumerate(outfit) if one is source)
    before, extra, scale = placed[place], [], 1.0
    if own and own.data.bones:
        skeleton = skeletons.read(own, character.from_world)
        known = np.isin(skeleton.names, list(weighted))
        if own != rig:
            matrices, known = skeletons.pose_onto(own, skeleton, character)
            placed = [
                _posed(points, one.weights, skeleton, matrices) for points, one in zip(placed, outfit, strict=True)
            ]
            known |= _within(skeleton, posing.skinned(skeleton.heads, np.eye(len(known)), matrices), character)
            scale = float(np.median(np.linalg.svd(matrices[:, :3, :3])[1]))
        extra = _extra(source, skeleton, known)
    _require_near(source, placed[place], character)
    size, up = _size(character), character.ups[0]
    points, triangles = join([(points, one.triangles) for points, one in zip(placed, outfit, strict=True)])
    owner = np.repeat(np.arange(len(outfit)), [len(points) for points in placed])

    def eased() -> Array:
        made = scale * length(character.from_world[:3, 2]) * np.concatenate([one.points[:, 2] for one in outfit])
        cloth = Cloth(points, made, triangles, character.surface, size)
        sizes = np.array([extent(points) / size for points in placed])
        counted = (sizes > _LEAST_SIZE) | (sizes == sizes.max())
        moved = easing.ease(stage, cloth, counted[owner[triangles[cloth.faces, 0]]], character.surface)
        return carrying.level_soles(cloth, moved, character.surface, up)[cloth.rows]

    after = _outfits.get(digest([points, triangles, character.shape]), eased)[owner == place]
    turn = fit_similarity(source.points, character.in_world(after))
    turn[:3, :3] *= scale / np.cbrt(np.linalg.det(turn[:3, :3]))
    return Cut(_hardened(source, before * scale, after, character, size), extra, turn)


def _size(body: Body) -> float:
    """1 for anyone of about human size."""
    size = extent(body.surface.points) / _TALL
    return size / float(np.clip(size, 0.8, 1.25))


def _require_near(source: Garment, points: Array, body: Body) -> None:
    heights = body.surface.under(points[:: 1 + len(points) // 500]).heights
    if np.abs(heights).min() > limits.MAX_DISTANCE * _size(body) or extent(points) > limits.MAX_SIZE_RATIO * extent(
        body.points
    ):
        raise DigiFitError(
            '"{}" does not sit on "{}". Move and scale it there, or pick the body that it was made on.',
            source.obj.name,
            body.obj.name,
        )


def _posed(points: Array, weights: Weights, skeleton: Skeleton, matrices: Array) -> Array:
    """What has no weights goes with the nearest bone."""
    shares = weights.under(skeleton.names).dense()
    if len(loose := np.flatnonzero(shares.sum(1) == 0)):
        shares[loose, neighbours.nearest(points[loose], (skeleton.heads + skeleton.tails) / 2)] = 1
    return posing.skinned(points, shares / shares.sum(1, keepdims=True), matrices)


def _within(skeleton: Skeleton, heads: Array, body: Body) -> Array:
    """The bones that lie inside the skin, with all that hangs on them; or that such bones hang on."""
    outside = body.surface.under(heads).heights > 0
    return skeleton.above(~skeleton.above(outside))


def _extra(source: Garment, skeleton: Skeleton, known: Array) -> list[str]:
    return [
        name
        for name, is_known in zip(skeleton.names, known, strict=True)
        if not is_known and name in source.weights.names
    ]


def _hardened(source: Garment, before: Array, after: Array, character: Body, size: float) -> Ties:
    """Buttons and buckles keep their shape and size. Plates keep their shape, and grow with the body."""
    stiff = source.metal | (state.is_layer(source.obj) and stored(source.obj).rigid)
    feet = character.surface.under(after)
    rigid = rigid_parts(before / size, source.triangles, feet.normals, stiff)
    small = rigid_parts(before / size, source.triangles, feet.normals) if stiff.any() else rigid
    points = keep_rigid(before, keep_rigid(before, after, rigid, scale=True), small)
    anchors = character.surface.skin.source[feet.corners]
    return Ties(points, source.triangles, anchors, feet.shares, feet.heights / size, rigid, stiff)

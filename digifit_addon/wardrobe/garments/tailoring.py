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
from ...engine.match import carrying, easing, hanging, placing, posing, roles
from ...engine.match.anatomy import COUNT, DIGITS, HANDS, LEGS, SPARE, Anatomy
from ...engine.match.cloth import Cloth
from ...engine.match.match import Match
from ...engine.match.skeleton import Skeleton
from ...engine.rigid import keep_rigid, rigid_parts
from ...errors import DigiFitError
from ...geometry import neighbours
from ...geometry.mesh import Array, extent, join, length, smoothstep, transform
from ...preview import modifiers
from ...store import state
from ...store.digest import digest
from ...store.records import stored
from ..match import rigs, skeletons
from ..match.bodies import Body, Recent
from ..read import validate
from ..read.rig import bone_weights
from . import faults
from .weighting import Ties, linings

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
    fault: str  # what went wrong, if anything did


def from_standard(stage: Stage, source: Garment, standard: Body, character: Body, match: Match) -> Cut:
    before, size = transform(standard.from_world, source.points), _size(standard)
    _require_near(source, before, standard)
    anatomy, skin = standard.humanoid.anatomy, character.humanoid.skin
    hands = anatomy.shares[:, HANDS.ravel()].sum(1) if anatomy and anatomy.fingers else None
    with standard.surface.in_bulk(stage):
        levels = before @ standard.ups[0] * match.gap_scale
        cloth = Cloth(before, levels, source.triangles, standard.surface, size, hands)
    with skin.in_bulk(stage):
        carried = carrying.carry(cloth, match, character.humanoid, anatomy)
    after, worn_on, missing, hat, astray = (values[cloth.rows] for values in carried)
    with character.surface.in_bulk(stage):
        ties = _hardened(source, before * match.gap_scale, after, worn_on, character, match.gap_scale * size)
    ties.whole, ties.linings = hat > 0, linings(before / size, source.triangles, cloth.feet.normals[cloth.rows])
    ties.heights = ties.heights * (1 - missing)
    if anatomy:
        loose = smoothstep(carrying.CLOSE, carrying.LOOSE, cloth.feet.heights / size)
        loose = cloth.smooth(loose[:, None], 0.02, tolerance=0.003 / size)[cloth.rows, 0].clip(0, 1)
        loose *= 1 - match.unlikeness  # a hem that hung by the knees may lie on a cartoon's hips
        made = _own_parts(source, standard.donor.rig, anatomy)
        under = cloth.feet.of(anatomy.shares)[cloth.rows] * (1 - made.sum(1, keepdims=True))
        ties.parts = made * np.maximum(loose, missing)[:, None] + under * missing[:, None]
        ties.parts[:, DIGITS.ravel()] = 0  # it may have other fingers
    extra = []
    if (own := armature_of(source.obj)) and source.weights.names:
        skeleton, (rig, weighted) = rigs.read(own, standard.from_world), skeletons.skin_bones(standard)
        same = bones.counterparts(own, rig) if rig else {}
        known = skeleton.above(np.array([same.get(name) in weighted for name in skeleton.names]))
        extra = _extra(source, skeleton, known if known.any() else _within(skeleton, skeleton.heads, standard))
    turn = np.linalg.inv(character.from_world) @ standard.from_world
    return Cut(ties, extra, turn, faults.find(before, ties.points, source.triangles, astray))


def from_armature(stage: Stage, source: Garment, outfit: Sequence[Garment], character: Body) -> Cut:
    """The outfit holds the source, and all else that was made with it."""
    own, (rig, weighted) = armature_of(source.obj), skeletons.skin_bones(character)
    placed = [transform(character.from_world, one.points) for one in outfit]
    place = next(number for number, one in enumerate(outfit) if one is source)
    before, extra, scale = placed[place], [], 1.0
    if own and own.data.bones:
        skeleton = rigs.read(own, character.from_world)
        known = np.isin(skeleton.names, list(weighted))
        if own != rig:
            matrices, known = skeletons.pose_onto(own, skeleton, character)
            placed = [
                _posed(points, one.weights, skeleton, matrices) for points, one in zip(placed, outfit, strict=True)
            ]
            known |= _within(skeleton, posing.skinned(skeleton.heads, np.eye(len(known)), matrices), character)
            scale = float(np.median(np.linalg.svd(matrices[:, :3, :3])[1]))
        extra = _extra(source, skeleton, known)
    elif found := _placed(source, before, character):
        placed[place], scale = found
    _require_near(source, placed[place], character)
    size, up, skin = _size(character), character.ups[0], character.humanoid.skin
    points, triangles = join([(points, one.triangles) for points, one in zip(placed, outfit, strict=True)])
    owner = np.repeat(np.arange(len(outfit)), [len(points) for points in placed])

    def eased() -> Array:
        made = scale * length(character.from_world[:3, 2]) * np.concatenate([one.points[:, 2] for one in outfit])
        cloth = Cloth(points, made, triangles, skin, size)
        sizes = np.array([extent(points) / size for points in placed])
        counted = (sizes > _LEAST_SIZE) | (sizes == sizes.max())
        counted, start = counted[owner[triangles[cloth.faces, 0]]], cloth.points
        if own and own != rig and (anatomy := character.humanoid.anatomy):
            start = easing.take_in(stage, cloth, counted, character.surface, anatomy)
            if (on_head := _on_head(outfit, rigs.read(own, np.eye(4)))) is not None:
                hoods = np.zeros((len(start), 1))
                hoods[cloth.rows, 0] = on_head
                start = cloth.flat(hanging.off_the_head(cloth, start, cloth.flat(hoods)[:, 0], character.humanoid))
        with skin.in_bulk(stage):
            return carrying.level_soles(cloth, easing.ease(stage, cloth, start, counted, skin), skin, up)[cloth.rows]

    after = _outfits.get(digest([points, triangles, character.shape, character.rig_digest, own == rig]), eased)[
        owner == place
    ]
    turn = fit_similarity(source.points, character.in_world(after))
    turn[:3, :3] *= scale / np.cbrt(np.linalg.det(turn[:3, :3]))
    ties = _hardened(source, before * scale, after, _own_leg(source, own, after, character), character, size)
    ties.linings = linings(
        ties.points / size,
        source.triangles,
        character.surface.skin.normals[character.surface.skin.welded[ties.anchors[:, 0]]],
    )
    return Cut(ties, extra, turn, faults.find(before, ties.points, source.triangles))


def _on_head(outfit: Sequence[Garment], skeleton: Skeleton) -> Array | None:
    """1 for the vertices of hats and hoods, and 0 for those of the other garments. None if no bone is named a head."""
    names = [name for name, role in zip(skeleton.names, roles.named(skeleton), strict=True) if role == roles.HEAD]
    shares = [one.weights.under(names).totals() / np.maximum(one.weights.totals(), 1e-9) for one in outfit]
    return np.concatenate([np.full(len(each), float(each.max() > 0.6)) for each in shares]) if names else None


def _placed(source: Garment, points: Array, character: Body) -> tuple[Array, float] | None:
    anatomy = character.humanoid.anatomy
    return placing.place(points, source.triangles, character.surface, anatomy, _size(character)) if anatomy else None


def _own_leg(source: Garment, own: Object | None, points: Array, character: Body) -> Array:
    """The skin under each point. Cloth that the artist weighted to one leg takes no skin of the other."""
    surface, anatomy = character.surface, character.humanoid.rigged
    feet = character.humanoid.skin.under(points)
    if not (own and anatomy):
        return feet.places
    made, found = _own_parts(source, character.donor.rig, anatomy), surface.under(feet.places).of(anatomy.shares)
    for leg, other in (LEGS, LEGS[::-1]):
        rows = np.flatnonzero((made[:, leg].sum(1) > 0.9) & (found[:, other].sum(1) > 0.5))
        skin = surface.points[anatomy.shares[:, leg].sum(1) > 0.5]
        if len(rows) and len(skin):
            feet.places[rows] = skin[neighbours.nearest(points[rows], skin)]
    return feet.places


def _own_parts(source: Garment, rig: Object | None, anatomy: Anatomy) -> Array:
    """(V, parts): the shares of the artist's weights that are on the bones of this rig."""
    own, shares = armature_of(source.obj), np.zeros((len(source.points), COUNT), np.float32)
    if own and rig and anatomy.bones:
        same, weights = bones.counterparts(own, rig), source.weights
        part = np.array([anatomy.bones.get(same.get(name, ""), SPARE) for name in weights.names], int)
        np.add.at(shares, (weights.vertex, part[weights.group]), weights.value / weights.totals()[weights.vertex])
        shares[:, SPARE] = 0
    return shares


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


def _hardened(source: Garment, before: Array, after: Array, worn_on: Array, character: Body, size: float) -> Ties:
    """Buttons and buckles keep their shape and size. Plates keep their shape, and grow with the body."""
    stiff = source.metal | (state.is_layer(source.obj) and stored(source.obj).rigid)
    feet = character.surface.under(worn_on)
    rigid = rigid_parts(before / size, source.triangles, feet.normals, stiff)
    small = rigid_parts(before / size, source.triangles, feet.normals) if stiff.any() else rigid
    points = keep_rigid(before, keep_rigid(before, after, rigid, scale=True), small)
    anchors = character.surface.skin.source[feet.corners]
    return Ties(points, source.triangles, anchors, feet.shares, length(after - feet.places) / size, rigid, stiff)

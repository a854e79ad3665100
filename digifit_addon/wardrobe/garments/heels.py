"""Measuring a shoe against the feet that wear it. preview/heels.py says what is kept."""

from collections.abc import Sequence

import numpy as np
from bpy.types import Object

from ...blender import arrays, space
from ...blender.bvh import Bvh
from ...blender.stage import open_stage
from ...engine import heels
from ...engine.match.anatomy import FOOT, Anatomy
from ...geometry.mesh import Array, extent, transform, unit
from ...preview import heels as preview
from ...store import state
from ...store.character import Character
from ...store.records import stored
from ..match.bodies import Body
from ..read.reading import Reader
from .tailoring import Garment, armature_of

_SOLED = 0.15  # of a foot has a shoe beneath it. A train that lies on the floor has not


def after_bake(character: Character, garments: Sequence[tuple[Object, Array]]) -> None:
    """Each garment comes with its points in character space. Only those that may have a heel are measured."""
    with open_stage() as stage:
        reader = Reader(stage, character.body)
        levels = np.concatenate([reader.read(part, as_body=True).points @ reader.up for part in character.parts])
    for garment, points in garments:
        is_high = (points @ reader.up).min() < levels.min() - _high(np.ptp(levels))
        if is_high or preview.RECORD in garment or stored(garment).heel_choice > 0:
            measure(character, garment)


def _high(tall: float) -> float:
    return heels.HIGH * tall / float(np.clip(tall, 1.3, 2.1))


def measure(character: Character, shoe: Object) -> bool:
    """False if it has no sole under a foot, or if that has no bone which the shoe follows."""
    if shoe.type == "MESH" and state.is_local(shoe):
        with space.object_mode(), open_stage() as stage:
            record = _record(Body.read(stage, character.body), Garment.read(stage, shoe))
        shoe.pop(preview.RECORD, None)
        if record:
            shoe[preview.RECORD] = record
    return preview.RECORD in shoe


def _foot_bones(rig: Object, anatomy: Anatomy, foot: int, moving: Sequence[str]) -> list[str]:
    """The one that holds the others comes first."""
    bones = [rig.data.bones[name] for name, part in anatomy.bones.items() if part == foot]
    used = {above for bone in bones if bone.name in moving for above in (bone, *bone.parent_recursive)}
    used = {bone for bone in used if bone in bones and (bone.name in moving or bone.use_deform)}
    return [bone.name for bone in sorted(used, key=lambda bone: (len(bone.parent_recursive), -bone.length, bone.name))]


def _record(body: Body, shoe: Garment) -> dict[str, object] | None:
    rig, anatomy = body.donor.rig, body.humanoid.rigged
    if not (rig and anatomy and armature_of(shoe.obj) == rig):
        return None
    skin, points, up = body.surface.points, transform(body.from_world, shoe.points), anatomy.axes[2]
    from_rig, tree, floor = body.from_world @ space.rest_matrix(rig), Bvh(points, shoe.triangles), (skin @ up).min()
    feet, angles, rises = [], [], []
    for side, foot in zip("LR", FOOT, strict=True):
        names, own = _foot_bones(rig, anatomy, foot, body.donor.weights.names), skin[anatomy.shares[:, foot] > 0.5]
        if not (names and len(own)):
            continue
        ankle = transform(from_rig, np.array(rig.data.bones[names[0]].head_local))
        flat = (own - own.mean(0)) @ anatomy.axes[:2].T
        way = np.linalg.eigh(flat.T @ flat + np.diag([0, 0.2 * (flat**2).sum()]))[1][:, 1]  # toes may be turned out
        frame = np.array([-np.sign(way[1]) * way @ anatomy.axes[:2], up])
        axis = np.cross(up, frame[0]) * np.sign(np.linalg.det(from_rig))
        for name in names:
            rest = from_rig @ arrays.matrix(rig.data.bones[name].matrix_local)
            feet.append({"bone": name, "side": side, "axis": unit(np.linalg.solve(rest[:3, :3], axis)).tolist()})
        shares = shoe.weights.under(names).totals() / np.maximum(shoe.weights.totals(), 1e-9)
        rows, spots = np.flatnonzero(shares > 0.2), own[:: 1 + len(own) // 200]
        beneath = tree.cast(spots, np.tile(-up, (len(spots), 1)), extent(skin))[0]
        if len(rows) and len(beneath) > _SOLED * len(spots):
            places, span = (points[rows] - ankle) @ frame.T, (own - ankle) @ frame.T
            angles.append(heels.resting_angle(places, shares[rows], (span.min(0) + span.max(0)) / 2))
            rises.append(heels.rises(places, shares[rows], floor - ankle @ up))
    if not angles:
        return None
    return {
        "version": preview.VERSION,
        "feet": feet,
        "up": np.linalg.solve(from_rig[:3, :3], up).tolist(),
        "angle": float(np.mean(angles)),
        "rises": np.max(rises, axis=0).tolist(),
        "high": bool(np.max(rises, axis=0)[0] > _high(np.ptp(skin @ up))),
    }

"""Heels in model files: for good in an applied outfit, and as data in a package."""

from collections.abc import Sequence

import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ..blender import arrays, shape_keys, space
from ..geometry.mesh import Array, transform, unit
from ..preview import heels, modifiers
from ..preview.heels import Stance
from ..store.character import Character
from ..wardrobe.read.rig import bone_weights
from .vertex_data import Y_UP


def stand(rig: Object, meshes: Sequence[Object], stance: Stance, metres: float) -> None:
    """Make the stance the rest pose of a copy of its rig, which is in metres, and of meshes in world space.

    The bones move but keep their axes, so that any clip for this skeleton keeps the heel.
    """
    rise, tips = np.array(stance.rise) * metres, []
    for name, turn in stance.turns.items():
        foot = rig.data.bones[name]
        tip = arrays.matrix(foot.matrix_local @ turn.to_matrix().to_4x4() @ foot.matrix_local.inverted())
        tips.append(([name, *(bone.name for bone in foot.children_recursive)], tip))
    to_world = arrays.matrix(rig.matrix_basis)
    for mesh in (mesh for mesh in meshes if modifiers.rig_of(mesh) == rig):
        weights, moves = bone_weights(mesh, rig), []
        for names, tip in tips:
            shares = weights.under(names).totals() / np.maximum(weights.totals(), 1e-9)
            moves.append((shares[:, None], to_world @ tip @ np.linalg.inv(to_world)))
        for key in shape_keys.blocks(mesh):
            arrays.put(key.points, "co", _moved(shape_keys.points(key), moves) + to_world[:3, :3] @ rise)
        arrays.set_positions(mesh.data, _moved(arrays.positions(mesh.data), moves) + to_world[:3, :3] @ rise)
        mesh.data.update()
    with space.editing(rig.data):
        for names, tip in tips:
            toes = [rig.data.edit_bones[name] for name in names[1:]]
            for bone in toes:
                bone.use_connect = False
            for bone in toes:
                shift = Matrix(tip.tolist()) @ bone.head - bone.head
                bone.head, bone.tail = bone.head + shift, bone.tail + shift
    rig.data.transform(Matrix.Translation(rise.tolist()))


def _moved(points: Array, moves: Sequence[tuple[Array, Array]]) -> Array:
    return sum((shares * (transform(matrix, points) - points) for shares, matrix in moves), points)


def entry(character: Character, shoe: Object, metres: float) -> dict[str, object]:
    """What a garment adds to its entry in a package's manifest."""
    if shoe not in character.members or not (stance := heels.stance(character, shoe)):
        return {}
    rig, feet = stance.rig, []
    to_model = Y_UP @ space.rest_matrix(rig)[:3, :3]
    sides = {foot["bone"]: foot["side"] for foot in shoe[heels.RECORD]["feet"]}
    for name, turn in stance.turns.items():
        across = to_model @ (rig.data.bones[name].matrix_local.to_3x3() @ turn.axis) * np.sign(np.linalg.det(to_model))
        feet.append(
            {"bone": name, "side": sides.get(name), "axis": _listed(turn.axis), "across": _listed(unit(across))}
        )
    return {
        "heel": {
            "angle": round(heels.angle(shoe), 4),
            "height": round(heels.rise(shoe), 6),
            "rise": _listed(metres * to_model @ stance.rise),
            "feet": feet,
            "roots": [bone.name for bone in rig.data.bones if not bone.parent],
        }
    }


def _listed(vector: object) -> list[float]:
    return [round(value, 6) for value in np.array(vector, float).tolist()]

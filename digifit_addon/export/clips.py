"""A character's own actions, sampled on copies, and laid out again in the way that each exporter reads.

Sampling takes constraints, drivers, units and NLA out of the exporters' hands.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import bpy
import numpy as np
from bpy.types import ID, Action, Key, Object
from mathutils import Matrix

from ..blender import actions, arrays, shape_keys
from ..blender.actions import Played
from ..blender.stage import Stage
from ..errors import DigiFitError
from ..geometry.mesh import Array

MAX_FRAMES = 100_000
_STILL = 1e-5


@dataclass
class Clip:
    name: str
    frames: Array
    poses: dict[Object, tuple[Array, Array]] = field(default_factory=dict)  # (F, 4, 4) world and (F, B, 4, 4) bones
    keys: dict[Object, dict[str, Array]] = field(default_factory=dict)  # the values of the keys that move


def _plays(rigs: Sequence[Object], keys: Sequence[Key], more: Sequence[Action]) -> dict[str, dict[ID, Played]]:
    """For each clip, what each rig or set of keys plays in it."""
    plays: dict[str, dict[ID, Played]] = {}
    for rig in rigs:
        for played in actions.of(rig):
            plays.setdefault(played.action.name, {}).setdefault(rig, played)
    for action in more if rigs else ():
        plays.setdefault(action.name, {}).setdefault(rigs[0], Played(action, None))
    together, of_rigs = "", set(plays)
    for owner in keys:
        for played in actions.of(owner):
            name = played.action.name
            if played.action == owner.animation_data.action and name not in of_rigs:
                name = together = together or name  # garments must not morph apart from the body
            plays.setdefault(name, {}).setdefault(owner, played)
    return plays


def sample(
    stage: Stage, rigs: Sequence[Object], meshes: Sequence[Object], more: Sequence[Action], animated: bool
) -> list[Clip]:
    """These are copies on the stage, whose drivers read one another. They are left with no keyframes."""
    keyed = [mesh for mesh in meshes if shape_keys.sliders(mesh)]
    owners: list[ID] = [*rigs, *(mesh.data.shape_keys for mesh in keyed)]
    plays, clips = _plays(rigs, owners[len(rigs) :], more), []  # type: ignore[arg-type]
    for owner in owners:
        actions.stop(owner)
    (rest,) = _shots(stage, rigs, keyed, [stage.scene.frame_current])
    for name, parts in plays.items() if animated else ():
        ranges = np.array([played.action.frame_range for played in parts.values()])
        first, last = math.floor(ranges.min()), math.ceil(ranges.max())
        if last - first > MAX_FRAMES:
            raise DigiFitError('The action "{}" is {} frames long; the limit is {}.', name, last - first, MAX_FRAMES)
        clip = Clip(name, np.arange(first, max(last, first + 1) + 1))
        for owner, played in parts.items():
            actions.play(owner, played)
        shots = list(_shots(stage, rigs, keyed, clip.frames.tolist()))
        for owner in parts:
            actions.stop(owner)
        for rig in rigs:
            world, bones = (np.array(matrices) for matrices in zip(*(shot[rig] for shot in shots), strict=True))
            if rig in parts or _moves(world, rest[rig][0]) or _moves(bones, rest[rig][1]):
                clip.poses[rig] = np.linalg.inv(rest[rig][0]) @ world, bones
        for mesh in keyed:
            tracks = zip(
                shape_keys.blocks(mesh), np.array([shot[mesh][0] for shot in shots]).T, rest[mesh][0], strict=True
            )
            if moving := {key.name: track for key, track, still in tracks if _moves(track, still)}:
                clip.keys[mesh] = moving
        if clip.poses or clip.keys:
            clips.append(clip)
    return clips


def _moves(values: Array, still: Array) -> bool:
    return bool(np.abs(values - still).max(initial=0) > _STILL)


def _shots(
    stage: Stage, rigs: Sequence[Object], keyed: Sequence[Object], frames: Sequence[int]
) -> Iterator[dict[Object, tuple[Array, ...]]]:
    """Only frame_set evaluates here. Unlike a view layer's update, it writes no value back to the objects."""
    for frame in frames:
        stage.scene.frame_set(frame)
        graph, shot = stage.view_layer.depsgraph, dict[Object, tuple[Array, ...]]()
        for rig in rigs:
            posed = rig.evaluated_get(graph)
            shot[rig] = arrays.matrix(posed.matrix_world), _matrices(posed.pose.bones, "matrix")
        for mesh in keyed:
            keys = mesh.data.shape_keys.evaluated_get(graph).key_blocks
            shot[mesh] = (arrays.get(keys, "value") * ~arrays.get(keys, "mute", dtype=bool),)
        yield shot


def _matrices(items: arrays.Items, name: str) -> Array:
    return arrays.get(items, name, 16).reshape(-1, 4, 4).transpose(0, 2, 1).astype(float)


def _channels(matrices: Array) -> dict[str, Array]:
    parts = zip(*(Matrix(matrix).decompose() for matrix in matrices), strict=True)
    return dict(zip(("location", "rotation_quaternion", "scale"), map(np.array, parts), strict=True))


def _pose_curves(rig: Object, motion: Array, bones: Array, metres: float) -> dict[str, Array]:
    """For a rig that has been scaled to metres, and that holds its place in its delta transforms."""
    motion, bones = motion.copy(), bones.copy()
    motion[:, :3, 3] *= metres
    bones[..., :3, 3] *= metres
    curves = _channels(motion)
    curves["location"] = (curves["location"] * rig.delta_scale) @ np.array(rig.delta_rotation_quaternion.to_matrix()).T
    number = {bone.name: index for index, bone in enumerate(rig.pose.bones)}
    for bone in rig.pose.bones:
        rest, posed = arrays.matrix(bone.bone.matrix_local), bones[:, number[bone.name]]
        if bone.parent:
            rest = (
                bones[:, number[bone.parent.name]] @ np.linalg.inv(arrays.matrix(bone.parent.bone.matrix_local)) @ rest
            )
        # Not the plain inverse: a bone may be scaled to nothing.
        if _moves(own := np.linalg.pinv(rest) @ posed, np.eye(4)):
            curves |= {bone.path_from_id(name): values for name, values in _channels(own).items()}
    return curves


def _key_curves(mesh: Object, clips: Sequence[Clip], clip: Clip | None) -> dict[str, Array]:
    """Every key that any clip moves, so that each clip also undoes the others. With no clip, at rest."""
    moved = {name for other in clips for name in other.keys.get(mesh, ())}
    tracks: Mapping[str, Array] = clip.keys.get(mesh, {}) if clip else {}
    return {
        key.path_from_id("value"): tracks.get(key.name, np.full(len(clip.frames) if clip else 1, key.value))[:, None]
        for key in shape_keys.sliders(mesh)
        if key.name in moved
    }


def _action(stage: Stage, owner: ID, frames: Array, curves: Mapping[str, Array]) -> Action:
    action = stage.adopt(bpy.data.actions.new("Clip"))
    actions.fill(owner, action, frames, curves)
    return action


def _stash(stage: Stage, owner: ID, name: str, frames: Array, curves: Mapping[str, Array], mute: bool) -> None:
    action = _action(stage, owner, frames, curves)
    owner.animation_data.action = None
    track = owner.animation_data.nla_tracks.new()
    strip = track.strips.new(name, int(frames[0]), action)
    track.name, track.mute, strip.name, strip.extrapolation = name, mute, name, "NOTHING"


def lay_out_for_gltf(stage: Stage, clips: Sequence[Clip], metres: float) -> None:
    """Its exporter makes one animation of the NLA tracks that share a name, muted or not."""
    for clip in clips:
        for rig, pose in clip.poses.items():
            _stash(stage, rig, clip.name, clip.frames, _pose_curves(rig, *pose, metres), mute=True)
        for mesh in clip.keys:
            _stash(stage, mesh.data.shape_keys, clip.name, clip.frames, _key_curves(mesh, clips, clip), mute=True)


def lay_out_for_fbx(stage: Stage, clips: Sequence[Clip], metres: float, holder: Object) -> None:
    """Its exporter makes a take of each object's strips, with whatever the keys do meanwhile.

    So the clips follow one another, after frame 0, whose pose becomes the default. holder marks those with no rig.
    """
    spans = [np.zeros(1)]
    for clip in clips:
        spans.append(frames := clip.frames - clip.frames[0] + spans[-1][-1] + 2)
        posed = {rig: _pose_curves(rig, *pose, metres) for rig, pose in clip.poses.items()}
        for owner, curves in (posed or {holder: {"location": np.zeros((len(frames), 3))}}).items():
            _stash(stage, owner, clip.name, frames, curves, mute=False)
    for mesh in {mesh for clip in clips for mesh in clip.keys}:
        parts = [_key_curves(mesh, clips, clip) for clip in (None, *clips)]
        curves = {path: np.concatenate([part[path] for part in parts]) for path in parts[0]}
        _action(stage, mesh.data.shape_keys, np.concatenate(spans), curves)

"""Helper bones on a model file's copy of the rig, and their keys in its clips."""

from collections.abc import Sequence

import numpy as np
from bpy.types import Object

from ..blender import arrays, space
from ..engine import helper_bones
from ..engine.helper_bones import skinned
from ..engine.push import SETTLED
from ..geometry.mesh import Array, length, transform
from .clips import Clip
from .loose import Loose


def add_bones(rig: Object, loose: Loose) -> None:
    to_rig = np.linalg.inv(loose.from_rig)
    with space.editing(rig.data):
        edited = rig.data.edit_bones
        for new in (*loose.new_bones, *loose.colliders):
            bone, frame = edited.new(new.name), to_rig @ new.frame
            bone.head, bone.tail = transform(frame, np.array([(0, 0, 0), (0, new.length, 0)])).tolist()
            bone.align_roll(frame[:3, 2].tolist())
            bone.parent = edited[new.parent]
        for name in loose.helpers:
            edited[name].use_connect = False  # or it could only turn


def add_keys(rig: Object, loose: Loose, clips: Sequence[Clip]) -> None:
    """Change the sampled poses, so that the helpers show the push."""
    posed = rig.pose.bones
    number = {bone.name: index for index, bone in enumerate(posed)}
    rest = np.array([arrays.matrix(bone.bone.matrix_local) for bone in posed])
    to_bones = np.linalg.inv(loose.from_rig @ rest)
    carrying, helpers = ([number[name] for name in names] for names in (loose.bones, loose.helpers))
    # Bones that carry no cloth themselves, such as the ends of chains, go with the helper above them.
    lines = {number[bone.name]: [bone, *bone.parent_recursive] for bone in posed}
    leads = {index: next((b.name for b in line if b.name in loose.helpers), None) for index, line in lines.items()}
    moved = {index: loose.helpers.index(lead) for index, lead in leads.items() if lead}
    for matrices in (clip.poses[rig][1] for clip in clips if rig in clip.poses):
        poses = loose.from_rig @ matrices @ to_bones
        changes = _changes(loose, poses[:, carrying], poses[:, helpers])
        for index, helper in moved.items():
            matrices[:, index] = (
                np.linalg.inv(loose.from_rig) @ changes[:, helper] @ loose.from_rig @ matrices[:, index]
            )


def _changes(loose: Loose, poses: Array, helpers: Array) -> Array:
    """For each frame, what to do to each helper after its pose (F, H, 4, 4)."""
    proxy = loose.push.proxy
    some = slice(None, None, 1 + len(proxy.skin_rest) // 200)
    from_cloth = np.linalg.pinv(helpers[:, :1]) @ poses  # so that walking along is no change of pose
    keys = helper_bones.key_frames(np.array([skinned(proxy.skin_rest[some], loose.skin[some], p) for p in from_cloth]))
    found = np.tile(np.eye(4), (len(keys), len(loose.helpers), 1, 1))
    for row, frame in enumerate(keys):
        cloth = skinned(proxy.cloth_rest, loose.cloth, poses[frame])
        moves = loose.push.moves(cloth, skinned(proxy.skin_rest, loose.skin, poses[frame])) * loose.free[:, None]
        if length(moves).max() > SETTLED:
            change = helper_bones.fit(proxy.cloth_rest, loose.shares, proxy.edges, helpers[frame], moves)
            found[row] += np.linalg.pinv(helpers[frame]) @ (change - np.eye(4)) @ helpers[frame]
    between = np.interp(np.arange(len(poses)), keys, np.arange(len(keys)))
    before, share = between.astype(int), (between % 1)[:, None, None, None]
    own = found[before] * (1 - share) + found[np.minimum(before + 1, len(keys) - 1)] * share
    return np.eye(4) + helpers @ (own - np.eye(4)) @ np.linalg.pinv(helpers)

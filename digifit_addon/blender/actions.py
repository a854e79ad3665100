"""Actions, the same way in Blenders with and without slots."""

from collections.abc import Mapping
from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import ID, Action, AnimData, NlaStrip

from ..geometry.mesh import Array
from . import arrays, compat


class Played(NamedTuple):
    action: Action
    slot: "bpy.types.ActionSlot | None"  # None for whichever suits


def of(owner: ID) -> list[Played]:
    """Its active action first, then those of its NLA strips, stashed ones too."""
    if not (data := owner.animation_data):
        return []
    strips = [strip for track in data.nla_tracks for strip in track.strips]
    for strip in strips:
        strips += strip.strips  # of a meta strip
    users: list[AnimData | NlaStrip] = [data, *strips]
    return [Played(user.action, getattr(user, "action_slot", None)) for user in users if user.action]


def play(owner: ID, played: Played) -> None:
    data = owner.animation_data or owner.animation_data_create()
    data.action, data.action_influence, data.action_blend_type = played.action, 1.0, "REPLACE"
    if compat.ACTIONS_HAVE_SLOTS:
        data.action_slot = played.slot or data.action_slot or next(iter(data.action_suitable_slots), None)


def stop(owner: ID) -> None:
    """Take all keyframes from a copy. Its drivers stay."""
    if owner.animation_data:
        compat.drop_keyframes(owner.animation_data)
        owner.update_tag()


def fill(owner: ID, action: Action, frames: Array, curves: Mapping[str, Array]) -> None:
    """Have the owner play a new action, keyed at these frames with values (frames, width) by data path."""
    play(owner, Played(action, None))
    for path, values in curves.items():
        for index, column in enumerate(values.T):
            if compat.ACTIONS_HAVE_SLOTS:
                curve = action.fcurve_ensure_for_datablock(owner, path, index=index)
            else:
                curve = action.fcurves.new(path, index=index)  # type: ignore[attr-defined]
            curve.keyframe_points.add(len(frames))
            arrays.put(curve.keyframe_points, "co", np.c_[frames, column])
            curve.update()

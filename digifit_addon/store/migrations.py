"""Brings stored data up to today's format, one step for each format. Maps are left as they are.

Linked data cannot be rewritten. It keeps its format and its own node groups, and shows as it did.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from bpy.types import Object

from ..blender import arrays, compat
from . import bakes, identity, marks, origins, state
from .character import Character, all_layers, all_outfits
from .digest import digest
from .records import settings_of, stored


class Step(NamedTuple):
    outfit: Callable[[Object], None]
    layer: Callable[[Object], None]


def _add_switches(outfit: Object) -> None:
    for key, value in state.LIVE_DEFAULTS.items():
        if key not in outfit:
            state.set_live(outfit, key, value)


def _free_the_first_uv_map(layer: Object) -> None:
    """Format 1 let DigiFit's UV map be a mesh's only one."""
    if layer.type == "MESH" and marks.is_alone(layer.data):
        marks.step_aside(layer.data, not _has_our_uvs(layer))


def _has_our_uvs(layer: Object) -> bool:
    data, mesh = stored(layer), layer.data
    if data.is_body:
        parts = Character(data.outfit).parts if data.outfit else [layer]
        meshes = [part.data for part in parts if state.UV_MAP in part.data.uv_layers]
        return digest(arrays.read(each, state.UV_MAP) for each in meshes) == data.atlas
    if not data.projection or len(mesh.vertices) != data.vertices:
        return False
    projected = arrays.read(data.projection.data, "uv")[arrays.corner_vertices(mesh)]
    return bool(np.allclose(arrays.read(mesh, state.UV_MAP), projected, atol=1e-6))


# The step at place n takes format n + 1 to the next. Each is tested on a file saved by the release before it.
STEPS = (Step(_add_switches, _free_the_first_uv_map), Step(_add_switches, _free_the_first_uv_map))


def migrate() -> None:
    identity.separate()
    origins.migrate()
    for outfit in filter(state.is_local, all_outfits()):
        compat.drop_old_copy(outfit, "digifit_outfit")
        for step in STEPS[settings_of(outfit).version - 1 :]:
            step.outfit(outfit)
            settings_of(outfit).version += 1
    for layer in all_layers():
        bakes.upgrade(layer)
        # A mesh in Edit Mode would lose what is written to it, so it waits.
        if state.is_local(layer) and state.is_local(layer.data) and layer.mode != "EDIT":
            compat.drop_old_copy(layer, "digifit")
            for step in STEPS[stored(layer).version - 1 :]:
                step.layer(layer)
                stored(layer).version += 1

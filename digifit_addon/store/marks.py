"""DigiFit's UV map on an artist's mesh. It is never the only one, or their next unwrap would land in it."""

import numpy as np
from bpy.types import Mesh

from ..blender import arrays
from ..geometry.mesh import Array
from . import state

_BLANK = "digifit_blank_uv"  # custom property of a mesh: the name of the empty UV map that it was given
_WHOLE = "digifit_atlas"  # another: the UVs of the corners after its Mirror modifiers, which one UV map cannot hold
_FIRST_NAME = "UVMap"


def is_alone(mesh: Mesh) -> bool:
    return list(mesh.uv_layers.keys()) == [state.UV_MAP]


def write_uv(mesh: Mesh, uv: Array, mirrored: bool = False) -> None:
    """uv is per corner. A mesh with no UV map gets an empty one first, which renders the same as none."""
    mesh.pop(_WHOLE, None)
    if mirrored:
        mesh[_WHOLE], uv = uv.astype(np.float32).ravel(), np.resize(uv, (len(mesh.loops), 2))
    if not mesh.uv_layers:
        mesh[_BLANK] = mesh.uv_layers.new(name=_FIRST_NAME, do_init=False).name
        arrays.write(mesh, mesh[_BLANK], np.zeros_like(uv), "CORNER")
    arrays.write(mesh, state.UV_MAP, uv, "CORNER")


def is_mirrored(mesh: Mesh) -> bool:
    return _WHOLE in mesh


def read_uv(mesh: Mesh) -> Array:
    return np.array(mesh[_WHOLE], np.float32).reshape(-1, 2) if _WHOLE in mesh else arrays.read(mesh, state.UV_MAP)


def step_aside(mesh: Mesh, unwrapped: bool) -> None:
    """Where ours is the only UV map, put another before it: the artist's unwrap if they made one in it."""
    uv = arrays.read(mesh, state.UV_MAP)
    if unwrapped:
        mesh.uv_layers[0].name = _FIRST_NAME
    else:
        arrays.discard(mesh, state.UV_MAP)
    write_uv(mesh, uv)


def clear(mesh: Mesh) -> None:
    """Take DigiFit's UV map and colours off, and the empty UV map unless it has been unwrapped."""
    arrays.discard(mesh, state.UV_MAP)
    arrays.discard(mesh, state.NORMAL_ATTRIBUTE)
    mesh.pop(_WHOLE, None)
    if (blank := mesh.pop(_BLANK, None)) and blank in mesh.uv_layers and not arrays.read(mesh, blank).any():
        arrays.discard(mesh, blank)

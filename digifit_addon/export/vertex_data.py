"""A layer's projection, written onto its exported copies in the package's axes."""

from collections.abc import Sequence

import numpy as np
from bpy.types import Mesh, Object

from ..blender import arrays
from ..core import limits
from ..core.errors import DigiFitError
from ..core.geometry import Array, dot, unit
from ..preview.nodes import layer as layer_nodes
from ..store import state
from ..store.records import stored

Stored = dict[str, Array]
Y_UP = np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]], float)
_NAMES = ("uv", "height", "body_normal", "tangent", "bitangent", "twin", "weights", "corner0", "corner1", "corner2")
_PAINT = "_DIGIFIT_PAINT"


def of(layer: Object) -> Stored:
    return {name: arrays.read(stored(layer).projection.data, name) for name in _NAMES}


def _from_top(uv: Array) -> Array:
    return np.stack([uv[:, 0], 1 - uv[:, 1]], axis=1)


def probes(data: Stored) -> bytes:
    """Rows of nine floats: three point numbers, their weights, u, v and height."""
    rows = data["weights"].any(1)
    columns: Sequence[Array] = [
        *(data[f"corner{k}"] for k in range(3)),
        data["weights"],
        _from_top(data["uv"]),
        data["height"],
    ]
    return np.column_stack(columns)[rows].astype("<f4").tobytes()


def paint(original: Object, copy: Object) -> None:
    """Keep and hide weights, as an attribute that modifiers can carry along."""
    values = np.zeros((len(copy.data.vertices), 2), np.float32)
    for column, name in enumerate((layer_nodes.KEEP_GROUP, layer_nodes.HIDE_GROUP)):
        if name in original.vertex_groups:
            values[:, column] = arrays.group(original, name)
    arrays.write(copy.data, _PAINT, values)


def write(name: str, mesh: Mesh, data: Stored, first: int, linear: Array, kind: str) -> None:
    """linear takes the stored directions to the mesh's present space."""
    own = {key: values[first : first + len(mesh.vertices)] for key, values in data.items()}
    tangent, bitangent, normal = (own[key] @ (Y_UP @ linear).T for key in ("tangent", "bitangent", "body_normal"))
    if kind == "GLB":
        values = {"UV": _from_top(own["uv"]), "HEIGHT": own["height"], "POINT": own["twin"].astype(np.float32)}
        for key, value in {**values, "NORMAL": normal, "TANGENT": tangent, "BITANGENT": bitangent}.items():
            arrays.write(mesh, f"_DIGIFIT_{key}", value)
        return
    handedness = np.sign(dot(np.cross(normal, tangent), bitangent))
    maps = [own["uv"], np.c_[own["height"], own["twin"]], unit(tangent)[:, :2], np.c_[unit(tangent)[:, 2], handedness]]
    if len(mesh.uv_layers) + len(maps) > limits.MAX_UV_MAPS:
        raise DigiFitError(
            '"{}" has over {} UV maps, which leaves FBX no room. Use GLB.', name, limits.MAX_UV_MAPS - len(maps)
        )
    corners = arrays.corner_vertices(mesh)
    if not mesh.uv_layers:
        mesh.uv_layers.new(name="UVMap")
    for number, uv in enumerate(maps, start=1):
        arrays.write(mesh, f"digifit_uv{number}", uv[corners], "CORNER")
    keep = arrays.read(mesh, _PAINT)[:, 0]
    arrays.write(mesh, state.NORMAL_ATTRIBUTE, np.c_[unit(normal) * 0.5 + 0.5, 1 - keep])

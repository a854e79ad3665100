"""A layer's projection on its exported copies, and the attributes that hold it in a version 1 package."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from bpy.types import Mesh, Object

from .. import limits
from ..blender import arrays
from ..errors import DigiFitError
from ..geometry.mesh import Array, dot, unit
from ..preview.nodes import layer as layer_nodes
from ..store import state
from ..store.records import stored

Stored = dict[str, Array]
Y_UP = np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]], float)
_NAMES = ("uv", "height", "body_normal", "tangent", "bitangent", "twin", "weights", "corner0", "corner1", "corner2")
_LATER = {"thin": (), "web": (), "lean": (3,), "retreat": (3,)}  # with the shapes of their rows
PAINT, OUTSIDE = "_DIGIFIT_PAINT", "digifit_outside"


class Piece(NamedTuple):
    """The copy of one of a layer's objects."""

    name: str
    mesh: Mesh
    data: Stored  # empty for hair that is not in the wardrobe
    first: int  # where its vertices start in the data
    linear: Array  # takes the stored directions to the mesh's present space

    @property
    def rows(self) -> slice:
        return slice(self.first, self.first + len(self.mesh.vertices))

    def own(self, name: str) -> Array:
        return self.data[name][self.rows]

    def directions(self, name: str, axes: Array) -> Array:
        return self.own(name) @ (axes @ self.linear).T

    def frame(self, axes: Array) -> list[Array]:
        """The skin's tangent, bitangent and normal under each vertex."""
        return [self.directions(name, axes) for name in ("tangent", "bitangent", "body_normal")]


def of(layer: Object) -> Stored:
    mesh = stored(layer).projection.data
    held = (name for name in (*_NAMES, *_LATER) if name in mesh.attributes)
    return completed({name: arrays.read(mesh, name) for name in held}, arrays.triangles(mesh))


def completed(on_points: Stored, triangles: Array) -> Stored:
    """With zeros for what an older bake, or any garment, lacks. All but the triangles have a row for each point."""
    count = len(on_points["twin"])
    return (
        {name: np.zeros((count, *shape), int) for name, shape in _LATER.items()} | on_points | {"triangles": triangles}
    )


def _from_top(uv: Array) -> Array:
    return np.stack([uv[:, 0], 1 - uv[:, 1]], axis=1)


def _probes(data: Stored, start: int) -> bytes:
    """Rows of nine floats: three point numbers, their weights, u, v and height."""
    rows = data["weights"].any(1)
    columns: Sequence[Array] = [
        *(data[f"corner{k}"] + start for k in range(3)),
        data["weights"],
        _from_top(data["uv"]),
        data["height"],
    ]
    return np.column_stack(columns)[rows].astype("<f4").tobytes()


def paint(original: Object, copy: Object) -> None:
    """Painted weights, as attributes that modifiers can carry along."""
    keep, hide, outside = (
        arrays.group(original, name) if name in original.vertex_groups else np.zeros(len(copy.data.vertices))
        for name in (layer_nodes.KEEP_GROUP, layer_nodes.HIDE_GROUP, layer_nodes.OUTSIDE_GROUP)
    )
    arrays.write(copy.data, PAINT, np.c_[keep, hide])
    arrays.write(copy.data, OUTSIDE, outside)


def write(pieces: Sequence[Piece], kind: str) -> tuple[bytes, dict[str, object]]:
    """Put a layer's data into attributes. Returns its probes, and for FBX where each object's channels are."""
    probes, starts, end = b"", {}, 0
    channels: dict[str, object] = {}
    for piece in pieces:
        if id(piece.data) not in starts:
            starts[id(piece.data)] = end
            probes += _probes(piece.data, end)
            end += len(piece.data["twin"])
        point = piece.own("twin") + starts[id(piece.data)]
        if kind == "GLB":
            _write_attributes(piece, point)
        else:
            channels[piece.name] = _write_channels(piece, point)
    return probes, channels


def _write_attributes(piece: Piece, point: Array) -> None:
    tangent, bitangent, normal = piece.frame(Y_UP)
    values = {"UV": _from_top(piece.own("uv")), "HEIGHT": piece.own("height"), "POINT": point.astype(np.float32)}
    for key, value in {**values, "NORMAL": normal, "TANGENT": tangent, "BITANGENT": bitangent}.items():
        arrays.write(piece.mesh, f"_DIGIFIT_{key}", value)


def _write_channels(piece: Piece, point: Array) -> dict[str, int]:
    """An FBX keeps its meshes in Blender's axes, under a root that turns them."""
    mesh, (tangent, bitangent, normal) = piece.mesh, piece.frame(np.eye(3))
    along, handedness = unit(tangent), np.where(dot(np.cross(normal, tangent), bitangent) < 0, -1, 1)
    maps = [piece.own("uv"), np.c_[piece.own("height"), point], along[:, :2], np.c_[along[:, 2], handedness]]
    if len(mesh.uv_layers) > (room := limits.MAX_UV_MAPS - len(maps)):
        raise DigiFitError('"{}" has over {} UV maps, which leaves FBX no room. Use GLB.', piece.name, room)
    corners = arrays.corner_vertices(mesh)
    if not mesh.uv_layers:
        mesh.uv_layers.new(name="UVMap")
    for number, uv in enumerate(maps, start=1):
        arrays.write(mesh, f"digifit_uv{number}", uv[corners], "CORNER")
    keep = arrays.read(mesh, PAINT)[:, 0]
    arrays.write(mesh, state.NORMAL_ATTRIBUTE, np.c_[unit(normal) * 0.5 + 0.5, 1 - keep][corners], "CORNER")
    return {"uv": mesh.uv_layers.find("digifit_uv1"), "color": mesh.color_attributes.find(state.NORMAL_ATTRIBUTE)}

"""A layer's projection on its exported copies."""

from typing import NamedTuple

import numpy as np
from bpy.types import Mesh, Object

from ..blender import arrays
from ..geometry.mesh import Array
from ..preview.nodes import layer as layer_nodes
from ..store.records import stored

Stored = dict[str, Array]
Y_UP = np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]], float)
_NAMES = ("uv", "height", "body_normal", "tangent", "bitangent", "twin", "weights", "corner0", "corner1", "corner2")
_LATER = {"thin": (), "web": (), "lean": (3,), "retreat": (3,)}  # with the shapes of their rows
PAINT, OUTSIDE = "_DIGIFIT_PAINT", "digifit_outside"


class LayerMesh(NamedTuple):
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


def paint(original: Object, copy: Object) -> None:
    """Painted weights, as attributes that modifiers can carry along."""
    keep, hide, outside = (
        arrays.group(original, name)
        if original.type == "MESH" and name in original.vertex_groups
        else np.zeros(len(copy.data.vertices))
        for name in (layer_nodes.KEEP_GROUP, layer_nodes.HIDE_GROUP, layer_nodes.OUTSIDE_GROUP)
    )
    arrays.write(copy.data, PAINT, np.c_[keep, hide])
    arrays.write(copy.data, OUTSIDE, outside)

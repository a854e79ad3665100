"""A layer's projection on its exported copies."""

from typing import NamedTuple

import numpy as np
from bpy.types import Mesh, Object

from ..blender import arrays
from ..engine.projection import Projection
from ..geometry.mesh import Array
from ..preview.nodes import layer as layer_nodes

Y_UP = np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]], float)
PAINT, OUTSIDE = "_DIGIFIT_PAINT", "digifit_outside"


class LayerMesh(NamedTuple):
    """The copy of one of a layer's objects."""

    name: str
    mesh: Mesh
    data: Projection | None  # None for hair that is not in the wardrobe
    first: int  # where its vertices start in the data
    linear: Array  # takes the stored directions to the mesh's present space

    @property
    def rows(self) -> slice:
        return slice(self.first, self.first + len(self.mesh.vertices))

    def directions(self, vectors: Array) -> Array:
        """From the projection's, one for each of its vertices, to this mesh's in the model's axes."""
        return self.data.in_object(vectors)[self.rows] @ (Y_UP @ self.linear).T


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

"""Where each point of a layer lies over the skin."""

from dataclasses import dataclass

import numpy as np

from ..geometry.mesh import Array, blend


@dataclass
class Projection:
    """Of the body, or of one garment. In character space, in metres.

    Its N points are its V vertices, then P more: probes on large faces, and the middles of webs.
    """

    feet: Array  # (N, 3): the point of the skin under each
    uv: Array  # (N, 2): that point in the atlas
    height: Array  # (N,) over the skin
    beneath: Array  # (N,): how far under the skin it may go, short of the middle of the limb
    rest: Array  # (V, 3)
    way: Array  # (V, 3): the move that raises a vertex by 1. The skin's normal, unless the cloth hangs
    retreat: Array  # (V, 3): how thin skin, such as a toe, withdraws when shrinking is not enough
    frames: Array  # (V, 3, 3): the skin's tangent, bitangent and normal under each vertex
    twin: Array  # (V,): the vertex that stands for all those in the same place
    web: Array  # (V,): the point where a vertex's edge to another limb would lie if pressed flat, or 0
    anchors: Array  # (V, 3): the body's vertices round each vertex's foot. 0 for the body itself
    anchor_weights: Array  # (V, 3)
    to_object: Array  # (V, 3, 3): its rows are the character's axes in the space of the vertex's object
    own_normals: Array  # (V, 3): the layer's own, in that space
    corners: Array  # (P, 3): the vertices round each probe
    weights: Array  # (P, 3): all 0 for the points that `web` names
    triangles: Array  # (T, 3), facing either way. The body has none

    @property
    def count(self) -> int:
        """V."""
        return len(self.twin)

    @property
    def skin_normals(self) -> Array:
        return self.frames[:, 2]

    def between(self, values: Array) -> Array:
        """Values per vertex, followed by their blends at the probes."""
        return np.concatenate([values, blend(self.weights, values[self.corners])])

    def in_object(self, vectors: Array) -> Array:
        """A vector for each vertex, (V, 3) or (V, K, 3), in its object's space and units."""
        return np.einsum("n...i,nij->n...j", vectors, self.to_object)

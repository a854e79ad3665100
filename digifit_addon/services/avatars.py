"""An avatar's pieces, for the panel."""

from collections.abc import Sequence

import numpy as np
from bpy.types import Object

from ..blender import arrays, shape_keys, space
from ..geometry.mesh import Array, join, transform
from ..wardrobe.avatars import loading, separating
from ..wardrobe.avatars.pieces import Piece
from ..wardrobe.check.explaining import Painted

__all__ = ["AVATAR_ENDINGS", "is_separated", "paint_pieces", "selected_faces"]

AVATAR_ENDINGS = loading.ENDINGS


def is_separated(body: Object) -> bool:
    return separating.RECORD in body


def selected_faces(obj: Object) -> Array:
    obj.update_from_editmode()
    return np.flatnonzero(arrays.get(obj.data.polygons, "select", dtype=bool))


def paint_pieces(pieces: Sequence[Piece], colours: Sequence[Sequence[float]]) -> Painted:
    """At rest, each in its colour."""
    meshes = []
    for piece in pieces:
        obj = piece.source
        points = shape_keys.basis(obj) + shape_keys.mix(shape_keys.deltas(obj), shape_keys.values(obj))
        own = np.isin(arrays.get(obj.data.loop_triangle_polygons, "value", dtype=np.int32), piece.faces)
        used, triangles = np.unique(arrays.triangles(obj.data)[own], return_inverse=True)
        meshes.append((transform(space.rest_matrix(obj), points[used]), triangles.reshape(-1, 3)))
    return Painted(*join(meshes), np.repeat(colours, [len(points) for points, _ in meshes], axis=0))

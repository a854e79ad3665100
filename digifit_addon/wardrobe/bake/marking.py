"""What a projection leaves on the garment itself: a second UV map and a colour attribute."""

import numpy as np
from bpy.types import Mesh

from ...blender import arrays
from ...geometry.mesh import Array, rounded
from ...store import marks, state


def mark(mesh: Mesh, uv: Array, normals: Array) -> None:
    """uv (V, 2) is in the atlas, and normals (V, 3) are the body's, in the garment's own space."""
    marks.write_uv(mesh, rounded(uv, 16)[arrays.corner_vertices(mesh)])
    arrays.write(mesh, state.NORMAL_ATTRIBUTE, np.c_[rounded(normals, 10) * 0.5 + 0.5, np.ones(len(normals))])

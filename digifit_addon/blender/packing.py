"""Blender's UV packer, for shapes that are not on any mesh."""

from collections.abc import Sequence

import bpy
import numpy as np
from mathutils.geometry import convex_hull_2d

from ..geometry.mesh import Array
from . import arrays, space
from .stage import NAME, Stage


def hull(points: Array) -> Array:
    """The convex outline of points (N, 2), with an area even if they lie on a line."""
    outline = points[convex_hull_2d(points.tolist())]
    nudges = (1e-3 * np.ptp(points, axis=0).max() + 1e-6) * np.array([(0, 0), (1, 0), (0, 1)])
    wider = (outline[:, None] + nudges).reshape(-1, 2)
    return outline if len(outline) > 2 and area(outline) > nudges.max() ** 2 else wider[convex_hull_2d(wider.tolist())]


def area(outline: Array) -> float:
    x, y = outline.T
    return float(abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2)


def pack(stage: Stage, outlines: Sequence[Array], gap: float) -> Array:
    """For each convex outline, the matrix (3, 2) that takes (x, y, 1) into the unit square. All share one scale."""
    sizes, flat = np.array([*map(len, outlines)]), np.concatenate(outlines)
    starts = np.cumsum(sizes) - sizes
    mesh = stage.adopt(bpy.data.meshes.new(NAME))
    mesh.from_pydata(
        np.pad(flat, ((0, 0), (0, 1))).tolist(), [], [[*range(a, a + n)] for a, n in zip(starts, sizes, strict=True)]
    )
    arrays.write(mesh, name := mesh.uv_layers.new().name, flat, "CORNER")
    with space.editing(mesh):
        bpy.ops.mesh.select_all(action="SELECT")
        bpy.ops.uv.select_all(action="SELECT")
        bpy.ops.uv.pack_islands(
            udim_source="ACTIVE_UDIM",
            rotate_method="AXIS_ALIGNED",
            margin_method="FRACTION",
            margin=gap / 2,
            shape_method="AABB",  # the exact shapes take a minute, and fill little more
        )
    placed = np.split(arrays.read(mesh, name).astype(float), starts[1:])
    stage.remove(mesh)
    return np.array([*map(_similarity, outlines, placed)])


def _similarity(before: Array, after: Array) -> Array:
    a, b = (points @ (1, 1j) for points in (before, after))
    turn = np.vdot(a - a.mean(), b - b.mean()) / np.vdot(a - a.mean(), a - a.mean())
    rows = np.array([turn, turn * 1j, b.mean() - turn * a.mean()])
    return np.stack([rows.real, rows.imag], axis=1)

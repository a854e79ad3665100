"""Turning the viewport to what the artist should see."""

from collections.abc import Iterable, Sequence

import numpy as np
from bpy.types import Context, Object
from mathutils import Vector

FRONT = (0.15, -1.0, 0.08)
_SENSOR = 72  # mm across the longer side of a viewport
_FILLS = 0.88


def frame(context: Context, centre: Iterable[float], size: Sequence[float], towards: Iterable[float]) -> None:
    """Show this width and height from this direction, in the part of the viewport that the sidebar leaves."""
    areas = [area for area in getattr(context.screen, "areas", ()) if area.type == "VIEW_3D"]
    if not areas:
        return
    area = context.area if context.area in areas else areas[0]
    regions, space = {region.type: region for region in area.regions}, area.spaces[0]
    window, view = regions["WINDOW"], space.region_3d
    covered = regions["UI"].width * context.preferences.system.use_region_overlap
    pixel = max(size[0] / max(window.width - covered, 50), size[1] / max(window.height, 50)) / _FILLS
    view.view_perspective = "PERSP" if view.view_perspective == "CAMERA" else view.view_perspective
    view.view_rotation = Vector(tuple(towards)).to_track_quat("Z", "Y")
    view.view_distance = pixel * max(window.width, window.height, 50) * space.lens / _SENSOR
    view.view_location = Vector(tuple(centre)) + view.view_rotation @ Vector((pixel * covered / 2, 0, 0))


def frame_objects(context: Context, objects: Iterable[Object]) -> None:
    """From the front."""
    context.view_layer.update()
    corners = np.array([obj.matrix_world @ Vector(corner) for obj in objects for corner in obj.bound_box])
    low, high = corners.min(0), corners.max(0)
    frame(context, (low + high) / 2, (max(high[:2] - low[:2]), 1.1 * (high[2] - low[2])), FRONT)

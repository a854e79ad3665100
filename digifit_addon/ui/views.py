"""Overlays in the viewport: a check's faults, a mask, movement, and the hairline's mean."""

from dataclasses import dataclass, field

import bpy
import gpu
import numpy as np
from bpy.app.handlers import persistent
from bpy.types import Depsgraph, Object, Scene
from gpu_extras.batch import batch_for_shader
from mathutils import Vector

from .. import api, services
from ..api import AnimationResult, CheckResult
from ..services import Array, Painted

_HAIRLINE_COLOUR = (0.1, 1.0, 0.6)


@dataclass
class View:
    """A snapshot, closed as soon as a mesh changes under it."""

    check: CheckResult | None = None
    mask_of: str = ""
    moves: dict[str, float] = field(default_factory=dict)
    surface: Painted | None = None
    pins: Array | None = None  # of a match that is shown
    batch: gpu.types.GPUBatch | None = None


current: View | None = None
animation: AnimationResult | None = None  # it outlasts changes of frame, so that its bad frames can be visited
_hairline_means: dict[int, Array | None] = {}
_drawing: list[object] = []


def _show(view: View) -> None:
    global current
    bpy.context.view_layer.update()  # the updates that making the view caused must not close it
    current = view


def close() -> None:
    global current, animation
    current = animation = None


def show_check(result: CheckResult) -> None:
    _show(View(check=result))


def show_animation(result: AnimationResult) -> None:
    global current, animation
    current, animation = None, result


def show_mask(body: Object, garment: Object) -> None:
    _show(View(mask_of=services.short_name(garment), surface=services.paint_mask(body, garment)))


def show_movement(body: Object, outermost: Object) -> None:
    surface, moves = services.paint_movement(body, outermost)
    _show(View(moves=moves, surface=surface))


def show_match(standard: Object, character: Object) -> None:
    surface, pins = services.paint_match(standard, character)
    _show(View(surface=surface, pins=pins.reshape(-1, 3)))


def show_pieces(pieces: list[api.Piece], colours: list[tuple[float, ...]]) -> None:
    _show(View(surface=services.paint_pieces(pieces, colours)))


def _draw_surface(view: View, surface: Painted) -> None:
    shader = gpu.shader.from_builtin("SMOOTH_COLOR")
    if view.batch is None:
        colours = np.c_[surface.shaded(), np.ones(len(surface.points))]
        data = {"pos": surface.points.astype(np.float32), "color": colours.astype(np.float32)}
        view.batch = batch_for_shader(shader, "TRIS", data, indices=surface.triangles.tolist())
    gpu.state.active_framebuffer_get().clear(depth=1.0)  # so that it shows through the garments
    gpu.state.depth_test_set("LESS_EQUAL")
    gpu.state.depth_mask_set(True)
    view.batch.draw(shader)
    gpu.state.depth_mask_set(False)
    gpu.state.depth_test_set("NONE")


def _draw_dots(points: Array, colour: tuple[float, ...], pixels: float) -> None:
    """Squares that face the viewer: point sizes do not work on every GPU backend."""
    if not len(points):
        return
    region, view = bpy.context.region, bpy.context.region_data
    right, up = np.array(view.view_matrix)[:2, :3]
    depth = np.c_[points, np.ones(len(points))] @ np.array(view.perspective_matrix)[3]
    half = depth * pixels * bpy.context.preferences.system.ui_scale / (view.window_matrix[1][1] * region.height)
    square = np.array([(-1, -1), (1, -1), (1, 1), (-1, -1), (1, 1), (-1, 1)]) @ np.stack([right, up])
    corners = (points[:, None] + half[:, None, None] * square).reshape(-1, 3).astype(np.float32)
    shader = gpu.shader.from_builtin("UNIFORM_COLOR")
    shader.uniform_float("color", (*colour, 1.0))
    batch_for_shader(shader, "TRIS", {"pos": corners}).draw(shader)


def _draw() -> None:
    if current and current.surface:
        _draw_surface(current, current.surface)
    if current and current.pins is not None:
        _draw_dots(current.pins, _HAIRLINE_COLOUR, 9)
    if current and current.check:
        _draw_dots(current.check.poke_points, services.POKE_COLOUR, 4)
        _draw_dots(current.check.hole_points, services.HOLE_COLOUR, 4)
        _draw_dots(current.check.misfit_points, services.MISFIT_COLOUR, 4)
    obj = bpy.context.object
    if obj and api.has_hairline(obj) and obj.visible_get() and bpy.context.space_data.overlay.show_overlays:
        if obj.session_uid not in _hairline_means:
            _hairline_means[obj.session_uid] = services.hairline_mean(obj)
        if (mean := _hairline_means[obj.session_uid]) is not None:
            _draw_dots(np.array([obj.matrix_world @ Vector(mean)]), _HAIRLINE_COLOUR, 11)


@persistent
def _updated(_scene: Scene, depsgraph: Depsgraph) -> None:
    updates = (u for u in depsgraph.updates if not isinstance(u.id, Scene))  # which any of its properties marks
    if not services.is_busy() and any(u.is_updated_geometry or u.is_updated_transform for u in updates):
        _outdated()


@persistent
def _outdated(*_: object) -> None:
    global current
    _hairline_means.clear()
    current = None


@persistent
def _replaced(*_: object) -> None:
    _outdated()
    close()


HANDLERS = {
    "depsgraph_update_post": _updated,
    "frame_change_post": _outdated,
    "load_post": _replaced,
    "undo_post": _outdated,
}


def register() -> None:
    _drawing.append(bpy.types.SpaceView3D.draw_handler_add(_draw, (), "WINDOW", "POST_VIEW"))


def unregister() -> None:
    close()
    bpy.types.SpaceView3D.draw_handler_remove(_drawing.pop(), "WINDOW")

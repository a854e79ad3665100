"""Runs inside the window: evaluates what click_through.py asks, through files in a folder."""

import json
import sys
import traceback
from pathlib import Path

import bpy
from bpy_extras.view3d_utils import location_3d_to_region_2d
from mathutils import Vector

FOLDER = Path(sys.argv[-1])


def area():
    return next(area for area in bpy.context.window_manager.windows[0].screen.areas if area.type == "VIEW_3D")


def region(kind="UI"):
    return next(region for region in area().regions if region.type == kind)


def button_at(x, y):
    """What is under the pointer: Blender copies a hovered button's command or data path."""
    manager = bpy.context.window_manager
    with bpy.context.temp_override(window=manager.windows[0], area=area(), region=region()):
        if bpy.ops.ui.copy_python_command_button.poll():
            bpy.ops.ui.copy_python_command_button()
            return manager.clipboard
        owner = getattr(bpy.context, "property", None)
        return owner[1] if owner else getattr(getattr(bpy.context, "button_prop", None), "identifier", "")


def in_area(other, work):
    with bpy.context.temp_override(area=other, region=next(r for r in other.regions if r.type == "WINDOW")):
        return work()


def on_screen(name):
    """Where the middle of an object is, as xdotool counts."""
    obj, view = bpy.data.objects[name], region("WINDOW")
    middle = obj.matrix_world @ (sum(map(Vector, obj.bound_box), Vector()) / 8)
    x, y = location_3d_to_region_2d(view, view.data, middle)
    return int(view.x + x), int(bpy.context.window.height - view.y - y)


def serve():
    request = FOLDER / "request"
    if request.exists():
        source = request.read_text()
        request.unlink()
        try:
            with bpy.context.temp_override(
                window=bpy.context.window_manager.windows[0], area=area(), region=region("WINDOW")
            ):
                *statements, last = source.split("\n")
                exec("\n".join(statements), globals())
                answer = {"value": eval(last, globals())}
        except Exception:
            answer = {"error": traceback.format_exc()}
        (FOLDER / "draft").write_text(json.dumps(answer, default=str))
        (FOLDER / "draft").rename(FOLDER / "answer")
    return 0.01


bpy.app.timers.register(serve, persistent=True)

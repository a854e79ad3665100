"""Runs inside the window: evaluates what click_through.py asks, through files in a folder."""

import json
import sys
import traceback
from pathlib import Path

import bpy
from bpy_extras.view3d_utils import location_3d_to_region_2d
from mathutils import Vector

FOLDER = Path(sys.argv[-1])
ADDON = "bl_ext.user_default.digifit"


def area(kind="VIEW_3D"):
    """The editor of this kind, or the file dialog while that fills the window."""
    areas = bpy.context.window_manager.windows[0].screen.areas
    return next((area for area in areas if area.ui_type == kind), areas[0])


def region(kind="UI", editor="VIEW_3D"):
    return next(region for region in area(editor).regions if region.type == kind)


def box(kind, editor):
    """A region's left, top, width and height, as xdotool counts."""
    place = region(kind, editor)
    return place.x, bpy.context.window.height - place.y - place.height, place.width, place.height


def quieten():
    """Without a GPU, each thing that is drawn costs time."""
    space = area().spaces[0]
    space.show_gizmo = space.show_region_toolbar = space.show_region_tool_header = False
    overlay = space.overlay
    overlay.show_floor = overlay.show_axis_x = overlay.show_axis_y = overlay.show_cursor = overlay.show_text = False
    overlay.show_bones = overlay.show_extras = overlay.show_relationship_lines = overlay.show_object_origins = False
    overlay.show_outline_selected = space.shading.show_object_outline = False


def sections():
    """The names of the sub-panels that are shown, from the top."""
    classes = (cls for module in sys.modules[f"{ADDON}.registration"]._MODULES for cls in module.CLASSES)
    panels = (cls for cls in classes if getattr(cls, "bl_parent_id", "") == "DIGIFIT_PT_main")
    return [cls.bl_label for cls in panels if cls.poll(bpy.context)]


def open_later(path):
    """Not while a request has the context overridden."""
    bpy.app.timers.register(lambda: bpy.ops.wm.open_mainfile(filepath=path, load_ui=False) and None)


def coarsen_the_demo():
    demo = sys.modules[f"{ADDON}.demo.scene"]

    def build(build=demo.build):
        mannequin = build(detail=0.35)
        demo.api.configure(mannequin.body, resolution=256)
        return mannequin

    demo.build, sys.modules[f"{ADDON}.engine.check.inspection"].PIXELS = build, 200


def hovered(kind="UI", editor="VIEW_3D"):
    """What is under the pointer: Blender copies a hovered button's command or data path."""
    manager = bpy.context.window_manager
    with bpy.context.temp_override(window=manager.windows[0], area=area(editor), region=region(kind, editor)):
        if bpy.ops.ui.copy_python_command_button.poll():
            bpy.ops.ui.copy_python_command_button()
            return manager.clipboard
        owner = getattr(bpy.context, "property", None)
        return owner[1] if owner else getattr(getattr(bpy.context, "button_prop", None), "identifier", "")


def selected_assets():
    with bpy.context.temp_override(area=area("ASSETS"), region=region("WINDOW", "ASSETS")):
        return [asset.name for asset in bpy.context.selected_assets]


def surface(name):
    """The area of an object as it is displayed."""
    shown = bpy.data.objects[name].evaluated_get(bpy.context.evaluated_depsgraph_get())
    return sum(face.area for face in shown.data.polygons)


def take_a_brush():
    """Debian's Blender comes with none."""
    if not bpy.context.tool_settings.weight_paint.brush:
        bpy.data.brushes.new("Plain", mode="WEIGHT_PAINT").asset_mark()
        bpy.ops.brush.asset_activate(asset_library_type="LOCAL", relative_asset_identifier="Brush/Plain")
        bpy.ops.ed.undo_push()


def painted(obj, group):
    index = obj.vertex_groups[group].index
    return sum(each.weight for vertex in obj.data.vertices for each in vertex.groups if each.group == index)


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


view, system = bpy.context.preferences.view, bpy.context.preferences.system
view.show_splash, view.smooth_view, view.show_tooltips, view.language = False, 0, False, "en_US"
view.filebrowser_display_type = "SCREEN"  # there is no window manager to place a second window
system.viewport_aa = "OFF"
bpy.app.timers.register(serve, persistent=True)

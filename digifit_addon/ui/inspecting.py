"""Checking an outfit, and the views that explain it."""

from textwrap import shorten

import bpy
from bpy.props import BoolProperty, StringProperty
from bpy.types import Context, Event, UILayout

from .. import api, services
from ..api import AnimationResult, CheckResult, Steps, stored
from . import verdict, views
from .base import Action, Job, Result, has_active, has_character, is_baked
from .properties import active_garment, body_of, character_of
from .widgets import Section, legend, note


def _has_mask(context: Context) -> str:
    character, garment = character_of(context), active_garment(context)
    if not stored(garment).covers:
        return "This garment covers nothing, so it has no mask"
    return "" if character and character.has_maps(garment) else "Bake first"


def _result() -> AnimationResult | CheckResult | None:
    return views.animation or (views.current.check if views.current else None)


def _has_result(_context: Context) -> str:
    return "" if _result() else "Check the outfit first"


def _has_animation(_context: Context) -> str:
    return "" if views.animation else "Check the animation first"


class _Look(Action):
    """Changes nothing, so leaves no undo step."""

    bl_options = {"INTERNAL"}


class DIGIFIT_OT_check(Job):
    """Look at the outfit from all round, and say what shows through and where"""

    bl_idname, bl_label = "digifit.check", "Check Outfit"
    bl_options = {"INTERNAL"}
    needs = (has_character,)

    def steps(self, context: Context) -> Steps[None]:
        views.close()
        views.show_check((yield from api.check_steps(body_of(context))))


class DIGIFIT_OT_check_animation(Job):
    """Check each frame that the scene plays, and come back to this one"""

    bl_idname, bl_label = "digifit.check_animation", "Check Animation"
    bl_options = {"INTERNAL"}
    needs = (has_character,)

    def steps(self, context: Context) -> Steps[None]:
        views.show_animation(
            (yield from api.check_animation_steps(body_of(context), step=context.scene.frame_step or 1))
        )


class DIGIFIT_OT_go_to_worst_frame(Job):
    """Jump to the frame where most shows through, and check it"""

    bl_idname, bl_label = "digifit.go_to_worst_frame", "Go to Worst Frame"
    bl_options = {"INTERNAL"}
    needs = (has_character, _has_animation)

    def steps(self, context: Context) -> Steps[None]:
        if views.animation:
            services.go_to_frame(views.animation.worst_frame)
            views.show_check((yield from api.check_steps(body_of(context))))  # anew: it may have been mended


class DIGIFIT_OT_save_contact_sheet(_Look):
    """Write this result as a web page, with pictures of its faults"""

    bl_idname, bl_label = "digifit.save_contact_sheet", "Save Contact Sheet"
    needs = (has_character, _has_result)
    filepath: StringProperty(subtype="FILE_PATH")
    filter_glob: StringProperty(default="*.html", options={"HIDDEN"})
    check_existing: BoolProperty(default=True, options={"HIDDEN"})

    def invoke(self, context: Context, _event: Event) -> Result:
        self.filepath = self.filepath or f"{bpy.path.clean_name(body_of(context).name)}-check.html"
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def act(self, context: Context) -> None:
        if result := _result():
            path = self.filepath and bpy.path.ensure_ext(self.filepath, ".html")
            api.write_contact_sheet(body_of(context), result, path)
            self.say("Wrote {path}", path=path)


class DIGIFIT_OT_show_mask(_Look):
    """Show on the body what the highlighted garment covers and clips"""

    bl_idname, bl_label = "digifit.show_mask", "Show Mask"
    needs = (has_active, _has_mask)

    def act(self, context: Context) -> None:
        views.show_mask(body_of(context), active_garment(context))


class DIGIFIT_OT_show_movement(_Look):
    """Colour the outfit, up to the highlighted garment, by how far each vertex was moved"""

    bl_idname, bl_label = "digifit.show_movement", "Show Movement"
    needs = (is_baked,)

    def act(self, context: Context) -> None:
        views.show_movement(body_of(context), active_garment(context))


class DIGIFIT_OT_close_view(_Look):
    """Remove the colours from the viewport"""

    bl_idname, bl_label = "digifit.close_view", "Close View"

    def act(self, _context: Context) -> None:
        views.close()


class DIGIFIT_PT_check(Section):
    bl_label = "Inspect"

    def draw_header_preset(self, _context: Context) -> None:
        if views.current or views.animation:  # within reach even when this panel is folded
            self.layout.operator("digifit.close_view", text="", icon="X", emboss=False)

    def draw(self, context: Context) -> None:
        column, view = self.layout.column(align=True), views.current
        column.operator("digifit.check", icon="VIEWZOOM")
        column.operator("digifit.check_animation", icon="PLAY")
        column.operator("digifit.show_mask", icon="MOD_MASK")
        column.operator("digifit.show_movement", icon="MOD_SHRINKWRAP")
        if views.animation:
            _draw_animation(self.layout.box(), views.animation)
        if view and view.check:
            verdict.draw(self.layout, context, view.check)
        elif view and view.mask_of:
            note(box := self.layout.box(), "{name}", "MOD_CLOTH", name=view.mask_of)
            column = box.column(align=True)
            legend(column, services.COVERED, "Skin under it")
            legend(column, services.CLIPPED, "Skin that it hides")
        elif view and view.moves:
            column = (box := self.layout.box()).column(align=True)
            for moved, colour in [*services.MOVEMENT.items()][1:]:
                legend(column, colour, f"{moved * 1e3:g} mm")
            for name, most in view.moves.items():
                if most:
                    note(box, "{name}: up to {most} mm", name=name, most=round(most * 1e3))
        if _result():
            self.layout.operator("digifit.save_contact_sheet", icon="FILE_IMAGE")
        if view or views.animation:
            self.layout.operator("digifit.close_view", icon="X")


def _draw_animation(box: UILayout, result: AnimationResult) -> None:
    count = len(result.frames)
    if result.passed:
        note(box, "All {count} frames passed", "CHECKMARK", count=count)
    else:
        text = "{failed} of {count} frames failed: {spans}"
        note(
            box, text, "ERROR", failed=len(result.failed_frames), count=count, spans=shorten(result.failed_spans(), 80)
        )
    note(box, "The worst is frame {frame}", frame=result.worst_frame)
    box.operator("digifit.go_to_worst_frame", icon="TIME")


CLASSES = (
    DIGIFIT_OT_check,
    DIGIFIT_OT_check_animation,
    DIGIFIT_OT_go_to_worst_frame,
    DIGIFIT_OT_save_contact_sheet,
    DIGIFIT_OT_show_mask,
    DIGIFIT_OT_show_movement,
    DIGIFIT_OT_close_view,
    DIGIFIT_PT_check,
)

"""Checking an outfit, and the views that explain it."""

from bpy.types import (
    Context,
)

from .. import api
from ..api import stored
from . import views
from .base import Action, has_active, has_character, is_baked
from .properties import active_garment, body_of, character_of
from .widgets import Section, note

_MOST_PAIRS = 5


def _has_mask(context: Context) -> str:
    character, garment = character_of(context), active_garment(context)
    if not stored(garment).covers:
        return "This garment covers nothing, so it has no mask"
    return "" if character and character.has_maps(garment) else "Bake first"


class _Look(Action):
    """Changes nothing, so leaves no undo step."""

    bl_options = {"INTERNAL"}


class DIGIFIT_OT_check(_Look):
    """Look at the outfit from all round, and mark pokes in red and holes in magenta"""

    bl_idname, bl_label = "digifit.check", "Check Outfit"
    needs = (has_character,)

    def act(self, context: Context) -> None:
        views.show_check(api.check(body_of(context)))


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
        if views.current:  # within reach even when this panel is folded
            self.layout.operator("digifit.close_view", text="", icon="X", emboss=False)

    def draw(self, _context: Context) -> None:
        column, view = self.layout.column(align=True), views.current
        column.operator("digifit.check", icon="VIEWZOOM")
        column.operator("digifit.show_mask", icon="MOD_MASK")
        column.operator("digifit.show_movement", icon="MOD_SHRINKWRAP")
        if view is None:
            return
        box = self.layout.box()
        if result := view.check:
            text = (
                "Passed: {wrong} wrong pixels per million"
                if result.passed
                else "Failed: {wrong} wrong pixels per million"
            )
            note(box, text, "CHECKMARK" if result.passed else "ERROR", wrong=f"{result.wrong:,}")
            for pair in result.pairs[:_MOST_PAIRS]:
                text = (
                    "{inner} pokes through {outer} ({poke})"
                    if pair.poke >= pair.holes
                    else "{inner} has holes by {outer} ({holes})"
                )
                note(box, text, **pair._asdict())
        elif view.mask_of:
            note(box, "{name}: blue is covered, orange is clipped", name=view.mask_of)
        else:
            note(box, "Blue 5 mm, yellow 15 mm, red 30 mm")
            for name, most in view.moves.items():
                if most:
                    note(box, "{name}: up to {most} mm", name=name, most=round(most * 1e3))
        box.operator("digifit.close_view", icon="X")


CLASSES = (
    DIGIFIT_OT_check,
    DIGIFIT_OT_show_mask,
    DIGIFIT_OT_show_movement,
    DIGIFIT_OT_close_view,
    DIGIFIT_PT_check,
)

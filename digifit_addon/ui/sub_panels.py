"""The panels under the garment list."""

from typing import Any

import bpy

from .. import api
from ..nodes.hair import HAIR
from ..scene import compat, hair, hairline, modifiers, state
from . import views
from .base import Job, has_garments
from .hair_operators import ready_to_fit
from .properties import active_garment, character_of
from .widgets import Tab, next_step, note

_MOST_PAIRS = 5


class Section(Tab):
    bl_parent_id = "DIGIFIT_PT_main"
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return not Job.progress and not has_garments(context)


def _labelled(layout: Any, owner: Any, name: str, text: str) -> None:
    split = layout.split(factor=0.36)
    split.label(text=text)
    split.prop(owner, name, text="")


class DIGIFIT_PT_garment(Section, bpy.types.Panel):
    bl_label = "Garment"

    def draw(self, context: Any) -> None:
        layout, garment = self.layout, active_garment(context)
        if garment is None:
            note(layout, "Click a garment in the list first")
            return
        data = garment.digifit
        layout.label(text=garment.name, icon="MOD_CLOTH", translate=False)
        row = layout.row()
        row.prop(data, "covers")
        row.prop(data, "rigid")
        column = layout.column()
        column.active = data.covers
        column.prop(data, "gap_mm")
        _labelled(column, data, "opacity", "Opacity")
        layout.operator("digifit.follow_body", icon="MOD_ARMATURE")


class DIGIFIT_PT_outfits(Section, bpy.types.Panel):
    bl_label = "Outfits"

    def draw(self, context: Any) -> None:
        layout, character = self.layout, character_of(context)
        assert character
        column, worn = layout.column(align=True), character.worn
        for saved in character.settings.saved:
            row, on = column.row(align=True), character.saved_garments(saved) == worn
            row.operator("digifit.wear_outfit", text=saved.name, depress=on, translate=False).name = saved.name
            row.operator("digifit.delete_outfit", text="", icon="X").name = saved.name
        row = layout.row(align=True)
        row.operator("digifit.flip_outfit", text="", icon="TRIA_LEFT").step = -1
        row.operator("digifit.save_outfit", icon="ADD")
        row.operator("digifit.flip_outfit", text="", icon="TRIA_RIGHT").step = 1
        layout.operator("digifit.keyframe_outfit", icon="KEY_HLT")


class DIGIFIT_PT_check(Section, bpy.types.Panel):
    bl_label = "Inspect"

    def draw_header_preset(self, _context: Any) -> None:
        if views.current:  # within reach even when this panel is folded
            self.layout.operator("digifit.close_view", text="", icon="X", emboss=False)

    def draw(self, _context: Any) -> None:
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


class DIGIFIT_PT_hair(Section, bpy.types.Panel):
    bl_label = "Hair"

    @classmethod
    def poll(cls, _context: Any) -> bool:
        return not Job.progress

    def draw(self, context: Any) -> None:
        layout, settings, obj = self.layout, context.scene.digifit, context.object
        _labelled(layout, settings, "hair", "Hair")
        _labelled(layout, settings, "standard", "Made On")
        layout.row().prop(settings, "hair_mode", expand=True)
        reason = ready_to_fit(context)
        next_step(layout, not reason).operator("digifit.fit_hair", icon="OUTLINER_OB_CURVES")
        if reason:
            note(layout, reason, "INFO")
        for fitted in (
            (f for part in api.body_parts(settings.body) for f in hair.fitted_on(part)) if settings.body else ()
        ):
            box = layout.box()
            row = box.row()
            row.label(text=fitted.name, translate=False)
            row.operator("digifit.remove_hair", text="", icon="X", emboss=False).hair = fitted.name
            compat.draw_input(box, modifiers.find(fitted, HAIR), "Offset")
            if not state.is_layer(fitted):
                box.operator("digifit.tuck_hair", icon="ADD").hair = fitted.name

        box = layout.box()
        if obj and obj.type in hairline.KINDS:
            marked = hairline.has_marks(obj)
            note(
                box,
                "{name} has a hairline" if marked else "{name} has no hairline",
                "CHECKMARK" if marked else "NONE",
                name=obj.name,
            )
            if not marked:
                note(box, "In Edit Mode, select the vertices along the top of the forehead.")
        column = box.column(align=True)
        column.operator("digifit.mark_hairline", icon="GROUP_VERTEX")
        for buttons in ((("select", "Select"), ("clear", "Clear")), (("save", "Save"), ("load", "Load"))):
            row = column.row(align=True)
            for verb, text in buttons:
                row.operator(f"digifit.{verb}_hairline", text=text)


class DIGIFIT_PT_export(Section, bpy.types.Panel):
    bl_label = "Export"

    def draw(self, _context: Any) -> None:
        column = self.layout.column(align=True)
        column.operator("digifit.apply", icon="DUPLICATE")
        column.operator("digifit.export_wardrobe", icon="EXPORT")


class DIGIFIT_PT_settings(Section, bpy.types.Panel):
    bl_label = "Settings"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return not Job.progress and bool(context.scene.digifit.body)

    def draw(self, context: Any) -> None:
        layout, character = self.layout, character_of(context)
        if character:
            settings = character.settings
            layout.row().prop(settings, "method", expand=True)
            column = layout.column(align=True)
            column.active = settings.method == "ADAPTIVE"
            for name in ("gap_mm", "margin_mm", "slope"):
                column.prop(settings, name)
            layout.prop(settings, "resolution")
            for part in character.parts:
                if part != context.scene.digifit.body:
                    row = layout.row()
                    row.label(text=part.name, icon="MESH_DATA", translate=False)
                    row.operator("digifit.remove_body_part", text="", icon="X", emboss=False).part = part.name
        layout.operator("digifit.add_body_parts", icon="ADD")
        row = layout.row(align=True)
        row.operator("digifit.paint", text="Paint Keep").group = "KEEP"
        row.operator("digifit.paint", text="Paint Hide").group = "HIDE"
        column = layout.column(align=True)
        column.operator("digifit.bake", text="Bake All Again", icon="RENDER_STILL").force = True
        column.operator("digifit.rebuild_atlas", icon="UV")
        layout.operator("digifit.remove", icon="TRASH")


CLASSES = (
    DIGIFIT_PT_garment,
    DIGIFIT_PT_outfits,
    DIGIFIT_PT_check,
    DIGIFIT_PT_hair,
    DIGIFIT_PT_export,
    DIGIFIT_PT_settings,
)

"""The highlighted garment's settings."""

from bpy.types import Context

from ..api import can_push, category_of, stored
from .browser import draw_category
from .properties import active_garment
from .widgets import Section, labelled, note


class DIGIFIT_PT_garment(Section):
    bl_label = "Garment"

    def draw(self, context: Context) -> None:
        layout, garment = self.layout, active_garment(context)
        if garment is None:
            note(layout, "Click a garment in the list first")
            return
        data = stored(garment)
        note(layout, "{name}", "MOD_CLOTH", name=garment.name)
        split = layout.split(factor=0.36)
        split.label(text="Category")
        draw_category(split, garment)
        column = layout.column()
        column.prop(data, "covers")
        column.prop(data, "rigid")
        column = layout.column()
        column.active = data.covers
        row = column.row()
        row.active = not data.rigid
        row.prop(data, "firmness")
        row = column.row()
        row.active = can_push(garment)
        row.prop(data, "push")
        column.prop(data, "gap_mm")
        labelled(column, data, "opacity", "Opacity")
        if category_of(garment) == "Shoes" or data.heel:
            row = layout.row()
            row.prop(data, "heel")
            row = row.row()
            row.active = data.heel
            row.prop(data, "heel_angle")
        layout.operator("digifit.follow_body", icon="MOD_ARMATURE")
        layout.operator("digifit.save_asset", icon="ASSET_MANAGER")


CLASSES = (DIGIFIT_PT_garment,)

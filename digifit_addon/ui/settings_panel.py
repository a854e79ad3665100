"""The character's settings."""

from bpy.types import (
    Context,
)

from .base import Job
from .properties import body_of, character_of, picks
from .widgets import Section


class DIGIFIT_PT_settings(Section):
    bl_label = "Settings"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return not Job.progress and bool(body_of(context))

    def draw(self, context: Context) -> None:
        layout, character = self.layout, character_of(context)
        if character:
            settings = character.settings
            layout.row().prop(settings, "method", expand=True)
            column = layout.column(align=True)
            column.active = settings.method == "ADAPTIVE"
            for name in ("gap_mm", "margin_mm", "slope"):
                column.prop(settings, name)
            column.prop(settings, "push")
            row = column.row()
            row.active = settings.push
            row.prop(settings, "push_in_viewport")
            layout.prop(settings, "resolution")
            for part in character.parts:
                if part != picks(context).body:
                    row = layout.row()
                    row.label(text=part.name, icon="MESH_DATA", translate=False)
                    row.operator("digifit.remove_body_part", text="", icon="X", emboss=False).part = part.name
        layout.operator("digifit.add_body_parts", icon="ADD")
        column = layout.column(align=True)
        column.operator("digifit.bake", text="Bake All Again", icon="RENDER_STILL").force = True
        column.operator("digifit.project", icon="MOD_UVPROJECT")
        column.operator("digifit.rebuild_atlas", icon="UV")
        layout.operator("digifit.remove", icon="TRASH")


CLASSES = (DIGIFIT_PT_settings,)

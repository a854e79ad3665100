"""The Export panel, and applied copies."""

from bpy.types import (
    Context,
)

from .. import api
from .base import Action, is_baked
from .properties import body_of
from .widgets import Section


class DIGIFIT_OT_apply(Action):
    """Make plain copies of the outfit, shrunk and cut, for targets without custom shaders"""

    bl_idname, bl_label = "digifit.apply", "Apply Outfit"
    needs = (is_baked,)

    def act(self, context: Context) -> None:
        copies = api.apply(body_of(context))
        for obj in context.view_layer.objects:
            obj.select_set(obj in copies)
        self.say('The copies are selected, in the collection "{name}"', name=copies[0].users_collection[0].name)


class DIGIFIT_PT_export(Section):
    bl_label = "Export"

    def draw(self, _context: Context) -> None:
        column = self.layout.column(align=True)
        column.operator("digifit.apply", icon="DUPLICATE")
        column.operator("digifit.export_wardrobe", icon="EXPORT")


CLASSES = (
    DIGIFIT_OT_apply,
    DIGIFIT_PT_export,
)

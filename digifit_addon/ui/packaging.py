"""Exporting a wardrobe for an engine."""

from bpy.props import EnumProperty, StringProperty
from bpy.types import (
    Context,
    Event,
)

from .. import api
from ..api import (
    Steps,
)
from .base import Job, Result, is_baked
from .properties import body_of


class DIGIFIT_OT_export_wardrobe(Job):
    """Write the body, every garment and their maps, for an engine that swaps clothes at run time"""

    bl_idname, bl_label = "digifit.export_wardrobe", "Export Wardrobe"
    bl_options = {"INTERNAL"}
    needs = (is_baked,)
    directory: StringProperty(name="Folder", subtype="DIR_PATH")
    file_format: EnumProperty(name="Format", items=[("GLB", "GLB", ""), ("FBX", "FBX", "")])

    def invoke(self, context: Context, _event: Event) -> Result:
        self._browsing = True
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def execute(self, context: Context) -> Result:
        return self.start(context) if getattr(self, "_browsing", False) else super().execute(context)

    def steps(self, context: Context) -> Steps[None]:
        manifest = yield from api.export_wardrobe_steps(body_of(context), self.directory, self.file_format)
        self.say("Wrote {path}", path=manifest)


CLASSES = (DIGIFIT_OT_export_wardrobe,)

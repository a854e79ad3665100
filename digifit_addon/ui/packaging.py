"""Exporting a wardrobe for an engine."""

from typing import Any

import bpy
from bpy.props import EnumProperty, StringProperty

from .. import api
from ..api import (
    Steps,
)
from .base import Job, is_baked


class DIGIFIT_OT_export_wardrobe(Job, bpy.types.Operator):
    """Write the body, every garment and their maps, for an engine that swaps clothes at run time"""

    bl_idname, bl_label = "digifit.export_wardrobe", "Export Wardrobe"
    bl_options = {"INTERNAL"}
    needs = (is_baked,)
    directory: StringProperty(name="Folder", subtype="DIR_PATH")
    file_format: EnumProperty(name="Format", items=[("GLB", "GLB", ""), ("FBX", "FBX", "")])

    def invoke(self, context: Any, _event: Any) -> set[str]:
        self._browsing = True
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def execute(self, context: Any) -> set[str]:
        return self.start(context) if getattr(self, "_browsing", False) else super().execute(context)

    def steps(self, context: Any) -> Steps[None]:
        manifest = yield from api.export_wardrobe_steps(context.scene.digifit.body, self.directory, self.file_format)
        self.say("Wrote {path}", path=manifest)


CLASSES = (DIGIFIT_OT_export_wardrobe,)

"""Exporting a wardrobe for an engine."""

from bpy.app.translations import pgettext_tip
from bpy.props import BoolProperty, EnumProperty, StringProperty
from bpy.types import Context, Event

from .. import api
from ..api import Steps
from .base import Job, Result, is_baked
from .properties import body_of

ENGINES = [
    ("WEB", "Web", "With modules for three.js and other JavaScript engines"),
    ("GODOT", "Godot", "With an add-on and an example scene for Godot 4"),
    ("UNITY", "Unity", "With a package for Unity's Package Manager"),
]


class DIGIFIT_OT_export_wardrobe(Job):
    """Write the body, every garment and their maps, for an engine that swaps clothes at run time"""

    bl_idname, bl_label = "digifit.export_wardrobe", "Export Wardrobe"
    bl_options = {"INTERNAL"}
    needs = (is_baked,)
    directory: StringProperty(name="Folder", subtype="DIR_PATH")
    engine: EnumProperty(name="Engine", items=ENGINES)
    file_format: EnumProperty(name="Format", items=[("GLB", "GLB", ""), ("FBX", "FBX", "")])
    viewer: BoolProperty(
        name="Viewer", description="Add a page that shows the wardrobe in a browser, from its own copy", default=True
    )

    def draw(self, _context: Context) -> None:
        self.layout.use_property_split = True
        self.layout.column().prop(self, "engine", expand=True)
        self.layout.prop(self, "file_format")
        if self.engine == "WEB" and self.file_format == "GLB":
            self.layout.prop(self, "viewer")

    def invoke(self, context: Context, _event: Event) -> Result:
        self._browsing = True
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def execute(self, context: Context) -> Result:
        return self.start(context) if getattr(self, "_browsing", False) else super().execute(context)

    def steps(self, context: Context) -> Steps[None]:
        options = self.file_format, self.engine, self.viewer
        manifest = yield from api.export_wardrobe_steps(body_of(context), self.directory, *options)
        self.say("Wrote {path}", path=manifest)
        for warning in api.wardrobe_warnings(body_of(context)):
            self.report({"WARNING"}, warning.translated(pgettext_tip))


CLASSES = (DIGIFIT_OT_export_wardrobe,)

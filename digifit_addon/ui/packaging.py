"""Exporting a wardrobe for an engine."""

from pathlib import Path

import bpy
from bpy.props import BoolProperty, EnumProperty, StringProperty
from bpy.types import Context, Event

from .. import api
from ..api import Steps
from .base import Job, Result, is_baked
from .exporting import DIGIFIT_PT_export, HelperOptions
from .properties import body_of

ENGINES = [
    ("WEB", "Web", "With modules for three.js and other JavaScript engines"),
    ("GODOT", "Godot", "With an add-on and an example scene for Godot 4"),
    ("UNITY", "Unity", "With a package for Unity's Package Manager"),
]
FORMATS = [("GLB", "GLB", ""), ("FBX", "FBX", ""), ("AUTO", "Automatic", "FBX for Unity, and otherwise GLB")]
_OPEN = {
    "GODOT": "Import {name} in Godot's Project Manager.",
    "UNITY": "Add {name} from disk in Unity's Package Manager, and copy the other files into Assets.",
}
_ENTRANCES = ("project.godot", "wardrobe_example.tscn", "com.digifit.runtime/package.json", "viewer.html")
GARMENTS = [
    ("TOGETHER", "In the Model", "Put the body and every garment in one model"),
    ("SEPARATE", "A File Each", "Give each garment a file that is loaded when it is first worn"),
    ("SELECTED", "Selected Only", "Write only the selected garments, for a game that has this body's package already"),
]


class DIGIFIT_OT_export_wardrobe(HelperOptions, Job):
    """Write the body, every garment and their maps, for an engine that swaps clothes at run time"""

    bl_idname, bl_label = "digifit.export_wardrobe", "Export Wardrobe"
    bl_options = {"INTERNAL"}
    needs = (is_baked,)
    directory: StringProperty(name="Folder", subtype="DIR_PATH")
    engine: EnumProperty(name="Engine", items=ENGINES)
    file_format: EnumProperty(name="Format", items=FORMATS, default="AUTO")
    garments: EnumProperty(name="Garments", items=GARMENTS)
    viewer: BoolProperty(
        name="Viewer", description="Add a page that shows the wardrobe in a browser, from its own copy", default=True
    )
    at_origin: BoolProperty(
        name="At the Origin", description="Export the character as if it stood at the origin", default=True
    )

    def draw(self, _context: Context) -> None:
        self.layout.use_property_split = True
        self.layout.column().prop(self, "engine", expand=True)
        self.layout.prop(self, "file_format")
        self.layout.prop(self, "garments")
        self.layout.prop(self, "helper_bones")
        self.layout.prop(self, "swing")
        self.layout.prop(self, "at_origin")
        if self.engine == "WEB" and self.file_format != "FBX" and self.garments != "SELECTED":
            self.layout.prop(self, "viewer")

    def invoke(self, context: Context, _event: Event) -> Result:
        return self.browse(context)

    def _folder(self, name: str) -> Path | str:
        """The chosen one if it is empty or a package, or else one inside it. A script's is spared only .blend files."""
        chosen = Path(bpy.path.abspath(self.directory))
        others = "*" if getattr(self, "_browsing", False) else "*.blend"
        if not self.directory or (chosen / "wardrobe.json").exists() or not any(chosen.glob(others)):
            return str(self.directory)
        return chosen / f"{bpy.path.clean_name(name)}_{self.engine.lower()}"

    def steps(self, context: Context) -> Steps[None]:
        body, options = body_of(context), (None if self.file_format == "AUTO" else self.file_format, self.engine)
        helpers = self.helper_bones, self.swing, self.at_origin
        if self.garments == "SELECTED":
            if not (chosen := [garment for garment in api.garments(body) if garment in context.selected_objects]):
                raise api.DigiFitError("Select the garments to export.")
            paths = yield from api.export_garments_steps(body, chosen, self.directory, *options, *helpers)
            self.say("Wrote {path}", path=paths[0] if len(paths) == 1 else paths[0].parent)
            return
        manifest = yield from api.export_wardrobe_steps(
            body, self._folder(body.name), *options, self.viewer, self.garments == "SEPARATE", None, (), *helpers
        )
        file = next((path for name in _ENTRANCES if (path := manifest.parent / name).exists()), manifest)
        self.say("Wrote the package. Open {path}", path=file)
        self.warn(api.wardrobe_warnings(body))
        advice = "Open {name}." if file.suffix == ".tscn" else _OPEN.get(self.engine, "Open {name}.")
        DIGIFIT_PT_export.show(context, None, advice, file)


CLASSES = (DIGIFIT_OT_export_wardrobe,)

"""The Export panel: applied copies, and model files for games."""

from pathlib import Path

import bpy
from bpy.app.translations import pgettext_tip
from bpy.props import BoolProperty, EnumProperty, IntProperty, StringProperty
from bpy.types import Context, Event

from .. import api, services
from .base import Action, Result, is_baked
from .properties import body_of
from .widgets import Section, note

_COUNTS = ("Meshes", "Triangles", "Materials", "Bones", "Influences")


class _Options:
    merge: BoolProperty(name="Merge", description="Make one mesh, with a slot for each material")
    influences: IntProperty(
        name="Influences", description="Keep at most this many bones on a vertex. 0 sets no limit", min=0, max=32
    )
    toggles: BoolProperty(
        name="Toggles", description="Keep the layers whole, with a shape key for each garment over them"
    )
    # Scripts may pass it. Every action that it can name is exported anyway.
    actions: EnumProperty(
        name="Export", items=[(kind, "", "") for kind in ("NONE", "CURRENT", "ALL")], options={"HIDDEN"}
    )

    def chosen(self) -> tuple[bool, int | None, bool]:
        return self.merge, self.influences or None, self.toggles


class HelperOptions:
    helper_bones: IntProperty(
        name="Helper Bones",
        description="Give each loose garment at most this many bones, which keep it clear of the legs. 0 gives none",
        default=32,
        min=0,
        max=32,
    )
    swing: BoolProperty(name="Swing", description="Make chains of the helper bones, for an engine's springs to move")


def _summary(report: api.ExportReport) -> str:
    counts = zip(_COUNTS, report.before, report.after, strict=True)
    return ", ".join(f"{pgettext_tip(label)} {before:,} → {after:,}" for label, before, after in counts)


def _warn(operator: Action, report: api.ExportReport) -> None:
    for warning in report.warnings:
        operator.report({"WARNING"}, warning.translated(pgettext_tip))


class DIGIFIT_OT_apply(_Options, Action):
    """Make plain copies of the outfit, shrunk and cut, for targets without custom shaders, and hide the originals"""

    bl_idname, bl_label = "digifit.apply", "Apply Outfit"
    bl_options = {"REGISTER", "UNDO"}
    needs = (is_baked,)

    def act(self, context: Context) -> None:
        copies, report = api.apply_with_report(body_of(context), *self.chosen())
        for obj in context.view_layer.objects:
            obj.select_set(obj in copies)
        name = copies[0].users_collection[0].name
        self.say('The copies are selected, in the collection "{name}". {counts}', name=name, counts=_summary(report))
        _warn(self, report)


class DIGIFIT_OT_export_outfit(_Options, HelperOptions, Action):
    """Write the character in what it wears as one model file for a game"""

    bl_idname, bl_label = "digifit.export_outfit", "Export Outfit"
    bl_options = {"INTERNAL"}
    needs = (is_baked,)
    filepath: StringProperty(subtype="FILE_PATH", options={"HIDDEN"})
    filter_glob: StringProperty(default="*.glb;*.fbx;*.vrm", options={"HIDDEN"})
    check_existing: BoolProperty(default=True, options={"HIDDEN"})
    file_format: EnumProperty(name="Format", items=[(kind, kind, "") for kind in services.MODEL_FORMATS])
    fold_sliders: BoolProperty(
        name="Fold Sliders", description="Put shape keys that are set, and that no action moves, into the vertices"
    )

    def invoke(self, context: Context, _event: Event) -> Result:
        if not self.filepath:
            self.filepath = str(Path(bpy.data.filepath).parent / bpy.path.clean_name(body_of(context).name))
        self._format = self.file_format
        self.check(context)
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def check(self, _context: Context) -> bool:
        """The file's ending and the format follow whichever of them was changed."""
        path, before = Path(self.filepath), (self.filepath, self.file_format)
        if not path.name:
            return False
        if (ending := path.suffix[1:].upper()) not in services.MODEL_FORMATS:
            self.filepath += f".{self.file_format.lower()}"
        elif self.file_format != getattr(self, "_format", self.file_format):
            self.filepath = str(path.with_suffix(f".{self.file_format.lower()}"))
        else:
            self.file_format = ending
        self._format = self.file_format
        return before != (self.filepath, self.file_format)

    def act(self, context: Context) -> None:
        self.check(context)
        more = self.helper_bones, self.swing, self.fold_sliders
        report = api.export_applied(body_of(context), self.filepath, *self.chosen(), (), *more)
        self.say("Wrote {path}. {counts}", path=Path(self.filepath).name, counts=_summary(report))
        _warn(self, report)


class DIGIFIT_PT_export(Section):
    bl_label = "Export"

    def draw(self, _context: Context) -> None:
        for purpose, operator, icon in (
            ("What is worn, as one model file:", "digifit.export_outfit", "EXPORT"),
            ("To change clothes in a game:", "digifit.export_wardrobe", "PACKAGE"),
            ("Plain copies in this scene:", "digifit.apply", "DUPLICATE"),
        ):
            column = self.layout.column()
            note(column, purpose)
            column.operator(operator, icon=icon)


CLASSES = (DIGIFIT_OT_apply, DIGIFIT_OT_export_outfit, DIGIFIT_PT_export)

"""The Export panel: applied copies, and model files for games."""

from pathlib import Path
from typing import ClassVar

import bpy
from bpy.app.translations import pgettext_iface, pgettext_tip
from bpy.props import BoolProperty, EnumProperty, IntProperty, StringProperty
from bpy.types import Context, Event, UILayout

from .. import api, services
from ..api import Steps
from .base import Job, Result, is_baked
from .properties import body_of
from .widgets import Section, note

_NO_TARGET = "NONE"
_TARGETS = [
    (_NO_TARGET, "None", "Leave textures and triangles as they are, unless numbers are given"),
    *((key, target.label, "") for key, target in api.TARGETS.items()),
]
_COSTS = ("Triangles", "Meshes", "Materials", "Bones", "Textures, MB")
_OPEN = {
    "GODOT": "Drag {name} into Godot's FileSystem dock.",
    "UNREAL": "Drag {name} into Unreal's Content Browser.",
    **dict.fromkeys(("UNITY", "VRCHAT_PC", "VRCHAT_MOBILE"), "Drag {name} into Unity's Project window."),
}


class _Options:
    target: EnumProperty(
        name="Target", description="Choose the atlas, the triangles and the rest for a platform", items=_TARGETS
    )
    own_numbers: BoolProperty(
        name="Own Numbers", description="Set the atlas, the triangles and the levels yourself", options={"SKIP_SAVE"}
    )
    atlas: IntProperty(
        name="Atlas Size",
        description="Pack all textures into one set of this many pixels. 0 keeps them as they are",
        subtype="PIXEL",
        min=0,
        max=8192,
        options={"SKIP_SAVE"},
    )
    triangles: IntProperty(
        name="Triangles",
        description="Reduce the character to this many. 0 keeps them all",
        min=0,
        options={"SKIP_SAVE"},
    )
    lods: IntProperty(
        name="Extra LODs",
        description="Add this many levels of detail, each with half the triangles",
        min=0,
        max=7,
        options={"SKIP_SAVE"},
    )
    merge: BoolProperty(name="Merge", description="Make one mesh, with a slot for each material")
    limit_bones: BoolProperty(
        name="Four Bones a Vertex", description="Keep only the four strongest bones on each vertex, as most games do"
    )
    influences: IntProperty(min=0, max=32, options={"HIDDEN"})  # any other number, for scripts
    toggles: BoolProperty(
        name="Toggles", description="Keep the layers whole, with a shape key for each garment over them"
    )
    # Scripts may pass it. Every action that it can name is exported anyway.
    actions: EnumProperty(
        name="Export", items=[(kind, "", "") for kind in ("NONE", "CURRENT", "ALL")], options={"HIDDEN"}
    )

    def chosen(self) -> tuple[bool, int | None, bool]:
        return self.merge, self.influences or (4 if self.limit_bones else None), self.toggles

    def budget(self) -> tuple[str | None, int | None, int | None, int | None]:
        unset = 0 if self.own_numbers else None
        target = None if self.target == _NO_TARGET else self.target
        return target, self.atlas or unset, self.triangles or unset, self.lods or unset

    def draw_options(self, layout: UILayout) -> None:
        layout.use_property_split, layout.use_property_decorate = True, False
        plain = self.target == _NO_TARGET
        numbers = ("atlas", "triangles", "lods") * (plain or self.own_numbers)
        for name in ("target", *["own_numbers"] * (not plain), *numbers, *("merge", "limit_bones") * plain, "toggles"):
            layout.prop(self, name)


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
    counts = zip(("Meshes", "Triangles", "Materials", "Bones"), report.before, report.after, strict=False)
    return ", ".join(f"{pgettext_tip(label)} {before:,} → {after:,}" for label, before, after in counts)


class DIGIFIT_OT_apply(_Options, Job):
    """Make plain copies of the outfit, shrunk and cut, for targets without custom shaders, and hide the originals"""

    bl_idname, bl_label = "digifit.apply", "Apply Outfit"
    bl_options = {"REGISTER", "UNDO"}
    needs = (is_baked,)

    def draw(self, _context: Context) -> None:
        self.draw_options(self.layout)

    def steps(self, context: Context) -> Steps[None]:
        options = (*self.chosen(), (), *self.budget())
        copies, report = yield from api.apply_steps(body_of(context), *options)
        for obj in context.view_layer.objects:
            obj.select_set(obj in copies)
        name = copies[0].users_collection[0].name
        self.say('The copies are selected, in the collection "{name}". {counts}', name=name, counts=_summary(report))
        self.warn(report.warnings)
        DIGIFIT_PT_export.show(context, report)


class DIGIFIT_OT_export_outfit(_Options, HelperOptions, Job):
    """Write the character in what it wears as one model file for a game"""

    bl_idname, bl_label = "digifit.export_outfit", "Export Outfit"
    bl_options = {"INTERNAL"}
    needs = (is_baked,)
    filepath: StringProperty(subtype="FILE_PATH", options={"HIDDEN", "SKIP_SAVE"})
    filter_glob: StringProperty(default="*.glb;*.fbx;*.vrm", options={"HIDDEN"})
    check_existing: BoolProperty(default=True, options={"HIDDEN"})
    file_format: EnumProperty(name="Format", items=[(kind, kind, "") for kind in services.MODEL_FORMATS])
    fold_sliders: BoolProperty(
        name="Fold Sliders", description="Put shape keys that are set, and that no action moves, into the vertices"
    )
    keep_bones: StringProperty(
        name="Keep Bones",
        description="Export these bones though they move nothing. Put commas between names. * stands for any letters",
    )
    at_origin: BoolProperty(
        name="At the Origin", description="Export the character as if it stood at the origin", default=True
    )
    folder: ClassVar[tuple[str, Path] | None] = None  # a .blend file, and where it was last exported to

    def draw(self, _context: Context) -> None:
        self.draw_options(self.layout)
        for name in ("file_format", "helper_bones", "swing", "keep_bones", "fold_sliders", "at_origin"):
            self.layout.prop(self, name)

    def invoke(self, context: Context, _event: Event) -> Result:
        if not self.filepath:
            known = self.folder and self.folder[0] == bpy.data.filepath
            folder = self.folder[1] if self.folder and known else Path(bpy.data.filepath).parent
            self.filepath = str(folder / bpy.path.clean_name(body_of(context).name))
        self._format, self._target = self.file_format, None
        self.check(context)
        return self.browse(context)

    def check(self, _context: Context) -> bool:
        """The format follows a new target. The file's ending and the format follow whichever of them was changed."""
        path, before = Path(self.filepath), (self.filepath, self.file_format)
        if not path.name:
            return False
        has_ending = (ending := path.suffix[1:].upper()) in services.MODEL_FORMATS
        target, seen = api.TARGETS.get(self.target), getattr(self, "_target", None)
        if target and self.target != seen and (seen or not has_ending):
            self.file_format = target.kind
        if target and self.own_numbers and not (self.atlas or self.triangles or self.lods) and seen:
            self.atlas, self.triangles, self.lods = target.atlas, target.limits.triangles, target.lods
        if not has_ending:
            self.filepath += f".{self.file_format.lower()}"
        elif self.file_format != getattr(self, "_format", self.file_format):
            self.filepath = str(path.with_suffix(f".{self.file_format.lower()}"))
        else:
            self.file_format = ending
        self._format, self._target = self.file_format, self.target
        return before != (self.filepath, self.file_format)

    def steps(self, context: Context) -> Steps[None]:
        self.check(context)
        bones = [name.strip() for name in self.keep_bones.split(",") if name.strip()]
        more = self.helper_bones, self.swing, self.fold_sliders, *self.budget(), bones, self.at_origin
        options = (*self.chosen(), (), *more)
        report = yield from api.export_applied_steps(body_of(context), self.filepath, *options)
        file = report.file or Path(self.filepath)
        DIGIFIT_OT_export_outfit.folder = bpy.data.filepath, file.parent
        self.say("Wrote {path}. {counts}", path=file, counts=_summary(report))
        self.warn(report.warnings)
        DIGIFIT_PT_export.show(context, report, _OPEN.get(self.target, "Open {name}."), file)


class DIGIFIT_PT_export(Section):
    bl_label = "Export"
    last: ClassVar[dict[tuple[str, str], tuple[api.ExportReport | None, str, Path | None]]] = {}  # by file and body

    @classmethod
    def show(
        cls, context: Context, report: api.ExportReport | None, advice: str = "", file: Path | None = None
    ) -> None:
        cls.last = {(bpy.data.filepath, body_of(context).name): (report, advice, file)}

    def draw(self, context: Context) -> None:
        column = self.layout.column()
        note(column, "What is worn, as one model for:")
        grid = column.grid_flow(row_major=True, columns=2, even_columns=True, align=True)
        for key, target in api.TARGETS.items():
            grid.operator("digifit.export_outfit", text=target.label).target = key
        column.operator("digifit.export_outfit", icon="EXPORT").target = _NO_TARGET
        column = self.layout.column()
        note(column, "The wardrobe, to change clothes in:")
        row = column.row(align=True)
        for engine in ("GODOT", "UNITY", "WEB"):
            row.operator("digifit.export_wardrobe", text=api.TARGETS[engine].label).engine = engine
        column = self.layout.column()
        note(column, "Plain copies in this scene:")
        column.operator("digifit.apply", icon="DUPLICATE")
        if last := self.last.get((bpy.data.filepath, body_of(context).name)):
            _draw_result(self.layout.box(), *last)


def _draw_result(box: UILayout, report: api.ExportReport | None, advice: str, file: Path | None) -> None:
    if file:
        note(box, advice, "CHECKMARK", name=file.name)
        box.operator("wm.path_open", text="Open Folder", icon="FILE_FOLDER").filepath = str(file.parent)
    if not report:
        return
    column = box.column(align=True)
    for label, used, most in zip(_COSTS, report.cost, report.limits or [0] * len(_COSTS), strict=True):
        row = column.split(factor=0.45)
        row.alert = 0 < most < used
        row.label(text=label)
        row.label(text=f"{used:,}" + f" / {most:,}" * bool(most), translate=False)
    pc, mobile = map(pgettext_iface, report.vrchat_ranks.values())
    if (report.target or "VRCHAT").startswith("VRCHAT"):
        note(box, "VRChat ranks it {pc} on PC, and {mobile} on mobile.", pc=pc, mobile=mobile)
    for warning in report.warnings:
        note(box, "{warning}", "ERROR", warning=warning.translated(pgettext_iface))


CLASSES = (DIGIFIT_OT_apply, DIGIFIT_OT_export_outfit, DIGIFIT_PT_export)

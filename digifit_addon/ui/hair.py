"""Hairlines and fitted hair."""

from bpy.props import StringProperty
from bpy.types import Context, Object, UILayout
from bpy_extras.io_utils import ExportHelper, ImportHelper

from .. import api, services
from .base import Action, Job, Wait, has_body, named
from .properties import body_of, picks
from .widgets import Section, labelled, next_step, note


def _has_object(context: Context) -> str:
    return (
        ""
        if context.object and context.object.type in {"MESH", "CURVES"}
        else "Click a head or hair in the viewport first"
    )


def _is_editing(context: Context) -> str:
    return _has_object(context) or ("" if context.object.mode == "EDIT" else "Enter Edit Mode on the head first")


def _has_marks(context: Context) -> str:
    return _has_object(context) or ("" if api.has_hairline(context.object) else "This object has no hairline")


def ready_to_fit(context: Context) -> str:
    settings = picks(context)
    if not settings.hair:
        return "Pick the hair first"
    return has_body(context)


class DIGIFIT_OT_mark_hairline(Action):
    """Make the selected vertices this object's hairline"""

    bl_idname, bl_label = "digifit.mark_hairline", "Mark Hairline"
    needs = (_is_editing,)

    def act(self, context: Context) -> None:
        self.say("Marked {count} vertices", count=services.mark_selected_hairline(context.object))


class DIGIFIT_OT_select_hairline(Action):
    """Select the marked vertices"""

    bl_idname, bl_label = "digifit.select_hairline", "Select Hairline"
    needs = (_has_marks, _is_editing)

    def act(self, context: Context) -> None:
        context.tool_settings.mesh_select_mode = True, False, False
        services.select_hairline(context.object)


class DIGIFIT_OT_clear_hairline(Action):
    """Forget this object's hairline"""

    bl_idname, bl_label = "digifit.clear_hairline", "Clear Hairline"
    needs = (_has_marks,)

    def act(self, context: Context) -> None:
        api.clear_hairline(context.object)


class DIGIFIT_OT_save_hairline(ExportHelper, Action):  # type: ignore[misc]
    """Save this object's hairline to a file"""

    bl_idname, bl_label, filename_ext = "digifit.save_hairline", "Save Hairline", ".json"
    bl_options = {"INTERNAL"}
    needs = (_has_marks,)
    filter_glob: StringProperty(default="*.json", options={"HIDDEN"})

    def act(self, context: Context) -> None:
        api.save_hairline(context.object, self.filepath)  # type: ignore[attr-defined]


class DIGIFIT_OT_load_hairline(ImportHelper, Action):  # type: ignore[misc]
    """Load this object's hairline from a file"""

    bl_idname, bl_label = "digifit.load_hairline", "Load Hairline"
    needs = (_has_object,)
    filter_glob: StringProperty(default="*.json", options={"HIDDEN"})

    def act(self, context: Context) -> None:
        api.load_hairline(context.object, self.filepath)  # type: ignore[attr-defined]


class DIGIFIT_OT_fit_hair(Wait):
    """Put a live copy of the hair on the body's head"""

    bl_idname, bl_label = "digifit.fit_hair", "Fit Hair"
    needs = (ready_to_fit,)
    verb = "Fitting"

    def work(self, context: Context) -> None:
        settings = picks(context)
        if not (standard := settings.standard or api.made_on(settings.hair)):
            raise api.DigiFitError("Pick the head that the hair was made on")
        fitted = api.refit_hair(settings.hair, standard, settings.body, settings.hair_mode)
        settings.standard = standard
        self.say('Made "{name}"', name=fitted.name)
        self.warn(api.refit_warnings(fitted))


class DIGIFIT_OT_tuck_hair(Action):
    """Add this hair to the wardrobe, so that hats and hoods tuck it in"""

    bl_idname, bl_label = "digifit.tuck_hair", "Add to Wardrobe"
    needs = (has_body,)
    hair: StringProperty(options={"HIDDEN"})

    def act(self, context: Context) -> None:
        api.add_garment(body_of(context), named(self.hair), covers=False)


class DIGIFIT_OT_remove_hair(Action):
    """Delete this fitted hair. Its source stays"""

    bl_idname, bl_label = "digifit.remove_hair", "Remove Hair"
    hair: StringProperty(options={"HIDDEN"})

    def act(self, _context: Context) -> None:
        api.remove_hair(named(self.hair))


class DIGIFIT_PT_hair(Section):
    bl_label, bl_translation_context = "Hair", "DigiFit"

    @classmethod
    def poll(cls, _context: Context) -> bool:
        return not Job.progress

    def draw(self, context: Context) -> None:
        layout, settings = self.layout, picks(context)
        labelled(layout, settings, "hair", "Hair")
        labelled(layout, settings, "standard", "Made On")
        layout.row().prop(settings, "hair_mode", expand=True)
        reason = ready_to_fit(context)
        next_step(layout, not reason).operator("digifit.fit_hair", icon="OUTLINER_OB_CURVES")
        if reason:
            note(layout, reason, "INFO")
        for fitted in api.fitted_hair(settings.body) if settings.body else ():
            box = layout.box()
            row = box.row()
            row.label(text=services.short_name(fitted), translate=False)
            row.operator("digifit.remove_hair", text="", icon="X", emboss=False).hair = fitted.name
            box.prop(*services.hair_offset(fitted), text="Offset")
            if not services.is_layer(fitted):
                box.operator("digifit.tuck_hair", icon="ADD").hair = fitted.name
        if takes_a_hairline(context):
            _draw_hairline(layout.box(), context.object)
        else:
            note(layout.box(), "To mark a hairline, click the head in the viewport.")


def takes_a_hairline(context: Context) -> bool:
    """Whether the active object may be a head or hair, and is not some garment that was clicked last."""
    if _has_object(context):
        return False
    obj, data = context.object, api.stored(context.object)
    return api.has_hairline(obj) or obj.mode == "EDIT" or not services.is_layer(obj) or data.is_body or not data.covers


def _draw_hairline(box: UILayout, obj: Object) -> None:
    if api.has_hairline(obj):
        note(box, "{name} has a hairline", "CHECKMARK", name=obj.name)
    else:
        note(box, "{name} has no hairline", name=obj.name)
        note(box, "It is found from the hair. To set it yourself, select the top of the forehead in Edit Mode.")
    column = box.column(align=True)
    column.operator("digifit.mark_hairline", icon="GROUP_VERTEX")
    for buttons in ((("select", "Select"), ("clear", "Clear")), (("save", "Save"), ("load", "Load"))):
        row = column.row(align=True)
        for verb, text in buttons:
            row.operator(f"digifit.{verb}_hairline", text=text)


CLASSES = (
    DIGIFIT_OT_mark_hairline,
    DIGIFIT_OT_select_hairline,
    DIGIFIT_OT_clear_hairline,
    DIGIFIT_OT_save_hairline,
    DIGIFIT_OT_load_hairline,
    DIGIFIT_OT_fit_hair,
    DIGIFIT_OT_tuck_hair,
    DIGIFIT_OT_remove_hair,
    DIGIFIT_PT_hair,
)

"""Painting where a body or garment is kept, hidden or stays outside, and the way back."""

import bpy
from bpy.props import EnumProperty, StringProperty
from bpy.types import Context, Object, UILayout

from .. import api, services
from ..api import DigiFitError
from .base import Action, is_local, named
from .properties import active_garment, body_of, character_of
from .widgets import Section, next_step, note

# By choice: the vertex group, its button, and what to do.
_GROUPS = {
    "KEEP": (services.KEEP_GROUP, "Keep", "Paint where {name} is never shrunk or hidden, such as a tail."),
    "HIDE": (services.HIDE_GROUP, "Hide", "Paint where {name} is always hidden under clothes."),
    "OUTSIDE": (
        services.OUTSIDE_GROUP,
        "Outside",
        "Paint where {name} lies over later layers, such as a collar or hood.",
    ),
}
_before: dict[str, str] = {}  # the names of the object and the vertex group that were active


def _advice(context: Context) -> str:
    """What to do, if one of our groups is being painted."""
    group = context.object.vertex_groups.active if context.mode == "PAINT_WEIGHT" else None
    return next((advice for name, _, advice in _GROUPS.values() if group and group.name == name), "")


def _leave_mode(context: Context) -> None:
    if context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")


class DIGIFIT_OT_paint(Action):
    """Paint where it is always kept, always hidden under clothes, or stays outside later layers"""

    bl_idname, bl_label = "digifit.paint", "Paint"
    needs = (is_local,)
    group: EnumProperty(
        name="Group", items=[("KEEP", "Paint Keep", ""), ("HIDE", "Paint Hide", ""), ("OUTSIDE", "Paint Outside", "")]
    )
    target: StringProperty(options={"SKIP_SAVE", "HIDDEN"})  # the body, if none is named

    def act(self, context: Context) -> None:
        body, name = body_of(context), _GROUPS[self.group][0]
        obj = named(self.target) if self.target else body
        if obj.type != "MESH" or not services.is_local(obj.data):
            raise DigiFitError('"{}" cannot be painted: it is not a mesh of this file.', obj.name)
        if not _advice(context):
            _before["object"] = getattr(context.object, "name", "")
        _restore_group(context)
        _leave_mode(context)
        if obj in api.garments(body):
            api.set_worn(body, obj, True)
        api.reveal(obj)
        _before["group"] = getattr(obj.vertex_groups.active, "name", "")
        obj.vertex_groups.active = obj.vertex_groups.get(name) or obj.vertex_groups.new(name=name)
        context.view_layer.objects.active = obj
        bpy.ops.object.mode_set(mode="WEIGHT_PAINT")


def _restore_group(context: Context) -> None:
    if _advice(context) and (group := context.object.vertex_groups.get(_before.get("group", ""))):
        context.object.vertex_groups.active = group


class DIGIFIT_OT_end_painting(Action):
    """Go back to Object Mode"""

    bl_idname, bl_label = "digifit.end_painting", "Done Painting"
    needs = (lambda context: "" if _advice(context) else "Click a Paint button first",)

    def act(self, context: Context) -> None:
        _restore_group(context)
        _leave_mode(context)
        objects = context.view_layer.objects
        objects.active = objects.get(_before.pop("object", "")) or objects.active


def draw_way_back(layout: UILayout, context: Context) -> None:
    if advice := _advice(context):
        box = layout.box()
        note(box, advice, "BRUSH_DATA", name=context.object.name)
        next_step(box, True).operator("digifit.end_painting", icon="LOOP_BACK", depress=True)


def _buttons(layout: UILayout, obj: Object, icon: str, choices: tuple[str, ...]) -> None:
    column = layout.column(align=True)
    column.label(text=services.short_name(obj), icon=icon, translate=False)
    row, active = column.row(align=True), getattr(obj.vertex_groups.active, "name", "")
    for choice in choices:
        name, text, _ = _GROUPS[choice]
        button = row.operator(
            "digifit.paint", text=text, text_ctxt="DigiFit", depress=(name, "WEIGHT_PAINT") == (active, obj.mode)
        )
        button.group, button.target = choice, obj.name


class DIGIFIT_PT_paint(Section):
    bl_label = "Paint"

    def draw(self, context: Context) -> None:
        character, garment = character_of(context), active_garment(context)
        if garment and garment.type == "MESH":
            _buttons(self.layout, garment, "MOD_CLOTH", tuple(_GROUPS))
        for part in character.parts if character else ():
            _buttons(self.layout, part, "USER", ("KEEP", "HIDE"))


CLASSES = (DIGIFIT_OT_paint, DIGIFIT_OT_end_painting, DIGIFIT_PT_paint)

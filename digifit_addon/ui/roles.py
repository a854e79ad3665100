"""The part of a humanoid that each bone stands for, for the artist to see and correct."""

import bpy
from bpy.props import CollectionProperty, EnumProperty, IntProperty, StringProperty
from bpy.types import Context, UILayout

from .. import api
from .base import Action, has_body, is_local
from .properties import body_of
from .widgets import note

_ROLES = [
    ("TRUNK", "Trunk", "The hips, spine, collarbones and neck"),
    ("HEAD", "Head", "The skull and the face"),
    ("UPPER_ARM", "Upper Arm", ""),
    ("FOREARM", "Forearm", ""),
    ("HAND", "Hand", ""),
    ("THUMB", "Thumb", ""),
    ("FINGER", "Finger", ""),
    ("THIGH", "Thigh", ""),
    ("SHIN", "Shin", ""),
    ("FOOT", "Foot", ""),
    ("NONE", "Passes Through", "A tail, an ear or a wing, which clothes leave alone"),
]


def _list(context: Context, body: bpy.types.Object) -> None:
    table, roles = context.scene.digifit_roles, api.bone_roles(body)  # type: ignore[attr-defined]
    if table.body != body.name or list(roles) != list(table.rows.keys()):
        table.body = body.name
        table.rows.clear()
        for name in roles:
            table.rows.add().name = name
    for row in table.rows:
        row.found = [item[0] for item in _ROLES].index(roles[row.name])


def _set_role(row: bpy.types.PropertyGroup, number: int) -> None:
    if body := bpy.data.objects.get(row.id_data.digifit_roles.body):  # type: ignore[attr-defined]
        api.set_bone_role(body, row.name, _ROLES[number][0])
        _list(bpy.context, body)  # its children take the role too


class DigiFitBoneRole(bpy.types.PropertyGroup):
    found: IntProperty()
    role: EnumProperty(name="Role", items=_ROLES, get=lambda row: row.found, set=_set_role, options=set())


class DigiFitBoneRoles(bpy.types.PropertyGroup):
    body: StringProperty()  # a pointer would keep a deleted body in the file
    rows: CollectionProperty(type=DigiFitBoneRole)
    row: IntProperty(name="Role", options=set())


class DIGIFIT_UL_roles(bpy.types.UIList):
    def draw_item(  # type: ignore[override]
        self,
        _context: Context,
        layout: UILayout,
        _table: object,
        row: DigiFitBoneRole,
        _icon: int,
        _owner: object,
        _name: str,
    ) -> None:
        layout.label(text=row.name, translate=False)
        layout.prop(row, "role", text="")


class DIGIFIT_OT_show_roles(Action):
    """List the part of a humanoid that each bone was taken for, so that you can correct it"""

    bl_idname, bl_label = "digifit.show_roles", "Bone Roles"
    needs = (has_body,)

    def act(self, context: Context) -> None:
        _list(context, body_of(context))
        self.say("The roles are listed under Fit to Body")


class DIGIFIT_OT_reset_roles(Action):
    """Forget the roles that you have set"""

    bl_idname, bl_label = "digifit.reset_roles", "Reset Roles"
    needs = (is_local,)

    def act(self, context: Context) -> None:
        api.clear_bone_roles(body_of(context))
        _list(context, body_of(context))


def draw(layout: UILayout, context: Context) -> None:
    table, box = context.scene.digifit_roles, layout.box()  # type: ignore[attr-defined]
    box.operator("digifit.show_roles", icon="BONE_DATA")
    if table.body == body_of(context).name:
        column = box.column()
        column.enabled = not is_local(context)
        column.template_list("DIGIFIT_UL_roles", "", table, "rows", table, "row")
        column.operator("digifit.reset_roles")
        note(box, "After a change, fit the garments again.")


CLASSES = (DigiFitBoneRole, DigiFitBoneRoles, DIGIFIT_UL_roles, DIGIFIT_OT_show_roles, DIGIFIT_OT_reset_roles)
POINTERS = (("Scene", "digifit_roles", DigiFitBoneRoles),)

"""Saving, flipping through and keying outfits."""

from bpy.app.translations import pgettext_iface
from bpy.props import IntProperty, StringProperty
from bpy.types import (
    Context,
    Event,
)

from .. import api
from .base import Action, Result, has_garments
from .properties import body_of, character_of, picks
from .widgets import Section


def _has_saved(context: Context) -> str:
    character = character_of(context)
    return "" if character and character.settings.saved else "Save an outfit first"


class DIGIFIT_OT_save_outfit(Action):
    """Save what is worn now under a name"""

    bl_idname, bl_label, bl_property = "digifit.save_outfit", "Save Outfit", "name"
    needs = (has_garments,)
    name: StringProperty(name="Name", options={"SKIP_SAVE"})

    def invoke(self, context: Context, _event: Event) -> Result:
        taken = api.outfits(body_of(context))
        self.name = next(n for i in range(1, len(taken) + 2) if (n := f"{pgettext_iface('Outfit')} {i}") not in taken)
        return set(context.window_manager.invoke_props_dialog(self))

    def act(self, context: Context) -> None:
        api.save_outfit(body_of(context), self.name)


class DIGIFIT_OT_wear_outfit(Action):
    """Put on this outfit"""

    bl_idname, bl_label = "digifit.wear_outfit", "Wear Outfit"
    needs = (_has_saved,)
    name: StringProperty(name="Name")

    def act(self, context: Context) -> None:
        api.wear_outfit(body_of(context), self.name)


class DIGIFIT_OT_flip_outfit(Action):
    """Put on the previous or next saved outfit"""

    bl_idname, bl_label = "digifit.flip_outfit", "Flip Outfit"
    needs = (_has_saved,)
    step: IntProperty(name="Step", default=1)

    def act(self, context: Context) -> None:
        body = picks(context).body
        outfits, worn = api.outfits(body), api.worn(body)
        matches = [place for place, outfit in enumerate(outfits.values()) if outfit == worn] or [-(self.step > 0)]
        api.wear_outfit(body, list(outfits)[(matches[-(self.step > 0)] + self.step) % len(outfits)])


class DIGIFIT_OT_delete_outfit(Action):
    """Forget this outfit. Its garments stay"""

    bl_idname, bl_label = "digifit.delete_outfit", "Delete Outfit"
    needs = (_has_saved,)
    name: StringProperty(name="Name")

    def act(self, context: Context) -> None:
        api.delete_outfit(body_of(context), self.name)


class DIGIFIT_OT_undress(Action):
    """Take every garment off"""

    bl_idname, bl_label = "digifit.undress", "Take All Off"
    needs = (has_garments,)

    def act(self, context: Context) -> None:
        api.undress(body_of(context))


class DIGIFIT_OT_keyframe_outfit(Action):
    """Keyframe what is worn, and its order, at the current frame"""

    bl_idname, bl_label = "digifit.keyframe_outfit", "Keyframe Outfit"
    needs = (has_garments,)

    def act(self, context: Context) -> None:
        api.keyframe_outfit(body_of(context))


class DIGIFIT_PT_outfits(Section):
    bl_label = "Outfits"

    def draw(self, context: Context) -> None:
        layout, character = self.layout, character_of(context)
        assert character
        column, worn = layout.column(align=True), character.worn
        for saved in character.settings.saved:
            row, on = column.row(align=True), character.saved_garments(saved) == worn
            row.operator("digifit.wear_outfit", text=saved.name, depress=on, translate=False).name = saved.name
            row.operator("digifit.delete_outfit", text="", icon="X").name = saved.name
        row = layout.row(align=True)
        row.operator("digifit.flip_outfit", text="", icon="TRIA_LEFT").step = -1
        row.operator("digifit.save_outfit", icon="ADD")
        row.operator("digifit.flip_outfit", text="", icon="TRIA_RIGHT").step = 1
        layout.operator("digifit.keyframe_outfit", icon="KEY_HLT")


CLASSES = (
    DIGIFIT_OT_save_outfit,
    DIGIFIT_OT_wear_outfit,
    DIGIFIT_OT_flip_outfit,
    DIGIFIT_OT_delete_outfit,
    DIGIFIT_OT_undress,
    DIGIFIT_OT_keyframe_outfit,
    DIGIFIT_PT_outfits,
)

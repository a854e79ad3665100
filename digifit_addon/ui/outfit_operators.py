"""Operators for outfits: saving, checking, explaining and exporting them."""

from typing import Any

import bpy
from bpy.app.translations import pgettext_iface
from bpy.props import EnumProperty, IntProperty, StringProperty

from .. import api
from ..core.progress import Steps
from . import views
from .base import Action, Job, has_active, has_character, has_garments, is_baked
from .properties import active_garment, character_of


def _has_saved(context: Any) -> str:
    character = character_of(context)
    return "" if character and character.settings.saved else "Save an outfit first"


def _has_mask(context: Any) -> str:
    character, garment = character_of(context), active_garment(context)
    if not garment.digifit.covers:
        return "This garment covers nothing, so it has no mask"
    return "" if character and character.has_maps(garment) else "Bake first"


class DIGIFIT_OT_save_outfit(Action, bpy.types.Operator):
    """Save what is worn now under a name"""

    bl_idname, bl_label, bl_property = "digifit.save_outfit", "Save Outfit", "name"
    needs = (has_garments,)
    name: StringProperty(name="Name", options={"SKIP_SAVE"})

    def invoke(self, context: Any, _event: Any) -> set[str]:
        taken = api.outfits(context.scene.digifit.body)
        self.name = next(n for i in range(1, len(taken) + 2) if (n := f"{pgettext_iface('Outfit')} {i}") not in taken)
        return set(context.window_manager.invoke_props_dialog(self))

    def act(self, context: Any) -> None:
        api.save_outfit(context.scene.digifit.body, self.name)


class DIGIFIT_OT_wear_outfit(Action, bpy.types.Operator):
    """Put on this outfit"""

    bl_idname, bl_label = "digifit.wear_outfit", "Wear Outfit"
    needs = (_has_saved,)
    name: StringProperty(name="Name")

    def act(self, context: Any) -> None:
        api.wear_outfit(context.scene.digifit.body, self.name)


class DIGIFIT_OT_flip_outfit(Action, bpy.types.Operator):
    """Put on the previous or next saved outfit"""

    bl_idname, bl_label = "digifit.flip_outfit", "Flip Outfit"
    needs = (_has_saved,)
    step: IntProperty(name="Step", default=1)

    def act(self, context: Any) -> None:
        body = context.scene.digifit.body
        outfits, worn = api.outfits(body), api.worn(body)
        matches = [place for place, outfit in enumerate(outfits.values()) if outfit == worn] or [-(self.step > 0)]
        api.wear_outfit(body, list(outfits)[(matches[-(self.step > 0)] + self.step) % len(outfits)])


class DIGIFIT_OT_delete_outfit(Action, bpy.types.Operator):
    """Forget this outfit. Its garments stay"""

    bl_idname, bl_label = "digifit.delete_outfit", "Delete Outfit"
    needs = (_has_saved,)
    name: StringProperty(name="Name")

    def act(self, context: Any) -> None:
        api.delete_outfit(context.scene.digifit.body, self.name)


class DIGIFIT_OT_undress(Action, bpy.types.Operator):
    """Take every garment off"""

    bl_idname, bl_label = "digifit.undress", "Take All Off"
    needs = (has_garments,)

    def act(self, context: Any) -> None:
        api.wear(context.scene.digifit.body, [])


class DIGIFIT_OT_keyframe_outfit(Action, bpy.types.Operator):
    """Keyframe what is worn, and its order, at the current frame"""

    bl_idname, bl_label = "digifit.keyframe_outfit", "Keyframe Outfit"
    needs = (has_garments,)

    def act(self, context: Any) -> None:
        api.keyframe_outfit(context.scene.digifit.body)


class _Look(Action):
    """Changes nothing, so leaves no undo step."""

    bl_options = {"INTERNAL"}


class DIGIFIT_OT_check(_Look, bpy.types.Operator):
    """Look at the outfit from all round, and mark pokes in red and holes in magenta"""

    bl_idname, bl_label = "digifit.check", "Check Outfit"
    needs = (has_character,)

    def act(self, context: Any) -> None:
        views.show_check(api.check(context.scene.digifit.body))


class DIGIFIT_OT_show_mask(_Look, bpy.types.Operator):
    """Show on the body what the highlighted garment covers and clips"""

    bl_idname, bl_label = "digifit.show_mask", "Show Mask"
    needs = (has_active, _has_mask)

    def act(self, context: Any) -> None:
        views.show_mask(active_garment(context))


class DIGIFIT_OT_show_movement(_Look, bpy.types.Operator):
    """Colour the outfit, up to the highlighted garment, by how far each vertex was moved"""

    bl_idname, bl_label = "digifit.show_movement", "Show Movement"
    needs = (is_baked,)

    def act(self, context: Any) -> None:
        views.show_movement(context.scene.digifit.body, active_garment(context))


class DIGIFIT_OT_close_view(_Look, bpy.types.Operator):
    """Remove the colours from the viewport"""

    bl_idname, bl_label = "digifit.close_view", "Close View"

    def act(self, _context: Any) -> None:
        views.close()


class DIGIFIT_OT_apply(Action, bpy.types.Operator):
    """Make plain copies of the outfit, shrunk and cut, for targets without custom shaders"""

    bl_idname, bl_label = "digifit.apply", "Apply Outfit"
    needs = (is_baked,)

    def act(self, context: Any) -> None:
        copies = api.apply(context.scene.digifit.body)
        for obj in context.view_layer.objects:
            obj.select_set(obj in copies)
        self.say('The copies are selected, in the collection "{name}"', name=copies[0].users_collection[0].name)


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


CLASSES = (
    DIGIFIT_OT_save_outfit,
    DIGIFIT_OT_wear_outfit,
    DIGIFIT_OT_flip_outfit,
    DIGIFIT_OT_delete_outfit,
    DIGIFIT_OT_undress,
    DIGIFIT_OT_keyframe_outfit,
    DIGIFIT_OT_check,
    DIGIFIT_OT_show_mask,
    DIGIFIT_OT_show_movement,
    DIGIFIT_OT_close_view,
    DIGIFIT_OT_apply,
    DIGIFIT_OT_export_wardrobe,
)

"""The body, the garment list, and the next thing to do."""

from bpy.app.translations import pgettext_iface
from bpy.types import Context

from .. import services
from ..api import BAKED
from ..demo import scene as demo
from ..services import Character
from . import assets, avatars, browser, mending, painting, wearing
from .base import Job, progress_text
from .properties import character_of, picks
from .widgets import Tab, next_step, note, status_of


class DIGIFIT_PT_main(Tab):
    bl_label = "DigiFit"

    def draw(self, context: Context) -> None:
        layout, settings = self.layout, picks(context)
        if Job.progress:
            next_step(layout, True).progress(
                factor=Job.progress.fraction, text=progress_text(Job.progress), translate=False
            )
            layout.label(text="Esc to cancel")
            return
        if avatars.draw_pieces(layout, context):
            return
        painting.draw_way_back(layout, context)
        layout.prop(settings, "body")
        if not settings.body:
            note(layout, "Pick the body to dress.")
            has_bodies = wearing.draw_bodies(layout, context)
            next_step(layout, not has_bodies).operator("digifit.use_active", icon="RESTRICT_SELECT_OFF")
            layout.operator("digifit.import_avatar", icon="IMPORT")
            layout.operator("digifit.demo", icon="OUTLINER_OB_ARMATURE")
            return
        assets.draw_wear(layout, context)
        character = character_of(context)
        if character and services.is_newer(character):
            note(layout, "This character was made by a newer DigiFit. Update the add-on.", "ERROR")
        elif character and services.has_garments(settings.body):
            self._wardrobe(context, character)
        elif browser.has_tiles(context):
            browser.draw(layout, context, character)
            wearing.draw_found(layout, context, True)
            note(layout, "Click garments to put them on.", "INFO")
        else:
            note(layout, "Select its garments and add them, or add them from files.")
            next_step(layout, True).operator("digifit.add_selected", icon="ADD")
            layout.menu("DIGIFIT_MT_collections", icon="OUTLINER_COLLECTION")
            layout.operator("digifit.add_files", icon="FILE_FOLDER")

    def _wardrobe(self, context: Context, character: Character) -> None:
        layout, known = self.layout, status_of(character)
        browser.draw(layout, context, character)
        waiting = sum(value != BAKED for value in known.states.values()) if known else 0
        row = next_step(layout, bool(waiting))
        text = pgettext_iface("Bake", "Operator") + (f" ({waiting})" if waiting else "")
        row.operator("digifit.bake", text=text, icon="RENDER_STILL", depress=bool(waiting), translate=False)
        row = layout.row(align=True)
        row.prop(character.outfit, '["shrink"]', text="Shrink", toggle=True)
        row.prop(character.outfit, '["clip"]', text="Clip", text_ctxt="DigiFit", toggle=True)
        wearing.draw_tucking(layout, context, character)
        if known and not waiting and not character.worn:
            note(layout, "Click garments to put them on.", "INFO")
        if known:
            mending.draw(layout, known)
        standard = picks(context).standard
        if standard and demo.is_second_figure(standard) and not services.is_layer(standard):
            text = "The hair was made on the second figure, {name}. Pick it as the Body to try these clothes on it."
            note(layout.box(), text, "INFO", name=standard.name)


CLASSES = (DIGIFIT_PT_main,)

"""The body, the garment list, and the next thing to do."""

from itertools import groupby

import bpy
from bpy.app.translations import pgettext_iface
from bpy.types import Context, Object, UILayout

from .. import api
from ..api import (
    BAKED,
    MISSING,
    STALE,
    UNBAKED,
    Character,
    stored,
    worn_key,
)
from .base import Job, progress_text
from .properties import character_of, picks
from .widgets import Tab, next_step, note, status_of

STATES = {
    UNBAKED: ("New", "RADIOBUT_OFF"),
    STALE: ("Changed", "FILE_REFRESH"),
    MISSING: ("Missing", "ERROR"),
    BAKED: ("", "CHECKMARK"),
}
# By kind of warning: the operator that mends it, and whether that takes the object's name.
_FIXES = {
    "MISSING": ("digifit.bake", False),
    "OLD_BAKE": ("digifit.bake", False),
    "WEIGHTS": ("digifit.follow_body", True),
    "KEYS": ("digifit.follow_body", True),
    "MISSES": ("digifit.fit_garment", True),
    "DEEP": ("digifit.fit_garment", True),
    "MIRROR": ("digifit.apply_mirror", True),
    "ATLAS": ("digifit.rebuild_atlas", False),
    "BOUNCES": ("digifit.fix_bounces", False),
}
_MOST_WARNINGS = 2  # of one kind


class DIGIFIT_UL_garments(bpy.types.UIList):
    """Lists the file's objects, filtered down to this character's garments."""

    def filter_items(self, context: Context, data: object, name: str) -> tuple[list[int], list[int]]:
        objects, character = list(getattr(data, name)), character_of(context)
        rank = {garment: place for place, garment in enumerate(reversed(character.garments if character else []))}
        others = iter(range(len(rank), len(objects)))
        wanted = self.filter_name.casefold()
        flags = [self.bitflag_filter_item * (obj in rank and wanted in obj.name.casefold()) for obj in objects]
        return flags, [rank[obj] if obj in rank else next(others) for obj in objects]

    def draw_filter(self, _context: Context, layout: UILayout) -> None:
        layout.prop(self, "filter_name", text="", icon="VIEWZOOM")

    def draw_item(  # type: ignore[override]
        self,
        _context: Context,
        layout: UILayout,
        _data: object,
        garment: Object,
        _icon: int,
        _owner: object,
        _prop: str,
    ) -> None:
        outfit, row = stored(garment).outfit, layout.row(align=True)
        if worn_key(garment) in outfit:
            row.prop(outfit, f'["{worn_key(garment)}"]', text="")
        row.prop(garment, "name", text="", emboss=False)
        known = api.last_status(outfit)[0]
        if known and garment.name in known.states:
            text, icon = STATES[known.states[garment.name]]
            end = row.row()
            end.alignment, end.active = "RIGHT", bool(text)
            end.label(text=text, icon=icon)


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
        layout.prop(settings, "body")
        if not settings.body:
            note(layout, "Pick the body to dress.")
            next_step(layout, True).operator("digifit.use_active", icon="RESTRICT_SELECT_OFF")
            layout.operator("digifit.demo", icon="OUTLINER_OB_ARMATURE")
            return
        character = character_of(context)
        if character and api.is_newer(character):
            note(layout, "This character was made by a newer DigiFit. Update the add-on.", "ERROR")
        elif character and character.garments:
            self._wardrobe(context, character)
        else:
            note(layout, "Select its garments, then add them.")
            next_step(layout, True).operator("digifit.add_selected", icon="ADD")
            layout.menu("DIGIFIT_MT_collections", icon="OUTLINER_COLLECTION")

    def _wardrobe(self, context: Context, character: Character) -> None:
        layout, known = self.layout, status_of(character)
        layout.label(text="Outermost on top")
        row = layout.row()
        rows = min(max(len(character.garments), 7), 10)
        row.template_list("DIGIFIT_UL_garments", "", bpy.data, "objects", picks(context), "row", rows=rows)
        side = row.column(align=True)
        side.operator("digifit.add_selected", text="", icon="ADD")
        side.operator("digifit.remove_garment", text="", icon="REMOVE")
        side.menu("DIGIFIT_MT_collections", text="", icon="OUTLINER_COLLECTION")
        side.separator()
        side.operator("digifit.move_garment", text="", icon="TRIA_UP").outwards = True
        side.operator("digifit.move_garment", text="", icon="TRIA_DOWN").outwards = False
        side.separator()
        side.operator("digifit.undress", text="", icon="CHECKBOX_DEHLT")

        waiting = sum(value != BAKED for value in known.states.values()) if known else 0
        row = next_step(layout, bool(waiting)).split(factor=0.66, align=True)
        text = pgettext_iface("Bake", "Operator") + (f" ({waiting})" if waiting else "")
        row.operator("digifit.bake", text=text, icon="RENDER_STILL", depress=bool(waiting), translate=False)
        row.operator("digifit.project")
        row = layout.row(align=True)
        row.prop(character.outfit, '["shrink"]', text="Shrink", toggle=True)
        row.prop(character.outfit, '["clip"]', text="Clip", text_ctxt="DigiFit", toggle=True)
        if known and not waiting and not character.worn:
            note(layout, "Tick garments to put them on.", "INFO")
        for kind, problems in groupby(sorted(known.warnings) if known else (), key=lambda problem: problem.kind):
            for problem in list(problems)[:_MOST_WARNINGS]:
                box = layout.box()
                note(box, api.WARNINGS[kind], "ERROR", name=problem.name)
                if kind in _FIXES:
                    button = box.operator(_FIXES[kind][0])
                    if _FIXES[kind][1]:
                        button.garment = problem.name


CLASSES = (DIGIFIT_UL_garments, DIGIFIT_PT_main)

"""Warnings, each with the button that mends it."""

from itertools import groupby

from bpy.app.translations import pgettext_iface
from bpy.props import StringProperty
from bpy.types import Context, UILayout

from .. import api, services
from ..api import Status
from .base import Action, Wait, has_character, has_garments, is_local, named
from .properties import active_garment, body_of
from .widgets import note

# By kind of warning: the operator that mends it, and whether that takes the object's name.
FIXES = {
    "MISSING": ("digifit.bake", False),
    "OLD_BAKE": ("digifit.bake", False),
    "WEIGHTS": ("digifit.follow_body", True),
    "KEYS": ("digifit.follow_body", True),
    "FLOATS": ("digifit.fit_garment", True),
    "MISSES": ("digifit.fit_garment", True),
    "DEEP": ("digifit.fit_garment", True),
    **dict.fromkeys(("ASTRAY", "CRUMPLED", "TANGLED"), ("digifit.show_roles", False)),
    "MIRROR": ("digifit.apply_mirror", True),
    "ATLAS": ("digifit.rebuild_atlas", False),
    "LINKED_MATERIAL": ("digifit.make_materials_local", True),
    "EXCLUDED": ("digifit.reveal", True),
    "BOUNCES": ("digifit.fix_bounces", False),
}
_MOST_WARNINGS = 2  # of one kind


def draw(layout: UILayout, status: Status) -> None:
    for kind, group in groupby(sorted(status.warnings), key=lambda problem: problem.kind):
        problems, (operator, takes_name) = list(group), FIXES[kind]
        for problem in problems[:_MOST_WARNINGS]:
            box = layout.box()
            note(box, services.WARNINGS[kind], "ERROR", name=problem.name)
            button = box.operator(operator)
            if takes_name:
                button.garment = problem.name
        if others := problems[_MOST_WARNINGS:]:
            row = box.row()
            row.label(text=pgettext_iface("{count} more").format(count=len(others)), translate=False)
            if operator == "digifit.follow_body":
                row.operator("digifit.follow_all")


class DIGIFIT_OT_follow_body(Wait):
    """Give the garment the body's weights and shape keys, where it has none of its own"""

    bl_idname, bl_label = "digifit.follow_body", "Follow Body"
    needs = (has_garments, is_local)
    garment: StringProperty(options={"SKIP_SAVE", "HIDDEN"})

    def work(self, context: Context) -> None:
        api.follow_body(body_of(context), named(self.garment) if self.garment else active_garment(context))


class DIGIFIT_OT_apply_mirror(Action):
    """Apply the Mirror modifier, keeping shape keys, so that each half fits by itself"""

    bl_idname, bl_label = "digifit.apply_mirror", "Apply Mirror"
    needs = (is_local,)
    garment: StringProperty(options={"HIDDEN"})

    def act(self, _context: Context) -> None:
        api.apply_mirror(named(self.garment))


class DIGIFIT_OT_fix_bounces(Action):
    """Raise Cycles' transparent bounces, so that clipped layers do not render black"""

    bl_idname, bl_label = "digifit.fix_bounces", "Raise Bounces"
    needs = (has_character,)

    def act(self, context: Context) -> None:
        api.raise_bounces(body_of(context))


class DIGIFIT_OT_follow_all(Wait):
    """Give every garment that lacks them the body's weights and shape keys"""

    bl_idname, bl_label = "digifit.follow_all", "Mend All"
    needs = (has_garments, is_local)

    def work(self, context: Context) -> None:
        for problem in api.status(body_of(context)).warnings:
            if FIXES[problem.kind][0] == "digifit.follow_body":
                api.follow_body(body_of(context), named(problem.name))


class DIGIFIT_OT_reveal(Action):
    """Show the garment, and the collections that it is in"""

    bl_idname, bl_label = "digifit.reveal", "Show Garment"
    needs = (has_garments,)
    garment: StringProperty(options={"HIDDEN"})

    def act(self, _context: Context) -> None:
        api.reveal(named(self.garment))


class DIGIFIT_OT_make_materials_local(Action):
    """Give the object its own copies of linked materials, so that they can clip"""

    bl_idname, bl_label = "digifit.make_materials_local", "Make Materials Local"
    needs = (is_local,)
    garment: StringProperty(options={"HIDDEN"})

    def act(self, _context: Context) -> None:
        api.make_materials_local(named(self.garment))


CLASSES = (
    DIGIFIT_OT_follow_body,
    DIGIFIT_OT_follow_all,
    DIGIFIT_OT_apply_mirror,
    DIGIFIT_OT_fix_bounces,
    DIGIFIT_OT_reveal,
    DIGIFIT_OT_make_materials_local,
)

"""Fitting garments to the body, and seeing and mending its match with the one they were made on."""

from bpy.props import StringProperty
from bpy.types import Context, Object

from .. import api, services
from ..api import Steps
from . import roles, views
from .base import Action, Job, Wait, has_body, is_local, named
from .properties import body_of, picks
from .widgets import Section, labelled, next_step, note


def _selected(context: Context) -> list[Object]:
    """Or else the active garment: one that is off is hidden, and so cannot be selected."""
    settings, active = picks(context), context.view_layer.objects.active
    bodies = [*api.body_parts(settings.body), settings.made_on]
    objects = context.selected_objects or ([active] if active and not active.visible_get() else [])
    return [obj for obj in objects if obj.type == "MESH" and obj not in bodies]


def refit(context: Context, garments: list[Object]) -> Steps[list[Object]]:
    """Into the wardrobe. If Made On is empty, it is filled in where they all come from one body."""
    settings = picks(context)
    found = set(services.standards(settings.body, garments).values())
    standard = settings.made_on or (found.pop() if len(found) == 1 else None)
    fitted = yield from api.refit_steps(garments, standard, settings.body)
    api.add_garments(settings.body, [garment for garment in fitted if not services.is_layer(garment)], covers=None)
    settings.made_on = standard
    return fitted


def _has_standard(context: Context) -> str:
    return has_body(context) or ("" if picks(context).made_on else "Pick the body that the garments were made on")


class DIGIFIT_OT_fit_garment(Job):
    """Put fitted copies of the selected garments in the body's wardrobe, in place of earlier ones"""

    bl_idname, bl_label = "digifit.fit_garment", "Fit to Body"
    needs = (is_local,)
    garment: StringProperty(options={"SKIP_SAVE", "HIDDEN"})

    def steps(self, context: Context) -> Steps[None]:
        body, chosen = body_of(context), [named(self.garment)] if self.garment else _selected(context)
        if not chosen:
            raise api.DigiFitError('Select the garments to fit to "{}".', body.name)
        fitted = yield from refit(context, chosen)
        self.say("Fitted {count} garments. Bake them next", count=len(fitted))
        self.warn(warning for garment in fitted for warning in api.refit_warnings(garment))


class DIGIFIT_OT_show_match(Wait):
    """Draw one pattern on both bodies, to see where each point of the standard lands"""

    bl_idname, bl_label = "digifit.show_match", "Show Match"
    needs = (_has_standard,)
    verb = "Fitting"

    def work(self, context: Context) -> None:
        views.show_match(picks(context).made_on, body_of(context))


class DIGIFIT_OT_pin_match(Action):
    """Make the selected vertex of the standard land on the selected vertex of the body"""

    bl_idname, bl_label = "digifit.pin_match", "Pin Selected"
    needs = (_has_standard, is_local)

    def act(self, context: Context) -> None:
        services.pin_selected(picks(context).made_on, body_of(context))
        self.say("Pinned. Fit the garments again to use it")


class DIGIFIT_OT_clear_pins(Action):
    """Forget the pins between these two bodies"""

    bl_idname, bl_label = "digifit.clear_pins", "Clear Pins"
    needs = (_has_standard, is_local)

    def act(self, context: Context) -> None:
        api.clear_pins(picks(context).made_on, body_of(context))
        views.close()


class DIGIFIT_PT_refit(Section):
    bl_label = "Fit to Body"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return not Job.progress and not has_body(context)

    def draw(self, context: Context) -> None:
        layout, settings, chosen = self.layout, picks(context), _selected(context)
        labelled(layout, settings, "made_on", "Made On")
        if not settings.made_on:
            note(layout, "Leave it empty, and DigiFit finds it.")
        row = next_step(layout, bool(chosen))
        row.enabled = bool(chosen)
        row.operator("digifit.fit_garment", icon="MOD_CLOTH")
        if not chosen:
            note(layout, "Select garments, or Shift-click their pictures.", "INFO")
        if settings.made_on:
            box = layout.box()
            if views.current and views.current.pins is not None:
                box.operator("digifit.close_view", icon="X")
                note(box, "Where the patterns differ, select a vertex of each body in Edit Mode and pin them.")
            else:
                box.operator("digifit.show_match", icon="TEXTURE")
            row = box.row(align=True)
            row.operator("digifit.pin_match", icon="PINNED")
            row.operator("digifit.clear_pins")
        roles.draw(layout, context)


CLASSES = (DIGIFIT_OT_fit_garment, DIGIFIT_OT_show_match, DIGIFIT_OT_pin_match, DIGIFIT_OT_clear_pins, DIGIFIT_PT_refit)

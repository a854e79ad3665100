"""Putting on the garments of other bodies, and tucking one garment into another."""

from itertools import compress

import bpy
from bpy.app.translations import pgettext_iface, pgettext_tip
from bpy.props import StringProperty
from bpy.types import Context, Event, Object, OperatorProperties, UILayout

from .. import api, services
from ..api import Steps
from ..services import Character, short_name
from . import framing, offers
from .base import Action, Job, Result, has_active, is_local, named, redraw
from .properties import active_garment, body_of, highlight, picks
from .widgets import next_step, note, with_name

_MOST_BODIES, _MOST_PARTNERS = 8, 4


def objects_of(uids: list[int]) -> list[Object]:
    found = {obj.session_uid: obj for obj in bpy.data.objects} if uids else {}
    return [found[uid] for uid in uids if uid in found]


def remember_standard(context: Context, garment: Object, is_hair: bool) -> None:
    """Fill in Made On, for fitting it again or mending the match."""
    settings = picks(context)
    if not (standard := services.standards(settings.body, [garment])[garment]):
        return
    if is_hair:
        settings.hair, settings.standard = garment, standard
    else:
        settings.made_on = standard


def put_on(action: Action, context: Context, garments: list[Object]) -> Steps[None]:
    body = body_of(context)
    worn = yield from api.put_on_steps(body, garments)
    highlight(context, worn[-1])
    remember_standard(context, garments[-1], worn[-1] in api.fitted_hair(body))
    action.warn(warning for garment in worn for warning in api.refit_warnings(garment))


class DIGIFIT_OT_pick_body(Action):
    """Dress this body"""

    bl_idname, bl_label = "digifit.pick_body", "Pick Body"
    body: StringProperty(options={"HIDDEN"})

    def act(self, context: Context) -> None:
        picks(context).body = body = named(self.body)
        framing.frame_objects(context, services.pieces_of(body))


class DIGIFIT_OT_put_on(Job):
    """Fit this to the body, bake it and put it on. Shift-click only to fill in Fit to Body or Hair"""

    bl_idname, bl_label = "digifit.put_on", "Wear"
    needs = (is_local,)
    garment: StringProperty(options={"HIDDEN"})

    @classmethod
    def description(cls, context: Context, properties: OperatorProperties) -> str:
        garment = bpy.data.objects.get(getattr(properties, "garment", ""))
        offer = offers.in_file(context).garments.get(garment.session_uid) if garment else None
        whose = pgettext_tip("{name}, made on {body}").format(name=garment.name, body=offer.host) if offer else ""
        return f"{whose}\n{pgettext_tip(cls.__doc__ or '')}".strip()

    def invoke(self, context: Context, event: Event) -> Result:
        if not event.shift:
            return self.start(context)
        garment = named(self.garment)
        offer = offers.in_file(context).garments.get(garment.session_uid)
        remember_standard(context, garment, bool(offer and offer.category == "Hair"))
        highlight(context, garment)
        redraw()
        return {"FINISHED"}

    def steps(self, context: Context) -> Steps[None]:
        yield from put_on(self, context, [named(self.garment)])


class DIGIFIT_OT_add_found(Job):
    """Add everything that sits on this body to its wardrobe, and bake it"""

    bl_idname, bl_label = "digifit.add_found", "Add What It Wears"
    needs = (is_local,)

    def steps(self, context: Context) -> Steps[None]:
        body = body_of(context)
        if not (garments := list(services.found_on(body, made_on=False))):
            raise api.DigiFitError('"{}" has no new garments in it.', context.scene.name)
        hidden = [garment.hide_render or not garment.visible_get() for garment in garments]
        off = set(compress((yield from api.put_on_steps(body, garments)), hidden))
        api.wear(body, [garment for garment in api.worn(body) if garment not in off])
        self.say("Added {count} to the wardrobe", count=len(garments))


class DIGIFIT_OT_tuck_into(Action):
    """Wear the highlighted garment under this one"""

    bl_idname, bl_label = "digifit.tuck_into", "Tuck Into"
    needs = (has_active,)
    other: StringProperty(options={"HIDDEN"})

    def act(self, context: Context) -> None:
        api.tuck_into(body_of(context), active_garment(context), named(self.other))


class DIGIFIT_OT_wear_over(Action):
    """Wear the highlighted garment over this one"""

    bl_idname, bl_label = "digifit.wear_over", "Wear Over"
    needs = (has_active,)
    other: StringProperty(options={"HIDDEN"})

    def act(self, context: Context) -> None:
        api.wear_over(body_of(context), active_garment(context), named(self.other))


def draw_bodies(layout: UILayout, context: Context) -> bool:
    """A button for each body of the file. False if there is none."""
    bodies, column = objects_of(offers.in_file(context).bodies), layout.column(align=True)
    for body in bodies[:_MOST_BODIES]:
        text = with_name("{name}", body.name)
        next_step(column, True).operator("digifit.pick_body", text=text, icon="USER", translate=False).body = body.name
    return bool(bodies)


def draw_found(layout: UILayout, context: Context, is_next: bool) -> None:
    if count := sum(offer.is_here for offer in offers.in_file(context).garments.values()):
        text = f"{pgettext_iface('Add What It Wears')} ({count})"
        next_step(layout, is_next).operator("digifit.add_found", text=text, icon="ADD", translate=False)


def draw_tucking(layout: UILayout, context: Context, character: Character) -> None:
    garment = active_garment(context)
    if not (garment and character.wears(garment)):
        return
    order = character.worn
    partners = objects_of(offers.in_file(context).partners.get(garment.session_uid, []))
    if not (partners := [other for other in partners if other in order][:_MOST_PARTNERS]):
        return
    box = layout.box()
    note(box, "{name}", "MOD_CLOTH", name=short_name(garment))
    column = box.column(align=True)
    for other in partners:
        if order.index(other) < order.index(garment):
            operator, text, icon = "digifit.tuck_into", "Tuck Into {name}", "TRIA_DOWN_BAR"
        else:
            operator, text, icon = "digifit.wear_over", "Wear Over {name}", "TRIA_UP_BAR"
        text = with_name(text, short_name(other))
        column.operator(operator, text=text, icon=icon, translate=False).other = other.name


CLASSES = (DIGIFIT_OT_pick_body, DIGIFIT_OT_put_on, DIGIFIT_OT_add_found, DIGIFIT_OT_tuck_into, DIGIFIT_OT_wear_over)

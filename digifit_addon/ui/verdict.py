"""What a check found, in an artist's words: each blemish with a way to see it and a button that mends it."""

from collections.abc import Iterator

import bpy
from bpy.app.translations import pgettext_iface, pgettext_tip
from bpy.props import EnumProperty, IntProperty, StringProperty
from bpy.types import Context, OperatorProperties, UILayout

from .. import api, services
from ..api import BAKED, CheckResult, Status, Steps, stored
from ..services import Blemish
from . import framing, refitting, views
from .base import Action, Job, has_character, is_local, named
from .properties import body_of, character_of
from .widgets import legend, note, status_of, with_name

_MORE_GAP, _MORE_MARGIN = 0.002, 0.005
_SPECK = 0.2e-4  # square metres. Nothing smaller is listed for an outfit that passed
# By remedy: the button, which may name the garment, and its tooltip.
REMEDIES = {
    "BAKE": ("Bake", "Bake the garments that are new or out of date"),
    "SWITCH_ON": ("Turn On Shrink and Clip", "Make the layers fit each other again"),
    "GAP": ("More Room Under {name}", "Add 2 mm to its Extra Gap"),
    "MARGIN": ("Hide Less", "Add 5 mm to the Clip Margin, so that more is kept beside each hem"),
    "FIRM": ("Make {name} Firm", "Keep this garment's shape, and let what is worn over it grow instead"),
    "OVER": ("Wear {name} Outside", "Swap these two in the order"),
    "FOLLOW": ("Follow Body", "Give the garment the body's weights and shape keys, where it has none of its own"),
    "REFIT": ("Fit to Body", "Fit the garment to this body again, and bake it"),
}


def remedies(blemish: Blemish, status: Status | None) -> Iterator[tuple[str, str]]:
    """Each with the name of the garment that it acts on, the likeliest first."""
    kind, garment, other = blemish.fault
    states, warnings = (status.states, status.warnings) if status else ({}, [])
    lagging = [name for why, name in warnings if why in ("WEIGHTS", "KEYS") and name in (garment, other)]
    if kind == "UNFITTED":
        yield "SWITCH_ON", garment
    elif kind == "UNBAKED" or any(states.get(name, BAKED) != BAKED for name in (garment, other)):
        yield "BAKE", garment
    elif lagging:
        yield "FOLLOW", lagging[0]
    elif kind in ("POKES", "HOLES"):
        yield "GAP" if kind == "POKES" else "MARGIN", garment
    elif kind in ("MISSES", "DEEP", "FLOATS"):
        yield "REFIT", garment
    elif kind in ("DENT", "HAIR") and other in states:
        yield from [("FIRM", other)] * (kind == "DENT") + [("OVER", other)]


class DIGIFIT_OT_mend(Job):
    """Mend this fault, and check again"""

    bl_idname, bl_label = "digifit.mend", "Mend"
    needs = (has_character, is_local)
    remedy: EnumProperty(items=[(name, "", "") for name in REMEDIES], options={"HIDDEN"})
    garment: StringProperty(options={"HIDDEN"})
    other: StringProperty(options={"HIDDEN"})  # that it is to be worn over

    @classmethod
    def description(cls, _context: Context, properties: OperatorProperties) -> str:
        return str(pgettext_tip(REMEDIES[getattr(properties, "remedy", "BAKE")][1]))

    def steps(self, context: Context) -> Steps[None]:
        body, garment = body_of(context), named(self.garment)
        match self.remedy:
            case "BAKE":
                yield from api.bake_steps(body)
            case "SWITCH_ON":
                api.wear(body, api.worn(body))
            case "GAP":
                api.configure_garment(body, garment, gap=min(stored(garment).gap_mm / 1e3 + _MORE_GAP, 0.05))
            case "MARGIN":
                api.configure(body, margin=min(stored(body).outfit["margin"] + _MORE_MARGIN, 0.05))
            case "FIRM":
                api.configure_garment(body, garment, firmness=1.0)
                api.bake(body, [garment])  # an old bake lacks what firmness needs
            case "OVER":
                api.wear_over(body, garment, named(self.other))
            case "FOLLOW":
                api.follow_body(body, garment)
            case "REFIT":
                api.bake(body, (yield from refitting.refit(context, [garment])))

    def afterwards(self, _context: Context) -> None:
        bpy.ops.digifit.check("INVOKE_DEFAULT" if self.options.is_invoke else "EXEC_DEFAULT")  # type: ignore[attr-defined]


class DIGIFIT_OT_show_blemish(Action):
    """Turn the view to this place"""

    bl_idname, bl_label, bl_options = "digifit.show_blemish", "Show Me", {"INTERNAL"}
    needs = (lambda context: has_character(context) or ("" if _blemishes() else "Check the outfit first"),)
    number: IntProperty(min=0, options={"HIDDEN"})

    def act(self, context: Context) -> None:
        for blemish in _blemishes()[self.number :][:1]:
            centre, radius, towards, _ = blemish.patch
            framing.frame(context, centre, (5 * radius,) * 2, towards)


def _blemishes() -> list[Blemish]:
    result = views.current.check if views.current else None
    return [each for each in result.blemishes if each.patch.area > _SPECK or not result.passed] if result else []


def _short(name: str) -> str:
    if not (obj := bpy.data.objects.get(name)):
        return name
    is_skin = services.is_layer(obj) and stored(obj).is_body
    return str(pgettext_iface("Skin", "DigiFit")) if is_skin else services.short_name(obj)


def words(blemish: Blemish) -> str:
    fault, area = blemish.fault, blemish.patch.area * 1e4
    cause, remedy = fault._replace(garment=_short(fault.garment), other=_short(fault.other)).words(pgettext_iface)
    text = "{cause} {place}, about {area} cm²." if area >= 1 else "{cause} {place}, under 1 cm²."
    text = text if fault.kind in services.CLASHES else "{cause} {remedy}"
    values = {"cause": cause, "remedy": remedy, "place": pgettext_iface(blemish.part), "area": round(area)}
    return str(pgettext_iface(text).format(**values))


def draw(layout: UILayout, context: Context, result: CheckResult) -> None:
    box, character = layout.box(), character_of(context)
    if not result.passed:
        note(box, "This needs mending.", "ERROR")
    elif _blemishes():
        note(box, "Looks good. What is left is small.", "CHECKMARK")
    else:
        note(box, "Looks good. Nothing shows through.", "CHECKMARK")
    column = box.column(align=True)
    for points, colour, text in (
        (result.poke_points, services.POKE_COLOUR, "Pokes through"),
        (result.hole_points, services.HOLE_COLOUR, "Hidden by mistake"),
        (result.misfit_points, services.MISFIT_COLOUR, "Out of place or dented"),
    ):
        if len(points):
            legend(column, colour, text)
    offered = set()
    for number, blemish in enumerate(_blemishes()):
        box = layout.box()
        note(box, "{name}", name=words(blemish))
        column = box.column(align=True)
        column.operator("digifit.show_blemish", icon="VIEWZOOM").number = number
        if blemish.fault.kind in ("ASTRAY", "CRUMPLED", "TANGLED"):
            column.operator("digifit.show_roles", icon="BONE_DATA")
        for remedy, name in remedies(blemish, status_of(character) if character else None):
            text = with_name(REMEDIES[remedy][0], _short(name))
            if (key := text if remedy in ("BAKE", "SWITCH_ON", "MARGIN") else (remedy, name, number)) not in offered:
                offered.add(key)
                button = column.operator("digifit.mend", text=text, icon="TOOL_SETTINGS", translate=False)
                button.remedy, button.garment, button.other = remedy, name, blemish.fault.garment


CLASSES = (DIGIFIT_OT_mend, DIGIFIT_OT_show_blemish)

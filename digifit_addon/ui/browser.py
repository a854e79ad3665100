"""The wardrobe as pictures by category, as a list in layer order, or as just what is worn."""

from typing import Protocol, cast

import bpy
from bpy.app.handlers import persistent
from bpy.app.translations import pgettext_iface, pgettext_tip
from bpy.props import BoolProperty, EnumProperty, IntProperty, StringProperty
from bpy.types import Context, Event, Object, OperatorProperties, UILayout

from .. import api, services
from ..api import MISSING, STALE, UNBAKED, stored
from ..services import Character, short_name, worn_key
from . import thumbnails, tiles
from .base import Action, Result, has_active, has_body, has_garments, is_local, named, redraw, sidebars
from .properties import active_garment, body_of, character_of, highlight, picks
from .tiles import Tile
from .widgets import note

STATES = {
    UNBAKED: ("New", "RADIOBUT_OFF"),
    STALE: ("Changed", "FILE_REFRESH"),
    MISSING: ("Missing", "ERROR"),
}
_ROWS, _CELL = 3, 76  # of pictures on a page, and the least width of each in pixels


class Browsing(Protocol):
    """DigiFitBrowser as plain types."""

    view: str
    search: str
    category: str
    others: bool
    page: int


def browsing(context: Context) -> Browsing:
    return cast(Browsing, context.window_manager.digifit)  # type: ignore[attr-defined]


def _to_first_page(self: Browsing, _context: Context) -> None:
    self.page = 0


class DigiFitBrowser(bpy.types.PropertyGroup):
    view: EnumProperty(
        name="View",
        description="Choose how to show the wardrobe",
        items=[
            ("PICTURES", "Browse", "Show pictures by category. Click one to put it on or take it off"),
            ("LIST", "List", "List every garment in layer order"),
            ("WORN", "Worn", "List only the outfit, in layer order"),
        ],
    )
    search: StringProperty(
        name="Search",
        description="Find garments by name or category",
        options={"TEXTEDIT_UPDATE"},
        update=_to_first_page,
    )
    category: StringProperty(update=_to_first_page)  # "" for all
    others: BoolProperty(
        name="Other Bodies and Libraries",
        description="Also show the garments of other bodies in this file, and of your asset libraries",
        default=True,
        update=_to_first_page,
    )
    page: IntProperty(min=0)


def _title(category: str) -> str:
    return pgettext_iface(category, "DigiFit") if category in services.CATEGORIES else category


def _view(context: Context, character: Character | None) -> str:
    """With no garments of its own, a body has nothing to list."""
    return browsing(context).view if character and len(character.members) > len(character.parts) else "PICTURES"


def _filed(context: Context, character: Character | None) -> dict[str, list[Tile]]:
    others = _view(context, character) == "PICTURES" and not is_local(context)
    is_bare = not (character and len(character.members) > len(character.parts))
    return tiles.everything(context, character, others and (browsing(context).others or is_bare))


def has_tiles(context: Context) -> bool:
    return bool(_filed(context, character_of(context)))


def shown(context: Context, character: Character | None) -> list[Tile]:
    """What the view and its filters leave, in the order it is drawn."""
    settings, view, filed = browsing(context), _view(context, character), _filed(context, character)
    names = [settings.category] if settings.category in filed and view != "WORN" else filed
    search = "" if view == "WORN" else settings.search
    found = [tile for name in names for tile in filed[name] if services.matches(search, tile.name, name, _title(name))]
    if view == "PICTURES" or not character:
        return found
    by_garment, order = {tile.garment: tile for tile in found}, character.worn if view == "WORN" else character.garments
    return [by_garment[garment] for garment in order[::-1] if garment in by_garment]


class DIGIFIT_UL_garments(bpy.types.UIList):
    """Lists the file's objects, filtered down to this character's garments."""

    def filter_items(self, context: Context, data: object, name: str) -> tuple[list[int], list[int]]:
        objects, character = list(getattr(data, name)), character_of(context)
        rank = {tile.garment: place for place, tile in enumerate(shown(context, character) if character else [])}
        others = iter(range(len(rank), len(objects)))
        flags = [self.bitflag_filter_item * (obj in rank) for obj in objects]
        return flags, [rank[obj] if obj in rank else next(others) for obj in objects]

    def draw_filter(self, context: Context, layout: UILayout) -> None:
        layout.prop(browsing(context), "search", text="", icon="VIEWZOOM")

    def draw_item(  # type: ignore[override]
        self,
        context: Context,
        layout: UILayout,
        _data: object,
        garment: Object,
        _icon: int,
        _owner: object,
        _prop: str,
    ) -> None:
        outfit, row = stored(garment).outfit, layout.row(align=True)
        if browsing(context).view == "WORN":  # a checkbox would go with its row while pressed, and leave no undo step
            row.operator("digifit.toggle_garment", text="", icon="CHECKBOX_HLT", emboss=False).garment = garment.name
        elif worn_key(garment) in outfit:
            row.prop(outfit, f'["{worn_key(garment)}"]', text="")
        if (name := short_name(garment)) == garment.name:
            row.prop(garment, "name", text="", emboss=False, icon_value=thumbnails.icon(garment))
        else:
            row.label(text=name, icon_value=thumbnails.icon(garment), translate=False)
        if (state := _state(garment)) in STATES:
            end = row.row()
            end.alignment = "RIGHT"
            end.label(text=state_label(state)[0], translate=False)


def state_label(state: str) -> tuple[str, str]:
    text, icon = STATES[state]
    return pgettext_iface(text, "DigiFit"), icon  # Blender's own "New" is the verb


def _state(garment: Object) -> str:
    known = services.last_status(stored(garment).outfit)[0]
    return known.states.get(garment.name, "") if known else ""


def draw(layout: UILayout, context: Context, character: Character | None) -> None:
    settings, view = browsing(context), _view(context, character)
    if not has_garments(context):
        layout.row().prop(settings, "view", expand=True, text_ctxt="DigiFit")
    if view != "WORN":
        row = layout.row(align=True)
        row.prop(settings, "search", text="", icon="VIEWZOOM")
        chosen = settings.category and settings.category in _filed(context, character)
        text = _title(settings.category) if chosen else pgettext_iface("All Categories")
        row.menu("DIGIFIT_MT_filter", text=text, translate=False)
    if view == "PICTURES" or not character:
        _pictures(layout, context, character)
        return
    layout.label(text="Outermost on top")
    row = layout.row()
    rows = 7 if settings.view == "WORN" else min(max(len(character.members) - len(character.parts), 7), 10)
    row.template_list("DIGIFIT_UL_garments", "", bpy.data, "objects", picks(context), "row", rows=rows, maxrows=10)
    side = row.column(align=True)
    _add_and_remove(side)
    side.separator()
    for icon, outwards in (("TRIA_UP", True), ("TRIA_DOWN", False)):
        button = side.operator("digifit.move_garment", text="", icon=icon)
        button.outwards, button.past_worn = outwards, settings.view == "WORN"
    side.separator()
    side.operator("digifit.undress", text="", icon="CHECKBOX_DEHLT")


def _add_and_remove(layout: UILayout) -> None:
    layout.menu("DIGIFIT_MT_add", text="", icon="ADD")
    layout.operator("digifit.remove_garment", text="", icon="REMOVE")


def _room(region: bpy.types.Region) -> float:
    return float(region.width / (bpy.context.preferences.system.ui_scale or 1) - 45)


def _columns(region: bpy.types.Region) -> int:
    return max(int(_room(region) // _CELL), 2)


def _corner(tile: Tile, slot: int) -> str:
    if not tile.is_own:
        return "ASSET_MANAGER" if tile.asset else "IMPORT"
    if (state := _state(tile.garment)) in STATES:
        return STATES[state][1]
    return "LAYER_ACTIVE" if stored(tile.garment).slot == slot else "BLANK1"


def _pictures(layout: UILayout, context: Context, character: Character | None) -> None:
    found, columns = shown(context, character), _columns(context.region)
    count = columns * _ROWS
    last = max(len(found) - 1, 0) // count
    page, slot = min(browsing(context).page, last), picks(context).slot
    if not found:
        note(layout.box(), "No garment matches.", "INFO")
    grid = layout.grid_flow(row_major=True, columns=columns, even_columns=True, even_rows=True, align=True)
    some = found[page * count :][:count]
    worn = [bool(character and tile.is_own and character.wears(tile.garment)) for tile in some]
    cells = [(tile, _corner(tile, slot), on) for tile, on in zip(some, worn, strict=True)]
    tiles.draw(grid, cells, _room(context.region) / columns)
    for _ in range(len(some), count if last else columns * bool(some)):  # so that the arrows stay under the pointer
        grid.label(text="")
    split = layout.split(factor=0.62)
    row = split.row()
    _add_and_remove(row.row(align=True))
    pages = row.row(align=True)
    for step, icon in ((-1, "TRIA_LEFT"), (1, "TRIA_RIGHT")):
        end = pages.row(align=True)
        end.enabled = 0 <= page + step <= last
        end.operator("digifit.turn_page", text="", icon=icon).page = page + step
        if step < 0:
            middle = pages.row(align=True)
            middle.alignment = "CENTER"
            middle.label(text=f"{page + 1} / {last + 1}", translate=False)
    pages.alignment = "CENTER"
    split.operator("digifit.undress")


class DIGIFIT_OT_toggle_garment(Action):
    """Put this garment on or take it off. Shift-click only to highlight it"""

    bl_idname, bl_label = "digifit.toggle_garment", "Wear"
    needs = (has_garments,)
    garment: StringProperty(options={"HIDDEN"})

    @classmethod
    def description(cls, _context: Context, properties: OperatorProperties) -> str:
        """With the whole name, which a narrow sidebar may cut short."""
        return f"{getattr(properties, 'garment', '')}\n{pgettext_tip(cls.__doc__ or '')}".strip()

    def invoke(self, context: Context, event: Event) -> Result:
        if not event.shift:
            return self.execute(context)
        highlight(context, named(self.garment))
        redraw()
        return {"FINISHED"}

    def act(self, context: Context) -> None:
        body, garment = body_of(context), named(self.garment)
        api.set_worn(body, garment, garment not in api.worn(body))
        highlight(context, garment)


class DIGIFIT_OT_turn_page(Action):
    """Show the previous or next garments"""

    bl_idname, bl_label, bl_options = "digifit.turn_page", "Turn Page", {"INTERNAL"}
    needs = (has_body,)
    page: IntProperty(min=0)

    def act(self, context: Context) -> None:
        browsing(context).page = self.page


class DIGIFIT_OT_show_category(Action):
    """Show only this category"""

    bl_idname, bl_label, bl_options = "digifit.show_category", "Show Category", {"INTERNAL"}
    needs = (has_body,)
    category: StringProperty()

    def act(self, context: Context) -> None:
        browsing(context).category = self.category


class DIGIFIT_MT_filter(bpy.types.Menu):
    """Show only this category"""

    bl_label = "Category"

    def draw(self, context: Context) -> None:
        self.layout.operator("digifit.show_category", text="All Categories").category = ""
        for name, some in _filed(context, character_of(context)).items():
            text = f"{_title(name)} ({len(some)})"
            self.layout.operator("digifit.show_category", text=text, translate=False).category = name
        if _view(context, character_of(context)) == "PICTURES":
            self.layout.separator()
            self.layout.prop(browsing(context), "others")


class DIGIFIT_OT_set_category(Action):
    """File the highlighted garment, and any others that are selected, under this category"""

    bl_idname, bl_label, bl_property = "digifit.set_category", "Set Category", "category"
    needs = (has_active, is_local)
    category: StringProperty(name="Category", options={"SKIP_SAVE"})

    def invoke(self, context: Context, _event: Event) -> Result:
        if self.properties.is_property_set("category"):
            return self.execute(context)
        return set(context.window_manager.invoke_props_dialog(self))

    def act(self, context: Context) -> None:
        body, garment = body_of(context), active_garment(context)
        selected = set(context.selected_objects) & set(api.garments(body))
        for each in selected if garment in selected else [garment]:
            api.set_category(body, each, self.category)


class DIGIFIT_MT_category(bpy.types.Menu):
    """File the highlighted garment, and any others that are selected, under this category"""

    bl_label = "Category"

    def draw(self, context: Context) -> None:
        layout, character = self.layout, character_of(context)
        layout.operator_context = "INVOKE_DEFAULT"
        for name in dict.fromkeys((*services.CATEGORIES, *(services.by_category(character) if character else ()))):
            layout.operator("digifit.set_category", text=_title(name), translate=False).category = name
        layout.separator()
        layout.operator("digifit.set_category", text="New Category…", icon="ADD")
        layout.operator("digifit.set_category", text="Guess Again").category = ""


def draw_category(layout: UILayout, garment: Object) -> None:
    layout.menu("DIGIFIT_MT_category", text=_title(api.category_of(garment)), translate=False)


def follow_selection() -> None:
    """Highlight the garment that was clicked in the viewport or the Outliner, and turn to its page."""
    context = bpy.context
    character, clicked = character_of(context), context.view_layer.objects.active
    if not character or clicked not in character.garments:
        return
    if picks(context).slot != stored(clicked).slot:
        picks(context).slot = stored(clicked).slot
    garments = [tile.garment for tile in shown(context, character)]
    if clicked in garments and sidebars():
        browsing(context).page = garments.index(clicked) // (_columns(sidebars()[0]) * _ROWS)
    redraw()


@persistent
def _after_undo(*_: object) -> None:
    """A click in the viewport is stored for undo before the highlight has followed it."""
    if bpy.context.mode == "OBJECT":
        follow_selection()


@persistent
def subscribe(*_: object) -> None:
    unsubscribe()
    key = bpy.types.LayerObjects, "active"
    bpy.msgbus.subscribe_rna(key=key, owner=DigiFitBrowser, args=(), notify=follow_selection)  # type: ignore[arg-type]


def unsubscribe() -> None:
    bpy.msgbus.clear_by_owner(DigiFitBrowser)


CLASSES = (
    DigiFitBrowser,
    DIGIFIT_UL_garments,
    DIGIFIT_OT_toggle_garment,
    DIGIFIT_OT_turn_page,
    DIGIFIT_OT_show_category,
    DIGIFIT_OT_set_category,
    DIGIFIT_MT_filter,
    DIGIFIT_MT_category,
)
POINTERS = (("WindowManager", "digifit", DigiFitBrowser),)
HANDLERS = {"load_post": subscribe, "undo_post": _after_undo, "redo_post": _after_undo}

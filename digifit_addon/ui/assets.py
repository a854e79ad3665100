"""Saving garments as assets, and wearing them from the Asset Browser or the scene."""

from pathlib import Path

import bpy
from bpy.app.translations import pgettext_tip
from bpy.props import BoolProperty, StringProperty
from bpy.types import Context, Event, Header, Menu, Object, OperatorProperties, UILayout

from .. import api, services
from ..api import Steps
from . import offers
from .base import Job, Result, Wait, has_active, is_local
from .properties import active_garment, body_of, highlight
from .widgets import next_step


def _chosen(context: Context) -> list[tuple[Object | str, str | None]]:
    """What is selected in the Asset Browser, if the pointer is there, or else in the scene."""
    if (browsed := getattr(context, "selected_assets", None)) is not None:
        return [
            (asset.local_id or asset.full_library_path, asset.name) for asset in browsed if asset.id_type == "OBJECT"
        ]
    return [(obj, None) for obj in context.view_layer.objects.selected if services.is_asset(obj)]


class DIGIFIT_OT_save_asset(Wait):
    """Save the highlighted garment to an asset library, with its picture, settings, bake and body"""

    bl_idname, bl_label = "digifit.save_asset", "Save as Asset"
    needs = (has_active, is_local)
    filepath: StringProperty(subtype="FILE_PATH", options={"HIDDEN", "SKIP_SAVE"})
    filter_glob: StringProperty(default="*.blend", options={"HIDDEN"})
    check_existing: BoolProperty(default=True, options={"HIDDEN"})

    def invoke(self, context: Context, _event: Event) -> Result:
        folder = next(iter(services.library_folders()), Path(bpy.data.filepath).parent)
        self.filepath = str(folder / f"{bpy.path.clean_name(active_garment(context).name)}.blend")
        return self.browse(context)

    def work(self, context: Context) -> None:
        path = api.save_asset(body_of(context), active_garment(context), bpy.path.ensure_ext(self.filepath, ".blend"))
        offers.reread_libraries()
        self.say("Wrote {path}", path=path.name)


class DIGIFIT_OT_wear_asset(Job):
    """Put the selected assets on the body, refitting and baking them if they were made on another"""

    bl_idname, bl_label = "digifit.wear_asset", "Wear"
    needs = (is_local,)
    filepath: StringProperty(options={"HIDDEN", "SKIP_SAVE"})  # in place of the selection

    @classmethod
    def description(cls, _context: Context, properties: OperatorProperties) -> str:
        if path := getattr(properties, "filepath", ""):
            return f"{path}\n{pgettext_tip('Bring this in from the asset library, fit it to the body and put it on')}"
        return str(pgettext_tip(cls.__doc__ or ""))

    def steps(self, context: Context) -> Steps[None]:
        """The assets are chosen now: by the first step, the pointer may be elsewhere."""
        return _wear(body_of(context), [(self.filepath, None)] if self.filepath else _chosen(context))


def _wear(body: Object, chosen: list[tuple[Object | str, str | None]]) -> Steps[None]:
    if not chosen:
        raise api.DigiFitError("Select a garment asset first")
    for asset, name in chosen:
        highlight(bpy.context, (yield from api.wear_asset_steps(body, asset, name)))


def draw_wear(layout: UILayout, context: Context) -> None:
    if _chosen(context):
        next_step(layout, True).operator("digifit.wear_asset", icon="ASSET_MANAGER", depress=True)


def _in_browser(self: Header | Menu, context: Context) -> None:
    if context.area.ui_type == "ASSETS" and body_of(context):
        self.layout.operator_context = "INVOKE_DEFAULT"
        self.layout.operator("digifit.wear_asset", icon="MOD_CLOTH")


_MENUS = "ASSETBROWSER_MT_context_menu", "ASSETBROWSER_MT_editor_menus"


def register() -> None:
    for menu in _MENUS:
        getattr(bpy.types, menu).append(_in_browser)


def unregister() -> None:
    for menu in _MENUS:
        getattr(bpy.types, menu).remove(_in_browser)


CLASSES = (DIGIFIT_OT_save_asset, DIGIFIT_OT_wear_asset)

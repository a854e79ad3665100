"""Saving garments as assets, and wearing them from the Asset Browser or the scene."""

from pathlib import Path

import bpy
from bpy.props import BoolProperty, StringProperty
from bpy.types import Context, Event, Header, Menu, Object, UILayout

from .. import api, services
from ..api import Steps
from .base import Action, Job, Result, has_active, is_local
from .properties import active_garment, body_of, highlight
from .widgets import next_step


def _chosen(context: Context) -> list[tuple[Object | str, str | None]]:
    """What is selected in the Asset Browser, if the pointer is there, or else in the scene."""
    if (browsed := getattr(context, "selected_assets", None)) is not None:
        return [
            (asset.local_id or asset.full_library_path, asset.name) for asset in browsed if asset.id_type == "OBJECT"
        ]
    return [(obj, None) for obj in context.view_layer.objects.selected if services.is_asset(obj)]


class DIGIFIT_OT_save_asset(Action):
    """Save the highlighted garment to an asset library, with its picture, settings, bake and body"""

    bl_idname, bl_label = "digifit.save_asset", "Save as Asset"
    needs = (has_active, is_local)
    filepath: StringProperty(subtype="FILE_PATH", options={"HIDDEN", "SKIP_SAVE"})
    filter_glob: StringProperty(default="*.blend", options={"HIDDEN"})
    check_existing: BoolProperty(default=True, options={"HIDDEN"})

    def invoke(self, context: Context, _event: Event) -> Result:
        # Online libraries have no path.
        paths = filter(None, (getattr(each, "path", "") for each in context.preferences.filepaths.asset_libraries))
        folder = next(filter(Path.is_dir, map(Path, paths)), Path(bpy.data.filepath).parent)
        self.filepath = str(folder / f"{bpy.path.clean_name(active_garment(context).name)}.blend")
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def act(self, context: Context) -> None:
        path = api.save_asset(body_of(context), active_garment(context), bpy.path.ensure_ext(self.filepath, ".blend"))
        self.say("Wrote {path}", path=path.name)


class DIGIFIT_OT_wear_asset(Job):
    """Put the selected assets on the body, refitting and baking them if they were made on another"""

    bl_idname, bl_label = "digifit.wear_asset", "Wear"
    needs = (is_local, lambda context: "" if _chosen(context) else "Select a garment asset first")

    def steps(self, context: Context) -> Steps[None]:
        return _wear(body_of(context), _chosen(context))  # chosen now: by the first step, the pointer may be elsewhere


def _wear(body: Object, chosen: list[tuple[Object | str, str | None]]) -> Steps[None]:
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

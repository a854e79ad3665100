"""Everything that is registered with Blender, in order."""

import atexit
import sys
from collections.abc import Callable

import bpy

from . import handlers, properties
from .ui import (
    assets,
    avatars,
    browser,
    exporting,
    garment_operators,
    garment_panel,
    hair,
    inspecting,
    main_panel,
    mending,
    offers,
    outfits,
    packaging,
    painting,
    refitting,
    roles,
    settings_panel,
    thumbnails,
    translations,
    verdict,
    views,
    wearing,
    widgets,
)
from .ui import properties as scene_properties

# Panels appear in this order.
_MODULES = (
    properties,
    scene_properties,
    garment_operators,
    mending,
    assets,
    wearing,
    browser,
    main_panel,
    garment_panel,
    painting,
    outfits,
    verdict,
    inspecting,
    roles,
    refitting,
    hair,
    avatars,
    packaging,
    exporting,
    settings_panel,
)
_POINTERS = (*properties.POINTERS, *scene_properties.POINTERS, *browser.POINTERS, *roles.POINTERS, *avatars.POINTERS)
_HANDLERS = [item for module in (handlers, views, browser, offers, thumbnails) for item in module.HANDLERS.items()]
_commands: list[object] = []


def register(command_line: Callable[[list[str]], int]) -> None:
    """Calling it again does nothing, so a script may call it whether or not the add-on is enabled."""
    if _commands:
        return
    for module in _MODULES:
        for cls in module.CLASSES:
            bpy.utils.register_class(cls)
    for owner, name, group in _POINTERS:
        setattr(getattr(bpy.types, owner), name, bpy.props.PointerProperty(type=group, override=properties.OVERRIDABLE))
    for event, handler in _HANDLERS:
        getattr(bpy.app.handlers, event).append(handler)
    views.register()
    assets.register()
    browser.subscribe()
    translations.register()
    _commands.append(bpy.utils.register_cli_command("digifit", command_line))
    if not bpy.app.binary_path:
        atexit.unregister(_let_go)
        atexit.register(_let_go)


def _let_go() -> None:
    """The bpy wheel shuts down only once nothing refers to it. If it does not, it can hang or crash at exit."""
    unregister()
    # Blender keeps property callbacks, and typing keeps generic classes. Both hold their modules' globals.
    for module in [module for name, module in sys.modules.items() if name.startswith(f"{__package__}.")]:
        vars(module).clear()


def unregister() -> None:
    if not _commands:
        return
    bpy.utils.unregister_cli_command(_commands.pop())
    translations.unregister()
    views.unregister()
    assets.unregister()
    widgets.unregister()
    offers.unregister()
    thumbnails.unregister()
    browser.unsubscribe()
    for event, handler in _HANDLERS:
        if handler in (listed := getattr(bpy.app.handlers, event)):
            listed.remove(handler)
    for owner, name, _ in _POINTERS:
        delattr(getattr(bpy.types, owner), name)
    for module in reversed(_MODULES):
        for cls in reversed(module.CLASSES):
            bpy.utils.unregister_class(cls)

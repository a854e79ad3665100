"""Everything that is registered with Blender, in order."""

import atexit

import bpy

from .scene import handlers, state

_MODULES = (state,)


def register() -> None:
    """Calling it again does nothing, so a script may call it whether or not the add-on is enabled."""
    if state.DigiFitLayer.is_registered:
        return
    for module in _MODULES:
        for cls in module.CLASSES:
            bpy.utils.register_class(cls)
        for owner, name, group in getattr(module, "POINTERS", ()):
            setattr(getattr(bpy.types, owner), name, bpy.props.PointerProperty(type=group, override=state.OVERRIDABLE))
    handlers.register()
    if not bpy.app.binary_path:
        # Registered classes keep the bpy wheel from shutting down, and then Python can hang at exit.
        atexit.register(unregister)


def unregister() -> None:
    if not state.DigiFitLayer.is_registered:
        return
    handlers.unregister()
    for module in reversed(_MODULES):
        for owner, name, _ in getattr(module, "POINTERS", ()):
            delattr(getattr(bpy.types, owner), name)
        for cls in reversed(module.CLASSES):
            bpy.utils.unregister_class(cls)

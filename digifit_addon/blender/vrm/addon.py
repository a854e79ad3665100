"""Finding the VRM add-on, and its settings on Blender's data."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import TYPE_CHECKING, Protocol, cast

import addon_utils
import bpy
from bpy.types import ID, Modifier, Object

from ...errors import DigiFitError

SETTINGS = "vrm_addon_extension"
FILE_META = "digifit_vrm_meta"  # custom property of an imported armature: the file's own licence data, as JSON
_PACKAGE = "io_scene_vrm"  # its name as a Python package. As an extension it is bl_ext.<repository>.vrm


class Settings(Protocol):
    """One of the add-on's property groups or collections. It has no stubs, so fields are found by name."""

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> "Settings": ...
        def __setattr__(self, name: str, value: object) -> None: ...
        def __call__(self, *arguments: object, **options: object) -> "Settings": ...
        def __iter__(self) -> Iterator["Settings"]: ...
        def __contains__(self, item: object) -> bool: ...
        def __len__(self) -> int: ...
        def __float__(self) -> float: ...


def is_on() -> bool:
    return hasattr(bpy.types.Armature, SETTINGS)


def switch_on() -> bool:
    """Whether it is installed. It needs its entry in the preferences."""
    if not is_on():
        names = (module.__name__ for module in addon_utils.modules())  # type: ignore[func-returns-value, attr-defined]
        name = next((name for name in names if name.startswith("bl_ext.") and name.endswith(".vrm")), None)
        if name := name or (find_spec(_PACKAGE) and _PACKAGE):
            addon_utils.enable(name, default_set=True)
    return is_on()


def require() -> None:
    if switch_on():
        return
    if bpy.app.binary_path:
        raise DigiFitError(
            'VRM files need the VRM add-on. Install "VRM format" under Edit > Preferences > Get Extensions.'
        )
    raise DigiFitError('VRM files need the VRM add-on. Install the Python package "digifit[vrm]".')


def settings(block: ID) -> Settings:
    return cast(Settings, getattr(block, SETTINGS))


def of_rig(rig: Object | None) -> Settings | None:
    """Its VRM settings, if it has any. Merely reading them would leave some on an armature that has none."""
    if rig and (FILE_META in rig.data or SETTINGS in rig.data):
        switch_on()
    return settings(rig.data) if rig and is_on() and rig.data.is_property_set(SETTINGS) else None


def is_old(found: Settings) -> bool:
    """VRM 0.x, as against 1.0."""
    return str(found.spec_version) == "0.0"


def is_outline(modifier: Modifier) -> bool:
    """The add-on's preview of a toon outline. In a file that is a setting of the material, and no geometry."""
    group = getattr(modifier, "node_group", None)
    return bool(group and group.name.startswith("VRM Add-on MToon") and "Outline" in group.name)


def operators() -> Settings:
    return cast(Settings, bpy.ops)


class _Listener(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.messages: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.messages.append(record.getMessage())


@contextmanager
def listening() -> Iterator[list[str]]:
    """What the add-on logs meanwhile. That is the only place where it says why it refuses an export."""
    listener, root = _Listener(), logging.getLogger()
    root.addHandler(listener)
    try:
        yield listener.messages
    finally:
        root.removeHandler(listener)

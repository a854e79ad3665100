"""Blender's bundled add-ons."""

import addon_utils


def enable(module: str) -> None:
    if not addon_utils.check(module)[1]:
        addon_utils.enable(module)

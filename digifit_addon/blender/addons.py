"""Blender's bundled add-ons."""

import addon_utils


def enable(module: str) -> None:
    if not addon_utils.check(module)[1]:
        addon_utils.enable(module)


def cause(error: Exception) -> str:
    """The line that says why an operator failed. Its error may hold a whole traceback."""
    lines = [line for line in str(error).splitlines() if line.strip() and not line.startswith("Location:")]
    return lines[-1] if lines else type(error).__name__

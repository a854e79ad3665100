"""What acts on the artist's selection in Edit Mode, or on the timeline."""

import bpy
import numpy as np
from bpy.types import Object

from ..api.refits import bodies_of, pin_match
from ..blender import arrays, compat, space
from ..errors import DigiFitError
from ..geometry.mesh import Array
from ..preview import modifiers
from ..preview.nodes.hair import HAIR
from ..wardrobe.check import animation
from ..wardrobe.hair import hairline

__all__ = ["go_to_frame", "hair_offset", "hairline_mean", "mark_selected_hairline", "pin_selected", "select_hairline"]


def go_to_frame(frame: int) -> None:
    bpy.context.scene.frame_set(animation.frame_number(frame))


def mark_selected_hairline(obj: Object) -> int:
    """In Edit Mode: make the selected vertices the hairline. Returns how many they are."""
    indices = hairline.selected(obj)
    hairline.mark(obj, indices)
    return len(indices)


def select_hairline(obj: Object) -> None:
    """In Edit Mode: select the marked vertices, and only those."""
    hairline.select(obj)


def hairline_mean(obj: Object) -> Array | None:
    """The middle of the marks, in the object's own space."""
    return hairline.mean(obj) if len(hairline.marked(obj)) else None


def hair_offset(fitted: Object) -> tuple[object, str]:
    """The owner and the name of the property that raises fitted hair."""
    return compat.input_property(modifiers.find(fitted, HAIR), "Offset")


def pin_selected(standard: Object, character: Object) -> None:
    """Pin the one selected vertex of the standard to the one of the character."""
    pair = []
    for body in bodies_of(standard, character):
        chosen = [
            first + index for part, first in zip(body.parts, body.firsts, strict=True) for index in _selected(part.obj)
        ]
        if not chosen or np.ptp(body.surface.skin.welded[chosen]):
            raise DigiFitError('Select one vertex of "{}" in Edit Mode, not {}.', body.obj.name, len(chosen))
        pair.append(chosen[0])
    pin_match(standard, character, *pair)


def _selected(obj: Object) -> list[int]:
    with space.object_mode():
        return np.flatnonzero(arrays.get(obj.data.vertices, "select", dtype=bool)).tolist()

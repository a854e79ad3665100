"""Keeps a garment under those worn over it while shape keys change the body, with no new bake.

A hidden object stands between the fit and the garment's shrink. Its own shape keys follow the garment's, and
hold how far each lifts the cloth off the skin. Blender runs it only when one of them or the outfit changes.
"""

import numpy as np
from bpy.types import Object

from ..blender import arrays, compat, drivers, shape_keys
from ..store import bakes
from ..store.helpers import new_helper
from ..store.records import stored
from . import modifiers
from .nodes import morph

_ALONG_X = (1.0, 0.0, 0.0)


def fit_for(garment: Object, fit: Object, row: int, now: Object | None) -> Object:
    """What the garment's shrink should read, which reads `now`: the fit itself, or the object that amends it."""
    projection = stored(garment).projection
    if not bakes.has_rises(garment) or not shape_keys.blocks(garment):
        return fit
    helper = now if now and _is_current(now, garment) else _new_helper(garment)
    compat.set_inputs(helper.modifiers[0], {"Fit": fit, "Row": row, "Projection": projection})
    return helper


def _is_current(helper: Object, garment: Object) -> bool:
    """Not so after a bake, or on a duplicate, which still reads the original's."""
    modifier = modifiers.find(helper, morph.MORPH)
    if not modifier or compat.get_input(modifier, "Projection") != stored(garment).projection:
        return False
    animation = getattr(helper.data.shape_keys, "animation_data", None)
    return not animation or drivers.target_of(animation.drivers[0])[0] == garment.data


def _new_helper(garment: Object) -> Object:
    rises, name = bakes.rises_of(garment), f".{garment.name} Morphs"
    helper = new_helper(name, arrays.new_mesh(name, np.outer(rises.base, _ALONG_X)))
    for key in shape_keys.blocks(garment):
        if key.name in rises.by_key:
            shape_keys.tie(shape_keys.add(helper, key.name, np.outer(rises.by_key[key.name], _ALONG_X)), key)
    modifiers.add(helper, morph.MORPH, morph.morph())
    return helper

"""Hairlines and fitted hair."""

import os
from collections.abc import Iterable

import numpy as np
from bpy.types import Object

from ..blender import arrays
from ..errors import DigiFitError
from ..store import origins
from ..wardrobe.garments import replacing
from ..wardrobe.hair import hair as _hair
from ..wardrobe.hair import hairline
from ..wardrobe.read import validate
from . import given
from .wardrobe import body_parts

__all__ = [
    "clear_hairline",
    "fit_hair",
    "fitted_hair",
    "has_hairline",
    "load_hairline",
    "mark_hairline",
    "mark_hairline_group",
    "refit_hair",
    "remove_hair",
    "save_hairline",
]


def mark_hairline(obj: Object, vertex_indices: Iterable[int]) -> None:
    """Make these vertices the hairline of a head, or of hair that was made on another head."""
    hairline.mark(obj, vertex_indices)


def clear_hairline(obj: Object) -> None:
    hairline.clear(obj)


def save_hairline(obj: Object, path: str | os.PathLike[str]) -> None:
    hairline.save(obj, given.path(path))


def load_hairline(obj: Object, path: str | os.PathLike[str]) -> None:
    hairline.load(obj, given.path(path))


def fit_hair(hair: Object, standard: Object, character: Object, mode: str = "CONFORM") -> Object:
    """A new object: the hair, live on the character's head. mode is CONFORM, OFFSET or SCALP."""
    return _hair.fit(hair, standard, character, mode)


def refit_hair(hair: Object, standard: Object, character: Object, mode: str = "CONFORM") -> Object:
    """As fit_hair, but the result replaces any earlier fit of this hair on this character."""
    fitted = fit_hair(hair, standard, character, mode)
    old = origins.earlier(character, hair, origins.HAIR, besides=fitted)
    return replacing.replace(old if old and _hair.is_fitted(old) else None, fitted, _hair.remove)


def remove_hair(fitted: Object) -> None:
    _hair.remove(fitted)


def mark_hairline_group(obj: Object, group: str) -> None:
    """Make the vertices of a vertex group the hairline."""
    validate.an_object(obj, "object to mark")
    if group not in obj.vertex_groups:
        raise DigiFitError('"{}" has no vertex group "{}".', obj.name, group)
    hairline.mark(obj, np.flatnonzero(arrays.group(obj, group)))


def has_hairline(obj: Object) -> bool:
    return hairline.has_marks(obj)


def fitted_hair(body: Object) -> list[Object]:
    return [fitted for part in body_parts(body) for fitted in _hair.fitted_on(part)]

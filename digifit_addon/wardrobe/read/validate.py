"""Quick refusals, before any heavy work."""

import bpy
import numpy as np
from bpy.types import Mesh, Object

from ... import limits
from ...blender import arrays
from ...errors import DigiFitError
from ...geometry.mesh import Array
from ...store import state
from ...store.records import stored


def an_object(value: object, role: str, kinds: tuple[str, ...] = ("MESH",)) -> None:
    if not isinstance(value, bpy.types.Object):
        raise DigiFitError("The {} must be a Blender object, not {}.", role, repr(value))
    try:
        kind = value.type
    except ReferenceError:
        raise DigiFitError("The {} has been deleted.", role) from None
    if kind not in kinds:
        raise DigiFitError('"{}" is not a mesh ({}), so it cannot be the {}.', value.name, kind.title(), role)


def triangle_count(mesh: Mesh) -> int:
    return len(mesh.loops) - 2 * len(mesh.polygons)


def size(name: str, mesh: Mesh) -> None:
    if (count := triangle_count(mesh)) > limits.MAX_TRIANGLES:
        raise DigiFitError(
            '"{}" has {} triangles; the limit is {}. Decimate it.',
            name,
            format(count, ","),
            format(limits.MAX_TRIANGLES, ","),
        )


def finite(name: str, points: Array) -> None:
    if not np.isfinite(points).all():
        raise DigiFitError('"{}" has coordinates that are not numbers (NaN or infinite). Delete those vertices.', name)


def surface(obj: Object, role: str, kinds: tuple[str, ...] = ("MESH",)) -> None:
    """Something with a shape that can be read."""
    an_object(obj, role, kinds)
    if obj.type == "MESH":
        size(obj.name, obj.data)
        if not obj.data.polygons:
            raise DigiFitError('"{}" is empty: it has no faces.', obj.name)
    elif not obj.data.points:
        raise DigiFitError('"{}" is empty: it has no curves.', obj.name)
    finite(obj.name, arrays.positions(obj.data))
    scale = arrays.matrix(obj.matrix_basis)
    if not np.isfinite(scale).all() or abs(np.linalg.det(scale)) < 1e-18:
        raise DigiFitError('"{}" has a scale of zero, or a transform that is not a number.', obj.name)


def layer(obj: Object, role: str) -> None:
    """Something that can be projected: a body object or a garment."""
    surface(obj, role, ("MESH", "CURVES") if role == "garment" else ("MESH",))
    state.require_local(obj)
    if state.is_layer(obj):
        state.require_readable(obj.name, stored(obj).version)
    if obj.type != "MESH":
        return
    if state.UV_MAP not in obj.data.uv_layers and len(obj.data.uv_layers) >= limits.MAX_UV_MAPS:
        raise DigiFitError('"{}" has {} UV maps, the most Blender allows. Remove one.', obj.name, limits.MAX_UV_MAPS)


def number(name: str, value: object, low: float, high: float) -> None:
    if isinstance(value, bool) or not isinstance(value, int | float | np.number) or not low <= value <= high:
        raise DigiFitError(
            "{} must be a number from {} to {}, not {}.", name, format(low, "g"), format(high, "g"), repr(value)
        )


def choice(name: str, value: object, options: tuple[str, ...]) -> str:
    if not isinstance(value, str) or value.upper() not in options:
        raise DigiFitError("{} must be one of {}, not {}.", name, ", ".join(options), repr(value))
    return value.upper()

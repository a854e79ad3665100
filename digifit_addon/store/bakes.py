"""A bake as a .blend file keeps it: on a hidden object that the layer points at, and in packed images."""

import bpy
import numpy as np
from bpy.types import Image, Mesh, Object

from ..blender import images, space
from ..engine.bake.maps import Maps
from ..engine.bake.record import Bake, Rises
from ..engine.projection import Projection
from ..geometry.mesh import Array
from . import projections, proxies, state
from .character import Character
from .helpers import new_helper
from .records import stored

PROXY = "digifit_proxy"  # these are custom properties of the hidden object
_RISES, _BASE_RISE = "digifit_rises", "digifit_base_rise"


def new_holder(bake: Bake, matrix: Array) -> Object:
    """All but the maps. matrix takes the layer's object to character space."""
    holder = new_helper(state.UNNAMED, projections.write(bpy.data.meshes.new(state.UNNAMED), bake.projection))
    if bake.proxy:
        holder[PROXY] = proxies.to_mesh(bake.proxy, matrix)
    if bake.rises:
        holder[_RISES] = {name: rise.astype(np.float32) for name, rise in bake.rises.by_key.items()}
        holder[_BASE_RISE] = bake.rises.base.astype(np.float32)
    return holder


def new_images(maps: Maps) -> list[Image]:
    made = [images.pack(state.UNNAMED, png) for png in (maps.mask, maps.normal, maps.drape)]
    for image in made:
        image[state.HELPER] = True
    return made


def maps_of(garment: Object) -> Maps | None:
    data = stored(garment)
    if not all(map(images.is_present, held := (data.mask, data.normal_map, data.drape_map))):
        return None
    mask, normal, drape = map(images.contents, held)
    return Maps(mask, normal, drape, tuple(data.bounds))


def proxy_of(garment: Object) -> Mesh | None:
    holder = stored(garment).projection
    return (holder and holder.get(PROXY)) or None


def has_rises(garment: Object) -> bool:
    return _RISES in stored(garment).projection


def rises_of(garment: Object) -> Rises | None:
    holder = stored(garment).projection
    if _RISES not in holder:
        return None
    return Rises({name: np.array(rise) for name, rise in holder[_RISES].items()}, np.array(holder[_BASE_RISE]))


def projection_of(layer: Object) -> Projection:
    """A body's objects share one. Each has the vertices from its `first_point` on."""
    data = stored(layer)
    if projections.is_current(data.projection.data):
        return projections.read(data.projection.data)
    parts = Character(data.outfit).parts
    from_world = space.from_world(parts[0], space.rest_matrix(parts[0]))
    objects = parts if data.is_body else [layer]
    linears = {stored(obj).first_point: (from_world @ space.rest_matrix(obj))[:3, :3] for obj in objects}
    return projections.read_old(data.projection.data, linears)


def upgrade(layer: Object) -> None:
    """Rewrite a projection of format 1 or 2. That needs the body, so an appended garment waits until it is added."""
    data = stored(layer)
    is_old = (
        data.projection and state.is_local(data.projection.data) and not projections.is_current(data.projection.data)
    )
    if is_old and data.outfit and Character(data.outfit).parts:
        projections.write(data.projection.data, projection_of(layer), exact=True)
        data.projection.modifiers.clear()  # format 1 ran the fit here

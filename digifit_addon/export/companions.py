"""What belongs to a character without being in its wardrobe: eyes, teeth, fitted hair, a sword, a coat's buttons."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import LayerCollection, Object

from ..blender import arrays, compat, drivers, space, stage
from ..engine.kinds import Figure
from ..engine.survey import surveyed
from ..errors import DigiFitError
from ..geometry.mesh import Array, join, transform
from ..preview import modifiers, stand_ins
from ..store import state
from ..store.character import Character
from ..wardrobe.hair import hair

APPLIED = " Applied"  # ends the names of applied copies and their collection
_EARLIER_COPY = re.compile(rf"{APPLIED}(_LOD\d)?(\.\d+)?$|^{re.escape(stage.NAME)}")
_WITH_FACES = {"MESH", "CURVES", "CURVE", "SURFACE", "FONT", "META"}
_WITHOUT_FACES = {"GPENCIL", "GREASEPENCIL", "POINTCLOUD", "VOLUME"}
_DEFORMING = {"ARMATURE", "SURFACE_DEFORM", "MESH_DEFORM", "SHRINKWRAP", "HOOK", "CURVE", "LATTICE"}
_CARRYING = {"CHILD_OF", "COPY_TRANSFORMS", "COPY_LOCATION", "ARMATURE", "FOLLOW_PATH", "SHRINKWRAP"}
_NEAR = (-0.02, 0.07)  # metres over the skin, where clothes lie
# Shares of the skin: the least that clothes cover, or more if a bone carries them as it does a sword or a shield.
_CLOTHED, _CLOTHED_ON_A_BONE = 0.008, 0.05
_PILE = 0.12  # all the hair on a head is no pile


class Companions(NamedTuple):
    hanging: dict[Object, Object | None]  # each one, with the garment that it comes and goes with. Fitted hair is last
    warnings: list[DigiFitError]


class Hold(NamedTuple):
    """What an object moves with as a whole."""

    by: Object
    part: str  # a bone or a vertex group, if any
    weight: float = 1.0


def holds(obj: Object) -> list[Hold]:
    """Its constraints' targets, or else its parent."""
    ties = [tie for c in obj.constraints if c.type in _CARRYING and c.enabled for tie in getattr(c, "targets", [c])]
    found = [Hold(tie.target, getattr(tie, "subtarget", ""), getattr(tie, "weight", 1.0)) for tie in ties if tie.target]
    return found or ([Hold(obj.parent, obj.parent_bone * (obj.parent_type == "BONE"))] if obj.parent else [])


def deformers(obj: Object) -> list[Object]:
    """The objects that bend it."""
    found = [getattr(m, name) for m in obj.modifiers if m.type in _DEFORMING for name in compat.object_fields(m)]
    found += [obj.data.surface] if obj.type == "CURVES" and obj.data.surface else []
    return [other.parent if stand_ins.KIND in other else other for other in found]


def of_outfit(character: Character, worn: Sequence[Object]) -> Companions:
    """With what is worn. Clothes that were never added go too, as they render, unless they lie in a pile."""
    riders = _riders(character, worn)
    clothes = _clothes(character, riders)
    shared = np.sum([*clothes.values()], axis=0) > 1
    piled = [obj for obj, own in clothes.items() if shared.mean() > _PILE and shared[own].mean() > 0.3]
    names = ", ".join(obj.name for obj in piled)
    warning = DigiFitError("These were left out, since they overlap and are not in the wardrobe: {}.", names)
    return _without(character, worn, piled, warning)


def of_wardrobe(character: Character) -> Companions:
    """With every garment. Clothes that were never added stay out: they would come through every outfit."""
    strays = list(_clothes(character, _riders(character, character.garments)))
    names = ", ".join(obj.name for obj in strays)
    warning = DigiFitError("These clothes were left out, since they are not in the wardrobe: {}.", names)
    return _without(character, character.garments, strays, warning)


def _without(character: Character, garments: Sequence[Object], out: list[Object], why: DigiFitError) -> Companions:
    riders = _riders(character, garments, out)
    faceless = [obj for obj in riders if obj.type in _WITHOUT_FACES]
    warnings = [DigiFitError('"{}" was left out: it has no faces. Convert it to a mesh.', obj.name) for obj in faceless]
    return Companions({obj: on for obj, on in riders.items() if obj not in faceless}, [why] * bool(out) + warnings)


def _clothes(character: Character, riders: dict[Object, Object | None]) -> dict[Object, Array]:
    """The meshes that cover skin and are not hair, with which spots of the skin each covers."""
    meshes = [obj for obj, on in riders.items() if obj.type == "MESH" and not on and not hair.is_fitted(obj)]
    from_world, found = space.from_world(character.body, space.rest_matrix(character.body)), {}

    def surface(obj: Object) -> tuple[Array, Array]:
        return transform(from_world @ space.rest_matrix(obj), arrays.positions(obj.data)), arrays.triangles(obj.data)

    if not meshes:
        return {}
    with stage.open_stage() as scratch, surveyed(scratch, *join([*map(surface, character.parts)])) as survey:
        figure = Figure(survey, from_world[:3, 2] / np.linalg.norm(from_world[:3, 2]))
        for obj in meshes:
            with scratch.target(*(shape := surface(obj))) as cloth:
                lie = figure.lie(cloth)
            # Eyes, teeth and beards cover only the face.
            covered = (lie.inner > _NEAR[0]) & (lie.inner < _NEAR[1]) & (figure.scalp | ~figure.head)
            carried = any(hold.part for hold in holds(obj)) and lie.share(figure.crown) < 0.5
            if covered.mean() > (_CLOTHED_ON_A_BONE if carried else _CLOTHED) and not figure.is_hair(lie, *shape):
                found[obj] = covered
    return found


def _rendered(layer: LayerCollection) -> Iterator[Object]:
    if not (layer.exclude or layer.collection.hide_render or _EARLIER_COPY.search(layer.name)):
        for obj in layer.collection.objects:
            switch = drivers.find(obj, "hide_render")
            with_garment = switch and drivers.target_of(switch)[1].startswith('["worn_')
            instanced = obj.parent and obj.parent.instance_type in {"VERTS", "FACES"}  # it renders only as instances
            if (with_garment or not obj.hide_render) and not instanced:
                yield obj
        for child in layer.children:
            yield from _rendered(child)


def _riders(
    character: Character, garments: Sequence[Object], out: Sequence[Object] = ()
) -> dict[Object, Object | None]:
    """Whatever renders and moves with its rig, its body or these garments, and the garment if it is one."""
    rigs = {*filter(None, map(modifiers.rig_of, character.parts))}
    own = {*character.parts, *rigs}
    widgets = {bone.custom_shape for rig in rigs for bone in rig.pose.bones}

    def ends(obj: Object, seen: tuple[Object, ...] = ()) -> list[Object]:
        """Where the chains of what carries it stop."""
        if obj in own or obj in out or state.is_layer(obj) or _EARLIER_COPY.search(obj.name):
            return [obj]
        carriers = filter(None, (*(hold.by for hold in holds(obj)), obj.parent, *deformers(obj)))
        return [end for carrier in carriers if carrier not in seen for end in ends(carrier, (*seen, obj))]

    found = {}
    for obj in _rendered(bpy.context.view_layer.layer_collection):
        shows = obj.type in _WITH_FACES | _WITHOUT_FACES or obj.instance_type == "COLLECTION"
        if shows and obj not in widgets and state.HELPER not in obj and obj not in (carriers := ends(obj)):
            # It goes with a garment even if the rig moves it too.
            on = next((end for end in carriers if end not in own and (end in character.members or end in out)), None)
            if on in garments if on else own.intersection(carriers):
                found[obj] = on
    for obj in found:  # fitted hair comes and goes too, in a package
        found[obj] = found[obj] or next((hold.by for hold in holds(obj) if hair.is_fitted(hold.by)), None)
    return dict(sorted(found.items(), key=lambda item: (hair.is_fitted(item[0]), item[0].name)))

"""Garments fitted to other bodies, and the match between two bodies."""

import os
from collections.abc import Iterable, Mapping
from operator import index as as_index

import numpy as np
from bpy.types import Object

from ..blender import space, unkeyed
from ..blender.stage import open_stage
from ..engine.match.roles import ROLES
from ..errors import DigiFitError
from ..geometry.mesh import Array
from ..progress import Steps, drain
from ..store import origins, state
from ..store.character import Character
from ..wardrobe.garments import faults, importing, refitting, replacing
from ..wardrobe.garments.tailoring import Cut
from ..wardrobe.match import matching, record, rigs
from ..wardrobe.match.bodies import Body
from ..wardrobe.read import validate
from . import given
from .wardrobe import remove_garment

__all__ = [
    "bone_roles",
    "clear_bone_roles",
    "clear_pins",
    "fit_garment",
    "fitted_garments",
    "garment_cuts",
    "match_bodies",
    "pin_match",
    "pins",
    "refit_garment",
    "refit_garment_file",
    "refit_steps",
    "refit_warnings",
    "set_bone_role",
]


def fit_garment(garment: Object, standard: Object | None, character: Object) -> Object:
    """A new object that sits on the character as the garment sits on the standard, ready to wear.

    With standard=None, it is posed onto the character by its own armature and eased out to the skin.
    """
    return drain(refitting.fit_all([garment], standard, character))[0]


def refit_garment(garment: Object, standard: Object | None, character: Object) -> Object:
    """As fit_garment, but the result replaces any earlier fit of this garment on this character.

    It keeps what the artist added to that. One whose mesh was edited is kept too: see refit_warnings.
    Given that earlier fit, it starts from the source again. A source in the character's wardrobe gives up its
    place there, and is hidden.
    """
    return drain(refit_steps([garment], standard, character))[0]


def refit_steps(
    garments: Iterable[Object], standard: Object | None, character: Object, cuts: Mapping[Object, Cut] | None = None
) -> Steps[list[Object]]:
    """refit_garment for each, with progress. If it is refused or cancelled, nothing has changed.

    cuts are results of garment_cuts, by source garment, that need not be worked out again.
    """
    validate.an_object(character, "character")
    fits, jobs = fitted_garments(character), list[tuple[Object, Object | None]]()
    for garment in given.listed(garments):
        if garment in fits:
            job = origins.source_of(garment) or garment, garment if state.is_local(garment) else None
        else:
            job = garment, origins.earlier(character, garment, origins.FIT)
        jobs += [] if job in jobs else [job]
    made = yield from refitting.fit_all([source for source, _ in jobs], standard, character, cuts)
    for number, (source, old) in enumerate(jobs):
        wearer = None if source in fits else Character.find(source)
        made[number] = replacing.replace(old, made[number])
        if wearer and character in wearer.parts:
            if not state.is_layer(made[number]):
                Character(wearer.outfit).hand_over(source, made[number])
            remove_garment(wearer.body, source)
            source.hide_viewport = source.hide_render = True
            unkeyed.settle(wearer.outfit)
    return made


def refit_warnings(fitted: Object) -> list[DigiFitError]:
    """Says if a fit came out badly, and names the earlier fit if that was kept because it had been edited."""
    return [*faults.warnings(fitted), *replacing.warnings(fitted)]


def garment_cuts(garments: Iterable[Object], standard: Object | None, character: Object) -> list[Cut]:
    """The slow half of fitting each garment, as arrays that another process can work out. Nothing changes."""
    return refitting.cuts_of(given.listed(garments), standard, character)


def refit_garment_file(file: str | os.PathLike[str], standard: Object | None, character: Object) -> Object:
    """refit_garment for a glTF, FBX or OBJ file. Only the fitted copy is kept."""
    path = given.path(file)
    validate.an_object(character, "character")
    fitted = importing.load(path, character, remake=lambda garment: fit_garment(garment, standard, character))
    return replacing.replace(origins.earlier(character, path, origins.FIT, besides=fitted), fitted)


def fitted_garments(character: Object) -> list[Object]:
    validate.an_object(character, "character")
    return origins.made_for(character, origins.FIT)


def bodies_of(standard: Object, character: Object) -> tuple[Body, Body]:
    validate.surface(standard, "standard body")
    validate.surface(character, "character")
    with space.object_mode(), open_stage() as stage:
        return Body.read(stage, standard), Body.read(stage, character)


def match_bodies(standard: Object, character: Object) -> Array:
    """Where each vertex of the standard lies on the character at rest, in world space. NaN for those in no face."""
    own, theirs = bodies_of(standard, character)
    match = matching.find(own, theirs)
    matching.keep(theirs, match)
    return np.r_[theirs.in_world(match.points), np.full((1, 3), np.nan)][own.surface.skin.welded]


def bone_roles(body: Object) -> dict[str, str]:
    """The part of a humanoid that each bone stands for: those that move its skin, and all that they hang on."""
    validate.surface(body, "body")
    with space.object_mode(), open_stage() as stage:
        rigging = Body.read(stage, body).rigging
    if not rigging:
        raise DigiFitError('"{}" has no armature that moves its skin.', body.name)
    used = np.flatnonzero(rigging.skeleton.above(rigging.moved[0] > 0))
    return {rigging.skeleton.names[bone]: ROLES[rigging.roles[0][bone]] for bone in used}


def set_bone_role(body: Object, bone: str, role: str) -> None:
    """Correct the role of a bone, and of those under it that have none of their own. Later fits obey it."""
    rig, role = rigs.editable(body), validate.choice("role", role, ROLES)
    if not isinstance(bone, str) or bone not in rig.data.bones:
        raise DigiFitError('"{}" has no bone "{}".', rig.name, bone)
    rig.data.bones[bone][rigs.ROLE] = role


def clear_bone_roles(body: Object) -> None:
    for bone in rigs.editable(body).data.bones:
        bone.pop(rigs.ROLE, None)


def pins(standard: Object, character: Object) -> list[tuple[int, int]]:
    return [(own, theirs) for own, theirs in record.pins(*bodies_of(standard, character)).tolist()]


def pin_match(standard: Object, character: Object, standard_vertex: int, character_vertex: int) -> None:
    """Say that these two vertices belong together. It replaces a pin on either. Later fits obey it."""
    bodies = bodies_of(standard, character)
    pair = [_vertex(body, given) for body, given in zip(bodies, (standard_vertex, character_vertex), strict=True)]
    others = record.pins(*bodies)
    record.set_pins(*bodies, np.r_[others[(others != pair).all(1)], [pair]])


def _vertex(body: Body, given: int) -> int:
    try:
        vertex = as_index(given)
    except TypeError:
        raise DigiFitError('A pin on "{}" must be a whole vertex number, not {}.', body.obj.name, repr(given)) from None
    if not 0 <= vertex < len(body.points) or body.surface.skin.welded[vertex] < 0:
        raise DigiFitError('"{}" has no vertex {} in any face.', body.obj.name, vertex)
    return vertex


def clear_pins(standard: Object, character: Object) -> None:
    record.set_pins(*bodies_of(standard, character), np.empty((0, 2), int))

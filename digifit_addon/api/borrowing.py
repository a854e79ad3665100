"""One wardrobe for the file: finding its bodies and garments, and putting any garment on any body."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager

import bpy
from bpy.types import Object

from ..blender import bones, space
from ..engine.kinds import Kind
from ..errors import DigiFitError
from ..export import assets
from ..export.companions import APPLIED
from ..preview import modifiers
from ..preview.upkeep import tidy
from ..progress import Progress, Steps, drain, drained, part
from ..store import identity, state
from ..store.character import Character, copy_settings
from ..store.records import stored
from ..wardrobe.avatars import separating
from ..wardrobe.garments import finding, refitting, replacing
from ..wardrobe.garments.finding import Cast, Place
from ..wardrobe.garments.tailoring import armature_of
from ..wardrobe.hair import hair
from ..wardrobe.read import validate
from . import given
from .baking import bake_steps
from .mending import follow_body, reveal, status
from .wardrobe import add_body_parts, add_garments, body_parts, remove, remove_body_part, remove_garment
from .wardrobe import garments as garments_of
from .wearing import set_worn

__all__ = ["find_bodies", "find_garments", "made_on", "put_on", "put_on_steps"]


def cast_steps(body: Object | None = None) -> Steps[Cast]:
    """Without assets that wait to be worn and their bodies, avatars that were taken apart, and applied copies."""
    objects = identity.objects()
    waiting = [obj for obj in objects if assets.RECORD in obj]
    standards = [obj for asset in waiting for obj in asset[assets.RECORD]["standard"].values()]
    bodies = [obj for obj in objects if separating.RECORD in obj and state.is_layer(obj) and stored(obj).is_body]
    originals = [obj for separated in bodies for obj in separating.originals_of(separated)]
    applied = [
        obj for each in bpy.data.collections if APPLIED in each.name for obj in each.objects if APPLIED in obj.name
    ]
    return finding.cast_steps(body, [*waiting, *standards, *originals, *applied])


def figures(cast: Cast) -> list[Object]:
    """A mesh with no armature and no clothes may as well be a tree."""
    dressed = {place.body[0] for place in cast.places.values()}
    firsts = (pieces[0] for pieces in cast.bodies)
    return sorted((o for o in firsts if o in dressed or state.is_layer(o) or armature_of(o)), key=lambda o: o.name)


def find_bodies() -> list[Object]:
    """Whatever looks like a character's body, whether or not it has been dressed. One object stands for its pieces."""
    with space.object_mode():
        return figures(drain(cast_steps()))


def find_garments(body: Object) -> list[Object]:
    """The garments and hair on any body of the file, this one too, that are not yet in its wardrobe."""
    given.find(body)
    with space.object_mode():
        return list(finding.offered(drain(cast_steps(body)), body))


def made_on(garment: Object) -> Object | None:
    """The body that it sits on. None if there is none, or if it was plainly made for another."""
    given.listed([garment])
    with space.object_mode():
        place = drain(cast_steps()).places.get(garment)
    return place.body[0] if place and place.made_on else None


def put_on_steps(body: Object, garments: Iterable[Object]) -> Steps[list[Object]]:
    """Wear any garments or hair, baked. Returns what is worn for each: itself, or a copy if it had to be fitted.

    Whoever had them before still has them. An earlier fit is worn again as it is.
    Closing the steps early leaves the wardrobe as it was.
    """
    character, wanted = given.find(body), given.listed(garments)
    if character:
        given.require_switchable(character)
    with space.object_mode(), ExitStack() as undo:
        cast = yield from part(cast_steps(body), 0, 0.05)
        before = garments_of(body)
        if not character:
            validate.layer(body, "body")
            undo.callback(remove, body)
        if not before and (pieces := [obj for obj in cast.pieces_of(body) if obj not in body_parts(body)]):
            add_body_parts(body, pieces)
            for piece in pieces:
                undo.callback(remove_body_part, body, piece)
        jobs = {garment: _source(garment, body, cast) for garment in wanted}
        elsewhere = {source: place for source, place in jobs.values() if place}
        fits = yield from part(_fit(elsewhere, body, undo), 0.05, 0.6)
        chosen = [fits.get(source, source) for source, _ in map(jobs.__getitem__, wanted)]
        new = [garment for garment in dict.fromkeys(chosen) if garment not in before]
        told = {fit: stored(source).covers for source, fit in fits.items() if state.is_layer(source)}
        undo.callback(_take_back, body, new)
        for covers in dict.fromkeys(map(told.get, new)):
            add_garments(body, [garment for garment in new if told.get(garment) == covers], covers)
        for source, fit in fits.items():
            if state.is_layer(source):
                copy_settings(source, fit)
        if chosen and state.is_local(body):
            yield from part(bake_steps(body, dict.fromkeys(chosen)), 0.6 * bool(fits), 1)
        undo.pop_all()
        if in_place := {garment.name: garment for garment in new if garment not in fits.values()}:
            for problem in status(body).warnings:
                if problem.kind in ("WEIGHTS", "KEYS") and problem.name in in_place:
                    follow_body(body, in_place[problem.name])
        for garment in chosen:
            set_worn(body, garment, True)
            if garment in in_place.values() and not garment.visible_get():
                reveal(garment)
    return chosen


put_on = drained(put_on_steps)


def _source(garment: Object, body: Object, cast: Cast) -> tuple[Object, Place | None]:
    """The object to start from, and where it is if it must be fitted."""
    if garment in (piece for pieces in cast.bodies for piece in pieces if state.is_layer(piece) or body in pieces):
        raise DigiFitError('"{}" cannot be both the garment and a body.', garment.name)
    made_from = finding.sources(cast)
    place = cast.places.get(garment)
    if not (place and body in place.body) and garment in made_from:
        garment, place = made_from[garment], cast.places[made_from[garment]]
    earlier = [fit for fit, source in made_from.items() if source == garment and body in cast.places[fit].body]
    if place and body in place.body and (state.is_layer(garment) or (place.made_on and not earlier)):
        return garment, None
    if earlier:
        return earlier[0], None
    return garment, place or Place([], False)


def _fit(places: dict[Object, Place], body: Object, undo: ExitStack) -> Steps[dict[Object, Object]]:
    kinds = yield from part(finding.kinds_steps({g: place for g, place in places.items() if place.made_on}), 0, 0.1)
    rig, fits = modifiers.rig_of(body), dict[Object, Object]()
    if rig and places:
        undo.callback(bones.keep_only, rig, set(rig.data.bones.keys()))
    undo.callback(tidy)
    for number, (source, place) in enumerate(places.items()):
        start, end = (0.1 + 0.9 * (number + step) / len(places) for step in (0, 1))
        yield Progress(start, "Fitting", source.name)
        with _as_one(place.body if place.made_on else []) as standard:
            if standard and kinds[source] is Kind.HAIR:
                fits[source] = hair.fit(source, standard, body, "CONFORM")
                undo.callback(hair.remove, fits[source])
            else:
                (fits[source],) = yield from part(refitting.fit_all([source], standard, body), start, end)
                undo.callback(replacing.delete, fits[source])
        if body in place.body:  # it is on its own armature, in the way of its fit
            undo.callback(_hide, source, source.hide_viewport, source.hide_render)
            _hide(source, True, True)
    return fits


def _take_back(body: Object, garments: list[Object]) -> None:
    for garment in set(garments) & set(garments_of(body)):
        remove_garment(body, garment)


def _hide(obj: Object, in_viewport: bool, in_renders: bool) -> None:
    if not obj.library:
        obj.hide_viewport, obj.hide_render = in_viewport, in_renders


@contextmanager
def _as_one(pieces: list[Object]) -> Iterator[Object | None]:
    """A body in pieces is read as one only while it is a character."""
    with ExitStack() as stack:
        if len(pieces) > 1 and not Character.find(pieces[0]):
            add_body_parts(pieces[0], pieces[1:])
            stack.callback(remove, pieces[0])
        yield pieces[0] if pieces else None

"""The bodies, garments and hair of the whole file, whether or not DigiFit has been told of them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import Object

from ... import limits
from ...blender import arrays, space
from ...blender.stage import open_stage
from ...engine import hosts
from ...engine.hosts import Cloud
from ...engine.kinds import Figure, Kind
from ...engine.survey import surveyed
from ...geometry.mesh import Array, extent, has_area, join, length, transform
from ...preview import modifiers
from ...progress import Progress, Steps
from ...store import identity, origins, state
from ...store.character import Character, all_outfits
from ...store.digest import digest
from ...store.records import stored
from ..hair import hair
from ..match.bodies import Recent
from ..read import reading, validate
from .tailoring import armature_of

_AT_ONCE = 6  # garments whose kinds are told in one step
_SHARED_SPOTS = 3  # of the body, under two garments that touch
_MOST_PROPS = 300  # meshes with no armature that are looked at. A furnished scene has thousands

_clouds = Recent[Cloud | None](limits.MAX_GARMENTS)
_footprints = Recent[Array](limits.MAX_GARMENTS)
_kinds = Recent[Kind](limits.MAX_GARMENTS)
_found = Recent[hosts.Found](4)


class Place(NamedTuple):
    """Where a garment is."""

    body: list[Object]  # its pieces
    made_on: bool  # or it only overlaps that body, and its own armature says how it should sit


class Cast(NamedTuple):
    bodies: list[list[Object]]
    places: dict[Object, Place]

    def pieces_of(self, body: Object) -> list[Object]:
        return next((pieces for pieces in self.bodies if body in pieces), [body])


def _key(objects: Iterable[Object]) -> str:
    """Changes when one is moved, or its mesh is rebuilt. Small edits do not matter here."""
    facts = []
    for obj in objects:
        points, rig = obj.data.vertices if obj.type == "MESH" else obj.data.points, armature_of(obj)
        rows = (0, len(points) // 2, -1) if obj.type == "MESH" and points else ()
        some = [obj.data.vertices[row].co[:] for row in rows]
        place = space.rest_matrix(obj).tobytes()
        facts.append((obj.session_uid, obj.data.session_uid, len(points), some, place, rig and rig.session_uid))
    return digest([repr(facts)])


def _shape(objects: Sequence[Object]) -> tuple[Array, Array]:
    pieces = []
    for obj in objects:
        rest = reading.as_modelled(obj, arrays.positions(obj.data), modifiers.artists(obj))
        pieces.append((transform(space.rest_matrix(obj), rest.points), rest.triangles))
    return join(pieces)


def _cloud(objects: Sequence[Object]) -> Cloud | None:
    """None for what has no usable shape."""

    def read() -> Cloud | None:
        meshes = [obj.data for obj in objects if obj.type == "MESH"]
        if any(not 0 < validate.triangle_count(mesh) <= limits.MAX_TRIANGLES for mesh in meshes):
            return None
        (points, triangles), rig = _shape(objects), armature_of(objects[0])
        if not len(points) or not np.isfinite(points).all() or (meshes and not has_area(points, triangles).any()):
            return None
        return Cloud.of(points, triangles, rig.name_full if rig else "")

    with_data = all(obj.mode != "EDIT" for obj in objects)
    return _clouds.get(_key(objects), read) if with_data else _clouds.results.get(_key(objects))


def _likeliest(meshes: list[Object], bodies: list[Object]) -> list[Object]:
    """All that have an armature, and of the others those that are nearest to a character."""
    props = [obj for obj in meshes if not armature_of(obj)]
    if len(props) <= _MOST_PROPS:
        return meshes
    anchors = [*bodies, *{armature_of(obj) for obj in meshes} - {None}] or props[:1]
    places = np.array([space.rest_matrix(obj)[:3, 3] for obj in anchors])
    far = set(sorted(props, key=lambda obj: length(places - space.rest_matrix(obj)[:3, 3]).min())[_MOST_PROPS:])
    return [obj for obj in meshes if obj not in far]


def cast_steps(body: Object | None, ignored: Iterable[Object]) -> Steps[Cast]:
    """This body is taken to be one. What has been read is remembered, so a second call is quick."""
    characters = [character for character in map(Character, all_outfits()) if character.parts]
    known = [character.parts for character in characters]
    known += [[body]] if body and not Character.find(body) else []
    taken = {*ignored, body, *(obj for character in characters for obj in character.members)}
    in_scene = set(bpy.context.scene.objects)
    plain = [o for o in identity.objects() if o.type in {"MESH", "CURVES"} and o in in_scene and o not in taken]
    unknown = _likeliest([obj for obj in plain if not hair.is_fitted(obj)], [parts[0] for parts in known])
    groups, clouds = [], []
    for number, group in enumerate(everything := [*known, *([obj] for obj in unknown)]):
        yield Progress(number / len(everything), "Reading", group[0].name)
        if cloud := _cloud(group):
            groups.append(group)
            clouds.append(cloud)
    count = sum(group in known for group in groups)
    key = digest([count, *map(_key, groups)])
    found = _found.results.get(key) or (yield from hosts.find(clouds, count))
    _found.get(key, lambda: found)
    bodies = [[obj for piece in some for obj in groups[piece]] for some in found.bodies]
    places = {groups[number][0]: Place(bodies[host.body], host.made_on) for number, host in found.hosts.items()}
    for character in characters:
        places |= dict.fromkeys(character.garments, Place(character.parts, True))
    for obj in plain:
        if origins.kind_of(obj) in (origins.FIT, origins.HAIR) and (own := origins.body_of(obj)):
            places[obj] = Place(Cast(bodies, {}).pieces_of(own), True)
    return Cast(bodies, places)


def sources(cast: Cast) -> dict[Object, Object]:
    """What each fit was made from, if that is still on a body. The artist's duplicates of a fit are their own."""
    by_identity, found = {identity.peek(obj): obj for obj in cast.places if identity.peek(obj)}, {}
    for obj, place in cast.places.items():
        if origins.kind_of(obj) in (origins.FIT, origins.HAIR):
            record = obj[origins.RECORD]
            lead = identity.generation(identity.peek(obj)) - identity.generation(identity.peek(place.body[0]))
            if record["source"] in by_identity and (lead == record["lead"] or hair.is_fitted(obj)):
                found[obj] = by_identity[record["source"]]
    return found


def offered(cast: Cast, body: Object) -> dict[Object, Place]:
    """Each garment once, unless the body's wardrobe has it or a fit of it."""
    character, made_from = Character.find(body), sources(cast)
    own = set(character.members if character else ())
    had = own | {source for fit, source in made_from.items() if body in cast.places[fit].body}
    return {
        obj: place
        for obj, place in cast.places.items()
        if obj not in had and (body in place.body or not (obj in made_from or hair.is_fitted(obj)))
    }


def kinds_steps(places: Mapping[Object, Place]) -> Steps[dict[Object, Kind]]:
    """As each lies on its own body."""
    kinds, keys, asked = {}, dict[Object, str](), dict[Object, list[Object]]()
    for garment, place in places.items():
        filed = Kind.of(stored(garment).looseness) if state.is_layer(garment) else None
        if garment.type != "MESH" or hair.is_fitted(garment):
            kinds[garment] = Kind.HAIR
        elif filed and filed is not Kind.HAIR:  # whatever was added to cover nothing is ranked as hair
            kinds[garment] = filed
        elif keys.setdefault(garment, _key([garment, *place.body])) in _kinds.results:
            kinds[garment] = _kinds.results[keys[garment]]
        else:
            asked.setdefault(place.body[0], []).append(garment)
    for garments in asked.values():
        for start in range(0, len(garments), _AT_ONCE):
            some = garments[start:][:_AT_ONCE]
            yield Progress(start / len(garments), "Reading", some[0].name)
            for garment, kind in zip(some, _told(some, places[some[0]].body), strict=True):
                kinds[garment] = _kinds.get(keys[garment], lambda kind=kind: kind)  # type: ignore[misc]
    return kinds


def _told(garments: list[Object], body: list[Object]) -> list[Kind]:
    skin, faces = _shape(body)
    scale, centre, kinds = space.metres_per_unit(extent(skin)), skin.mean(0), []
    with open_stage() as stage, surveyed(stage, (skin - centre) * scale, faces, 6000) as survey:
        figure = Figure(survey, np.array([0.0, 0.0, 1.0]))
        for garment in garments:
            points, triangles = _shape([garment])
            points = (points - centre) * scale
            with stage.target(points, triangles) as target:
                lie = figure.lie(target)
            kind = Kind.of(figure.rank(lie, not figure.is_hair(lie, points, triangles)))
            is_open = state.is_layer(garment) and not stored(garment).covers
            kinds.append(Kind.HAIR if kind is Kind.HEADWEAR and is_open else kind)
    return kinds


def lies_on(garment: Object, body: Sequence[Object]) -> bool:
    cloud, skin = _cloud([garment]), _cloud(body)
    return bool(cloud and skin and hosts.lying(cloud, skin).share > hosts.LIES)


def touch(character: Character, one: Object, other: Object) -> bool:
    """Whether two of its garments are over the same skin, so that their order matters."""
    first, second = _footprint(character, one), _footprint(character, other)
    return first is None or second is None or bool((first & second).sum() >= _SHARED_SPOTS)


def _footprint(character: Character, garment: Object) -> Array | None:
    skin, cloud = _cloud(character.parts), _cloud([garment])
    if not (skin and cloud):
        return None
    return _footprints.get(_key([garment, *character.parts]), lambda: hosts.footprint(cloud, skin))

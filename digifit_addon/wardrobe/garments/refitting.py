"""A fitted garment: a copy of its source in the character's shape, on its rig and with its shape keys."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace

import bpy
import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ...blender import arrays, bones, drivers, realising, resting, shape_keys, space, vertex_groups
from ...blender.stage import Stage, open_stage
from ...engine.hair.head import fit_similarity
from ...engine.match import posing
from ...engine.match.match import Match
from ...engine.match.patches import vertex_areas
from ...errors import DigiFitError
from ...geometry import neighbours
from ...geometry.mesh import Array, extent, length, transform, twins, unit
from ...preview import modifiers, upkeep
from ...progress import Progress, Steps
from ...store import identity, origins, state
from ...store.character import Character
from ...store.records import stored
from ..hair.hair import is_fitted
from ..match import matching, rigs
from ..match.bodies import Body
from ..read import validate
from . import edits, faults, tailoring
from .follow import OFFSET_KEY, Donor, put_on_rig
from .replacing import delete
from .tailoring import Cut, Garment


class _Tailor:
    """The two bodies, read once for any number of garments."""

    def __init__(self, garments: Sequence[Object], standard: Object | None, character: Object) -> None:
        identity.separate()
        for garment in garments:
            _validate(garment, standard, character)
        with open_stage() as stage:
            self.body = Body.read(stage, character)
            self.standard = Body.read(stage, standard) if standard else None
        self.match: Match | None = None

    def cut(self, stage: Stage, source: Garment) -> Cut:
        if self.standard:
            self.match = self.match or matching.find(self.standard, self.body)
            return tailoring.from_standard(stage, source, self.standard, self.body, self.match)
        outfit = [source if obj == source.obj else Garment.read(stage, obj) for obj in _outfit(source.obj, self.body)]
        return tailoring.from_armature(stage, source, outfit, self.body)


def cuts_of(garments: Sequence[Object], standard: Object | None, character: Object) -> list[Cut]:
    """The slow half of fit_all, as plain arrays. Nothing changes."""
    with space.object_mode():
        tailor, cuts = _Tailor(garments, standard, character), []
        for garment in garments:
            with open_stage() as stage, _draft(stage, garment) as (draft, source):
                cuts.append(tailor.cut(stage, source))
            delete(draft)
    return cuts


def fit_all(
    garments: Sequence[Object], standard: Object | None, character: Object, cuts: Mapping[Object, Cut] | None = None
) -> Steps[list[Object]]:
    """A fitted copy of each. Nothing of the artist's changes before the last step."""
    with space.object_mode(), ExitStack() as drafts:
        tailor, made = _Tailor(garments, standard, character), []
        for number, garment in enumerate(garments):
            yield Progress(number / len(garments), "Fitting", garment.name)
            with open_stage() as stage:
                fitted, source = drafts.enter_context(_draft(stage, garment))
                made.append((fitted, source, (cuts or {}).get(garment) or tailor.cut(stage, source)))

        body, donor = tailor.body, tailor.body.donor
        for fitted, source, cut in made:
            after, own = body.in_world(cut.ties.points), tailoring.armature_of(fitted)
            worn = replace(cut, ties=replace(cut.ties, points=transform(donor.from_world, after)))
            with open_stage() as stage:
                _drop_borrowed_keys(fitted, tailor.standard, body)
                _reshape(stage, fitted, source, after, cut.turn, donor.rig or body.obj)
                donor.give_keys(stage, fitted, worn.ties)
            _rig(fitted, source, worn, own, body)
            fitted.name = fitted.data.name = f"{source.obj.name} on {character.name}"
            origins.write(fitted, origins.FIT, identity.of(source.obj), body.obj)
            edits.record(fitted)
            faults.record(fitted, body.obj, cut.fault)
            next(filter(state.is_local, character.users_collection), bpy.context.scene.collection).objects.link(fitted)
        if tailor.match:
            matching.keep(body, tailor.match)
    return [fitted for fitted, _, _ in made]


def _validate(garment: Object, standard: Object | None, character: Object) -> None:
    validate.surface(garment, "garment")
    validate.surface(character, "character")
    if standard is not None:
        validate.surface(standard, "standard body")
    if garment in (standard, *_parts_of(character)):
        raise DigiFitError('"{}" cannot be both the garment and a body.', garment.name)
    if is_fitted(garment):
        raise DigiFitError('"{}" is fitted hair. Fit its source instead.', garment.name)
    if character.library:
        raise DigiFitError('"{}" is linked. Make a library override of its collection first.', character.name)
    own = origins.body_of(garment) if origins.kind_of(garment) == origins.FIT else None
    if standard and own and own not in _parts_of(standard):  # it would change by their difference a second time
        raise DigiFitError(
            '"{}" was already fitted to "{}". Pick that body as Made On, or fit its source.', garment.name, own.name
        )


def _parts_of(body: Object) -> list[Object]:
    character = Character.find(body)
    return character.parts if character and stored(body).is_body else [body]


def _outfit(garment: Object, body: Body) -> list[Object]:
    """What was made with it: all on its own armature. On the character's rig, only what is worn or was fitted."""
    rig, parts = tailoring.armature_of(garment), [part.obj for part in body.parts]
    found = [obj for obj in identity.objects() if obj.type == "MESH" and obj not in parts and obj.data.polygons]
    found = [obj for obj in found if origins.kind_of(obj) != origins.FIT]
    found = [obj for obj in found if rig and tailoring.armature_of(obj) == rig and obj.users_collection]
    if rig in map(modifiers.rig_of, parts):
        sources = set(map(origins.source_of, origins.made_for(body.obj, origins.FIT)))
        found = [
            obj
            for obj in found
            if obj in sources or (state.is_layer(obj) and stored(obj).covers and not obj.hide_render)
        ]
    return sorted({garment, *found}, key=lambda obj: obj.name)


@contextmanager
def _draft(stage: Stage, garment: Object) -> Iterator[tuple[Object, Garment]]:
    """A copy that is no layer and has both its halves, with its shape. A failure deletes it."""
    fitted = garment.copy()
    fitted.data, fitted.name = garment.data.copy(), state.UNNAMED
    try:
        if state.is_layer(fitted):
            upkeep.release([fitted])
        if mirrors := [m.name for m in fitted.modifiers if m.type == "MIRROR"]:
            realising.realise(stage, fitted, mirrors, replace=True)
        yield fitted, replace(Garment.read(stage, fitted), obj=garment)
    except BaseException:
        delete(fitted)
        raise


def _drop_borrowed_keys(fitted: Object, standard: Body | None, character: Body) -> None:
    """Keys that followed the standard's give way to the character's of that name. The others let go of it."""
    if not (standard and shape_keys.blocks(fitted)):
        return
    followed, offered = (
        {key.name for part in body.parts for key in shape_keys.sliders(part.obj)} for body in (standard, character)
    )
    for key in shape_keys.sliders(fitted):
        if key.name in followed:
            for field in ("value", "mute"):
                drivers.remove(fitted.data.shape_keys, key.path_from_id(field))
        if key.name in followed & offered or key.name == OFFSET_KEY:
            delta = shape_keys.points(key) - shape_keys.points(key.relative_key)
            for other in [other for other in shape_keys.sliders(fitted) if other.relative_key == key]:
                arrays.put(other.points, "co", shape_keys.points(other) - delta)
                other.relative_key = key.relative_key
            fitted.shape_key_remove(key)


def _reshape(stage: Stage, fitted: Object, source: Garment, after: Array, turn: Array, parent: Object) -> None:
    """Put its points at these places in the world, with its keys and normals turned to suit."""
    mesh, old = fitted.data, space.rest_matrix(fitted)
    shown = shape_keys.basis(fitted) + shape_keys.mix(shape_keys.deltas(fitted), resting.key_values(stage, fitted))
    normals = arrays.get(mesh.corner_normals, "vector", 3) if mesh.has_custom_normals else None
    fitted.parent, fitted.parent_type, fitted.parent_bone = parent, "OBJECT", ""
    fitted.matrix_parent_inverse = Matrix(np.linalg.inv(space.rest_matrix(parent)))
    fitted.matrix_basis = Matrix(turn @ old)
    new = space.rest_matrix(fitted)
    before, after = transform(np.linalg.inv(old), source.points), transform(np.linalg.inv(new), after)
    turns = _turns(before, after, source.triangles)
    scale = np.sqrt(vertex_areas(after, source.triangles).sum() / vertex_areas(before, source.triangles).sum())
    for key in shape_keys.blocks(fitted):
        arrays.put(key.points, "co", after + scale * posing.applied(turns, shape_keys.points(key) - shown))
    arrays.set_positions(mesh, shape_keys.basis(fitted) if shape_keys.blocks(fitted) else after)
    mesh.update()
    if normals is not None:
        mesh.normals_split_custom_set(unit(posing.applied(turns[arrays.corner_vertices(mesh)], normals)).tolist())

    fitted.animation_data_clear()
    fitted.constraints.clear()
    for modifier in [m for m in fitted.modifiers if m.type in tailoring.ATTACHING]:
        fitted.modifiers.remove(modifier)
    fitted.hide_viewport = fitted.hide_render = fitted.use_fake_user = False


def _turns(before: Array, after: Array, triangles: Array) -> Array:
    """(V, 3, 3): how the surface was turned at each point, alike on both sides of a seam."""
    twin = twins(before)
    return posing.rotations(posing.local_maps(before, after, twin[triangles], extent(after) / extent(before)))[twin]


def _rig(fitted: Object, source: Garment, cut: Cut, own: Object | None, body: Body) -> None:
    """The skin's weights take the place of its own, but for the share that its extra bones have."""
    donor = body.donor
    names = _adopt(source, cut, own, donor) if own and donor.rig and cut.extra else {}
    moving = {bone.name for rig in (own, donor.rig) if rig for bone in rig.data.bones if bone.use_deform}
    for group in [group for group in fitted.vertex_groups if group.name in moving]:
        fitted.vertex_groups.remove(group)
    for modifier in [m for m in fitted.modifiers if m.type == "ARMATURE"][bool(donor.rig) :]:
        fitted.modifiers.remove(modifier)
    if not donor.rig:
        return
    for modifier in fitted.modifiers:
        if modifier.type == "ARMATURE":
            modifier.object = donor.rig
    put_on_rig(fitted, donor.rig)
    extra, skin = source.weights.under(list(names)), cut.ties.weights(donor.weights, body=body.humanoid)
    extra.value = extra.value / source.weights.totals()[extra.vertex]
    skin.value = skin.value * (1 - extra.totals())[skin.vertex]
    for weights in (skin, replace(extra, names=list(names.values()))):
        vertex_groups.write(fitted, weights)
    keys = fitted.data.shape_keys
    for curve in keys.animation_data.drivers if own and keys and keys.animation_data else ():
        for target in drivers.targets(curve):  # correctives
            if target.id == own and target.bone_target in donor.rig.data.bones:
                target.id = donor.rig


def _adopt(source: Garment, cut: Cut, own: Object, donor: Donor) -> dict[str, str]:
    """Add its extra bones to the rig, where the cloth took them. Returns the rig's name for each."""
    after = transform(np.linalg.inv(donor.from_world), cut.ties.points)
    sample = np.s_[:: 1 + len(after) // 5000]

    def move(points: Array) -> Array:
        near = neighbours.several(points, source.points[sample], 60)[0]
        maps = (fit_similarity(source.points[sample][rows], after[sample][rows]) for rows in near)
        return np.array([transform(matrix, point) for matrix, point in zip(maps, points, strict=True)])

    skeleton, target = rigs.read(own, np.eye(4)), rigs.read(donor.rig, np.eye(4))
    same, skinning = bones.counterparts(own, donor.rig), np.flatnonzero(np.isin(target.names, donor.weights.names))
    # A parent that has another name here is known by its place.
    for name in cut.extra if len(skinning) else ():
        parent = skeleton.parents[skeleton.names.index(name)]
        if parent >= 0 and skeleton.names[parent] not in {*same, *cut.extra}:
            apart = length(target.heads[skinning] - move(skeleton.heads[[parent]]))
            same[skeleton.names[parent]] = target.names[skinning[apart.argmin()]]
    return bones.adopt(donor.rig, own, cut.extra, move, same)

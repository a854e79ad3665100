"""Fitted hair: a copy of the source, bound to a character's head by a node group."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

import bpy
import numpy as np
from bpy.types import Mesh, Modifier, Object
from mathutils import Matrix

from ...blender import arrays, compat, shape_keys, space
from ...blender.stage import open_stage
from ...engine.hair import fitting
from ...errors import DigiFitError
from ...geometry.mesh import Array, transform
from ...preview import modifiers, sliding, stand_ins, upkeep
from ...preview.nodes import hair as hair_nodes
from ...store import identity, origins, state
from ...store.helpers import new_helper
from ..garments import edits
from ..garments.follow import Donor
from ..match import matching
from ..read import validate
from . import hairline
from .heads import Pair, Shape, head_of

MODES = ("CONFORM", "OFFSET", "SCALP")
SCALP_KEY = "DigiFit Scalp"
RECORD = "digifit_hair"  # custom property of a fitted object: version, mode, the first Offset, the character's hairline
VERSION = 3


def is_fitted(obj: Object) -> bool:
    return RECORD in obj and modifiers.find(obj, hair_nodes.HAIR) is not None


def fitted_on(character: Object) -> list[Object]:
    return [obj for obj in character.children if is_fitted(obj)]


def fit(hair: Object, standard: Object, character: Object, mode: str) -> Object:
    mode = validate.choice("mode", mode, MODES)
    with space.object_mode():
        _validate(hair, standard, character, mode)
        identity.separate()
        with open_stage() as stage:
            standard, character = head_of(stage, standard), head_of(stage, character)
        with open_stage() as stage, _without_scalp_key(character) if mode == "SCALP" else nullcontext():
            source = Shape(stage, hair, is_head=False)
            match = Pair(stage, standard, character, source)
        on_standard = fitting.seat(source, match.standard)
        bound = fitting.bind(
            transform(on_standard, source.points[: source.count]),
            source.triangles[(source.triangles < source.count).all(1)],
            match,
            mode,
            on_standard @ source.matrix,
            [delta for name, delta in Donor([character]).deltas_of(character).items() if name != SCALP_KEY],
        )
        inputs, placement = bound.inputs, bound.placement
        scalp = fitting.scalp_delta(match, placement, inputs["Offset"]) if mode == "SCALP" else None

        fitted = _copy(hair, standard, character)
        fitted.matrix_parent_inverse = Matrix(
            np.linalg.inv(match.character.matrix) @ placement @ on_standard @ source.matrix
        )
        fitted[RECORD] = {
            "version": VERSION,
            "mode": mode,
            "offset": inputs["Offset"],
            "hairline": match.character.marks.tolist(),
        }
        rest = stand_ins.of(character, stand_ins.REST)
        posed = rest if modifiers.rig_of(fitted) else stand_ins.of(character, stand_ins.POSED)
        binding = new_helper(f".{fitted.name} Binding", _binding_mesh(bound))
        modifier = modifiers.add(fitted, hair_nodes.HAIR, hair_nodes.hair())
        modifiers.move(fitted, modifier, 0)
        compat.set_inputs(
            modifier, {**inputs, "Points": source.count, "Binding": binding, "Head": posed, "Head at Rest": rest}
        )
        modifier.show_expanded = True
        if scalp is not None:
            _set_scalp_key(character, scalp[: match.character.count])
        sliding.measure(fitted)
        origins.write(fitted, origins.HAIR, identity.of(hair), character)
        edits.record(fitted)
        if match.found:
            matching.keep(*match.found)
    return fitted


def _validate(hair: Object, standard: Object, character: Object, mode: str) -> None:
    validate.surface(hair, "hair", hairline.KINDS)
    validate.surface(standard, "standard head")
    validate.surface(character, "character")
    if hair in (standard, character):
        raise DigiFitError('"{}" cannot be both the hair and a head.', hair.name)
    if is_fitted(hair):
        raise DigiFitError('"{}" is fitted hair. Fit its source instead.', hair.name)
    if character.library:
        raise DigiFitError('"{}" is linked. Make a library override of its collection first.', character.name)
    if mode == "SCALP":
        state.require_local(character)


def _binding_mesh(bound: fitting.Bound) -> Mesh:
    mesh = arrays.new_mesh(".Hair Binding", bound.points, edges=bound.edges)
    for name, values in bound.on_points.items():
        padding = np.zeros((len(mesh.vertices) - len(values), *values.shape[1:]), values.dtype)
        arrays.write(mesh, name, np.concatenate([values, padding]))
    for name, values in bound.on_edges.items():
        arrays.write(mesh, name, values, "EDGE")
    return mesh


@contextmanager
def _without_scalp_key(character: Object) -> Iterator[None]:
    """A new scalp key replaces the old one, so it must start from the head's own shape."""
    keys = [key for key in shape_keys.blocks(character) if key.name == SCALP_KEY and not key.mute]
    try:
        for key in keys:
            key.mute = True
        yield
    finally:
        for key in keys:
            key.mute = False


def _set_scalp_key(character: Object, delta: Array) -> None:
    keys = character.data.shape_keys
    if keys is None:
        character.shape_key_add(name="Basis")
        character.data.shape_keys[state.HELPER] = True
    elif old := keys.key_blocks.get(SCALP_KEY):
        character.shape_key_remove(old)
    shape_keys.add(character, SCALP_KEY, delta).value = 1.0


def _copy(hair: Object, standard: Object, character: Object) -> Object:
    fitted = hair.copy()
    fitted.data = hair.data.copy()
    fitted.name = fitted.data.name = f"{hair.name} on {character.name}"
    fitted.animation_data_clear()
    fitted.constraints.clear()
    if state.is_layer(fitted):
        upkeep.release([fitted])
    hairline.clear(fitted)
    fitted.parent, fitted.parent_type, fitted.matrix_basis = character, "OBJECT", Matrix()
    fitted.hide_viewport = fitted.hide_render = fitted.use_fake_user = False
    # Its weights are of use only if the rig moves all of it by them. Otherwise it follows the posed skin.
    rig, weighted = modifiers.rig_of(character), False
    if rig and fitted.type == "MESH" and fitted.vertex_groups:
        weighted = bool(Donor([character]).good_weights(fitted).totals()[arrays.corner_vertices(fitted.data)].all())
    for modifier in list(fitted.modifiers):
        if modifier.type == "ARMATURE" and weighted:
            modifier.show_viewport = modifier.show_render = modifier.use_vertex_groups = True
            modifier.object, weighted = rig, False  # a second one would pose it twice
        elif _attaches(modifier):
            fitted.modifiers.remove(modifier)
    if fitted.type == "CURVES" and fitted.data.surface == standard:
        fitted.data.surface = character
    next(filter(state.is_local, character.users_collection), bpy.context.scene.collection).objects.link(fitted)
    return fitted


def _attaches(modifier: Modifier) -> bool:
    """Whether it ties the hair to its old head. The fit does that now, and twice would be too much."""
    if modifier.type == "NODES" and modifier.node_group:
        return any(node.bl_idname == "GeometryNodeDeformCurvesOnSurface" for node in modifier.node_group.nodes)
    return modifier.type in {"ARMATURE", "SURFACE_DEFORM", "MESH_DEFORM", "SHRINKWRAP"}


def remove(fitted: Object) -> None:
    """Delete fitted hair, and the scalp key once no hair needs it."""
    validate.an_object(fitted, "fitted hair", hairline.KINDS)
    if RECORD not in fitted:
        raise DigiFitError('"{}" is not fitted hair.', fitted.name)
    state.require_local(fitted)
    character, data = fitted.parent, fitted.data
    with space.object_mode():
        bpy.data.objects.remove(fitted)
        if not data.users:
            bpy.data.batch_remove([data])
        keys = character.data.shape_keys if character and character.type == "MESH" else None
        if keys and SCALP_KEY in keys.key_blocks and all(o[RECORD]["mode"] != "SCALP" for o in fitted_on(character)):
            character.shape_key_remove(keys.key_blocks[SCALP_KEY])
            if state.HELPER in keys and len(keys.key_blocks) == 1:
                character.shape_key_clear()
    upkeep.tidy()

"""Copies of layers that stand on their own: no node group, helper or property of DigiFit."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property

import bpy
import numpy as np
from bpy.types import ID, Material, Modifier, Object
from mathutils import Matrix

from ..blender import arrays, compat, drivers, realising, resting, shape_keys, space
from ..blender.stage import NAME as STAGE
from ..blender.stage import Stage
from ..engine.encoding import UNCLIPPED
from ..errors import DigiFitError
from ..geometry.mesh import Array, extent, length, transform, unit
from ..preview import materials, modifiers, stand_ins, upkeep, visibility
from ..preview.nodes import layer as layer_nodes
from ..preview.nodes.hair import HAIR
from ..preview.nodes.morph import MORPH
from ..progress import drain
from ..store import marks, state
from ..store.character import Character
from ..store.records import stored
from ..wardrobe.bake import baking
from ..wardrobe.bake.fingerprint import BAKED, Fingerprints
from ..wardrobe.garments.follow import Donor
from ..wardrobe.garments.importing import hang_on
from ..wardrobe.garments.weighting import Ties
from ..wardrobe.hair import hair, hairline
from ..wardrobe.hair.heads import Shape
from ..wardrobe.read import displayed
from . import companions, meshing
from .companions import APPLIED, Hold

_TIED = {"SHRINKWRAP", "SURFACE_DEFORM", "MESH_DEFORM"}
_NAME_BYTES = 63
_AT_ITS_FEET = 0.1  # of its size
UNMOVED = np.zeros(3)
_OURS = "digifit"  # begins the names of our custom properties, attributes and vertex groups, in any letter case


def require_fresh(character: Character, garments: Sequence[Object]) -> None:
    """They must have been baked. Bakes that are out of date are done again, so no export holds stale maps."""
    character.require_baked(garments)
    prints = Fingerprints(character)
    stale = [garment for garment in garments if prints.state(garment) != BAKED]
    for obj in (*stale, *(character.parts if stale else ())):
        if not state.is_local(obj):
            raise DigiFitError('"{}" is out of date. Bake it in the file that it is linked from.', stale[0].name)
    if stale:
        drain(baking.bake(character, stale))


def named(name: str, ending: str) -> str:
    """Cut short where Blender would, but at a whole letter, and with room for the ending and a number."""
    return name.encode()[: _NAME_BYTES - len(f"{ending}.001")].decode(errors="ignore") + ending


def _mirrors(obj: Object) -> list[Modifier]:
    """The modifiers that a layer was baked after, if it has a Mirror among them."""
    return modifiers.mirroring(obj) if state.is_layer(obj) and stored(obj).mirrored else []


def as_baked(stage: Stage, obj: Object) -> Object:
    """To read a layer's faces and painted groups from: itself, or a copy that has both of a Mirror's halves."""
    if not (names := [modifier.name for modifier in _mirrors(obj) if modifiers.shapes_rest(modifier)]):
        return obj
    copy = stage.copy(obj)
    copy.data = stage.adopt(obj.data.copy())
    copy.shape_key_clear()
    realising.realise(stage, copy, names, replace=True)
    return copy


def standpoint(character: Character) -> Array:
    """The origin of its rig or its body, if that is at its feet, or else the ground under it. In world space."""
    points = np.concatenate([transform(space.rest_matrix(part), shape_keys.basis(part)) for part in character.parts])
    origin = space.rest_matrix(modifiers.rig_of(character.body) or character.body)[:3, 3]
    low, high = points.min(0), points.max(0)
    ground, near = np.r_[(low + high)[:2] / 2, low[2]], _AT_ITS_FEET * extent(points)
    across = ((origin > low - near) & (origin < high + near))[:2].all()
    return np.where([across, across, abs(origin[2] - low[2]) < near], origin, ground)


def _materials(copy: Object) -> list[Material | None]:
    return [*copy.data.materials, *(slot.material for slot in copy.material_slots)]


def _is_ours(name: str) -> bool:
    return name.lstrip(".").lower().startswith(_OURS)


class Copier:
    """Everything it makes belongs to the stage, and goes with it, until `keep` is called."""

    def __init__(self, stage: Stage, character: Character, at_origin: bool = False) -> None:
        self.stage, self.character = stage, character
        self.shift = -self.metres * standpoint(character) if at_origin else UNMOVED  # in a file
        self.materials: dict[Material, Material] = {}
        self.warnings: list[DigiFitError] = []
        self.worn = visibility.rendered(character)

    @cached_property
    def metres(self) -> float:
        """Per Blender unit."""
        body = self.character.body
        return space.metres_per_unit(extent(transform(space.rest_matrix(body), arrays.positions(body.data))))

    def keep(self, copies: Collection[Object], more: Collection[ID]) -> None:
        """Let these outlive the stage, with their meshes and materials."""
        kept = {*copies, *(copy.data for copy in copies), *(m for copy in copies for m in _materials(copy)), *more}
        self.stage.owned = [block for block in self.stage.owned if block not in kept]

    def rest_points(self, obj: Object, stack: list[Modifier]) -> tuple[Array, Array]:
        """Local positions and clip values at rest, with only these modifiers."""
        with resting.copy(self.stage, obj, {modifier.name for modifier in stack}) as copy:
            data = self.stage.evaluated(copy).data
            return arrays.positions(data), displayed.clip_values(data)

    def copy(self, obj: Object, shrunk: bool, mirrors: Sequence[Modifier] = ()) -> tuple[Object, Array]:
        """The copy, with these first modifiers applied and its vertices in their order, and their clip values."""
        shrink = modifiers.find(obj, layer_nodes.SHRINK)
        tied = [
            m for m in modifiers.before_fit(obj, bool(mirrors))[len(mirrors) :] if m.type in _TIED and m.show_render
        ]
        first = [modifier for modifier in mirrors if modifiers.shapes_rest(modifier)]
        copy = self.stage.add(obj.copy())
        copy.data = self.stage.adopt(obj.data.copy())
        copy.use_fake_user = copy.data.use_fake_user = copy.show_only_shape_key = False
        modifiers.uninstall(copy)
        if first:
            realising.realise(self.stage, copy, [modifier.name for modifier in first], replace=True)
        clip = np.full(len(arrays.positions(copy.data)), UNCLIPPED)
        if stack := [*tied, *([shrink] if shrink and shrunk else [])]:
            points, clip = self.rest_points(obj, [*first, *stack])
            shape_keys.displace(copy, points - self.rest_points(obj, first)[0])
        for modifier in tied:
            copy.modifiers.remove(copy.modifiers[modifier.name])
        if hair.is_fitted(copy):
            self._freeze_hair(copy)
        elif copy.type == "MESH" and any(
            modifier.type != "SHRINKWRAP" for modifier in (*tied, *first) if modifier.type in _TIED
        ):
            self._follow(copy, self.character.body, keys=True)
        self._plain_keys(copy)
        if shrink and shrunk:
            self._amend_keys(obj, copy, shrink, first)
        self._strip(copy)
        return copy, clip

    def mesh(self, obj: Object, shrunk: bool) -> tuple[Object, Array]:
        """As `copy`, but always a mesh, and one that needs no constraint to stay in its place."""
        if obj.type == "MESH":
            copy, clip = self.copy(obj, shrunk, _mirrors(obj))
            if obj not in self.character.parts and not hair.is_fitted(obj):
                self._attach(copy, obj)
            return copy, clip
        if not (state.is_layer(obj) or hair.is_fitted(obj)):
            return self._converted(obj, obj)
        curves, clip = self.copy(obj, shrunk)
        arrays.write(curves.data, meshing.CLIP, clip)
        return self._converted(curves, obj)

    def instances(self, obj: Object) -> Object | None:
        """One mesh of what a mesh renders besides its own faces, if anything."""
        if not meshing.has_instances(obj):
            return None
        copy = self._converted(obj, obj)[0]
        copy.name = copy.data.name = named(obj.name, " Instances")
        return copy if copy.data.polygons else self.stage.remove(copy, copy.data)  # type: ignore[func-returns-value]

    def _converted(self, source: Object, obj: Object) -> tuple[Object, Array]:
        copy = self.stage.add(bpy.data.objects.new(STAGE, meshing.mesh_of(self.stage, source)))
        clip = np.full(len(copy.data.vertices), UNCLIPPED)
        if meshing.CLIP in copy.data.attributes:
            clip = arrays.read(copy.data, meshing.CLIP)
        self._strip(copy)
        for material in filter(None, copy.data.materials):
            meshing.plain_hair_shader(material)
        self._attach(copy, obj, space.rest_matrix(source))
        return copy, clip

    def _attach(self, copy: Object, obj: Object, matrix: Array | None = None) -> None:
        """Have a bone or weights move the copy as the original is moved. matrix is its place, constraints aside."""
        body, holds = self.character.body, _last_holds(obj)
        if _is_constrained(obj, self.character):
            matrix = space.rest_matrix(body) @ np.linalg.inv(self._rested(body)) @ self._rested(obj)
        bones = [hold for hold in holds if hold.part and hold.by.type == "ARMATURE"]
        if matrix is not None:
            copy.constraints.clear()
            copy.parent_type, copy.parent = "OBJECT", bones[0].by if bones else modifiers.rig_of(body) or body
            if len(bones) == 1:
                copy.parent_type, copy.parent_bone = "BONE", bones[0].part
            copy.matrix_parent_inverse = copy.matrix_basis = Matrix()
            copy.matrix_parent_inverse = Matrix(np.linalg.inv(space.rest_matrix(copy)) @ matrix)
        if _is_posed(copy) or not copy.data.polygons:
            return
        skins = [obj, *companions.deformers(obj), *(hold.by for hold in holds)]
        if bones:
            for hold in bones:
                arrays.add_group(copy, hold.part, np.full(len(copy.data.vertices), hold.weight))
            copy.modifiers.new("Armature", "ARMATURE").object = bones[0].by
        elif holds or companions.deformers(obj) or (hair.is_fitted(obj) and obj.type != "MESH"):
            self._follow(copy, next((s for s in skins if s.type == "MESH" and modifiers.rig_of(s)), body), keys=True)

    def _rested(self, obj: Object) -> Array:
        with resting.copy(self.stage, obj) as copy:
            return arrays.matrix(self.stage.evaluated(copy).matrix_world)

    def realise(self, copy: Object) -> bool:
        """Apply Subdivision and the like, which model files cannot hold. False if there were none."""
        if names := [modifier.name for modifier in copy.modifiers if modifiers.shapes_rest(modifier)]:
            realising.realise(self.stage, copy, names, replace=True)
        return bool(names)

    def _follow(self, copy: Object, body: Object, keys: bool) -> None:
        """Weights and keys in place of a modifier that tied it to the body, which no engine has."""
        skin, donor = Shape(self.stage, body), Donor([body])
        world = transform(space.rest_matrix(copy), self.rest_points(copy, [])[0])
        anchors, points = skin.anchors(world), transform(donor.from_world, world)
        heights = length(points - transform(donor.from_world, anchors.on(skin.points)))
        ties = Ties(points, arrays.triangles(copy.data), anchors.vertices % skin.count, anchors.weights, heights)
        if not modifiers.rig_of(copy):
            donor.give_weights(copy, ties)
        if keys:
            donor.give_keys(self.stage, copy, ties)

    def _plain_keys(self, copy: Object) -> None:
        """Each key relative to the basis and unmasked, and DigiFit's own in the vertices."""
        shape_keys.flatten(copy)
        if ours := [key for key in shape_keys.sliders(copy) if _is_ours(key.name)]:
            deltas, values = shape_keys.deltas(copy), shape_keys.values(copy)
            shape_keys.displace(copy, shape_keys.mix({key.name: deltas[key.name] for key in ours}, values))
            for key in ours:
                key.driver_remove("value")
                key.driver_remove("mute")
                copy.shape_key_remove(key)

    def _amend_keys(self, obj: Object, copy: Object, shrink: Modifier, first: Sequence[Modifier]) -> None:
        """The preview presses back what a key lifts through the garments above. The copy's keys get that too."""
        fit = compat.get_input(shrink, "Fit")
        if not (fit and modifiers.find(fit, MORPH) and shape_keys.sliders(fit)):
            return
        morphs, bare = self.stage.copy(fit), self.stage.copy(obj)
        morphs.data = self.stage.adopt(fit.data.copy())
        morphs.data.shape_keys.animation_data_clear()
        kept = {modifier.name for modifier in (*first, shrink)}
        for modifier in [modifier for modifier in bare.modifiers if modifier.name not in kept]:
            bare.modifiers.remove(modifier)
        compat.set_inputs(bare.modifiers[shrink.name], {"Fit": morphs})
        own, values = {key.name: key for key in shape_keys.sliders(copy)}, resting.key_values(self.stage, obj)
        keys = [key for key in shape_keys.sliders(morphs) if key.name in own]
        for key in keys:
            key.value, key.mute = values[key.name], False
        now = arrays.positions(self.stage.evaluated(bare).data)
        for key in keys:
            value, key.value = key.value, float(key.value < 0.5)
            if (step := key.value - value) and (moved := arrays.positions(self.stage.evaluated(bare).data) - now).any():
                arrays.put(own[key.name].points, "co", shape_keys.points(own[key.name]) + moved / step)
                shape_keys.displace(copy, moved / step * -value)
            key.value = value
        self.stage.remove(bare, morphs)

    def _strip(self, copy: Object) -> None:
        for path in ("hide_viewport", "hide_render"):
            drivers.remove(copy, path)
            setattr(copy, path, False)
        if state.is_layer(copy):
            upkeep.forget(copy)
        hairline.clear(copy)
        stand_ins.restore_on(copy)
        if copy.type == "MESH":
            marks.clear(copy.data)
        for block in (copy, copy.data):
            _forget_properties(block)
        for group in [group for group in copy.vertex_groups if _is_ours(group.name)]:
            copy.vertex_groups.remove(group)
        for name in [attribute.name for attribute in copy.data.attributes if _is_ours(attribute.name)]:
            arrays.discard(copy.data, name)
        for index, material in enumerate(copy.data.materials):
            copy.data.materials[index] = self._clean(material)
        for slot in copy.material_slots:
            if slot.link == "OBJECT":
                slot.material = self._clean(slot.material)

    def _clean(self, material: Material | None) -> Material | None:
        if material and material not in (*self.materials, *self.materials.values()):
            clean = self.materials[material] = self.stage.adopt(material.copy())
            clean.name, clean.use_fake_user = named(material.name, APPLIED), False
            if materials.RESTORE in clean:
                materials.unpatch(clean)
        return self.materials.get(material, material)

    def _freeze_hair(self, copy: Object) -> None:
        """Turn the live fit into vertices, a shape key for each of the head's, and weights."""
        character, fit = copy.parent, modifiers.find(copy, HAIR)
        to_parent = arrays.matrix(copy.matrix_parent_inverse @ copy.matrix_basis)
        bare = self.stage.copy(copy)
        bare.data = self.stage.adopt(copy.data.copy())
        if shape_keys.blocks(bare):
            bare.shape_key_clear()
        for modifier in bare.modifiers:
            modifier.show_viewport = modifier.name == fit.name
        skull, own = shape_keys.basis(character), shape_keys.basis(copy)
        with self.stage.holding(arrays.new_mesh("Head", skull)) as head:
            head.parent = character
            compat.set_inputs(bare.modifiers[fit.name], {"Head": head, "Head at Rest": head})

            def fitted(head_delta: Array | float = 0.0, own_delta: Array | float = 0.0) -> Array:
                for obj, points in ((head, skull + head_delta), (bare, own + own_delta)):
                    arrays.set_positions(obj.data, points)
                    obj.data.update_tag()
                return transform(to_parent, arrays.positions(self.stage.evaluated(bare).data))

            basis, head_deltas = fitted(), shape_keys.deltas(character)
            own_keys = [fitted(own_delta=shape_keys.points(key) - own) for key in shape_keys.blocks(copy)]
            gained = {name: fitted(delta) - basis for name, delta in head_deltas.items()}
        self.stage.remove(bare)

        copy.modifiers.remove(fit)
        copy.parent, copy.parent_type, copy.parent_bone = character.parent, character.parent_type, character.parent_bone
        copy.matrix_parent_inverse, copy.matrix_basis = character.matrix_parent_inverse, character.matrix_basis
        sources = [key for key in shape_keys.sliders(character) if np.abs(gained[key.name]).max() > 1e-5]
        mixed = basis + sum(gained[key.name] * key.value * (not key.mute) for key in sources)
        if copy.type != "MESH":  # curves take neither keys nor weights
            arrays.set_positions(copy.data, mixed)
            return
        arrays.set_positions(copy.data, basis)
        for key, points in zip(shape_keys.blocks(copy), own_keys, strict=True):
            arrays.put(key.points, "co", points)
        for source in sources:
            taken = any(key.name == source.name for key in shape_keys.blocks(copy)[1:])
            name = named(source.name, " Head") if taken else source.name
            shape_keys.tie(shape_keys.add(copy, name, gained[source.name]), source)
        if not modifiers.rig_of(copy):
            self._follow(copy, character, keys=False)


def _forget_properties(block: ID) -> None:
    for name in [name for name in block.keys() if _is_ours(name)]:  # noqa: SIM118
        del block[name]


def retarget_drivers(copies: Mapping[Object, Object]) -> None:
    """Make the copies' drivers read one another's bones and shape keys, in place of the originals'."""
    new: dict[ID, ID] = {}
    for original, copy in copies.items():
        if original.type != copy.type:
            continue
        new |= {original: copy, original.data: copy.data}
        if shape_keys.blocks(original) and shape_keys.blocks(copy):
            new[original.data.shape_keys] = copy.data.shape_keys
    curves = [curve for block in new.values() if block.animation_data for curve in block.animation_data.drivers]
    for target in (target for curve in curves for target in drivers.targets(curve)):
        # A mesh object's own place and properties are animated on the original alone.
        own = getattr(target.id, "type", "") == "MESH" and not target.data_path.startswith("data.")
        if target.id in new and not own:
            target.id = new[target.id]


def _last_holds(obj: Object, seen: tuple[Object, ...] = ()) -> list[Hold]:
    """The bones or the vertices that it hangs on, perhaps by way of other objects."""
    holds = [hold for hold in companions.holds(obj) if hold.by not in seen]
    direct = [hold for hold in holds if hold.part or (hold.by == obj.parent and obj.parent_type.startswith("VERTEX"))]
    return direct or [last for hold in holds for last in _last_holds(hold.by, (*seen, obj))]


def _is_constrained(obj: Object | None, character: Character) -> bool:
    """Whether more than parents and bones place it on the character."""
    if obj is None or obj in (character.body, modifiers.rig_of(character.body)):
        return False
    placed = any(c.enabled for c in obj.constraints) or (obj.parent and obj.parent_type.startswith("VERTEX"))
    return bool(placed) or _is_constrained(obj.parent, character)


def _is_posed(copy: Object) -> bool:
    by_parent = copy.parent and copy.parent_type == "ARMATURE"
    return bool(by_parent or modifiers.rig_of(copy) or any(hold.part for hold in _last_holds(copy)))


def _skin(copy: Object) -> None:
    """Leave one way for a rig to move it: an Armature modifier, and weights on just the bones that count."""
    if copy.parent and copy.parent_type == "ARMATURE" and not modifiers.rig_of(copy):
        copy.modifiers.new("Armature", "ARMATURE").object = copy.parent
    if rig := modifiers.rig_of(copy):
        for group in [
            g for g in copy.vertex_groups if g.name in rig.data.bones and not rig.data.bones[g.name].use_deform
        ]:
            copy.vertex_groups.remove(group)
    elif bones := [hold for hold in _last_holds(copy) if hold.by.type == "ARMATURE"]:
        hang_on(copy, bones[0].by, bones[0].part)


def to_world(copy: Object, metres: float = 1.0, shift: Array = UNMOVED) -> Array:
    """Move the rest transform into the mesh, and a bone parent into weights. Returns that transform."""
    matrix, mesh = np.diag([metres] * 3 + [1]) @ space.rest_matrix(copy), copy.data
    matrix[:3, 3] += shift
    _skin(copy)
    normals = arrays.get(mesh.corner_normals, "vector", 3) @ np.linalg.inv(matrix[:3, :3])
    if not np.allclose(matrix, np.eye(4)):
        custom = mesh.has_custom_normals
        mesh.transform(Matrix(matrix), shape_keys=True)
        if custom:
            mesh.normals_split_custom_set(unit(normals).tolist())
        if np.linalg.det(matrix) < 0:
            mesh.flip_normals()
    copy.animation_data_clear()
    copy.constraints.clear()
    copy.parent, copy.parent_type = None, "OBJECT"
    copy.matrix_parent_inverse = copy.matrix_basis = copy.matrix_world = Matrix()
    return matrix

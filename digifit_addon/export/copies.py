"""Copies of layers that stand on their own: no node group, helper or property of DigiFit."""

from contextlib import nullcontext

import numpy as np
from bpy.types import ID, Material, Modifier, Object
from mathutils import Matrix

from ..blender import arrays, compat, drivers, realising, shape_keys, space
from ..blender.stage import Block, Stage
from ..core.geometry import Array, transform, unit
from ..garments.follow import Follower
from ..hair import hair, hairline
from ..hair.heads import Shape
from ..preview import materials, modifiers, stand_ins, upkeep
from ..preview.nodes import layer as layer_nodes
from ..preview.nodes.hair import HAIR
from ..read import displayed
from ..read.rig import bone_weights
from ..store import state
from ..store.character import Character

_TIED = {"SHRINKWRAP", "SURFACE_DEFORM", "MESH_DEFORM"}


def loose_hair(character: Character) -> list[Object]:
    """Fitted hair that renders on the character but is not in its wardrobe."""
    fitted = (obj for part in character.parts for obj in hair.fitted_on(part))
    return [obj for obj in fitted if not state.is_layer(obj) and not obj.hide_render]


class Copier:
    """Everything it makes belongs to the stage, and goes with it, until `keep` is called."""

    def __init__(self, stage: Stage, character: Character) -> None:
        self.stage, self.character = stage, character
        self.materials: dict[Material, Material] = {}
        self.made: list[ID] = []

    def own(self, block: Block) -> Block:
        self.made.append(self.stage.adopt(block))
        return block

    def keep(self) -> None:
        self.stage.owned = [block for block in self.stage.owned if block not in self.made]

    def rest_points(self, obj: Object, stack: list[Modifier]) -> tuple[Array, Array]:
        """Local positions and clip values at rest, with only these modifiers."""
        copy, names = self.stage.copy(obj), {modifier.name for modifier in stack}
        for modifier in copy.modifiers:
            modifier.show_viewport = modifier.name in names
        data = self.stage.evaluated(copy).data
        points, clip = arrays.positions(data), displayed.clip_values(data)
        self.stage.remove(copy)
        return points, clip

    def copy(self, obj: Object, shrunk: bool) -> tuple[Object, Array]:
        """The copy, with the same vertices in the same order, and their clip values."""
        shrink = modifiers.find(obj, layer_nodes.SHRINK)
        tied = [modifier for modifier in modifiers.leading(obj) if modifier.type in _TIED]
        with space.rest_pose() if tied else nullcontext():
            points, clip = self.rest_points(obj, [*tied, *([shrink] if shrink and shrunk else [])])
            offsets = points - self.rest_points(obj, [])[0]
        copy = self.stage.add(obj.copy())
        self.made.append(copy)
        copy.data = self.own(obj.data.copy())
        copy.use_fake_user = copy.data.use_fake_user = False
        modifiers.uninstall(copy)
        shape_keys.displace(copy, offsets)
        for modifier in tied:
            copy.modifiers.remove(copy.modifiers[modifier.name])
        if any(modifier.type != "SHRINKWRAP" for modifier in tied) and self.character.is_projected(obj):
            Follower(self.character).give(self.stage, copy)
        if hair.is_fitted(copy):
            self._freeze_hair(copy)
        self._strip(copy)
        return copy, clip

    def realise(self, copy: Object) -> bool:
        """Apply Subdivision and the like, which model files cannot hold. False if there were none."""
        if names := [modifier.name for modifier in copy.modifiers if modifiers.shapes_rest(modifier)]:
            realising.realise(self.stage, copy, names)
            self.own(copy.data)
        return bool(names)

    def _strip(self, copy: Object) -> None:
        for path in ("hide_viewport", "hide_render"):
            drivers.remove(copy, path)
            setattr(copy, path, False)
        if state.is_layer(copy):
            upkeep.forget(copy)
        copy.pop(hair.RECORD, None)
        hairline.clear(copy)
        stand_ins.restore_on(copy)
        for name in (state.UV_MAP, state.NORMAL_ATTRIBUTE):
            arrays.discard(copy.data, name)
        for name in (layer_nodes.CULLED_GROUP, layer_nodes.KEEP_GROUP, layer_nodes.HIDE_GROUP):
            if copy.type == "MESH" and name in copy.vertex_groups:
                copy.vertex_groups.remove(copy.vertex_groups[name])
        for index, material in enumerate(copy.data.materials):
            copy.data.materials[index] = self._clean(material)
        for slot in copy.material_slots:
            if slot.link == "OBJECT":
                slot.material = self._clean(slot.material)

    def _clean(self, material: Material) -> Material:
        if material is None or materials.RESTORE not in material:
            return material
        if material not in self.materials:
            clean = self.materials[material] = self.own(material.copy())
            clean.name, clean.use_fake_user = f"{material.name} Applied", False
            materials.unpatch(clean)
        return self.materials[material]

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
        sources = [key for key in shape_keys.blocks(character)[1:] if np.abs(gained[key.name]).max() > 1e-5]
        mixed = basis + sum(gained[key.name] * key.value * (not key.mute) for key in sources)
        if copy.type != "MESH":  # curves take neither keys nor weights
            arrays.set_positions(copy.data, mixed)
            return
        arrays.set_positions(copy.data, basis)
        for key, points in zip(shape_keys.blocks(copy), own_keys, strict=True):
            arrays.put(key.points, "co", points)
        for source in sources:
            taken = any(key.name == source.name for key in shape_keys.blocks(copy)[1:])
            name = f"{source.name} Head" if taken else source.name
            shape_keys.tie(shape_keys.add(copy, name, gained[source.name]), source)
        if (rig := modifiers.rig_of(character)) and not modifiers.rig_of(copy):
            shape = Shape(self.stage, character)
            anchors = shape.anchors(transform(shape.matrix, mixed))
            weights = bone_weights(character, rig)
            for name in weights.names:
                if (carried := anchors.on(weights.column(name))).any():
                    arrays.add_group(copy, name, carried)
            copy.modifiers.new("Armature", "ARMATURE").object = rig


def to_world(copy: Object) -> Array:
    """Move the rest transform into the mesh, and a bone parent into weights. Returns that transform."""
    matrix, mesh = space.rest_matrix(copy), copy.data
    if copy.parent_type == "BONE" and copy.parent and not modifiers.rig_of(copy):
        copy.vertex_groups.clear()
        arrays.add_group(copy, copy.parent_bone, np.ones(len(mesh.vertices)))
        copy.modifiers.new("Armature", "ARMATURE").object = copy.parent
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
    copy.matrix_parent_inverse = copy.matrix_basis = Matrix()
    return matrix

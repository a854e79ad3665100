"""Writing copies as GLB or FBX with Blender's own exporters, from a scene that holds nothing else."""

import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import cast

import bpy
import numpy as np
from bpy.types import ID, Action, Object
from mathutils import Matrix

from ..blender import arrays, compat, resting, shape_keys, space
from ..blender.actions import Played, play
from ..blender.addons import cause, enable
from ..blender.quiet import quiet
from ..blender.stage import Stage, open_stage
from ..errors import DigiFitError
from ..geometry.mesh import Array
from ..preview import modifiers
from ..preview.heels import Stance, take_off
from ..store import files
from ..store.character import Character
from . import clips, fbx, heels, helper_rig, merging, skeleton, toon, unreal, vrm
from .budget import levels
from .budget.levels import Level
from .clips import Clip
from .copies import UNMOVED, named, retarget_drivers
from .loose import Loose

FORMATS = ("GLB", "FBX")  # of a package too
OUTFIT_FORMATS = (*FORMATS, "VRM")
GLTF_INFLUENCES = 4  # all that most readers take


@contextmanager
def _borrowed_names(copies: Sequence[tuple[ID, ID]], chosen: Mapping[ID, str]) -> Iterator[None]:
    """Copies take their originals' names for a while, since engines match things by name."""
    wanted = {copy: original.name for original, copy in copies} | dict(chosen)
    holders = [obj for obj in bpy.data.objects if obj.name in chosen.values()]
    local = [block for block in (*(original for original, _ in copies), *holders, *wanted) if not block.library]
    names = {block: block.name for block in local}

    def give(new: Mapping[ID, str]) -> None:
        for number, block in enumerate(names):
            block.name = f".Lent {number}"
        for block, name in new.items():
            block.name = name

    try:
        give(wanted)
        yield
    finally:
        give(names)


def _copy_rigs(stage: Stage, meshes: Sequence[Object]) -> dict[Object, Object]:
    rigs: dict[Object, Object] = {}
    for modifier in (m for mesh in meshes for m in mesh.modifiers if m.type == "ARMATURE" and m.object):
        if modifier.object not in rigs:
            rig = rigs[modifier.object] = stage.copy(modifier.object, animated=True)
            rig.data = stage.adopt(rig.data.copy())
            rig.data.pose_position = "POSE"
            take_off(rig)
            for bone in rig.pose.bones:
                bone.matrix_basis = Matrix()
        # Exporters find the skin all the same, and need not deform it on every frame.
        modifier.object, modifier.show_viewport = rigs[modifier.object], False
    return rigs


def _simplify(rig: Object, metres: float, shift: Array, in_bones: float) -> None:
    """A bare skeleton in metres. Its place goes in the delta transforms, which no clip resets.

    in_bones is the part of its scale that its bones have taken over.
    """
    location, rotation, scale = Matrix(space.rest_matrix(rig)).decompose()
    rig.animation_data_clear()
    rig.data.animation_data_clear()
    rig.constraints.clear()
    rig.parent, rig.rotation_mode = None, "QUATERNION"
    rig.delta_location = (np.array(location) * metres + shift).tolist()
    rig.delta_rotation_quaternion, rig.delta_scale = rotation, scale / in_bones
    rig.location, rig.rotation_quaternion, rig.scale = (0, 0, 0), (1, 0, 0, 0), (1, 1, 1)
    if metres != 1:
        rig.data.transform(Matrix.Scale(metres, 4))
    for posed in rig.pose.bones:
        for constraint in list(posed.constraints):
            posed.constraints.remove(constraint)
        posed.rotation_mode, posed.matrix_basis, posed.custom_shape = "QUATERNION", Matrix(), None
        posed.bone.use_inherit_rotation, posed.bone.use_local_location, posed.bone.inherit_scale = True, True, "FULL"


def _settle_keys(mesh: Object, values: Mapping[str, float], sampled: Sequence[Clip]) -> None:
    """Leave plain sliders at their rest values. A key that never shows is no part of the model."""
    if not shape_keys.blocks(mesh):
        return
    mesh.data.shape_keys.animation_data_clear()
    if not shape_keys.sliders(mesh):  # absolute keys, which no model file has
        shape = shape_keys.points(mesh.shape_key_add(from_mix=True))
        mesh.shape_key_clear()
        arrays.set_positions(mesh.data, shape)
    for key in shape_keys.sliders(mesh):
        if key.mute and not any(key.name in clip.keys.get(mesh, ()) for clip in sampled):
            mesh.shape_key_remove(key)
        else:
            key.mute, key.slider_min, key.slider_max = False, -10, 10
            key.value = values[key.name]


def _fold_keys(mesh: Object, sampled: Sequence[Clip], folded: Callable[[str], bool]) -> None:
    """Some engines start every key at 0. Those that are set, and that no clip moves, go into the vertices."""
    moving = {name for clip in sampled for tracks in clip.keys.values() for name in tracks}
    if keys := [key for key in shape_keys.sliders(mesh) if key.value and key.name not in moving and folded(key.name)]:
        deltas = shape_keys.deltas(mesh)
        shape_keys.displace(mesh, np.sum([deltas[key.name] * key.value for key in keys], axis=0))
        for key in keys:
            mesh.shape_key_remove(key)


def _merged(stage: Stage, meshes: Sequence[Object], sampled: Sequence[Clip]) -> Object:
    for clip in sampled:
        if tracks := [clip.keys.pop(mesh) for mesh in reversed(meshes) if mesh in clip.keys]:
            clip.keys[meshes[0]] = {name: track for own in tracks for name, track in own.items()}
    return merging.merge(stage, meshes)


def _level_names(
    stage: Stage, by_level: Sequence[Sequence[Object]], copies: Mapping[Object, Object], grouped: bool
) -> dict[ID, str]:
    originals, names = {copy: original.name for original, copy in copies.items()}, dict[ID, str]()
    for same in zip(*by_level, strict=True):
        name = originals[same[0]]
        for number, mesh in enumerate(same):
            names[mesh] = names[mesh.data] = named(name, levels.ending(number))
        if grouped:
            names[unreal.lod_group(stage, same)] = name
    return names


def require_playable(character: Character, actions: Sequence[Action]) -> None:
    rig = next(filter(None, map(modifiers.rig_of, character.parts)), None)
    for action in actions:
        if not rig:
            raise DigiFitError('"{}" has no armature, so it cannot play "{}".', character.body.name, action.name)
        with open_stage() as stage:
            copy = stage.copy(rig)
            with suppress(RuntimeError):  # an action made for a material, say
                play(copy, Played(action, None))
            bones = tuple(f"{bone.path_from_id()}." for bone in rig.pose.bones)
            if not any(curve.data_path.startswith(bones) for curve in compat.curves_of(copy)):
                raise DigiFitError('The action "{}" moves no bone of "{}".', action.name, rig.name)


def write(
    stage: Stage,
    objects: Sequence[Object],
    names: Sequence[tuple[ID, ID]],
    path: Path,
    kind: str,
    *,
    metres: float = 1.0,
    shift: Array = UNMOVED,
    node_names: Mapping[Object, str] | None = None,
    merge: bool = False,
    influences: int = GLTF_INFLUENCES,
    actions: Sequence[Action] = (),
    animated: bool = True,
    loose: Sequence[Loose] = (),
    folded: Callable[[str], bool] = lambda _key: False,
    stance: Stance | None = None,
    lods: Sequence[Level] = (),
    pruning: Mapping[Object, skeleton.Pruning] | None = None,
    for_unreal: bool = False,
) -> list[str]:
    """Export a Copier's meshes, which `to_world` has placed with these metres per unit and shift. They are used up.

    names pairs originals with copies, which take their names unless node_names gives others. The clips are the
    rig's and the keys' own actions, and these actions. Returns their names. The loose garments get their helper
    bones, and folded says which keys may go into the vertices. The stance is that of the heels that are worn.
    pruning is given by the original rigs.
    """
    artists = bpy.context.scene
    with files.replacing(path) as draft, open_stage() as own:
        own.scene.render.fps, own.scene.render.fps_base = artists.render.fps, artists.render.fps_base
        values = {mesh: resting.key_values(stage, mesh) for mesh in objects if shape_keys.sliders(mesh)}
        for mesh in objects:
            own.collection.objects.link(mesh)
            stage.collection.objects.unlink(mesh)
        coarser = {mesh: copy for level in lods for copy, mesh in level.items()}
        for mesh in coarser:
            own.collection.objects.link(mesh)
        rigs = _copy_rigs(own, [*objects, *coarser])
        copies = {cast(Object, original): cast(Object, copy) for original, copy in names if copy in objects} | rigs
        retarget_drivers(copies)
        for garment in loose:
            helper_rig.add_bones(rigs[garment.rig], garment)
        sampled = clips.sample(own, list(rigs.values()), objects, actions, animated)
        for garment in loose:
            helper_rig.add_keys(rigs[garment.rig], garment, sampled)
        for original, plan in (pruning or {}).items():
            skeleton.prune(rigs[original], plan, sampled, one_root=for_unreal)
        if for_unreal:
            unreal.in_centimetres(own, [*objects, *coarser])
            metres, shift = metres * unreal.UNITS, shift * unreal.UNITS
        in_bones = {rig: unreal.scale_into_bones(rig, sampled) if for_unreal else 1.0 for rig in rigs.values()}
        for rig in rigs.values():
            _simplify(rig, metres, shift, in_bones[rig])
        for clip in sampled:
            clip.keys |= {mesh: clip.keys[copy] for mesh, copy in coarser.items() if copy in clip.keys}
        for mesh in (*objects, *coarser):
            _settle_keys(mesh, values.get(coarser.get(mesh, mesh), {}), sampled)
            _fold_keys(mesh, sampled, folded)
        groups = [objects, *([*level.values()] for level in lods)]
        by_level = [[_merged(own, g, sampled)] if merge else [m for m in g if m.data.polygons] for g in groups]
        meshes = [mesh for level in by_level for mesh in level]
        for mesh in (*objects, *coarser):
            if mesh not in meshes:
                own.collection.objects.unlink(mesh)
            elif rig := modifiers.rig_of(mesh) or next(iter(rigs.values()), None):
                mesh.parent, mesh.matrix_parent_inverse = rig, rig.matrix_basis.inverted()
        for clip in sampled:
            clip.keys = {mesh: tracks for mesh, tracks in clip.keys.items() if mesh in meshes}
        if kind == "GLB":
            clips.lay_out_for_gltf(own, sampled, metres)
        elif sampled:
            clips.lay_out_for_fbx(own, sampled, metres, next(iter((*rigs.values(), *meshes))))
        if stance and stance.rig in rigs:  # last: the clips are relative to the rest pose, and so keep it
            heels.stand(rigs[stance.rig], meshes, stance, metres * in_bones[rigs[stance.rig]])
        for material in {slot.material for mesh in meshes for slot in mesh.material_slots if kind != "VRM"} - {None}:
            toon.make_plain(material)
        pairs = [
            *names,
            *rigs.items(),
            *((original.data, copy.data) for original, copy in copies.items() if original.data),
        ]
        chosen = dict(node_names or {}) | (_level_names(own, by_level, copies, for_unreal) if lods else {})
        chosen |= dict(zip(rigs.values(), [unreal.RIG] * for_unreal, strict=False))
        with _borrowed_names([*pairs, (artists, own.scene)], chosen), tempfile.TemporaryDirectory() as folder:
            made = Path(folder, f"model.{kind.lower()}")  # FBX may put textures beside it
            try:
                with _showing(own), quiet():
                    if kind == "VRM":
                        written = {one: meshes[0] if merge and copy in objects else copy for one, copy in names}
                        vrm.write(own, rigs, written, [name for each in loose for name in each.helpers], metres, made)
                    else:
                        _gltf(made, influences) if kind == "GLB" else _fbx(made, bool(sampled))
            except RuntimeError as error:
                raise DigiFitError('"{}" could not be exported: {}', path, cause(error)) from error
            draft.write_bytes(fbx.without_paths(made.read_bytes()) if kind == "FBX" else made.read_bytes())
    return [clip.name for clip in sampled]


@contextmanager
def _showing(stage: Stage) -> Iterator[None]:
    """Make it the context's scene. The glTF exporter also puts it in the window, and leaves it there."""
    window = bpy.context.window
    shown = (window.scene, window.view_layer) if window else None
    try:
        with bpy.context.temp_override(scene=stage.scene, view_layer=stage.view_layer, active_object=None, object=None):
            for obj in stage.collection.objects:  # exporters read the matrices that an update writes back
                obj.update_tag()
            stage.scene.frame_current = 0
            stage.view_layer.update()
            yield
    finally:
        if window and window.scene != shown[0]:
            window.scene, window.view_layer = shown


def _gltf(path: Path, influences: int) -> None:
    enable("io_scene_gltf2")
    bpy.ops.export_scene.gltf(
        filepath=str(path),
        export_format="GLB",
        use_active_scene=True,
        export_attributes=True,
        export_influence_nb=max(influences, GLTF_INFLUENCES),
        export_anim_single_armature=False,
        export_morph_reset_sk_data=False,
        **({"export_merge_animation": "NLA_TRACK"} if compat.ACTIONS_HAVE_SLOTS else {}),  # type: ignore[arg-type]
    )


def _fbx(path: Path, animated: bool) -> None:
    enable("io_scene_fbx")
    bpy.ops.export_scene.fbx(
        filepath=str(path),
        apply_scale_options="FBX_SCALE_ALL",  # the file's unit is the metre, and no node is scaled
        colors_type="LINEAR",
        use_mesh_modifiers=False,
        mesh_smooth_type="FACE",
        add_leaf_bones=False,
        bake_anim=animated,
        bake_anim_use_all_actions=False,
        bake_anim_simplify_factor=0.01,
        path_mode="COPY",
        embed_textures=True,
    )

"""Apply Outfit: the shrink in the vertices, and the hidden parts cut away."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import bpy
from bpy.types import Action, Object
from mathutils import Matrix

from ..blender import compat, drivers, shape_keys, space
from ..blender.stage import open_stage
from ..blender.vrm import bindings
from ..errors import DigiFitError
from ..preview import heels, modifiers, visibility
from ..store.character import Character
from . import companions, cuts, loose, merging, models, report, toggles, vrm
from .companions import APPLIED, Companions
from .copies import Copier, named, require_fresh, retarget_drivers, to_world
from .report import ExportReport


@dataclass(frozen=True)
class Options:
    merge: bool = False
    influences: int | None = None
    toggles: bool = False
    actions: Sequence[Action] = ()
    helpers: loose.Options = loose.DEFAULT
    fold_sliders: bool = False


def _originals(character: Character) -> tuple[list[Object], Companions]:
    require_fresh(character, worn := visibility.rendered(character))
    others = companions.of_outfit(character, worn)
    return [*character.parts, *worn, *others.hanging], others


def _copies(
    copier: Copier, originals: Sequence[Object], others: Companions, options: Options, realised: bool
) -> tuple[dict[Object, Object], list[str]]:
    """Meshes by their originals, and the names of their toggle keys. A mesh of instances stands for itself."""
    copier.stage.view_layer.update()
    hanging = dict(others.hanging)
    # Strands become other vertices than were baked, so they stay as they are worn.
    made = {obj: copier.mesh(obj, shrunk=not options.toggles or obj.type != "MESH") for obj in originals}
    copies = {obj: copy for obj, (copy, _) in made.items() if copy.data.polygons or obj.type == "MESH"}
    keys = (
        toggles.add_keys(copier, {o: copy for o, copy in copies.items() if o.type == "MESH"}) if options.toggles else []
    )
    for obj in originals:
        if extra := copier.instances(obj):
            copies[extra], hanging[extra] = extra, obj if obj in copier.worn else hanging.get(obj)
    # A game switches one mesh for each garment.
    joined = {obj: on for obj, on in hanging.items() if on in copies and obj in copies and options.toggles}
    for obj, copy in copies.items():
        if obj in made and not options.toggles:
            cuts.mark(copy, made[obj][1])
        torn = modifiers.is_sculpted(copy) and not options.toggles  # a cut would tear what is sculpted
        if realised or torn or obj in joined or obj in joined.values():
            copier.realise(copy)
    cuts.cut(copier, copies)
    for garment in dict.fromkeys(joined.values()):
        parts = {garment: copies[garment]} | {obj: copies.pop(obj) for obj, on in joined.items() if on == garment}
        _merge(copier, parts)
    return copies, keys


def _merge(copier: Copier, copies: Mapping[Object, Object]) -> Object:
    """Into the first."""
    for copy in copies.values():
        to_world(copy)
    merging.share_rig(copies)
    merged = merging.merge(copier.stage, list(copies.values()))
    if rig := modifiers.rig_of(merged):
        merged.parent, merged.matrix_parent_inverse = rig, Matrix(space.rest_matrix(rig)).inverted()
    return merged


def _limit_influences(meshes: Iterable[Object], options: Options) -> None:
    for mesh in meshes if options.influences else ():
        merging.limit_influences(mesh, options.influences)


def _reparent(obj: Object, parent: Object | None) -> None:
    kept = obj.parent_type, obj.parent_bone, obj.matrix_parent_inverse.copy()
    obj.parent = parent
    obj.parent_type, obj.parent_bone, obj.matrix_parent_inverse = kept


class Applied(NamedTuple):
    originals: list[Object]
    copies: list[Object]
    report: ExportReport


def apply(character: Character, options: Options, stand_alone: bool) -> Applied:
    """Copies that stand alone take their keys' values from one another, not from the originals."""
    with space.object_mode():
        originals, others = _originals(character)
        with open_stage(live=True) as stage:
            copier = Copier(stage, character)
            before = report.count(stage, originals)
            with visibility.as_rendered(character):
                copies, keys = _copies(copier, originals, others, options, realised=options.merge)
            for key in (key for copy in copies.values() for key in shape_keys.sliders(copy) if key.name in keys):
                key.value = 1.0
            if options.merge:
                copies = dict.fromkeys(copies, _merge(copier, copies))
            _limit_influences(set(copies.values()), options)
            if stand_alone:
                retarget_drivers(copies)
            names = {copy: obj.name for obj, copy in reversed(copies.items())}
            after = report.count(stage, list(names))
            collection = bpy.data.collections.new(named(character.body.name, APPLIED))
            bpy.context.scene.collection.children.link(collection)
            for copy in dict.fromkeys(copies.values()):
                copy.name = copy.data.name = named(names[copy], APPLIED)
                _reparent(copy, copies.get(copy.parent, copy.parent))
                collection.objects.link(copy)
            copier.keep(names)
            carried = {original: [copy] for original, copy in (*copies.items(), *copier.materials.items())}
            bindings.carry(modifiers.rig_of(character.body), carried)
    return Applied(
        originals, [*dict.fromkeys(copies.values())], ExportReport(before, after, [], others.warnings + copier.warnings)
    )


def export(character: Character, path: Path, kind: str, options: Options) -> ExportReport:
    """The applied outfit as one model file. The open file is left as it was."""
    expressions = set[str]()
    if kind == "VRM":  # it has no clips, so helper bones must swing; and its readers start every key at 0
        vrm.require_exportable(character)
        expressions = bindings.bound_keys(modifiers.rig_of(character.body))
        options = replace(options, actions=(), helpers=options.helpers._replace(swing=True), fold_sliders=True)
        options = replace(options, influences=min(options.influences or models.GLTF_INFLUENCES, models.GLTF_INFLUENCES))
    if kind == "GLB" and not options.influences:  # its exporter would do the same, unreported
        options = replace(options, influences=models.GLTF_INFLUENCES)
    with space.object_mode():
        models.require_playable(character, options.actions)
        originals, others = _originals(character)
        with open_stage(live=True) as stage:
            copier = Copier(stage, character)
            before = report.count(stage, originals)
            with visibility.as_rendered(character):
                copies, toggle_keys = _copies(copier, originals, others, options, realised=True)
                layerings = {} if options.toggles else loose.layerings(stage, copier.worn)
            for copy in copies.values():
                to_world(copy, copier.metres)
            if options.merge:
                merging.share_rig(copies)
            _limit_influences(copies.values(), options)
            meshes = [copy for copy in copies.values() if copy.data.polygons]
            if not meshes:
                raise DigiFitError('Nothing of "{}" can be seen.', character.body.name)
            after = report.count(stage, meshes)
            rigger = loose.Rigger(stage, character, copier.metres, options.helpers, options.influences)
            garments = rigger.rig({obj: copies[obj] for obj in copier.worn if obj in copies}, layerings)
            for garment in garments if kind == "VRM" else ():
                garment.colliders = ()  # it has colliders of its own, which are no bones
            after = after._replace(
                bones=after.bones + sum(len(garment.new_bones) + len(garment.colliders) for garment in garments),
                influences=max([after.influences, *(garment.influences for garment in garments)]),
            )
            clips = models.write(
                stage,
                list(copies.values()),
                [*copies.items(), *copier.materials.items()],
                path,
                kind,
                metres=copier.metres,
                merge=options.merge,
                influences=options.influences or 0,
                actions=options.actions,
                loose=garments,
                folded=lambda key: options.fold_sliders and key not in (*toggle_keys, *expressions),
                animated=kind != "VRM",
                stance=heels.worn_stance(character),
            )
    return ExportReport(
        before, after._replace(meshes=1) if options.merge else after, clips, others.warnings + copier.warnings
    )


def hide(character: Character, originals: Sequence[Object]) -> None:
    """For good, on every frame. The outfit's keyframes are stashed in its NLA tracks, and the others overruled."""
    if data := character.outfit.animation_data:
        if data.action:
            data.nla_tracks.new().strips.new(data.action.name, int(data.action.frame_range[0]), data.action)
            data.action = None
        for switch in (*data.nla_tracks, *(curve for curve in data.drivers if curve.data_path.startswith('["worn_'))):
            switch.mute = True
    for obj in originals:
        for path in ("hide_viewport", "hide_render") if obj not in character.garments and not obj.library else ():
            curve = drivers.find(obj, path)
            if curve and drivers.target_of(curve)[0] == character.outfit:  # it goes with its garment
                continue
            if curve:
                curve.mute = True
            elif any(curve.data_path == path for curve in compat.curves_of(obj)):
                drivers.drive(obj, path, obj, "1")
            setattr(obj, path, True)

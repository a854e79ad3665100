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
from ..preview.nodes.layer import PUSH
from ..progress import Progress, Steps, part
from ..store.character import Character
from ..wardrobe.read.validate import triangle_count
from . import companions, cuts, loose, merging, models, report, skeleton, toggles, vrm
from .budget import levels
from .budget.spending import Budget, Spending
from .budget.targets import TARGETS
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
    budget: Budget = Budget()  # noqa: RUF009
    keep_bones: Sequence[str] = ()
    at_origin: bool = False


def _originals(character: Character) -> tuple[list[Object], Companions]:
    require_fresh(character, worn := visibility.rendered(character))
    others = companions.of_outfit(character, worn)
    return [*character.parts, *worn, *others.hanging], others


def _copies(
    copier: Copier, originals: Sequence[Object], others: Companions, options: Options, realised: bool
) -> tuple[dict[Object, Object], dict[str, Object]]:
    """Meshes by their originals, and the garments of their toggle keys. A mesh of instances stands for itself."""
    copier.stage.view_layer.update()
    hanging = dict(others.hanging)
    # Strands become other vertices than were baked, so they stay as they are worn.
    made = {obj: copier.mesh(obj, shrunk=not options.toggles or obj.type != "MESH") for obj in originals}
    copies = {obj: copy for obj, (copy, _) in made.items() if copy.data.polygons or obj.type == "MESH"}
    keys = (
        toggles.add_keys(copier, {o: copy for o, copy in copies.items() if o.type == "MESH"}) if options.toggles else {}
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
    return _on_its_rig(merging.merge(copier.stage, list(copies.values())))


def _on_its_rig(copy: Object) -> Object:
    """For a copy that `to_world` has placed."""
    if rig := modifiers.rig_of(copy):
        copy.parent, copy.matrix_parent_inverse = rig, Matrix(space.rest_matrix(rig)).inverted()
    return copy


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


def apply(character: Character, options: Options, stand_alone: bool) -> Steps[Applied]:
    """Copies that stand alone take their keys' values from one another, not from the originals."""
    yield Progress(0.0, "Cutting away what is hidden")
    with space.object_mode():
        originals, others = _originals(character)
        with open_stage(live=True) as stage:
            copier, budgeted = Copier(stage, character), any(options.budget)
            before = report.count(stage, originals)
            with visibility.as_rendered(character):
                copies, keys = _copies(copier, originals, others, options, realised=options.merge or budgeted)
            for key in (key for copy in copies.values() for key in shape_keys.sliders(copy) if key.name in keys):
                key.value = 1.0
            spending, by_level = Spending(copier, options.budget, copies, keys), [copies]
            if budgeted:
                yield from part(spending.paint(), 0.1, 0.7)
                lods = yield from part(spending.reduce(), 0.7, 1.0)
                by_level += [{obj: level[copy] for obj, copy in copies.items() if copy in level} for level in lods]
                for copy in (copy for level in by_level for copy in level.values()):
                    copy.data.transform(Matrix.Scale(1 / copier.metres, 4), shape_keys=True)
                    _on_its_rig(copy)
                for copy in (copy for level in lods for copy in level.values()):
                    stage.collection.objects.link(copy)
            if options.merge:
                by_level = [dict.fromkeys(level, _merge(copier, level)) for level in by_level]
            for level in by_level:
                _limit_influences(set(level.values()), options)
                if stand_alone:
                    retarget_drivers(level)
            made = [[*dict.fromkeys(level.values())] for level in by_level]
            after, *coarser = (report.count(stage, level) for level in made)
            _hand_over(character, by_level)
            copier.keep(everything := [copy for level in made for copy in level], spending.made)
            kept = {original: copy for original, copy in copier.materials.items() if copy not in stage.owned}
            carried = {original: [copy] for original, copy in (*by_level[0].items(), *kept.items())}
            bindings.carry(modifiers.rig_of(character.body), carried)
    cost, target = report.cost(after, made[0], options.merge, options.budget.target), options.budget.target
    warnings = others.warnings + copier.warnings + report.overruns(cost, target)
    lod_triangles = tuple(counts.triangles for counts in coarser)
    return Applied(originals, everything, ExportReport(before, after, [], warnings, cost, target, lod_triangles))


def _hand_over(character: Character, by_level: Sequence[Mapping[Object, Object]]) -> None:
    """Name the copies, and put them in a collection. Only the first level of detail shows."""
    collection = bpy.data.collections.new(named(character.body.name, APPLIED))
    bpy.context.scene.collection.children.link(collection)
    for number, copies in enumerate(by_level):
        names = {copy: obj.name for obj, copy in reversed([*copies.items()])}
        for copy in dict.fromkeys(copies.values()):
            copy.name = copy.data.name = named(names[copy], APPLIED + levels.ending(number) * (len(by_level) > 1))
            _reparent(copy, copies.get(copy.parent, copy.parent))
            collection.objects.link(copy)
            if number:
                copy.hide_render = copy.hide_viewport = True


def _prunings(
    originals: Sequence[Object], meshes: Sequence[Object], options: Options, wanted: set[str]
) -> dict[Object, skeleton.Pruning]:
    rigs = set(filter(None, map(modifiers.rig_of, meshes)))
    springy = options.helpers.swing or (options.budget.target or "").startswith("VRCHAT")
    return {rig: skeleton.plan(rig, originals, meshes, wanted, springy) for rig in rigs}


def _affordable(copier: Copier, options: Options, bones: int) -> loose.Options:
    """No more helper bones than the target has room for. Chains also have ends, and colliders."""
    if not (target := options.budget.target):
        return options.helpers
    garments = sum(bool(modifiers.find(garment, PUSH)) for garment in copier.worn)
    room = (TARGETS[target].limits.bones - bones) // max(garments, 1) // (1 + options.helpers.swing)
    return options.helpers._replace(most=min(options.helpers.most, max(room, 0)))


def export(character: Character, path: Path, kind: str, options: Options) -> Steps[ExportReport]:
    """The applied outfit as one model file. The open file is left as it was."""
    expressions = set[str]()
    if kind == "VRM":  # it has no clips, so helper bones must swing; and its readers start every key at 0
        vrm.require_exportable(character)
        expressions = bindings.bound_keys(modifiers.rig_of(character.body))
        options = replace(options, actions=(), helpers=options.helpers._replace(swing=True), fold_sliders=True)
        options = replace(options, influences=min(options.influences or models.GLTF_INFLUENCES, models.GLTF_INFLUENCES))
        # Its springs and its humanoid name bones that move nothing, and it has no levels of detail.
        options = replace(options, keep_bones=["*"], budget=options.budget._replace(lods=0))
    if kind == "GLB" and not options.influences:  # its exporter would do the same, unreported
        options = replace(options, influences=models.GLTF_INFLUENCES)
    target = options.budget.target
    yield Progress(0.0, "Cutting away what is hidden")
    with space.object_mode():
        models.require_playable(character, options.actions)
        originals, others = _originals(character)
        wanted = skeleton.chosen(set(filter(None, map(modifiers.rig_of, originals))), options.keep_bones)
        with open_stage(live=True) as stage:
            copier, stance = Copier(stage, character, options.at_origin), heels.worn_stance(character)
            before = report.count(stage, originals)
            with visibility.as_rendered(character):
                copies, keys = _copies(copier, originals, others, options, realised=True)
                layerings = {} if options.toggles else loose.layerings(stage, copier.worn)
            if not (meshes := [copy for copy in copies.values() if copy.data.polygons]):
                raise DigiFitError('Nothing of "{}" can be seen.', character.body.name)
            spending = Spending(copier, options.budget, copies, keys)
            yield from part(spending.paint(for_fbx=kind == "FBX"), 0.1, 0.65)
            yield Progress(0.65, "Choosing bones")
            if options.merge:
                merging.share_rig(copies)
            _limit_influences(copies.values(), options)
            pruning = _prunings(originals, meshes, options, wanted | set(stance.turns if stance else ()))
            after = report.count(stage, meshes)
            bones = after.bones - sum(len(plan.dropped) for plan in pruning.values())
            helpers = _affordable(copier, options, bones)
            rigger = loose.Rigger(stage, character, copier.metres, helpers, options.influences, copier.shift)
            free = [obj for obj in copier.worn if obj in copies and not (kind == "VRM" and vrm.is_as_authored(obj))]
            garments = rigger.rig({obj: copies[obj] for obj in free}, layerings)
            for garment in garments if kind == "VRM" else ():
                garment.colliders = ()  # it has colliders of its own, which are no bones
            lods = yield from part(spending.reduce(name for each in garments for name in each.helpers), 0.7, 0.9)
            after = after._replace(
                triangles=sum(triangle_count(mesh.data) for mesh in meshes),
                meshes=1 if options.merge else after.meshes,
                bones=bones + sum(len(garment.new_bones) + len(garment.colliders) for garment in garments),
                influences=max([after.influences, *(garment.influences for garment in garments)]),
            )
            cost = report.cost(after, meshes, options.merge, target)
            lod_triangles = tuple(sum(triangle_count(copy.data) for copy in level.values()) for level in lods)
            yield Progress(0.9, "Exporting", path.name)
            clips = models.write(
                stage,
                list(copies.values()),
                [*copies.items(), *copier.materials.items()],
                path,
                kind,
                metres=copier.metres,
                shift=copier.shift,
                merge=options.merge,
                influences=options.influences or 0,
                actions=options.actions,
                loose=garments,
                folded=lambda key: options.fold_sliders and key not in (*keys, *expressions),
                animated=kind != "VRM",
                stance=stance,
                lods=lods,
                pruning=pruning,
                for_unreal=(target, kind) == ("UNREAL", "FBX"),
            )
    to_open = levels.write_godot_scene(path, len(lods)) if lods and target == "GODOT" else path
    warnings = others.warnings + copier.warnings + report.overruns(cost, target)
    return ExportReport(before, after, clips, warnings, cost, target, lod_triangles, to_open)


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

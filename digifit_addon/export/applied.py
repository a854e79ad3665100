"""Apply Outfit: the shrink in the vertices, and the hidden parts cut away."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import bpy
from bpy.types import Action, Object
from mathutils import Matrix

from ..blender import space
from ..blender.stage import open_stage
from ..errors import DigiFitError
from ..preview import modifiers
from ..store.character import Character
from . import animated, companions, cuts, merging, models, report, toggles
from .companions import APPLIED
from .copies import Copier, require_fresh, retarget_drivers, to_world
from .report import ExportReport


@dataclass(frozen=True)
class Options:
    merge: bool = False
    influences: int | None = None
    toggles: bool = False
    actions: Sequence[Action] = ()


def _originals(character: Character) -> tuple[list[Object], list[DigiFitError]]:
    require_fresh(character, character.worn)
    others, warnings = companions.with_warnings(character)
    return [*character.parts, *character.worn, *others], warnings


def _copies(copier: Copier, originals: Sequence[Object], options: Options, realised: bool) -> dict[Object, Object]:
    copier.stage.view_layer.update()
    made = {obj: copier.copy(obj, shrunk=not options.toggles) for obj in originals}
    if options.actions:
        made = animated.fit(copier, made, options.actions)
    meshes = {obj: copy for obj, (copy, _) in made.items() if copy.type == "MESH"}
    if options.toggles:
        copier.warnings += toggles.add_keys(copier.character, meshes, copier.metres)
    for obj, copy in meshes.items():
        if not options.toggles:
            cuts.mark(copy, made[obj][1])
        if realised or (modifiers.is_sculpted(copy) and not options.toggles):  # a cut would tear what is sculpted
            copier.realise(copy)
    cuts.cut(copier, meshes)
    return {obj: copy for obj, (copy, _) in made.items()}


def _skin(meshes: Mapping[Object, Object], options: Options) -> None:
    if options.merge:
        merging.share_rig(meshes)
    for mesh in meshes.values() if options.influences else ():
        merging.limit_influences(mesh, options.influences)


def _reparent(obj: Object, parent: Object | None) -> None:
    kept = obj.parent_type, obj.parent_bone, obj.matrix_parent_inverse.copy()
    obj.parent = parent
    obj.parent_type, obj.parent_bone, obj.matrix_parent_inverse = kept


def apply(character: Character, options: Options, stand_alone: bool) -> tuple[dict[Object, Object], ExportReport]:
    """Each original's copy, which is the same one for all that are merged.

    Copies that stand alone take their keys' values from one another, not from the originals.
    """
    with space.object_mode():
        originals, warnings = _originals(character)
        with open_stage(live=True) as stage:
            copier = Copier(stage, character)
            before = report.count(stage, originals)
            copies = _copies(copier, originals, options, realised=options.merge)
            meshes = {obj: copy for obj, copy in copies.items() if copy.type == "MESH"}
            for mesh in meshes.values() if options.merge else ():
                to_world(mesh)
            _skin(meshes, options)
            if options.toggles:
                toggles.switch_on(character, list(meshes.values()))
            if options.merge:
                merged = merging.merge(stage, list(meshes.values()))
                if rig := modifiers.rig_of(merged):
                    merged.parent, merged.matrix_parent_inverse = rig, Matrix(space.rest_matrix(rig)).inverted()
                copies |= dict.fromkeys(meshes, merged)
            if stand_alone:
                retarget_drivers(copies)
            named = {copy: obj.name for obj, copy in reversed(copies.items())}
            after = report.count(stage, list(named))
            collection = bpy.data.collections.new(f"{character.body.name}{APPLIED}")
            bpy.context.scene.collection.children.link(collection)
            for copy in dict.fromkeys(copies.values()):
                copy.name = copy.data.name = f"{named[copy]}{APPLIED}"
                _reparent(copy, copies.get(copy.parent, copy.parent))
                collection.objects.link(copy)
            copier.keep(named)
    return copies, ExportReport(before, after, [], warnings + copier.warnings)


def export(character: Character, path: Path, kind: str, options: Options) -> ExportReport:
    """The applied outfit as one model file. The open file is left as it was."""
    if kind == "GLB" and not options.influences:  # its exporter would do the same, unreported
        options = replace(options, influences=models.GLTF_INFLUENCES)
    with space.object_mode():
        originals, warnings = _originals(character)
        originals, curves = models.exportable(originals)
        with open_stage(live=True) as stage:
            copier = Copier(stage, character)
            before = report.count(stage, originals)
            copies = _copies(copier, originals, options, realised=True)
            for copy in copies.values():
                to_world(copy, copier.metres)
            _skin(copies, options)
            meshes = [copy for copy in copies.values() if copy.data.polygons]
            if not meshes:
                raise DigiFitError('Nothing of "{}" can be seen.', character.body.name)
            after = report.count(stage, meshes)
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
            )
    return ExportReport(
        before, after._replace(meshes=1) if options.merge else after, clips, warnings + curves + copier.warnings
    )

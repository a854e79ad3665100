"""Check: what is visibly wrong with what a character wears now, and why."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import pairwise
from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import Object

from ...blender import arrays, space, vertex_groups
from ...blender.stage import open_stage
from ...engine.check import blemishes, misfit, pictures, results
from ...engine.check.inspection import LATTICES, Cameras, Findings, Inspector, Layer
from ...engine.check.results import Blemish, CheckResult, Fault, Pair, Pose
from ...engine.kinds import Figure
from ...engine.survey import surveyed
from ...errors import DigiFitError
from ...geometry.mesh import Array, extent, join, transform
from ...preview import modifiers, visibility
from ...preview.nodes.layer import KEEP_GROUP, OUTSIDE_GROUP
from ...progress import Progress, Steps, drain
from ...store import state
from ...store.character import Character
from ...store.records import stored
from ..garments import faults as refit_faults
from ..read import displayed, validate

GLANCES = [range(*ends) for ends in pairwise((0, 1, 3, 7, 15, LATTICES))]  # the lattices that an estimate takes in turn
SURE = 3.0  # standard deviations between an estimate and the threshold
# Little of a collar that comes through hair has hair beneath it, so this share of the threshold is enough to fail.
HAIR_SHARE = 0.25
DENT_SHARE = 3.0  # times the threshold may be dented: wide trousers tucked into boots are, and look right
MOST_CLASHES = 3  # pairs of layers that are named as faults
MOST_BLEMISHES = 4  # unless there are more faults
LOOKS = [range(*ends) for ends in pairwise((0, 7, 14, 22, LATTICES))]  # the steps of a full check


class Sight(NamedTuple):
    """An outfit as it is displayed, in metres from the middle of the body."""

    objects: list[Object]  # the body, then what is worn
    layers: list[Layer]
    skin: tuple[Array, Array]  # the whole body, unshrunk
    pose: Pose
    scale: float
    centre: Array


def check(character: Character, threshold: float) -> Steps[CheckResult]:
    yield Progress(0.0, "Reading", character.body.name)
    return (yield from _judge(character, see(character), threshold, False))


def see(character: Character) -> Sight:
    worn = [garment for garment in visibility.rendered(character) if garment.type == "MESH"]
    with space.object_mode(), open_stage(live=True) as stage, visibility.as_rendered(character):
        stage.view_layer.update()
        asked = [(obj, shrink) for obj in (*character.parts, *worn) for shrink in (False, True)]
        shown = dict(zip(asked, displayed.read_all(stage, asked), strict=True))
        for (obj, _), each in shown.items():
            validate.finite(obj.name, each.points)
        skin, triangles = join([(shown[p, False].points, shown[p, False].triangles) for p in character.parts])
        layers = [_layer([shown[part, True] for part in character.parts], False, skin)]
        layers += [_layer([shown[obj, True]], stored(obj).covers, shown[obj, False].points) for obj in worn]
        pose = _pose(character)
    if not len(triangles):
        raise DigiFitError('"{}" is empty: it has no faces.', character.body.name)
    scale, centre = space.metres_per_unit(extent(skin)), skin.mean(0)
    layers = [s._replace(points=(s.points - centre) * scale, unfitted=(s.unfitted - centre) * scale) for s in layers]
    return Sight([character.body, *worn], layers, ((skin - centre) * scale, triangles), pose, scale, centre)


def judge(character: Character, sight: Sight, threshold: float, estimate: bool = False) -> CheckResult:
    """An estimate has no picture, and casts no more rays than the verdict needs."""
    return drain(_judge(character, sight, threshold, estimate))


def _judge(character: Character, sight: Sight, threshold: float, estimate: bool) -> Steps[CheckResult]:
    objects, layers = sight.objects, sight.layers
    yield Progress(0.1, "Checking", character.body.name)
    with open_stage() as stage, surveyed(stage, *sight.skin) as survey, ExitStack() as stack:
        inspector = Inspector(layers, survey, stage, stack)
        misfits = {
            objects[index].name: diagnosis
            for index, target in inspector.garments.items()
            if layers[index].covers and misfit.diagnose(survey, target, *layers[index][:2], not sight.pose.at_rest)
            # The fit itself may sink an inner garment a long way, so ask again of the garment as it was made.
            if (diagnosis := misfit.of(survey, stage, layers[index].unfitted, layers[index].triangles))
        }
        hair = [index for index, layer in enumerate(layers) if index > 1 and not layer.covers]
        if estimate:
            found, exact = _glance(inspector, threshold, hair)
        else:
            found, exact = (yield from _look(inspector, character.body.name)), True
        dents = _per_million(found, int(found.dent.sum()))
        dented = found.dent & (dents > DENT_SHARE * threshold)
        causes = inspector.nearest_above(found.places[dented], found.seen[dented])

    pokes, holes = (found.blamed >= 0) & ~found.hole, found.hole
    poke, hole = (_per_million(found, int(mask.sum())) for mask in (pokes, holes))
    poked, holed = (Counter(zip(found.seen[m].tolist(), found.blamed[m].tolist(), strict=True)) for m in (pokes, holes))
    pairs = {
        (objects[a], objects[b]): Pair(
            objects[a].name, objects[b].name, _per_million(found, poked[a, b]), _per_million(found, holed[a, b])
        )
        for (a, b), _ in (poked + holed).most_common()
    }
    faults = []
    for obj in objects[1:]:
        kind = misfits[obj.name].kind if obj.name in misfits else ""
        # In a pose it may only have stayed behind, which is no fault of a refit.
        if kind := refit_faults.of(obj, kind if sight.pose.at_rest else "") or kind:
            faults.append(Fault(kind, obj.name, character.body.name))
    through_hair = {key: pair for key, pair in pairs.items() if objects.index(key[1]) in hair}
    for some, excess in (
        (pairs, poke + hole - threshold),
        (through_hair, sum(pair.poke for pair in through_hair.values()) - HAIR_SHARE * threshold),
    ):
        faults += [f for f in _clashes(character, some, excess) if f.garment not in misfits and f not in faults]
    for (inner, outer), _ in Counter(zip(found.seen[dented], causes, strict=True)).most_common(1):
        faults.append(Fault(results.DENT, objects[outer].name, objects[inner].name))
    astray = np.concatenate([found.places[dented], *(diagnosis.places for diagnosis in misfits.values())])
    marked = (points / sight.scale + sight.centre for points in (found.places[pokes], found.places[holes], astray))
    outfit = [garment.name for garment in objects[1:]]
    result = CheckResult(outfit, poke, hole, threshold, list(pairs.values()), faults, sight.pose, exact, *marked)
    result.dents = dents
    if not estimate:
        slots = sorted(stored(garment).slot for garment in character.garments)
        patches = {name: blemishes.whole(diagnosis.places) for name, diagnosis in misfits.items()}
        result.blemishes = _blemishes(character, sight, result, found, dented, inspector.cameras, patches)
        result.numbers = [0, *(1 + slots.index(stored(garment).slot) for garment in objects[1:])]
        numbers = np.array([*result.numbers, -1])
        found = found._replace(seen=numbers[found.seen], blamed=numbers[found.blamed])
        result.picture, result.marks = pictures.draw(inspector.cameras, found, astray)
    return result


def _look(inspector: Inspector, name: str) -> Steps[Findings]:
    found = []
    for lattices in LOOKS:
        yield Progress(0.3 + 0.6 * lattices.start / LATTICES, "Checking", name)
        found.append(inspector.look(lattices))
    yield Progress(0.9, "Checking", name)
    return sum(found[1:], found[0])


def _blemishes(
    character: Character,
    sight: Sight,
    result: CheckResult,
    found: Findings,
    dented: Array,
    cameras: Cameras,
    misfits: dict[str, blemishes.Patch],
) -> list[Blemish]:
    numbers = {obj.name: number for number, obj in enumerate(sight.objects)}
    told = {(fault.other, fault.garment) for fault in result.faults}
    lesser = [pair for pair in result.pairs if (pair.inner, pair.outer) not in told]
    faults = result.faults + [
        _clash(character, sight.objects[numbers[pair.inner]], sight.objects[numbers[pair.outer]], pair)
        for pair in lesser[: max(MOST_BLEMISHES - len(result.faults), 0)]
    ]
    if not faults:
        return []
    posed, triangles = sight.skin
    at_rest = np.concatenate([transform(space.rest_matrix(p), arrays.positions(p.data)) for p in character.parts])
    at_rest = (at_rest - at_rest.mean(0)) * sight.scale if at_rest.shape == posed.shape else posed
    with open_stage() as stage, surveyed(stage, at_rest, triangles, 3000) as survey:
        figure, listed = Figure(survey, np.array([0.0, 0.0, 1.0])), []
    for fault in faults:
        garment, other = numbers[fault.garment], numbers[fault.other]
        rows = (dented if fault.kind == results.DENT else found.blamed == garment) & (found.seen == other)
        if fault.kind in results.CLASHES:
            views = np.unravel_index(found.pixel[rows], cameras.shape)[0]
            patch = blemishes.seen(found.places[rows], views, cameras.ways, cameras.step)
        else:
            patch = misfits.get(fault.garment) or blemishes.whole(sight.layers[garment].points)
        in_world = patch._replace(centre=patch.centre / sight.scale + sight.centre, radius=patch.radius / sight.scale)
        listed.append(Blemish(fault, blemishes.part_at(patch.centre, posed, at_rest, figure), in_world))
    return listed


def _per_million(found: Findings, pixels: int) -> int:
    return round(1e6 * pixels / max(len(found.pixel), 1))


def rig_of(character: Character) -> Object | None:
    return next(filter(None, map(modifiers.rig_of, character.parts)), None)


def _pose(character: Character) -> Pose:
    rig, frame = rig_of(character), bpy.context.scene.frame_current
    if not rig:
        return Pose(frame, "", True)
    action = rig.animation_data.action if rig.animation_data else None
    posed, rest = arrays.get(rig.pose.bones, "matrix", 16), arrays.get(rig.data.bones, "matrix_local", 16)
    at_rest = rig.data.pose_position == "REST" or np.allclose(posed, rest, atol=1e-3)
    return Pose(frame, action.name if action else "", bool(at_rest))


def _layer(pieces: Sequence[displayed.Displayed], covers: bool, unfitted: Array) -> Layer:
    kept, outside = (np.concatenate([_painted(p, group) for p in pieces]) for group in (KEEP_GROUP, OUTSIDE_GROUP))
    points, triangles = join([(piece.points, piece.triangles) for piece in pieces])
    unfitted = unfitted if unfitted.shape == points.shape else points  # a Weld or Decimate may see them otherwise
    return Layer(points, triangles, np.concatenate([piece.clip for piece in pieces]), covers, kept, outside, unfitted)


def _painted(shown: displayed.Displayed, group: str) -> Array:
    if group in shown.mesh.attributes:  # Geometry Nodes may turn a group into one
        return arrays.read(shown.mesh, group)
    if group in shown.obj.vertex_groups:
        return vertex_groups.read(shown.obj).column(group)
    return np.zeros(len(shown.points))


def _glance(inspector: Inspector, threshold: float, hair: Sequence[int]) -> tuple[Findings, bool]:
    """Findings that settle which side of the threshold an outfit is on, and whether they are of every pixel."""
    found = inspector.look(GLANCES[0])
    for lattices in GLANCES[1:]:
        counts = np.array(
            [(found.blamed >= 0).sum(), found.dent.sum(), np.isin(found.blamed, hair).sum()][: 2 + bool(hair)]
        )
        allowed = np.array([1, DENT_SHARE, HAIR_SHARE][: len(counts)]) * threshold * len(found.pixel) / 1e6
        # Anscombe's transform gives a count a standard deviation of one.
        over = 2 * (np.sqrt(counts + 3 / 8) - np.sqrt(allowed + 3 / 8)) / np.sqrt(1 - lattices.start / LATTICES)
        if abs(over.max()) > SURE:
            return found, False
        found += inspector.look(lattices)
    return found, True


def _clashes(character: Character, pairs: dict[tuple[Object, Object], Pair], excess: float) -> Iterator[Fault]:
    """The worst pairs, until mending them would be enough."""
    for (inner, outer), pair in list(pairs.items())[:MOST_CLASHES]:
        if excess <= 0:
            return
        yield _clash(character, inner, outer, pair)
        excess -= pair.poke + pair.holes


def _clash(character: Character, inner: Object, outer: Object, pair: Pair) -> Fault:
    if pair.holes > pair.poke:
        kind = results.HOLES
    elif not (character.is_projected(inner) and character.is_projected(outer)):
        kind = results.UNBAKED
    elif not all(state.live(character.outfit, switch) for switch in ("shrink", "clip")):
        kind = results.UNFITTED
    elif not stored(outer).covers:
        kind = results.HAIR
    else:
        kind = results.POKES if character.has_maps(outer) else results.UNBAKED
    return Fault(kind, pair.outer, pair.inner)

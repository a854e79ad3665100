"""Loose garments in a model file: their helper bones, the weights on those, and what runtimes are told of them.

Everything is in the file's space: the world at rest, in metres.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from typing import NamedTuple

import numpy as np
from bpy.types import Object

from ..blender import arrays, resting, space, vertex_groups
from ..blender.bvh import Bvh
from ..blender.stage import Stage
from ..blender.vertex_groups import Weights
from ..engine import capsules, helper_bones
from ..engine.bake.proxy import Proxy
from ..engine.capsules import Capsules, Feelers
from ..engine.push import Layering, Push
from ..geometry.mesh import Array, barycentric, blend, dot, length, perpendiculars, transform, unit, vertex_normals
from ..preview import modifiers, pushing
from ..preview.nodes.layer import KEEP_GROUP, PUSH
from ..store import proxies
from ..store.bakes import proxy_of
from ..store.character import Character
from ..store.records import stored
from ..wardrobe.read.rig import bone_weights
from .copies import UNMOVED, named

UNKNOWN_LAYERS = 0.01  # what the keys allow for beneath a garment whose outfit can change
OWN_SHARE = 0.25  # a garment's own bones serve if they carry this much of its loose cloth
BONE_LENGTH = 0.05
UP = np.array([0.0, 0, 1])

Entry = dict[str, object]


class Options(NamedTuple):
    most: int = helper_bones.MOST  # for each garment
    swing: bool = False


DEFAULT = Options()


class NewBone(NamedTuple):
    name: str
    parent: str
    frame: Array  # (4, 4)
    length: float


@dataclass
class Loose:
    garment: Object
    rig: Object
    from_rig: Array  # (4, 4)
    push: Push
    bones: list[str]  # those that the weights below are on
    cloth: Array  # (N, bones): the artist's weights at the proxy's nodes...
    skin: Array  # ...and at its limbs and hands
    free: Array  # (N,): 0 where the cloth is painted Keep
    helpers: list[str]  # the bones that move the cloth: new ones, or its own
    shares: Array  # (N, helpers)
    new_bones: list[NewBone]
    influences: int
    colliders: Sequence[NewBone] = ()


class _Surface(NamedTuple):
    """A layer as its Armature modifier sees it."""

    points: Array
    triangles: Array
    weights: Weights
    keep: Array


def layerings(stage: Stage, worn: Iterable[Object]) -> dict[Object, Layering]:
    """Of the garments that are pushed, in the outfit that a live stage sees."""
    pushed = [garment for garment in worn if modifiers.find(garment, PUSH) and pushing.has_loose_cloth(garment)]
    return {obj: proxies.layering_of(stage.evaluated(stage.copy(pushing.settled_of(obj))).data) for obj in pushed}


class Rigger:
    """For one model file. Copies are given by their originals, and `to_world` has placed them."""

    def __init__(
        self,
        stage: Stage,
        character: Character,
        metres: float,
        options: Options,
        influences: int | None = None,
        shift: Array = UNMOVED,
    ) -> None:
        self.stage, self.character, self.options = stage, character, options
        self._to_file = np.diag([metres] * 3 + [1.0])
        self._to_file[:3, 3] = shift
        self._influences = min(influences or helper_bones.INFLUENCES, helper_bones.INFLUENCES)
        rigs = {modifiers.rig_of(part) for part in character.parts} - {None}
        self._rig = rigs.pop() if len(rigs) == 1 and options.most else None
        self._taken = set(self._rig.data.bones.keys()) if self._rig else set()

    def rig(
        self,
        copies: Mapping[Object, Object],
        worn: Mapping[Object, Layering] | None = None,
        names: Mapping[Object, str] | None = None,
    ) -> list[Loose]:
        """Weight the copies of loose garments to helper bones, which `models.write` then makes and keys."""
        if not (self.character.settings.push and self._rig):
            return []
        found = (
            self._loose(obj, copy, (worn or {}).get(obj), (names or {}).get(obj, obj.name))
            for obj, copy in self._garments(copies).items()
            if pushing.has_loose_cloth(obj)
        )
        loose = [garment for garment in found if garment]
        for garment in loose if self.options.swing else ():
            garment.colliders = [bone for bone in self._colliders(garment) if bone.name not in self._taken]
            self._taken |= {bone.name for bone in garment.colliders}
        return loose

    def entries(self, copies: Mapping[Object, Object], loose: Iterable[Loose]) -> dict[Object, Entry]:
        """What each garment adds to its entry in a package's manifest."""
        entries: dict[Object, Entry] = {}
        for obj in self._garments(copies):
            cloth = self._surface(obj)
            covers = capsules.covers(self._capsules, cloth.points, cloth.weights.under(self._skinning).dense())
            entries[obj] = {"limbs": {self._limbs[number]: _rounded(cover) for number, cover in covers.items()}}
        for garment in loose:
            entries[garment.garment]["helpers"] = self._described(garment)
        return entries

    def _garments(self, copies: Mapping[Object, Object]) -> dict[Object, Object]:
        own = (obj for obj in copies if obj in self.character.garments and obj.type == "MESH" and stored(obj).covers)
        return {o: copies[o] for o in own if self._rig and modifiers.rig_of(o) == self._rig and copies[o].data.polygons}

    def _surface(self, obj: Object) -> _Surface:
        with resting.copy(self.stage, obj, {modifier.name for modifier in modifiers.rigged(obj)}) as copy:
            made = self.stage.evaluated(copy)
            points = transform(self._to_file @ space.rest_matrix(obj), arrays.positions(made.data))
            weights, keep = bone_weights(made, self._rig), arrays.group(made, KEEP_GROUP)
            weights.value = weights.value / weights.totals()[weights.vertex]
            return _Surface(points, arrays.triangles(made.data), weights, keep)

    @cached_property
    def _parts(self) -> list[_Surface]:
        return [self._surface(part) for part in self.character.parts]

    @cached_property
    def _skinning(self) -> list[str]:
        """The bones that move skin."""
        return list(dict.fromkeys(name for part in self._parts for name in part.weights.names))

    @cached_property
    def _capsules(self) -> Capsules:
        weights = np.concatenate([part.weights.under(self._skinning).dense() for part in self._parts])
        return capsules.on_limbs(np.concatenate([part.points for part in self._parts]), weights)

    @cached_property
    def _limbs(self) -> list[str]:
        return [self._skinning[bone] for bone in self._capsules.bones]

    @cached_property
    def _from_rig(self) -> Array:
        return self._to_file @ space.rest_matrix(self._rig)

    def _loose(self, obj: Object, copy: Object, layering: Layering | None, name: str) -> Loose | None:
        proxy, cloth = proxies.from_mesh(proxy_of(obj), self._to_file @ space.rest_matrix(obj)), self._surface(obj)
        parts = list(zip(self._parts, proxy.part_sizes, strict=False))
        if len(cloth.points) != len(proxy.followed) or any(size not in (0, len(part.points)) for part, size in parts):
            return None  # the preview does not push such a mesh either
        bones = list(dict.fromkeys([*self._skinning, *cloth.weights.names]))
        skin = np.concatenate([part.weights.under(bones).dense()[:size] for part, size in parts])
        nodes = cloth.weights.under(bones).dense()[proxy.nodes]
        layering = layering or Layering(np.minimum(proxy.room, UNKNOWN_LAYERS), 0 * proxy.free, proxy.free)
        holding = {bone.name for each in self._skinning for bone in self._rig.data.bones[each].parent_recursive}
        own = [n for n in range(len(self._skinning), len(bones)) if bones[n] not in holding and nodes[:, n].any()]
        own.sort(key=lambda number: len(self._rig.data.bones[bones[number]].parent_recursive))
        loose = Loose(
            obj,
            self._rig,
            self._from_rig,
            Push(proxy, layering, Bvh),
            bones,
            nodes,
            skin[np.r_[proxy.limbs, proxy.hands]],
            1 - cloth.keep[proxy.nodes],
            [bones[number] for number in own],
            nodes[:, own],
            [],
            0,
        )
        if proxy.free @ loose.shares.sum(1) > OWN_SHARE * proxy.free.sum():
            return loose
        return self._with_helpers(loose, copy, cloth, name)

    def _with_helpers(self, loose: Loose, copy: Object, cloth: _Surface, name: str) -> Loose | None:
        proxy, bones = loose.push.proxy, loose.bones
        free = np.clip(proxy.shares.sum(1), 0, 1) * (1 - cloth.keep)
        nodes = proxy.cloth_rest, loose.cloth, free[proxy.nodes]
        helpers = helper_bones.place(*nodes, self.options.most, UP if self.options.swing else None)
        if not len(helpers.parents):
            return None
        shares = helper_bones.bind(helpers, *nodes, self._influences)[:, len(bones) :]
        names = [self._new_name(name) for _ in helpers.parents]

        points = arrays.positions(copy.data)  # cut, and perhaps subdivided
        with self.stage.target(cloth.points, cloth.triangles) as target:
            corners = cloth.triangles[target.nearest_triangle(points)]
        free = blend(barycentric(points, cloth.points[corners]), free[corners])
        rows, weights = np.flatnonzero(free > 1e-3), np.zeros((len(points), len(bones) + len(names)), np.float32)
        old = vertex_groups.read(copy).under(bones).dense()[rows]
        weights[rows] = helper_bones.bind(helpers, points[rows], old, free[rows], self._influences)
        for group in copy.vertex_groups:
            if group.name in bones:
                group.remove(rows.tolist())
        vertex_groups.write(copy, Weights.from_dense([*bones, *names], weights))
        most = int(np.count_nonzero(weights > 1e-4, axis=1).max())
        new = self._new_bones(loose, helpers, names)
        return replace(loose, helpers=names, shares=shares, new_bones=new, influences=most)

    def _new_name(self, garment: str) -> str:
        name = next(n for number in count(1) if (n := named(garment, f"_Helper_{number:02}")) not in self._taken)
        self._taken.add(name)
        return name

    def _new_bones(self, loose: Loose, helpers: helper_bones.Helpers, names: list[str]) -> list[NewBone]:
        """A helper lies in the middle of its cloth. In a chain it begins above that, and ends where the next begins."""
        heads, tails = helpers.centres.copy(), helpers.centres - BONE_LENGTH * UP
        lower = np.flatnonzero(helpers.above >= 0)
        upper, steps = lower - 1, helpers.centres[lower] - helpers.centres[lower - 1]
        steps -= UP * np.maximum(steps @ UP + BONE_LENGTH / 5, 0)[:, None]  # no link is without a length
        heads[upper], tails[lower] = helpers.centres[upper] - steps / 2, helpers.centres[lower] + steps / 2
        heads[lower] = tails[upper] = helpers.centres[upper] + steps / 2
        frames = _frames(heads, tails)
        parents = [names[a] if a >= 0 else loose.bones[b] for a, b in zip(helpers.above, helpers.parents, strict=True)]
        bones = [*map(NewBone, names, parents, frames, length(tails - heads))]
        for last in np.setdiff1d(lower, upper):  # a spring needs a bone at the end of the chain
            end = frames[last].copy()
            end[:3, 3] = tails[last]
            bones.append(NewBone(f"{names[last]}_End", names[last], end, BONE_LENGTH))
        return bones

    def _near_limbs(self, loose: Loose) -> Capsules:
        proxy = loose.push.proxy
        lead = loose.skin[: len(proxy.limbs)].argmax(1)[proxy.strength > 0.5]
        return Capsules(*(values[np.isin(self._capsules.bones, lead)] for values in self._capsules))

    def _colliders(self, loose: Loose) -> Iterator[NewBone]:
        """A bone in the middle of each capsule. No format has a field for its radius and height, so its name has."""
        limbs = self._near_limbs(loose)
        frames = _frames(limbs.ends.mean(1), limbs.ends[:, 1])
        joints = np.array([bone.frame[:3, 3] for bone in loose.new_bones if bone.parent in loose.helpers])
        radii = capsules.clear_of(limbs, joints.reshape(-1, 3))
        for bone, ends, radius, frame in zip(limbs.bones, limbs.ends, radii, frames, strict=True):
            parent = loose.bones[bone]
            size = f"_Collider_R{1e3 * radius:.0f}_H{1e3 * (length(ends[1] - ends[0]) + 2 * radius):.0f}"
            yield NewBone(named(parent, size), parent, frame, BONE_LENGTH)

    def _described(self, loose: Loose) -> Entry | None:
        """In metres along the first helper's own axes, which importers keep however they turn the model."""
        proxy, limbs = loose.push.proxy, self._near_limbs(loose)
        if not len(limbs.bones):
            return None
        normals = _outwards(proxy, self._surface(loose.garment))
        feelers = capsules.feelers(limbs, proxy.cloth_rest, normals, loose.cloth, loose.shares)
        bones, rest = self._rig.data.bones, self._from_rig
        if loose.new_bones:
            frame = loose.new_bones[0].frame.copy()
            frame[:3, 0] *= np.sign(np.linalg.det(rest))
        else:
            frame = rest @ arrays.matrix(bones[loose.helpers[0]].matrix_local)
            frame[:3, :3] = unit(frame[:3, :3].T).T
        to_frame = np.linalg.inv(frame)
        used = [loose.bones[bone] for bone in np.union1d(limbs.bones, np.flatnonzero(feelers.weights.any(0)))]
        heads = {bone.name: bone.frame[:3, 3] for bone in loose.new_bones}
        heads |= {n: transform(rest, np.array(bones[n].head_local)) for n in (*used, *loose.helpers) if n not in heads}
        heads = {name: transform(to_frame, head) for name, head in heads.items()}
        feelers = feelers._replace(points=transform(to_frame, feelers.points), ways=feelers.ways @ to_frame[:3, :3].T)
        return {
            "swing": self.options.swing,
            "span": round(sum(float(length(heads[loose.bones[bone]])) for bone in limbs.bones), 6),
            "heads": {name: _rounded(head) for name, head in heads.items()},
            "capsules": [
                {"bone": loose.bones[bone], "ends": _rounded(transform(to_frame, ends)), "radii": _rounded(radii)}
                for bone, ends, radii in zip(*limbs, strict=True)
            ],
            "bones": [
                _feeler(name, Feelers(*row), loose.bones) for name, *row in zip(loose.helpers, *feelers, strict=True)
            ],
        }


def _frames(heads: Array, tails: Array) -> Array:
    """With Y from head to tail, as bones have it."""
    frames, along = np.tile(np.eye(4), (len(heads), 1, 1)), unit(tails - heads)
    z, x = perpendiculars(along)
    frames[:, :3] = np.stack([x, along, z, heads], axis=2)
    return frames


def _outwards(proxy: Proxy, cloth: _Surface) -> Array:
    """The cloth's normal at each node. A lining's faces the skin, and is turned round."""
    normals = vertex_normals(cloth.points, cloth.triangles)[proxy.nodes]
    of_skin = vertex_normals(proxy.skin_rest[: len(proxy.limbs)], proxy.triangles)[proxy.anchors[:, 0]]
    facing = dot(normals, of_skin)
    inside_out = np.median(facing) < 0
    return normals * np.where(facing < (0.3 if inside_out else -0.3), -1, 1)[:, None]


def _feeler(name: str, own: Feelers, bones: list[str]) -> Entry:
    return {
        "name": name,
        "point": _rounded(own.points),
        "way": _rounded(own.ways),
        "weights": {bones[bone]: round(float(own.weights[bone]), 5) for bone in np.flatnonzero(own.weights)},
        "near": np.flatnonzero(own.near).tolist(),
        "on": int(own.on),
        "along": round(float(own.along), 5),
    }


def _rounded(values: Array | tuple[float, ...]) -> list[float]:
    return [round(value, 5) for value in np.ravel(values).tolist()]

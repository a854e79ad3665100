"""Applied copies fitted to the animations that they will play. Engines have no push, so weights stand in for it."""

from collections.abc import Mapping, Sequence

import bpy
import numpy as np
from bpy.types import Action, Object

from ..blender import arrays, compat, posing, shape_keys, space, vertex_groups
from ..blender.stage import Stage, open_stage
from ..blender.vertex_groups import Weights
from ..errors import DigiFitError
from ..geometry.mesh import Array, blend, length, transform
from ..preview import modifiers, pushing, stand_ins
from ..preview.nodes import push
from ..preview.nodes.layer import KEEP_GROUP, PUSH
from ..store import proxies
from ..store.character import Character
from ..store.records import stored
from ..wardrobe.read.rig import bone_weights
from . import exposure, skinning
from .copies import Copier, as_baked
from .exposure import Worn
from .skinning import Skinning, Symmetry

MOST_POSES = 120
BONE_REACH = 0.2  # cloth may take on the bones that move skin this near
INFLUENCES = 4  # what engines keep

Made = Mapping[Object, tuple[Object, Array]]  # each original's copy and its clip values


class _Skeleton:
    """A rig's deforming bones, and their poses in some actions, as matrices in its own space."""

    def __init__(self, rig: Object, actions: Sequence[Action]) -> None:
        self.rig, self.bones = rig, [bone for bone in rig.data.bones if bone.use_deform]
        self.names = [bone.name for bone in self.bones]
        self.poses = np.concatenate([self._played(action, max(MOST_POSES // len(actions), 4)) for action in actions])

    def _played(self, action: Action, most: int) -> Array:
        first, last = action.frame_range[:]
        frames = np.unique(np.linspace(first, last, min(most, int(last - first) + 1)).round()).astype(int)
        at_rest = np.linalg.inv([arrays.matrix(bone.matrix_local) for bone in self.bones])
        poses = []
        with posing.playing(self.rig, action):
            for frame in frames.tolist():
                bpy.context.scene.frame_set(frame)
                posed = self.rig.evaluated_get(bpy.context.evaluated_depsgraph_get()).pose.bones
                poses.append([arrays.matrix(posed[name].matrix) for name in self.names] @ at_rest)
        return np.array(poses)

    def symmetry(self) -> Symmetry | None:
        """None unless every bone has a mirror image."""
        ends = np.array([bone.head_local[:] + bone.tail_local[:] for bone in self.bones])
        misses = length(ends[:, None] * (-1, 1, 1, -1, 1, 1) - ends)
        number = {name: index for index, name in enumerate(self.names)}
        named = np.array([number.get(bpy.utils.flip_name(name), index) for name, index in number.items()])
        close = 0.02 * np.ptp(ends[:, :3], axis=0).max()
        twin = np.where(misses[np.arange(len(ends)), named] < close, named, misses.argmin(1))
        if (misses[np.arange(len(ends)), twin] > close).any():
            return None
        central = {name for name, index in number.items() if twin[index] == index}
        lines = ([bone, *bone.parent_recursive] for bone in self.bones)
        trunk = np.array([next((number[b.name] for b in line if b.name in central), -1) for line in lines])
        return Symmetry(twin, trunk, (ends[:, 0] + ends[:, 3] > close) & (trunk >= 0))

    def weights(self, obj: Object) -> Weights:
        """Adding up to 1, as the Armature modifier takes them."""
        weights = bone_weights(obj, self.rig).under(self.names)
        weights.value = weights.value / weights.totals()[weights.vertex]
        return weights

    def seen_from(self, matrix: Array, poses: Array) -> Array:
        """Poses as they act in another space. `matrix` leads from that to the world."""
        to_rig = np.linalg.inv(space.rest_matrix(self.rig)) @ matrix
        return np.linalg.inv(to_rig) @ poses @ to_rig


def fit(copier: Copier, made: Made, actions: Sequence[Action]) -> dict[Object, tuple[Object, Array]]:
    """Refit the copies of loose garments. Their clip values come back, less what these actions bring into sight."""
    character = copier.character
    if not (rig := next(filter(None, map(modifiers.rig_of, character.parts)), None)):
        raise DigiFitError('"{}" has no armature, so it cannot play "{}".', character.body.name, actions[0].name)
    skeleton = _Skeleton(rig, actions)
    layers = [obj for obj in (*character.parts, *copier.worn) if obj.type == "MESH"]
    for garment in layers:
        if modifiers.find(garment, PUSH) and modifiers.rig_of(garment) == rig:
            _refit(copier.stage, character, skeleton, garment, made[garment][0])

    if any(modifiers.has_mirror(made[obj][0]) for obj in layers):
        return dict(made)  # rays would pass where the other half has yet to be made
    metres = np.diag([copier.metres] * 3 + [1])
    layers = [obj for obj in layers if modifiers.rig_of(obj) == rig]
    worn = [_worn(copier, skeleton, obj, *made[obj], metres) for obj in layers]
    clips = exposure.revealed(worn, skeleton.seen_from(np.linalg.inv(metres), skeleton.poses), copier.stage)
    return {**made, **{obj: (made[obj][0], clip) for obj, clip in zip(layers, clips, strict=True)}}


def _worn(copier: Copier, skeleton: _Skeleton, obj: Object, copy: Object, clip: Array, metres: Array) -> Worn:
    points = transform(metres @ space.rest_matrix(copy), copier.rest_points(copy, [])[0])
    skin = Skinning(points, skeleton.weights(copy).dense())
    return Worn(skin, arrays.triangles(copy.data), clip, stored(obj).is_body or stored(obj).covers)


def _refit(live: Stage, character: Character, skeleton: _Skeleton, garment: Object, copy: Object) -> None:
    """The solve runs on the nodes of the garment's proxy, and its vertices follow them as they do the push."""
    proxy = live.evaluated(live.copy(pushing.settled_of(garment))).data.copy()
    role, source, vertex = (arrays.read(proxy, name) for name in ("role", "source", "vertex"))
    scale, weights = (
        arrays.read(proxy, "scale")[0],
        np.zeros((np.count_nonzero(role <= proxies.LIMB), len(skeleton.names))),
    )
    for number, obj in enumerate((garment, *character.parts), start=proxies.GARMENT):
        rows = np.flatnonzero(source[: len(weights)] == number)
        own = skeleton.weights(live.evaluated(live.copy(stand_ins.of(obj, stand_ins.RIGGED))))
        weights[rows] = own.at(vertex[rows, None], np.ones((len(rows), 1))).dense()
    points = arrays.positions(proxy) * scale
    nodes = np.flatnonzero((role == proxies.CLOTH) & (arrays.read(proxy, "along") == 0))
    cloth, limbs = (Skinning(points[rows], weights[rows]) for rows in (nodes, np.flatnonzero(role == proxies.LIMB)))
    edges = arrays.get(proxy.edges, "vertices", 2, np.int32)
    near = length(cloth.points[:, None] - limbs.points) < BONE_REACH
    allowed = (cloth.weights > 0) | (near @ (limbs.weights > 0.5))
    followed = np.stack([arrays.read(proxy, f"node{k}") for k in range(3)], axis=1)[role == proxies.VERTEX]
    shares = arrays.read(proxy, "shares")[role == proxies.VERTEX]

    symmetry, random = skeleton.symmetry(), np.random.default_rng(0)
    matrix = space.rest_matrix(garment) @ np.diag([*(1 / scale), 1])
    points[role == proxies.HAND] = 1e3  # where a hand rests belongs to one pose, and would leave a dent in all
    with open_stage() as stage, stage.holding(proxy) as posed:
        moved = stage.add(bpy.data.objects.new("Pushed", stage.adopt(arrays.new_mesh("Pushed", 0 * shares))))
        compat.set_inputs(modifiers.add(moved, PUSH, push.push()), {"Proxy": posed})

        def pushes(pose: Array, cloth_points: Array) -> Array:
            points[nodes], points[role == proxies.LIMB] = cloth_points, limbs.posed(pose)
            arrays.set_positions(proxy, points / scale)
            proxy.update_tag()
            return arrays.positions(stage.evaluated(moved).data)[vertex[nodes]] * scale

        def batch() -> Array:
            return skeleton.seen_from(matrix, skinning.variations(skeleton.poses, symmetry, random))

        found = skinning.fit(cloth, edges[edges.max(1) < len(nodes)], allowed, batch, pushes)

    count = len(copy.data.vertices)  # any more are a Mirror's
    free = 1 - vertex_groups.read(as_baked(live, garment)).column(KEEP_GROUP)
    followed, shares = followed[:count], shares[:count] * free[:, None]
    shape_keys.displace(copy, blend(shares, (found.points - cloth.points)[followed]) / scale)
    _change_weights(copy, skeleton, blend(shares, (found.weights - cloth.weights)[followed]))


def _change_weights(copy: Object, skeleton: _Skeleton, change: Array) -> None:
    rows = np.flatnonzero(np.abs(change).max(1) > 1e-3)
    weights = np.zeros_like(change)
    weights[rows] = np.maximum(skeleton.weights(copy).dense() + change, 0)[rows]
    np.put_along_axis(weights, np.argsort(-weights, axis=1)[:, INFLUENCES:], 0, axis=1)
    for group in copy.vertex_groups:
        if group.name in skeleton.names:
            group.remove(rows.tolist())
    weights /= np.maximum(weights.sum(1, keepdims=True), 1e-9)
    vertex_groups.write(copy, Weights.from_dense(skeleton.names, weights))

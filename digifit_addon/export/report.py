"""What a character costs an engine, before and after an export."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from bpy.types import Image, NodeTree, Object

from ..blender import arrays, resting
from ..blender.stage import Stage
from ..errors import DigiFitError
from ..preview import modifiers
from ..wardrobe.read.rig import bone_weights
from ..wardrobe.read.validate import triangle_count
from .budget.targets import TARGETS, VRCHAT, Cost, rank

_WITH_MIPMAPS = 4 / 3


class Counts(NamedTuple):
    meshes: int
    triangles: int  # as rendered, with Subdivision and the like
    materials: int
    bones: int
    influences: int  # the most bones on one vertex


class ExportReport(NamedTuple):
    before: Counts
    after: Counts  # of the first level of detail
    animations: list[str]
    warnings: list[DigiFitError]
    cost: Cost  # what limits are measured against
    target: str | None = None
    lods: tuple[int, ...] = ()  # the triangles of the further levels
    file: Path | None = None  # the one to open

    @property
    def limits(self) -> Cost | None:
        return TARGETS[self.target].limits if self.target else None

    @property
    def vrchat_ranks(self) -> dict[str, str]:
        """On "PC" and on "Mobile", from the model alone."""
        return {platform: rank(self.cost, platform) for platform in VRCHAT}

    def to_json(self) -> dict[str, object]:
        counts = {"before": self.before._asdict(), "after": self.after._asdict(), "cost": self.cost._asdict()}
        budget = {"target": self.target, "limits": self.limits and self.limits._asdict(), "lods": [*self.lods]}
        notes = {"animations": self.animations, "warnings": [*map(str, self.warnings)]}
        return {**counts, **budget, "vrchat_ranks": self.vrchat_ranks, **notes}


def _triangles(stage: Stage, obj: Object) -> int:
    if not (stack := [m for m in modifiers.artists(obj)[len(modifiers.leading(obj)) :] if modifiers.shapes_rest(m)]):
        return triangle_count(obj.data)
    with resting.copy(stage, obj, {modifier.name for modifier in stack}) as copy:
        for modifier in copy.modifiers:
            if modifier.type in {"SUBSURF", "MULTIRES"}:
                modifier.levels = modifier.render_levels
        return triangle_count(stage.evaluated(copy).data)


def count(stage: Stage, objects: Sequence[Object]) -> Counts:
    meshes = [obj for obj in objects if obj.type == "MESH"]
    rigs = {obj: rig for obj in meshes if (rig := modifiers.rig_of(obj))}
    return Counts(
        len(meshes),
        sum(_triangles(stage, obj) for obj in meshes),
        len({slot.material for obj in meshes for slot in obj.material_slots if slot.material}),
        sum(len(rig.data.bones) for rig in set(rigs.values())),
        max((int(np.bincount(bone_weights(obj, rig).vertex).max(initial=0)) for obj, rig in rigs.items()), default=0),
    )


def _images(tree: NodeTree | None) -> Iterator[tuple[Image, bool]]:
    """Those that are wired to anything, and whether each is a normal map."""
    for link in tree.links if tree else ():
        if image := getattr(link.from_node, "image", None):
            yield image, link.to_node.type == "NORMAL_MAP"
    for group in {node.node_tree for node in tree.nodes if node.type == "GROUP"} if tree else ():
        yield from _images(group)


def cost(after: Counts, objects: Sequence[Object], merged: bool, target: str | None) -> Cost:
    """Textures count as Unity compresses them on a PC, which is a little more than on a phone."""
    drawn = []
    for obj in objects:
        own = [slot.material for slot in obj.material_slots] or [None]
        used = np.unique(arrays.get(obj.data.polygons, "material_index", dtype=np.int32).clip(max=len(own) - 1))
        drawn.append({own[slot] for slot in used})
    materials, sizes = set().union(*drawn), dict[Image, float]()
    for image, is_normals in (found for material in materials if material for found in _images(material.node_tree)):
        packed = 1.0 if is_normals or image.depth in (32, 128) else 0.5
        each = packed if not target or TARGETS[target].compresses else 4.0
        sizes[image] = max(sizes.get(image, 0.0), each * image.size[0] * image.size[1] * _WITH_MIPMAPS / 2**20)
    slots = len(materials) if merged else sum(map(len, drawn))
    return Cost(after.triangles, after.meshes, slots, after.bones, round(sum(sizes.values()), 1))


def overruns(spent: Cost, target: str | None) -> list[DigiFitError]:
    """A warning for each of the target's limits that is passed."""
    if not target:
        return []
    label, limits = TARGETS[target].label, TARGETS[target].limits
    texts = (
        DigiFitError("{} triangles are over the {} for {}.", f"{spent.triangles:,}", f"{limits.triangles:,}", label),
        DigiFitError("{} meshes are over the {} for {}. Toggles need a mesh each.", spent.meshes, limits.meshes, label),
        DigiFitError("{} material slots are over the {} for {}.", spent.materials, limits.materials, label),
        DigiFitError("{} bones are over the {} for {}.", spent.bones, limits.bones, label),
        DigiFitError("{} MB of textures are over the {} for {}.", spent.texture_mb, limits.texture_mb, label),
    )
    return [text for text, used, most in zip(texts, spent, limits, strict=True) if used > most]

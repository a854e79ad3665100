"""Vertex groups as sparse weights: a rig may have a thousand bones, and a vertex uses a few."""

from collections.abc import Container, Sequence
from dataclasses import dataclass

import numpy as np
from bpy.types import Object

from ..geometry.mesh import Array, expand

_LEAST = 1e-4


@dataclass
class Weights:
    """The weights above zero: value[i] is that of vertex[i] in names[group[i]]. Sorted by vertex."""

    names: list[str]
    count: int  # of vertices
    vertex: Array
    group: Array
    value: Array

    @classmethod
    def from_dense(cls, names: Sequence[str], values: Array) -> "Weights":
        vertex, group = np.nonzero(values > 0)
        return cls(list(names), len(values), vertex, group, values[vertex, group].astype(np.float32))

    @classmethod
    def joined(cls, parts: Sequence["Weights"], firsts: Sequence[int], count: int) -> "Weights":
        """Several meshes as one of count vertices, in which they start at these rising places."""
        names = list(dict.fromkeys(name for part in parts for name in part.names))
        parts = [part.under(names) for part in parts]
        vertex = np.concatenate([part.vertex + first for part, first in zip(parts, firsts, strict=True)])
        group, value = np.concatenate([p.group for p in parts]), np.concatenate([p.value for p in parts])
        return cls(names, count, vertex, group, value)

    def under(self, names: Sequence[str]) -> "Weights":
        """Numbered by these names. Other groups are left out."""
        number = {name: index for index, name in enumerate(names)}
        group = np.array([number.get(name, -1) for name in self.names], int)[self.group]
        kept = group >= 0
        return Weights(list(names), self.count, self.vertex[kept], group[kept], self.value[kept])

    def only(self, names: Container[str]) -> "Weights":
        """The groups among these that hold any weight."""
        return self.under([self.names[index] for index in np.unique(self.group) if self.names[index] in names])

    def within(self, vertices: Array) -> "Weights":
        """Those of the vertices where this mask (count,) is true."""
        kept = vertices[self.vertex]
        return Weights(self.names, self.count, self.vertex[kept], self.group[kept], self.value[kept])

    def totals(self) -> Array:
        return np.bincount(self.vertex, self.value, self.count)

    def column(self, name: str) -> Array:
        return self.under([name]).dense()[:, 0]

    def dense(self) -> Array:
        """(count, names). Narrow it with `only` or `under` first."""
        values = np.zeros((self.count, len(self.names)), np.float32)
        values[self.vertex, self.group] = self.value
        return values

    def at(self, anchors: Array, shares: Array) -> "Weights":
        """At points that blend the vertices anchors (N, K) by shares (N, K)."""
        sizes = np.bincount(self.vertex, minlength=self.count)
        link, place = expand(sizes[anchors.ravel()])
        entry = (np.cumsum(sizes) - sizes)[anchors.ravel()[link]] + place
        width = max(len(self.names), 1)
        cells, cell = np.unique(link // anchors.shape[1] * width + self.group[entry], return_inverse=True)
        value = np.bincount(cell, self.value[entry] * shares.ravel()[link], len(cells)).astype(np.float32)
        cells, value = cells[value > 0], value[value > 0]
        return Weights(self.names, len(anchors), cells // width, cells % width, value)


def read(obj: Object) -> Weights:
    vertices, names = obj.data.vertices, list(obj.vertex_groups.keys())
    found = [(v.index, item.group, item.weight) for v in vertices for item in v.groups] if names else []
    table = np.array(found).reshape(-1, 3)
    table = table[(table[:, 1] < len(names)) & (table[:, 2] > 0)]
    return Weights(names, len(vertices), table[:, 0].astype(int), table[:, 1].astype(int), table[:, 2].astype("f4"))


def write(obj: Object, weights: Weights) -> None:
    """Set these weights, making the groups that are needed. Other weights and the active group stay."""
    groups, active = obj.vertex_groups, obj.vertex_groups.active_index
    kept = weights.value > _LEAST
    for index in np.unique(weights.group[kept]).tolist():
        group = groups.get(weights.names[index]) or groups.new(name=weights.names[index])
        rows = kept & (weights.group == index)
        for vertex, value in zip(weights.vertex[rows].tolist(), weights.value[rows].tolist(), strict=True):
            group.add((vertex,), value, "REPLACE")
    if active >= 0:
        groups.active_index = active

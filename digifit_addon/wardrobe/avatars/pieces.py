"""The guess at what an avatar is made of, which the artist may correct."""

from dataclasses import dataclass
from itertools import count

import numpy as np
from bpy.types import Object

from ...blender.stage import Stage
from ...engine.avatar import grouping
from ...engine.avatar.avatar import HAIR, KINDS, SKIN
from ...engine.avatar.sorting import Sorter
from ...engine.kinds import Figure
from ...engine.survey import surveyed
from ...geometry.mesh import Array
from .reading import Dressed

ORIGINAL = " Original"  # ends the names of an imported file's own meshes, so that the copies can have theirs
_SPOTS = 6000


@dataclass
class Piece:
    """Faces of one object that have one material and are worn in one place."""

    name: str
    kind: str  # SKIN, FACE, HAIR or CLOTHES
    garment: str  # pieces of hair or clothes that have the same text here become one garment of that name
    source: Object
    faces: Array


def guess(stage: Stage, dressed: Dressed, sorter: Sorter | None = None) -> list[Piece]:
    """The body's pieces first, then garment by garment."""
    avatar, sorter = dressed.avatar, sorter or Sorter.of(dressed.avatar)
    body = (sorter.kinds[sorter.pieces] == SKIN) | ~avatar.on_head

    def looks_like_hair(chosen: Array) -> bool:
        with (
            surveyed(stage, avatar.points, avatar.triangles[body & ~chosen], _SPOTS) as survey,
            stage.target(avatar.points, avatar.triangles[chosen]) as hair,
        ):
            figure = Figure(survey, np.array([0.0, 0, 1]))
            return figure.is_hair(figure.lie(hair), avatar.points, avatar.triangles[chosen])

    groups = grouping.group(sorter, looks_like_hair)
    areas, names, found = np.bincount(groups.of, avatar.areas), dict[int, str](), []
    sizes = np.bincount(groups.garments, areas)[groups.garments]
    for number in np.lexsort([-areas, groups.garments, -sizes, groups.kinds]):
        rows, garment = np.flatnonzero(groups.of == number), int(groups.garments[number])
        source, material = dressed.objects[dressed.owners[rows[0]]], dressed.materials[avatar.materials[rows[0]]]
        if groups.kinds[number] >= HAIR and garment not in names:
            whole = np.array_equal(groups.garments[groups.of] == garment, dressed.owners == dressed.owners[rows[0]])
            name = source.name.removesuffix(ORIGINAL) if whole else grouping.PLACES[groups.places[number]]
            names[garment] = next(n for k in count(1) if (n := name + f" {k}" * (k > 1)) not in names.values())
        name = material.name if material else source.name
        found.append(
            Piece(name, KINDS[groups.kinds[number]], names.get(garment, ""), source, np.unique(dressed.faces[rows]))
        )
    return found


def labels(dressed: Dressed, pieces: list[Piece]) -> Array:
    """(T,) the piece that each triangle is in, or -1."""
    found = np.full(len(dressed.faces), -1)
    for number, piece in enumerate(pieces):
        found[(dressed.owners == dressed.objects.index(piece.source)) & np.isin(dressed.faces, piece.faces)] = number
    return found

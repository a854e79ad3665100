"""An outfit made for another body, taken in and eased out. Its pieces move as one, so they keep their order."""

import numpy as np

from ...geometry.graph import SurfaceGraph
from ...geometry.mesh import Array, area_vectors, blend, dot, extent, length, smoothstep, unit
from ...geometry.rays import Caster
from ..survey import scatter
from .anatomy import FOREARM, HEAD, SHIN, THIGH, TRUNK, UPPER_ARM, Anatomy
from .body import Surface
from .cloth import Cloth
from .patches import Patches, finer

# Lengths are in metres, on a body 1.7 tall.
GAP = 0.0045
DEEPEST, HIGHEST = 0.1, 0.04  # how far under and over the skin cloth is looked for
LAYERS = 0.03  # cloth further than this beneath the outermost is tucked away there
ALONG = 0.6
SLOPE = 0.4  # at which a lift falls away
REACHES = (0.025, 0.02, 0.015, 0.01, 0.008, 0.008)
PATCH = 0.012


def take_in(caster: Caster, cloth: Cloth, counted: Array, skin: Surface, body: Anatomy) -> Array:
    """The cloth's points, drawn in round the neck, the trunk and each limb until they touch it somewhere."""
    corners, shares, _ = scatter(skin.points, skin.triangles, 4000)
    spots, normals = blend(shares, skin.points[corners]), unit(blend(shares, skin.skin.normals[corners]))
    with caster.target(cloth.points, cloth.triangles[counted]) as outfit:
        gaps = outfit.cast(spots - HIGHEST * cloth.size * normals, normals, (HIGHEST + DEEPEST) * cloth.size)
    gaps, pulls = gaps / cloth.size - HIGHEST, np.zeros(len(skin.points))
    rise = (skin.points - body.joints[UPPER_ARM].mean(0)) @ body.axes[2]
    neck = body.shares[:, TRUNK] * smoothstep(
        0.3, 0.5, rise / ((body.joints[HEAD] - body.joints[UPPER_ARM].mean(0)) @ body.axes[2])
    )
    for part in (neck, body.shares[:, TRUNK] - neck, *body.shares[:, np.r_[UPPER_ARM, FOREARM, THIGH, SHIN]].T):
        under = (blend(shares, part[corners]) > 0.6) & np.isfinite(gaps)
        # A skirt or a cape does not go right round what it covers, and is meant to hang free.
        if under.sum() > 15 and length(normals[under].mean(0)) < 0.35:
            pulls += part * max(np.percentile(gaps[under], 10) - 2 * GAP, 0) * cloth.size
    if not pulls.any():
        return cloth.points
    feet = skin.under(cloth.points)
    return cloth.flat(cloth.points - cloth.smooth(feet.normals * feet.of(pulls)[:, None], 0.025))


def ease(caster: Caster, cloth: Cloth, moved: Array, counted: Array, skin: Surface) -> Array:
    """The cloth's points, from moved on, with the triangles that are counted (a mask) over the skin."""
    size = cloth.size
    points, triangles = finer(skin.points, skin.triangles, 1.5 * PATCH * size)
    patches = Patches.of(points, triangles, PATCH * size)
    feet = skin.under(patches.points)
    graph, normals = SurfaceGraph(patches.points, patches.triangles), feet.normals
    with caster.target(skin.points, skin.triangles) as body:
        # Cloth past the middle of a limb belongs to its other side, and cloth past other skin to that skin.
        depths = np.minimum(
            body.cast(feet.places - 1e-3 * size * normals, -normals, extent(points)) / 2, DEEPEST * size
        )
        room = np.minimum(body.cast(feet.places + 1e-3 * size * normals, normals, extent(points)), HIGHEST * size)

    for number, reach in enumerate(REACHES):
        under = cloth.feet if moved is cloth.points else skin.under(moved)
        # Only cloth that lies along the skin counts: not the caps that close a sleeve inside the arm.
        faces = area_vectors(moved, cloth.triangles).repeat(3, axis=0)
        corners = cloth.triangles.ravel()
        along = np.bincount(corners, np.abs(dot(faces, under.normals[corners])), len(moved))
        along = under.normals * (along / (np.bincount(corners, length(faces), len(moved)) + 1e-20))[:, None]
        with caster.target(moved, cloth.triangles[counted], along) as outfit:
            tops = room - outfit.cast(feet.places + room[:, None] * normals, -normals, (DEEPEST + HIGHEST) * size)
            starts = np.maximum(tops - LAYERS * size, -depths)
            distances, facing = outfit.probe(
                feet.places + starts[:, None] * normals, normals, (DEEPEST + HIGHEST) * size
            )
        lifts = np.where(dot(facing, normals) > ALONG, GAP * size - starts - distances, 0).clip(0)
        if lifts.max() < 0.5 * GAP * size:
            break
        lifts = -graph.spread(-lifts, SLOPE, 0.0)
        pull = patches.areas / (reach * size) ** 2 + 1e-6
        field = lifts[:, None] * normals
        field = patches.laplacian.solve(pull, pull[:, None] * field, field, 1e-4 * size)
        wanted = under.of(field[patches.patch])
        if number > 1:
            wanted = cloth.at_corners(wanted)
        moved = cloth.flat(moved + cloth.smooth(wanted, 0.5 * reach + (under.heights / size).clip(0)))
    return moved

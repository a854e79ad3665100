"""An outfit made for a slimmer body, eased out to the skin. Its pieces move as one, so they keep their order."""

import numpy as np

from ...geometry.graph import SurfaceGraph
from ...geometry.mesh import Array, area_vectors, dot, extent, length
from ...geometry.rays import Caster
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


def ease(caster: Caster, cloth: Cloth, counted: Array, skin: Surface) -> Array:
    """The cloth's points, with the triangles that are counted (a mask) over the skin."""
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

    moved = cloth.points
    for number, reach in enumerate(REACHES):
        under = skin.under(moved) if number else cloth.feet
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

"""What went wrong in a refit. It is kept on the fit, and holds until that or its body is changed."""

import numpy as np
from bpy.types import Object
from mathutils.bvhtree import BVHTree

from ...blender import arrays, space
from ...engine.check.results import ASTRAY, CRUMPLED, TANGLED
from ...engine.match import folds
from ...errors import DigiFitError
from ...geometry.mesh import Array, area_vectors, length, twins
from ...store import origins
from ...store.digest import digest

RECORD = "digifit_refit"  # custom property: the fault, and a digest of what it holds for
CREASE = np.radians(30)
MOST = {ASTRAY: 0.25, CRUMPLED: 0.15, TANGLED: 0.15}  # shares of the surface


def find(before: Array, after: Array, triangles: Array, astray: Array | None = None) -> str:
    """The worst fault of a fit, or "". astray is 1 for the vertices that are on the wrong part of the body."""
    areas, welded = length(area_vectors(before, triangles)), twins(before)[triangles]
    hinges, faces = folds.hinges(welded)
    creased = np.abs(np.abs(folds.angles(after[hinges])) - np.abs(folds.angles(before[hinges]))) > CREASE
    tangled = _crossing(after, welded)
    if areas[tangled].sum() > MOST[TANGLED] * areas.sum():
        tangled &= ~_crossing(before, welded)
    found = {
        ASTRAY: 0 if astray is None else areas @ astray[triangles].mean(1),
        CRUMPLED: areas[np.unique(faces[creased])].sum(),
        TANGLED: areas[tangled].sum(),
    }
    return next((kind for kind, area in found.items() if area > MOST[kind] * areas.sum()), "")


def _crossing(points: Array, triangles: Array) -> Array:
    """True for the triangles that pass through one which they do not adjoin."""
    tree = BVHTree.FromPolygons(points.tolist(), triangles.tolist(), all_triangles=True)
    pairs = np.array(tree.overlap(tree), int).reshape(-1, 2)
    apart = ~(triangles[pairs[:, 0], :, None] == triangles[pairs[:, 1], None]).any((1, 2))
    return np.isin(np.arange(len(triangles)), pairs[apart])


def _stamp(fitted: Object, body: Object) -> str:
    place = np.linalg.pinv(space.rest_matrix(body)) @ space.rest_matrix(fitted)
    return digest([arrays.positions(fitted.data), arrays.positions(body.data), place.round(3) + 0])


def record(fitted: Object, body: Object, fault: str) -> None:
    fitted[RECORD] = {"fault": fault, "stamp": _stamp(fitted, body)}


def of(garment: Object, misfit: str = "") -> str:
    """What to tell of a garment in which this misfit was found, or none. Fitting a fresh fit again would not help."""
    if RECORD not in garment or not (misfit or garment[RECORD]["fault"]):
        return misfit
    body = origins.body_of(garment) if origins.kind_of(garment) == origins.FIT else None
    if not body or garment[RECORD]["stamp"] != _stamp(garment, body):
        return misfit
    return str(garment[RECORD]["fault"] or ASTRAY)


def warnings(fitted: Object) -> list[DigiFitError]:
    told = {
        ASTRAY: DigiFitError(
            '"{}" landed on the wrong part of the body. Look over Bone Roles, or pin the match.', fitted.name
        ),
        CRUMPLED: DigiFitError(
            '"{}" came out crumpled. Look over Bone Roles, pin the match, or smooth it by hand.', fitted.name
        ),
        TANGLED: DigiFitError(
            '"{}" came out tangled. Look over Bone Roles, pin the match, or smooth it by hand.', fitted.name
        ),
    }
    return [told[kind]] if (kind := of(fitted)) else []

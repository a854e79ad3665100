"""Where on the skin cloth belongs, when the nearest skin is not the whole answer."""

import numpy as np

from ...geometry.graph import smooth
from ...geometry.mesh import Array, blend, cells, dot, edges_of, length, smoothstep, unit
from ...geometry.rays import Target
from ...geometry.sparse import Laplacian
from ..skin import Skin
from .probes import Probes
from .projector import Places, Projector

HANGING = 0.012  # cloth closer to the skin than this lies on it
LEAST_WEB = 0.006  # how far over the skin a pressed edge must stay to count as a web
THIN = (0.025, 0.035)  # half-thicknesses between which a limb stops being thin
RETREAT_REACH, _CELL = 0.09, 0.015
INSIDE = 0.8  # share of the way to the skin that a retreat may go


def hang(projector: Projector, places: Places, points: Array, triangles: Array, edges: Array, normals: Array) -> None:
    """Cloth that hangs edge-on to the nearest skin, as a cuff does over a foot, goes the way its neighbours go."""
    if places.height.max() < HANGING:
        return
    down = projector.feet(places) - points
    trust = smoothstep(0.7, 0.9, np.abs(dot(unit(down), normals)))[:, None] + 1e-4
    ways, rings = np.hstack([down * trust, trust]), Laplacian(len(points), edges, np.ones(len(edges)))
    for _ in range(3):  # by rings first: a cuff's next row may be 8 cm away
        ways -= rings(ways) / (1 + rings.diagonal[:, None])
    ways = smooth(ways, points, triangles, 0.03)
    ways = ways[:, :3] / ways[:, 3:]
    rows = np.flatnonzero((places.height > HANGING) & (dot(unit(ways), unit(down)) < 0.9))
    projector.aim(places, points, rows, points[rows] + ways[rows])


def of_probes(projector: Projector, probes: Probes, points: Array, feet: Array) -> Places:
    """A probe goes where its corners would take it."""
    between, chords = (blend(probes.weights, values[probes.corners]) for values in (points, feet))
    places = projector.project(between, np.zeros_like(between))
    agreement = dot(unit(chords - between), unit(projector.feet(places) - between))
    rows = np.flatnonzero((places.height > HANGING) & (agreement < 0.95))
    projector.aim(places, between, rows, chords[rows])
    return places


def webs(projector: Projector, edges: Array, feet: Array, normals: Array) -> tuple[Array, Places]:
    """Edges that would still span a hollow with both ends on the skin, as a skirt's do between the legs.

    Returns the vertices that have one, and where the middle of each one's highest projects.
    """
    chords, turns = (values[edges[:, 1]] - values[edges[:, 0]] for values in (feet, normals))
    edges = edges[(length(chords) > 2.5 * LEAST_WEB) & (dot(chords, turns) < -LEAST_WEB)]  # where the skin is hollow
    both_ways = np.concatenate([edges, edges[:, ::-1]])
    middles = feet[both_ways[:, 0]] * 0.55 + feet[both_ways[:, 1]] * 0.45  # on the first end's side
    triangle, under = projector.tree.nearest(middles)
    rows = np.flatnonzero(length(under - middles) > LEAST_WEB)
    ends, middles = both_ways[rows, 0], middles[rows]
    places = projector.project(middles, np.zeros_like(middles), (triangle[rows], under[rows]))
    order = np.argsort(-places.height, kind="stable")[: (places.height > LEAST_WEB).sum()]
    vertices, first = np.unique(ends[order], return_index=True)
    return vertices, places[order[first]]


def retreats(skin: Skin, body: Target, beneath: Array) -> Array:
    """For each point of a thin limb: from its middle towards the bulk behind it, as far as stays inside the body."""
    middles = skin.points - skin.normals * beneath[:, None]
    first, cell = cells(skin.points, _CELL)
    edges = edges_of(cell[skin.triangles])[0]
    edges, places = edges[edges[:, 0] != edges[:, 1]], middles[first]
    pull = np.full(len(first), (_CELL / RETREAT_REACH) ** 2)
    bulk = Laplacian(len(first), edges, np.full(len(edges), 0.5)).solve(pull, pull[:, None] * places, places, 1e-4)
    rows, ways = np.flatnonzero(beneath < THIN[1]), bulk[cell] - middles
    reach = length(ways) * (1 - smoothstep(*THIN, beneath))
    reach[rows] = np.minimum(reach[rows], INSIDE * body.cast(middles[rows], unit(ways[rows]), 1.0))
    return unit(ways) * reach[:, None]

"""A layer's projection: how it is made, and the hidden mesh that stores it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from bpy.types import Mesh

from ...blender import arrays
from ...blender.stage import Stage
from ...engine import encoding
from ...engine.bake import placing
from ...engine.bake.fields import Cloth
from ...engine.bake.probes import Probes
from ...engine.bake.projector import Places, Projector
from ...geometry.mesh import Array, blend, dot, edges_of, has_area, join, length, rounded, twins, unit, vertex_normals
from ...geometry.rays import Target
from ...preview.morphing import Rises
from ..read.reading import Rest
from .loose import ProxyMesh

MOST_LIFT = 0.03
DRIFT_SHARE, MOST_DRIFT, CLOSE = 0.3, 0.008, 0.03
TO_THE_MIDDLE = 0.45  # of a limb's thickness
SKIN_ROOM, LEAST_SHARE = 0.012, 0.35  # cloth stops this far short of that, or at this share of the way
SAG_PERCENTILE, MOST_SAG = 95, 0.008
# The binary places that are stored. None of these roundings moves a vertex by more than about 0.1 mm.
_PLACES = {"uv": 16, "thin": 12, "place": 14, "way": 8, "own_normal": 8, "anchor_weights": 10}
_OWN_PLACES = {"body_normal": 9, "lean": 9, "retreat": 13, "tangent": 6, "bitangent": 6}  # in the object's units
_FEET_PLACES = 7  # they are only held against a map's padded bounds


@dataclass
class Projection:
    """The vertices of one or more objects, then their probes, then their webs."""

    rests: Sequence[Rest]
    points: Array  # where each lands on the skin
    on_points: dict[str, Array]
    edges: Array  # from each probe's corners to the probe
    shares: Array  # of what the probe lacks
    triangles: Array  # of a garment
    normals: Array  # c1: the body's normal under each point, in character space
    sag: float
    proxy: ProxyMesh | None = None  # of a garment with loose cloth
    misfit: str = ""  # why a garment is not where the body is
    rises: Rises | None = None  # of one with the body's shape keys

    def anchors(self) -> tuple[Array, Array]:
        """For each vertex, three of the body's and their weights."""
        count = sum(len(rest.points) for rest in self.rests)
        vertices = np.stack([self.on_points[f"anchor{k}"][:count] for k in range(3)], axis=1)
        return vertices, self.on_points["anchor_weights"][:count]

    def allow_for(self, drift: Array) -> None:
        """Cloth whose weights lag the skin's rises in poses, as at an armpit. It is tucked under as if it had."""
        height = self.on_points["height"][: len(drift)]
        height += np.minimum(drift * DRIFT_SHARE, MOST_DRIFT) * (height < CLOSE)

    def to_mesh(self, name: str) -> Mesh:
        mesh = arrays.wired_mesh(name, rounded(self.points, _FEET_PLACES), self.triangles, self.edges)
        metres = max((length(rest.matrix[:3, :3].T).max() for rest in self.rests), default=1.0)
        places = _PLACES | {key: number + round(np.log2(metres)) for key, number in _OWN_PLACES.items()}
        for key, values in self.on_points.items():
            arrays.write(mesh, key, rounded(values, places[key]) if key in places else values)
        arrays.write(mesh, "share", _padded(self.shares, len(mesh.edges)), "EDGE")  # the faces' edges ask for nothing
        return mesh


def _padded(values: Array, count: int) -> Array:
    return np.concatenate([values, np.zeros((count - len(values), *values.shape[1:]), values.dtype)])


def _in_own_space(vectors: Array, rests: Sequence[Rest]) -> Array:
    """Vectors (V, K, 3) in each object's own units per metre, so that the nodes need no matrices."""
    to_own = np.linalg.inv([rest.matrix[:3, :3] for rest in rests]).transpose(0, 2, 1)
    return vectors @ np.repeat(to_own, [len(rest.points) for rest in rests], axis=0)


def joined(rests: Sequence[Rest]) -> tuple[Array, Array]:
    """The points and triangles of several objects as one mesh."""
    return join([(rest.points, rest.triangles) for rest in rests])


def of_body(stage: Stage, projector: Projector, parts: Sequence[Rest], body: Target) -> Projection:
    skin, (points, _) = projector.skin, joined(parts)
    probes = Probes.of(skin.points, skin.triangles)
    places = Places(*skin.corners(), np.zeros(len(skin.points)))[skin.welded]
    places += Places(probes.triangle, probes.weights, np.zeros(len(probes.triangle)))
    probes.corners = skin.source[probes.corners]
    twin = np.where(skin.welded < 0, np.arange(len(points)), skin.source[skin.welded])
    made = _assemble(stage, projector, body, parts, twin, probes, places, skin.normals[skin.welded], True)
    retreats = placing.retreats(skin, encoding.DEEPEST - made.on_points["thin"][skin.source])[skin.welded]
    made.on_points["retreat"] = _padded(_in_own_space(retreats[:, None], parts)[:, 0], len(made.points))
    return made


def of_garment(
    stage: Stage,
    projector: Projector,
    rest: Rest,
    body: Target | None = None,
    is_cloth: bool = True,
    is_skin: bool = False,
) -> Projection:
    """body is the projector's skin on the stage, if it is there already. is_skin is for a divided copy of the body."""
    if body is None:
        with stage.target(projector.skin.points, projector.skin.triangles) as body:
            return of_garment(stage, projector, rest, body, is_cloth, is_skin)
    twin = twins(rest.points)
    distinct, back = np.unique(twin, return_inverse=True)
    points, triangles = rest.points[distinct], back[rest.triangles]
    own_normals, edges = vertex_normals(points, triangles), edges_of(triangles)[0]
    places = projector.project(points, own_normals)
    if is_cloth and len(edges):  # hair cards face every way
        placing.hang(projector, places, points, triangles, edges, own_normals)
    feet, probes = projector.feet(places), Probes.of(points, triangles)
    vertices, spans = placing.webs(projector, edges, feet)
    places = places[back] + placing.of_probes(projector, probes, points, feet) + spans
    probes.corners = distinct[probes.corners]
    made = _assemble(stage, projector, body, [rest], twin, probes, places, own_normals[back], is_skin)
    web = np.zeros(len(points), int)
    web[vertices] = np.arange(len(made.points) - len(vertices), len(made.points))
    made.on_points["web"] = _padded(web[back], len(made.points))
    made.triangles = twin[rest.triangles][has_area(points, triangles)]
    return made


def _assemble(
    stage: Stage,
    projector: Projector,
    body: Target,
    rests: Sequence[Rest],
    twin: Array,
    probes: Probes,
    places: Places,
    own_normals: Array,
    is_skin: bool,
) -> Projection:
    skin, count, total = projector.skin, len(twin), len(places.height)
    normals, feet = skin.normal(places.triangle, places.weights), projector.feet(places)
    owner = np.repeat(np.arange(len(rests)), [len(rest.points) for rest in rests])
    lift = np.zeros(count)
    for index, rest in enumerate(rests):
        rows = np.flatnonzero(owner == index)
        np.maximum.at(lift, twin[rows], _lift(stage, rest, normals[rows]))

    def between(values: Array) -> Array:
        return _padded(np.concatenate([values, blend(probes.weights, values[probes.corners])]), total)

    points, height = joined(rests)[0], places.height[:count, None]
    way = np.where(height > placing.HANGING, (points - feet[:count]) / height.clip(placing.HANGING), normals[:count])
    beneath = TO_THE_MIDDLE * body.cast(feet - 1e-3 * normals, -normals, 1.0)
    if not is_skin:
        beneath = np.maximum(beneath - SKIN_ROOM, beneath * LEAST_SHARE)
    linear = np.array([rest.matrix[:3, :3] for rest in rests])
    frames = _in_own_space(skin.frame(places.triangle[:count], normals[:count]), rests)
    corners = np.concatenate([np.zeros((count, 3), int), probes.corners])
    on_points = {
        "uv": blend(places.weights, skin.uv[places.triangle]),
        "height": places.height + between(lift[twin]),
        # These two count from what version 1, which lacks them, meant.
        "thin": np.maximum(encoding.DEEPEST - beneath, 0),
        "lean": _in_own_space((way - normals[:count])[:, None], rests)[:, 0],
        "place": points,
        "way": between(way),
        **{name: frames[:, row] for row, name in enumerate(("tangent", "bitangent", "body_normal"))},
        "own_normal": unit(np.einsum("ni,nij->nj", own_normals, linear[owner])),
        "twin": twin,
        "web": np.zeros(count, int),
        "weights": np.concatenate([np.zeros((count, 3)), probes.weights]),
        **{f"corner{k}": corners[:, k] for k in range(3)},
        "anchor_weights": places.weights[:count],
        **{f"anchor{k}": skin.source[skin.triangles[places.triangle[:count], k]] for k in range(3)},
    }
    vertex, probe, share = probes.links()
    dips = dot(feet - between(feet[:count]), normals)[count : len(corners)]
    return Projection(
        rests,
        feet,
        {name: _padded(values, total) for name, values in on_points.items()},
        np.stack([vertex, probe + count], axis=1),
        share,
        np.empty((0, 3), int),
        normals,
        float(np.clip(np.percentile(dips, SAG_PERCENTILE), 0, MOST_SAG)) if len(dips) else 0.0,
    )


def _lift(stage: Stage, rest: Rest, normals: Array) -> Array:
    """How far later modifiers, such as Solidify, raise the rendered surface over each vertex."""
    lift = np.zeros(len(rest.points))
    if rest.shown is not None:
        shown = rest.shown[0]
        with stage.target(rest.points, rest.triangles) as cage:
            vertex, above = cage.nearest_vertex(shown), shown - cage.nearest(shown)
        rise = dot(above, normals[vertex])
        np.maximum.at(lift, vertex, np.where(rise < MOST_LIFT, rise, 0))
    return lift


def cloth_of(stage: Stage, projection: Projection, drift: Array) -> Cloth:
    (rest,), values = projection.rests, projection.on_points
    cloth = values["way"].any(1)  # webs are not
    normals, under = projection.normals[: len(rest.points)], (projection.points[cloth], values["height"][cloth])
    if rest.shown is None:
        return Cloth(rest.points, rest.triangles, rest.opaque, normals, drift, *under)
    with stage.target(rest.points, rest.triangles) as cage:
        vertex = cage.nearest_vertex(rest.shown[0])
    return Cloth(*rest.shown, rest.opaque, normals[vertex], drift[vertex], *under)

"""What was hidden at rest but comes into sight in poses, and so must stay on an applied copy."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..engine.bake.visibility import SIGHT_REACH
from ..geometry.graph import SurfaceGraph
from ..geometry.mesh import Array, join, spiral, twins, vertex_normals
from ..geometry.rays import Caster
from .skinning import Skinning

MOST_POSES = 24
DEEPEST = 0.05  # what lies further out of sight at rest stays hidden
MARGIN = 0.005
COVERED_WITHIN = 0.1
_FAN = spiral(32).astype(np.float32)


class Worn(NamedTuple):
    skin: Skinning
    triangles: Array
    clip: Array  # positive where hidden
    covers: bool


def revealed(layers: Sequence[Worn], poses: Array, caster: Caster) -> list[Array]:
    """Each layer's clip values, lowered where a pose shows it from beneath the others more often than through them."""
    clip = np.concatenate([layer.clip for layer in layers])
    asked = np.flatnonzero((clip > 0) & (clip < DEEPEST))
    if not len(asked):
        return [layer.clip for layer in layers]
    rest, triangles = join([(layer.skin.points, layer.triangles) for layer in layers])
    owner = np.repeat(np.arange(len(layers)), [len(layer.clip) for layer in layers])
    twin = twins(rest + owner[:, None] * 0.001)  # layers that touch are not one
    triangles = twin[triangles]
    covering = np.array([layer.covers for layer in layers])[owner[triangles[:, 0]]]
    solid, around = triangles[covering & (clip[triangles] <= 0).any(1)], triangles[np.isin(triangles, asked).any(1)]

    def seen(points: Array) -> tuple[Array, Array]:
        """Per asked point: whether it shows from beneath a garment, and whether it has come through."""
        normals = vertex_normals(points, around)[twin[asked]]
        origins = points[asked] + 0.001 * normals
        point, ray = np.nonzero(normals @ _FAN.T > 0.1)
        with caster.target(points, solid) as target:
            through = np.isinf(target.cast(origins, normals, COVERED_WITHIN))
            escapes = np.isinf(target.cast(origins[point], _FAN[ray], SIGHT_REACH))
        in_sight = np.bincount(point, escapes, len(asked)) > 0
        return in_sight & ~through, through

    votes = np.zeros(len(asked))
    for pose in poses[:: -(-len(poses) // MOST_POSES)]:
        beneath, through = seen(np.concatenate([layer.skin.posed(pose) for layer in layers]))
        votes += beneath - 2.0 * through
    # What the fit chose to hide although it shows at rest, such as a web between two limbs, stays hidden.
    lowered = np.full(len(clip), np.inf)
    lowered[twin[asked[(votes > 0) & ~np.logical_or(*seen(rest))]]] = -MARGIN
    clip = np.minimum(clip, SurfaceGraph(rest, triangles).spread(lowered, 1.0, DEEPEST)[twin])
    return np.split(clip, np.cumsum([len(layer.clip) for layer in layers])[:-1])

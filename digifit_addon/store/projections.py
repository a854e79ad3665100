"""A projection as a hidden mesh, whose attributes the nodes read. docs/formats.md lists them."""

import numpy as np
from bpy.types import Mesh

from ..blender import arrays
from ..engine.bake.probes import links
from ..engine.projection import Projection
from ..geometry.mesh import Array, dot, rounded, unit
from . import state

_VERSION, _VERTICES = "digifit_version", "digifit_vertices"
# The binary places that are kept. Only the feet, which are held against padded bounds, move by over about 0.1 mm.
_PLACES = {"position": 5, "uv": 14, "height": 14, "beneath": 11, "rest": 12, "way": 8, "retreat": 12}
_PLACES |= {"normal": 7, "tangent": 4, "own_normal": 4, "anchor_weights": 7}
_OLD_DEEPEST = 0.09


def _columns(name: str, values: Array) -> dict[str, Array]:
    return {f"{name}{k}": values[:, k] for k in range(3)}


def write(mesh: Mesh, projection: Projection, exact: bool = False) -> Mesh:
    """Each probe has an edge to each of its corners, with the share of its move that falls to that corner."""
    count, total = projection.count, len(projection.feet)
    tangent, bitangent, normal = projection.frames.transpose(1, 0, 2)
    before = (count, 0), (0, 0)
    on_points = {
        "position": projection.feet,
        **{name: getattr(projection, name) for name in ("uv", "height", "beneath", "rest", "way", "retreat")},
        **{"twin": projection.twin, "web": projection.web, "own_normal": projection.own_normals},
        **{"normal": normal, "tangent": tangent, "handedness": np.sign(dot(np.cross(normal, tangent), bitangent))},
        **{"anchor_weights": projection.anchor_weights, **_columns("anchor", projection.anchors)},
        **{"weights": np.pad(projection.weights, before), **_columns("corner", np.pad(projection.corners, before))},
        **_columns("to_object", projection.to_object),
    }
    vertex, probe, share = links(projection.corners, projection.weights)
    mesh.clear_geometry()
    arrays.fill_wired(mesh, projection.feet, projection.triangles, np.c_[vertex, probe + count])
    for name, values in on_points.items():
        values = values if exact or name not in _PLACES else rounded(values, _PLACES[name])
        arrays.write(mesh, name, _padded(values, total))
    arrays.write(mesh, "share", _padded(share, len(mesh.edges)), "EDGE")
    mesh[_VERSION], mesh[_VERTICES] = state.FORMAT, count
    mesh.update_tag()
    return mesh


def _padded(values: Array, count: int) -> Array:
    return np.concatenate([values, np.zeros((count - len(values), *values.shape[1:]), values.dtype)])


def is_current(mesh: Mesh) -> bool:
    return _VERSION in mesh


def _attributes(mesh: Mesh) -> dict[str, Array]:
    return {name: arrays.read(mesh, name) for name in mesh.attributes.keys() if name[0] != "." and name != "sharp_face"}  # noqa: SIM118


def read(mesh: Mesh) -> Projection:
    return _decoded(_attributes(mesh), mesh[_VERTICES], arrays.triangles(mesh))


def _decoded(held: dict[str, Array], count: int, triangles: Array) -> Projection:
    def stacked(name: str) -> Array:
        return np.stack([held[f"{name}{k}"] for k in range(3)], axis=1)

    normal, tangent, shares = held["normal"], held["tangent"], held["anchor_weights"][:count]
    frames = np.stack([tangent, np.cross(normal, tangent) * held["handedness"][:, None], normal], axis=1)
    return Projection(
        feet=held["position"],
        **{name: held[name] for name in ("uv", "height", "beneath")},
        **{name: held[name][:count] for name in ("rest", "way", "retreat", "twin", "web")},
        anchor_weights=shares / np.maximum(shares.sum(1, keepdims=True), 1e-9),
        frames=frames[:count],
        anchors=stacked("anchor")[:count],
        to_object=stacked("to_object")[:count],
        own_normals=held["own_normal"][:count],
        corners=stacked("corner")[count:],
        weights=held["weights"][count:],
        triangles=triangles,
    )


def read_old(mesh: Mesh, linears: dict[int, Array]) -> Projection:
    """Formats 1 and 2 kept directions in each object's own space. linears takes them out, by its first point.

    Format 2 stored its additions as offsets from what format 1 meant, so that a missing one reads as zero.
    """
    old, starts = _attributes(mesh), sorted(linears)
    count = int(np.flatnonzero(old["body_normal"].any(1))[-1]) + 1
    linear = np.array([linears[start] for start in starts])[np.searchsorted(starts, np.arange(count), "right") - 1]
    tangent, bitangent, normal, lean = (
        np.einsum("nij,nj->ni", linear, old.get(name, 0 * old["position"])[:count])
        for name in ("tangent", "bitangent", "body_normal", "lean")
    )
    new = {
        "beneath": _OLD_DEEPEST - old.get("thin", 0 * old["height"]),
        "rest": old.get("place", old["position"][:count] + unit(normal) * old["height"][:count, None]),
        "retreat": 0 * normal,  # format 2's could take a toe out through its shoe
        "web": old.get("web", 0 * old["twin"]),
        **{"way": normal + lean, "normal": normal, "tangent": tangent},
        "handedness": np.sign(dot(np.cross(normal, tangent), bitangent)),
        **_columns("to_object", np.linalg.inv(linear).transpose(0, 2, 1)),
    }
    return _decoded(old | new, count, arrays.triangles(mesh))

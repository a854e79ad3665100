"""Which of a scene's meshes are bodies, and which body each of the others lies on. Z is up, in any unit; no bpy."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from ..geometry import neighbours
from ..geometry.mesh import Array, area_vectors, blend, dot, is_inside_out, length, unit
from ..progress import Progress, Steps
from .survey import scatter

SPOTS, ASKED = 2000, np.s_[::7]
LIES = 0.12  # the share of a garment that runs along the skin
OVERLAPS = 0.25  # that of a piece of a body, such as an arm, whose end is sunk in another
SUNK = 0.25  # the share of that which is under the skin, if it was made for another body
TINY = 0.09  # of a body's size: eyes, teeth and eyebrows are smaller
WHOLE = 0.9  # of a figure's height: a lower mesh is a piece of it, and one as tall on another rig is another body
MOST_RIVALS = 6  # of the tallest meshes in one place, that are tried as its body
MOST_BODIES = 200  # and pieces of them
AT_ONCE = 100  # meshes that are compared with a body in one step


@dataclass(eq=False)
class Cloud:
    """Spots that share a surface equally."""

    points: Array
    normals: Array
    spacing: float
    faces: int
    rig: str  # "" if it has none

    @classmethod
    def of(cls, points: Array, triangles: Array, rig: str = "") -> "Cloud":
        if not len(triangles):  # hair curves
            points = points[:: 1 + len(points) // SPOTS]
            return cls(points, unit(points - points.mean(0)), 0.0, 0, rig)
        triangles = triangles[:, ::-1] if is_inside_out(points, triangles) else triangles
        corners, weights, area = scatter(points, triangles, SPOTS)
        return cls(blend(weights, points[corners]), unit(area_vectors(points, corners)), area**0.5, len(triangles), rig)

    @cached_property
    def box(self) -> Array:
        return np.array([self.points.min(0), self.points.max(0)])

    @cached_property
    def size(self) -> float:
        return float(length(self.box[1] - self.box[0]))

    @property
    def height(self) -> float:
        return float(self.box[1, 2] - self.box[0, 2])

    @property
    def could_be_body(self) -> bool:
        """Not a floor, a wall or a crate."""
        thin, wide = np.sort(np.ptp(self.box, axis=0)[:2])
        return self.faces > 200 and bool(self.rig or (wide < 1.5 * self.height and thin < 0.9 * self.height))


class Lying(NamedTuple):
    share: float  # of a mesh that runs along another
    outside: float  # and is on its outer side
    gap: float  # the median, between those parts


def lying(mesh: Cloud, host: Cloud) -> Lying:
    points, normals = mesh.points[ASKED], mesh.normals[ASKED]
    rows = neighbours.nearest(points, host.points)
    away, between = points - host.points[rows], unit(normals + host.normals[rows])  # which cancels their curvature
    height, distance = dot(away, between), length(away)
    along = (dot(normals, host.normals[rows]) > 0.6) & (distance < min(0.15 * mesh.size, 0.1 * host.size))
    along &= distance < host.spacing + 1.2 * np.abs(height)  # and not beyond its rim
    gap = float(np.median(np.abs(height[along]))) if along.any() else np.inf
    return Lying(float(along.mean()), float((along & (height > 0)).mean()), gap)


def footprint(garment: Cloud, body: Cloud) -> Array:
    """For each spot of the body, whether the garment is over it."""
    return np.bincount(neighbours.nearest(garment.points, body.points), minlength=len(body.points)) > 0


class Host(NamedTuple):
    body: int
    made_on: bool  # False if it sinks in, and has an armature of its own to say how it should sit


class Found(NamedTuple):
    bodies: list[list[int]]  # each as its pieces
    hosts: dict[int, Host]  # by garment


def find(clouds: Sequence[Cloud], known: int) -> Steps[Found]:
    """The first few clouds are known to be bodies."""
    boxes = np.array([cloud.box + np.array([[-0.02], [0.02]]) * cloud.size for cloud in clouds]).reshape(-1, 2, 3)
    meets = cache(lambda b: ((boxes[:, 0] <= boxes[b, 1]) & (boxes[b, 0] <= boxes[:, 1])).all(1))
    on = cache(lambda a, b: lying(clouds[a], clouds[b]) if meets(b)[a] and a != b else Lying(0, 0, np.inf))

    def compare(meshes: list[int], hosts: list[int]) -> Steps[None]:
        for number, (a, b) in enumerate((a, b) for b in hosts for a in meshes if meets(b)[a]):
            if not number % AT_ONCE:
                yield Progress(1 - len(meshes) / len(clouds), "Reading")
            on(a, b)

    def is_worn(a: int, b: int) -> bool:
        twin = clouds[a].height > WHOLE * clouds[b].height and not (clouds[a].rig and clouds[a].rig == clouds[b].rig)
        return on(a, b).share > LIES and not (twin and clouds[a].could_be_body and on(b, a).share > 0.5)

    def is_tiny(a: int, b: int) -> bool:
        return bool(meets(b)[a] and clouds[a].size < TINY * clouds[b].size)

    roots, left = list(range(known)), list(range(known, len(clouds)))
    yield from compare(left, roots)
    left = [a for a in left if not any(is_worn(a, b) or is_tiny(a, b) for b in roots)]
    while len(roots) < known + MOST_BODIES and (tall := [a for a in left if clouds[a].could_be_body]):
        tall.sort(key=lambda a: (not clouds[a].rig, -clouds[a].height))
        # Clothes are built round a body, so it is the one that has the most outside it.
        rivals = [a for a in tall if meets(tall[0])[a]][:MOST_RIVALS]
        yield from compare(left, rivals)
        roots.append(root := max(rivals, key=lambda b: sum(on(a, b).outside for a in left)))
        left = [a for a in left if a != root and not (is_worn(a, root) or is_tiny(a, root))]

    found = Found(_joined(clouds, roots, known), {})
    body_of = {piece: number for number, body in enumerate(found.bodies) for piece in body}
    others, loose_rigs = sorted(set(range(len(clouds))) - set(roots)), set()
    yield from compare(others, roots)
    for a in others:
        rig = clouds[a].rig
        if not (under := [b for b in roots if is_worn(a, b) and not is_tiny(a, b)]):
            continue
        b = min(under, key=lambda b: (clouds[b].rig != rig, on(a, b).gap / on(a, b).share))
        if rig == clouds[b].rig and len(found.bodies[body_of[b]]) > 2 and on(a, b).share < OVERLAPS:
            found.bodies[body_of[b]].append(a)
            continue
        found.hosts[a] = Host(body_of[b], True)
        if rig and rig != clouds[b].rig and on(a, b).outside < (1 - SUNK) * on(a, b).share:
            loose_rigs.add(rig)
    # What shares an armature was made together, though only some of it may sink in.
    found.hosts.update({a: Host(host.body, clouds[a].rig not in loose_rigs) for a, host in found.hosts.items()})
    return found


def _joined(clouds: Sequence[Cloud], roots: list[int], known: int) -> list[list[int]]:
    """Meshes on one rig are one body, if none of them has its whole height. The nearest its middle comes first."""
    bodies: list[list[int]] = []
    for root in roots:
        if any(root in body for body in bodies):
            continue
        pieces = [root, *(a for a in roots[known:] if a != root and clouds[root].rig == clouds[a].rig != "")]
        corners = np.concatenate([clouds[a].box for a in pieces])
        middle = (corners.min(0) + corners.max(0)) / 2
        if any(clouds[a].height > WHOLE * np.ptp(corners[:, 2]) for a in pieces) or any(
            a in body for body in bodies for a in pieces
        ):
            pieces = [root]
        bodies.append(sorted(pieces, key=lambda a: (a >= known, float(length(clouds[a].box.mean(0) - middle)))))
    return bodies

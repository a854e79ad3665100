"""Conformance vectors: small seeded outfits, and what the reference fit makes of them.

`python tests/conformance.py FILE` writes them as JSON, for runtimes in other languages. Arrays are flat and row by
row. A map is {"width", "height", "bytes"}: RGB, bottom row first, sampled bilinearly between texel centres.
"""

import json
import sys
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from digifit_addon.engine import encoding, fit
from digifit_addon.engine.projection import Projection
from digifit_addon.geometry.mesh import dot, perpendiculars, unit

UNREAD = {"projection", "feet", "anchors", "anchor_weights", "to_object", "own_normals"}  # by the fit
TOLERANCE = 2e-5  # metres, or coverage for Classic's clip values
VERTICES, PROBES, WEBS, TEXELS = 60, 36, 6, 8


class Case(NamedTuple):
    name: str
    settings: fit.Settings
    layers: list[fit.Layer]


def first_hits(origins, directions, points, triangles):
    """Distance along each ray to the first triangle, from either side. Plain and slow: every pair is tried."""
    a, b, c = points[triangles.T]
    ab, ac = b - a, c - a
    normal, result = np.cross(ab, ac), np.full(len(origins), np.inf)
    for rows in np.array_split(np.arange(len(origins)), 1 + len(origins) * len(triangles) // 1_000_000):
        origin, direction = origins[rows], directions[rows]
        moment = np.cross(origin, direction)
        with np.errstate(divide="ignore", invalid="ignore"):
            scale = -1 / (direction @ normal.T)
            u = (moment @ ac.T - direction @ np.cross(ac, a).T) * scale
            v = (direction @ np.cross(ab, a).T - moment @ ab.T) * scale
            distance = (origin @ normal.T - dot(a, normal)) * scale
            hit = (u >= 0) & (v >= 0) & (u + v <= 1) & (distance >= 0)
        result[rows] = np.where(hit, distance, np.inf).min(1, initial=np.inf)
    return result


def expected(case):
    return fit.fit(case.layers, case.settings, first_hits)


def noise(rng, low, high):
    """A map whose channels run between these bounds, with some texels at each end of the range."""
    return np.rint(rng.uniform(low, high, (TEXELS, TEXELS, 3)).clip(0, 1) * 255) / 255


def layer(rng, role, **changes):
    """A rough sheet over a flat skin, so that rays meet the other layers. Its maps are noise."""
    x, y = np.divmod(np.arange(VERTICES - 4), 8)
    quads = np.flatnonzero((x < x.max()) & (y < 7))[:, None]
    triangles = np.concatenate([quads + np.array([0, 8, 9]), quads + np.array([0, 9, 1])])
    twin = np.r_[np.arange(VERTICES - 4), 9:13]
    same = np.r_[twin, VERTICES + np.arange(PROBES)]
    normals = unit(rng.normal((0, 0, 1), 0.15, (VERTICES, 3)))[twin]
    height = (rng.uniform(-0.3, 1, len(same)) ** 3 * 0.19 * (role != "BODY"))[same]
    weights = rng.dirichlet((2, 2, 2), PROBES)
    weights[:5], weights[-WEBS:] = (0.5, 0.5, 0), 0
    web = np.where(rng.random(VERTICES) < 0.4, rng.integers(len(same) - WEBS, len(same), VERTICES), 0)
    feet = (np.c_[x, y, 0 * x] * 0.03 + rng.normal(0, 0.004, (len(x), 3)) * (1, 1, 0))[twin]
    way = normals + (rng.normal(0, 0.2, (VERTICES, 3)) * (role != "BODY"))[twin]
    projection = Projection(
        feet=np.zeros((len(same), 3)),
        anchors=np.zeros((VERTICES, 3), int),
        anchor_weights=np.zeros((VERTICES, 3)),
        to_object=np.tile(np.eye(3), (VERTICES, 1, 1)),
        own_normals=normals,
        uv=rng.uniform(0, 1, (len(same), 2))[same],
        height=height,
        beneath=rng.uniform(0.005, 0.09, len(same))[same],
        rest=feet + way * height[:VERTICES, None],
        triangles=triangles,
        way=way,
        retreat=(rng.normal(0, 0.02, (VERTICES, 3)) * (role == "BODY"))[twin],
        frames=np.stack([*perpendiculars(normals), normals], axis=1),
        twin=twin,
        web=web[twin] * (role != "BODY"),
        corners=triangles[rng.choice(len(triangles), PROBES)],
        weights=weights,
    )
    made = fit.Layer(role, projection, *np.zeros((3, VERTICES)))
    if role == "GARMENT":
        made.mask, made.normal_map = noise(rng, (-0.5, -0.2, -0.2), (1.3, 1, 1.1)), noise(rng, 0, 1)
        made.mask[:3, :3, 2] = np.rint(rng.uniform(0.92, 1, (3, 3)) * 255) / 255  # where gaps fade
        made.mask[-2:, -3:, 2] = np.rint(rng.uniform(0, 0.05, (2, 3)) * 255) / 255  # where the base takes over
        made.drape = noise(rng, (-0.1, 0.2, -0.1), (0.5, 1, 1.1))
        made.drape[3:5, :3, 0] = rng.integers(0, 6, (2, 3)) / 255  # where lifts fade
        made.gap = rng.uniform(-0.002, 0.004)
    return replace(made, **changes)


def cases():
    rng = np.random.default_rng(9)

    def outfit(*roles):
        return [layer(rng, role) for role in ("BODY", *roles)]

    def painted(layers):
        for item in layers:
            item.keep, item.hide, item.outside = rng.uniform(-1.5, 1.3, (3, VERTICES)).clip(0, 1)
        return layers

    three = ("GARMENT",) * 3
    for method, settings in (("adaptive", fit.Settings(gap=0.006, margin=0.012)), ("classic", fit.Settings(True))):
        yield Case(f"{method}: one garment", settings, outfit("GARMENT"))
        yield Case(f"{method}: three garments", settings, outfit(*three))
        yield Case(f"{method}: keep, hide and outside", settings, painted(outfit(*three)))
        yield Case(f"{method}: hair", settings, outfit("GARMENT", "HAIR", "GARMENT", "HAIR"))
        rigid = [layer(rng, "BODY"), layer(rng, "GARMENT", rigid=True), layer(rng, "GARMENT")]
        yield Case(f"{method}: rigid", settings, rigid)
        firm = [layer(rng, "GARMENT", firmness=firmness) for firmness in (1.0, 0.0, 0.6, 0.0)]
        yield Case(f"{method}: firm", settings, [layer(rng, "BODY"), *firm])
        mixed = [layer(rng, "GARMENT", firmness=0.8), layer(rng, "GARMENT", rigid=True), layer(rng, "HAIR")]
        yield Case(f"{method}: firm, rigid and painted", settings, painted([*outfit(), *mixed, layer(rng, "GARMENT")]))
        old = [layer(rng, "GARMENT", drape=None) for _ in range(2)]
        yield Case(f"{method}: no drape maps", settings, [*outfit(), layer(rng, "GARMENT", firmness=1.0), *old])
        yield Case(f"{method}: shrink off", settings._replace(shrink=False), painted(outfit(*three[1:])))
        yield Case(f"{method}: clip off", settings._replace(clip=False), painted(outfit(*three[1:])))


def plain(value):
    if not isinstance(value, np.ndarray):
        return value
    if value.shape[:2] == (TEXELS, TEXELS):
        return {"width": TEXELS, "height": TEXELS, "bytes": np.rint(value * 255).astype(int).ravel().tolist()}
    return value.ravel().tolist()


def to_json():
    listed = [
        {
            "name": case.name,
            "settings": case.settings._asdict(),
            "layers": [
                {
                    name: plain(value)
                    for name, value in (vars(item) | vars(item.projection)).items()
                    if name not in UNREAD
                }
                | {"expected": {"offsets": plain(result.offsets), "clip": plain(result.clip)}}
                for item, result in zip(case.layers, expected(case), strict=True)
            ],
        }
        for case in cases()
    ]
    return {"tolerance": TOLERANCE, "constants": encoding.RUNTIME_CONSTANTS, "cases": listed}


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(json.dumps(to_json()))

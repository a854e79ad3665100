"""Conformance vectors: small seeded outfits, and what the reference fit makes of them.

`python tests/conformance.py FILE` writes them as JSON, for runtimes in other languages. Arrays are flat and row by
row. A map is {"width", "height", "bytes"}: RGB, bottom row first, sampled bilinearly between texel centres.
"""

import json
import sys
from dataclasses import fields, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from digifit_addon.core import encoding, fit
from digifit_addon.core.geometry import perpendiculars, unit

TOLERANCE = 2e-5  # metres, or coverage for Classic's clip values
VERTICES, PROBES, TEXELS = 60, 30, 8


class Case(NamedTuple):
    name: str
    settings: fit.Settings
    layers: list[fit.Layer]


def noise(rng, low, high):
    """A map whose channels run between these bounds, with some texels at each end of the range."""
    return np.rint(rng.uniform(low, high, (TEXELS, TEXELS, 3)).clip(0, 1) * 255) / 255


def layer(rng, role, **changes):
    normals = unit(rng.normal(size=(VERTICES, 3)))
    twin = np.arange(VERTICES)
    twin[-4:] = np.arange(4)
    same = np.r_[twin, VERTICES + np.arange(PROBES)]
    corners = np.array([rng.choice(VERTICES - 4, 3, replace=False) for _ in range(PROBES)])
    weights = rng.dirichlet((2, 2, 2), PROBES)
    weights[:5] = 0.5, 0.5, 0
    made = fit.Layer(
        role,
        uv=rng.uniform(0, 1, (len(same), 2))[same],
        height=(rng.uniform(-0.3, 1, len(same)) ** 3 * 0.2 * (role != "BODY"))[same],
        frames=np.stack([*perpendiculars(normals), normals], axis=1)[twin],
        twin=twin,
        corners=corners,
        weights=weights,
        keep=np.zeros(VERTICES),
        hide=np.zeros(VERTICES),
    )
    if role == "GARMENT":
        made.mask, made.normal_map = noise(rng, (-0.5, -0.2, -0.2), (1.3, 1, 1.1)), noise(rng, 0, 1)
        made.mask[:3, :3, 2] = np.rint(rng.uniform(0.92, 1, (3, 3)) * 255) / 255  # where gaps fade
        made.gap, made.sag = rng.uniform(-0.002, 0.004), rng.uniform(0, 0.004)
    return replace(made, **changes)


def cases():
    rng = np.random.default_rng(9)

    def outfit(*roles):
        return [layer(rng, role) for role in ("BODY", *roles)]

    def painted(layers):
        for item in layers:
            item.keep, item.hide = rng.uniform(-1, 1.3, (2, VERTICES)).clip(0, 1)
        return layers

    three = ("GARMENT",) * 3
    for method, settings in (("adaptive", fit.Settings(gap=0.006, margin=0.012)), ("classic", fit.Settings(True))):
        yield Case(f"{method}: one garment", settings, outfit("GARMENT"))
        yield Case(f"{method}: three garments", settings, outfit(*three))
        yield Case(f"{method}: keep and hide", settings, painted(outfit(*three)))
        yield Case(f"{method}: hair", settings, outfit("GARMENT", "HAIR", "GARMENT", "HAIR"))
        rigid = [layer(rng, "BODY"), layer(rng, "GARMENT", rigid=True), layer(rng, "GARMENT")]
        yield Case(f"{method}: rigid", settings, rigid)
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
                {field.name: plain(getattr(item, field.name)) for field in fields(item)}
                | {"expected": {"offsets": plain(result.offsets), "clip": plain(result.clip)}}
                for item, result in zip(case.layers, fit.fit(case.layers, case.settings), strict=True)
            ],
        }
        for case in cases()
    ]
    return {"tolerance": TOLERANCE, "constants": encoding.RUNTIME_CONSTANTS, "cases": listed}


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(json.dumps(to_json()))

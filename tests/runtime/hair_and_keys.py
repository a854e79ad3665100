"""Conformance vectors for the raising of hair and the pressing of shape keys, in the form of those for the fit.

A layer may also have `slides` and a hair `offset`, or `rises` and the expected `morphs` of their keys.
"""

import conformance
import numpy as np

from digifit_addon.engine import fit, pressing, raising

KEYS = ["First", "Second"]


def slides(rng, count=conformance.VERTICES):
    return raising.Slides(*np.dstack([rng.normal(0, 0.6, (2, count, 3)), rng.uniform(0, 0.04, (2, count, 1))]))


def headroom(layers, place, settings):
    return fit.headroom(layers, place, settings.gap)[: conformance.VERTICES]


def _case(rng, name, roles, offset=0.0):
    settings, count = fit.Settings(gap=0.006), conformance.VERTICES
    layers = [conformance.layer(rng, role, firmness=0.5 * (role == "GARMENT")) for role in ("BODY", *roles)]
    for layer in layers:
        layer.keep, layer.outside = rng.uniform(-1.5, 1, (2, count)).clip(0)
    listed = []
    for place, (layer, result) in enumerate(
        zip(layers, fit.fit(layers, settings, conformance.first_hits), strict=True)
    ):
        given, offsets, morphs, points = {}, result.offsets, np.zeros(0), layer.projection
        if layer.role == "HAIR":
            own, over = slides(rng), [other for other in layers[place + 1 :] if other.mask is not None]
            hats = [
                raising.Hat(hat.mask, settings.gap + hat.gap, points.uv[:count], points.height[:count]) for hat in over
            ]
            given, offsets = {"slides": np.hstack(own), "offset": offset}, offsets + raising.raised(own, offset, hats)
        elif layer.role == "GARMENT" and not offset:
            given = {"rises": rng.normal(0.01, 0.04, (count, 1 + len(KEYS))), "risingKeys": KEYS}
            free = (1 - layer.keep) * (1 - layer.outside)
            moves = pressing.pressed(given["rises"], headroom(layers, place, settings), points.way, free)
            offsets, morphs = offsets + moves[0], moves[1:]
        expected = {"offsets": offsets, "clip": result.clip, "morphs": morphs}
        listed.append(
            {
                key: conformance.plain(value)
                for key, value in (vars(layer) | vars(points) | given).items()
                if key not in conformance.UNREAD
            }
            | {"expected": {key: value.ravel().tolist() for key, value in expected.items()}}
        )
    return layers, {"name": name, "settings": settings._asdict(), "layers": listed}


def cases(for_a_shader=False):
    """Each one's layers, and its JSON. A vertex shader knows nothing of hats or shape keys."""
    rng = np.random.default_rng(3)
    yield _case(rng, "hair lowered", ["HAIR"], -0.02)
    yield _case(rng, "hair raised", ["HAIR"], 0.02)
    if not for_a_shader:
        yield _case(rng, "hair lowered under a hat", ["HAIR", "GARMENT"], -0.02)
        yield _case(rng, "hair raised under two hats", ["HAIR", "GARMENT", "GARMENT"], 0.03)
        yield _case(rng, "shape keys", ["GARMENT"] * 3)

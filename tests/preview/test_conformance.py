"""The node groups against the reference fit."""

import bpy
import conformance
import numpy as np
import pytest
from mathutils.bvhtree import BVHTree
from support import clip_values, moves, new_object

from digifit_addon.blender import arrays, compat, images
from digifit_addon.engine import encoding
from digifit_addon.geometry import png, raster
from digifit_addon.preview import modifiers, wiring
from digifit_addon.preview.nodes import fit as fit_nodes
from digifit_addon.preview.nodes import layer as layer_nodes
from digifit_addon.store import projections

CASES = list(conformance.cases())


def projection_of(layer):
    return wiring.new_helper(
        "Projection", projections.write(bpy.data.meshes.new("Points"), layer.projection, exact=True)
    )


def image(pixels):
    return None if pixels is None else images.pack("Map", png.encode(raster.to_bytes(pixels), wide=True))


def by_nodes(case):
    layers, count = case.layers, max(len(case.layers), len(fit_nodes.SETTINGS))
    points = np.zeros((count, 3))
    points[: len(layers), 0] = np.arange(len(layers)).clip(0.5)
    points[: len(fit_nodes.SETTINGS), 1] = [getattr(case.settings, name) for name in fit_nodes.SETTINGS]
    switches = wiring.new_helper("Switches", arrays.new_mesh("Switches", points))
    numbers = [fit_nodes.Numbers()] * count
    for row, layer in enumerate(layers):
        numbers[row] = fit_nodes.Numbers(layer.projection.count, rigid=layer.rigid)
        if layer.mask is not None:
            firmness = 1 if layer.rigid else layer.firmness
            numbers[row] = numbers[row]._replace(covers=1, firmness=firmness, gap=layer.gap, low=[-1] * 3)
    wiring.write_numbers(switches.data, numbers)
    rows = [fit_nodes.Row(projection_of(x), *map(image, (x.mask, x.normal_map, x.drape))) for x in layers]
    fit_nodes.set_rows(group := fit_nodes.new_outfit(), rows)
    modifiers.add(switches, "Fit", group)
    for row, layer in enumerate(layers):
        obj = new_object("Layer", arrays.new_mesh("Layer", layer.projection.rest))
        painted = layer_nodes.KEEP_GROUP, layer_nodes.HIDE_GROUP, layer_nodes.OUTSIDE_GROUP
        for name, weights in zip(painted, (layer.keep, layer.hide, layer.outside), strict=True):
            arrays.add_group(obj, name, weights)
        shrink = modifiers.add(obj, layer_nodes.SHRINK, layer_nodes.shrink())
        compat.set_inputs(shrink, {"Fit": switches, "Row": row, "Vertices": layer.projection.count})
        yield moves(obj), clip_values(obj)


def error(case, results):
    expected = conformance.expected(case)
    return max(np.abs(a - b).max() for pair in zip(expected, results, strict=True) for a, b in zip(*pair, strict=True))


@pytest.mark.parametrize(
    "case", [pytest.param(c, id=c.name, marks=[pytest.mark.versions] * ("rigid and" in c.name)) for c in CASES]
)
def test_the_nodes_reproduce_the_vectors(empty, case):
    assert error(case, by_nodes(case)) < conformance.TOLERANCE


def terms():
    names = {name.lower().replace("_", ""): name for name in vars(encoding)}
    return [names[key.lower()] for key in encoding.RUNTIME_CONSTANTS]


@pytest.mark.slow
@pytest.mark.parametrize("term", terms())
def test_the_vectors_depend_on_every_constant(monkeypatch, term):
    right, value = [conformance.expected(case) for case in CASES], getattr(encoding, term)
    monkeypatch.setattr(encoding, term, np.multiply(value, -1 if term == "STILL" else 1.5).tolist())
    assert any(error(*pair) > 5 * conformance.TOLERANCE for pair in zip(CASES, right, strict=True))


def test_the_references_rays_agree_with_blenders():
    rng = np.random.default_rng(1)
    points, origins, directions = rng.normal(size=(3, 90, 3))
    triangles, directions = np.arange(90).reshape(-1, 3), directions / np.linalg.norm(directions, axis=1)[:, None]
    tree = BVHTree.FromPolygons(points.tolist(), triangles.tolist())
    expected = [tree.ray_cast(*ray)[3] or np.inf for ray in zip(origins, directions, strict=True)]
    assert 10 < np.isfinite(expected).sum() < 90
    assert np.allclose(conformance.first_hits(origins, directions, points, triangles), expected, atol=1e-4)

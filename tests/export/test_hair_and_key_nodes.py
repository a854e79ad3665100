"""The node groups against the references for raising hair and pressing shape keys."""

import conformance
import numpy as np
import pytest
from runtime import hair_and_keys
from support import evaluated, new_object

from digifit_addon.blender import arrays, builder, compat
from digifit_addon.engine import pressing, raising
from digifit_addon.preview import modifiers
from digifit_addon.preview.nodes import hair, morph

COUNT = 50


def with_attributes(name, points, **attributes):
    obj = new_object(name, arrays.new_mesh(name, points))
    for key, values in attributes.items():
        arrays.write(obj.data, key, values)
    return obj


def add(obj, recipe):
    builder.build(group := builder.new_group("Test"), recipe)
    return modifiers.add(obj, "Test", group)


@pytest.mark.parametrize("offset", [-0.02, 0.0, 0.03])
def test_hair_is_raised_as_the_reference_says(empty, offset):
    def moved(t):
        move = hair.raised(t, t.vector("up"), t.attribute("offset"))
        t.output(
            "Geometry", "Geometry", t.node("GeometryNodeSetPosition", t.input("Geometry", "Geometry"), Offset=move)[0]
        )

    slides, start = hair_and_keys.slides(np.random.default_rng(0), COUNT), np.full(COUNT, 0.01)
    stored = {hair.LOWERING: slides.lowering[:, :3], hair.RAISING: slides.raising[:, :3]}
    stored[hair.STOPS], up = np.c_[slides.lowering[:, 3], slides.raising[:, 3], start], np.tile([0, 0, 1.0], (COUNT, 1))
    add(obj := with_attributes("Hair", -0.01 * up, up=up, offset=start + offset, **stored), moved)
    assert np.abs(arrays.positions(evaluated(obj).data) - raising.raised(slides, offset)).max() < conformance.TOLERANCE


@pytest.mark.parametrize("on", [0, 1])
def test_a_key_is_pressed_as_the_reference_says(empty, on):
    def as_points(t):
        t.output("Geometry", "Geometry", t.node("GeometryNodeMeshToPoints", t.input("Geometry", "Geometry"))[0])

    def as_mesh(t):
        t.output("Geometry", "Geometry", t.node("GeometryNodePointsToVertices", t.input("Geometry", "Geometry"))[0])

    rng, zeros = np.random.default_rng(1), np.zeros((COUNT, 3))
    rises, headroom, way = rng.normal(0, 0.02, (COUNT, 2)), rng.normal(0, 0.02, COUNT), rng.normal(size=(COUNT, 3))
    add(fit := with_attributes("Fit", zeros, headroom=headroom, offset=zeros), as_points)
    obj = with_attributes("Rises", np.outer(rises @ (1, on), (1, 0, 0)))
    axes = {f"to_object{number}": zeros + axis for number, axis in enumerate(np.eye(3))}
    inputs = {"Fit": fit, "Projection": with_attributes("Projection", zeros, way=way, **axes)}
    compat.set_inputs(modifiers.add(obj, morph.MORPH, morph.morph()), inputs)
    add(obj, as_mesh)
    base, key = pressing.pressed(rises, headroom, way, np.ones(COUNT))
    assert np.abs(arrays.read(evaluated(obj).data, "offset") - base - on * key).max() < conformance.TOLERANCE

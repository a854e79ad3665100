"""Skin never shows through hair that is moved up or down."""

import bpy
import numpy as np
import pytest
from support import ASSETS, ROOT, Scene, evaluated, needs_assets, points

from digifit_addon import api
from digifit_addon.blender import arrays, compat
from digifit_addon.blender.stage import open_stage
from digifit_addon.engine.survey import surveyed
from digifit_addon.preview.nodes.hair import HAIR, LOWERING, RAISING
from digifit_addon.wardrobe.hair.hair import is_fitted

OFFSETS = (-0.005, -0.015, -0.03, -0.08, 0.01, 0.03)


def showing(head, hair):
    """For each offset, the skin that comes through the hair, as a share of that under it."""
    start, found = compat.get_input(hair.modifiers[HAIR], "Offset"), []
    skin = points(head), arrays.triangles(evaluated(head).data)
    with open_stage() as stage, surveyed(stage, *skin, 30_000) as spots:
        for offset in (0, *OFFSETS):
            compat.set_inputs(hair.modifiers[HAIR], {"Offset": start + offset})
            with stage.target(points(hair), arrays.triangles(hair.data)) as cards:
                over = np.isfinite(cards.cast(spots.points, spots.normals, 0.03))
                under = cards.cast(spots.points, -spots.normals, 0.03) < 2 * spots.depth  # not beyond an ear
            found.append((over, under & ~over))
    compat.set_inputs(hair.modifiers[HAIR], {"Offset": start})
    return np.array([(through.sum() - found[0][1].sum()) / found[0][0].sum() for _, through in found[1:]])


def straight(hair):
    for name in (LOWERING, RAISING):
        arrays.discard(hair.data, name)
    return hair


@pytest.mark.parametrize("mode", [pytest.param("CONFORM", marks=pytest.mark.versions), "OFFSET"])
def test_hair_slides_over_the_scalp_and_its_ends_move_by_the_offset(small, mode):
    api.wear(small.body, [])
    small["Rig"].scale = (1.2,) * 3
    hair = small.hair(mode)
    assert showing(small.body, hair).max() < 0.003
    before = points(hair)
    compat.set_inputs(hair.modifiers[HAIR], {"Offset": compat.get_input(hair.modifiers[HAIR], "Offset") - 0.02})
    ends = before[:, 2] < np.percentile(before[:, 2], 20)
    assert np.median((points(hair) - before)[ends, 2]) == pytest.approx(-0.024, abs=0.004)
    assert np.allclose(points(api.apply(small.body)[1]), points(hair), atol=1e-5)
    assert showing(small.body, straight(hair)).max() > 0.1


@needs_assets
@pytest.mark.slow
def test_real_hair():
    scene = Scene(ASSETS / "heads.blend")
    standard = scene["Standard"]
    api.mark_hairline(standard, np.flatnonzero(arrays.group(standard, "Forehead Edge")))
    head = next(iter(np.load(ASSETS / "heads.npz"))).split(" on ")[1]
    for name in ("Ponytail", "Bob"):
        hair = api.fit_hair(scene[name], standard, scene[head])
        found = showing(scene[head], hair)
        print(name, found.round(4), showing(scene[head], straight(hair)).round(4))
        assert found.max() < 0.01
        bpy.data.objects.remove(hair)


def test_hair_that_an_earlier_release_fitted_slides_too():
    api.open_blend(ROOT / "tests" / "data" / "format-2.blend")
    hair = next(obj for obj in bpy.data.objects if is_fitted(obj))
    api.wear(hair.parent, [obj for obj in api.worn(hair.parent) if obj == hair])
    assert showing(hair.parent, hair).max() < 0.01

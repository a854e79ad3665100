"""The levels of detail that the web's and Unity's runtimes make."""

from collections import Counter

import numpy as np
import pytest
from runtime import needs, packages

from tools import engines

pytestmark = pytest.mark.slow
SIDE = 90


def outline(triangles):
    edges = Counter(
        (a, b) for corners in triangles.tolist() for a, b in zip(corners, corners[1:] + corners[:1], strict=True)
    )
    return edges - Counter({(b, a): count for (a, b), count in edges.items()})


@pytest.mark.parametrize(
    "language", [pytest.param("JavaScript", marks=needs.browser), pytest.param("C#", marks=needs.dotnet)]
)
def test_levels_keep_the_hems_the_materials_the_clip_and_the_shape(language, tmp_path):
    """On a sleeve of two materials, with holes in it, that is clipped on a slant."""
    grid = np.arange(SIDE * SIDE).reshape(SIDE, SIDE)
    turned = np.roll(grid, 1, axis=1)
    quads = np.stack([grid[:-1], turned[:-1], turned[1:], grid[1:]], axis=-1).reshape(-1, 4)
    triangles = quads[np.random.default_rng(0).random(len(quads)) > 0.003][:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
    height, angle = grid.ravel() // SIDE / SIDE, grid.ravel() % SIDE / SIDE * 2 * np.pi
    positions = np.column_stack([0.15 * np.cos(angle), 0.15 * np.sin(angle), height])
    parts, clip = np.array_split(triangles, 2), height + positions[:, 0] - 0.8
    job = {"parts": [part.ravel().tolist() for part in parts], "positions": positions.tolist(), "clip": clip.tolist()}
    sources = [engines.RUNTIME / "unity/Runtime/Core/Levels.cs", engines.HARNESS / "dotnet" / "Coarse.cs"]
    levels = engines.ask(engines.dotnet(tmp_path, sources) if language == "C#" else engines.node("coarse.mjs"), job)

    def crossing(faces):
        return faces[(clip[faces] > 0).sum(axis=1) % 3 > 0].tolist()

    for level in levels:
        for whole, flat in zip(parts, level, strict=True):
            coarse = np.reshape(flat, (-1, 3))
            assert outline(coarse) == outline(whole)
            assert crossing(coarse) == crossing(whole)
            assert np.hypot(*positions[coarse].mean(axis=1)[:, :2].T).min() > 0.145
    assert sum(map(len, levels[-1])) < 0.5 * triangles.size


@needs.browser
def test_a_far_crowd_in_threejs_draws_less_and_looks_the_same(coarse_file):
    folder = packages.exported(packages.mannequin(coarse_file), "WEB")
    found = packages.in_page([folder], "far.js", "crowd", outfits=[["Trousers", "Vest", "Sweater"]] * 6)
    assert found["far"] < found["full"] and found["far"] < found["plain"]
    assert found["stray"] < 0.005 * found["covered"]

"""The push's node groups against its reference, in seeded poses."""

from dataclasses import fields

import numpy as np
import pytest
from support import Scene, muted, points, pushes, reach

from digifit_addon import api
from digifit_addon.blender import space
from digifit_addon.blender.bvh import Bvh
from digifit_addon.blender.stage import open_stage
from digifit_addon.engine import push
from digifit_addon.geometry.mesh import blend, length
from digifit_addon.preview import pushing
from digifit_addon.store import proxies
from digifit_addon.store.bakes import proxy_of

TOLERANCE = 1e-4
TERMS = [name for name in vars(push) if name.isupper() and name != "SETTLED"]  # which only saves look-ups


@pytest.fixture(scope="module")
def vectors(skirted_file):
    """A proxy, its layering, and for each pose its nodes, its skin, and how the groups move each vertex."""
    scene, cases = Scene(skirted_file), []
    skirt, bones, random = scene["Skirt"], scene["Rig"].pose.bones, np.random.default_rng(0)
    api.wear(scene.body, scene.all("Trousers", "Skirt"))
    proxy = proxies.from_mesh(proxy_of(skirt), space.rest_matrix(skirt))
    with open_stage(live=True) as stage:
        layering = proxies.layering_of(stage.evaluated(stage.copy(pushing.settled_of(skirt))).data)
    for _ in range(6):
        for side, sign in (("L", 1), ("R", -1)):
            bones[f"Thigh.{side}"].rotation_euler = random.uniform((-1.4, -0.2, -0.3), (0.6, 0.2, 0.3))
            bones[f"Shin.{side}"].rotation_euler.x = random.uniform(0, 2)
            reach(scene, (sign * 0.19, random.uniform(-0.05, 0.05), 0.75), side)
        with muted(skirt, "DigiFit"), muted(scene.body, "DigiFit"):
            cloth, skin = points(skirt)[proxy.nodes], points(scene.body)[np.r_[proxy.limbs, proxy.hands]]
        cases.append((cloth, skin, pushes(skirt)))
    return proxy, layering, cases


def error(proxy, layering, cases):
    """A point that is as near to one limb as to another may go either way, so the worst hundredth is left out."""
    reference = push.Push(proxy, layering, Bvh)
    misses = [blend(proxy.shares, reference.moves(*posed)[proxy.followed]) - moves for *posed, moves in cases]
    return np.quantile(length(np.array(misses)), 0.99)


def test_the_nodes_reproduce_the_reference(vectors):
    assert vectors[1].beneath.max() > 0.003 and all(length(moves).max() > 0.005 for *_, moves in vectors[2])
    assert error(*vectors) < TOLERANCE


@pytest.mark.parametrize("term", TERMS)
def test_the_vectors_depend_on_every_constant(vectors, monkeypatch, term):
    monkeypatch.setattr(push, term, np.multiply(getattr(push, term), 2).tolist())
    assert error(*vectors) > 2 * TOLERANCE


def test_a_proxy_is_read_back_as_it_was_stored(vectors):
    proxy, matrix = vectors[0], np.diag([-0.5, 2, 1, 1])
    again = proxies.from_mesh(proxies.to_mesh(proxy, matrix), matrix)
    for field in fields(proxy):
        own, read = (np.asarray(getattr(each, field.name), float) for each in (proxy, again))
        if field.name == "edges":  # Blender shuffles them
            own, read = (np.unique(np.sort(edges), axis=0) for edges in (own, read))
        assert np.allclose(own, read, atol=1e-5), field.name

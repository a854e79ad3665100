"""Toggle keys and plain masks, used as avatar tools use them."""

from itertools import combinations

import numpy as np
import pytest
from support import ASSETS, OUTFIT, Scene, clip_values, keep_only, needs_assets, points, snapshot

from digifit_addon import api
from digifit_addon.blender import arrays, shape_keys
from digifit_addon.export import toggles
from digifit_addon.export.plain_masks import Masks


def wrong_by_subset(body, sizes):
    """Check's figure for subsets of the outfit, fitted by nothing but their keys."""
    worn = api.worn(body)
    copies = api.apply(body, toggles=True)
    keys = [
        shape_keys.add(obj, name, delta)
        for obj, copy in zip((body, *worn), copies, strict=True)
        for name, delta in shape_keys.deltas(copy).items()
        if name.startswith("Shrink_")
    ]
    found = {}
    for subset in (subset for size in sizes for subset in combinations(worn, size)):
        for key in keys:
            key.value = any(key.name == f"Shrink_{garment.name}" for garment in subset)
        api.wear(body, subset, shrink=False, clip=False)
        found[" ".join(garment.name for garment in subset)] = api.check(body).wrong
    print(found)
    return found


def test_toggles_keep_layers_whole_with_a_key_for_each_garment_over_them(baked):
    api.keyframe_outfit(baked.body)
    api.configure(baked.body, method="CLASSIC")
    before, outfit = snapshot(), api.character_of(baked.body).outfit
    copies = api.apply(baked.body, toggles=True)
    assert all(snapshot()[key] == before[key] for key in [("object", "Body"), ("object", "Vest")])
    assert (api.worn(baked.body), outfit["classic"]) == (baked.all(*OUTFIT), True)
    for place, (copy, name) in enumerate(zip(copies, ("Body", *OUTFIT), strict=True)):
        assert (arrays.positions(copy.data) == arrays.positions(baked[name].data)).all()
        assert shape_keys.values(copy) == {"Heavier": 0} | {f"Shrink_{over}": 1 for over in OUTFIT[place:]}
    deltas, rest = shape_keys.deltas(copies[1]), arrays.positions(copies[1].data)
    assert 0 < rest[deltas["Shrink_Boots"].any(1), 2].max() < 0.7


@pytest.mark.slow
def test_a_firm_garment_gives_those_over_it_a_key_to_grow(baked):
    api.wear(baked.body, baked.all("Boots", "Trousers"))
    api.configure_garment(baked.body, baked["Boots"], firmness=1.0)
    trousers = api.apply(baked.body, toggles=True)[2]
    assert shape_keys.values(trousers) == {"Heavier": 0, "Grow_Boots": 1}
    assert np.allclose(points(trousers), points(baked["Trousers"]), atol=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_keys_add_up_to_at_least_each_outfits_shrink(seed):
    random = np.random.default_rng(seed)
    way = np.linalg.qr(random.normal(size=(3, 3)))[0]
    moves = {numbers: way * random.random((3, 1)) for numbers in toggles._outfits(5)}
    keys = toggles._shares(moves)
    for numbers, move in moves.items():
        assert (((sum(keys[number] for number in numbers) - move) * way).sum(1) > -1e-9).all()


@needs_assets
@pytest.mark.slow
def test_any_subset_of_a_real_outfit_passes_check(tmp_path):
    scene = Scene(ASSETS / "wardrobe.blend")
    scene.dress("LoosePants", "Jeans", "Boots", "Coat", resolution=1024)
    report = api.export_applied(scene.body, tmp_path / "a.glb", toggles=True)
    assert ['"LoosePants" is too wide' in str(warning) for warning in report.warnings] == [False, True]
    api.wear(scene.body, scene.all("LoosePants", "Boots", "Coat"))
    assert len(api.export_applied(scene.body, tmp_path / "a.glb", toggles=True).warnings) == 1
    assert max(wrong_by_subset(scene.body, range(1, 4)).values()) <= 1000


def deleted_by_any_vertex(mask):
    mesh = mask.obj.data
    x, y = (arrays.read(mesh, mesh.uv_layers[0].name) % 1 * len(mask.pixels)).astype(int).T
    return (mask.pixels[y, x, 0] == 0)[arrays.triangle_corners(mesh)].any(1)


def test_masks_delete_only_hidden_faces_by_the_any_vertex_rule(baked):
    body, rest = baked.body, arrays.positions(baked.body.data)
    other = body.data.uv_layers.new(name="Lightmap")
    other.active = other.active_render = True
    arrays.write(body.data, "Lightmap", arrays.read(body.data, "UVMap")[:, ::-1], "CORNER")
    arrays.add_group(body, api.KEEP_GROUP, (abs(rest[:, 2] - 0.6) < 0.05) * 1.0)
    arrays.add_group(body, api.HIDE_GROUP, (rest[:, 2] > 1.6) * 1.0)
    masks = Masks(api.character_of(body))
    assert [mask.obj.name for mask in masks.under(baked["Boots"])] == ["Body", "Trousers"]
    for garment in baked.all("Boots", "Trousers"):
        for mask in masks.under(garment):
            api.wear(body, [obj for obj in (mask.obj, garment) if obj != body])
            hidden = (clip_values(mask.obj)[arrays.triangles(mask.obj.data)] > 0).all(1)
            deleted = deleted_by_any_vertex(mask)
            assert not (deleted & ~hidden).any()
            assert deleted.sum() > 0.8 * hidden.sum()
    heights = rest[arrays.triangles(body.data), 2].mean(1)[deleted_by_any_vertex(next(masks.under(garment)))]
    assert ((abs(heights - 0.6) < 0.04).any(), (heights > 1.65).any()) == (False, True)


@pytest.mark.slow
def test_a_texel_that_a_visible_face_shares_stays_white(plain):
    mesh = plain.body.data
    rest = arrays.positions(mesh)[arrays.corner_vertices(mesh)]
    arrays.write(mesh, "UVMap", np.c_[np.abs(rest[:, 0]) + 1, rest[:, 2] / 2], "CORNER")
    keep_only(plain["Boots"], lambda centre: centre.x > 0)
    plain.dress("Boots")
    (mask,) = Masks(api.character_of(plain.body)).under(plain["Boots"])
    assert (mask.tile, deleted_by_any_vertex(mask).any()) == ((1, 0), False)

"""Toggle keys and plain masks, used as avatar tools use them."""

from dataclasses import replace

import numpy as np
import pytest
from support import OUTFIT, ROOT, Scene, clip_values, keep_only, needs_assets, points, snapshot

from digifit_addon import api, services
from digifit_addon.blender import arrays, shape_keys
from digifit_addon.export import toggles
from digifit_addon.export.plain_masks import Masks


def wrong_by_subset(body, subsets):
    """Check's figure for subsets of the outfit, fitted by nothing but their keys."""
    originals, keys, found = (body, *api.worn(body)), {}, {}
    for obj, copy in zip(originals, api.apply(body, toggles=True), strict=False):
        for name, delta in shape_keys.deltas(copy).items():
            if name.startswith(("Shrink_", "Widen_")):
                keys[shape_keys.add(obj, name, delta)] = name.partition("_")[::2]
    for subset in subsets:
        for key, (kind, garment) in keys.items():
            key.slider_min, key.value = (
                -1,
                -1 if kind == "Widen" else garment in subset,
            )  # the copy is the original, narrowed
        api.wear(body, [obj for obj in originals if obj.name in subset], shrink=False, clip=False)
        found[subset] = api.check(body).wrong
    print(found)
    return found


def test_toggles_keep_layers_whole_with_a_key_for_each_garment_over_them(dressed):
    api.keyframe_outfit(dressed.body)
    api.configure(dressed.body, method="CLASSIC")
    before, outfit = snapshot(), services.character_of(dressed.body).outfit
    copies = api.apply(dressed.body, toggles=True)
    assert all(snapshot()[key] == before[key] for key in [("object", "Body"), ("object", "Vest")])
    assert (api.worn(dressed.body), outfit["classic"]) == (dressed.all(*OUTFIT), True)
    for place, (copy, name) in enumerate(zip(copies, ("Body", *OUTFIT), strict=True)):
        assert (arrays.positions(copy.data) == arrays.positions(dressed[name].data)).all()
        assert shape_keys.values(copy) == {"Heavier": 0} | {f"Shrink_{over}": 1 for over in OUTFIT[place:]}
    deltas, rest = shape_keys.deltas(copies[1]), arrays.positions(copies[1].data)
    assert 0 < rest[deltas["Shrink_Boots"].any(1), 2].max() < 0.7


@pytest.mark.slow
def test_a_firm_garment_gives_those_over_it_a_key_to_grow(dressed):
    api.wear(dressed.body, dressed.all("Boots", "Trousers"))
    api.configure_garment(dressed.body, dressed["Boots"], firmness=1.0)
    trousers = api.apply(dressed.body, toggles=True)[2]
    assert shape_keys.values(trousers) == {"Heavier": 0, "Grow_Boots": 1}
    assert np.allclose(points(trousers), points(dressed["Trousers"]), atol=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_keys_add_up_to_at_least_each_outfits_shrink(seed):
    random = np.random.default_rng(seed)
    way = np.linalg.qr(random.normal(size=(3, 3)))[0]
    moves = {numbers: way * random.random((3, 1)) for numbers in toggles._outfits(5)}
    keys = toggles._shares(moves)
    for numbers, move in moves.items():
        assert (((sum(keys[number] for number in numbers) - move) * way).sum(1) > -1e-9).all()


@pytest.mark.long
@needs_assets
@pytest.mark.slow
def test_any_subset_of_a_real_outfit_passes_check(real_file, quick_checks):
    scene, names = Scene(real_file), ("LoosePants", "Jeans", "Boots", "Coat")
    api.wear(scene.body, scene.all(*names))
    subsets = [names[:1], names[:2], names[:3], names[::2], (names[0], *names[2:]), names[1:], names]
    assert max(wrong_by_subset(scene.body, subsets).values()) <= 1000


@pytest.mark.parametrize("seed", range(3))
def test_narrowed_cloth_stops_short_of_the_far_side_and_each_key_still_does_its_work(seed):
    random, down = np.random.default_rng(seed), np.array([0, 0, -1.0])
    depths, through = random.uniform(0, 0.12, (3, 30)), random.uniform(0.12, 0.2, 30)
    layer = toggles._Layer(0, None, None, np.arange(30).reshape(-1, 3), np.arange(30), None, None, through)
    layer.keys = {place: np.outer(depth, down) for place, depth in enumerate(depths, start=1)}
    toggles._narrow(layer, [replace(layer, place=place) for place in layer.keys])
    assert (depths.sum(0) > through + 0.03).any()
    assert ((layer.narrowed + sum(layer.keys.values())) @ down <= through + 0.0101).all()
    assert all(((layer.narrowed + key) @ down >= depths[place - 1] - 1e-9).all() for place, key in layer.keys.items())


@pytest.mark.versions
def test_toggle_keys_take_any_name_and_leave_the_artists_alone(small):
    small["Boots"].name, small["Vest"].name = (f"{'长' * 20}{end}" for end in "甲乙")
    api.wear(small.body, [*api.worn(small.body), small["Hat"]])
    shape_keys.add(small.body, "Shrink_Hat", np.array([0, 0, 0.01]))
    copies, report = api.apply_with_report(small.body, toggles=True)
    long = f"Shrink_{'长' * 17}"
    wanted = {"Heavier": 0, "Shrink_Hat": 0, long: 1, f"{long[:-1]} 2": 1, "Shrink_Hat 2": 1}
    assert shape_keys.values(copies[0]) == wanted
    assert np.allclose(shape_keys.deltas(copies[0])["Shrink_Hat"], (0, 0, 0.01), atol=1e-6)
    assert all(" Applied" in copy.name for copy in copies)
    assert 'The key for "Hat" is called "Shrink_Hat 2".' in map(str, report.warnings)


def test_toggles_on_a_file_of_the_first_release():
    api.open_blend(ROOT / "tests" / "data" / "format-1-loose.blend")
    assert "Shrink_Skirt" in shape_keys.values(api.apply(api.bodies()[0], toggles=True)[0])


def deleted_by_any_vertex(mask):
    mesh = mask.obj.data
    x, y = (arrays.read(mesh, mesh.uv_layers[0].name) % 1 * len(mask.pixels)).astype(int).T
    return (mask.pixels[y, x, 0] == 0)[arrays.triangle_corners(mesh)].any(1)


def test_masks_delete_only_hidden_faces_by_the_any_vertex_rule(baked):
    body, rest = baked.body, arrays.positions(baked.body.data)
    other = body.data.uv_layers.new(name="Lightmap")
    other.active = other.active_render = True
    arrays.write(body.data, "Lightmap", arrays.read(body.data, "UVMap")[:, ::-1], "CORNER")
    arrays.add_group(body, services.KEEP_GROUP, (abs(rest[:, 2] - 0.6) < 0.05) * 1.0)
    arrays.add_group(body, services.HIDE_GROUP, (rest[:, 2] > 1.6) * 1.0)
    masks = Masks(services.character_of(body), None)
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
def test_a_texel_that_a_visible_face_shares_stays_white(coarse):
    mesh = coarse.body.data
    rest = arrays.positions(mesh)[arrays.corner_vertices(mesh)]
    arrays.write(mesh, "UVMap", np.c_[np.abs(rest[:, 0]) + 1, rest[:, 2] / 2], "CORNER")
    keep_only(coarse["Boots"], lambda centre: centre.x > 0)
    coarse.dress("Boots", resolution=256)
    (mask,) = Masks(services.character_of(coarse.body), None).under(coarse["Boots"])
    assert (mask.tile, deleted_by_any_vertex(mask).any()) == ((1, 0), False)

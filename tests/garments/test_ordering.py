import random

import numpy as np
import pytest
from support import ASSETS, Scene, duplicate, keep_only, needs_assets

from digifit_addon import api
from digifit_addon.blender import arrays
from digifit_addon.geometry.mesh import vertex_normals
from digifit_addon.wardrobe.garments import ordering


def shell(source, name, height, wanted):
    """A garment cut from another surface and lifted off it."""
    obj = duplicate(source, name)
    obj.shape_key_clear()
    points = arrays.positions(obj.data)
    lifted = points + height * vertex_normals(points, arrays.triangles(obj.data))
    obj.data.vertices.foreach_set("co", lifted.ravel())
    keep_only(obj, wanted)
    return obj


def names(body):
    return [garment.name for garment in api.garments(body)]


def assert_in_order(body, *chains):
    for chain in chains:
        assert [name for name in names(body) if name in chain.split()] == chain.split()


@pytest.mark.long
@pytest.mark.parametrize("seed", [None, 0, 1])
@pytest.mark.slow
def test_the_first_order_is_an_artists_however_garments_are_added(plain, seed):
    made = [
        shell(plain.body, "Socks", 0.003, lambda p: p.z < 0.42),
        shell(plain.body, "Shoes", 0.012, lambda p: p.z < 0.09),
        shell(plain.body, "Briefs", 0.003, lambda p: 0.8 < p.z < 0.96 and abs(p.x) < 0.25),
        shell(plain.body, "Bra", 0.006, lambda p: 1.22 < p.z < 1.36 and abs(p.x) < 0.17),
        shell(plain["T-Shirt"], "Belt", 0.005, lambda p: 1.08 < p.z < 1.13 and abs(p.x) < 0.25),
        shell(plain["Sweater"], "Bracers", 0.006, lambda p: 0.42 < abs(p.x) < 0.5),
    ]
    garments = [*made, *plain.all("Hat", "Sweater", "Trousers", "T-Shirt", "Skirt")]
    random.Random(seed or 0).shuffle(garments)
    for batch in [garments] if seed is None else [[garment] for garment in garments]:
        api.add_garments(plain.body, batch, covers=None)
    assert_in_order(
        plain.body, "Socks Shoes Trousers", "Briefs Trousers Skirt T-Shirt Belt Sweater Bracers Hat", "Bra T-Shirt"
    )


def test_a_waistcoat_modelled_over_sleeves_goes_over_them(plain):
    waistcoat = shell(plain["Sweater"], "Waistcoat", 0.005, lambda p: abs(p.x) < 0.15)
    api.add_garments(plain.body, [waistcoat, plain["Sweater"]])
    assert names(plain.body) == ["Sweater", "Waistcoat"]


def test_layers_that_all_but_touch_keep_the_order_that_they_were_modelled_in(plain):
    tank = shell(plain["Sweater"], "Tank", 0, lambda p: abs(p.x) < 0.15)
    wool = shell(plain["Sweater"], "Wool", 0.0006, lambda p: abs(p.x) < 0.15 and p.z > 1.12)
    hem = shell(plain["Skirt"], "Hem", 0, lambda p: p.z < 0.74)
    api.add_garments(plain.body, [wool, tank, hem, plain["Skirt"]])
    assert_in_order(plain.body, "Tank Wool", "Skirt Hem")


def test_the_artists_order_stays_and_does_not_mislead(plain):
    api.add_garments(plain.body, plain.all("Hat", "Skirt", "Trousers", "T-Shirt"))
    api.reorder(plain.body, plain.all("Hat", "Skirt", "Trousers", "T-Shirt"))
    api.add_garments(plain.body, plain.all("Sweater", "Trousers"))
    assert names(plain.body) == ["Hat", "Skirt", "Trousers", "T-Shirt", "Sweater"]


@pytest.mark.slow
def test_a_new_garment_is_measured_against_a_bounded_number(plain, monkeypatch):
    api.add_garments(plain.body, [duplicate(plain["Vest"], f"Vest {number}") for number in range(5)])
    measured, lie = [], ordering.Figure.lie
    monkeypatch.setattr(ordering, "MOST_RIVALS", 2)
    monkeypatch.setattr(ordering.Figure, "lie", lambda *given: measured.append(1) or lie(*given))
    api.add_garment(plain.body, plain["Sweater"])
    assert len(measured) == 3
    assert names(plain.body)[-1] == "Sweater"


def test_solid_hair_is_hair_and_a_see_through_hat_is_a_hat(plain):
    plain["Bob"].location = np.add(plain.body.location, (0, 0, 0.012))
    beanie = shell(plain.body, "Beanie", 0.01, lambda p: p.z + 0.5 * p.y > 1.64)
    hood = shell(plain.body, "Hood", 0.03, lambda p: p.z > 1.44 and not (p.y < -0.04 and 1.53 < p.z < 1.72))
    plain["Hat"].active_material.node_tree.nodes["Principled BSDF"].inputs["Alpha"].default_value = 0.5
    api.add_garments(plain.body, [beanie, hood, *plain.all("Hat", "Bob", "Sweater")], covers=None)
    assert [garment.name for garment in api.garments(plain.body) if not api.stored(garment).covers] == ["Bob"]
    assert names(plain.body)[:2] == ["Sweater", "Bob"]


@needs_assets
@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "hair", "chains"),
    [
        (
            "wardrobe",
            "Bob Ponytail",
            [
                "HighSocks Trainers Jeans Boots MiniSkirt TShirt Sweater SuitJacket Coat Bob Fedora",
                "Briefs Shorts Blouse",
                "SportsTop TShirt Dress SuitJacket",
            ],
        ),
        (
            "game_character",
            "hair_long hair_military",
            ["sportpants_grey shorts_hive tshirt_white hoodie_blue jacket_hive hair_long"],
        ),
        (
            "ranger",
            "Hair_SimpleParted",
            ["Legs Feet_Boots Tunic Tunic_Belt_1", "Tunic Tunic_Belt_2", "Arms Arms_Bracer"],
        ),
    ],
)
def test_real_wardrobes(file, hair, chains):
    body = Scene(ASSETS / f"{file}.blend").body
    garments = [obj for obj in body.users_scene[0].objects if obj.type == "MESH" and obj != body]
    api.add_garments(body, garments, covers=None)
    for garment in garments:
        garment.name = garment.name.replace("Male_Ranger_Body", "Tunic").removeprefix("Male_Ranger_")
    assert {garment.name for garment in garments if not api.stored(garment).covers} == set(hair.split())
    assert_in_order(body, *chains)

"""Names, numbers and the first outfit of a package, from the API and from the command line."""

import json

import bpy
import pytest
from support import Scene, select

from digifit_addon import api, cli
from digifit_addon.export.catalogue import Catalogue
from digifit_addon.store.character import Character


def catalogue(scene):
    return Catalogue(Character.find(scene.body), api.garments(scene.body))


def test_names_lose_what_a_body_or_a_second_character_added(coarse):
    api.add_garments(coarse.body, [*coarse.all("Trousers", "Boots", "Vest", "Hat"), coarse.hair()])
    coarse["Trousers"].name, coarse["Vest"].name, coarse["Hat"].name = "Trousers.001", "Boots.001", "Cat on a Hat"
    coarse.body.name = "Woman"
    names = Catalogue(Character.find(coarse["Woman"]), api.garments(coarse["Woman"])).names
    assert set(names.values()) == {"Trousers", "Boots", "Boots.001", "Cat on a Hat", "Bob"}


def test_a_heap_gives_way_to_a_sound_outfit(coarse):
    api.add_garments(coarse.body, coarse.all("Trousers", "Skirt", "Sweater", "Vest", "Hat"))
    heap = api.garments(coarse.body)
    first = [api.category_of(garment) for garment in catalogue(coarse).first_outfit(heap)]
    assert first == ["Bottoms", "Tops"]
    chosen = [garment for garment in heap if garment.name != "Hat"]
    assert catalogue(coarse).first_outfit(chosen) == chosen
    api.wear(coarse.body, coarse.all("Skirt"))
    api.save_outfit(coarse.body, "Little")
    assert catalogue(coarse).first_outfit(heap) == coarse.all("Skirt")


@pytest.mark.slow
def test_commands_save_outfits_and_exporting_again_renumbers_nothing(coarse, tmp_path):
    def run(*words):
        assert cli.main([*map(str, words)]) == 0

    def exported(*more):
        run("export", baked, "-o", tmp_path / "game", "--no-viewer", *more)
        manifest = json.loads((tmp_path / "game" / "wardrobe.json").read_bytes())
        names = {entry["id"]: entry["name"] for entry in manifest["garments"]}
        files = {entry["name"]: (entry["id"], entry["points"]) for entry in manifest["garments"]}
        return files, [names[number] for number in manifest["start"]], list(manifest["outfits"])

    plain, baked = coarse.save(tmp_path / "in.blend"), tmp_path / "baked.blend"
    outfits = "--save-outfit", "Walk", "Vest", "Boots", "--save-outfit", "Beach", "Vest"
    run("bake", plain, "-o", baked, "--body", "Body", "--garments", "Boots", "Vest", "--resolution", 128, *outfits)
    before, start, saved = exported()
    assert (start, saved) == (["Vest", "Boots"], ["Walk", "Beach"])
    run("bake", baked, "-o", baked, "--garments", "Trousers")
    after, start, _ = exported("--saved", "Beach")
    assert start == ["Vest"] and before.items() < after.items()

    run("export", baked, "-o", tmp_path / "shop", "--only", "Trousers", "--engine", "unity")
    assert sorted(path.suffix for path in (tmp_path / "shop").iterdir()) == [".bytes", ".fbx"]
    scene = Scene(baked)
    bpy.context.scene.digifit.body = scene.body
    select(scene["Vest"])
    assert bpy.ops.digifit.export_wardrobe(directory=str(tmp_path / "panel"), garments="SELECTED") == {"FINISHED"}
    assert [path.name for path in (tmp_path / "panel").iterdir()] == [f"{after['Vest'][0]}-Vest.digifit"]

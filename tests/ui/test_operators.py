import re

import bpy
import numpy as np
import pytest
from mathutils import Vector
from small import baked_file, plain_file  # noqa: F401
from support import OUTFIT, clip_values, points, select, snapshot

import digifit_addon
from digifit_addon import api, registration, services
from digifit_addon.store.character import Character
from digifit_addon.ui import verdict, views, widgets
from digifit_addon.wardrobe.bake import recipe
from digifit_addon.wardrobe.check import explaining
from digifit_addon.wardrobe.garments import status

ops = bpy.ops.digifit
CLASSES = [cls for module in registration._MODULES for cls in module.CLASSES]
OPERATORS = [cls for cls in CLASSES if issubclass(cls, bpy.types.Operator)]


@pytest.fixture
def picked(baked):
    bpy.context.scene.digifit.body = baked.body
    bpy.context.scene.digifit.slot = baked["Sweater"].digifit.slot
    return baked


def test_greyed_out_buttons_say_why(empty):
    greyed = [operator for cls in OPERATORS if not (operator := getattr(ops, cls.bl_idname.split(".")[1])).poll()]
    assert len(greyed) > 25
    for operator in greyed:
        with pytest.raises(RuntimeError, match=r"poll\(\) (Pick|Click|Save)"):
            operator()


def test_the_whole_job_with_operators(plain):
    before = snapshot()
    select(plain.body)
    ops.use_active()
    select(*plain.all("Body", "Sweater", "Vest", "Rig"))
    ops.add_selected()
    api.configure(plain.body, resolution=256)
    ops.project()
    assert "digifit_uv1" in plain["Vest"].data.uv_layers
    ops.bake()
    assert (clip_values(plain.body) > 0).any()
    inner, outer = api.garments(plain.body)
    bpy.context.scene.digifit.row = list(bpy.data.objects).index(inner)
    for _ in range(2):
        ops.move_garment(outwards=True)
        assert api.garments(plain.body) == [outer, inner]
    ops.remove_garment()
    assert api.garments(plain.body) == [outer]
    ops.remove()
    assert snapshot() == before


def test_errors_become_reports(plain):
    bpy.context.scene.digifit.body = plain.body
    with pytest.raises(RuntimeError, match=r'Error: "(Bob|Standard)" is [\d.]+ m away'):
        ops.add_collection(collection="DigiFit Demo")
    bpy.data.batch_remove(plain.all("Bob", "Standard"))
    ops.add_collection(collection="DigiFit Demo")
    assert len(api.garments(plain.body)) == 7


def test_flipping_through_outfits(picked):
    ops.save_outfit(name="Autumn")
    ops.undress()
    ops.save_outfit(name="Bare")
    api.wear(picked.body, picked.all("Hat"))
    for step, count in ((1, 4), (1, 0), (1, 4), (-1, 0)):
        ops.flip_outfit(step=step)
        assert len(api.worn(picked.body)) == count


def test_too_few_bounces_are_noticed_and_mended(picked):
    bpy.context.scene.render.engine = "CYCLES"
    api.wear(picked.body, picked.all(*OUTFIT, "Hat"))
    assert [warning.kind for warning in api.status(picked.body).warnings] == ["BOUNCES"]
    ops.fix_bounces()
    assert not api.status(picked.body).warnings


def test_views_change_nothing_and_close_when_outdated(picked):
    before = snapshot()
    ops.show_mask()
    surface = views.current.surface
    height = surface.points[(surface.colours == explaining.CLIPPED).all(1), 2]
    assert 0.9 < height.min() < height.max() < 1.5
    ops.show_movement()
    assert views.current.moves["Trousers"] > 0.01
    assert views.current.moves["Vest"] == 0
    ops.check()
    assert views.current.check.passed
    assert snapshot() == before
    ops.undress()
    bpy.context.view_layer.update()
    assert views.current is None


def test_a_failed_check_says_where_and_its_button_mends_it(picked, quick_checks):
    api.wear(picked.body, picked.all("Sweater", "Trousers"), shrink=False, clip=False)
    assert len([*api.check_steps(picked.body)]) > 4
    ops.check()
    found = views.current.check.blemishes
    number, worst = next((n, each) for n, each in enumerate(found) if each.fault[1:] == ("Trousers", "Sweater"))
    assert re.fullmatch(r"Sweater pokes through Trousers. At the (waist|hips), \w+ \d+ cm².", verdict.words(worst))
    assert np.linalg.norm(views.current.check.poke_points - worst.patch.centre, axis=1).min() < 0.03
    ops.show_blemish(number=number)
    (view,) = [area.spaces[0].region_3d for area in bpy.context.screen.areas if area.type == "VIEW_3D"]
    assert np.linalg.norm(view.view_location - Vector(worst.patch.centre)) < 0.2
    assert np.dot(view.view_rotation @ Vector((0, 0, 1)), worst.patch.centre * (1, 1, 0)) > 0
    ((remedy, garment),) = verdict.remedies(worst, api.status(picked.body))
    ops.mend(remedy=remedy, garment=garment)
    assert "UNFITTED" not in {each.fault.kind for each in views.current.check.blemishes}
    ops.mend(remedy="OVER", garment="Sweater", other="Trousers")
    assert (api.worn(picked.body), views.current.check.passed) == (picked.all("Trousers", "Sweater"), True)


@pytest.mark.parametrize("remedy", ["GAP", "MARGIN", "FIRM"])
def test_a_remedy_raises_its_setting(picked, remedy, monkeypatch):
    def values():
        data = picked["Vest"].digifit
        return {"GAP": data.gap_mm, "MARGIN": data.outfit["margin"], "FIRM": data.firmness}

    monkeypatch.setattr(verdict.DIGIFIT_OT_mend, "afterwards", lambda *_: None)
    before = values()
    ops.mend(remedy=remedy, garment="Vest")
    assert [name for name, value in values().items() if value > before[name]] == [remedy]


def test_the_panels_status_costs_nothing_until_something_changes(picked, monkeypatch):
    character = Character.find(picked.body)
    bpy.context.view_layer.update()
    status.refresh(character)
    read, shape = [], recipe.shape
    monkeypatch.setattr(recipe, "shape", lambda obj: read.append(obj.name) or shape(obj))
    picked["Boots"].data.vertices[0].co.z += 0.01
    bpy.context.view_layer.update()
    assert widgets.status_of(character).states["Boots"] == "BAKED"
    assert not read
    widgets.refresh_status()
    assert read == ["Boots"]
    assert widgets.status_of(character).states["Boots"] == "STALE"
    api.configure_garment(picked.body, picked["Hat"], opacity="SHEER")
    assert not services.last_status(character.outfit)[1]


@pytest.mark.long
@pytest.mark.slow
def test_the_demo_is_one_click(empty, quick_checks):
    bpy.ops.mesh.primitive_cube_add()
    ops.demo()
    body = bpy.context.scene.digifit.body
    assert min(points(obj)[:, 0].min() for obj in (body, bpy.data.objects["Standard"])) > 1
    assert all(result.passed for result in api.check_outfits(body, api.outfits(body)).values())
    assert not api.status(body).warnings
    settings = bpy.context.scene.digifit
    settings.hair_mode, worn = "OFFSET", [garment.name for garment in api.worn(body)]
    ops.fit_hair()
    assert [garment.name for garment in api.worn(body)] == worn


def test_a_cancelled_demo_leaves_nothing(empty):
    from digifit_addon.demo import scene

    before, work = snapshot(), scene.create()
    assert np.isfinite([next(work).fraction for _ in range(3)]).all()
    work.close()
    assert snapshot() == before


def test_registering_twice_and_unregistering(empty):
    digifit_addon.register()
    digifit_addon.unregister()
    assert not hasattr(bpy.types.Object, "digifit")
    assert not [h for h in bpy.app.handlers.depsgraph_update_post if "digifit" in h.__module__]
    digifit_addon.register()

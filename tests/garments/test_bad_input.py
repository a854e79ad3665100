"""Refusals name the object and the cause, and change nothing."""

import bpy
import numpy as np
import pytest
from support import Scene, new_object, snapshot

from digifit_addon import api
from digifit_addon.blender import arrays
from digifit_addon.wardrobe.read import reading


def not_a_number(obj):
    obj.data.vertices[5].co.x = np.nan


def many_uv_maps(obj):
    while len(obj.data.uv_layers) < 8 + ("digifit_uv1" in obj.data.uv_layers) and obj.data.uv_layers.new():
        pass
    arrays.discard(obj.data, "digifit_uv1")
    obj.data.uv_layers.new()


def flatten(obj):
    obj.shape_key_clear()
    arrays.put(obj.data.vertices, "co", np.tile((0, 0, 1.2), (len(obj.data.vertices), 1)))


SPOILED = {
    "m away from": lambda obj: setattr(obj, "location", (3, 0, 0)),
    "times the size": lambda obj: setattr(obj, "scale", (100,) * 3),
    "scale of zero": lambda obj: setattr(obj, "scale", (1, 0, 1)),
    "no faces": lambda obj: obj.data.clear_geometry(),
    "any area": flatten,
    "not numbers": not_a_number,
    "8 UV maps": many_uv_maps,
}


@pytest.mark.parametrize("cause", SPOILED)
@pytest.mark.slow
def test_a_bad_garment_is_refused_when_added(plain, cause):
    SPOILED[cause](plain["Vest"])
    before = snapshot()
    with pytest.raises(api.DigiFitError, match=f'"Vest".*{cause}'):
        api.add_garments(plain.body, plain.all("Hat", "Vest"))
    assert snapshot() == before


@pytest.fixture(scope="module")
def small_file(plain_file):
    scene = Scene(plain_file)
    scene.dress("Hat", "Vest", resolution=64)
    return scene.save(plain_file.with_name("small.blend"))


@pytest.mark.long
@pytest.mark.parametrize("cause", SPOILED)
@pytest.mark.slow
def test_a_garment_spoiled_later_is_refused_by_the_bake(small_file, cause):
    baked = Scene(small_file)
    SPOILED[cause](baked["Vest"])
    baked["Hat"].location.z = 0.001
    before = snapshot()
    with pytest.raises(api.DigiFitError, match=f'"Vest".*{cause}'):
        api.bake(baked.body)
    assert snapshot() == before
    result = api.bake(baked.body, keep_going=True)
    assert (result.baked, list(result.failed)) == (["Hat"], ["Vest"])
    assert api.status(baked.body).states["Hat"] == "BAKED"


def test_wrong_objects(baked):
    body = baked.body
    for obj in (new_object("Rope", bpy.data.curves.new("Rope", "CURVE")), new_object("Nothing", None)):
        for call in (lambda o=obj: api.add_garment(body, o), lambda o=obj: api.add_garment(o, baked["Bob"])):
            with pytest.raises(api.DigiFitError, match=f'"{obj.name}" is not a mesh'):
                call()
    gone = baked["Standard"]
    bpy.data.objects.remove(gone)
    for call, cause in [
        (lambda: api.add_garment(body, body), "is the body"),
        (lambda: api.add_garment(body, gone), "has been deleted"),
        (lambda: api.add_garment(body, "Vest"), "must be a Blender object"),
        (lambda: api.wear(body, baked["Vest"]), "list of objects"),
        (lambda: api.wear(body, [baked["Bob"]]), '"Bob" is not a garment'),
        (lambda: api.wear(body, baked.all("Vest", "Vest")), "listed twice"),
        (lambda: api.bake(baked["Vest"]), "is a garment, not a body"),
        (lambda: api.bake(baked["Bob"]), "has no garments"),
    ]:
        with pytest.raises(api.DigiFitError, match=cause):
            call()


@pytest.mark.parametrize(
    ("setting", "value", "cause"),
    [
        ("resolution", 8193, "64 to 8192"),
        ("gap", -1, "0 to 0.05"),
        ("slope", np.nan, "slope"),
        ("method", "x", "CLASSIC"),
    ],
)
def test_bad_settings(plain, setting, value, cause):
    before = snapshot()
    with pytest.raises(api.DigiFitError, match=cause):
        api.configure(plain.body, margin=0.02, **{setting: value})
    assert snapshot() == before


def test_too_many_triangles_are_refused_before_anything_is_read(plain, monkeypatch):
    mesh = bpy.data.meshes.new("Scan")
    mesh.vertices.add(3)
    mesh.loops.add(5_000_003)
    mesh.polygons.add(1)
    monkeypatch.setattr(reading.Reader, "read", None)
    with pytest.raises(api.DigiFitError, match=r'"Scan" has 5,000,001 triangles; the limit is 5,000,000'):
        api.add_garment(plain.body, bpy.data.objects.new("Scan", mesh))

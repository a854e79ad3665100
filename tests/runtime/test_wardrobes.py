"""Each language's wardrobe on real packages: against the nodes, after any importer, and with damaged files."""

import json
import shutil
from functools import cache

import bpy
import numpy as np
import pytest
from mathutils.kdtree import KDTree
from runtime import needs, packages
from runtime.packages import HAIR, HAT, LOOSE_HAIR, SOFT
from support import ROOT, Scene, clip_values, moves, muted, new_object, points

from digifit_addon import api
from digifit_addon.blender import arrays
from digifit_addon.export.vertex_data import Y_UP
from digifit_addon.geometry.mesh import area_vectors, length
from tools import engines

pytestmark = pytest.mark.slow
IMPORTERS = {
    "as written": np.eye(3),
    "Z up, in centimetres": 100 * Y_UP.T,
    "mirrored": np.diag([-1.0, 1, 1]),
    "mirrored, Z up, a hundredth": np.diag([-0.01, 0.01, 0.01]) @ Y_UP.T,
}
STEPS = [
    {"wear": SOFT, "classic": False},
    {"wear": SOFT, "classic": True},
    {"wear": ["Vest", "T_Shirt", "t shirt-col", "Boots", "Trousers"], "classic": False},
    {"wear": packages.FIRM, "classic": False},
    {"wear": [], "classic": False},
]


@pytest.fixture(scope="module")
def package(coarse_file, tmp_path_factory):
    scene = Scene(packages.mannequin(coarse_file))
    packages.add_loose_hair(scene)
    new_object("Button", arrays.new_mesh("Button", np.eye(3) / 50, np.array([[0, 1, 2]]))).parent = scene["Sweater"]
    return api.export_wardrobe(scene.body, tmp_path_factory.mktemp("package"), engine="GODOT").parent


@pytest.fixture(
    scope="module",
    params=[
        pytest.param("JavaScript", marks=needs.node),
        pytest.param("C#", marks=needs.dotnet),
        pytest.param("GDScript", marks=needs.godot),
    ],
)
def language(request):
    return request.param


@pytest.fixture(scope="module")
def dress(language, package, tmp_path_factory):
    """Takes (folder, surfaces, steps, mirrored) for each case. Gives the states after opening and after each step."""
    if language == "C#":
        sources = [*engines.CORE_SOURCES, engines.HARNESS / "dotnet" / "Dress.cs"]
        command = engines.dotnet(tmp_path_factory.mktemp("dotnet"), sources)
    else:
        command = engines.node("dress.mjs") if language == "JavaScript" else engines.godot(package, "dress.gd")
    return lambda *cases: engines.ask(command, {"cases": [engines.case(*case) for case in cases]})


@pytest.fixture(scope="module")
def in_blender(coarse_file):
    """For each step, and each object that is on: its rest positions, moves and clip values, in the model's axes."""
    scene, found = Scene(packages.mannequin(coarse_file)), []
    scene["Rig"].data.pose_position = "REST"
    api.configure(scene.body, push=False)
    for step in STEPS:
        api.configure(scene.body, method="CLASSIC" if step["classic"] else "ADAPTIVE")
        api.wear(scene.body, scene.all(*step["wear"]))
        found.append({})
        for obj in scene.all("Body", *step["wear"]):
            with muted(obj, "DigiFit Cull"):
                moved = points(obj)
            found[-1][obj.name] = (moved - moves(obj)) @ Y_UP.T, moves(obj) @ Y_UP.T, clip_values(obj)
    bpy.ops.wm.read_homefile(use_empty=True)
    return found


def imported(surfaces, matrix):
    """With its vertices shuffled, some split and some rounded, in other axes."""
    rng = np.random.default_rng(14)
    for name, positions, triangles in surfaces:
        order = rng.permutation(np.r_[np.arange(len(positions)), rng.integers(len(positions), size=50)])
        new = np.empty(len(positions), int)
        new[order] = np.arange(len(order))
        noise = rng.uniform(-1, 1, (len(order), 3)) * np.ptp(positions, axis=0) / 2**16
        yield name, (positions[order] + noise) @ matrix.T, new[triangles]


@cache
def layer_names(package):
    manifest = json.loads((package / "wardrobe.json").read_bytes())
    layers = manifest["body"], *manifest["garments"]
    attached = {node: layer["objects"][0] for layer in layers for node in layer.get("attached", ())}
    return attached | {mesh["node"]: layer["objects"][0] for layer in layers for mesh in layer["meshes"]}


def nearest(among, places):
    tree = KDTree(len(among))
    for number, point in enumerate(among):
        tree.insert(point, number)
    tree.balance()
    return np.array([tree.find(place)[1] for place in places])


def area_in_sight(positions, triangles, clip):
    """Of each triangle, the share where the interpolated clip value is not positive."""
    a, b, c = np.sort(clip[triangles].astype(float), axis=1).T
    with np.errstate(all="ignore"):
        share = np.select([c <= 0, b <= 0, a <= 0], [1, 1 - c * c / (c - a) / (c - b), a * a / (b - a) / (c - a)])
    return (length(area_vectors(positions, triangles)) * share).sum()


@pytest.mark.long
@pytest.mark.parametrize("importer", IMPORTERS)
def test_it_fits_as_blender_does_after_any_importer(language, dress, package, in_blender, importer):
    matrix = IMPORTERS[importer]
    if language == "GDScript" and np.linalg.det(matrix) < 0:
        matrix = matrix @ np.diag([1, 1, -1])  # Godot never mirrors, so turn it round instead
    given = list(imported(engines.surfaces(package / "wardrobe.glb"), matrix))
    steps = STEPS if importer == "as written" else STEPS[:2]  # the axes matter once for each method
    (_, *states), back = dress((package, given, steps, np.linalg.det(matrix) < 0))[0], np.linalg.inv(matrix).T
    for state, expected in zip(states, in_blender[: len(steps)], strict=True):
        assert state["error"] is None
        for (node, positions, triangles), found in zip(given, state["surfaces"], strict=True):
            assert found["visible"] == (layer_names(package)[node] in expected), node
            if found["visible"] and node != "Button":
                rest, moved, clip = expected[layer_names(package)[node]]
                vertex, result = nearest(rest, positions @ back), np.reshape(found["positions"], (-1, 3)) @ back
                errors = length(result[: len(vertex)] - positions @ back - moved[vertex])
                errors = errors[np.unique(vertex, return_index=True)[1]]  # the model repeats vertices at seams
                assert np.percentile(errors, 99) < 5e-4, node  # rounding can make a grazing ray hit or miss
                left = length(area_vectors(result, np.reshape(found["indices"], (-1, 3)).astype(int))).sum()
                # A package's rounding moves a cut by up to 1 mm, which is much of a small remnant.
                assert left == pytest.approx(area_in_sight(result, triangles, clip[vertex]), rel=5e-3, abs=1e-4), node


def test_shape_keys_are_pressed_back_as_in_blender(dress, package, coarse_file):
    scene, given = Scene(packages.mannequin(coarse_file)), engines.surfaces(package / "wardrobe.glb")
    scene["Rig"].data.pose_position, trousers = "REST", scene["Trousers"]
    api.configure(scene.body, push=False)
    api.wear(scene.body, scene.all(*SOFT))
    before = moves(trousers)
    scene.morph(1)
    number = [surface[0] for surface in given].index("Trousers")
    vertex = nearest(arrays.positions(trousers.data) @ Y_UP.T, given[number][1])
    found = np.reshape(dress((package, given, STEPS[:1], False))[0][1]["surfaces"][number]["heavier"], (-1, 3))
    assert length(found).max() > 0.003
    assert length(found[: len(vertex)] - ((moves(trousers) - before) @ Y_UP.T)[vertex]).max() < 5e-4


def test_hair_moves_by_its_offset_but_not_through_a_hat(dress, package):
    given = engines.surfaces(package / "wardrobe.glb")
    steps = [
        {"wear": worn, "classic": False, "offsets": {HAIR: offset, LOOSE_HAIR: offset}}
        for worn in ([HAIR], [HAIR, HAT], [LOOSE_HAIR])
        for offset in (0, 0.03, -0.01)
    ]
    states = dress((package, given, steps, False))[0][1:]

    def moved(name, step):
        """Its vertices with no offset, and their moves."""
        number, count = next((n, len(surface[1])) for n, surface in enumerate(given) if surface[0] == name)
        before, after = (np.reshape(states[n]["surfaces"][number]["positions"], (-1, 3)) for n in (step // 3 * 3, step))
        return before[:count], after[:count] - before[:count]

    for name, step, offset in ((HAIR, 1, 0.03), (HAIR, 2, -0.01), (LOOSE_HAIR, 7, 0.03), (LOOSE_HAIR, 8, -0.01)):
        rest, move = moved(name, step)
        assert np.abs(move[:, 1]).max() == pytest.approx(abs(offset), rel=0.1)
        assert move[rest[:, 1].argmax(), 1] == pytest.approx(max(offset, 0), abs=1e-3)  # the crown stays on the head
    (rest, under), hat = moved(HAIR, 4), next(s[1] for s in given if layer_names(package)[s[0]] == HAT)
    assert rest[:, 1].max() + 0.03 > hat[:, 1].max() > (rest + under)[:, 1].max()
    assert under[:, 1].max() == pytest.approx(0.03, abs=3e-3)


def edit_manifest(change):
    def edit(folder, _):
        manifest = json.loads((folder / "wardrobe.json").read_bytes())
        change(manifest)
        (folder / "wardrobe.json").write_text(json.dumps(manifest))

    return edit


def edit_file(pattern, change):
    def edit(folder, _):
        path = next(folder.glob(pattern))
        path.write_bytes(change(path.read_bytes())) if change else path.unlink()

    return edit


def edit_surface(name, change):
    def edit(_, surfaces):
        surfaces[:] = [change(*surface) if surface[0] == name else surface for surface in surfaces]

    return edit


def scribble(data):
    return data[:300] + b"scribble" + data[308:]


def dent(name, positions, triangles):
    return name, positions + 0.002 * (np.arange(len(positions)) == 7)[:, None], triangles


# What is wrong, whether that shows at once or only when the Vest is worn, and words of the message.
DAMAGE = [
    (edit_manifest(lambda manifest: manifest.update(version=4)), True, "is version 4; this runtime reads up to 3"),
    (edit_manifest(lambda manifest: manifest.update(format="other")), True, "is not a wardrobe manifest"),
    (edit_manifest(lambda manifest: manifest["garments"][1].pop("gap")), True, "is damaged: garments.1.gap is missing"),
    (edit_manifest(lambda manifest: manifest["constants"].pop("skinSink")), True, "constants.skinSink is missing"),
    (edit_file("wardrobe.json", lambda data: data[:900]), True, "wardrobe.json is damaged"),
    (edit_file("wardrobe.json", None), True, "wardrobe.json cannot be loaded"),
    (edit_file("data/000-*", scribble), True, "Body-points.digifit is damaged"),
    (
        edit_surface("Vest", lambda _, *rest: ("Other", *rest)),
        True,
        'does not match its package: it has no mesh "Vest"',
    ),
    (edit_surface("Body", dent), True, 'does not match its package: "Body" has other vertices'),
    (edit_surface("Vest", dent), False, 'does not match its package: "Vest" has other vertices'),
    (edit_file("data/*Vest-points*", None), False, "Vest-points.digifit cannot be loaded"),
    (edit_file("data/*Vest-points*", lambda data: data[:-9]), False, "Vest-points.digifit is damaged"),
    (edit_file("data/*Vest-mask*", scribble), False, "Vest-mask.digifit is damaged"),
    (edit_file("data/*Vest-mask*", lambda _: b""), False, "Vest-mask.digifit is damaged"),
]


@pytest.mark.long
def test_a_bad_package_gets_a_clear_error_and_changes_nothing(dress, package, tmp_path):
    # A few faces of each are enough to tell whether it has changed.
    whole, cases = [(*rest, faces[:20]) for *rest, faces in engines.surfaces(package / "wardrobe.glb")], []
    steps = [{"wear": worn, "classic": False} for worn in (["Sweater"], ["Trousers", "Vest"], ["Cape"], ["Boots"])]
    for number, (damage, _, _) in enumerate(DAMAGE):
        folder, surfaces = shutil.copytree(package, tmp_path / str(number)), list(whole)
        damage(folder, surfaces)
        cases.append((folder, surfaces, steps, False))
    for (_, at_once, words), case, states in zip(DAMAGE, cases, dress(*cases), strict=True):
        if at_once:
            assert words in str(states[0]["error"])
            for (_, positions, triangles), found in zip(case[1], states[0]["surfaces"], strict=True):
                assert found["visible"] and found["indices"] == triangles.ravel().tolist()
                assert np.allclose(found["positions"], positions.ravel(), atol=1e-6)
        else:  # until then, its data is not read
            assert [state["error"] is None for state in states] == [True, True, False, False, True]
            assert words in str(states[2]["error"])
            assert 'there is no garment "Cape"' in states[3]["error"]
            assert states[1]["surfaces"] == states[2]["surfaces"] == states[3]["surfaces"] != states[4]["surfaces"]


def test_a_manifest_may_be_saved_by_another_editor(dress, package, tmp_path):
    folder = shutil.copytree(package, tmp_path / "edited")
    text = json.dumps(json.loads((folder / "wardrobe.json").read_bytes()), indent=4, ensure_ascii=False)
    (folder / "wardrobe.json").write_text(text, encoding="utf-8-sig", newline="\r\n")
    surfaces, steps = engines.surfaces(package / "wardrobe.glb"), [{"outfit": "Autumn <b>", "classic": False}]
    edited, original = dress((folder, surfaces, steps, False), (package, surfaces, STEPS[:1], False))
    assert edited == original and edited[1]["error"] is None


def test_a_package_of_version_2_is_still_worn(dress, tmp_path):
    """The zip is as that release wrote it. Its hair has no slides, and moves straight."""
    shutil.unpack_archive(ROOT / "tests" / "data" / "package-2.zip", tmp_path)
    given, worn = engines.surfaces(tmp_path / "wardrobe.glb"), ["Trousers", "Boots", HAIR]
    steps = [{"wear": worn, "classic": False, "offsets": {HAIR: offset}} for offset in (0, -0.01)]
    _, before, after = dress((tmp_path, given, steps, False))[0]
    assert before["error"] is after["error"] is None
    for (node, _, triangles), old, new in zip(given, before["surfaces"], after["surfaces"], strict=True):
        assert new["visible"] == (node != "Hat")
        assert (len(new["indices"]) < 0.9 * triangles.size) == (node in ("Body", "Trousers"))
        moves = np.reshape(np.subtract(new["positions"], old["positions"]), (-1, 3))
        assert np.allclose(moves, (0, -0.01 * (node == HAIR), 0), atol=1e-6)

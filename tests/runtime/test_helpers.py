"""Poses that are in no clip: the runtimes against the reference, and what a camera then sees."""

import json
import shutil
from contextlib import ExitStack
from typing import NamedTuple

import bpy
import numpy as np
import pytest
from runtime import needs
from support import ASSETS, Scene, needs_assets, stride

from digifit_addon import api
from digifit_addon.blender import arrays, vertex_groups
from digifit_addon.blender.stage import open_stage
from digifit_addon.engine import capsules
from digifit_addon.engine.check import inspection
from digifit_addon.engine.helper_bones import skinned
from digifit_addon.engine.survey import surveyed
from digifit_addon.export import loose
from digifit_addon.geometry.mesh import length
from tools import engines

pytestmark = pytest.mark.slow
Y_UP = np.array([(1, 0, 0, 0), (0, 0, 1, 0), (0, -1, 0, 0), (0, 0, 0, 1.0)])
OUTFITS = ("five layers", "miniskirt over jeans", "dress over tee", "jacket over blouse")
TOLERANCE = 5e-4
POKE_DEPTH = 0.03  # as the acceptance checks count


class Case(NamedTuple):
    model: object
    entries: list  # as a package's manifest has them
    poses: list  # of each bone's move since rest, by name

    def job(self, **more):
        poses = [{name: move.ravel().tolist() for name, move in pose.items()} for pose in self.poses]
        return {"model": self.model, "entries": self.entries, "poses": poses, **more}


def exported(scene, path, poses, **options):
    entries, rig = [], loose.Rigger.rig

    def noting(rigger, copies, *more):
        described = rigger.entries(copies, garments := rig(rigger, copies, *more))
        entries.extend({"meshes": [{"node": obj.name}], **entry} for obj, entry in described.items())
        return garments

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(loose.Rigger, "rig", noting)
        api.export_applied(scene.body, path, **options)
    return Case(path, entries, poses)


def pose_of(rig):
    bpy.context.view_layer.update()
    return {b.name: Y_UP @ arrays.matrix(b.matrix @ b.bone.matrix_local.inverted()) @ Y_UP.T for b in rig.pose.bones}


def joints(glb):
    """Their names, and their frames at rest."""
    (skin,), nodes = glb[0]["skins"], glb[0]["nodes"]
    start = glb[0]["bufferViews"][glb[0]["accessors"][skin["inverseBindMatrices"]]["bufferView"]].get("byteOffset", 0)
    inverses = np.frombuffer(glb[1], "<f4", 16 * len(skin["joints"]), start).reshape(-1, 4, 4).transpose(0, 2, 1)
    return dict(zip((nodes[joint]["name"] for joint in skin["joints"]), np.linalg.inv(inverses), strict=True))


def expected(case, place):
    """The first helper's frame, and in each pose the shifts of one garment's helpers along its axes."""
    described, names = case.entries[place]["helpers"], list(case.poses[0])
    limbs, bones = described["capsules"], described["bones"]
    frame, limb_names = joints(engines.read_glb(case.model))[bones[0]["name"]], [limb["bone"] for limb in limbs]

    def column(rows, key):
        return np.array([row[key] for row in rows])

    def covers(entries):
        own = (entry["limbs"].items() for entry in entries)
        return [{limb_names.index(n): capsules.Cover(*c) for n, c in each if n in limb_names} for each in own]

    ends = column(limbs, "ends").reshape(-1, 2, 3)
    limbs = capsules.Capsules(np.array([*map(names.index, limb_names)]), ends, column(limbs, "radii"))
    weights = np.array([[bone["weights"].get(name, 0) for name in names] for bone in bones])
    near = np.array([np.isin(np.arange(len(ends)), bone["near"]) for bone in bones])
    point, way, on, along = (column(bones, key) for key in ("point", "way", "on", "along"))
    feelers = capsules.Feelers(point, way, weights, near, on, along)
    under, over = covers(case.entries[:place]), covers(e for e in case.entries[place + 1 :] if not e.get("helpers"))
    poses = (np.linalg.inv(frame) @ [*pose.values()] @ frame for pose in case.poses)
    return frame, np.array([capsules.shifts(limbs, feelers, pose, under, over) for pose in poses])


def in_godot(folder, jobs):
    (folder / "project.godot").touch()
    shutil.copy(engines.RUNTIME / "godot" / "addons" / "digifit" / "helpers.gd", folder)
    return engines.ask(engines.godot(folder, "helpers_job.gd"), {"cases": jobs})


def in_three(_folder, jobs):
    return engines.ask(engines.node("helpers.mjs"), {"cases": jobs})


def changes(case, place, answer):
    """How each helper's matrix (3, 4) in an engine differs from that of the bone that it hangs on."""
    nodes = engines.read_glb(case.model)[0]["nodes"]
    parent = {nodes[child]["name"]: node["name"] for node in nodes for child in node.get("children", ())}
    names = [bone["name"] for bone in case.entries[place]["helpers"]["bones"]]
    for name in names:
        parent[name] = parent[parent[name]] if parent[name] in names else parent[name]
    moves = np.array([[np.subtract(pose[name], pose[parent[name]]) for name in names] for pose in answer["poses"]])
    return moves.reshape(len(moves), -1, 3, 4)


def require_agreement(case, answer):
    for place in (place for place, entry in enumerate(case.entries) if entry.get("helpers")):
        frame, wanted = expected(case, place)
        assert length(wanted).max() > 0.02
        assert length(changes(case, place, answer)[..., 3] - wanted @ frame[:3, :3].T).max() < TOLERANCE


@pytest.fixture(scope="module")
def mannequin(skirted_file, tmp_path_factory):
    """In a skirt over trousers, with a sweater that holds its top: without chains, and with them."""
    scene, folder, poses = Scene(skirted_file), tmp_path_factory.mktemp("helpers"), []
    scene.dress("Trousers", "Skirt", "Sweater", resolution=256)
    for angle in (0, 0.9, -0.7):
        stride(scene, angle)
        scene["Rig"].pose.bones["Shin.R"].rotation_euler.x = 2 * abs(angle)
        poses.append(pose_of(scene["Rig"]))
    return [exported(scene, folder / f"{swing}.glb", poses, swing=swing) for swing in (False, True)]


@needs.godot
def test_godot_gives_the_reference_and_springs_move_chains(mannequin, tmp_path):
    plain, swinging = in_godot(tmp_path, [mannequin[0].job(), mannequin[1].job(frames=20)])
    require_agreement(mannequin[0], plain)
    at_rest, striding, _ = np.abs(changes(mannequin[1], 1, swinging)[..., :3]).max((1, 2, 3))
    assert at_rest < 0.02 and striding > 0.2


@needs.node
def test_three_gives_the_reference(mannequin, tmp_path):
    for case, answer in zip(mannequin, in_three(tmp_path, [case.job() for case in mannequin]), strict=True):
        require_agreement(case, answer)


@needs.dotnet
def test_the_unity_core_gives_the_reference(mannequin, tmp_path):
    frame, wanted = expected(case := mannequin[0], 1)
    poses = [{name: np.linalg.inv(frame) @ move @ frame for name, move in pose.items()} for pose in case.poses]
    command = engines.dotnet(tmp_path, [*engines.CORE_SOURCES, engines.HARNESS / "dotnet" / "Helpers.cs"])
    assert length(engines.ask(command, case._replace(poses=poses).job(place=1)) - wanted).max() < TOLERANCE


def wrong(case, moves):
    """Pokes per million pixels, in the file's meshes as an engine's bones skin them."""
    tree, _ = glb = engines.read_glb(case.model)
    names, layers = list(joints(glb)), []
    pose = Y_UP.T @ np.array([np.r_[np.reshape(moves[name], (3, 4)), [(0, 0, 0, 1)]] for name in names])
    meshes = {node["name"]: tree["meshes"][node["mesh"]] for node in tree["nodes"] if "mesh" in node}
    for name in ("Body", *(entry["meshes"][0]["node"] for entry in case.entries)):
        (part,) = meshes[name]["primitives"]
        rest, bones, shares = (
            engines.accessor(glb, part["attributes"][k]) for k in ("POSITION", "JOINTS_0", "WEIGHTS_0")
        )
        weights, none = np.zeros((len(rest), len(names))), np.zeros(len(rest))
        np.add.at(weights, (np.arange(len(rest))[:, None], bones), shares)
        points, triangles = skinned(rest, weights, pose), engines.accessor(glb, part["indices"]).reshape(-1, 3)
        layers.append(inspection.Layer(points, triangles.astype(int), none - 1, True, none, none, points))
    body = bpy.data.objects["Body"]  # whole, since a poke is judged along the skin's normal
    weights = vertex_groups.read(body).under(names).dense()
    skin = skinned(arrays.positions(body.data) @ Y_UP[:3, :3].T, weights / weights.sum(1, keepdims=True), pose)
    with open_stage() as stage, ExitStack() as stack:
        survey = stack.enter_context(surveyed(stage, skin, arrays.triangles(body.data)))
        found = inspection.Inspector(layers, survey, stage, stack).look(range(2))
    return 1e6 * (found.blamed >= 0).mean()


@pytest.mark.long
@needs_assets
@needs.godot
@needs.node
def test_real_outfits_in_real_poses_that_are_in_no_clip(tmp_path, monkeypatch):
    scene, poses, cases = Scene(ASSETS / "wardrobe.blend"), [], []
    outfits = [json.loads((ASSETS / "wardrobe.json").read_text())["outfits"][name] for name in OUTFITS]
    garments, rig = sorted({name for outfit in outfits for name in outfit}), scene["Rig"]
    bpy.data.batch_remove([obj for obj in bpy.data.objects if obj.name not in ("Body", "Rig", *garments)])
    rig.animation_data_clear()
    for turns in [*json.loads((ASSETS / "poses.json").read_text())["wardrobe"].values(), {}]:
        for bone in rig.pose.bones:
            bone.rotation_mode, bone.rotation_quaternion = "QUATERNION", turns.get(bone.name, (1, 0, 0, 0))
        poses.append(pose_of(rig))
    scene.dress(*garments, resolution=256)
    for number, outfit in enumerate(outfits):
        api.wear(scene.body, scene.all(*outfit))
        cases.append(exported(scene, tmp_path / f"{number}.glb", poses[number % 2 : -1 : 2]))
    for engine in (in_three, in_godot):  # they agree, so one score serves both
        answers = engine(tmp_path, [case.job() for case in cases])
        for pair in zip(cases, answers, strict=True):
            require_agreement(*pair)
    monkeypatch.setattr(inspection, "BENEATH", POKE_DEPTH)
    scores = [wrong(case, pose) for case, answer in zip(cases, answers, strict=True) for pose in answer["poses"]]
    assert np.mean(scores) < 1000

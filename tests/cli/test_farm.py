"""--jobs and --scheduler, with real worker processes and a real Dask cluster on this machine."""

import os
import socket
import threading
import time
from concurrent.futures import Future

import numpy as np
import pytest
from support import ROOT, Scene, duplicate, needs_executable, needs_wheel, points

from digifit_addon import api, services
from digifit_addon.blender import arrays
from digifit_addon.cli import jobs
from digifit_addon.cli.farm import Farm
from digifit_addon.engine.check import inspection
from digifit_addon.store import pickling
from digifit_addon.wardrobe.bake import baking

FULL_SIZE = inspection.PIXELS
GARMENTS = ["Boots", "Hat"]
CLUSTER = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
BAKE = ("--body", "Body", "--resolution", "64", "--garments", *GARMENTS)


def stored_in(path):
    body = Scene(path).body
    assert set(api.status(body).states.values()) == {"BAKED"}
    return services.kept_maps(), [arrays.read(g.digifit.projection.data, "uv").tobytes() for g in api.garments(body)]


@pytest.mark.slow
def test_workers_give_what_one_process_gives(digifit, plain_file, tmp_path):
    digifit("bake", plain_file, *BAKE, "-o", "one.blend")
    result = digifit("bake", plain_file, *BAKE, "-o", "two.blend", "--jobs", "2")
    assert (sorted(result["baked"]), "2 of 2 done" in result["stderr"]) == (GARMENTS, True)
    assert stored_in("two.blend") == stored_in("one.blend")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["one.blend", "two.blend"]


@needs_executable
@pytest.mark.versions
def test_a_blender_executable_starts_workers_of_its_own(digifit, plain_file):
    result = digifit("bake", plain_file, *BAKE, "-o", "out.blend", "--jobs", "2")
    assert (sorted(result["baked"]), "2 of 2 done" in result["stderr"]) == (GARMENTS, True)
    assert len(stored_in("out.blend")[0]) == 2


@pytest.mark.long
@pytest.mark.slow
@pytest.mark.parametrize("what", [("--all", "outfits"), ("--saved", "Hat", "--frames", "5,10")])
def test_checks_are_shared_too(digifit, plain, monkeypatch, what):
    monkeypatch.setattr(inspection, "PIXELS", FULL_SIZE)  # as workers have it
    plain.dress("Hat", resolution=64)
    for name, outfit in (("Bare", []), ("Hat", [plain["Hat"]])):
        api.wear(plain.body, outfit)
        api.save_outfit(plain.body, name)
    plain.save("in.blend")
    words = ("check", "in.blend", *what, "--threshold", "1e6")
    assert digifit(*words, "--jobs", "1")["checks"] == digifit(*words)["checks"]


@pytest.mark.long
@needs_wheel
@pytest.mark.slow
def test_a_crash_costs_one_garment_and_an_interrupted_run_resumes(digifit, plain_file, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(
        "import os\n"
        "from digifit_addon import services\n"
        "def crash(body, garments, maps, bake=services.bake_apart):\n"
        "    return os.kill(os.getpid(), 9) if 'Hat' in [g.name for g in garments] else bake(body, garments, maps)\n"
        "services.bake_apart = crash\n"
    )
    monkeypatch.setenv("PYTHONPATH", f"{tmp_path}{os.pathsep}{ROOT}")
    words = ("bake", plain_file, *BAKE, "-o", "out.blend", "--jobs", "1")
    (tmp_path / "out.blend").touch(0o444)
    assert "read-only" in digifit(*words, code=2)["errors"][0]
    (tmp_path / "out.blend").unlink()
    monkeypatch.setattr(jobs, "supervise", lambda *_: {})  # Hat is not tried again
    result = digifit(*words, code=2)
    assert (result["baked"], result["failed"]) == (["Boots"], {"Hat": '"Hat" crashed Blender.'})


@pytest.mark.long
@needs_wheel
@pytest.mark.slow
def test_dask_gives_the_same_with_a_worker_killed_half_way(digifit, plain_file, monkeypatch):
    distributed, psutil = pytest.importorskip("distributed"), pytest.importorskip("psutil")
    digifit("bake", plain_file, *BAKE, "-o", "one.blend")
    with distributed.LocalCluster(n_workers=1, **CLUSTER) as cluster:
        victim, killed = psutil.Process(cluster.workers[0].pid), []

        def kill():
            for _ in range(600):
                if children := victim.children():
                    killed.extend(process.kill() for process in (victim, *children))
                    return
                time.sleep(0.1)

        (killer := threading.Thread(target=kill)).start()
        words = ("bake", plain_file, *BAKE, "--scheduler", cluster.scheduler_address)
        digifit(*words, "-o", "two.blend")
        killer.join()
        assert killed
    assert stored_in("two.blend") == stored_in("one.blend")


@needs_wheel
@pytest.mark.slow
@pytest.mark.parametrize("lost", ["workers", "scheduler"])
def test_a_lost_cluster_ends_the_run_and_finished_work_is_kept(digifit, plain_file, tmp_path, monkeypatch, lost):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr("digifit_addon.cli.cluster._OUTAGE", 1)
    with distributed.LocalCluster(n_workers=1, processes=False, protocol="tcp://", **CLUSTER) as cluster:
        submit = distributed.Client.submit

        def submit_and_lose(client, *_, **options):
            future = submit(client, str, resources={"none": 1}, **options)  # it waits, as behind other work
            cluster.scale(0) if lost == "workers" else cluster.close()
            return future

        monkeypatch.setattr(distributed.Client, "submit", submit_and_lose)
        (finished := tmp_path / ".a.blend.fit-garment-parts" / "earlier").parent.mkdir()
        finished.touch()
        words = "--garments", "Hat", "--character", "Body", "-o", "a.blend", "--scheduler", cluster.scheduler_address
        (error,) = digifit("fit-garment", plain_file, *words, code=2)["errors"]
    assert ("has no workers" if lost == "workers" else "stopped answering") in error
    assert (finished.exists(), "Finished work is kept" in error) == (True, True)


def test_every_job_checks_its_workers_version(tmp_path):
    job = jobs.Job("bake", "another", "", "", {}, {}).save(tmp_path / "job.json")
    assert "does not have this version" in jobs.supervise(str(job))


def test_results_arrive_although_the_disk_hides_them(empty, tmp_path):
    def submit(job):
        (future := Future()).set_result({key: pickling.pack([item]) for key, item in jobs.Job.load(job).items.items()})
        return future

    assert Farm(tmp_path, 2, submit).run("bake", {}, {"A": (1, ""), "B": (2, "")}, {}) == {"A": [1], "B": [2]}


@pytest.mark.slow
def test_a_scheduler_that_does_not_answer_is_named(digifit, baked_file, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr("digifit_addon.cli.cluster._PATIENCE", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        result = digifit("bake", baked_file, "-o", "a.blend", "--scheduler", address, code=2)
    assert f'"{address}" does not answer' in result["errors"][0]


def test_a_result_can_hold_nothing_but_records():
    assert pickling.unpack(pickling.pack(api.BakeResult(["A"]))) == api.BakeResult(["A"])
    for value in (print, api.remove):
        with pytest.raises(Exception, match="no place in a result"):
            pickling.unpack(pickling.pack(value))


@pytest.mark.slow
def test_a_second_bake_of_unchanged_input_projects_nothing(digifit, plain_file, monkeypatch):
    words = ("bake", plain_file, *BAKE[:-1], "-o", "out.blend")
    digifit(*words)
    with monkeypatch.context() as patch:
        patch.setattr(baking, "Baker", None)
        assert digifit(*words)["unchanged"] == ["Boots"]
    edited = Scene("out.blend")
    edited["Hat"].name = "Renamed"
    edited.save("out.blend")
    digifit(*words)
    assert Scene("out.blend")["Hat"]


@pytest.mark.slow
def test_garments_are_fitted_by_workers_too(digifit, plain):
    other = duplicate(plain.body, "Other")
    other.scale.x = 1.1
    plain.save("in.blend")
    words = ("fit-garment", "in.blend", "--garments", "Hat", "Boots", "--standard", "Body", "--character", "Other")
    shapes = []
    for more in ((), ("--jobs", "1")):
        assert digifit(*words, *more, "-o", "out.blend")["fitted"] == ["Hat on Other", "Boots on Other"]
        shapes.append(points(Scene("out.blend")["Boots on Other"]))
    assert np.allclose(*shapes, atol=1e-4)

"""Files and the command line, as people really meet them."""

import io
import json
import os
import stat
import sys
from pathlib import Path

import bpy
import pytest
from support import ROOT, Scene, needs_wheel, run, select

from digifit_addon import api, cli, services
from digifit_addon.store import files

pytest.importorskip("resource")


def listing(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*"))


@pytest.mark.long
@pytest.mark.parametrize(
    ("verb", "output"),
    [
        ("bake", "a.blend"),
        *(
            pytest.param(*row, marks=pytest.mark.slow)
            for row in (("apply", "a.glb"), ("apply", "a.fbx"), ("export", "."))
        ),
    ],
)
@needs_wheel
def test_a_full_disk_leaves_the_old_file(baked_file, tmp_path, verb, output):
    """In a process of its own: the limit would also stop pytest's files."""
    old = tmp_path / ("wardrobe.json" if verb == "export" else output)
    old.write_text("old")
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))"
    command = [sys.executable, "-c", f"{limit}; from digifit_addon.cli import script; script()"]
    ended = run([*command, verb, baked_file, "-o", tmp_path / output, "--json"], code=2, cwd=ROOT)
    assert "File too large" in json.loads(ended.stdout)["errors"][0]
    assert (listing(tmp_path), old.read_text()) == ([old.name], "old")


def test_read_only_outputs_are_refused(tmp_path):
    (tmp_path / "b").write_text("old")
    (tmp_path / "b").chmod(0o444)
    with pytest.raises(api.DigiFitError, match='b" is read-only'):
        files.write(tmp_path / "b", b"new")
    with pytest.raises(api.DigiFitError, match='b" is read-only'), files.filling(tmp_path, last="b") as draft:
        for name in "ab":
            (draft / name).write_text("new")
    assert (listing(tmp_path), (tmp_path / "b").read_text()) == (["b"], "old")


def test_links_are_written_through_and_permissions_kept(empty, tmp_path):
    real, link = tmp_path / "store" / "real.blend", tmp_path / "link.blend"
    files.write(real, b"old")
    real.chmod(0o640)
    link.symlink_to(real)
    api.save_blend(link)
    assert link.is_symlink()
    assert (stat.S_IMODE(real.stat().st_mode), real.stat().st_size > 1000) == (0o640, True)
    with files.filling(tmp_path, last="link.blend") as draft:
        (draft / "link.blend").write_text("new")
    assert (link.is_symlink(), real.read_text()) == (True, "new")


def test_a_replaced_blend_file_is_backed_up_unless_it_is_our_own_output(digifit, plain_file, tmp_path, monkeypatch):
    monkeypatch.setattr(bpy.context.preferences.filepaths, "save_version", 2)
    (tmp_path / "a.blend").write_text("newer")
    (tmp_path / "a.blend1").write_text("older")
    for gap in ("0.002", "0.003"):
        digifit(
            "bake", plain_file, "--body", "Body", "--garments", "Hat", "--resolution", 64, "--gap", gap, "-o", "a.blend"
        )
    assert [(tmp_path / f"a.blend{number}").read_text() for number in (1, 2)] == ["newer", "older"]


@pytest.mark.slow
def test_a_sheet_that_nobody_named_replaces_only_an_unchanged_one(digifit, baked, tmp_path):
    api.wear(baked.body, [baked["Hat"]])
    api.save_outfit(baked.body, "Hat")
    baked.save("in.blend")
    words = "check", "in.blend", "--all", "outfits", "--threshold", "1e6"
    assert [Path(digifit(*words)["output"]).name for _ in range(2)] == ["in-check.html"] * 2
    (sheet := tmp_path / "in-check.html").write_text(notes := "My notes" + sheet.read_text())
    assert (Path(digifit(*words)["output"]).name, sheet.read_text()) == ("in-check-2.html", notes)


def test_a_hairline_replaces_no_file_of_another_kind(plain, tmp_path):
    api.mark_hairline(plain["Standard"], plain.hairline)
    (tmp_path / "work.blend").write_text("mine")
    with pytest.raises(api.DigiFitError, match=r"work\.blend"):
        api.save_hairline(plain["Standard"], tmp_path / "work.blend")
    assert (tmp_path / "work.blend").read_text() == "mine"


def test_a_scratch_folder_is_for_one_run_at_a_time(tmp_path):
    with files.scratch(tmp_path / "parts") as first, files.scratch(tmp_path / "parts") as second:
        assert first != second
        (first / "result").touch()
    with files.scratch(tmp_path / "parts") as resumed:
        assert ((resumed / "result").exists(), second.exists()) == (True, False)


def test_new_files_and_folders_take_ordinary_permissions(tmp_path):
    (tmp_path / "usual").mkdir()
    (tmp_path / "usual" / "a").touch()
    with files.filling(tmp_path / "ours", last="a") as draft:
        files.write(draft / "a", b"")
    for name in ("", "a"):
        assert (tmp_path / "ours" / name).stat().st_mode == (tmp_path / "usual" / name).stat().st_mode


def test_only_our_earlier_files_are_deleted(tmp_path):
    folder = tmp_path / "package"
    for name in ("package/maps/old.png", "package/again", "package/mine.txt", "outside"):
        files.write(tmp_path / name, b"old")
    earlier = ["maps/old.png", "again", "gone", "../outside", str(tmp_path / "outside"), "", "\0"]
    with files.filling(folder, "again", earlier) as draft:
        (draft / "again").write_text("new")
    assert listing(tmp_path) == ["outside", "package", "package/again", "package/mine.txt"]


def test_two_runs_with_one_process_id_do_not_collide(tmp_path):
    with files.replacing(tmp_path / "a.glb") as first:
        first.write_text("a")
        files.write(tmp_path / "b.glb", b"b")
    with files.filling(tmp_path / "new", "c") as first, files.filling(tmp_path / "new", "d") as second:
        (first / "c").write_text("c")
        (second / "d").write_text("d")
    assert [path.read_text() for path in sorted(tmp_path.rglob("*")) if path.is_file()] == list("abcd")


@needs_wheel
def test_the_next_run_clears_a_killed_runs_drafts(tmp_path):
    script = """
import os, pathlib
from digifit_addon.store import files
with files.replacing(pathlib.Path(os.environ["OUT"], "a")) as one, files.filling(one.parent / "b", "c") as two:
    one.write_text("half")
    (two / "c").write_text("half")
    os.kill(os.getpid(), 9)
"""
    run([sys.executable, "-c", script], code=-9, cwd=ROOT, env={"OUT": str(tmp_path)})
    assert len(listing(tmp_path)) == 5
    files.write(tmp_path / "d", b"")
    assert listing(tmp_path) == ["d"]


@pytest.mark.parametrize(
    "words", [("export", "-o", ""), ("export", "--output="), ("bake", "-o", "a.blend", "--garments", "")]
)
def test_an_empty_argument_is_refused(digifit, baked_file, tmp_path, words):
    assert "is empty" in digifit(words[0], baked_file, *words[1:], code=2)["errors"][0]
    assert not listing(tmp_path)
    for verb in (services.garment_files, api.save_blend, api.open_blend):
        with pytest.raises(api.DigiFitError, match="not a file path"):
            verb("")


@pytest.mark.parametrize("ending", ["blend", pytest.param("glb", marks=pytest.mark.slow)])
def test_two_slashes_mean_the_blend_files_folder(digifit, baked, tmp_path, ending):
    (tmp_path / "scenes").mkdir()
    baked.save("scenes/in.blend")
    written = digifit("apply", "scenes/in.blend", "--outfit", "-o", f"//out/a.{ending}")["output"]
    assert Path(written) == tmp_path / "scenes" / "out" / f"a.{ending}"
    assert Path(written).is_file()


@pytest.mark.slow
def test_awkward_names_do_not_stop_the_other_garments(digifit, plain, tmp_path):
    select(plain["Hat"])
    bpy.ops.wm.obj_export(filepath=str(tmp_path / "hat.obj"), export_selected_objects=True, export_materials=False)
    latin, long = os.fsdecode(b"B\xe9ret.obj"), "x" * 300
    (tmp_path / "hat.obj").rename(latin)
    plain.save("in.blend")
    words = ("--body", "Body", "--resolution", "64", "--garments", latin, f"{long}.obj", latin[:-4], "Boots")
    result = digifit("bake", "in.blend", *words, "-o", f"{latin}.blend", code=2)
    assert sorted(result["baked"]) == ["Boots", "B\ufffdret"]
    assert ["too long" in result["errors"][0], "has no object" in result["errors"][1]] == [True, True]
    assert len(api.garments(Scene(f"{latin}.blend").body)) == 2
    for words in (("bake", f"{latin}.blend", "-o", f"{long}.blend"), ("check", f"{long}.blend")):
        assert long in digifit(*words, code=2)["errors"][0]


def test_names_survive_an_output_in_cp1252(monkeypatch, tmp_path):
    stream = io.TextIOWrapper(io.BytesIO(), "cp1252")
    monkeypatch.setattr(sys, "stdout", stream)
    monkeypatch.setattr(sys, "stderr", stream)
    assert cli.main(["check", str(tmp_path / "背心.blend")]) == 2
    assert rb"\u80cc\u5fc3.blend" in stream.buffer.getvalue()

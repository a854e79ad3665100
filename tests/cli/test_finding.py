"""--version, --all-garments, and files from an older Blender."""

import shutil
import tomllib

import bpy
import pytest
from small import plain_file  # noqa: F401
from support import ROOT, Scene

from digifit_addon import api, cli


def test_version(capfd):
    assert cli.main(["--version"]) == 0
    ours = tomllib.loads((ROOT / "blender_manifest.toml").read_text(encoding="utf-8"))["version"]
    assert capfd.readouterr().out == f"DigiFit {ours}, Blender {bpy.app.version_string}\n"


def test_all_garments_of_the_file(digifit, plain):
    bpy.data.batch_remove(plain.all("Trousers", "Sweater", "T-Shirt", "Skirt", "Vest", "Boots"))
    plain.save("in.blend")
    bake = "bake", "in.blend", "--all-garments", "--resolution", "64", "-o", "out.blend"
    assert '"Body", "Standard"' in digifit(*bake, code=2)["errors"][0]
    result = digifit(*bake, "--body", "Body")
    assert (sorted(result["baked"] + result["unchanged"]), result["warnings"]) == (["Bob on Body", "Hat"], [])
    assert api.worn(Scene("out.blend").body) == [plain["Hat"]]
    fit = "fit-garment", "out.blend", "--all-garments", "-o", "fit.blend", "--character"
    assert digifit(*fit, "Standard")["fitted"] == ["Hat on Standard"]
    assert "bodies: none" in digifit(*fit, "Body", code=2)["errors"][0]


@pytest.mark.skipif(bpy.app.version < (4, 3), reason="the file is from this Blender")
def test_saving_under_a_newer_blender_is_warned_of_first(digifit):
    shutil.copy(ROOT / "tests" / "data" / "format-2.blend", "old.blend")
    result = digifit("apply", "old.blend", "--body", "Body", "--outfit", "-o", "new.blend")
    assert '"old.blend" came from Blender 4.2' in result["warnings"][-1]
    assert result["warnings"][-1] in result["stderr"]

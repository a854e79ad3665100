"""The viewer in a browser, three.js' shadows and types, and packages of version 1."""

import json
import re
import shutil
import zipfile

import numpy as np
import pytest
from runtime import needs, packages
from support import ROOT, Scene

from digifit_addon import api
from digifit_addon.engine.check import inspection
from digifit_addon.export import engines as runtimes
from tools import engines

pytestmark = pytest.mark.slow


@pytest.mark.long
@needs.browser
def test_the_viewer(coarse_file, tmp_path, monkeypatch):
    engines.run(ROOT / "tools" / "bundle-three.sh", tmp_path / "three.bundle.js")
    monkeypatch.setattr(runtimes, "THREE", tmp_path / "none.js")
    (tmp_path / "viewer.html").write_bytes(runtimes.viewer())
    monkeypatch.setattr(runtimes, "THREE", tmp_path / "three.bundle.js")
    folder = api.export_wardrobe(Scene(packages.mannequin(coarse_file)).body, tmp_path / "衣橱 #1", engine="WEB").parent
    job = {"folder": folder, "unbundled": tmp_path, "scratch": tmp_path, "outfit": packages.WORN}
    job["vestMask"] = next(folder.glob("viewer/*Vest-mask*")).relative_to(folder)
    failures = engines.ask(engines.browser("viewer.mjs"), job)
    assert len(failures) == 12
    assert not any(failures.values()), "\n".join(f"{name}: {text}" for name, text in failures.items() if text)


def test_the_viewer_asks_the_web_for_the_threejs_that_is_tested():
    tested = json.loads((engines.HARNESS / "package.json").read_bytes())["devDependencies"]["three"]
    assert set(re.findall(r"three@([\d.]+)/", (runtimes.RUNTIME / "web" / "viewer.html").read_text("utf-8"))) == {
        tested
    }


@pytest.mark.long
@needs.browser
@pytest.mark.parametrize("webgpu", [False, True], ids=["WebGL", "WebGPU"])
def test_shadows_are_clipped_by_both_routes(coarse_file, webgpu):
    folder = packages.exported(packages.mannequin(coarse_file), "WEB")
    found = packages.in_page([folder], "in-three.js", "shadows", outfit=packages.SOFT, webgpu=webgpu)
    assert found.keys() == {"PointLight", "DirectionalLight"}
    for dark in found.values():
        assert 10 < dark["geometry"] < dark["whole"] / 2, found
        assert dark["shader"] == pytest.approx(dark["geometry"], rel=0.05), found


@needs.browser
def test_materials_keep_their_own_shaders_after_add_clip(coarse_file):
    folder = packages.exported(packages.mannequin(coarse_file), "WEB")
    assert packages.in_page([folder], "in-three.js", "ownShaders") == [51, 204]


@needs.node
def test_the_manuals_example_has_the_right_types(coarse_file, tmp_path):
    for path in packages.exported(packages.mannequin(coarse_file), "WEB").glob("*.d.ts"):
        shutil.copy(path, tmp_path)
    (tmp_path / "node_modules").symlink_to(engines.HARNESS / "node_modules")
    example = re.search(r"```ts\n(.*?)```", (ROOT / "docs" / "runtimes.md").read_text("utf-8"), re.DOTALL)[1]
    more = """
        import * as tsl from "three/tsl";
        import { addClip } from "./digifit.js";
        import { MeshBasicMaterial } from "three";
        await Wardrobe.load("wardrobe.json", undefined, { route: "shader", tsl });
        wardrobe.worn[0].meshes[0].mesh.material = addClip(new MeshBasicMaterial(), tsl);
        // @ts-expect-error
        wardrobe.settings.method = "OTHER";
    """
    (tmp_path / "example.ts").write_text(example + more)
    options = ["--strict", "--noEmit", "--target", "es2022", "--module", "preserve", "--types", ""]
    assert engines.run(tmp_path / "node_modules/.bin/tsc", *options, "example.ts", cwd=tmp_path) == ""


@needs.browser
def test_a_package_of_the_first_release_is_fitted_much_as_its_own_runtime_did(tmp_path):
    """The zip is as that release wrote it, with its digifit.js."""
    with zipfile.ZipFile(ROOT / "tests" / "data" / "package-1.zip") as archive:
        archive.extractall(tmp_path / "old")
    (tmp_path / "digifit.js").write_text(runtimes.joined("digifit.js"), encoding="utf-8")
    job = {"outfit": ["Trousers", "Sweater", "Bob on Body", "Hat"], "hair": "Bob on Body"}
    old, new = (
        packages.in_page(f, "in-three.js", "fitted", **job) for f in ([tmp_path / "old"], [tmp_path, tmp_path / "old"])
    )
    (old, new), seen = np.array([old, new]), np.array(old)[..., 3] <= 0
    assert seen.sum() > 2000
    assert np.abs(old - new)[1].max() < 1e-5  # Classic
    assert (seen == (new[..., 3] <= 0)).mean() > 0.995
    moves = np.linalg.norm((old - new)[0, seen[0], :3], axis=1)
    print("moved", np.percentile(moves, [50, 90, 95, 99, 100]), (seen == (new[..., 3] <= 0)).mean())
    assert np.percentile(moves, 90) < 0.001


@needs.browser
def test_the_contact_sheet(coarse_file, tmp_path, monkeypatch):
    monkeypatch.setattr(inspection, "PIXELS", 200)
    scene = Scene(packages.mannequin(coarse_file))
    api.wear(scene.body, [], shrink=False, clip=False)
    outfits = {"One": scene.all("Trousers", "Boots"), "Two": scene.all("Boots", "Sweater", "Vest")}
    api.write_contact_sheet(scene.body, api.check_outfits(scene.body, outfits), tmp_path / "sheet.html")
    found = engines.ask(engines.browser("sheet.mjs"), {"folder": tmp_path})
    assert "Trousers shows through Boots" in found["captions"]
    assert len({colour for name, colour in found["key"] if name == "Boots"}) == 1
    assert len({colour for _, colour in found["key"]}) == len({name for name, _ in found["key"]}) == 5
    assert found["zoom"] == [640, 480, 0]

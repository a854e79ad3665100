"""The three.js module in headless Chromium against Cycles, and the HLSL include in a compiler."""

import json
import os
import queue
import re
import shutil
import subprocess
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote

import bpy
import numpy as np
import pytest
from support import ASSETS, OUTFIT, Scene, flat_colour, needs_assets, render, run

from digifit_addon import api
from digifit_addon.blender import arrays, compat
from digifit_addon.core import encoding
from digifit_addon.export.package import RUNTIME

HERE = Path(__file__).parent
THREE = HERE / "node_modules" / "three"
CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
needs_browser = pytest.mark.skipif(not (CHROMIUM and THREE.is_dir()), reason="needs Chromium, and npm for three.js")
SIZE = 500


def in_browser(package, jobs):
    results = queue.Queue()

    class Handler(SimpleHTTPRequestHandler):
        def translate_path(self, path):
            path = unquote(path)
            return str(THREE / path[len("/three/") :] if path.startswith("/three/") else package / path.lstrip("/"))

        def do_POST(self):
            results.put(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))

        def log_message(self, *_):
            pass

    shutil.copy(HERE / "harness.html", package)
    (package / "jobs.json").write_text(json.dumps(jobs))
    viewer = package / "viewer.html"
    version = json.loads((THREE / "package.json").read_bytes())["version"]
    viewer.write_bytes(re.sub(f'https://[^"]*three@{version}/'.encode(), b"/three/", viewer.read_bytes()))
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    flags = "--headless --enable-unsafe-swiftshader --no-first-run --disable-background-networking --disable-quic"
    flags += " --disable-component-update --disable-sync" + " --no-sandbox" * (
        hasattr(os, "geteuid") and os.geteuid() == 0
    )
    url = f"http://127.0.0.1:{server.server_port}/harness.html"
    command = [CHROMIUM, *flags.split(), f"--user-data-dir={package / 'profile'}", "--remote-debugging-port=0", url]
    browser = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        result = results.get(timeout=180)
    finally:
        browser.terminate()
        browser.wait()
        server.shutdown()
        server.server_close()
    assert "error" not in result, result["error"]
    return result


def agreement(scene, outfit, folder, frame, hair=None):
    """Per view: the share of the character's pixels, silhouettes aside, that show the same layer."""
    api.export_wardrobe(scene.body, folder)
    for number, obj in enumerate([scene.body, *outfit], start=1):
        flat_colour(obj, (number / 10, 0, 0))
    api.wear(scene.body, outfit)
    jobs, expected, offset = [], [], hair and compat.get_input(hair.modifiers["DigiFit Hair"], "Offset")
    for method, at, morph, azimuth in (
        ("ADAPTIVE", 1, 0, 0),
        ("ADAPTIVE", frame, 1, 140),
        ("CLASSIC", 1, 0, 200),
        ("CLASSIC", frame, 0, 30),
    ):
        lift = -0.01 if hair and at == 1 and method == "CLASSIC" else 0
        if hair:
            compat.set_inputs(hair.modifiers["DigiFit Hair"], {"Offset": offset + lift})
        api.configure(scene.body, method=method)
        bpy.context.scene.frame_set(at)
        for obj in (scene.body, *outfit):
            if obj.data.shape_keys:
                obj.data.shape_keys.key_blocks["Heavier"].value = morph
        expected.append(np.rint(render(size=SIZE, azimuth=azimuth)[..., 0] * 10))
        names, time = [obj.name for obj in outfit], at / bpy.context.scene.render.fps
        jobs.append(
            {
                "method": method,
                "outfit": names,
                "time": time,
                "morph": morph,
                "azimuth": azimuth,
                "size": SIZE,
                "hair": lift,
            }
        )
    result, shares = in_browser(folder, jobs), []
    for ours, theirs in zip(expected, np.reshape(result["views"], (-1, SIZE, SIZE)), strict=True):
        inner = np.all([np.roll(ours, shift, axis) > 0 for shift in (-1, 0, 1) for axis in (0, 1)], axis=0)
        shares.append((ours == theirs)[inner].mean())
    print("agreement", shares)
    return shares, result["viewer"]


@needs_browser
@pytest.mark.once
def test_threejs_agrees_with_blender_and_the_viewer_toggles(baked, tmp_path):
    hair = baked.hair("OFFSET")
    api.add_garment(baked.body, hair, covers=False)
    api.configure_garment(baked.body, baked["Vest"], gap=0.002)
    arrays.add_group(baked.body, "DigiFit Hide", (arrays.positions(baked.body.data)[:, 0] > 0.57) * 1.0)
    api.bake(baked.body)
    baked["Hat"].name = "<i>帽</i>"
    shares, viewer = agreement(baked, [*baked.all(*OUTFIT), hair, baked["<i>帽</i>"]], tmp_path, 10, hair)
    assert min(shares) >= 0.999
    assert viewer["after"] == viewer["before"][:-1]
    assert "<i>帽</i>" in viewer["labels"]


@needs_browser
@needs_assets
@pytest.mark.once
def test_threejs_agrees_on_a_real_outfit(tmp_path):
    scene, names = Scene(ASSETS / "wardrobe.blend"), ("Briefs", "LoosePants", "Boots", "Sweater", "Coat")
    scene.dress(*names, resolution=1024)
    for obj in bpy.data.objects:
        obj.hide_render = obj.name not in ("Body", *names)
    assert min(agreement(scene, scene.all(*names), tmp_path, 10)[0]) >= 0.999


@pytest.mark.skipif(not shutil.which("glslangValidator"), reason="needs glslangValidator")
@pytest.mark.parametrize(("stage", "entry"), [("vert", "vertex"), ("frag", "fragment")])
def test_hlsl_compiles(tmp_path, stage, entry):
    options = ["-D", "-V", "-S", stage, "-e", entry, f"-I{RUNTIME}", "-o", tmp_path / "out.spv"]
    run(["glslangValidator", *options, HERE / "shader.hlsl"])
    assert (tmp_path / "out.spv").stat().st_size > 200


def test_hlsl_constants_are_the_products():
    found = re.findall(r"static const \w+ DIGIFIT_(\w+) = (?:float2)?(.*);", (RUNTIME / "DigiFit.hlsl").read_text())
    assert len(found) == 10
    for name, value in found:
        assert eval(value) == getattr(encoding, name)

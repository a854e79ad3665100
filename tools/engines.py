"""Running the engines that packages are for. Tests and benchmarks give each a job in JSON, and get JSON back."""

import json
import os
import shutil
import struct
import subprocess
import tempfile
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from digifit_addon.geometry.mesh import Array

ROOT = Path(__file__).resolve().parent.parent
HARNESS = ROOT / "tests" / "runtime"
RUNTIME = ROOT / "runtimes"
CORE_SOURCES = sorted((RUNTIME / "unity" / "Runtime" / "Core").glob("*.cs"))
_TYPES, _WIDTHS = {5121: "u1", 5123: "<u2", 5125: "<u4", 5126: "<f4"}, {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4}

Glb = tuple[dict[str, Any], bytes]
Surface = tuple[str, Array, Array]  # its node's name, positions and triangles


def _program(variable: str, *names: str) -> str | None:
    """The variable may name it. Otherwise it is on PATH, or where `make engines` puts it."""
    return next(filter(None, map(shutil.which, (os.environ.get(variable, ""), *names))), None)


NODE = _program("NODE", "node") if (HARNESS / "node_modules").is_dir() else None
CHROMIUM = NODE and _program("CHROMIUM", "chromium", "chromium-browser", "google-chrome")
GODOT = _program("GODOT", "godot", "/var/tmp/digifit-godot/godot")
DOTNET = _program("DOTNET", "dotnet", "/var/tmp/digifit-dotnet/lib/dotnet/dotnet")


def run(*command: object, cwd: Path | None = None) -> str:
    """What it printed."""
    done = subprocess.run(
        [str(part) for part in command], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=400, cwd=cwd
    )
    printed = done.stdout.decode(errors="replace")
    if done.returncode or "SCRIPT ERROR" in printed:  # Godot goes on after those
        raise RuntimeError(printed[-6000:])
    return printed


def ask(command: Sequence[object], job: object) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        question, answer = Path(folder, "job.json"), Path(folder, "answer.json")
        question.write_text(json.dumps(job, default=str), encoding="utf-8")
        run(*command, question, answer)
        return json.loads(answer.read_bytes())


def node(script: str) -> list[object]:
    return [NODE, HARNESS / "web" / script]


def browser(script: str) -> list[object]:
    return [*node(script), CHROMIUM]


def godot(project: Path, script: str, window: bool = False) -> list[object]:
    """The script is put in the project, whose files it then sees as res://."""
    for name in (script, "job.gd"):
        shutil.copy(HARNESS / "godot" / name, project)
    screen = ["xvfb-run", "-a", GODOT, "--audio-driver", "Dummy"] if window else [GODOT, "--headless"]
    return [*screen, "--path", project, "--script", script, "--"]


def dotnet(folder: Path, sources: Sequence[Path], as_unity: bool = False) -> list[object]:
    """Compile as C# 9, which Unity has. The compiler is called directly, since a project file would want NuGet.

    as_unity makes a library against .NET Standard 2.1, with nothing to run.
    """
    home = Path(DOTNET).resolve().parent
    pack = "NETStandard.Library.Ref" if as_unity else "Microsoft.NETCore.App.Ref"
    references = max(home.glob(f"packs/{pack}/*/ref/net*"))
    options = ["-nologo", "-optimize", "-langversion:9", "-warnaserror", f"-out:{folder / 'job.dll'}"]
    options += ["-target:library"] * as_unity
    compiler = max(home.glob("sdk/*/Roslyn/bincore/csc.dll"))
    run(DOTNET, compiler, *options, *(f"-r:{path}" for path in references.glob("*.dll")), *sources)
    framework = {"name": "Microsoft.NETCore.App", "version": references.parent.parent.name}
    # Unity compiles everything in full, from the first call.
    switches = {"System.Globalization.Invariant": True, "System.Runtime.TieredCompilation": False}
    settings = {"runtimeOptions": {"framework": framework, "configProperties": switches}}
    (folder / "job.runtimeconfig.json").write_text(json.dumps(settings))
    return [DOTNET, folder / "job.dll"]


def read_glb(path: Path) -> Glb:
    data = path.read_bytes()
    size = struct.unpack("<I", data[12:16])[0]
    return json.loads(data[20 : 20 + size]), data[28 + size :]


def accessor(glb: Glb, number: int) -> Array:
    tree, blob = glb
    found = tree["accessors"][number]
    start, width = tree["bufferViews"][found["bufferView"]].get("byteOffset", 0), _WIDTHS[found["type"]]
    return np.frombuffer(blob, _TYPES[found["componentType"]], found["count"] * width, start).reshape(-1, width)


def surfaces(path: Path) -> list[Surface]:
    """Each primitive of a GLB."""
    tree, _ = glb = read_glb(path)
    return [
        (node["name"], accessor(glb, part["attributes"]["POSITION"]), accessor(glb, part["indices"]).reshape(-1, 3))
        for node in tree["nodes"]
        if "mesh" in node
        for part in tree["meshes"][node["mesh"]]["primitives"]
    ]


def garment_file(path: Path, folder: Path) -> tuple[dict[str, Any], Path]:
    """Its manifest, and its model, which is put in that folder."""
    with zipfile.ZipFile(path) as archive:
        manifest = json.loads(archive.read("garment.json"))
        return manifest, Path(archive.extract(manifest["model"], folder))


def case(folder: Path, given: Sequence[Surface], steps: Sequence[object], mirrored: bool) -> dict[str, object]:
    """One case of the job for dress.mjs, Dress.cs and dress.gd."""
    listed = [{"node": node, "positions": p.ravel().tolist(), "indices": t.ravel().tolist()} for node, p, t in given]
    return {"folder": folder, "surfaces": listed, "steps": steps, "mirrored": bool(mirrored)}

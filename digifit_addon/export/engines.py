"""The runtime and the viewer that go into a package."""

import base64
import hashlib
import os
import re
import zlib
from collections.abc import Mapping
from pathlib import Path

# Inside the package once it is built, and beside it in a checkout.
RUNTIME = next(filter(Path.is_dir, (folder / "runtimes" for folder in Path(__file__).resolve().parents[1:3])))
ENGINES = ("WEB", "GODOT", "UNITY")
# Godot and Unity would import a .png as a picture, compress it, and ship only that.
DATA_ENDINGS = {"GODOT": ".digifit", "UNITY": ".bytes"}
GODOT_PROJECT = "project.godot"
STARTERS = (GODOT_PROJECT, "wardrobe_example.gd", "wardrobe_example.tscn")  # for the user to build on

_GODOT_SCRIPT = "addons/digifit/digifit_wardrobe.gd"
_WEB, _UNITY_PACKAGE = RUNTIME / "web", "com.digifit.runtime"
THREE = _WEB / "three.bundle.js"  # put there by `make build` and `make wheel`
_OWN_IMPORT = re.compile(r'^import \{[^}]*\} from "\./(.*)";\n', re.MULTILINE)
_THREE_IMPORT = re.compile(r'^import (\{[^}]*\}) from "three[^"]*";', re.MULTILINE)
_EXPORT = re.compile(r"^export (\{.*\n)?", re.MULTILINE)

Files = dict[str, bytes]


def runtime(engine: str, kind: str, folder: Path) -> Files:
    """By their paths in a package in that folder."""
    licence = (RUNTIME / "LICENSE").read_bytes()
    if engine == "GODOT":
        found = _folder(RUNTIME / "godot") | {"addons/digifit/LICENSE": licence}
        scene = found["wardrobe_example.tscn"].replace(b".glb", f".{kind.lower()}".encode())
        if other := _other_addon(folder.resolve()):  # Godot refuses a second copy of a class
            found = {name: contents for name, contents in found.items() if name in STARTERS}
            scene = scene.replace(_GODOT_SCRIPT.encode(), other.encode())
        return found | {"wardrobe_example.tscn": scene}
    if engine == "UNITY":
        found = _folder(RUNTIME / "unity") | {"LICENSE.md": licence}
        return {f"{_UNITY_PACKAGE}/{name}": contents for name, contents in (found | _meta_files(found)).items()}
    types = {path.name: path.read_bytes() for path in _WEB.glob("*.d.ts")}
    modules = {name: joined(name).encode() for name in ("digifit.js", "digifit-core.js", "digifit-worker.js")}
    return {"digifit-LICENSE.txt": licence} | modules | types


def _other_addon(folder: Path) -> str | None:
    """The path from this folder to the add-on's script, if the Godot project round it has that elsewhere."""
    project = next((place for place in (folder, *folder.parents) if (place / GODOT_PROJECT).is_file()), None)
    for path in sorted(project.rglob(Path(_GODOT_SCRIPT).name)) if project else ():
        inside = [place for place in path.parents if project in place.parents]
        unseen = any(
            place.name.startswith(".") or (place / ".gdignore").exists() or (place / GODOT_PROJECT).exists()
            for place in inside
        )
        if path != folder / _GODOT_SCRIPT and not unseen:
            return Path(os.path.relpath(path, folder)).as_posix()
    return None


def _folder(folder: Path) -> Files:
    paths = sorted(filter(Path.is_file, folder.rglob("*")))
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def _meta_files(files: Files) -> Files:
    """Unity ignores what has no .meta file in a package from git or a tarball. Scenes refer to scripts by these ids."""
    folders = {parent.as_posix() for name in files for parent in Path(name).parents[:-1]}
    found = {}
    for name in (*files, *sorted(folders)):
        guid = hashlib.sha256(f"{_UNITY_PACKAGE}/{name}".encode()).hexdigest()[:32]
        found[f"{name}.meta"] = (
            f"fileFormatVersion: 2\nguid: {guid}\n" + "folderAsset: yes\n" * (name in folders)
        ).encode()
    return found


def joined(name: str) -> str:
    """A module with its own imports written in, so that it is one file to copy or replace."""
    imported: set[str] = set()

    def once(found: re.Match[str]) -> str:
        new = [each for each in re.findall(r"\w+", found[1]) if each not in imported]
        imported.update(new)
        return found[0].replace(found[1], f"{{ {', '.join(new)} }}")

    return _THREE_IMPORT.sub(once, _written_out(name, set()))


def _written_out(name: str, seen: set[str]) -> str:
    def written_in(found: re.Match[str]) -> str:
        if found[1] in seen:
            return ""
        seen.add(found[1])
        return "\n" + _EXPORT.sub("", _written_out(found[1], seen))

    return _OWN_IMPORT.sub(written_in, (_WEB / name).read_text(encoding="utf-8"))


def viewer() -> bytes:
    """One page, since a page opened from disk cannot import modules."""
    page = (_WEB / "viewer.html").read_text(encoding="utf-8")
    page = page.replace("/* viewer.js */", _THREE_IMPORT.sub(r"const \1 = THREE;", joined("viewer.js")))
    return page.replace("/* three.js */", THREE.read_text(encoding="utf-8") if THREE.exists() else "").encode()


def viewer_copies(files: Mapping[str, bytes]) -> Files:
    """Nor can it read files, but it can run scripts."""
    script = b'document.currentScript.contents = "%b";\n'
    return {
        f"viewer/{name.replace('/', '-')}.js": script % base64.b64encode(zlib.compress(contents))
        for name, contents in files.items()
    }

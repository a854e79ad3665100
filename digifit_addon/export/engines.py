"""The runtime and the viewer that go into a package."""

import base64
import hashlib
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

_WEB, _UNITY_PACKAGE = RUNTIME / "web", "com.digifit.runtime"
THREE = _WEB / "three.bundle.js"  # put there by `make build` and `make wheel`
_OWN_IMPORT = re.compile(r'^import \{[^}]*\} from "\./(.*)";\n', re.MULTILINE)
_THREE_IMPORT = re.compile(r'^import (\{[^}]*\}) from "three[^"]*";', re.MULTILINE)
_EXPORT = re.compile(r"^export (\{.*\n)?", re.MULTILINE)

Files = dict[str, bytes]


def runtime(engine: str, kind: str) -> Files:
    """By their paths in the package."""
    licence = (RUNTIME / "LICENSE").read_bytes()
    if engine == "GODOT":
        found = _folder(RUNTIME / "godot")
        found["wardrobe_example.tscn"] = found["wardrobe_example.tscn"].replace(b".glb", f".{kind.lower()}".encode())
        return found | {"addons/digifit/LICENSE": licence}
    if engine == "UNITY":
        found = _folder(RUNTIME / "unity") | {"LICENSE.md": licence}
        return {f"{_UNITY_PACKAGE}/{name}": contents for name, contents in (found | _meta_files(found)).items()}
    types = {path.name: path.read_bytes() for path in _WEB.glob("*.d.ts")}
    modules = {name: joined(name).encode() for name in ("digifit.js", "digifit-core.js")}
    return {"digifit-LICENSE.txt": licence} | modules | types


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


def joined(name: str, seen: set[str] | None = None) -> str:
    """A module with its own imports written in, so that it is one file to copy or replace."""
    seen = set() if seen is None else seen

    def written_in(found: re.Match[str]) -> str:
        if found[1] in seen:
            return ""
        seen.add(found[1])
        return "\n" + _EXPORT.sub("", joined(found[1], seen))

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

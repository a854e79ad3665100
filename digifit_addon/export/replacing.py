"""Which files of a package's folder an export may replace: those that it wrote, and that nobody has changed since."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path

from ..errors import DigiFitError
from . import engines

MANIFEST = "wardrobe.json"
_FIRST_RUNTIME = ("DigiFit.hlsl", "digifit.js", "viewer.html")  # which version 1 did not list

Manifest = dict[str, object]


def _digest(contents: bytes) -> str:
    """Git may change the line endings."""
    return hashlib.sha256(contents.replace(b"\r\n", b"\n")).hexdigest()[:16]


def _own_digest(manifest: Manifest) -> str:
    """However an editor has laid it out."""
    return _digest(json.dumps(manifest | {"digests": None}, sort_keys=True).encode())


def _files(folder: Path) -> dict[str, Path]:
    return {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*")) if path.is_file()}


def signed(manifest: Manifest, draft: Path) -> Manifest:
    """With a digest of itself and of each file in the draft."""
    digests = {name: _digest(path.read_bytes()) for name, path in _files(draft).items()}
    return manifest | {"digests": digests | {MANIFEST: _own_digest(manifest)}}


def _earlier(folder: Path) -> tuple[dict[str, str], set[str]]:
    """The digests of what an earlier export wrote there, and the names of the files that are still as it left them."""
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        manifest = json.loads((folder / MANIFEST).read_bytes())
        if digests := manifest.get("digests"):
            now = {name: _digest((folder / name).read_bytes()) for name in digests if (folder / name).is_file()}
            now[MANIFEST] = _own_digest(manifest)
            return digests, {name for name in now if now[name] == digests[name]}
        # Version 2 recorded sizes, and version 1 only names.
        sizes = manifest.get("files", {})
        names = [
            name for name, size in sizes.items() if (folder / name).is_file() and (folder / name).stat().st_size == size
        ]
        for layer in () if sizes else (manifest["body"], *manifest["garments"]):
            names += [
                *map(layer.get, ("probes", "mask", "normalMap")),
                *(m["file"] for m in layer.get("plainMasks", ())),
            ]
        return {}, {MANIFEST, manifest["model"], *filter(None, names), *(() if sizes else _FIRST_RUNTIME)}
    return {}, set()


def settle(folder: Path, draft: Path) -> list[str]:
    """Take from the draft what must not replace the user's files. Returns the earlier files that may be deleted."""
    digests, ours = _earlier(folder)
    # Godot ignores a folder that has a project file inside another project.
    if any((place / engines.GODOT_PROJECT).exists() for place in (folder, *folder.parents)):
        (draft / engines.GODOT_PROJECT).unlink(missing_ok=True)
    for name, path in _files(draft).items():
        if (folder / name).is_file() and name not in ours:
            new = _digest(path.read_bytes())
            # The user's edits to a runtime hold for as long as the runtime is the same.
            if name in engines.STARTERS or (
                new == digests.get(name) and not name.startswith(("data/", "garments/", "wardrobe."))
            ):
                path.unlink()
            elif new != _digest((folder / name).read_bytes()):
                raise DigiFitError(
                    '"{}" is not as DigiFit wrote it, and would be lost. Move it, or choose another folder.',
                    folder / name,
                )
    if not digests and not (folder / "data").is_dir():  # nothing tells whether version 1's runtime was edited
        for name in ours.intersection(_FIRST_RUNTIME):
            with suppress(FileNotFoundError):
                (draft / f"{name}.old").write_bytes((folder / name).read_bytes())
    return sorted(ours - {engines.GODOT_PROJECT})

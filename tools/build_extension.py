"""build_extension.py FOLDER: write the extension zip there, with Blender's own builder and validator."""

import shutil
import subprocess
import sys
import tempfile
import tomllib
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# The extension platform takes no code that connects without the permission, so only pip installs the cluster.
LEFT_OUT = ("__pycache__", "cluster.py")


def builder() -> Path:
    """Blender's extension tool, from the bpy wheel or from the Blender that is running this."""
    if "bpy" in sys.modules:
        return next(Path(sys.modules["bpy"].utils.system_resource("SCRIPTS")).rglob("blender_ext.py"))
    spec = find_spec("bpy")
    if spec is None or spec.origin is None:
        sys.exit("The bpy wheel is not installed here. Use `make build`.")
    return next(Path(spec.origin).parent.rglob("blender_ext.py"))


def build(folder: Path) -> Path:
    manifest = tomllib.loads((ROOT / "blender_manifest.toml").read_text(encoding="utf-8"))
    archive, tool = folder / f"{manifest['id']}-{manifest['version']}.zip", [sys.executable, str(builder())]
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as staged:
        # An extension has its __init__.py beside the manifest.
        shutil.copytree(ROOT / "digifit_addon", staged, dirs_exist_ok=True, ignore=shutil.ignore_patterns(*LEFT_OUT))
        shutil.copytree(ROOT / "runtimes", Path(staged, "runtimes"))
        for name in ("blender_manifest.toml", "LICENSE"):
            shutil.copy(ROOT / name, staged)
        subprocess.run([*tool, "build", "--source-dir", staged, "--output-filepath", str(archive)], check=True)
    subprocess.run([*tool, "validate", str(archive)], check=True)
    return archive


if __name__ == "__main__":
    build(Path(sys.argv[1]).absolute())

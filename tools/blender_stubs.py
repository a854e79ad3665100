"""python tools/blender_stubs.py FOLDER: fake-bpy-module's stubs for mypy, mended where they refuse sound code."""

import re
import shutil
import sys
import sysconfig
from pathlib import Path

# What these hold depends on their `type`, which mypy cannot narrow by.
POLYMORPHIC = "ActionStrip|Attribute|Constraint|Modifier|Node|NodeSocket|NodeTreeInterfaceItem|Property|Space"
OPEN = (
    "    def __getattr__(self, name: str) -> typing.Any: ...\n"
    "    def __setattr__(self, name: str, value: typing.Any) -> None: ...\n"
)
DATA = (
    "    @property\n    def data(self) -> ObjectData: ...\n    @data.setter\n    def data(self, value: ID) -> None: ..."
)
TYPES = [
    (rf"^(class (?:{POLYMORPHIC})\(.*\n)", r"\1" + OPEN),
    (r"^(class bpy_struct\b.*\n)", r"\1    def __contains__(self, key: str) -> bool: ...\n"),
    (r"^(class ID\(.*\n)", r"\1    animation_data: AnimData\n"),
    (r"^(class Scene\(.*\n)", r"\1    cycles: typing.Any\n"),
    (r"^    data: \(\n        Armature\n[^)]*\)", DATA),
    (r"^class Object\(", r"class ObjectData(Mesh, Armature, Curves, Camera, SunLight): ...\n\g<0>"),
    (r"def get\[_GenericType2\]\([^)]*\) -> _GenericType2 \| None", "def get(self, key: object) -> _GenericType1"),
    (r"^(class Action\(.*\n)", r"\1    fcurves: list[FCurve]\n"),  # until 4.4
    (r"\b(icon|socket_type|view_transform): [^=\n]*Literal\[[^\]]*\]|\b(icon): bpy.stub_internal\S*", r"\1\2: str"),
    (r'^    engine: typing.Literal\["BLENDER_EEVEE"\]', "    engine: str"),
    (r"\bbpy_prop_array\[\w+\]", "typing.Any"),
]
MATHS = [(r"\b(rows|seq|angles): (Vector \| )?collections.abc.Sequence\[[\w.\[\]]+\] =", r"\1: typing.Any =")]


def main(folder: Path) -> None:
    for name, patches in (("bpy", {"types/__init__.pyi": TYPES}), ("mathutils", {"__init__.pyi": MATHS})):
        shutil.copytree(Path(sysconfig.get_path("purelib")) / f"{name}-stubs", folder / name, dirs_exist_ok=True)
        for file, changes in patches.items():
            text = (folder / name / file).read_text(encoding="utf-8")
            for pattern, replacement in changes:
                text, count = re.subn(pattern, replacement, text, flags=re.MULTILINE)
                if not count:
                    sys.exit(f"The stubs no longer hold {pattern}")
            (folder / name / file).write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

"""Levels of detail: each has half the triangles of the one before."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from bpy.types import Object

from ...blender.stage import Stage, open_stage
from ...progress import Steps, part
from ...store import files
from . import reducing
from .pieces import Piece

MOST = 7  # after the first, which makes Unity's and Unreal's eight
Level = dict[Object, Object]  # a copy, and its own with fewer triangles

# Godot draws every mesh of a model, whatever its name, until each is given a range.
_GODOT_SCENE = """[gd_scene load_steps=3 format=3]

[ext_resource type="PackedScene" path="{model}" id="1"]

[sub_resource type="GDScript" id="1"]
script/source = "@tool
extends Node3D

## Metres from the camera at which the second level takes over. Each later level begins twice as far away.
@export var distance := 6.0


func _ready() -> void:
	for mesh: MeshInstance3D in find_children('*_LOD?', 'MeshInstance3D'):
		var level := int(mesh.name.right(1))
		mesh.visibility_range_begin = distance * 2.0 ** (level - 1) if level else 0.0
		mesh.visibility_range_end = distance * 2.0 ** level if level < {last} else 0.0
"

[node name="Character" instance=ExtResource("1")]
script = SubResource("1")
"""


def ending(number: int) -> str:
    return f"_LOD{number}"


def make(
    owner: Stage, pieces: Sequence[Piece], count: int, gap: float, toggles: Mapping[str, Object]
) -> Steps[list[Level]]:
    """Those after the first. They are in no scene."""
    levels, own = [], pieces
    for number in range(count):
        own = [piece._replace(copy=reducing.duplicate(owner, piece.copy)) for piece in own]
        with open_stage() as stage:
            steps = reducing.reduce(stage, own, reducing.count(own) // 2, gap, toggles)
            yield from part(steps, number / count, (number + 1) / count)
        levels.append({first.copy: piece.copy for first, piece in zip(pieces, own, strict=True)})
    return levels


def write_godot_scene(model: Path, count: int) -> Path:
    """Beside the model. One that is there may be the user's work, and stays."""
    if not (scene := model.with_suffix(".tscn")).exists():
        name = model.name.replace("\\", "\\\\").replace('"', '\\"')
        files.write(scene, _GODOT_SCENE.format(model=name, last=count).encode(errors="surrogateescape"))
    return scene
